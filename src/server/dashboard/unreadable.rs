//! What the pages show of rows that cannot be read.

use agent_build_report as report;
use agent_build_report::terminal;
use serde_json::{Value, json};

use super::states;
use crate::server::Server;
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::store::{ListedState, UnreadableBuild};

fn shown(server: &Server, text: &str) -> String {
    server.services.secrets.redactor.redact(&terminal::line(text))
}

/// A row of the list, and the head of the build's page.
pub fn summary(server: &Server, build: &UnreadableBuild) -> Value {
    json!({
        "id": build.id,
        "title": shown(server, &build.title),
        "subject": build.issue.map_or(build.repository.clone(), |number| format!("{}#{number}", build.repository)),
        "state": states::described(if build.is_cancelled { ListedState::Cancelled } else { ListedState::Stopped }),
        "problem": shown(server, &format!("It cannot be read: {}.", build.problem)),
        "cost": report::cost(&build.spend),
        "counts": {"total": 0},
        "created_at": build.created_at,
        "changed_at": build.changed_at,
    })
}

pub fn page(server: &Server, session: &Session, build: &UnreadableBuild) -> Page {
    super::page(
        server,
        session,
        "unreadable.html",
        json!({"build": summary(server, build), "may_cancel": build.is_open}),
    )
}

/// Deliveries and records.
pub async fn rows(server: &Server) -> Result<Value, PageError> {
    let rows = server.services.store.quarantine().rows().await?;
    Ok(rows.iter().map(|row| json!({"name": row.name, "problem": shown(server, &row.problem)})).collect())
}
