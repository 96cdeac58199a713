//! Access to one repository, with a token that opens no other. It is known by its id, since its name and its
//! installation can change.

use std::collections::HashMap;
use std::sync::Arc;

use http::{Method, StatusCode};
use jiff::SignedDuration;
use octocrab::Octocrab;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::installation::{Installation, RENEW_BEFORE, Token};
use super::transport::{Reply, send};
use super::{AccessLoss, Answer, ApiError, App};
use crate::git::AccessToken;

/// Past this many, the kept replies are dropped and read anew.
const MAX_KEPT_REPLIES: usize = 1000;

pub struct Repository {
    pub id: u64,
    known: Mutex<(Place, Option<Token>)>,
    polled: Mutex<HashMap<String, Reply>>,
}

#[derive(Clone)]
pub struct Place {
    pub installation: Arc<Installation>,
    /// `owner/name`
    pub name: String,
}

impl Repository {
    pub fn new(id: u64, place: Place) -> Self {
        Self { id, known: Mutex::new((place, None)), polled: Mutex::default() }
    }

    /// As of the last token's making.
    pub async fn place(&self) -> Place {
        self.known.lock().await.0.clone()
    }

    async fn fresh_access(&self, app: &App) -> Answer<(Place, AccessToken)> {
        let Place { mut installation, name } = self.place().await;
        let narrowed = || json!({"repository_ids": [self.id]});
        let mut minted = installation.mint(narrowed()).await;
        if minted.as_ref().is_err_and(is_elsewhere) {
            installation = self.find_installation(app).await?;
            minted = installation.mint(narrowed()).await;
        }
        let token = minted.map_err(lost_if_elsewhere)?;
        let place =
            Place { installation, name: token.repositories.first().map_or(name, |listed| listed.full_name.clone()) };
        *self.known.lock().await = (place.clone(), Some(token.clone()));
        Ok((place, token.token))
    }

    async fn find_installation(&self, app: &App) -> Answer<Arc<Installation>> {
        #[derive(Deserialize)]
        struct Found {
            id: u64,
        }
        let reply = app.get(&format!("/repositories/{}/installation", self.id)).await.map_err(lost_if_elsewhere)?;
        Ok(app.installation(reply.json::<Found>()?.id).await)
    }

    pub async fn access(&self, app: &App) -> Answer<(Place, AccessToken)> {
        self.access_for(app, RENEW_BEFORE).await
    }

    pub async fn access_for(&self, app: &App, time: SignedDuration) -> Answer<(Place, AccessToken)> {
        let (place, token) = self.known.lock().await.clone();
        match token.filter(|token| token.lasts(time)) {
            Some(token) => Ok((place, token.token)),
            None => self.fresh_access(app).await,
        }
    }

    /// A read that is repeated often. While its answer stays the same, it costs nothing of the rate limit.
    pub async fn poll(&self, app: &App, path: &str) -> Answer<Reply> {
        let earlier = self.polled.lock().await.get(path).cloned();
        let request = |name: &str| (format!("/repos/{name}{path}"), None);
        let reply = self.call_again(app, &app.0.rest, Method::GET, request, earlier).await?;
        let mut polled = self.polled.lock().await;
        if polled.len() >= MAX_KEPT_REPLIES {
            polled.clear();
        }
        polled.insert(path.into(), reply.clone());
        Ok(reply)
    }

    /// `request` gives the path and body for the repository's present name. A dead token or an old name is renewed once.
    pub async fn call(
        &self,
        app: &App,
        client: &Octocrab,
        method: Method,
        request: impl Fn(&str) -> (String, Option<Value>),
    ) -> Answer<Reply> {
        self.call_again(app, client, method, request, None).await
    }

    async fn call_again(
        &self,
        app: &App,
        client: &Octocrab,
        method: Method,
        request: impl Fn(&str) -> (String, Option<Value>),
        earlier: Option<Reply>,
    ) -> Answer<Reply> {
        let attempt = |(place, token): (Place, AccessToken)| {
            let (method, (path, body), earlier) = (&method, request(&place.name), &earlier);
            async move {
                let (path, body) = (&path, body.as_ref());
                let call = |client| async move { send(&client, method.clone(), path, body, earlier.clone()).await };
                place.installation.call_with(client, &token, method.clone(), call).await
            }
        };
        let access = self.access(app).await?;
        let name = access.0.name.clone();
        let answer = attempt(access).await;
        match answer.as_ref().err().and_then(ApiError::status) {
            Some(status) if status == StatusCode::UNAUTHORIZED || status.is_redirection() => {
                attempt(self.fresh_access(app).await?).await.map_err(ApiError::with_new_token)
            }
            // It is also the answer when the repository has moved out of the token's reach.
            Some(StatusCode::NOT_FOUND) => match self.fresh_access(app).await? {
                access if access.0.name == name => answer,
                access => attempt(access).await.map_err(ApiError::with_new_token),
            },
            _ => answer,
        }
    }
}

/// The installation is gone, or no longer holds the repository.
fn is_elsewhere(error: &ApiError) -> bool {
    matches!(error.status(), Some(StatusCode::NOT_FOUND | StatusCode::UNPROCESSABLE_ENTITY))
}

fn lost_if_elsewhere(error: ApiError) -> ApiError {
    if is_elsewhere(&error) { ApiError::Lost(AccessLoss::Uninstalled) } else { error }
}
