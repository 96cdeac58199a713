//! Everything that must outlive the process.

mod artifacts;
mod backup;
mod build_counts;
mod build_row;
mod builds;
mod connect;
mod deliveries;
mod formats;
mod github_writes;
mod inbox;
mod insights;
mod labels;
mod leases;
mod ledger;
mod listed_state;
mod listing;
mod logs;
mod prune;
mod queue;
mod records;
mod retro;
mod rows;
mod search;
mod spans;
mod sql;
#[cfg(test)]
mod tests;
mod timeline;
mod traffic;
mod unreadable;

use std::num::NonZeroUsize;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use agent_build_core::{BuildId, RecordId};
use anyhow::{Context, Result};
pub use artifacts::Artifact;
pub use build_row::BuildRow;
pub use builds::{NewBuild, Stored};
pub use connect::Location;
pub use deliveries::Delivery;
pub use insights::Kept;
pub use leases::Lease;
pub use ledger::{CostRow, Entry, Within};
pub use listed_state::ListedState;
pub use listing::{ListFilter, Listed, Listing, UnreadableBuild};
pub use logs::LogId;
pub use queue::{Wake, WorkerName};
pub use search::Search;
pub use spans::{NewSpan, SpanEnd, SpanId, SpanOutcome};
pub use timeline::{Change, Span};
use tokio::sync::watch;
pub use unreadable::{UNREADABLE, UnreadableRow};

use self::artifacts::Artifacts;
use self::build_row::Lookup;
use self::builds::Builds;
use self::deliveries::Deliveries;
use self::inbox::Inbox;
use self::insights::Insights;
use self::labels::Labels;
use self::leases::Leases;
use self::ledger::Ledger;
use self::listing::Lists;
use self::logs::Logs;
use self::queue::Queue;
use self::records::CheckRecords;
use self::retro::Statistics;
use self::spans::Spans;
use self::sql::{Db, Pool};
use self::traffic::TrafficTotals;
use self::unreadable::Quarantine;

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
}

/// Each part has the statements of one subject.
impl Store {
    pub fn artifacts(&self) -> Artifacts<'_> {
        Artifacts { db: &self.db }
    }

    pub fn builds(&self) -> Builds<'_> {
        Builds { store: self }
    }

    pub fn lookup(&self) -> Lookup<'_> {
        Lookup { store: self }
    }

    pub fn deliveries(&self) -> Deliveries<'_> {
        Deliveries { store: self }
    }

    pub fn insights(&self) -> Insights<'_> {
        Insights { db: &self.db }
    }

    pub fn labels(&self) -> Labels<'_> {
        Labels { db: &self.db }
    }

    pub fn leases(&self) -> Leases<'_> {
        Leases { store: self }
    }

    pub fn ledger(&self) -> Ledger<'_> {
        Ledger { db: &self.db }
    }

    pub fn lists(&self) -> Lists<'_> {
        Lists { store: self }
    }

    pub fn logs(&self) -> Logs<'_> {
        Logs { db: &self.db }
    }

    pub fn queue(&self) -> Queue<'_> {
        Queue { store: self }
    }

    pub fn records(&self) -> CheckRecords<'_> {
        CheckRecords { store: self }
    }

    pub fn statistics(&self) -> Statistics<'_> {
        Statistics { store: self }
    }

    pub fn spans(&self) -> Spans<'_> {
        Spans { db: &self.db }
    }

    pub fn traffic(&self) -> TrafficTotals<'_> {
        TrafficTotals { db: &self.db }
    }

    pub fn quarantine(&self) -> Quarantine<'_> {
        Quarantine { store: self }
    }
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
