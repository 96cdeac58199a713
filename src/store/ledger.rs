//! Where time and money went.

use std::collections::HashMap;

use agent_build_core::money::{Spend, StageTotal, Usd};
use agent_build_core::{BuildId, Stage};
use uuid::Uuid;

use super::sql::{Db, Pool, sql};
use super::{Lease, SpanId, StoreError, Stores, now};
use crate::proxy::Usage;

const DAY: i64 = 24 * 3600;

pub struct Entry<'a> {
    /// Booking an id again corrects its entry.
    pub id: Uuid,
    /// `None` for a cost that the agent reported itself.
    pub model: Option<&'a str>,
    pub usage: Usage,
    pub cost: Option<Usd>,
    pub estimated: bool,
}

pub enum Within {
    Build(BuildId),
    /// The first second of a day in UTC.
    Since(i64),
}

/// All that a model call is checked against.
#[derive(Debug, PartialEq)]
pub struct Used {
    pub build: Amount,
    pub stage: Usd,
    pub today: Amount,
    pub today_in_repository: Amount,
}

#[derive(Debug, Default, PartialEq)]
pub struct Amount {
    pub cost: Usd,
    pub unpriced_tokens: u64,
}

pub struct CostRow {
    /// The first second of a day in UTC.
    pub day: i64,
    pub repository: String,
    pub stage: String,
    pub spend: Spend,
}

#[derive(sqlx::FromRow)]
struct Sums {
    calls: i64,
    input: i64,
    output: i64,
    cache_read: i64,
    cache_write: i64,
    cost: i64,
    unpriced: i64,
    estimated: i64,
}

#[derive(sqlx::FromRow)]
struct DailySums {
    day: i64,
    stage: String,
    #[sqlx(flatten)]
    sums: Sums,
}

#[derive(sqlx::FromRow)]
struct RepositorySums {
    name: String,
    #[sqlx(flatten)]
    daily: DailySums,
}

#[derive(sqlx::FromRow)]
struct StageSums {
    stage: String,
    #[sqlx(flatten)]
    sums: Sums,
}

#[derive(sqlx::FromRow)]
struct BuildSums {
    build: i64,
    #[sqlx(flatten)]
    sums: Sums,
}

/// A query that gives [`Sums`] after the columns named.
macro_rules! sums {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " COUNT(ledger.id) AS calls,
            CAST(COALESCE(SUM(input_tokens), 0) AS BIGINT) AS input,
            CAST(COALESCE(SUM(output_tokens), 0) AS BIGINT) AS output,
            CAST(COALESCE(SUM(cache_read_tokens), 0) AS BIGINT) AS cache_read,
            CAST(COALESCE(SUM(cache_write_tokens), 0) AS BIGINT) AS cache_write,
            CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS cost,
            CAST(COALESCE(SUM(unpriced_tokens), 0) AS BIGINT) AS unpriced,
            CAST(COALESCE(SUM(estimated), 0) AS BIGINT) AS estimated
            FROM ledger JOIN spans ON spans.id = span ",
            $rest
        )
    };
}

/// The sums of whole days, from the day `$1` on.
macro_rules! daily_sums {
    ($columns:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " CAST(COALESCE(SUM(calls), 0) AS BIGINT) AS calls,
            CAST(COALESCE(SUM(input), 0) AS BIGINT) AS input,
            CAST(COALESCE(SUM(output), 0) AS BIGINT) AS output,
            CAST(COALESCE(SUM(cache_read), 0) AS BIGINT) AS cache_read,
            CAST(COALESCE(SUM(cache_write), 0) AS BIGINT) AS cache_write,
            CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS cost,
            CAST(COALESCE(SUM(unpriced), 0) AS BIGINT) AS unpriced,
            CAST(COALESCE(SUM(estimated), 0) AS BIGINT) AS estimated
            FROM daily_spend WHERE day >= $1 ",
            $rest
        )
    };
}

#[derive(Clone, Copy)]
pub struct Ledger<'a> {
    pub(super) db: &'a Db,
}

