//! Holds agents to the caps, and books what they spend.

use agent_build_core::money::Usd;
use agent_build_core::{Cap, Park, Stop, Turn, TurnResult};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::build_runner::BuildRunner;
use crate::proxy::{Call, Metering, Tariff, Usage};
use crate::store::{Entry, NewSpan, SpanId, StoreError, now};

const DAY: i64 = 24 * 3600;

#[derive(Default)]
pub struct Metered {
    pub calls: u64,
    /// Set when a call was refused.
    pub halt: Option<TurnResult>,
}

/// A call that is under way, and its entry in the ledger.
struct Tab {
    entry: Uuid,
    /// The model that the call named, and then as the settings spell it. A gateway may answer under another name.
    asked: Vec<String>,
    is_on_paid_host: bool,
    call: watch::Receiver<Option<Call>>,
}

/// How the turn must end, if a cap is reached.
pub async fn over_budget(runner: &BuildRunner<'_>, turn: &Turn) -> Result<Option<TurnResult>, StoreError> {
    let (store, budget) = (&runner.services.store, &runner.policy.budget);
    let stop = |cap, limit: String| Ok(Some(TurnResult::Stopped(Stop::Budget { cap, limit })));
    let (stage, asked) = (turn.job.stage(), turn.budget.min(budget.max_build_usd));
    let midnight = now() - now().rem_euclid(DAY);
    let used = store.ledger().used(runner.lease, stage, &runner.request.origin.key(), midnight).await?;
    if let Some(limit) = asked.or(budget.build_usd).filter(|limit| used.build.cost >= *limit) {
        return stop(Cap::Build, limit.to_string());
    }
    if let Some(limit) = budget.build_tokens.filter(|limit| used.build.unpriced_tokens >= (*limit).max(1)) {
        return stop(Cap::UnpricedTokens, format!("{limit} tokens"));
    }
    if let Some(limit) = budget.stage_usd.filter(|limit| used.stage >= *limit) {
        return stop(Cap::Stage, limit.to_string());
    }
    if runner.host.allowance().is_some_and(|allowance| used.build.cost >= allowance) {
        return Ok(Some(TurnResult::Parked(Park { cap: Cap::Build, until: now() + DAY, said: None })));
    }
    for (caps, today) in [(budget, used.today), (&runner.policy.own_budget, used.today_in_repository)] {
        let by_cost = caps.day_usd.filter(|limit| today.cost >= *limit).map(|_| Cap::Day);
        let by_tokens =
            caps.day_tokens.filter(|limit| today.unpriced_tokens >= (*limit).max(1)).map(|_| Cap::DayTokens);
        if let Some(cap) = by_cost.or(by_tokens) {
            return Ok(Some(TurnResult::Parked(Park { cap, until: midnight + DAY, said: None })));
        }
    }
    Ok(None)
}

/// Counts a launch against the hourly caps.
pub async fn book_launch(runner: &BuildRunner<'_>, turn: &Turn) -> Result<Result<SpanId, Park>, StoreError> {
    let repository = runner.request.origin.key();
    let all = runner.policy.budget.launches_per_hour.map(|cap| (None, cap));
    let own = runner.policy.own_budget.launches_per_hour.map(|cap| (Some(repository.as_str()), cap));
    let caps: Vec<_> = all.into_iter().chain(own).collect();
    let span = NewSpan {
        role: Some(turn.job.role()),
        task: turn.assignment.as_ref().map(|assignment| &assignment.task),
        is_repair: turn.job.is_repair(),
        ..NewSpan::new(runner.lease.id, turn.job.stage(), turn.round)
    };
    let launched = runner.services.store.spans().launch(runner.lease, span, &caps).await?;
    Ok(launched.map_err(|until| Park { cap: Cap::Launches, until, said: None }))
}

