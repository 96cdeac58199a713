//! A work tree with its HOME. Untrusted code writes there, so the controller only ever copies or removes one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use super::Sandbox;

/// In an overlay, a link to the space beneath it.
pub const LOWER: &str = "lower";
/// Beside a space that is kept. Without it, the space is half made or half removed.
pub const READY: &str = "ready.json";
/// Beside a kept space that has changed since it was made.
pub(super) const DAMAGED: &str = "damaged";
const ROOT: &str = "root";

pub struct Space {
    dir: PathBuf,
    /// The folder of the space that this one is an overlay on.
    lower: Option<PathBuf>,
    temporary: bool,
}

impl Space {
    /// The space at `dir`, made empty if there is none.
    pub fn at(dir: PathBuf) -> Result<Self> {
        let space = Self { dir, lower: None, temporary: false };
        if !space.root().exists() {
            for part in ["repo", "home"] {
                std::fs::create_dir_all(space.root().join(part)).with_context(|| space.dir.display().to_string())?;
            }
        }
        Ok(space)
    }

    /// An empty space in `parent` that is removed when it is dropped.
    pub fn temporary(parent: &Path) -> Result<Self> {
        let mut space = Self::at(parent.join(uuid::Uuid::new_v4().simple().to_string()))?;
        space.temporary = true;
        Ok(space)
    }

    /// The HOME of the space at `dir`, for one that only our own program has written.
    pub fn home_at(dir: &Path) -> PathBuf {
        dir.join(ROOT).join("home")
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub(super) fn root(&self) -> PathBuf {
        self.dir.join(ROOT)
    }

    /// The folder of the space that this one is an overlay on.
    pub fn beneath(&self) -> Option<&Path> {
        self.lower.as_deref()
    }

    pub(super) fn lower_root(&self) -> Option<PathBuf> {
        self.lower.as_ref().map(|dir| dir.join(ROOT))
    }

    /// Only an overlay can tell that it has none.
    pub fn has_writes(&self) -> bool {
        let is_empty = |part| self.root().join(part).read_dir().is_ok_and(|mut entries| entries.next().is_none());
        self.lower.is_none() || !["repo", "home"].into_iter().all(is_empty)
    }

    /// Mounts are made by path, outside the sandbox's walls, so no path may lead through a link that was left here.
    pub(super) fn ensure_intact(&self) -> Result<()> {
        for part in ["repo", "home"] {
            let is_folder = self.root().join(part).symlink_metadata().is_ok_and(|found| found.is_dir());
            ensure!(is_folder, "the sandbox's `{part}` folder was removed or replaced");
        }
        Ok(())
    }

    /// What a name at the top of the work tree is. In an overlay, a removed one is a device.
    pub(super) fn file_type(&self, name: &str) -> Option<std::fs::FileType> {
        let layers = [self.root()].into_iter().chain(self.lower_root());
        layers
            .filter_map(|root| root.join("repo").join(name).symlink_metadata().ok())
            .map(|found| found.file_type())
            .next()
    }

    /// Whether HOME has something of this name at its top. No link is followed.
    pub fn home_has(&self, name: &str) -> Result<bool> {
        self.ensure_intact()?;
        Ok(self.root().join("home").join(name).symlink_metadata().is_ok())
    }

    fn stand_on(&mut self, lower: &Path) -> Result<()> {
        std::fs::create_dir(self.dir.join("work"))?;
        std::os::unix::fs::symlink(lower, self.dir.join(LOWER))?;
        self.lower = Some(lower.into());
        Ok(())
    }

    /// Makes this empty space the same as `source`. Of an overlay, only the upper part is copied.
    pub async fn duplicate(&mut self, source: &Self) -> Result<()> {
        if let Some(lower) = &source.lower {
            self.stand_on(lower)?;
        }
        self.fill_from(source).await
    }

    pub async fn fill_from(&self, source: &Self) -> Result<()> {
        let mut copy = Command::new("cp");
        if source.lower.is_some() {
            // An overlay marks a replaced folder with an attribute, which `-a` alone may drop without a word.
            copy.arg("--preserve=xattr");
        }
        copy.args(["-a", "--reflink=auto", "-T"]).arg(source.root()).arg(self.root()).kill_on_drop(true);
        let output = copy.output().await.context("cannot start cp")?;
        ensure!(output.status.success(), "cannot copy the work tree: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        if self.temporary {
            let dir = self.dir.clone();
            tokio::task::spawn_blocking(move || remove_tree(&dir));
        }
    }
}

impl Sandbox {
    /// Whether every space appears at one path. What set-up leaves holds absolute paths, so only then can it be shared.
    pub fn has_fixed_path(&self) -> bool {
        self.machine.bubblewrap.is_some()
    }

    fn has_overlays(&self) -> bool {
        self.settings.overlays && self.machine.bubblewrap.as_ref().is_some_and(|bubblewrap| bubblewrap.overlays)
    }

    pub async fn throwaway(&self, source: &Space) -> Result<Space> {
        self.copy_into(Space::temporary(&self.scratch)?, source).await
    }

    /// Makes the empty `space` an overlay on `source` where that can be, and else a real copy.
    pub async fn copy_into(&self, mut space: Space, source: &Space) -> Result<Space> {
        if self.has_overlays() {
            space.stand_on(&source.dir)?;
        } else {
            space.fill_from(source).await?;
        }
        Ok(space)
    }

    /// A space of an earlier step. `None` when it is gone, or is an overlay that cannot be mounted or has a damaged base.
    pub fn reopen(&self, dir: PathBuf) -> Option<Space> {
        let space = Space { lower: dir.join(LOWER).read_link().ok(), dir, temporary: false };
        let stands = space.lower_root().is_none_or(|lower| lower.exists() && self.has_overlays());
        (space.root().exists() && stands && !space.lower.as_deref().is_some_and(is_damaged)).then_some(space)
    }
}

pub fn is_damaged(dir: &Path) -> bool {
    dir.join(DAMAGED).exists()
}

/// Removes a tree even if it holds directories that nobody may write, as overlays and Go's cache do.
pub fn remove_tree(dir: &Path) -> std::io::Result<()> {
    let removed = std::fs::remove_dir_all(dir).or_else(|error| {
        if error.kind() != ErrorKind::PermissionDenied {
            return Err(error);
        }
        std::process::Command::new("chmod").args(["-R", "u+rwX"]).arg(dir).output()?;
        std::fs::remove_dir_all(dir)
    });
    removed.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
