//! Objects as bytes, so that a build can move to another machine.

use std::path::Path;

use agent_build_core::{CommitId, TreeId};
use anyhow::Result;

use super::Mirror;

/// It checks each object.
const TAKE_PACK: [&str; 3] = ["index-pack", "--strict", "--stdin"];

/// What the tree or commit `id` adds to the base.
pub async fn pack(mirror: &Mirror, id: &str, base: (&CommitId, &TreeId)) -> Result<Vec<u8>> {
    let revisions = format!("{id}\n^{}\n^{}\n", base.0, base.1);
    Ok(mirror.git(&["pack-objects", "--quiet", "--revs", "--stdout"]).input(revisions).bytes().await?)
}

pub async fn unpack(mirror: &Mirror, pack: &[u8]) -> Result<()> {
    Ok(mirror.git(&TAKE_PACK).input(pack).bytes().await.map(drop)?)
}

/// For a sandbox's pack, which may be too large to hold in memory.
pub(super) async fn unpack_file(mirror: &Mirror, pack: &Path) -> Result<()> {
    Ok(mirror.git(&TAKE_PACK).input_file(pack)?.bytes().await.map(drop)?)
}

pub async fn has(mirror: &Mirror, id: &str) -> bool {
    mirror.git(&["cat-file", "-e", id]).bytes().await.is_ok()
}

/// Joins small packs, and drops what nothing has referred to for `days`. No build may be using the mirror.
pub async fn collect_garbage(mirror: &Mirror, days: u32) -> Result<()> {
    mirror.git(&["gc", "--quiet", &format!("--prune={days}.days.ago")]).bytes().await?;
    Ok(())
}
