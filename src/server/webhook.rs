//! `POST /webhook`: verify, store, answer. Everything else happens later.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};

use super::Server;
use crate::github::{Event, is_signed};

/// GitHub sends no more than this.
pub const MAX_BYTES: usize = 25 * 1024 * 1024;

/// GitHub gives up after ten seconds.
const STORE_WITHIN: Duration = Duration::from_secs(8);

const MAX_GUID: usize = 128;

pub async fn receive(State(server): State<Arc<Server>>, headers: HeaderMap, body: Bytes) -> (StatusCode, String) {
    let started = Instant::now();
    let answer = answer(&server, &headers, &body).await;
    server.metrics.count_delivery(answer.0, started.elapsed());
    answer
}

async fn answer(server: &Server, headers: &HeaderMap, body: &[u8]) -> (StatusCode, String) {
    let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if !is_signed(&server.webhook_secret, header("x-hub-signature-256"), body) {
        return (
            StatusCode::UNAUTHORIZED,
            "X-Hub-Signature-256 does not match: check `github.webhook_secret`\n".into(),
        );
    }
    let (name, guid) = (header("x-github-event"), header("x-github-delivery"));
    if name.is_empty() || !(1..=MAX_GUID).contains(&guid.len()) {
        return (StatusCode::BAD_REQUEST, "X-GitHub-Event and X-GitHub-Delivery are required\n".into());
    }
    if Event::is_about_installation(name) {
        server.installed.notify_one();
        return (StatusCode::OK, "noted\n".into());
    }
    let is_form = header("content-type").to_ascii_lowercase().starts_with("application/x-www-form-urlencoded");
    let field = is_form.then(|| url::form_urlencoded::parse(body).find(|(name, _)| name == "payload")).flatten();
    let payload = field.map_or(Cow::Borrowed(body), |(_, payload)| payload.into_owned().into_bytes().into());
    let event = match Event::parse(name, &payload, &server.services.settings) {
        Ok(Some(event)) => event,
        Ok(None) => return (StatusCode::OK, "ignored\n".into()),
        Err(error) => return (StatusCode::BAD_REQUEST, format!("the payload cannot be read: {error}\n")),
    };
    match tokio::time::timeout(STORE_WITHIN, server.services.store.deliveries().receive(guid, &event)).await {
        Ok(Ok(())) => {
            server.arrived.notify_one();
            (StatusCode::ACCEPTED, "stored\n".into())
        }
        failed => {
            tracing::error!(delivery = guid, "not stored: {failed:?}");
            (StatusCode::SERVICE_UNAVAILABLE, "the delivery could not be stored\n".into())
        }
    }
}
