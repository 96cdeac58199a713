//! One launch of an agent, or one check: when it ran, and how it ended.

use std::collections::BTreeSet;
use std::time::Duration;

use agent_build_core::outline::TaskId;
use agent_build_core::{BuildId, RecordId, Role, Stage};
use serde::Serialize;

use super::sql::{Arg, Db, Sql, persistently, sql};
use super::{Lease, StoreError, Stores, now};

const HOUR: i64 = 3600;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct SpanId(pub i64);

#[derive(Clone, Copy)]
pub struct NewSpan<'a> {
    pub build: BuildId,
    pub stage: Stage,
    pub round: u8,
    pub role: Option<Role>,
    pub task: Option<&'a TaskId>,
    pub is_repair: bool,
}

pub struct SpanEnd {
    /// Without `setup`.
    pub took: Duration,
    pub setup: Duration,
    pub outcome: SpanOutcome,
    pub record: Option<RecordId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SpanOutcome {
    Passed,
    Failed,
    /// An agent or a test audit gave its report, whatever that says.
    Reported,
    /// A check could tell nothing, or not all.
    Inconclusive,
    Interrupted,
}

impl SpanOutcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Reported => "reported",
            Self::Inconclusive => "inconclusive",
            Self::Interrupted => "interrupted",
        }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        [Self::Passed, Self::Failed, Self::Reported, Self::Inconclusive, Self::Interrupted]
            .into_iter()
            .find(|outcome| outcome.name() == name)
    }
}

impl NewSpan<'_> {
    pub fn new(build: BuildId, stage: Stage, round: u8) -> Self {
        Self { build, stage, round, role: None, task: None, is_repair: false }
    }

    fn insert(self) -> Sql {
        sql!(
            "INSERT INTO spans (build, repository, stage, role, round, started_at, task, is_repair, is_polish)
             SELECT id, repository, $2, $3, $4, $5, $6, $7, is_polishing FROM builds WHERE id = $1 RETURNING id",
            self.build.0,
            self.stage.name(),
            self.role.map(|role| role.to_string()).as_deref(),
            i64::from(self.round),
            now(),
            self.task.map(|task| task.0.as_str()),
            i64::from(self.is_repair),
        )
    }
}

#[derive(Clone, Copy)]
pub struct Spans<'a> {
    pub(super) db: &'a Db,
}

impl Spans<'_> {
    pub async fn open(self, span: NewSpan<'_>) -> Stores<SpanId> {
        Ok(SpanId(self.db.one::<(i64,)>(span.insert()).await?.0))
    }

    /// Opens a span for an agent, unless an hourly cap is reached; then it gives the time at which one is free.
    /// A cap with a repository counts that repository's launches alone.
    pub async fn launch(
        self,
        lease: Lease,
        span: NewSpan<'_>,
        caps: &[(Option<&str>, u64)],
    ) -> Stores<Result<SpanId, i64>> {
        let oldest_counted = "SELECT started_at FROM spans
                              WHERE role IS NOT NULL AND started_at > $1 AND repository = COALESCE($2, repository)
                              ORDER BY started_at DESC LIMIT 1 OFFSET $3";
        persistently(|| async {
            let mut tx = self.db.begin().await?;
            tx.first::<(i64,)>(lease.still_held()).await?.ok_or(StoreError::Fenced)?;
            for (repository, cap) in caps.iter().copied() {
                let Some(others) = cap.checked_sub(1) else { return Ok(Err(now() + HOUR)) };
                if let Some((started,)) =
                    tx.first::<(i64,)>(sql!(oldest_counted, now() - HOUR, repository, others)).await?
                {
                    return Ok(Err(started + HOUR));
                }
            }
            let (id,) = tx.first(span.insert()).await?.ok_or(StoreError::Database(sqlx::Error::RowNotFound))?;
            tx.commit().await.map(|()| Ok(SpanId(id)))
        })
        .await
    }

    pub async fn close(self, span: SpanId, SpanEnd { took, setup, outcome, record }: SpanEnd) -> Stores<()> {
        let close = "UPDATE spans SET millis = $2, setup_millis = $3, outcome = $4, record = $5 WHERE id = $1";
        let [took, setup] = [took, setup].map(|time| i64::try_from(time.as_millis()).unwrap_or(i64::MAX));
        let record = Arg::Int(record.map(|record| record.0));
        self.db.execute(sql!(close, span.0, took, setup, outcome.name(), record)).await.map(drop)
    }

    /// A record that is reused counts once.
    pub async fn note_flakes(self, build: BuildId, record: RecordId, names: &BTreeSet<String>) -> Stores<()> {
        let insert = "INSERT INTO flakes (record, name, build, at) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        for name in names {
            let name = &name[..name.floor_char_boundary(500)];
            self.db.execute(sql!(insert, record.0, name, build.0, now())).await?;
        }
        Ok(())
    }
}
