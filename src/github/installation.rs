//! The App on one account: its tokens, its rate limits, and the lists that the sweep reads.

use std::collections::HashMap;
use std::time::Instant;

use http::{Method, StatusCode};
use jiff::{SignedDuration, Timestamp};
use octocrab::Octocrab;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::pace::Pace;
use super::transport::{Reply, all_pages, escaped, send, with_has_next};
use super::{Answer, ApiError};
use crate::brief::IssueRef;

pub(super) const RENEW_BEFORE: SignedDuration = SignedDuration::from_mins(5);

pub struct Installation {
    pub id: u64,
    pub(super) pace: Pace,
    client: Octocrab,
    /// Calls during a rate limit can get an App banned.
    limited_until: Mutex<Option<Instant>>,
    reader: Mutex<Option<Token>>,
    pages: Mutex<HashMap<String, Reply>>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Token {
    pub token: SecretString,
    expires_at: Timestamp,
    #[serde(default)]
    pub repositories: Vec<Listed>,
}

#[derive(Clone, Deserialize)]
pub struct Listed {
    pub id: u64,
    pub full_name: String,
    #[serde(default)]
    pub archived: bool,
    pub has_issues: Option<bool>,
}

impl Token {
    pub fn lasts(&self, time: SignedDuration) -> bool {
        self.expires_at.duration_since(Timestamp::now()) > time
    }
}

impl Installation {
    pub(super) fn new(id: u64, client: Octocrab) -> Self {
        let (limited_until, reader, pages) = Default::default();
        Self { id, pace: Pace::default(), client, limited_until, reader, pages }
    }

    /// Makes the call, unless GitHub has asked us to wait.
    pub(super) async fn unless_limited(&self, call: impl Future<Output = Answer<Reply>>) -> Answer<Reply> {
        let wait = self.limited_until.lock().await.and_then(|until| until.checked_duration_since(Instant::now()));
        if wait.is_some() {
            return Err(ApiError::Passing { why: "a rate limit is in force".into(), retry_after: wait });
        }
        let answer = call.await;
        if let Err(ApiError::Passing { retry_after: Some(wait), .. }) = &answer {
            let mut until = self.limited_until.lock().await;
            *until = (*until).max(Some(Instant::now() + *wait));
        }
        answer
    }

    pub(super) async fn mint(&self, narrowed: Value) -> Answer<Token> {
        let path = format!("/app/installations/{}/access_tokens", self.id);
        self.unless_limited(send(&self.client, Method::POST, &path, Some(&narrowed), None)).await?.json()
    }

    /// For what concerns the repository, and no one issue.
    pub fn place_of(&self, listed: &Listed) -> IssueRef {
        IssueRef { installation: self.id, repository_id: listed.id, repository: listed.full_name.clone(), number: 0 }
    }

    pub async fn repositories(&self) -> Answer<Vec<Listed>> {
        #[derive(Deserialize)]
        struct Page {
            repositories: Vec<Listed>,
        }
        all_pages(|page| async move {
            let page: Page = self.read(format!("/installation/repositories?{page}")).await?.json()?;
            Ok(with_has_next(page.repositories))
        })
        .await
    }

    /// The numbers of the open issues that have `label`, oldest first.
    pub async fn labelled_issues(&self, repository: &str, label: &str) -> Answer<Vec<u64>> {
        #[derive(Deserialize)]
        struct Item {
            number: u64,
            pull_request: Option<IgnoredAny>,
        }
        let path = &format!("/repos/{repository}/issues?state=open&direction=asc&labels={}", escaped(label));
        let items: Vec<Item> =
            all_pages(|page| async move { self.read(format!("{path}&{page}")).await?.json().map(with_has_next) })
                .await?;
        Ok(items.into_iter().filter(|item| item.pull_request.is_none()).map(|item| item.number).collect())
    }

    pub(super) async fn read(&self, path: String) -> Answer<Reply> {
        let reply = match self.read_once(&path).await {
            Err(error) if error.status() == Some(StatusCode::UNAUTHORIZED) => {
                self.reader.lock().await.take();
                self.read_once(&path).await
            }
            answered => answered,
        }?;
        self.pages.lock().await.insert(path, reply.clone());
        Ok(reply)
    }

    async fn read_once(&self, path: &str) -> Answer<Reply> {
        let token = {
            let mut reader = self.reader.lock().await;
            let token = match reader.take().filter(|token| token.lasts(RENEW_BEFORE)) {
                Some(token) => token,
                None => self.mint(json!({"permissions": {"issues": "read"}})).await?,
            };
            reader.insert(token).token.clone()
        };
        let client = self.client.user_access_token(token).map_err(ApiError::passing)?;
        let earlier = self.pages.lock().await.get(path).cloned();
        self.unless_limited(send(&client, Method::GET, path, None, earlier)).await
    }
}
