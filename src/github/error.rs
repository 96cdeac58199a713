//! Which of GitHub's failures pass, and which need a person.

use std::time::Duration;

use http::{HeaderMap, StatusCode};
use serde_json::Value;

use crate::build::Trouble;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    /// A write may have landed all the same, so look before repeating it.
    #[error("GitHub is not available: {why}")]
    Passing { why: String, retry_after: Option<Duration> },
    #[error("GitHub answered {status}: {message}")]
    Refused { status: StatusCode, message: String, needs: Option<String> },
}

impl ApiError {
    pub(super) fn passing(why: impl std::fmt::Display) -> Self {
        // Some errors append a backtrace.
        Self::Passing { why: why.to_string().lines().next().unwrap_or_default().into(), retry_after: None }
    }

    pub(super) fn from_reply(status: StatusCode, headers: &HeaderMap, body: &[u8], now: i64) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let number = |name: &str| header(name).and_then(|value| value.parse::<i64>().ok());
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let details = body["errors"].as_array().into_iter().flatten().map(|error| &error["message"]);
        let message =
            [&body["message"]].into_iter().chain(details).filter_map(Value::as_str).collect::<Vec<_>>().join(": ");

        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let wait = number("retry-after").or(reset.map(|reset| reset.saturating_sub(now)));
        let is_limit = status == StatusCode::TOO_MANY_REQUESTS
            || status == StatusCode::FORBIDDEN && (wait.is_some() || message.to_lowercase().contains("rate limit"));
        if is_limit || status.is_server_error() {
            let wait = wait.or(is_limit.then_some(60)).map(|seconds| seconds.clamp(1, 3600).unsigned_abs());
            return Self::Passing { why: format!("{status} {message}"), retry_after: wait.map(Duration::from_secs) };
        }
        Self::Refused { status, message, needs: header("x-accepted-github-permissions").map(String::from) }
    }

    pub fn status(&self) -> Option<StatusCode> {
        match self {
            Self::Passing { .. } => None,
            Self::Refused { status, .. } => Some(*status),
        }
    }

    pub fn trouble(&self) -> Trouble {
        let remedy = match self {
            Self::Refused { needs: Some(needs), message, .. } if message.contains("not accessible") => {
                format!("Grant the App the permission `{needs}`, and accept it on the installation.")
            }
            Self::Refused { status: StatusCode::UNAUTHORIZED, .. } => {
                "Check `github.app_id`, `github.private_key_file` and this machine's clock.".into()
            }
            _ => "Check that the App is installed on this repository and not suspended, that the repository is not \
                  archived, and that the issue is not locked."
                .into(),
        };
        Trouble::new(format!("{self}."), remedy)
    }
}
