//! The calls that we make about one issue and its repository.

use std::sync::Arc;
use std::time::Duration;

use agent_build_analysis::brief::IssueRef;
use http::{Method, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::app::owner;
use super::events::Label;
use super::repository::Repository;
use super::transport::{Reply, all_pages, escaped, with_has_next};
use super::{Answer, ApiError, App, IssueLinks, Loss, User};
use crate::git::{Author, Remote};

const LONGEST_TRANSFER: SignedDuration = SignedDuration::from_mins(35);

/// GitHub stamps a new comment's two times one after the other, so they can be this far apart.
const STAMPS_APART: SignedDuration = SignedDuration::from_secs(1);

const LAST_EDIT: &str = "query($owner: String!, $name: String!, $number: Int!) \
                         { repository(owner: $owner, name: $name) { issue(number: $number) { lastEditedAt } } }";

pub struct Issue {
    pub(super) app: App,
    pub(super) repository: Arc<Repository>,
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

/// What a repository says of itself.
#[derive(Deserialize)]
pub struct Described {
    pub default_branch: String,
    /// Older servers cannot turn them off, and do not say.
    pub has_pull_requests: Option<bool>,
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

impl Issue {
    pub(super) fn new(app: App, repository: Arc<Repository>, number: u64) -> Self {
        Self { app, repository, number }
    }

    pub(super) async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Answer<Reply> {
        let request = |name: &str| (format!("/repos/{name}{path}"), body.clone());
        self.repository.call(&self.app, &self.app.0.rest, method, request).await
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, path: &str) -> Answer<T> {
        self.call(Method::GET, path, None).await?.json()
    }

    pub(super) async fn poll(&self, path: &str) -> Answer<Reply> {
        self.repository.poll(&self.app, path).await
    }

    /// Every item of a list. `path` ends where a parameter can follow, and `items` takes them out of a page.
    pub(super) async fn poll_all<P: DeserializeOwned, T>(
        &self,
        path: &str,
        items: impl Fn(P) -> Answer<Vec<T>>,
    ) -> Answer<Vec<T>> {
        let items = &items;
        all_pages(|page| async move { items(self.poll(&format!("{path}{page}")).await?.json()?).map(with_has_next) })
            .await
    }

    /// `variables` is given the repository's present name.
    pub(super) async fn graphql(&self, query: &str, variables: impl Fn(&str) -> Value) -> Answer<Value> {
        let request = |name: &str| ("/graphql".into(), Some(json!({"query": query, "variables": variables(name)})));
        self.repository.call(&self.app, &self.app.0.graphql, Method::POST, request).await?.json()
    }

    pub(super) fn variables(&self, repository: &str) -> Value {
        let (owner, name) = repository.split_once('/').unwrap_or_default();
        json!({"owner": owner, "name": name, "number": self.number})
    }

    pub(super) async fn present_name(&self) -> Answer<String> {
        Ok(self.repository.access(&self.app).await?.0.name)
    }

    /// Another issue, or the conversation of a pull request, in the same repository.
    pub fn sibling(&self, number: u64) -> Self {
        Self::new(self.app.clone(), self.repository.clone(), number)
    }

    /// A call on the issue itself. The repository's name is up to date by now, so it is the issue that has moved.
    async fn call_here(&self, method: Method, path: &str, body: Option<Value>) -> Answer<Reply> {
        let answer = self.call(method, &format!("/issues/{}{path}", self.number), body).await;
        unless_absent(answer)?.ok_or(ApiError::Lost(Loss::IssueGone))
    }

    async fn list<T: DeserializeOwned>(&self, what: &str) -> Answer<Vec<T>> {
        all_pages(|page| async move {
            let reply = self.call_here(Method::GET, &format!("/{what}?{page}"), None).await?;
            Ok((reply.json()?, reply.next.is_some()))
        })
        .await
    }

    /// Where the issue is now, after any rename or transfer of its repository that a call has met.
    pub async fn place(&self) -> IssueRef {
        let place = self.repository.place().await;
        let (installation, repository_id) = (place.installation.id, self.repository.id);
        IssueRef { installation, repository_id, repository: place.name, number: self.number }
    }

    /// Fails when the repository has passed from the owner in `admitted` to one that is not allowed.
    pub async fn check_owner(&self, admitted: &str, allow: Option<&[String]>) -> Answer<()> {
        let name = self.repository.place().await.name;
        let is_allowed = owner(&name) == owner(admitted) || self.app.allow_list(allow).await?.has(&name);
        if is_allowed { Ok(()) } else { Err(ApiError::Lost(Loss::Disowned)) }
    }

    /// Waits until the installation's limits have room for one call that creates content.
    pub async fn wait_to_write(&self) {
        self.repository.place().await.installation.pace.write().await;
    }

    /// Waits until they have room to spare, for a write that can be put off.
    pub async fn wait_for_spare_room(&self) {
        self.repository.place().await.installation.pace.spare().await;
    }

    /// Takes room for one write, if there is some to spare now.
    pub async fn take_spare_room(&self) -> bool {
        let has_room = self.repository.place().await.installation.pace.spare_now().await.is_ok();
        if has_room {
            self.wait_to_write().await;
        }
        has_room
    }

    pub async fn state(&self) -> Answer<IssueState> {
        unless_absent(self.poll(&format!("/issues/{}", self.number)).await)?
            .ok_or(ApiError::Lost(Loss::IssueGone))?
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
        let reply = self.graphql(LAST_EDIT, |name| self.variables(name)).await?;
        match reply.pointer("/data/repository/issue/lastEditedAt") {
            Some(time) => Option::deserialize(time).map_err(ApiError::passing),
            // A lasting cause will stop the REST calls that come before this one.
            None => Err(ApiError::passing(&reply["errors"][0]["message"])),
        }
    }

    pub async fn can_write(&self, login: &str) -> Answer<bool> {
        let answer = unless_absent(self.poll(&format!("/collaborators/{}/permission", escaped(login))).await)?;
        let answer = answer.map(|reply| reply.json::<Value>()).transpose()?;
        Ok(answer.is_some_and(|answer| matches!(answer["permission"].as_str(), Some("admin" | "write"))))
    }

    pub async fn comments(&self) -> Answer<Vec<IssueComment>> {
        self.list("comments").await
    }

    /// Our comments that start with `marker`, oldest first. Anyone can copy a marker, so the author counts too.
    pub async fn find_comments(&self, marker: &str) -> Answer<Vec<u64>> {
        let mut found = Vec::new();
        for comment in self.comments().await? {
            if comment.body.is_some_and(|body| body.starts_with(marker))
                && self.app.is_us(comment.user.as_ref()).await?
            {
                found.push(comment.id);
            }
        }
        Ok(found)
    }

    pub async fn delete_comment(&self, id: u64) -> Answer<()> {
        unless_absent(self.call(Method::DELETE, &format!("/issues/comments/{id}"), None).await).map(drop)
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
            self.repository.place().await.installation.pace.spare_now().await.map_err(later)?;
            self.wait_to_write().await;
            self.add_comment(&format!("{marker}\n{text}")).await?;
        }
        Ok(())
    }

    /// False when the comment is gone.
    pub async fn edit_comment(&self, id: u64, body: &str) -> Answer<bool> {
        let edited = self.call(Method::PATCH, &format!("/issues/comments/{id}"), Some(json!({"body": body}))).await;
        Ok(unless_absent(edited)?.is_some())
    }

    pub async fn add_label(&self, name: &str) -> Answer<()> {
        self.call_here(Method::POST, "/labels", Some(json!({"labels": [name]}))).await.map(drop)
    }

    pub async fn remove_label(&self, name: &str) -> Answer<()> {
        let path = format!("/issues/{}/labels/{}", self.number, escaped(name));
        unless_absent(self.call(Method::DELETE, &path, None).await).map(drop)
    }

    pub async fn described(&self) -> Answer<Described> {
        self.poll("").await?.json()
    }

    /// With a token that a long transfer will not outlast. A new one would be refused at first, so the kept one is
    /// tried on the API, which also finds a new name.
    pub async fn remote(&self) -> Answer<Remote> {
        self.described().await?;
        self.proven_remote().await
    }

    /// The remote with no check, right after a call has shown that the token works and the name is current.
    pub async fn proven_remote(&self) -> Answer<Remote> {
        let (place, token) = self.repository.access_for(&self.app, LONGEST_TRANSFER).await?;
        Ok(Remote { url: format!("{}/{}.git", self.app.0.git_url, place.name), token: Some(token) })
    }

    pub async fn author(&self) -> Answer<Author> {
        self.app.author(&self.repository).await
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
