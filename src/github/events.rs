//! Webhook payloads become our own events here, with only the fields that we use.

use serde::{Deserialize, Serialize};

use crate::brief::IssueRef;

const ENDINGS: [&str; 3] = ["closed", "deleted", "transferred"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    pub issue: IssueRef,
    pub sender: Option<User>,
    pub happening: Happening,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Happening {
    /// With the issue as it was at that moment.
    Labelled {
        title: String,
        body: String,
    },
    Unlabelled,
    /// Or deleted, or transferred.
    Closed,
    /// The sweep found a label that nothing has answered.
    Found,
    /// The sweep found a label that was answered, and could not be taken off then.
    LeftOn,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Head {
    action: Option<String>,
    label: Option<Label>,
}

#[derive(Deserialize)]
pub(super) struct Label {
    pub name: String,
}

#[derive(Deserialize)]
struct IssuesPayload {
    issue: IssuePayload,
    repository: Repository,
    installation: Option<Installation>,
    sender: Option<User>,
}

#[derive(Deserialize)]
struct IssuePayload {
    number: u64,
    title: String,
    body: Option<String>,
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
    /// Whether a delivery's payload is worth fetching.
    pub(super) fn may_concern_us(name: &str, action: Option<&str>) -> bool {
        name == "issues" && action.is_some_and(|it| matches!(it, "labeled" | "unlabeled") || ENDINGS.contains(&it))
    }

    /// `None` for all that is not our business. `name` is the `X-GitHub-Event` header.
    pub fn parse(name: &str, payload: &[u8], trigger: &str) -> serde_json::Result<Option<Self>> {
        if name != "issues" {
            return Ok(None);
        }
        let head: Head = serde_json::from_slice(payload)?;
        let is_trigger = head.label.is_some_and(|label| label.is(trigger));
        let happening: fn(IssuePayload) -> Happening = match head.action.as_deref() {
            Some("labeled") if is_trigger => {
                |issue| Happening::Labelled { title: issue.title, body: issue.body.unwrap_or_default() }
            }
            Some("unlabeled") if is_trigger => |_| Happening::Unlabelled,
            Some(action) if ENDINGS.contains(&action) => |_| Happening::Closed,
            _ => return Ok(None),
        };
        let IssuesPayload { issue, repository, installation, sender } = serde_json::from_slice(payload)?;
        Ok(installation.map(|installation| Self {
            issue: IssueRef {
                installation: installation.id,
                repository_id: repository.id,
                repository: repository.full_name,
                number: issue.number,
            },
            sender,
            happening: happening(issue),
        }))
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
