//! The sums behind a retro, and behind the metrics.

use std::collections::BTreeMap;

use agent_build_analysis::retro::{Count, Day, Flake, Loss, Retro, StageCost, Time};
use agent_build_core::money::{Spend, Usd};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::build_counts::BuildCounts;
use super::sql::sql;
use super::{Store, Stores};

const MAX_FLAKES: i64 = 10;

#[derive(Clone, Copy)]
pub struct Statistics<'a> {
    pub(super) store: &'a Store,
}

impl Statistics<'_> {
    pub async fn retro(self, since: Timestamp) -> Stores<Retro> {
        let start = since.as_second();
        let builds = BuildCounts::since(&self.store.db, start).await?;
        let (days, stages) = self.days_and_stages(start, builds.outcomes_by_day()).await?;
        Ok(Retro {
            since,
            builds: builds.by_status(),
            states: builds.by_state(),
            time: self.time(start, builds.seconds_in_line()).await?,
            spend: stages.iter().map(|stage| stage.spend).sum(),
            stages,
            rounds_to_approval: builds.rounds_to_approval(),
            stops: self.stops(start).await?,
            flaky_tests: self.flakes(start).await?,
            pull_requests: builds.pull_requests(),
            losses: Loss::biggest(self.losses(start).await?),
            days,
        })
    }

    /// Every build that is stored, by status and reason.
    pub async fn census(self) -> Stores<Vec<(String, String, i64)>> {
        self.store.db.fetch(sql!("SELECT status, reason, COUNT(*) FROM builds GROUP BY 1, 2 ORDER BY 1, 2")).await
    }

    /// The builds that wait for a worker, and the deliveries that are not handled yet.
    pub async fn backlog(self) -> Stores<(i64, i64)> {
        let count = "SELECT (SELECT COUNT(*) FROM builds WHERE settled_at IS NULL AND place IN ('waiting', 'queued')),
                            (SELECT COUNT(*) FROM deliveries WHERE due_at IS NOT NULL)";
        self.store.db.one(sql!(count)).await
    }

    async fn stops(self, start: i64) -> Stores<Vec<Count>> {
        let select =
            "SELECT reason, COUNT(*) FROM changes WHERE at >= $1 AND status IN ('waiting', 'escalated', 'cancelled')
             AND reason NOT IN ('quota', 'blockers', 'red_base', 'paused') GROUP BY 1 ORDER BY 2 DESC, 1";
        let rows: Vec<(String, i64)> = self.store.db.fetch(sql!(select, start)).await?;
        Ok(rows.into_iter().map(|(name, count)| Count { name, count: count.unsigned_abs() }).collect())
    }

    /// Milliseconds of agents, of checks and of set-up, in the steps that began at `start` or later.
    pub async fn time_at_work(self, start: i64) -> Stores<[u64; 3]> {
        let work = "SELECT CAST(COALESCE(SUM(CASE WHEN role IS NOT NULL THEN millis END), 0) AS BIGINT),
                           CAST(COALESCE(SUM(CASE WHEN role IS NULL THEN millis END), 0) AS BIGINT),
                           CAST(COALESCE(SUM(setup_millis), 0) AS BIGINT)
                    FROM spans WHERE started_at >= $1";
        let (model, gate, setup): (i64, i64, i64) = self.store.db.one(sql!(work, start)).await?;
        Ok([model, gate, setup].map(i64::unsigned_abs))
    }

    /// A wait counts once it has ended, with the part of it that lies after `start`.
    async fn time(self, start: i64, seconds_in_line: i64) -> Stores<Time> {
        let waits = "SELECT CAST(COALESCE(SUM(CASE WHEN reason IN ('quota', 'blockers', 'red_base', 'paused') THEN seconds END), 0) AS BIGINT),
                            CAST(COALESCE(SUM(CASE WHEN reason NOT IN ('quota', 'blockers', 'red_base', 'paused') THEN seconds END), 0) AS BIGINT)
                     FROM (SELECT began.reason, ended.at - CASE WHEN began.at > $1 THEN began.at ELSE $1 END AS seconds
                           FROM changes AS ended JOIN changes AS began ON began.id =
                               (SELECT MAX(id) FROM changes WHERE build = ended.build AND id < ended.id)
                           WHERE ended.at >= $1 AND began.status IN ('waiting', 'escalated')) AS waits";
        let [model_ms, gate_ms, setup_ms] = self.time_at_work(start).await?;
        let (held, for_people): (i64, i64) = self.store.db.one(sql!(waits, start)).await?;
        // Machines' clocks may differ.
        let millis = |seconds: i64| u64::try_from(seconds).unwrap_or(0) * 1000;
        Ok(Time {
            model_ms,
            gate_ms,
            setup_ms,
            waiting_for_worker_ms: millis(seconds_in_line),
            waiting_held_ms: millis(held),
            waiting_for_people_ms: millis(for_people),
        })
    }

    /// Adds what was spent to `days`, which are keyed by their first second.
    async fn days_and_stages(self, start: i64, mut days: BTreeMap<i64, Day>) -> Stores<(Vec<Day>, Vec<StageCost>)> {
        let mut stages = BTreeMap::<String, Spend>::new();
        for (day, stage, spend) in self.store.ledger().costs_of_all(start).await? {
            for sum in [&mut days.entry(day).or_default().spend, stages.entry(stage).or_default()] {
                *sum = [*sum, spend].into_iter().sum();
            }
        }
        let date = |second| TimeZone::UTC.to_datetime(Timestamp::from_second(second).unwrap_or_default()).date();
        let days = days.into_iter().map(|(second, day)| Day { day: date(second), ..day }).collect();
        let mut stages: Vec<_> = stages.into_iter().map(|(stage, spend)| StageCost { stage, spend }).collect();
        stages.sort_by_key(|stage| std::cmp::Reverse(stage.spend.cost_usd));
        Ok((days, stages))
    }

    async fn flakes(self, start: i64) -> Stores<Vec<Flake>> {
        let select = "SELECT repository_name, name, COUNT(*) FROM flakes JOIN builds ON builds.id = build
                      WHERE at >= $1 GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT $2";
        let rows: Vec<(String, String, i64)> = self.store.db.fetch(sql!(select, start, MAX_FLAKES)).await?;
        Ok(rows
            .into_iter()
            .map(|(repository, test, count)| Flake { repository, test, count: count.unsigned_abs() })
            .collect())
    }

    async fn losses(self, start: i64) -> Stores<Vec<Loss>> {
        // Most steps are no loss, and are passed over before their builds are read.
        let select = "SELECT cause, COUNT(DISTINCT build), CAST(SUM(spent) AS BIGINT), CAST(SUM(millis) AS BIGINT)
            FROM (
                SELECT build, millis + setup_millis AS millis, spent,
                    CASE WHEN fate IS NULL AND status IN ('escalated', 'cancelled') THEN 'stopped:' || reason
                         WHEN fate = 'closed' THEN 'pull_closed'
                         WHEN role IS NOT NULL AND outcome = 'failed' THEN 'failed_turns'
                         WHEN is_repair = 1 THEN 'repairs'
                         WHEN round > 1 AND is_polish = 0 THEN 'later_rounds' END AS cause
                FROM spans JOIN builds ON builds.id = build WHERE started_at >= $1
                    AND (outcome = 'failed' OR is_repair = 1 OR round > 1 OR build IN (
                        SELECT id FROM builds WHERE changed_at >= $1 AND (status IN ('escalated', 'cancelled') OR fate = 'closed')
                    ))
            ) AS work WHERE cause IS NOT NULL GROUP BY 1 ORDER BY 1";
        let rows: Vec<(String, i64, i64, i64)> = self.store.db.fetch(sql!(select, start)).await?;
        let loss = |(cause, builds, cost, millis): (String, i64, i64, i64)| {
            Loss::new(cause, builds.unsigned_abs(), Usd(cost.unsigned_abs()), millis.unsigned_abs())
        };
        Ok(rows.into_iter().map(loss).collect())
    }
}
