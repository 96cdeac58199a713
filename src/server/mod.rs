//! The HTTP routes.

mod metrics;
mod webhook;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use tokio::sync::Notify;

pub use self::metrics::Metrics;
use crate::store::Store;

pub struct Server {
    pub store: Store,
    pub webhook_secret: String,
    pub label: String,
    pub arrived: Arc<Notify>,
    pub metrics: Metrics,
}

pub fn router(server: Server) -> Router {
    Router::new()
        .route("/webhook", post(webhook::receive).layer(DefaultBodyLimit::max(webhook::MAX_BYTES)))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .with_state(Arc::new(server))
}

async fn ready(State(server): State<Arc<Server>>) -> (StatusCode, &'static str) {
    if server.store.is_reachable().await {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n")
    }
}
