//! One build's overview, and the head that all its pages share.

use std::sync::Arc;

use agent_build_core::money::{Spend, StageTotal};
use agent_build_core::{BuildId, Cap, Comment, Stop};
use agent_build_report as report;
use agent_build_report::Account;
use axum::Extension;
use axum::extract::{Path, State};
use http::StatusCode;
use serde_json::{Value, json};

use super::guidance::Unsent;
use super::{Shared, list, steps, unreadable};
use crate::intake::control;
use crate::server::Server;
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::store::{BuildRow, Change, Listing, SpanId};
use crate::worker::viewing;

/// The build, and the values for `one_build.html`.
pub async fn head(server: &Server, id: BuildId) -> Result<(BuildRow, Value), PageError> {
    let (store, site) = (&server.services.store, server.services.settings.github.git_url.trim_end_matches('/'));
    let missing = || PageError(StatusCode::NOT_FOUND, format!("There is no build {id}."));
    let Listing::Readable(listed) = store.lists().listed(id).await?.ok_or_else(missing)? else {
        return Err(PageError(StatusCode::CONFLICT, format!("Build {id} cannot be read.")));
    };
    let row = store.lookup().build(id).await?.ok_or_else(missing)?;
    let (issue, successor) = (row.request.issue(), store.lookup().successor(id).await?);
    let is_stopped = control::why_no_retry(&row).is_none();
    let values = json!({
        "build": list::summary(server, &listed),
        "issue_url": issue.map(|issue| format!("{site}/{}/issues/{}", issue.repository, issue.number)),
        "successor": successor,
        "is_held_by_closed_issue": is_stopped && listed.is_issue_closed,
        "is_live": !listed.is_settled,
        "attempt": row.build.earlier().len(),
        "may_cancel": control::may_cancel(&row) && successor.is_none(),
        "may_retry": is_stopped && successor.is_none() && !listed.is_issue_closed,
        "may_go_on": row.build.may_go_on() && issue.is_some(),
        "most_budget": matches!(row.build.stop(), Some(Stop::Budget { cap: Cap::Build, .. }))
            .then(|| server.services.settings.policy(row.request.origin.name()).budget.max_build_usd),
        "may_dismiss": listed.needs_person && listed.is_settled,
    });
    Ok((row, values))
}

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
    let (services, (row, mut values)) = (&server.services, head(server, id).await?);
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
