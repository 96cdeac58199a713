//! Access to one repository, known by its id, with a token that opens no other.

use http::{Method, StatusCode};
use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::app::{Page, send};
use super::{ApiError, App};
use crate::brief::IssueRef;

const RENEW_BEFORE: SignedDuration = SignedDuration::from_mins(5);

pub(super) struct Repository {
    installation: u64,
    id: u64,
    first_name: String,
    access: Mutex<Option<Access>>,
}

#[derive(Clone)]
pub(super) struct Access {
    pub token: SecretString,
    /// `owner/name` as of the token's making.
    pub name: String,
    expires: Timestamp,
}

#[derive(Deserialize)]
struct Minted {
    token: SecretString,
    expires_at: Timestamp,
    #[serde(default)]
    repositories: Vec<Named>,
}

#[derive(Deserialize)]
struct Named {
    full_name: String,
}

impl Repository {
    pub fn new(issue: &IssueRef) -> Self {
        let (installation, id) = (issue.installation, issue.repository_id);
        Self { installation, id, first_name: issue.repository.clone(), access: Mutex::default() }
    }

    pub async fn fresh_access(&self, app: &App) -> Result<Access, ApiError> {
        let path = format!("/app/installations/{}/access_tokens", self.installation);
        let minted: Minted =
            send(&app.0.client, Method::POST, &path, Some(&json!({"repository_ids": [self.id]}))).await?.value;
        let name =
            minted.repositories.into_iter().next().map_or_else(|| self.first_name.clone(), |named| named.full_name);
        let access = Access { token: minted.token, name, expires: minted.expires_at };
        *self.access.lock().await = Some(access.clone());
        Ok(access)
    }

    pub async fn access(&self, app: &App) -> Result<Access, ApiError> {
        let kept = self.access.lock().await.clone();
        match kept.filter(|access| access.expires.duration_since(Timestamp::now()) > RENEW_BEFORE) {
            Some(access) => Ok(access),
            None => self.fresh_access(app).await,
        }
    }

    /// `path` is given the repository's present name. A dead token or an old name is renewed once.
    pub async fn call<T: DeserializeOwned>(
        &self,
        app: &App,
        method: Method,
        path: impl Fn(&str) -> String,
        body: Option<&Value>,
    ) -> Result<Page<T>, ApiError> {
        let attempt = |access: Access| {
            let (method, path) = (method.clone(), path(&access.name));
            async move {
                let client = app.0.client.user_access_token(access.token).map_err(ApiError::passing)?;
                send(&client, method, &path, body).await
            }
        };
        match attempt(self.access(app).await?).await {
            Err(ApiError::Refused { status, .. }) if status == StatusCode::UNAUTHORIZED || status.is_redirection() => {
                attempt(self.fresh_access(app).await?).await
            }
            answered => answered,
        }
    }
}
