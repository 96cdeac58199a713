//! Finds out whether a mirror's own files are damaged, and makes way for a new one.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::{Mirror, READY};
use crate::git::GitError;

const CHECKED: &str = "checked";

/// What fsck calls an error in the history of many a sound repository.
const OLD_HABITS: [&str; 12] = [
    "badDate",
    "badDateOverflow",
    "badEmail",
    "badName",
    "badTimezone",
    "duplicateEntries",
    "missingEmail",
    "missingNameBeforeEmail",
    "missingSpaceBeforeDate",
    "missingSpaceBeforeEmail",
    "treeNotSorted",
    "zeroPaddedDate",
];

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
    /// keep what is sound of it.
    pub async fn put_aside_if_damaged(&self, aside: &Path) -> Result<Option<GitError>> {
        let _lock = self.lock().await?;
        let mut fsck = self.git(&["fsck", "--no-dangling", "--no-progress"]);
        for (index, habit) in OLD_HABITS.iter().enumerate() {
            fsck = fsck.env(&format!("GIT_CONFIG_KEY_{index}"), format!("fsck.{habit}"));
            fsck = fsck.env(&format!("GIT_CONFIG_VALUE_{index}"), "ignore");
        }
        let Err(damage) = fsck.env("GIT_CONFIG_COUNT", OLD_HABITS.len().to_string()).bytes().await else {
            return Ok(std::fs::write(self.dir.join(CHECKED), "sound").map(|()| None)?);
        };
        std::fs::remove_file(self.dir.join(READY)).ok();
        std::fs::create_dir_all(aside)?;
        // Where it cannot be moved, the next to open it removes it.
        std::fs::rename(&self.dir, aside.join(uuid::Uuid::new_v4().simple().to_string())).ok();
        Ok(Some(damage))
    }
}
