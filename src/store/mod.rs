//! Everything that must outlive the process.

mod builds;
mod deliveries;
mod ledger;
mod queue;
mod records;
mod recovery;
mod sql;

use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result};
use tokio::sync::watch;

pub use builds::{Hold, NewBuild, Stored};
pub use deliveries::Delivery;
pub use ledger::{CostRow, Entry, SpanId, Within};
pub use queue::Wake;

use self::sql::Db;

#[derive(Clone)]
pub struct Store {
    db: Db,
    /// Tells this process's workers that the queue has a new job.
    queued: watch::Sender<()>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("a stored value cannot be read: {0}")]
    Format(#[from] serde_json::Error),
    #[error("another worker holds the build now")]
    Fenced,
}

type Stores<T> = Result<T, StoreError>;

impl Store {
    pub async fn open(data_dir: &Path, url: Option<&str>) -> Result<Self> {
        let private = std::fs::DirBuilder::new().recursive(true).mode(0o700).create(data_dir);
        private.with_context(|| format!("cannot create `data_dir` at {}", data_dir.display()))?;
        Ok(Self { db: Db::open(data_dir, url).await?, queued: watch::Sender::new(()) })
    }

    pub async fn is_reachable(&self) -> bool {
        self.db.execute_once(sql::sql!("SELECT 1")).await.is_ok()
    }
}

pub fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
