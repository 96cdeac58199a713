//! The calls that we make about one repository.

use std::sync::Arc;
use std::time::Duration;

use agent_build_analysis::brief::RepoRef;
use http::Method;
use jiff::SignedDuration;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::app::owner;
use super::issue::unless_absent;
use super::repository::Repository;
use super::transport::{Reply, all_pages, escaped, with_has_next};
use super::{AccessLoss, Answer, ApiError, App};
use crate::git::{Author, Remote};

const NOTICEABLE_WAIT: Duration = Duration::from_secs(1);

const LONGEST_TRANSFER: SignedDuration = SignedDuration::from_mins(35);

#[derive(Clone)]
pub struct RepoClient {
    pub(super) app: App,
    pub(super) repository: Arc<Repository>,
}

/// What a repository says of itself.
#[derive(Deserialize)]
pub struct Described {
    pub default_branch: String,
    /// Older servers cannot turn them off, and do not say.
    pub has_pull_requests: Option<bool>,
}

impl RepoClient {
    /// Where the repository is now, after any rename or transfer that a call has met.
    pub async fn place(&self) -> RepoRef {
        let place = self.repository.place().await;
        RepoRef { installation: place.installation.id, id: self.repository.id, name: place.name }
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

    pub(super) async fn present_name(&self) -> Answer<String> {
        Ok(self.repository.access(&self.app).await?.0.name)
    }

    /// Fails when the repository has passed from the owner in `admitted` to one that is not allowed.
    pub async fn check_owner(&self, admitted: &str, allow: Option<&[String]>) -> Answer<()> {
        let name = self.repository.place().await.name;
        let is_allowed = owner(&name) == owner(admitted) || self.app.allow_list(allow).await?.has(&name);
        if is_allowed { Ok(()) } else { Err(ApiError::Lost(AccessLoss::Disowned)) }
    }

    /// Waits until the installation's limits have room for one call that creates content.
    pub async fn wait_to_write(&self) {
        self.repository.place().await.installation.pace.write().await;
    }

    /// Returns once a write has had to wait noticeably for those limits, and not just for a slow database.
    pub async fn until_writes_are_used_up(&self) {
        loop {
            tokio::time::sleep(NOTICEABLE_WAIT).await;
            if self.repository.place().await.installation.pace.is_used_up().await {
                return;
            }
        }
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

    pub async fn can_write(&self, login: &str) -> Answer<bool> {
        let answer = unless_absent(self.poll(&format!("/collaborators/{}/permission", escaped(login))).await)?;
        let answer = answer.map(|reply| reply.json::<Value>()).transpose()?;
        Ok(answer.is_some_and(|answer| matches!(answer["permission"].as_str(), Some("admin" | "write"))))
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
