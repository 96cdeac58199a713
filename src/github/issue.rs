//! The calls that we make about one issue and its repository.

use std::sync::Arc;

use http::{Method, StatusCode};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::app::{Page, escaped};
use super::events::Label;
use super::repository::Repository;
use super::{ApiError, App, User};
use crate::git::{Author, Remote};

const MAX_COMMENT_PAGES: u32 = 50;

type Answer<T> = Result<T, ApiError>;

pub struct Issue {
    app: App,
    repository: Arc<Repository>,
    number: u64,
}

#[derive(Deserialize)]
pub struct IssueState {
    state: String,
    labels: Vec<Label>,
}

#[derive(Deserialize)]
pub struct IssueComment {
    pub id: u64,
    pub user: Option<User>,
    pub body: Option<String>,
}

#[derive(Deserialize)]
struct PullRequest {
    html_url: String,
    state: String,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

impl IssueState {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.is(name))
    }
}

impl Issue {
    pub(super) fn new(app: App, repository: Arc<Repository>, number: u64) -> Self {
        Self { app, repository, number }
    }

    async fn page<T: DeserializeOwned>(&self, method: Method, path: &str, body: Option<&Value>) -> Answer<Page<T>> {
        self.repository.call(&self.app, method, |name| format!("/repos/{name}{path}"), body).await
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Answer<T> {
        Ok(self.page(Method::GET, path, None).await?.value)
    }

    async fn write<T: DeserializeOwned>(&self, method: Method, path: &str, body: Value) -> Answer<T> {
        Ok(self.page(method, path, Some(&body)).await?.value)
    }

    pub async fn state(&self) -> Answer<IssueState> {
        self.get(&format!("/issues/{}", self.number)).await
    }

    pub async fn can_write(&self, login: &str) -> Answer<bool> {
        let answer = unless_absent(self.get::<Value>(&format!("/collaborators/{}/permission", escaped(login))).await)?;
        Ok(answer.is_some_and(|answer| matches!(answer["permission"].as_str(), Some("admin" | "write"))))
    }

    pub async fn comments(&self) -> Answer<Vec<IssueComment>> {
        let mut comments = Vec::new();
        for number in 1..=MAX_COMMENT_PAGES {
            let path = format!("/issues/{}/comments?per_page=100&page={number}", self.number);
            let page: Page<Vec<IssueComment>> = self.page(Method::GET, &path, None).await?;
            comments.extend(page.value);
            if !page.has_next {
                break;
            }
        }
        Ok(comments)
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
        unless_absent(self.page::<IgnoredAny>(Method::DELETE, &format!("/issues/comments/{id}"), None).await).map(drop)
    }

    pub async fn add_comment(&self, body: &str) -> Answer<u64> {
        let path = format!("/issues/{}/comments", self.number);
        Ok(self.write::<IssueComment>(Method::POST, &path, json!({"body": body})).await?.id)
    }

    pub async fn comment_once(&self, marker: &str, text: &str) -> Answer<()> {
        if self.find_comments(marker).await?.is_empty() {
            self.add_comment(&format!("{marker}\n{text}")).await?;
        }
        Ok(())
    }

    /// False when the comment is gone.
    pub async fn edit_comment(&self, id: u64, body: &str) -> Answer<bool> {
        let edited =
            self.write::<IgnoredAny>(Method::PATCH, &format!("/issues/comments/{id}"), json!({"body": body})).await;
        Ok(unless_absent(edited)?.is_some())
    }

    pub async fn add_label(&self, name: &str) -> Answer<()> {
        let path = format!("/issues/{}/labels", self.number);
        self.write::<IgnoredAny>(Method::POST, &path, json!({"labels": [name]})).await.map(drop)
    }

    pub async fn remove_label(&self, name: &str) -> Answer<()> {
        let path = format!("/issues/{}/labels/{}", self.number, escaped(name));
        unless_absent(self.page::<IgnoredAny>(Method::DELETE, &path, None).await).map(drop)
    }

    pub async fn default_branch(&self) -> Answer<String> {
        #[derive(Deserialize)]
        struct Described {
            default_branch: String,
        }
        Ok(self.get::<Described>("").await?.default_branch)
    }

    /// The URL of a pull request from `branch`: an open one, or one at `commit` that was closed since.
    pub async fn find_pull_request(&self, branch: &str, commit: &str) -> Answer<Option<String>> {
        let name = self.repository.access(&self.app).await?.name;
        let head = format!("{}:{branch}", name.split('/').next().unwrap_or_default());
        let found: Vec<PullRequest> =
            self.get(&format!("/pulls?state=all&per_page=100&head={}", escaped(&head))).await?;
        Ok(found.into_iter().find(|pull| pull.state == "open" || pull.head.sha == commit).map(|pull| pull.html_url))
    }

    pub async fn open_pull_request(&self, branch: &str, base: &str, title: &str, body: &str) -> Answer<String> {
        let request = json!({"head": branch, "base": base, "title": title, "body": body});
        Ok(self.write::<PullRequest>(Method::POST, "/pulls", request).await?.html_url)
    }

    /// With a new token, which a long transfer will not outlast.
    pub async fn remote(&self) -> Answer<Remote> {
        let access = self.repository.fresh_access(&self.app).await?;
        Ok(Remote { url: format!("{}/{}.git", self.app.0.git_url, access.name), token: Some(access.token) })
    }

    pub async fn author(&self) -> Answer<Author> {
        self.app.author(&self.repository).await
    }
}

fn unless_absent<T>(answer: Answer<T>) -> Answer<Option<T>> {
    match answer {
        Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => Ok(None),
        answer => answer.map(Some),
    }
}
