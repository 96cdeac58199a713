//! A lock between tasks and processes on one machine. The kernel frees it when its holder dies.

use std::fs::{File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

type LockCall = fn(&File) -> Result<(), TryLockError>;

pub struct Lock {
    held: File,
}

impl Lock {
    /// `None` when someone else holds it.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        Self::attempt(path, File::try_lock)
    }

    pub async fn acquire(path: &Path) -> Result<Self> {
        Self::wait(path, File::try_lock).await
    }

    /// Marks something as in use, and keeps it from being pruned. Any number may share it.
    pub async fn share(path: &Path) -> Result<Self> {
        let lock = Self::wait(path, File::try_lock_shared).await?;
        lock.held.set_modified(SystemTime::now())?;
        Ok(lock)
    }

    async fn wait(path: &Path, attempt: LockCall) -> Result<Self> {
        loop {
            if let Some(lock) = Self::attempt(path, attempt)? {
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    }

    fn attempt(path: &Path, attempt: LockCall) -> Result<Option<Self>> {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let file = File::options().append(true).create(true).open(path);
        let held = file.with_context(|| format!("cannot create {}", path.display()))?;
        match attempt(&held) {
            // The holder before us may have pruned the file itself.
            Ok(()) => Ok((held.metadata()?.nlink() > 0).then_some(Self { held })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

/// The lock that is shared while `dir` is in use. Its time is that of the last use.
pub fn use_marker(dir: &Path) -> PathBuf {
    dir.with_extension("use")
}
