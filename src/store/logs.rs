//! What agents do, in parts that readers can follow.

use super::sql::{Db, sql};
use super::{SpanId, Stores, now};

/// Parts that one call returns.
const PAGE: i64 = 200;

/// Rises within a span. The default is before all parts.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct LogId(pub i64);

pub struct LogPart {
    pub id: LogId,
    pub at: i64,
    /// Whole lines.
    pub text: String,
}

#[derive(Clone, Copy)]
pub struct Logs<'a> {
    pub(super) db: &'a Db,
}

impl Logs<'_> {
    pub async fn append(self, span: SpanId, text: &str) -> Stores<LogId> {
        let insert = sql!("INSERT INTO logs (span, at, text) VALUES ($1, $2, $3) RETURNING id", span.0, now(), text);
        Ok(LogId(self.db.one::<(i64,)>(insert).await?.0))
    }

    pub async fn remove(self, part: LogId) -> Stores<()> {
        self.db.execute(sql!("DELETE FROM logs WHERE id = $1", part.0)).await.map(drop)
    }

    /// The next few parts, oldest first. There may be more until it returns none.
    pub async fn after(self, span: SpanId, after: LogId) -> Stores<Vec<LogPart>> {
        let select = "SELECT id, at, text FROM logs WHERE span = $1 AND id > $2 ORDER BY id LIMIT $3";
        let rows: Vec<(i64, i64, String)> = self.db.fetch(sql!(select, span.0, after.0, PAGE)).await?;
        Ok(rows.into_iter().map(|(id, at, text)| LogPart { id: LogId(id), at, text }).collect())
    }
}