/// Answers the proxy until it closes. `stop_agent` is cancelled as soon as nothing more may be spent.
pub async fn meter(
    runner: &BuildRunner<'_>,
    (span, turn): (SpanId, &Turn),
    mut events: mpsc::Receiver<Metering>,
    stop_agent: &CancellationToken,
) -> Result<Metered, StoreError> {
    // What cannot be booked must not be spent.
    let on_error = stop_agent.clone().drop_guard();
    let chosen = runner.policy.agent(turn.job.role()).model.unwrap_or_default();
    let is_priced = runner.services.prices.tariff(&[&chosen], false).is_some();
    let (mut metered, mut tabs) = (Metered::default(), Vec::new());
    loop {
        let event = tokio::select! {
            event = events.recv() => event,
            () = any_change(&tabs) => {
                book_changes(runner, span, &mut tabs).await?;
                continue;
            }
        };
        book_changes(runner, span, &mut tabs).await?;
        match event {
            Some(Metering::MaySpend(question)) => {
                if metered.halt.is_none() {
                    metered.halt = over_budget(runner, turn).await?;
                }
                if metered.halt.is_some() {
                    question.send(false).ok();
                    stop_agent.cancel();
                    continue;
                }
                let model = question.tab.borrow().as_ref().map(|call| call.model.clone()).unwrap_or_default();
                let in_settings = chosen.ends_with(&format!("/{model}")).then(|| chosen.clone());
                let mut tab = Tab {
                    entry: Uuid::new_v4(),
                    asked: [model.clone()].into_iter().chain(in_settings).collect(),
                    is_on_paid_host: question.is_on_paid_host,
                    call: question.tab.clone(),
                };
                // Whatever runs in the sandbox has the token, and could leave the dollar caps by another model.
                if is_priced && tariff(runner, &tab, &model).is_none() {
                    tracing::warn!(model, "refused a call: it is not the role's model, and has no price");
                    question.refuse_as_unpriced();
                    continue;
                }
                // Booked before it is made, so that it is on the ledger even if this process dies.
                book(runner, span, &mut tab).await?;
                match question.send(true) {
                    Ok(()) => tabs.push(tab),
                    Err(_) => runner.services.store.ledger().strike(tab.entry).await?,
                }
            }
            Some(Metering::Spent(Call { model, usage, estimated, .. })) => {
                tracing::debug!(model, ?usage, estimated, "a model call ended");
                metered.calls += 1;
            }
            None => break,
        }
    }
    on_error.disarm();
    Ok(metered)
}

/// Brings the ledger up to date, and drops the tabs of calls that have ended.
async fn book_changes(runner: &BuildRunner<'_>, span: SpanId, tabs: &mut Vec<Tab>) -> Result<(), StoreError> {
    for mut tab in std::mem::take(tabs) {
        let has_ended = tab.call.has_changed().is_err();
        if tab.call.borrow().has_changed() {
            book(runner, span, &mut tab).await?;
        }
        tabs.extend((!has_ended).then_some(tab));
    }
    Ok(())
}

async fn book(runner: &BuildRunner<'_>, span: SpanId, tab: &mut Tab) -> Result<(), StoreError> {
    let (store, call) = (&runner.services.store, tab.call.borrow_and_update().clone());
    let Some(Call { model, usage, hour_writes, estimated }) = call else {
        return store.ledger().strike(tab.entry).await;
    };
    let tariff = tariff(runner, tab, &model);
    let cost = tariff.map(|tariff| Usd(tariff.cost_micro_usd(usage, hour_writes)));
    let estimated = estimated || tariff.is_some_and(|tariff| tariff.is_guess);
    store.ledger().book(span, Entry { id: tab.entry, model: Some(&model), usage, cost, estimated }).await
}

fn tariff<'a>(runner: &BuildRunner<'a>, tab: &Tab, answered_as: &str) -> Option<Tariff<'a>> {
    let models: Vec<&str> = [answered_as].into_iter().chain(tab.asked.iter().map(String::as_str)).collect();
    runner.services.prices.tariff(&models, tab.is_on_paid_host)
}

/// For a cost that the agent reported itself.
pub async fn book_claim(runner: &BuildRunner<'_>, span: SpanId, cost: Usd) -> Result<(), StoreError> {
    let entry = Entry { id: Uuid::new_v4(), model: None, usage: Usage::default(), cost: Some(cost), estimated: false };
    runner.services.store.ledger().book(span, entry).await
}

/// Returns when one of the calls has used more, or has ended.
async fn any_change(tabs: &[Tab]) {
    let change = |tab: &Tab| {
        let mut call = tab.call.clone();
        async move { call.changed().await }
    };
    if tabs.iter().map(change).collect::<FuturesUnordered<_>>().next().await.is_none() {
        std::future::pending().await
    }
}
