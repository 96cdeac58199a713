//! For supervisors and load balancers. They answer during set-up too.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use tokio::sync::Mutex;

use crate::services::Services;

const PATIENCE: Duration = Duration::from_secs(3);

struct Probe {
    services: Arc<Services>,
    /// Anyone may ask, so the trials take turns, and leave the database to real deliveries in between.
    turn: Arc<Mutex<()>>,
}

pub fn routes(services: Arc<Services>) -> Router {
    let probe = Arc::new(Probe { services, turn: Arc::default() });
    Router::new().route("/healthz", get("ok\n")).route("/readyz", get(ready)).with_state(probe)
}

/// Ready means that a webhook would be stored.
async fn ready(State(probe): State<Arc<Probe>>) -> (StatusCode, &'static str) {
    let store = probe.services.store.clone();
    // A small write still fits into SQLite's log when a delivery no longer does.
    if !store.is_shared() && probe.services.ensure_room().is_err() {
        return (StatusCode::SERVICE_UNAVAILABLE, "`data_dir` is full\n");
    }
    let trial = async {
        let turn = probe.turn.clone().lock_owned().await;
        // In a task of its own, so that a caller who gives up leaves no transaction open.
        tokio::spawn(async move {
            let _turn = turn;
            store.deliveries().try_out().await
        })
        .await
    };
    match tokio::time::timeout(PATIENCE, trial).await {
        Ok(Ok(Ok(()))) => (StatusCode::OK, "ready\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database takes no write\n"),
    }
}
