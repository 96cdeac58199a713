//! Finds out whether a mirror's own files are damaged, and makes way for a new one.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{Mirror, READY};
use crate::git::GitError;

const CHECKED: &str = "checked";

impl Mirror {
    /// Differs for each mirror that has been made in this place.
    pub fn generation(&self) -> String {
        std::fs::read_to_string(self.dir.join(READY)).unwrap_or_else(|error| error.to_string())
    }

    pub fn was_checked_within(&self, time: Duration) -> bool {
        let checked = self.dir.join(CHECKED).metadata().and_then(|mark| mark.modified());
        checked.is_ok_and(|at| at.elapsed().is_ok_and(|age| age < time))
    }

    /// Reads every object. A damaged mirror is moved into the folder `aside`, where the sandboxes that have it mounted
    /// keep what is sound of it. The answer is what was wrong.
    pub async fn put_aside_if_damaged(&self, aside: &Path) -> Result<Option<String>> {
        let _lock = self.lock().await?;
        let damage = match self.git(&["fsck", "--no-dangling", "--no-progress"]).bytes().await {
            Ok(_) => None,
            // A check that was cut short has found nothing.
            Err(error) if error.code.is_none() => return Err(error.into()),
            Err(error) => damage_in(&error),
        };
        let Some(damage) = damage else {
            return Ok(std::fs::write(self.dir.join(CHECKED), "sound").map(|()| None)?);
        };
        std::fs::remove_file(self.dir.join(READY)).ok();
        std::fs::create_dir_all(aside)?;
        // Where it cannot be moved, the next to open it removes it.
        std::fs::rename(&self.dir, aside.join(uuid::Uuid::new_v4().simple().to_string())).ok();
        Ok(Some(damage))
    }
}

/// fsck also fails on the odd commits that many a sound history has. It then exits with 1, and each of its complaints
/// is like `error in commit ID: badEmail: ...`.
fn damage_in(error: &GitError) -> Option<String> {
    let is_harmless = |line: &str| ["error in ", "warning in ", "notice: "].iter().any(|start| line.starts_with(start));
    match error.output.lines().find(|line| !is_harmless(line)) {
        Some(line) => Some(line.into()),
        None => (error.code != Some(1)).then(|| "objects are missing".into()),
    }
}
