//! Tells whether a kept folder is still as it was made. A power cut, a full disk or a person may have emptied, changed
//! or removed its files. Their content is not read, so a flipped bit goes unseen.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};
use walkdir::{DirEntry, WalkDir};

use super::Sandbox;
use super::space::{DAMAGED, READY, is_damaged};

const INVENTORY: &str = "inventory";
/// In the scratch folder, a mark for each folder that has been looked through.
const CHECKED: &str = "checked";

/// `dir`, or else `dir-1` and so on. A damaged folder stays for the janitor, since other builds may be using it.
pub fn first_undamaged(dir: &Path) -> PathBuf {
    let (mut found, name) = (dir.to_owned(), dir.file_name().unwrap_or_default().display());
    let mut number = 0;
    while is_damaged(&found) {
        number += 1;
        found = dir.with_file_name(format!("{name}-{number}"));
    }
    found
}

impl Sandbox {
    /// For when nothing more is to be written in `dir` but its [`READY`].
    pub async fn take_inventory(&self, dir: &Path) -> Result<()> {
        std::fs::write(dir.join(INVENTORY), digest_of(dir.into()).await?)?;
        self.mark_checked(dir)
    }

    /// A folder is looked through once each time that a build is taken up.
    pub async fn is_intact(&self, dir: &Path) -> Result<bool> {
        if is_damaged(dir) {
            return Ok(false);
        }
        if self.checked_mark(dir).exists() {
            return Ok(true);
        }
        if std::fs::read_to_string(dir.join(INVENTORY)).unwrap_or_default() != digest_of(dir.into()).await? {
            tracing::warn!("{} has changed since it was made, and is not used", dir.display());
            return Ok(std::fs::write(dir.join(DAMAGED), "").map(|()| false)?);
        }
        self.mark_checked(dir).map(|()| true)
    }

    fn checked_mark(&self, dir: &Path) -> PathBuf {
        self.scratch.join(CHECKED).join(dir.file_name().unwrap_or_default())
    }

    fn mark_checked(&self, dir: &Path) -> Result<()> {
        std::fs::create_dir_all(self.scratch.join(CHECKED))?;
        Ok(std::fs::write(self.checked_mark(dir), "")?)
    }
}

/// Of every name, and of each file's size and time. It is a sum, since a folder lists its entries in any order.
async fn digest_of(dir: PathBuf) -> Result<String> {
    let walk = move || {
        let is_own =
            |entry: &DirEntry| entry.depth() == 1 && [READY, INVENTORY].iter().any(|name| entry.file_name() == *name);
        let hash = |entry: DirEntry| {
            let file = entry.metadata().ok().filter(|found| found.is_file());
            let path = entry.path().strip_prefix(&dir).unwrap_or(entry.path());
            let mut hasher = Sha256::new_with_prefix(path.as_os_str().as_bytes());
            if let Some(file) = file {
                hasher.update(format!("\0{} {}.{}", file.len(), file.mtime(), file.mtime_nsec()));
            }
            hasher.finalize().iter().take(8).fold(0, |sum: u64, byte| sum << 8 | u64::from(*byte))
        };
        WalkDir::new(&dir).into_iter().flatten().filter(|entry| !is_own(entry)).map(hash).fold(0, u64::wrapping_add)
    };
    Ok(format!("{:016x}", tokio::task::spawn_blocking(walk).await?))
}
