//! The App: its identity, and where it is installed.

use std::collections::HashMap;
use std::sync::Arc;

use agent_build_analysis::brief::{IssueRef, RepoRef};
use agent_build_core::Diagnosis;
use anyhow::{Context, Result};
use http::Method;
use jsonwebtoken::EncodingKey;
use octocrab::Octocrab;
use serde::Deserialize;
use tokio::sync::{Mutex, OnceCell};

use super::repository::{Place, Repository};
use super::transport::{Reply, escaped, send};
use super::trouble::{Credential, Troubles};
use super::{Answer, Installation, Issue, RepoClient, User, WriteLog, transport};
use crate::config::GitHubSettings;
use crate::git::{AccessToken, Author};

#[derive(Clone)]
pub struct App(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub rest: Octocrab,
    pub graphql: Octocrab,
    pub git_url: String,
    pub api_url: String,
    /// For downloads, which octocrab would read whole.
    pub connections: reqwest::Client,
    /// Takes the place of those that an App would make for itself.
    pub token: Option<AccessToken>,
    pub writes: Arc<dyn WriteLog>,
    pub troubles: Arc<Troubles>,
    identity: OnceCell<Identity>,
    bot_id: OnceCell<u64>,
    installations: Mutex<HashMap<u64, Arc<Installation>>>,
    repositories: Mutex<HashMap<u64, Arc<Repository>>>,
}

/// The operator's `allow`: owners and repositories that may spend the operator's money.
pub struct AllowList(Vec<String>);

#[derive(Deserialize)]
pub(super) struct Identity {
    pub slug: String,
    pub html_url: String,
    pub owner: Option<Owner>,
    #[serde(skip)]
    pub is_person: bool,
}

/// An enterprise has no login.
#[derive(Deserialize)]
pub(super) struct Owner {
    pub login: Option<String>,
}

impl App {
    pub fn new(settings: &GitHubSettings, writes: Arc<dyn WriteLog>) -> Result<Self> {
        let missing = |key: &str| {
            format!("`github.{key}` is not set. With no `github` settings, `agent-build serve` creates an App")
        };
        let id = settings.app_id.with_context(|| missing("app_id"))?;
        let file = settings.private_key_file.as_ref().with_context(|| missing("private_key_file"))?;
        let pem = std::fs::read(file)
            .with_context(|| format!("cannot read `github.private_key_file`, {}", file.display()))?;
        let key = EncodingKey::from_rsa_pem(&pem)
            .with_context(|| format!("{} is not an RSA private key in PEM form", file.display()))?;
        Self::connect(settings, writes, Some((id, key)), None)
    }

    /// With the App's id and key, or else with someone's token.
    pub(super) fn connect(
        settings: &GitHubSettings,
        writes: Arc<dyn WriteLog>,
        signer: Option<(u64, EncodingKey)>,
        holder: Option<(AccessToken, Identity)>,
    ) -> Result<Self> {
        let (connections, (token, identity)) = (transport::connections()?, holder.unzip());
        let client = |base: &str| transport::client(base, connections.clone(), signer.clone());
        let api_url = settings.api_url.trim_end_matches('/');
        Ok(Self(Arc::new(Shared {
            rest: client(api_url)?,
            // Enterprise Server has `/api/graphql` beside `/api/v3`.
            graphql: client(api_url.strip_suffix("/v3").unwrap_or(api_url))?,
            git_url: settings.git_url.trim_end_matches('/').into(),
            api_url: api_url.into(),
            connections: connections.clone(),
            token,
            writes,
            troubles: Arc::default(),
            identity: OnceCell::new_with(identity),
            bot_id: OnceCell::new(),
            installations: Mutex::default(),
            repositories: Mutex::default(),
        })))
    }

    /// As the App itself, with no installation's token.
    pub(super) async fn get(&self, path: &str) -> Answer<Reply> {
        let answer = send(&self.0.rest, Method::GET, path, None, None).await;
        self.0.troubles.note(Credential::AppsKey, &answer);
        answer
    }

