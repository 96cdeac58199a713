//! A tree just after its set-up, saved so that the build's other checks of that tree need not repeat it.
//! An agent's code has run there, so it is kept in the build's own scratch folder and serves no other tree.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use agent_build_analysis::brief::digest;
use agent_build_core::TreeId;
use anyhow::Result;

use super::{CheckRunner, Ran};
use crate::sandbox::Space;
use crate::worker::janitor::entries;
use crate::worker::prepared::{READY, discard};

const FOLDER: &str = "set-up";

/// The change, and the trees that its proof makes of it before the reviewer needs the change again.
const MAX_SAVED: usize = 4;

impl CheckRunner<'_> {
    /// What is saved of an overlay fits only the very files that were beneath it, so the time of those is in the name.
    pub(super) fn saved_at(&self, prepared: &Space, tree: &TreeId) -> Result<PathBuf> {
        let written = prepared.dir().join(READY).metadata()?.modified()?;
        Ok(self.sandbox.scratch.join(FOLDER).join(digest(&(prepared.dir(), written, tree, &self.witness))))
    }

    pub(super) async fn restore(&self, place: &Path) -> Result<Option<(Space, Ran)>> {
        let Ok(setup) = std::fs::read(place.join(READY)) else { return Ok(None) };
        let Some(saved) = self.sandbox.reopen(place.into()) else { return Ok(None) };
        let mut space = Space::temporary(&self.sandbox.scratch)?;
        space.duplicate(&saved).await?;
        self.refresh_index(&space).await?;
        Ok(Some((space, serde_json::from_slice(&setup)?)))
    }

    pub(super) async fn save(&self, place: &Path, space: &Space, setup: &Ran) -> Result<()> {
        let folder = self.sandbox.scratch.join(FOLDER);
        let saved_when = |dir: PathBuf| Some((dir.join(READY).metadata().ok()?.modified().ok()?, dir));
        let mut others: Vec<_> = entries(&folder).into_iter().filter_map(saved_when).collect();
        others.sort_by_key(|(time, _)| Reverse(*time));
        for (_, dir) in others.iter().skip(MAX_SAVED - 1) {
            discard(dir)?;
        }
        // It gets its name only when it is whole.
        let mut draft = Space::temporary(&folder)?;
        draft.duplicate(space).await?;
        std::fs::write(draft.dir().join(READY), serde_json::to_vec(setup)?)?;
        Ok(std::fs::rename(draft.dir(), place)?)
    }
}
