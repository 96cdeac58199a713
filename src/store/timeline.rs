//! What happened in one build, in order.

use agent_build_core::{BuildId, RecordId};
use serde::Serialize;

use super::spans::Spans;
use super::sql::{Sql, sql};
use super::{SpanId, SpanOutcome, Stores, now};

#[derive(Debug, Clone, Serialize)]
pub struct Span {
    pub id: SpanId,
    pub stage: String,
    /// `None` for a check.
    pub role: Option<String>,
    pub round: u64,
    pub task: Option<String>,
    pub is_repair: bool,
    pub started_at: i64,
    /// With set-up.
    pub millis: u64,
    /// `None` while it runs, and for good if its worker died.
    pub outcome: Option<SpanOutcome>,
    pub record: Option<RecordId>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Change {
    pub at: i64,
    pub status: String,
    pub reason: Option<String>,
}

type Row = (i64, String, Option<String>, i64, Option<String>, i64, i64, i64, Option<String>, Option<i64>);

impl Spans<'_> {
    /// Oldest first, from `first` on.
    pub async fn since(self, build: BuildId, first: SpanId) -> Stores<Vec<Span>> {
        let select =
            "SELECT id, stage, role, round, task, is_repair, started_at, millis + setup_millis, outcome, record
                      FROM spans WHERE build = $1 AND id >= $2 ORDER BY id";
        let span = |(id, stage, role, round, task, is_repair, started_at, millis, outcome, record): Row| Span {
            id: SpanId(id),
            stage,
            role,
            round: round.unsigned_abs(),
            task,
            is_repair: is_repair != 0,
            started_at,
            millis: millis.unsigned_abs(),
            outcome: outcome.as_deref().and_then(SpanOutcome::named),
            record: record.map(RecordId),
        };
        Ok(self.db.fetch(sql!(select, build.0, first.0)).await?.into_iter().map(span).collect())
    }

    pub async fn changes(self, build: BuildId) -> Stores<Vec<Change>> {
        let select = sql!("SELECT at, status, NULLIF(reason, '') FROM changes WHERE build = $1 ORDER BY id", build.0);
        Ok(self.db.fetch(select).await?.into_iter().map(|(at, status, reason)| Change { at, status, reason }).collect())
    }
}

/// Does nothing when the build's status is the one that was last noted, so it may be repeated.
pub(super) fn note_change(build: BuildId) -> Sql {
    sql!(
        "INSERT INTO changes (build, at, status, reason) SELECT id, $2, status, reason FROM builds
         WHERE id = $1 AND status || ' ' || reason <> COALESCE(
             (SELECT changes.status || ' ' || changes.reason FROM changes WHERE build = $1 ORDER BY changes.id DESC LIMIT 1),
             'running '
         )",
        build.0,
        now(),
    )
}
