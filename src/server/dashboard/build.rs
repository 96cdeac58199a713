//! One build's overview, and the head that all its pages share.

use std::sync::Arc;

use agent_build_core::money::{Spend, StageTotal};
use agent_build_core::{BuildId, Comment};
use agent_build_report as report;
use agent_build_report::Account;
use axum::Extension;
use axum::extract::{Path, State};
use serde_json::{Value, json};

use super::guidance::Unsent;
use super::heading::heading;
use super::{Shared, steps, unreadable};
use crate::server::Server;
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::store::{Change, Listing, SpanId};
use crate::worker::viewing;

pub async fn overview(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Path(id): Path<BuildId>,
) -> Result<Page, PageError> {
    overview_of(&server, &session, id).await
}

/// The overview, after an action that was not taken.
pub async fn with_notice(server: &Server, session: &Session, unsent: Unsent, notice: &str) -> Result<Page, PageError> {
    let Page(template, mut values) = overview_of(server, session, unsent.build).await?;
    values["notice"] = server.services.redact(notice).into();
    values["unsent_guidance"] = unsent.guidance.into();
    values["unsent_budget"] = json!(unsent.budget);
    Ok(Page(template, values))
}

async fn overview_of(server: &Server, session: &Session, id: BuildId) -> Result<Page, PageError> {
    if let Some(Listing::Unreadable(build)) = server.services.store.lists().listed(id).await? {
        return Ok(unreadable::page(server, session, &build));
    }
    let (services, (row, mut values)) = (&server.services, heading(server, id).await?);
    let view = viewing::view(services, id, row.request, row.base.map(Arc::new), row.build).await?;
    let spans = services.store.spans().since(id, SpanId(0)).await?;
    let last_gate = view.build.attempt().and_then(|it| it.last_gate().or(it.baseline));
    let last_gate = last_gate.and_then(|gate| view.records.0.get(&gate.record));
    if let Some(turn) = spans.iter().rfind(|span| span.role.is_some()) {
        values["turn"] = json!(turn);
        values["log"] = steps::log(&services.store, turn.id).await?.into();
    }
    let mut timeline: Vec<Value> = spans.iter().map(|span| json!({"at": span.started_at, "step": span})).collect();
    let changes = services.store.spans().changes(id).await?;
    timeline.extend(changes.iter().map(|change| json!({"at": change.at, "change": change, "words": words_of(change)})));
    // Of a step and a change in one second, only a change back to running came first.
    timeline.sort_by_key(|entry| (entry["at"].as_i64(), entry["change"]["status"] != "running"));
    let whole = StageTotal {
        stage: "Total".into(),
        millis: view.totals.iter().map(|total| total.millis).sum(),
        spend: view.totals.iter().map(|total| total.spend).sum::<Spend>(),
    };
    values["timeline"] = timeline.into();
    values["last_step"] = json!(spans.last().map(|span| span.id));
    values["account"] = json!(Account::of(&view, |text| services.secrets.redactor.redact(text)));
    values["outputs"] = last_gate.map(steps::outputs).unwrap_or_default().into();
    values["costs"] = view.totals.iter().chain([&whole]).map(cost_row).collect();
    let guidance = |comment: &Comment| json!({"author": comment.author, "text": services.redact(&comment.body)});
    values["guidance"] = view.build.discussion().iter().map(guidance).collect();
    Ok(super::page(server, session, "overview.html", values))
}

fn words_of(Change { status, reason, .. }: &Change) -> String {
    let reason = reason.as_deref().filter(|reason| reason != status).map(|reason| reason.replace('_', " "));
    let status = match status.as_str() {
        "escalated" => "stopped",
        "running" => "goes on",
        status => status,
    };
    reason.map_or(status.into(), |reason| format!("{status}: {reason}"))
}

fn cost_row(StageTotal { stage, millis, spend }: &StageTotal) -> Value {
    json!({
        "stage": stage,
        "ms": millis,
        "cost": (spend.calls > 0).then(|| report::cost(spend)),
        "tokens": spend.cache_hit_rate().map(|_| report::tokens(spend)),
        "hits": spend.cache_hit_rate(),
    })
}
