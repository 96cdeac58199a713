//! Holds agents to the caps, and books what they spend.

use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::workshop::Workshop;
use crate::build::{Cap, Park, Stage, Stop, Turn, TurnResult};
use crate::money::Usd;
use crate::proxy::{Call, Metering};
use crate::store::{Entry, SpanId, StoreError, Within, now};

const DAY: i64 = 24 * 3600;

#[derive(Default)]
pub struct Metered {
    pub calls: u64,
    /// Set when a call was refused.
    pub halt: Option<TurnResult>,
}

impl Workshop<'_> {
    /// How the turn must end, if a cap is reached.
    pub async fn over_budget(&self, stage: Stage) -> Result<Option<TurnResult>, StoreError> {
        let (store, budget, id) = (&self.services.store, &self.policy.budget, self.hold.id);
        let stop = |cap, limit: String| Ok(Some(TurnResult::Stopped(Stop::Budget { cap, limit })));
        let build = store.spent(Within::Build(id)).await?;
        if let Some(limit) = budget.build_usd.filter(|limit| build.cost_usd >= *limit) {
            return stop(Cap::Build, limit.to_string());
        }
        if let Some(limit) = budget.build_tokens.filter(|limit| build.unpriced_tokens >= (*limit).max(1)) {
            return stop(Cap::UnpricedTokens, format!("{limit} tokens"));
        }
        if let Some(limit) = budget.stage_usd
            && store.spent(Within::Stage(id, stage)).await?.cost_usd >= limit
        {
            return stop(Cap::Stage, limit.to_string());
        }
        let (midnight, repository) = (now() - now().rem_euclid(DAY), self.request.origin.key());
        for (caps, within) in [
            (budget, Within::Since(midnight)),
            (&self.policy.own_budget, Within::RepositorySince(&repository, midnight)),
        ] {
            if caps.day_usd.is_none() && caps.day_tokens.is_none() {
                continue;
            }
            let today = store.spent(within).await?;
            if caps.day_usd.is_some_and(|limit| today.cost_usd >= limit)
                || caps.day_tokens.is_some_and(|limit| today.unpriced_tokens >= limit.max(1))
            {
                return Ok(Some(TurnResult::Parked(Park { cap: Cap::Day, until: midnight + DAY })));
            }
        }
        Ok(None)
    }

    /// Counts a launch against the hourly caps.
    pub async fn book_launch(&self, turn: &Turn) -> Result<Result<SpanId, Park>, StoreError> {
        let repository = self.request.origin.key();
        let all = self.policy.budget.launches_per_hour.map(|cap| (None, cap));
        let own = self.policy.own_budget.launches_per_hour.map(|cap| (Some(repository.as_str()), cap));
        let caps: Vec<_> = all.into_iter().chain(own).collect();
        let launched =
            self.services.store.launch(self.hold.id, (turn.job.stage(), turn.job.role(), turn.round), &caps).await?;
        Ok(launched.map_err(|until| Park { cap: Cap::Launches, until }))
    }

    /// Answers the proxy until it closes. `stop_agent` is cancelled as soon as nothing more may be spent.
    pub async fn meter(
        &self,
        (span, stage): (SpanId, Stage),
        mut events: mpsc::Receiver<Metering>,
        stop_agent: &CancellationToken,
    ) -> Result<Metered, StoreError> {
        // What cannot be booked must not be spent.
        let on_error = stop_agent.clone().drop_guard();
        let mut metered = Metered::default();
        while let Some(event) = events.recv().await {
            match event {
                Metering::MaySpend(answer) => {
                    if metered.halt.is_none() {
                        metered.halt = self.over_budget(stage).await?;
                    }
                    answer.send(metered.halt.is_none()).ok();
                    if metered.halt.is_some() {
                        stop_agent.cancel();
                    }
                }
                Metering::Spent(call) => {
                    metered.calls += 1;
                    self.book(span, call).await?;
                }
            }
        }
        on_error.disarm();
        Ok(metered)
    }

    async fn book(&self, span: SpanId, Call { model, usage, estimated }: Call) -> Result<(), StoreError> {
        let cost = self.services.prices.cost_micro_usd(&model, usage).map(Usd);
        self.services.store.book(span, Entry { model: Some(&model), usage, cost, estimated }).await
    }
}
