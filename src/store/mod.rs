//! Everything that must outlive the process.

mod artifacts;
mod build_row;
mod builds;
mod connect;
mod deliveries;
mod formats;
mod inbox;
mod insights;
mod labels;
mod leases;
mod ledger;
mod listing;
mod logs;
mod prune;
mod queue;
mod records;
mod recovery;
mod retro;
mod rows;
mod spans;
mod sql;
#[cfg(test)]
mod tests;
mod timeline;
mod unreadable;
mod uploads;

use std::num::NonZeroUsize;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use agent_build_core::{BuildId, RecordId};
use anyhow::{Context, Result};
pub use artifacts::Artifact;
pub use build_row::BuildRow;
pub use builds::{NewBuild, Stored};
pub use deliveries::Delivery;
pub use insights::Kept;
pub use leases::Lease;
pub use ledger::{CostRow, Entry, Within};
pub use listing::{ListFilter, Listed, Listing, UnreadableBuild};
pub use logs::LogId;
pub use queue::Wake;
pub use spans::{NewSpan, SpanEnd, SpanId, SpanOutcome};
pub use timeline::Span;
use tokio::sync::watch;
pub use unreadable::{UNREADABLE, UnreadableRow};

use self::inbox::Inbox;
use self::sql::{Db, Pool};

#[derive(Clone)]
pub struct Store {
    db: Db,
    inbox: Inbox,
    /// Builds that one repository may have queued or running.
    slots: u64,
    /// Tells this process's workers that the queue has a new job.
    queued: watch::Sender<()>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("a value cannot be stored: {0}")]
    Format(#[from] serde_json::Error),
    #[error("build {build} cannot be read: {problem}. `agent-build cancel {build}` ends it")]
    Unreadable { build: BuildId, problem: String },
    #[error("record-{0} cannot be read")]
    UnreadableRecord(RecordId),
    #[error("another worker holds the build now")]
    Fenced,
}

type Stores<T> = Result<T, StoreError>;

impl Store {
    pub async fn open(data_dir: &Path, url: Option<&str>, slots: NonZeroUsize) -> Result<Self> {
        let private = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(data_dir);
        private.with_context(|| format!("cannot create `data_dir` at {}", data_dir.display()))?;
        let db = connect::open(data_dir, url).await?;
        Ok(Self { inbox: Inbox::open(db.clone()), db, slots: slots.get() as u64, queued: watch::Sender::new(()) })
    }

    /// Whether other machines may use it too.
    pub fn is_shared(&self) -> bool {
        matches!(self.db.writers, Pool::Postgres(_))
    }

    /// Leaves all that is stored in SQLite's one file, and none of it in the log beside that.
    pub async fn checkpoint(&self) {
        if let Pool::Sqlite(pool) = &self.db.writers
            && let Err(error) = connect::checkpoint(pool).await
        {
            tracing::warn!("the database is whole only with its `-wal` file: {error}");
        }
    }

    pub async fn is_reachable(&self) -> bool {
        self.db.execute_once(sql::sql!("SELECT 1")).await.is_ok()
    }
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
