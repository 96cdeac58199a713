//! Where time and money went.

use uuid::Uuid;

use super::sql::{Arg, persistently, sql};
use super::{Store, StoreError, Stores, now};
use crate::build::{BuildId, Role, Stage};
use crate::money::{Spend, StageTotal, Usd};
use crate::proxy::Usage;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

#[derive(Debug, Clone, Copy)]
pub struct SpanId(i64);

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
            CAST(COALESCE(SUM(CASE WHEN cost IS NULL
                THEN input_tokens + output_tokens + cache_read_tokens + cache_write_tokens END), 0) AS BIGINT) AS unpriced,
            CAST(COALESCE(SUM(estimated), 0) AS BIGINT) AS estimated
            FROM ledger JOIN spans ON spans.id = span ",
            $rest
        )
    };
}

impl Store {
    pub async fn open_span(&self, build: BuildId, stage: Stage, round: u8) -> Stores<SpanId> {
        Ok(SpanId(self.db.one::<(i64,)>(new_span(build, stage, None, round)).await?.0))
    }

    /// Opens a span for an agent, unless an hourly cap is reached; then it gives the time at which one is free.
    /// A cap with a repository counts that repository's launches alone.
    pub async fn launch(
        &self,
        build: BuildId,
        (stage, role, round): (Stage, Role, u8),
        caps: &[(Option<&str>, u64)],
    ) -> Stores<Result<SpanId, i64>> {
        let oldest_counted = "SELECT started_at FROM spans
                              WHERE role IS NOT NULL AND started_at > $1 AND repository = COALESCE($2, repository)
                              ORDER BY started_at DESC LIMIT 1 OFFSET $3";
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            for (repository, cap) in caps.iter().copied() {
                let Some(others) = cap.checked_sub(1) else { return Ok(Err(now() + HOUR)) };
                if let Some((started,)) =
                    tx.first::<(i64,)>(sql!(oldest_counted, now() - HOUR, repository, others)).await?
                {
                    return Ok(Err(started + HOUR));
                }
            }
            let row = tx.first(new_span(build, stage, Some(role), round)).await?;
            let (id,) = row.ok_or(StoreError::Database(sqlx::Error::RowNotFound))?;
            tx.commit().await.map(|()| Ok(SpanId(id)))
        })
        .await
    }

    pub async fn close_span(&self, span: SpanId, took: std::time::Duration, log: &str) -> Stores<()> {
        let millis = Arg::Int(took.as_millis().try_into().ok());
        self.db
            .execute(sql!("UPDATE spans SET millis = $2, log = $3 WHERE id = $1", span.0, millis, log))
            .await
            .map(drop)
    }

    pub async fn book(&self, span: SpanId, entry: Entry<'_>) -> Stores<()> {
        let Usage { input, output, cache_read, cache_write } = entry.usage;
        let insert = sql!(
            "INSERT INTO ledger (id, span, at, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost, estimated)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
             ON CONFLICT (id) DO UPDATE SET model = $4, input_tokens = $5, output_tokens = $6, cache_read_tokens = $7,
                                            cache_write_tokens = $8, cost = $9, estimated = $10",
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
            Within::Since(start) => sql!(sums!("", "WHERE at >= $1"), start),
            Within::RepositorySince(key, start) => sql!(sums!("", "WHERE at >= $1 AND repository = $2"), start, key),
        };
        Ok(self.db.one::<Sums>(query).await?.into())
    }

    /// In the order in which the stages first ran.
    pub async fn stage_totals(&self, build: BuildId) -> Stores<Vec<StageTotal>> {
        let times =
            "SELECT stage, CAST(SUM(millis) AS BIGINT) FROM spans WHERE build = $1 GROUP BY stage ORDER BY MIN(id)";
        let times: Vec<(String, i64)> = self.db.fetch(sql!(times, build.0)).await?;
        let spends: Vec<StageSums> =
            self.db.fetch(sql!(sums!("stage,", "WHERE build = $1 GROUP BY stage"), build.0)).await?;
        let spends: std::collections::HashMap<String, Spend> =
            spends.into_iter().map(|row| (row.stage, row.sums.into())).collect();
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

fn new_span(build: BuildId, stage: Stage, role: Option<Role>, round: u8) -> super::sql::Sql {
    sql!(
        "INSERT INTO spans (build, repository, stage, role, round, started_at)
         SELECT id, repository, $2, $3, $4, $5 FROM builds WHERE id = $1 RETURNING id",
        build.0,
        stage.name(),
        role.map(|role| role.to_string()).as_deref(),
        i64::from(round),
        now(),
    )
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
