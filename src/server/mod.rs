//! The HTTP routes.

mod dashboard;
mod health;
mod markdown;
mod metrics;
mod page;
mod session;
mod setup;
mod webhook;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::routing::{any, post};
use tokio::sync::Notify;

pub use self::metrics::Metrics;
pub use self::session::Sessions;
pub use self::setup::Setup;
use crate::github::App;
use crate::services::Services;

pub struct Server {
    pub services: Arc<Services>,
    pub app: App,
    pub sessions: Sessions,
    pub webhook_secret: String,
    pub arrived: Arc<Notify>,
    pub installed: Arc<Notify>,
    pub metrics: Metrics,
}

pub fn router(server: Server) -> Router {
    let (health, server) = (health::routes(server.services.clone()), Arc::new(server));
    let gone = any((StatusCode::NOT_FOUND, "agent-build has its GitHub App, so there is no set-up page.\n"));
    Router::new()
        .route("/webhook", post(webhook::receive).layer(DefaultBodyLimit::max(webhook::MAX_BYTES)))
        .route(setup::START, gone.clone())
        .route(setup::CREATED, gone)
        .with_state(server.clone())
        .merge(health)
        .merge(dashboard::routes(server))
}
