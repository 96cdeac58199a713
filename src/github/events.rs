//! Webhook payloads become our own events here, with only the fields that we use.

use agent_build_analysis::brief::IssueRef;
use agent_build_core::{CommitId, Options};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{IssueComment, checks};
use crate::config::Settings;

const OUR_BRANCHES: &str = "agent/";
const SUBSCRIBED: [&str; 7] =
    ["issues", "issue_comment", "pull_request", "pull_request_review", "check_run", "status", "push"];
const ENDINGS: [&str; 3] = ["closed", "deleted", "transferred"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    /// Its number is a pull request's for what happens to one, and 0 for what happens to the repository.
    pub issue: IssueRef,
    pub sender: Option<User>,
    pub kind: EventKind,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    /// With the issue as it was at that moment.
    Labelled {
        title: String,
        body: String,
    },
    /// The label came off, the one for a red base was added, or the title or text was edited.
    Changed,
    /// Or deleted, or transferred.
    Closed,
    /// The sweep found a label that nothing has answered.
    Found,
    /// The sweep found a label that was answered, and could not be taken off then.
    LeftOn,
    Commented(CommentEvent),
    /// The pm picked it from the backlog, as it was then.
    Chosen {
        title: String,
        body: String,
        options: Options,
    },
    PullChanged,
    /// Someone's own pull request was opened at this commit, or has moved to it.
    PullPushed(CommitId),
    /// A check of this commit has a result.
    Checked(CommitId),
    /// To this branch.
    Pushed(String),
}

/// A person's new comment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CommentEvent {
    pub id: u64,
    pub author: User,
    pub body: String,
    pub at: Timestamp,
    pub is_on_pull: bool,
    /// The issue's title and body at that moment, where they are known and may be needed.
    pub issue_text: Option<IssueWords>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct IssueWords {
    pub title: String,
    pub body: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Label {
    pub name: String,
}

#[derive(Deserialize)]
struct Payload {
    action: Option<String>,
    label: Option<Label>,
    repository: Option<Repository>,
    installation: Option<Installation>,
    sender: Option<User>,
    issue: Option<IssuePayload>,
    comment: Option<IssueComment>,
    pull_request: Option<Numbered>,
    check_run: Option<CheckRun>,
    /// The commit of a status.
    sha: Option<CommitId>,
    /// The ref of a push.
    #[serde(rename = "ref")]
    reference: Option<String>,
}

#[derive(Deserialize)]
struct IssuePayload {
    number: u64,
    title: String,
    body: Option<String>,
}

#[derive(Deserialize)]
struct Numbered {
    number: u64,
    head: PullHead,
}

#[derive(Deserialize)]
struct PullHead {
    sha: CommitId,
    #[serde(rename = "ref")]
    name: String,
}

#[derive(Deserialize)]
struct CheckRun {
    name: String,
    head_sha: CommitId,
}

#[derive(Deserialize)]
struct Repository {
    id: u64,
    full_name: String,
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
}

impl Event {
    /// GitHub sends these to every App, whatever it subscribes to.
    pub fn is_about_installation(name: &str) -> bool {
        matches!(name, "installation" | "installation_repositories")
    }

    /// Whether a delivery's payload is worth reading.
    pub(super) fn may_concern_us(name: &str, action: Option<&str>) -> bool {
        match (name, action.unwrap_or_default()) {
            ("issues", action) => {
                matches!(action, "labeled" | "unlabeled" | "edited" | "reopened") || ENDINGS.contains(&action)
            }
            ("issue_comment", "created") | ("pull_request", "opened" | "reopened" | "closed" | "synchronize") => true,
            ("pull_request_review", "submitted") | ("check_run", "completed") | ("status" | "push", _) => true,
            _ => false,
        }
    }

    /// `None` for all that is not our business. `name` is the `X-GitHub-Event` header.
    pub fn parse(name: &str, payload: &[u8], settings: &Settings) -> serde_json::Result<Option<Self>> {
        if !SUBSCRIBED.contains(&name) {
            return Ok(None);
        }
        let mut payload: Payload = serde_json::from_slice(payload)?;
        let (action, label) = (payload.action.take(), payload.label.take());
        let is = |name: &str| label.as_ref().is_some_and(|label| label.is(name));
        let action = match action.as_deref().unwrap_or_default() {
            action if !Self::may_concern_us(name, Some(action)) => return Ok(None),
            "labeled" if is(&settings.fix_label) => "edited",
            "labeled" | "unlabeled" if !is(&settings.label) => return Ok(None),
            action => action,
        };
        let found = payload.kind(name, action);
        let Payload { repository, installation, sender, .. } = payload;
        Ok(installation.zip(repository).zip(found).map(|((installation, repository), (number, kind))| Self {
            issue: IssueRef {
                installation: installation.id,
                repository_id: repository.id,
                repository: repository.full_name,
                number,
            },
            sender,
            kind,
        }))
    }
}

impl Payload {
    /// With the number of its issue or pull request, or 0.
    fn kind(&mut self, name: &str, action: &str) -> Option<(u64, EventKind)> {
        let issue = self.issue.take().map(|issue| (issue.number, (issue.title, issue.body.unwrap_or_default())));
        match (name, action) {
            ("issues", "labeled") => issue.map(|(number, (title, body))| (number, EventKind::Labelled { title, body })),
            ("issues", "unlabeled" | "edited" | "reopened") => Some((issue?.0, EventKind::Changed)),
            ("issues", _) => Some((issue?.0, EventKind::Closed)),
            ("issue_comment", _) => {
                let (number, (title, body)) = issue?;
                let text = IssueWords { title, body };
                Some((number, EventKind::Commented(CommentEvent::of(self.comment.take()?, Some(text))?)))
            }
            ("pull_request" | "pull_request_review", _) => {
                let Numbered { number, head } = self.pull_request.take()?;
                match (action, head.name.starts_with(OUR_BRANCHES)) {
                    ("closed", _) | ("synchronize" | "submitted", true) => Some((number, EventKind::PullChanged)),
                    ("submitted", _) | (_, true) => None,
                    _ => Some((number, EventKind::PullPushed(head.sha))),
                }
            }
            ("check_run", _) => {
                Some((0, EventKind::Checked(self.check_run.take().filter(|run| run.name != checks::NAME)?.head_sha)))
            }
            ("status", _) => Some((0, EventKind::Checked(self.sha.take()?))),
            _ => {
                let branch = self
                    .reference
                    .as_ref()?
                    .strip_prefix("refs/heads/")
                    .filter(|name| !name.starts_with(OUR_BRANCHES))?;
                Some((0, EventKind::Pushed(branch.into())))
            }
        }
    }
}

impl CommentEvent {
    /// `None` for a bot's.
    pub fn of(comment: IssueComment, issue_text: Option<IssueWords>) -> Option<Self> {
        let body = comment.body?;
        Some(Self {
            id: comment.id,
            author: comment.user.filter(|user| !user.is_bot())?,
            is_on_pull: comment.html_url.rsplit('/').nth(1) == Some("pull"),
            at: comment.created_at,
            issue_text: if body.to_lowercase().contains("/agent-build") { issue_text } else { None },
            body,
        })
    }

    /// Names it among the deliveries.
    pub fn key(&self, at: &IssueRef) -> String {
        format!("comment-{}-{}", at.repository_id, self.id)
    }
}

impl Label {
    pub fn is(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot")
    }
}