impl Ledger<'_> {
    pub async fn book(self, span: SpanId, entry: Entry<'_>) -> Stores<()> {
        let Usage { input, output, cache_read, cache_write } = entry.usage;
        let insert = sql!(
            "INSERT INTO ledger (id, span, at, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost,
                                 estimated, unpriced_tokens)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
             ON CONFLICT (id) DO UPDATE SET model = $4, input_tokens = $5, output_tokens = $6, cache_read_tokens = $7,
                                            cache_write_tokens = $8, cost = $9, estimated = $10, unpriced_tokens = $11",
            entry.id.simple().to_string(),
            span.0,
            now(),
            entry.model,
            input,
            output,
            cache_read,
            cache_write,
            entry.cost.map(|cost| cost.0),
            i64::from(entry.estimated),
            if entry.cost.is_some() { 0 } else { entry.usage.prompt().saturating_add(output) },
        );
        self.db.execute(insert).await.map(drop)
    }

    /// Removes the entry of a call that turned out to cost nothing.
    pub async fn strike(self, entry: Uuid) -> Stores<()> {
        self.db.execute(sql!("DELETE FROM ledger WHERE id = $1", entry.simple().to_string())).await.map(drop)
    }

    pub async fn spent(self, within: Within) -> Stores<Spend> {
        let query = match within {
            Within::Build(build) => sql!(sums!("", "WHERE build = $1"), build.0),
            Within::Since(start) => sql!(daily_sums!("", ""), start),
        };
        Ok(self.db.one::<Sums>(query).await?.into())
    }

    /// One query, since a model call waits for it. It fails for a worker that has lost the build, which may spend nothing.
    pub async fn used(self, lease: Lease, stage: Stage, repository: &str, midnight: i64) -> Stores<Used> {
        let select = "SELECT * FROM (
                SELECT CAST(COALESCE(SUM(spent), 0) AS BIGINT), CAST(COALESCE(SUM(spent_unpriced), 0) AS BIGINT),
                       CAST(COALESCE(SUM(spent) FILTER (WHERE stage = $2), 0) AS BIGINT)
                FROM spans WHERE build = $1
            ) AS of_build, (
                SELECT CAST(COALESCE(SUM(cost), 0) AS BIGINT), CAST(COALESCE(SUM(unpriced), 0) AS BIGINT),
                       CAST(COALESCE(SUM(cost) FILTER (WHERE repository = $3), 0) AS BIGINT),
                       CAST(COALESCE(SUM(unpriced) FILTER (WHERE repository = $3), 0) AS BIGINT)
                FROM daily_spend WHERE day >= $4
            ) AS of_day
            WHERE EXISTS (SELECT 1 FROM builds WHERE id = $1 AND epoch = $5)";
        let select = sql!(select, lease.id.0, stage.name(), repository, midnight, lease.epoch);
        let row: (i64, i64, i64, i64, i64, i64, i64) = self.db.first(select).await?.ok_or(StoreError::Fenced)?;
        let amount =
            |cost: i64, tokens: i64| Amount { cost: Usd(cost.unsigned_abs()), unpriced_tokens: tokens.unsigned_abs() };
        Ok(Used {
            build: amount(row.0, row.1),
            stage: Usd(row.2.unsigned_abs()),
            today: amount(row.3, row.4),
            today_in_repository: amount(row.5, row.6),
        })
    }

    /// Builds that have spent nothing are left out.
    pub(super) async fn spent_by_each(self, builds: &[i64]) -> Stores<HashMap<i64, Spend>> {
        let select = match self.db.readers {
            Pool::Sqlite(_) => sums!("build,", "WHERE build IN (SELECT value FROM json_each($1)) GROUP BY build"),
            Pool::Postgres(_) => {
                sums!("build,", "WHERE build = ANY(CAST(TRANSLATE($1, '[]', '{}') AS BIGINT[])) GROUP BY build")
            }
        };
        let rows: Vec<BuildSums> = self.db.fetch(sql!(select, serde_json::to_string(builds)?)).await?;
        Ok(rows.into_iter().map(|row| (row.build, row.sums.into())).collect())
    }

    /// In the order in which the stages first ran.
    pub async fn stage_totals(self, build: BuildId) -> Stores<Vec<StageTotal>> {
        let times = "SELECT stage, CAST(SUM(millis + setup_millis) AS BIGINT) FROM spans WHERE build = $1 GROUP BY stage ORDER BY MIN(id)";
        let times: Vec<(String, i64)> = self.db.fetch(sql!(times, build.0)).await?;
        let spends: Vec<StageSums> =
            self.db.fetch(sql!(sums!("stage,", "WHERE build = $1 GROUP BY stage"), build.0)).await?;
        let spends: HashMap<String, Spend> = spends.into_iter().map(|row| (row.stage, row.sums.into())).collect();
        let total = |(stage, millis): (String, i64)| StageTotal {
            spend: spends.get(&stage).copied().unwrap_or_default(),
            millis: millis.unsigned_abs(),
            stage,
        };
        Ok(times.into_iter().map(total).collect())
    }

    pub async fn costs(self, since: i64) -> Stores<Vec<CostRow>> {
        let select = sums!(
            "at / 86400 AS day, repository_name AS name, stage,",
            "JOIN builds ON builds.id = build WHERE at >= $1 GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"
        );
        let rows: Vec<RepositorySums> = self.db.fetch(sql!(select, since)).await?;
        let cost = |RepositorySums { name, daily }| CostRow {
            day: daily.day * DAY,
            repository: name,
            stage: daily.stage,
            spend: daily.sums.into(),
        };
        Ok(rows.into_iter().map(cost).collect())
    }

    /// By day and stage. Only the calls of the first day, which is not whole, are read one by one.
    pub(super) async fn costs_of_all(self, since: i64) -> Stores<Vec<(i64, String, Spend)>> {
        let midnight = (since.div_euclid(DAY) + 1) * DAY;
        let first = sums!("at / 86400 * 86400 AS day, stage,", "WHERE at >= $1 AND at < $2 GROUP BY 1, 2");
        let later = daily_sums!("day, stage,", "GROUP BY 1, 2 HAVING SUM(calls) > 0");
        let mut rows: Vec<DailySums> = self.db.fetch(sql!(first, since, midnight)).await?;
        rows.extend(self.db.fetch(sql!(later, midnight)).await?);
        Ok(rows.into_iter().map(|row| (row.day, row.stage, row.sums.into())).collect())
    }
}

impl From<Sums> for Spend {
    fn from(sums: Sums) -> Self {
        Self {
            calls: sums.calls.unsigned_abs(),
            input_tokens: sums.input.unsigned_abs(),
            output_tokens: sums.output.unsigned_abs(),
            cache_read_tokens: sums.cache_read.unsigned_abs(),
            cache_write_tokens: sums.cache_write.unsigned_abs(),
            cost_usd: Usd(sums.cost.unsigned_abs()),
            unpriced_tokens: sums.unpriced.unsigned_abs(),
            estimated_calls: sums.estimated.unsigned_abs(),
        }
    }
}
