//! The first page: builds by state.

use std::time::Duration;

use agent_build_core::{BuildId, Role};
use agent_build_report as report;
use agent_build_report::BuildSummary;
use axum::Extension;
use axum::extract::{Query, State};
use http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Shared, retro, states, unreadable};
use crate::config::AgentKind;
use crate::github::{Numbered, installation_page};
use crate::server::Server;
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::store::{ListFilter, Listed, ListedState, Listing, Search};

const ROWS_AT_A_GLANCE: u64 = 15;
const ROWS_OF_ONE_LIST: u64 = 50;
const MOST_COUNTED: u64 = 1000;
const MAX_SEARCH_CHARS: usize = 500;
const GITHUB_PATIENCE: Duration = Duration::from_secs(2);

/// A form sends its empty fields too.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Wanted {
    q: String,
    state: String,
    since: String,
    #[serde(rename = "shelf")]
    filter: Option<ListFilter>,
    before: Option<BuildId>,
}

impl Wanted {
    fn search(&self) -> Result<Option<Search>, PageError> {
        if [&self.q, &self.state, &self.since].iter().all(|field| field.trim().is_empty()) {
            return Ok(None);
        }
        let mistake = |words: String| PageError(StatusCode::BAD_REQUEST, words);
        if self.q.chars().count() > MAX_SEARCH_CHARS {
            return Err(mistake(format!("A search has at most {MAX_SEARCH_CHARS} characters.")));
        }
        let state = ListedState::named(&self.state);
        if state.is_none() && !self.state.is_empty() {
            return Err(mistake("There is no such state.".into()));
        }
        let term = |word: &str| match Numbered::parse(word, "issues") {
            Some(Numbered { repository: Some(repository), number, .. }) => format!("{repository}#{number}"),
            _ => word.into(),
        };
        let changed_since =
            if self.since.is_empty() { 0 } else { retro::start_of(&self.since, Timestamp::now())?.as_second() };
        Ok(Some(Search { terms: self.q.split_whitespace().map(term).collect(), state, changed_since }))
    }
}

pub async fn page(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Query(wanted): Query<Wanted>,
) -> Result<Page, PageError> {
    let (lists, settings, search) = (server.services.store.lists(), &server.services.settings, wanted.search()?);
    let is_whole = search.is_none() && wanted.filter.is_none();
    let most = if is_whole { ROWS_AT_A_GLANCE } else { ROWS_OF_ONE_LIST };
    let mut sections = Vec::new();
    if let Some(search) = &search {
        let (builds, count) =
            (lists.found(search, wanted.before, most + 1).await?, lists.count_found(search, MOST_COUNTED).await?);
        let fields = [("q", &wanted.q), ("state", &wanted.state), ("since", &wanted.since)];
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        sections.push(section(&server, ("found", &query), builds, most, count));
    } else {
        for filter in ListFilter::ALL.into_iter().filter(|filter| wanted.filter.is_none_or(|wanted| wanted == *filter))
        {
            let (builds, count) =
                (lists.page(filter, wanted.before, most + 1).await?, lists.count_on(filter, MOST_COUNTED).await?);
            sections.push(section(&server, (filter.name(), &format!("shelf={}", filter.name())), builds, most, count));
        }
    }
    let is_new = is_whole && sections.iter().all(|section| section["count"] == 0);
    let install = if is_new { tokio::time::timeout(GITHUB_PATIENCE, server.app.page()).await.ok() } else { None };
    let agent = settings.policy("").agent(Role::Implementer);
    let lacks_key = agent.kind() != AgentKind::Command && agent.upstreams().is_ok_and(|keys| keys.is_empty());
    let values = json!({
        "wanted": wanted,
        "states": ListedState::ALL.map(states::described),
        "sections": sections,
        "unreadable": unreadable::rows(&server).await?,
        "is_whole": is_whole,
        "is_search": search.is_some(),
        "is_new": is_new,
        "install": install.and_then(Result::ok).map(installation_page),
        "label": settings.label,
        "missing_key": if lacks_key { agent.provider().map(|provider| provider.variable()) } else { None },
    });
    Ok(super::page(&server, &session, "builds.html", values))
}

/// `query` asks for this list alone. `builds` has one more than `most` where older ones follow.
fn section(server: &Server, (key, query): (&str, &str), mut builds: Vec<Listing>, most: u64, count: u64) -> Value {
    let has_more = builds.len() as u64 > most;
    builds.truncate(most as usize);
    let older = |last: &Listing| format!("/?{query}&before={}", last.id());
    json!({
        "key": key,
        "count": count,
        "is_uncounted": count == MOST_COUNTED,
        "older": if has_more { builds.last().map(older) } else { None },
        "builds": builds.iter().map(|listing| row(server, listing)).collect::<Value>(),
    })
}

fn row(server: &Server, listing: &Listing) -> Value {
    match listing {
        Listing::Readable(listed) => summary(server, listed),
        Listing::Unreadable(build) => unreadable::summary(server, build),
    }
}

/// What a row of the list and the head of a build's pages show.
pub fn summary(server: &Server, listed: &Listed) -> Value {
    let Listed { id, request, build, spend, .. } = listed;
    let summary = BuildSummary::new(*id, request, build, *spend, listed.delay());
    let redact = |text: &str| server.services.secrets.redactor.redact(text);
    json!({
        "id": id,
        "title": redact(&report::terminal::line(&request.title)),
        "subject": summary.subject(),
        "state": states::described(listed.state),
        "headline": redact(&headline(listed)),
        "cost": report::cost(spend),
        "counts": summary.counts,
        "branch": summary.branch,
        "pull": summary.pull_request,
        "created_at": listed.created_at,
        "changed_at": listed.changed_at,
    })
}

fn headline(listed: &Listed) -> String {
    let own = report::headline(&listed.build);
    match (listed.delay(), listed.state) {
        (Some(delay), _) => delay.words().into(),
        (_, ListedState::Merged) => "Its pull request was merged".into(),
        (_, ListedState::Closed) if listed.build.pull().is_some() => "Its pull request was closed unmerged".into(),
        (_, ListedState::Closed) => format!("Its issue was closed. {own}"),
        (_, ListedState::Superseded) => format!("A newer build has its issue. {own}"),
        _ => own,
    }
}
