//! All that is served while there is no App: the page that creates one, for whoever has the link that was printed.

use std::collections::HashMap;
use std::sync::Arc;

use agent_build_analysis::secrets::equal_in_constant_time;
use agent_build_core::text::quoted;
use anyhow::Result;
use axum::Router;
use axum::extract::{Form, Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use http::{HeaderMap, StatusCode, header};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::{Mutex, Notify};

use super::dashboard::INSTALLED;
use super::page::{Page, PageError};
use super::{Sessions, health, session};
use crate::config::{KeptApp, PublicUrl};
use crate::doctor::Observation;
use crate::github::{Applicant, CreatedApp, Manifest, installation_page};
use crate::services::Services;

pub const START: &str = "/setup";
pub const CREATED: &str = "/setup/created";

const LONGEST_LOGIN: usize = 39;

pub struct Setup {
    services: Arc<Services>,
    /// What `doctor` says of this machine.
    findings: Vec<Observation>,
    token: String,
    /// By the `state` that GitHub hands back.
    pending: Mutex<HashMap<String, Choice>>,
    pub finished: Notify,
}

#[derive(Clone)]
struct Choice {
    origin: PublicUrl,
    public_url: Option<PublicUrl>,
    has_webhook: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Answers {
    token: String,
    organization: String,
    public_url: String,
}

#[derive(Deserialize)]
struct Return {
    code: String,
    state: String,
}

impl Setup {
    pub fn new(services: Arc<Services>, findings: Vec<Observation>) -> Result<Arc<Self>> {
        services.settings.secrets_dir().check_writable()?;
        let token = uuid::Uuid::new_v4().simple().to_string();
        Ok(Arc::new(Self { services, findings, token, pending: Mutex::default(), finished: Notify::new() }))
    }

    pub fn link(&self, origin: &str) -> String {
        format!("{origin}{START}?token={}", self.token)
    }

    pub fn router(self: &Arc<Self>) -> Router {
        let not_yet = "agent-build has no GitHub App yet. Open the set-up link that it printed when it started.";
        Router::new()
            .route(START, get(ask).post(hand_over))
            .route(CREATED, get(finish))
            .fallback(async || PageError(StatusCode::SERVICE_UNAVAILABLE, not_yet.into()))
            .with_state(self.clone())
            .merge(health::routes(self.services.clone()))
    }

    fn admit(&self, answers: &Answers) -> Result<(), PageError> {
        let stale = "This is not the set-up link. A new one is printed each time that agent-build starts.";
        let is_right = equal_in_constant_time(&answers.token, &self.token);
        is_right.then_some(()).ok_or_else(|| PageError(StatusCode::FORBIDDEN, stale.into()))
    }

    fn form(&self, answers: &Answers, mistake: Option<&str>) -> Page {
        let settings = &self.services.settings;
        Page(
            "setup.html",
            json!({
                "answers": answers,
                "mistake": mistake,
                "findings": self.findings,
                "set_url": settings.public_url,
                "must_poll": !settings.webhooks || settings.public_url.as_ref().is_some_and(|url| !self.is_reachable(url)),
                "password_file": settings.secrets_dir().password_file(settings).map(|file| file.display().to_string()),
            }),
        )
    }

    fn is_reachable(&self, url: &PublicUrl) -> bool {
        url.is_reachable_from(&self.services.settings.github.git_url)
    }

    fn choice(&self, answers: &Answers, origin: &str) -> Result<Choice, String> {
        let settings = &self.services.settings;
        let typed = Some(answers.public_url.trim()).filter(|url| !url.is_empty());
        let typed = typed.map(PublicUrl::as_typed).transpose().map_err(|why| format!("The public address {why}."))?;
        if typed.as_ref().is_some_and(|url| !self.is_reachable(url)) {
            return Err("GitHub cannot reach that address. Leave it empty, and agent-build polls instead.".into());
        }
        let public_url = settings.public_url.clone().or(typed);
        Ok(Choice {
            origin: origin.to_owned().try_into().map_err(|_| "The browser did not say which address it is at.")?,
            has_webhook: settings.webhooks && public_url.as_ref().is_some_and(|url| self.is_reachable(url)),
            public_url,
        })
    }

    /// The lock is held throughout, so only one App is ever kept.
    async fn keep_app(&self, Return { code, state }: Return) -> Result<Response, PageError> {
        let (settings, mut pending) = (&self.services.settings, self.pending.lock().await);
        let unknown = "This set-up was not begun here, or agent-build was restarted since. \
                       Delete the App on GitHub, and open the set-up link again.";
        let choice = pending.get(&state).cloned().ok_or_else(|| PageError(StatusCode::FORBIDDEN, unknown.into()))?;
        let app = CreatedApp::redeem(&settings.github, &code).await.map_err(|error| {
            let remedy =
                "Reload this page. If that does not help, delete the App on GitHub and open the set-up link again.";
            PageError(StatusCode::BAD_GATEWAY, format!("The App's key could not be fetched. {error:#}. {remedy}"))
        })?;
        let kept = KeptApp {
            app_id: app.id,
            webhook_secret: if choice.has_webhook { app.webhook_secret } else { None },
            public_url: choice.public_url,
        };
        settings.secrets_dir().keep_app(&kept, app.pem.expose_secret())?;
        pending.clear();
        self.finished.notify_one();
        let (cookie, _) = Sessions::with_key(app.pem.expose_secret(), settings)?.open(&choice.origin.to_string());
        Ok(([(header::SET_COOKIE, cookie)], Redirect::to(&installation_page(&app.html_url))).into_response())
    }
}

/// People type a name, a mention, a repository, or the address of any of the organization's pages.
fn organization(typed: &str) -> Result<Option<&str>, String> {
    let typed = typed.trim();
    let path = typed.split_once("://").map_or(typed, |(_, rest)| rest).split(['?', '#']).next().unwrap_or_default();
    let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let has_host =
        typed.contains("://") || (path.contains('/') && parts.first().is_some_and(|first| first.contains('.')));
    if has_host && !parts.is_empty() {
        parts.remove(0);
    }
    let name = match parts[..] {
        _ if typed.is_empty() => return Ok(None),
        ["orgs" | "organizations", name, ..] if has_host => name,
        [] | ["orgs" | "organizations" | "settings" | "apps", ..] => {
            return Err("That address names no organization. Give its name, such as acme.".into());
        }
        [name, ..] => name.trim_start_matches('@'),
    };
    let mistake = match name.chars().find(|c| !(c.is_ascii_alphanumeric() || "-_".contains(*c))) {
        Some(c) if c.is_whitespace() => "has no spaces".into(),
        Some(c) => format!("has no {}", quoted(&c.to_string()).replace('`', "\"")),
        None if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) => "starts with a letter or a digit".into(),
        None if name.len() > LONGEST_LOGIN => format!("has at most {LONGEST_LOGIN} characters"),
        None => return Ok(Some(name)),
    };
    Err(format!("Give the organization's name as it is in its address on GitHub, such as acme. That {mistake}."))
}

async fn ask(State(setup): State<Arc<Setup>>, Query(answers): Query<Answers>) -> Result<Page, PageError> {
    setup.admit(&answers).map(|()| setup.form(&answers, None))
}

async fn hand_over(
    State(setup): State<Arc<Setup>>,
    headers: HeaderMap,
    Form(answers): Form<Answers>,
) -> Result<(StatusCode, Page), PageError> {
    setup.admit(&answers)?;
    let (organization, choice) =
        match (organization(&answers.organization), setup.choice(&answers, session::origin(&headers))) {
            (Ok(organization), Ok(choice)) => (organization, choice),
            (Err(mistake), _) | (_, Err(mistake)) => {
                return Ok((StatusCode::BAD_REQUEST, setup.form(&answers, Some(&mistake))));
            }
        };
    let state = uuid::Uuid::new_v4().simple().to_string();
    let applicant = Applicant {
        organization,
        public_url: if choice.has_webhook { choice.public_url.as_ref() } else { None },
        state: &state,
        after_creation: format!("{}{CREATED}", choice.origin),
        after_installation: format!("{}{INSTALLED}", choice.origin),
    };
    let application = Manifest::read()?.application(&setup.services.settings.github, applicant);
    setup.pending.lock().await.insert(state, choice);
    Ok((StatusCode::OK, Page("handover.html", json!(application))))
}

/// In a task of its own: GitHub gives the key only once, even if the browser has gone by then.
async fn finish(State(setup): State<Arc<Setup>>, Query(returned): Query<Return>) -> Result<Response, PageError> {
    tokio::spawn(async move { setup.keep_app(returned).await }).await?
}
