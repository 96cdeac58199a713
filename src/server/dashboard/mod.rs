//! The dashboard and the metrics. Every request passes [`login::guard`] first.

mod actions;
mod build;
mod chart;
mod diff;
mod guidance;
mod heading;
mod list;
mod login;
mod retro;
mod states;
mod steps;
mod unreadable;

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use axum::{Router, middleware};
use http::{StatusCode, header};
use serde_json::{Value, json};

use super::page::{Page, PageError};
use super::session::Session;
use super::{Server, metrics};

/// Where GitHub sends a person who has installed the App.
pub const INSTALLED: &str = "/installed";
const METRICS: &str = "/metrics";

type Shared = State<Arc<Server>>;

pub fn routes(server: Arc<Server>) -> Router {
    Router::new()
        .route("/", get(list::page))
        .route("/builds/{id}", get(build::overview))
        .route("/builds/{id}/diff", get(diff::page))
        .route("/builds/{id}/steps/{step}", get(steps::page))
        .route("/builds/{id}/cancel", post(actions::cancel))
        .route("/builds/{id}/retry", post(actions::retry))
        .route("/builds/{id}/dismiss", post(actions::dismiss))
        .route("/unreadable/cancel", post(actions::cancel_row))
        .route("/retro", get(retro::page))
        .route(INSTALLED, get(installed))
        .route(METRICS, get(scrape))
        .route("/logout", post(login::log_out))
        .fallback(async || PageError(StatusCode::NOT_FOUND, "There is no such page.".into()))
        .layer(middleware::from_fn_with_state(server.clone(), login::guard))
        .route("/login", get(async || Redirect::to("/")).post(login::log_in))
        .with_state(server)
}

/// With what every page has for someone who is logged in.
fn page(server: &Server, session: &Session, template: &'static str, mut values: Value) -> Page {
    let redact = |text: &str| server.services.redact(text);
    values["csrf"] = session.csrf.as_str().into();
    values["github"] =
        json!(server.app.trouble().map(|trouble| redact(&format!("{} {}", trouble.problem, trouble.remedy))));
    Page(template, values)
}

async fn installed(State(server): Shared) -> Redirect {
    server.installed.notify_one();
    Redirect::to("/")
}

async fn scrape(State(server): Shared) -> Result<impl IntoResponse, PageError> {
    Ok(([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], server.metrics.text(&server.services.store).await?))
}