    /// What keeps builds from GitHub, as far as is known. It never waits: old knowledge is renewed in the background.
    pub fn trouble(&self) -> Option<Diagnosis> {
        if self.0.troubles.take_turn_to_ask() {
            let app = self.clone();
            tokio::spawn(async move { app.grants().await.ok() });
        }
        self.0.troubles.present()
    }

    async fn identity(&self) -> Answer<&Identity> {
        self.0.identity.get_or_try_init(|| async { self.get("/app").await?.json() }).await
    }

    pub(super) async fn slug(&self) -> Answer<&str> {
        Ok(&self.identity().await?.slug)
    }

    /// Its page on GitHub.
    pub async fn page(&self) -> Answer<&str> {
        Ok(&self.identity().await?.html_url)
    }

    pub async fn is_us(&self, user: Option<&User>) -> Answer<bool> {
        let Some(user) = user.filter(|user| user.is_bot() || self.0.token.is_some()) else { return Ok(false) };
        Ok(user.login.eq_ignore_ascii_case(&self.identity().await?.login()))
    }

    /// Without `allow`, it is the App's owner.
    pub async fn allow_list(&self, allow: Option<&[String]>) -> Answer<AllowList> {
        Ok(AllowList(match allow {
            Some(entries) => entries.to_vec(),
            None => self.identity().await?.owner.iter().filter_map(|owner| owner.login.clone()).collect(),
        }))
    }

    pub async fn installation(&self, id: u64) -> Arc<Installation> {
        let mut installations = self.0.installations.lock().await;
        let new = || Arc::new(Installation::new(id, &self.0));
        installations.entry(id).or_insert_with(new).clone()
    }

    /// The installations that are not suspended, and may hold an allowed repository.
    pub async fn installations(&self, allowed: &AllowList) -> Answer<Vec<Arc<Installation>>> {
        let mut installations = Vec::new();
        for grant in self.grants().await?.into_iter().filter(|grant| grant.suspended_at.is_none()) {
            if grant.login().is_some_and(|login| allowed.has_some_of(login)) {
                installations.push(self.installation(grant.id).await);
            }
        }
        Ok(installations)
    }

    pub async fn repo(&self, at: &RepoRef) -> RepoClient {
        let place = Place { installation: self.installation(at.installation).await, name: at.name.clone() };
        let mut repositories = self.0.repositories.lock().await;
        let repository = repositories.entry(at.id).or_insert_with(|| Arc::new(Repository::new(at.id, place)));
        RepoClient { app: self.clone(), repository: repository.clone() }
    }

    pub async fn issue(&self, at: &IssueRef) -> Issue {
        self.repo(&at.repo()).await.issue(at.number)
    }

    pub(super) async fn author(&self, repository: &Repository) -> Answer<Author> {
        #[derive(Deserialize)]
        struct Account {
            id: u64,
        }
        let name = self.identity().await?.login();
        let request = |_: &str| (format!("/users/{}", escaped(&name)), None);
        let look_up = || async {
            let reply = repository.call(self, &self.0.rest, Method::GET, request).await?;
            reply.json().map(|account: Account| account.id)
        };
        let id = self.0.bot_id.get_or_try_init(look_up).await?;
        let host = url::Url::parse(&self.0.git_url).ok().and_then(|url| url.domain().map(String::from));
        Ok(Author { email: format!("{id}+{name}@users.noreply.{}", host.as_deref().unwrap_or("github.com")), name })
    }
}

impl Identity {
    fn login(&self) -> String {
        if self.is_person { self.slug.clone() } else { format!("{}[bot]", self.slug) }
    }
}

impl AllowList {
    pub fn has(&self, repository: &str) -> bool {
        self.0.iter().any(|entry| {
            entry == "*"
                || entry.eq_ignore_ascii_case(repository)
                || entry.trim_end_matches("/*").eq_ignore_ascii_case(owner(repository))
        })
    }

    pub fn has_some_of(&self, login: &str) -> bool {
        self.0.iter().any(|entry| entry == "*" || owner(entry).eq_ignore_ascii_case(login))
    }
}

pub(super) fn owner(repository: &str) -> &str {
    repository.split('/').next().unwrap_or_default()
}
