//! A lock between tasks and processes on one machine. The kernel frees it when its holder dies.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

pub struct Lock {
    _held: File,
}

impl Lock {
    /// `None` when someone else holds it.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _held: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    pub async fn acquire(path: &Path) -> Result<Self> {
        loop {
            if let Some(lock) = Self::try_acquire(path)? {
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }
}
