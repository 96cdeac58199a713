//! Where time and money went.

use std::collections::HashMap;

use uuid::Uuid;

use super::sql::{Pool, sql};
use super::{SpanId, Store, Stores, now};
use crate::build::{BuildId, Stage};
use crate::money::{Spend, StageTotal, Usd};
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

pub enum Within<'a> {
    Build(BuildId),
    Stage(BuildId, Stage),
    /// These two take the first second of a day in UTC.
    Since(i64),
    RepositorySince(&'a str, i64),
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
    name: String,
    stage: String,
    #[sqlx(flatten)]
    sums: Sums,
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

const DAILY_SUMS: &str = "SELECT CAST(COALESCE(SUM(calls), 0) AS BIGINT) AS calls,
        CAST(COALESCE(SUM(input), 0) AS BIGINT) AS input,
        CAST(COALESCE(SUM(output), 0) AS BIGINT) AS output,
        CAST(COALESCE(SUM(cache_read), 0) AS BIGINT) AS cache_read,
        CAST(COALESCE(SUM(cache_write), 0) AS BIGINT) AS cache_write,
        CAST(COALESCE(SUM(cost), 0) AS BIGINT) AS cost,
        CAST(COALESCE(SUM(unpriced), 0) AS BIGINT) AS unpriced,
        CAST(COALESCE(SUM(estimated), 0) AS BIGINT) AS estimated
    FROM daily_spend WHERE day >= $1 AND repository = COALESCE($2, repository)";

impl Store {
    pub async fn book(&self, span: SpanId, entry: Entry<'_>) -> Stores<()> {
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
    pub async fn strike(&self, entry: Uuid) -> Stores<()> {
        self.db.execute(sql!("DELETE FROM ledger WHERE id = $1", entry.simple().to_string())).await.map(drop)
    }

    pub async fn spent(&self, within: Within<'_>) -> Stores<Spend> {
        let query = match within {
            Within::Build(build) => sql!(sums!("", "WHERE build = $1"), build.0),
            Within::Stage(build, stage) => sql!(sums!("", "WHERE build = $1 AND stage = $2"), build.0, stage.name()),
            Within::Since(start) => sql!(DAILY_SUMS, start, None::<&str>),
            Within::RepositorySince(key, start) => sql!(DAILY_SUMS, start, key),
        };
        Ok(self.db.one::<Sums>(query).await?.into())
    }

    /// Those that have spent nothing are left out.
    pub(super) async fn spent_by_each(&self, builds: &[i64]) -> Stores<HashMap<i64, Spend>> {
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
    pub async fn stage_totals(&self, build: BuildId) -> Stores<Vec<StageTotal>> {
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

    pub async fn costs(&self, since: i64) -> Stores<Vec<CostRow>> {
        let select = sums!(
            "at / 86400 AS day, repository_name AS name, stage,",
            "JOIN builds ON builds.id = build WHERE at >= $1 GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"
        );
        let rows: Vec<DailySums> = self.db.fetch(sql!(select, since)).await?;
        let cost = |row: DailySums| CostRow {
            day: row.day * DAY,
            repository: row.name,
            stage: row.stage,
            spend: row.sums.into(),
        };
        Ok(rows.into_iter().map(cost).collect())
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
