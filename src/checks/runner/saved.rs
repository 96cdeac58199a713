//! A tree just after its set-up, saved so that the build's other checks of that tree need not repeat it.
//! An agent's code has run there, so it is kept in the build's own scratch folder and serves no other tree.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use agent_build_analysis::brief::digest;
use agent_build_core::TreeId;
use anyhow::Result;

use super::Ran;
use super::prepared::{discard, entries};
use crate::checks::CheckRunner;
use crate::sandbox::{READY, Space};

const FOLDER: &str = "set-up";

/// The change, and the trees that its proof makes of it before the reviewer needs the change again.
const MAX_SAVED: usize = 4;

/// What is saved of an overlay fits only the very files that were beneath it, so the time of those is in the name.
pub fn saved_at(runner: &CheckRunner<'_>, prepared: &Space, tree: &TreeId) -> Result<PathBuf> {
    let written = prepared.dir().join(READY).metadata()?.modified()?;
    Ok(runner.sandbox.scratch.join(FOLDER).join(digest(&(prepared.dir(), written, tree, &runner.witness))))
}

pub async fn restore(runner: &CheckRunner<'_>, place: &Path) -> Result<Option<(Space, Ran)>> {
    let Ok(setup) = std::fs::read(place.join(READY)) else { return Ok(None) };
    let Some(saved) = runner.sandbox.reopen(place.into()) else { return Ok(None) };
    let mut space = Space::temporary(&runner.sandbox.scratch)?;
    space.duplicate(&saved).await?;
    runner.refresh_index(&space).await?;
    Ok(Some((space, serde_json::from_slice(&setup)?)))
}

pub async fn save(runner: &CheckRunner<'_>, place: &Path, space: &Space, setup: &Ran) -> Result<()> {
    let folder = runner.sandbox.scratch.join(FOLDER);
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
