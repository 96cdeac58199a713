//! The retro, with its charts.

use agent_build_analysis::retro::{Day, period_start};
use agent_build_report as report;
use axum::Extension;
use axum::extract::{Query, State};
use http::StatusCode;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::json;

use super::chart::Chart;
use super::{Shared, states};
use crate::server::page::{Page, PageError};
use crate::server::session::Session;
use crate::store::ListedState;

const MOST_DAYS: i64 = 366;

#[derive(Deserialize)]
pub struct Period {
    since: Option<String>,
}

pub fn start_of(period: &str, now: Timestamp) -> Result<Timestamp, PageError> {
    let since = period.parse().ok().and_then(|span| period_start(span, now));
    since.filter(|since| now.duration_since(*since).as_hours() <= MOST_DAYS * 24).ok_or_else(|| {
        PageError(StatusCode::BAD_REQUEST, format!("`since` is a span such as 7d, of up to {MOST_DAYS} days."))
    })
}

pub async fn page(
    State(server): Shared,
    Extension(session): Extension<Session>,
    Query(period): Query<Period>,
) -> Result<Page, PageError> {
    let (period, now) = (period.since.unwrap_or_else(|| "7d".into()), Timestamp::now());
    let mut retro = server.services.store.statistics().retro(start_of(&period, now)?).await?;
    for flake in &mut retro.flaky_tests {
        // One that has no name goes by its command.
        flake.test = server.services.secrets.redactor.redact(&flake.test);
    }
    let [first, last] = [retro.since, now].map(|time| TimeZone::UTC.to_datetime(time).date());
    let dates = std::iter::successors(Some(first), |date| date.tomorrow().ok().filter(|next| *next <= last));
    let day =
        |date| retro.days.iter().find(|day| day.day == date).cloned().unwrap_or(Day { day: date, ..Day::default() });
    let counted = |state: ListedState| {
        let count = retro.states.iter().find(|count| count.name == state.name())?.count;
        Some((states::described(state), count))
    };
    Ok(super::page(
        &server,
        &session,
        "retro.html",
        json!({
            "states": ListedState::ALL.into_iter().filter_map(counted).collect::<Vec<_>>(),
            "period": period,
            "charts": Chart::all(&dates.map(day).collect::<Vec<_>>()),
            "cost": report::cost(&retro.spend),
            "hit_rate": retro.spend.cache_hit_rate(),
            "times": retro.time.named(),
            "stages": retro.stages.iter().map(|one| (&one.stage, report::cost(&one.spend))).collect::<Vec<_>>(),
            "fates": retro.pull_requests.named(),
            "retro": retro,
        }),
    ))
}
