//! Three-way merges, with no work tree. A mirror has no merge drivers, so nothing of the repository's runs.

use agent_build_core::{CommitId, TreeId};
use anyhow::{Context, Result};

use super::command::fields;
use super::{Author, Mirror, commits};

/// Patches past this size count as changed.
const MAX_PATCH_BYTES: u64 = 16 * 1024 * 1024;

pub struct Merged {
    /// With conflict markers in it, where there are conflicts.
    pub tree: TreeId,
    pub conflicts: Vec<String>,
}

/// `None` when they share no history.
pub async fn fork_point(mirror: &Mirror, one: &CommitId, other: &CommitId) -> Result<Option<CommitId>> {
    let found = mirror.git(&["merge-base", &one.0, &other.0]).allowing_no().text().await?;
    Ok(Some(CommitId(found)).filter(|commit| !commit.0.is_empty()))
}

pub async fn merge(mirror: &Mirror, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
    let args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours.0, &theirs.0];
    let output = mirror.git(&args).allowing_no().bytes().await?;
    let mut names = fields(&output).map(|field| String::from_utf8_lossy(field).into_owned());
    Ok(Merged { tree: TreeId(names.next().context("git merge-tree gave no tree")?), conflicts: names.collect() })
}

/// What `ours` changed in `from`, applied to `theirs`.
pub async fn merge_trees(mirror: &Mirror, from: &TreeId, ours: &TreeId, theirs: &TreeId) -> Result<Merged> {
    let author = Author::local();
    let from = commits::commit(mirror, from, &[], "from\n", &author).await?;
    let ours = commits::commit(mirror, ours, &[&from], "ours\n", &author).await?;
    merge(mirror, &ours, &commits::commit(mirror, theirs, &[&from], "theirs\n", &author).await?).await
}

/// Whether two changes, each from a tree to a tree, differ only in where in their files they fall.
pub async fn is_same_patch(mirror: &Mirror, one: (&TreeId, &TreeId), other: (&TreeId, &TreeId)) -> Result<bool> {
    Ok(one == other
        || bare_patch(mirror, one).await?.zip(bare_patch(mirror, other).await?).is_some_and(|(a, b)| a == b))
}

async fn bare_patch(mirror: &Mirror, (from, to): (&TreeId, &TreeId)) -> Result<Option<Vec<u8>>> {
    let git = mirror.git(&["diff-tree", "-r", "-p", "--binary", "--no-renames", &from.0, &to.0]);
    let (patch, is_cut) = git.head(MAX_PATCH_BYTES).await?;
    let lines = patch.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.starts_with(b"index "));
    Ok((!is_cut)
        .then(|| lines.flat_map(|line| if line.starts_with(b"@@") { b"@@\n" } else { line }).copied().collect()))
}
