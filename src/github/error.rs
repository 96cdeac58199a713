//! Which of GitHub's failures pass, and which need a person.

use std::time::Duration;

use agent_build_core::Diagnosis;
use http::{HeaderMap, StatusCode};
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    /// A write may have landed all the same, so look before repeating it.
    #[error("GitHub is not available: {why}")]
    Passing { why: String, retry_after: Option<Duration> },
    /// `call` is its method and path.
    #[error("GitHub answered {status} to `{call}`: {message}")]
    Refused { call: String, status: StatusCode, message: String, needs: Option<String> },
    #[error(transparent)]
    Lost(AccessLoss),
    #[error("A list on GitHub has more than {0} entries")]
    TooLong(usize),
}

/// Why nothing more can be delivered to an issue.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum AccessLoss {
    #[error("The App is no longer installed on this repository, or the repository was deleted")]
    Uninstalled,
    #[error("The App's installation is suspended")]
    Suspended,
    #[error("The repository is archived")]
    Archived,
    #[error("The repository has moved to an owner that is not on the allow-list")]
    Disowned,
    #[error("The issue was deleted or transferred")]
    IssueGone,
}

impl ApiError {
    pub(super) fn passing(why: impl std::fmt::Display) -> Self {
        // Some errors append a backtrace.
        Self::Passing { why: why.to_string().lines().next().unwrap_or_default().into(), retry_after: None }
    }

    pub(super) fn from_reply(call: &str, status: StatusCode, headers: &HeaderMap, body: &[u8], now: i64) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let number = |name: &str| header(name).and_then(|value| value.parse::<i64>().ok());
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let text = |value: &Value, key: &str| value[key].as_str().map(String::from);
        let detail = |error| {
            text(error, "message").or_else(|| Some(format!("{} is {}", text(error, "field")?, text(error, "code")?)))
        };
        let details = body["errors"].as_array().into_iter().flatten().filter_map(detail);
        let message = text(&body, "message").into_iter().chain(details).collect::<Vec<_>>().join(": ");
        let forbids = |words| status == StatusCode::FORBIDDEN && message.to_lowercase().contains(words);

        let reset = if number("x-ratelimit-remaining") == Some(0) { number("x-ratelimit-reset") } else { None };
        let wait = number("retry-after").or(reset.map(|reset| reset.saturating_sub(now)));
        let is_limit = status == StatusCode::TOO_MANY_REQUESTS
            || status == StatusCode::FORBIDDEN && wait.is_some()
            || forbids("rate limit");
        if is_limit || status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT {
            let wait = wait.or(is_limit.then_some(60)).map(|seconds| seconds.clamp(1, 3600).unsigned_abs());
            return Self::Passing {
                why: format!("`{call}` got {status} {message}").trim_end().into(),
                retry_after: wait.map(Duration::from_secs),
            };
        }
        if forbids("suspended") {
            return Self::Lost(AccessLoss::Suspended);
        }
        if forbids("archived") {
            return Self::Lost(AccessLoss::Archived);
        }
        Self::Refused {
            call: call.into(),
            status,
            message,
            needs: header("x-accepted-github-permissions").map(String::from),
        }
    }

    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    pub(super) fn is_unauthorized(&self) -> bool {
        self.status() == Some(StatusCode::UNAUTHORIZED)
    }

    /// For a call with a token that was just made. The App's key is good, so a 401 is GitHub's own trouble.
    pub(super) fn with_new_token(self) -> Self {
        if self.is_unauthorized() {
            Self::passing(format!("it refuses a token that it has just made. {self}"))
        } else {
            self
        }
    }

    /// Whether a pull request was refused in words that GitHub also uses while it has yet to see the push.
    pub fn misses_the_push(&self) -> bool {
        ["head is invalid", "No commits between", "Head sha can't be blank"].iter().any(|words| self.says(words))
    }

    pub fn says(&self, words: &str) -> bool {
        matches!(self, Self::Refused { message, .. } if message.contains(words))
    }

    pub fn diagnosis(&self) -> Diagnosis {
        let remedy = match self {
            Self::Refused { needs: Some(needs), .. } if self.says("not accessible") => {
                &format!("Grant the App the permission `{needs}`, and accept it on the installation.")
            }
            _ if self.says("not accessible") || self.says("not granted") => {
                "Grant the App the permissions in app-manifest.yml, and accept them on the installation."
            }
            _ if self.says("GitHub Actions is not permitted") => {
                "In the repository's settings, under Actions and General, allow GitHub Actions to create pull requests."
            }
            _ if self.says("is locked") => "Unlock the issue's conversation.",
            _ if self.says("base is invalid") => "The base branch was renamed or deleted during the build.",
            _ if self.misses_the_push() => {
                "GitHub finds no new commits on the branch that was pushed. See whether it was deleted or merged."
            }
            Self::Refused { status: StatusCode::UNAUTHORIZED, .. } => {
                "Check `github.app_id`, `github.private_key_file` and this machine's clock."
            }
            Self::Refused { .. } => "Deal with that cause, and check the App's access to this repository.",
            Self::Passing { .. } => "It will be tried again.",
            Self::Lost(AccessLoss::Uninstalled) => "Install the App on the repository, then label the issue again.",
            Self::Lost(AccessLoss::Suspended) => "Unsuspend it in the account's settings, then label the issue again.",
            Self::Lost(AccessLoss::Archived) => "Unarchive it, then label the issue again.",
            Self::Lost(AccessLoss::Disowned) => "The operator can add it under `allow`. Then label the issue again.",
            Self::Lost(AccessLoss::IssueGone) => "If the work is still wanted, label the issue that now describes it.",
            Self::TooLong(_) => "If it is an issue's history, copy the issue to a new one.",
        };
        Diagnosis::new(format!("{}.", self.to_string().trim_end_matches('.')), remedy)
    }

    /// The cause and the remedy, for the log.
    pub fn explained(&self) -> String {
        let Diagnosis { problem, remedy, .. } = self.diagnosis();
        format!("{problem} {remedy}")
    }
}
