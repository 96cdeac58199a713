//! The App on one account: its tokens, its rate limits, and the lists that the sweep reads.

mod load;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use agent_build_analysis::brief::RepoRef;
use http::Method;
use jiff::{SignedDuration, Timestamp};
use octocrab::Octocrab;
use secrecy::SecretString;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::load::Load;
use super::app::Shared;
use super::pace::Pace;
use super::transport::{Reply, all_pages, escaped, send, with_has_next};
use super::trouble::{Credential, Troubles};
use super::{Answer, ApiError, IssueComment};
use crate::git::AccessToken;

pub(super) const RENEW_BEFORE: SignedDuration = SignedDuration::from_mins(5);

pub struct Installation {
    pub id: u64,
    pub(super) pace: Pace,
    client: Octocrab,
    troubles: Arc<Troubles>,
    /// Someone's own, where there is no App to make any.
    given_token: Option<AccessToken>,
    /// Calls during a rate limit can get an App banned.
    limited_until: Mutex<Option<Instant>>,
    load: Mutex<Load>,
    reader: Mutex<Option<Token>>,
    pages: Mutex<HashMap<String, Reply>>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Token {
    #[serde(deserialize_with = "just_made")]
    pub token: AccessToken,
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

fn just_made<'de, D: Deserializer<'de>>(token: D) -> Result<AccessToken, D::Error> {
    SecretString::deserialize(token).map(AccessToken::just_made)
}

impl Token {
    pub fn lasts(&self, time: SignedDuration) -> bool {
        self.expires_at.duration_since(Timestamp::now()) > time
    }
}

impl Installation {
    pub(super) fn new(id: u64, app: &Shared) -> Self {
        Self {
            id,
            pace: Pace::new(id, app.writes.clone()),
            client: app.rest.clone(),
            troubles: app.troubles.clone(),
            given_token: app.token.clone(),
            limited_until: Mutex::default(),
            load: Mutex::default(),
            reader: Mutex::default(),
            pages: Mutex::default(),
        }
    }

    /// For how much longer GitHub has asked us to make no call.
    pub async fn limited_for(&self) -> Option<Duration> {
        self.limited_until.lock().await.and_then(|until| until.checked_duration_since(Instant::now()))
    }

    /// Waits until the last minute's calls leave room for the sweep's.
    pub async fn wait_to_sweep(&self) {
        let wait = self.load.lock().await.wait_to_sweep(Instant::now());
        tokio::time::sleep(wait).await;
    }

    /// Makes a call with one of this installation's tokens. `call` is given the client that carries it.
    pub(super) async fn call_with<F: Future<Output = Answer<Reply>>>(
        &self,
        client: &Octocrab,
        token: &AccessToken,
        method: Method,
        call: impl Fn(Octocrab) -> F,
    ) -> Answer<Reply> {
        let client = client.user_access_token(token.secret.clone()).map_err(ApiError::passing)?;
        let attempt = || self.unless_limited(&method, Box::pin(call(client.clone())));
        let answer = token.patiently(attempt, ApiError::is_unauthorized).await;
        self.troubles.note(Credential::Token, &answer);
        answer
    }

    /// Makes the call, unless GitHub has asked us to wait.
    async fn unless_limited(&self, method: &Method, call: impl Future<Output = Answer<Reply>>) -> Answer<Reply> {
        let wait = self.limited_for().await;
        if wait.is_some() {
            return Err(ApiError::Passing { why: "a rate limit is in force".into(), retry_after: wait });
        }
        let started = Instant::now();
        let answer = call.await;
        self.load.lock().await.add(method, started.elapsed(), Instant::now());
        if let Err(ApiError::Passing { retry_after: Some(wait), .. }) = &answer {
            let mut until = self.limited_until.lock().await;
            *until = (*until).max(Some(Instant::now() + *wait));
        }
        answer
    }

    pub(super) async fn mint(&self, narrowed: Value) -> Answer<Token> {
        if let Some(token) = self.given_token.clone() {
            return Ok(Token { token, expires_at: Timestamp::MAX, repositories: Vec::new() });
        }
        let path = format!("/app/installations/{}/access_tokens", self.id);
        let answer =
            self.unless_limited(&Method::POST, send(&self.client, Method::POST, &path, Some(&narrowed), None)).await;
        self.troubles.note(Credential::AppsKey, &answer);
        answer?.json()
    }

    /// For what concerns the repository, and no one issue.
    pub fn place_of(&self, listed: &Listed) -> RepoRef {
        RepoRef { installation: self.id, id: listed.id, name: listed.full_name.clone() }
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

    /// On all issues and pull requests of the repository, oldest first.
    pub async fn comments_since(&self, repository: &str, time: Timestamp) -> Answer<Vec<IssueComment>> {
        let path = &format!("/repos/{repository}/issues/comments?since={time}");
        all_pages(|page| async move { self.read(format!("{path}&{page}")).await?.json().map(with_has_next) }).await
    }

    pub(super) async fn read(&self, path: String) -> Answer<Reply> {
        let reply = match self.read_with(&self.reader().await?, &path).await {
            Err(error) if error.is_unauthorized() => {
                self.reader.lock().await.take();
                self.read_with(&self.reader().await?, &path).await.map_err(ApiError::with_new_token)
            }
            answered => answered,
        }?;
        self.pages.lock().await.insert(path, reply.clone());
        Ok(reply)
    }

    async fn read_with(&self, token: &AccessToken, path: &str) -> Answer<Reply> {
        let earlier = &self.pages.lock().await.get(path).cloned();
        let call = |client| async move { send(&client, Method::GET, path, None, earlier.clone()).await };
        self.call_with(&self.client, token, Method::GET, call).await
    }

    /// One token for all repositories, which can only read.
    async fn reader(&self) -> Answer<AccessToken> {
        let mut reader = self.reader.lock().await;
        if let Some(kept) = reader.as_ref().filter(|token| token.lasts(RENEW_BEFORE)) {
            return Ok(kept.token.clone());
        }
        let new = self.mint(json!({"permissions": {"issues": "read", "pull_requests": "read"}})).await?;
        // A kept reply's tag holds for one token only.
        self.pages.lock().await.clear();
        Ok(reader.insert(new).token.clone())
    }
}
