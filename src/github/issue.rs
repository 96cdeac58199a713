//! The calls that we make about one issue.

use std::time::Duration;

use agent_build_analysis::brief::IssueRef;
use http::{Method, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::events::Label;
use super::transport::{Reply, all_pages, escaped};
use super::{AccessLoss, Answer, ApiError, IssueLinks, RepoClient, User};

/// GitHub stamps a new comment's two times one after the other, so they can be this far apart.
const STAMPS_APART: SignedDuration = SignedDuration::from_secs(1);

const LAST_EDIT: &str = "query($owner: String!, $name: String!, $number: Int!) \
                         { repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } } }";

/// An issue, or the conversation of a pull request.
pub struct Issue {
    pub repo: RepoClient,
    pub(super) number: u64,
}

#[derive(Deserialize)]
pub struct IssueState {
    #[serde(flatten)]
    pub links: IssueLinks,
    state: String,
    labels: Vec<Label>,
    pub title: String,
    pub body: Option<String>,
    pub user: Option<User>,
    pub updated_at: Timestamp,
    closed_at: Option<Timestamp>,
}

/// One adding of a label.
pub struct Labelling {
    /// The id of its entry in the issue's history.
    pub id: u64,
    pub by: Option<User>,
    pub at: Timestamp,
    pub is_retitled_since: bool,
}

#[derive(Deserialize)]
struct HistoryEntry {
    id: u64,
    event: String,
    actor: Option<User>,
    created_at: Timestamp,
    label: Option<Label>,
}

#[derive(Deserialize)]
pub struct IssueComment {
    pub id: u64,
    pub user: Option<User>,
    pub body: Option<String>,
    pub html_url: String,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl IssueState {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_closed_since(&self, time: i64) -> bool {
        self.closed_at.is_some_and(|closed| closed.as_second() >= time)
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.is(name))
    }
}

impl IssueComment {
    pub fn is_edited(&self) -> bool {
        self.updated_at.duration_since(self.created_at) > STAMPS_APART
    }
}

impl Labelling {
    /// Names it among the deliveries.
    pub fn key(&self, at: &IssueRef) -> String {
        format!("labelling-{}-{}-{}", at.repository_id, at.number, self.id)
    }
}

impl RepoClient {
    pub fn issue(&self, number: u64) -> Issue {
        Issue { repo: self.clone(), number }
    }
}

impl Issue {
    /// Where the issue is now, after any rename or transfer of its repository that a call has met.
    pub async fn place(&self) -> IssueRef {
        self.repo.place().await.issue(self.number)
    }

    pub(super) fn variables(&self, repository: &str) -> Value {
        let (owner, name) = repository.split_once('/').unwrap_or_default();
        json!({"owner": owner, "name": name, "number": self.number})
    }

    /// A call on the issue itself. The repository's name is up to date by now, so it is the issue that has moved.
    async fn call_here(&self, method: Method, path: &str, body: Option<Value>) -> Answer<Reply> {
        let answer = self.repo.call(method, &format!("/issues/{}{path}", self.number), body).await;
        unless_absent(answer)?.ok_or(ApiError::Lost(AccessLoss::IssueGone))
    }

    async fn list<T: DeserializeOwned>(&self, what: &str) -> Answer<Vec<T>> {
        all_pages(|page| async move {
            let reply = self.call_here(Method::GET, &format!("/{what}?{page}"), None).await?;
            Ok((reply.json()?, reply.next.is_some()))
        })
        .await
    }

    pub async fn state(&self) -> Answer<IssueState> {
        unless_absent(self.repo.poll(&format!("/issues/{}", self.number)).await)?
            .ok_or(ApiError::Lost(AccessLoss::IssueGone))?
            .json()
    }

    /// `None` when the issue's history does not show the label as being on.
    pub async fn labelling(&self, label: &str) -> Answer<Option<Labelling>> {
        let mut last: Option<Labelling> = None;
        for entry in self.list::<HistoryEntry>("events").await? {
            let is_ours = entry.label.is_some_and(|named| named.is(label));
            match entry.event.as_str() {
                "labeled" if is_ours => {
                    last = Some(Labelling {
                        id: entry.id,
                        by: entry.actor,
                        at: entry.created_at,
                        is_retitled_since: false,
                    });
                }
                "unlabeled" if is_ours => last = None,
                "renamed" => last.iter_mut().for_each(|labelling| labelling.is_retitled_since = true),
                _ => {}
            }
        }
        Ok(last)
    }

    /// When the body was last edited, which only GraphQL tells.
    pub async fn last_edit(&self) -> Answer<Option<Timestamp>> {
        let reply = self.repo.graphql(LAST_EDIT, |name| self.variables(name)).await?;
        match reply.pointer("/data/repository/issue/lastEditedAt") {
            Some(time) => Option::deserialize(time).map_err(ApiError::passing),
            // A lasting cause will stop the REST calls that come before this one.
            None => Err(ApiError::passing(&reply["errors"][0]["message"])),
        }
    }

    pub async fn comments(&self) -> Answer<Vec<IssueComment>> {
        self.list("comments").await
    }

    /// Our comments that start with `marker`, oldest first. Anyone can copy a marker, so the author counts too.
    pub async fn find_comments(&self, marker: &str) -> Answer<Vec<u64>> {
        let mut found = Vec::new();
        for comment in self.comments().await? {
            if comment.body.is_some_and(|body| body.starts_with(marker))
                && self.repo.app.is_us(comment.user.as_ref()).await?
            {
                found.push(comment.id);
            }
        }
        Ok(found)
    }

    pub async fn delete_comment(&self, id: u64) -> Answer<()> {
        unless_absent(self.repo.call(Method::DELETE, &format!("/issues/comments/{id}"), None).await).map(drop)
    }

    pub async fn add_comment(&self, body: &str) -> Answer<u64> {
        let reply = self.call_here(Method::POST, "/comments", Some(json!({"body": body}))).await?;
        Ok(reply.json::<IssueComment>()?.id)
    }

    /// Anyone can cause such a comment, so it takes only the room that builds can spare.
    pub async fn notify_once(&self, marker: &str, text: &str) -> Answer<()> {
        if self.find_comments(marker).await?.is_empty() {
            let later = |wait: Duration| ApiError::Passing {
                why: "its limit on new comments is near".into(),
                retry_after: Some(wait),
            };
            self.repo.repository.place().await.installation.pace.spare_now().await.map_err(later)?;
            self.repo.wait_to_write().await;
            self.add_comment(&format!("{marker}\n{text}")).await?;
        }
        Ok(())
    }

    /// False when the comment is gone.
    pub async fn edit_comment(&self, id: u64, body: &str) -> Answer<bool> {
        let edited =
            self.repo.call(Method::PATCH, &format!("/issues/comments/{id}"), Some(json!({"body": body}))).await;
        Ok(unless_absent(edited)?.is_some())
    }

    pub async fn add_label(&self, name: &str) -> Answer<()> {
        self.call_here(Method::POST, "/labels", Some(json!({"labels": [name]}))).await.map(drop)
    }

    pub async fn remove_label(&self, name: &str) -> Answer<()> {
        let path = format!("/issues/{}/labels/{}", self.number, escaped(name));
        unless_absent(self.repo.call(Method::DELETE, &path, None).await).map(drop)
    }
}

pub(super) fn unless_absent<T>(answer: Answer<T>) -> Answer<Option<T>> {
    let is_absent =
        |status: StatusCode| matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE) || status.is_redirection();
    match answer {
        Err(error) if error.status().is_some_and(is_absent) => Ok(None),
        answer => answer.map(Some),
    }
}
