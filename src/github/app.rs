//! The App's identity, and the transport. octocrab signs and sends; the types and the retries are ours.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use http::{HeaderName, Method};
use http_body_util::BodyExt;
use octocrab::Octocrab;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use super::repository::Repository;
use super::{ApiError, Issue, User};
use crate::brief::IssueRef;
use crate::config::GitHubSettings;
use crate::git::Author;

const API_VERSION: &str = "2022-11-28";
const TIMEOUT: Duration = Duration::from_secs(30);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone)]
pub struct App(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub client: Octocrab,
    pub git_url: String,
    identity: OnceCell<Identity>,
    pub bot_id: OnceCell<u64>,
    repositories: Mutex<HashMap<(u64, u64), Arc<Repository>>>,
}

#[derive(Deserialize)]
pub struct Identity {
    slug: String,
    pub owner: Option<Owner>,
}

/// An enterprise has no login.
#[derive(Deserialize)]
pub struct Owner {
    pub login: Option<String>,
}

pub(super) struct Page<T> {
    pub value: T,
    pub has_next: bool,
}

impl App {
    pub fn new(settings: &GitHubSettings) -> Result<Self> {
        let missing = |key: &str| format!("`github.{key}` is not set. docs/setup.md says how to create the App");
        let id = settings.app_id.with_context(|| missing("app_id"))?;
        let file = settings.private_key_file.as_ref().with_context(|| missing("private_key_file"))?;
        let pem = std::fs::read(file)
            .with_context(|| format!("cannot read `github.private_key_file`, {}", file.display()))?;
        let key = jsonwebtoken::EncodingKey::from_rsa_pem(&pem)
            .with_context(|| format!("{} is not an RSA private key in PEM form", file.display()))?;
        // A redirect would turn a write into a read, so a moved repository is looked up by its id instead.
        let transport =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT).build()?;
        let client = Octocrab::builder()
            .base_uri(settings.api_url.trim_end_matches('/'))
            .ok()
            .context("`github.api_url` is not a URL")?
            .app(id.into(), key)
            .add_header(http::header::USER_AGENT, concat!("agent-build/", env!("CARGO_PKG_VERSION")).into())
            .add_header(HeaderName::from_static("x-github-api-version"), API_VERSION.into())
            .build_with_reqwest(transport)?;
        Ok(Self(Arc::new(Shared {
            client,
            git_url: settings.git_url.trim_end_matches('/').into(),
            identity: OnceCell::new(),
            bot_id: OnceCell::new(),
            repositories: Mutex::default(),
        })))
    }

    pub async fn identity(&self) -> Result<&Identity, ApiError> {
        self.0
            .identity
            .get_or_try_init(|| async { Ok(send(&self.0.client, Method::GET, "/app", None).await?.value) })
            .await
    }

    pub async fn is_us(&self, user: Option<&User>) -> Result<bool, ApiError> {
        let Some(user) = user.filter(|user| user.is_bot()) else { return Ok(false) };
        Ok(user.login.eq_ignore_ascii_case(&self.identity().await?.login()))
    }

    pub async fn issue(&self, issue: &IssueRef) -> Issue {
        let mut repositories = self.0.repositories.lock().await;
        let known = repositories.entry((issue.installation, issue.repository_id));
        Issue::new(self.clone(), known.or_insert_with(|| Arc::new(Repository::new(issue))).clone(), issue.number)
    }

    pub(super) async fn author(&self, repository: &Repository) -> Result<Author, ApiError> {
        #[derive(Deserialize)]
        struct Account {
            id: u64,
        }
        let name = self.identity().await?.login();
        let path = format!("/users/{}", escaped(&name));
        let look_up =
            || async { Ok(repository.call::<Account>(self, Method::GET, |_| path.clone(), None).await?.value.id) };
        let id = self.0.bot_id.get_or_try_init(look_up).await?;
        let host = url::Url::parse(&self.0.git_url).ok().and_then(|url| url.domain().map(String::from));
        Ok(Author { email: format!("{id}+{name}@users.noreply.{}", host.as_deref().unwrap_or("github.com")), name })
    }
}

impl Identity {
    fn login(&self) -> String {
        format!("{}[bot]", self.slug)
    }
}

pub(super) async fn send<T: DeserializeOwned>(
    client: &Octocrab,
    method: Method,
    path: &str,
    body: Option<&Value>,
) -> Result<Page<T>, ApiError> {
    let head =
        http::Request::builder().method(method).uri(path).header(http::header::ACCEPT, "application/vnd.github+json");
    let request = client.build_request(head, body).map_err(ApiError::passing)?;
    let (head, body) = client.execute(request).await.map_err(ApiError::passing)?.into_parts();
    let body = body.collect().await.map_err(ApiError::passing)?.to_bytes();
    if !head.status.is_success() {
        return Err(ApiError::from_reply(head.status, &head.headers, &body, jiff::Timestamp::now().as_second()));
    }
    let link = head.headers.get(http::header::LINK).and_then(|link| link.to_str().ok());
    let json: &[u8] = if body.is_empty() { b"null" } else { &body };
    let value = serde_json::from_slice(json)
        .map_err(|error| ApiError::passing(format!("its reply cannot be read: {error}")))?;
    Ok(Page { value, has_next: link.is_some_and(|link| link.contains(r#"rel="next""#)) })
}

/// For one segment of a path, or one value of a query.
pub(super) fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
