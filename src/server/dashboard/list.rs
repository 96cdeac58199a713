//! The first page: builds by state.

use std::time::Duration;

use agent_build_core::{BuildId, Fate, Role};
use agent_build_report as report;
use agent_build_report::BuildSummary;
use axum::Extension;
use axum::extract::{Query, State};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Shared, unreadable};
use crate::config::AgentKind;
use crate::github::installation_page;
use crate::server::Server;
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::store::{ListFilter, Listed, Listing};

const ROWS_AT_A_GLANCE: u64 = 15;
const ROWS_OF_ONE_LIST_FILTER: u64 = 50;
const MOST_COUNTED: u64 = 1000;
const GITHUB_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub struct Part {
    #[serde(rename = "shelf")]
    list_filter: Option<ListFilter>,
    before: Option<BuildId>,
}

pub async fn page(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Query(part): Query<Part>,
) -> Result<Page, PageError> {
    let (store, settings, mut shelves) = (&server.services.store, &server.services.settings, Vec::new());
    let most = if part.list_filter.is_some() { ROWS_OF_ONE_LIST_FILTER } else { ROWS_AT_A_GLANCE };
    for list_filter in
        ListFilter::ALL.into_iter().filter(|list_filter| part.list_filter.is_none_or(|wanted| wanted == *list_filter))
    {
        let mut builds = store.lists().list_filter(list_filter, part.before, most + 1).await?;
        let has_more = builds.len() as u64 > most;
        builds.truncate(most as usize);
        let count = store.lists().count_on(list_filter, MOST_COUNTED).await?;
        shelves.push(json!({
            "key": list_filter,
            "count": count,
            "is_uncounted": count == MOST_COUNTED,
            "more_before": if has_more { builds.last().map(Listing::id) } else { None },
            "builds": builds.iter().map(|listing| row(&server, listing)).collect::<Value>(),
        }));
    }
    let unreadable = unreadable::rows(&server).await?;
    let is_new = part.list_filter.is_none() && shelves.iter().all(|list_filter| list_filter["count"] == 0);
    let install = if is_new { tokio::time::timeout(GITHUB_PATIENCE, server.app.page()).await.ok() } else { None };
    let agent = settings.policy("").agent(Role::Implementer);
    let lacks_key = agent.kind() != AgentKind::Command && agent.upstreams().is_ok_and(|keys| keys.is_empty());
    Ok(Page(
        "builds.html",
        json!({
            "csrf": session.csrf,
            "shelves": shelves,
            "unreadable": unreadable,
            "is_whole": part.list_filter.is_none(),
            "is_new": is_new,
            "install": install.and_then(Result::ok).map(installation_page),
            "label": settings.label,
            "missing_key": if lacks_key { agent.provider().map(|provider| provider.variable()) } else { None },
        }),
    ))
}

fn row(server: &Server, listing: &Listing) -> Value {
    match listing {
        Listing::Readable(listed) => summary(server, listed),
        Listing::Unreadable(build) => unreadable::summary(server, build),
    }
}

/// What a row of the list and the head of a build's pages show.
pub fn summary(server: &Server, listed: &Listed) -> Value {
    let Listed { id, request, build, spend, is_queued, .. } = listed;
    let summary = BuildSummary::new(*id, request, build, *spend, *is_queued);
    let redact = |text: &str| server.services.secrets.redactor.redact(text);
    json!({
        "id": id,
        "title": redact(&report::terminal::line(&request.title)),
        "subject": summary.subject(),
        "state": match build.pull().map(|pull| pull.fate()) {
            Some(Fate::MergedUnchanged | Fate::MergedChanged) => "merged",
            Some(Fate::Closed) => "closed",
            _ if *is_queued => "queued",
            _ => build.status().name(),
        },
        "headline": if *is_queued { "Waiting for a worker".into() } else { redact(&report::headline(build)) },
        "cost": report::cost(spend),
        "counts": summary.counts,
        "branch": summary.branch,
        "pull": summary.pull_request,
        "created_at": listed.created_at,
        "changed_at": listed.changed_at,
    })
}
