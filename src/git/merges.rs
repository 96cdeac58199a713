//! Three-way merges, with no work tree. A mirror has no merge drivers, so nothing of the repository's runs.

use agent_build_core::{CommitId, TreeId};
use anyhow::{Context, Result};

use super::command::fields;
use super::{Author, Mirror};

/// Patches past this size count as changed.
const MAX_PATCH_BYTES: u64 = 16 * 1024 * 1024;

pub struct Merged {
    /// With conflict markers in it, where there are conflicts.
    pub tree: TreeId,
    pub conflicts: Vec<String>,
}

impl Mirror {
    /// `None` when they share no history.
    pub async fn fork_point(&self, one: &CommitId, other: &CommitId) -> Result<Option<CommitId>> {
        let found = self.git(&["merge-base", &one.0, &other.0]).allowing_no().text().await?;
        Ok(Some(CommitId(found)).filter(|commit| !commit.0.is_empty()))
    }

    pub async fn merge(&self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        let args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", &ours.0, &theirs.0];
        let output = self.git(&args).allowing_no().bytes().await?;
        let mut names = fields(&output).map(|field| String::from_utf8_lossy(field).into_owned());
        Ok(Merged { tree: TreeId(names.next().context("git merge-tree gave no tree")?), conflicts: names.collect() })
    }

    /// What `ours` changed in `from`, applied to `theirs`.
    pub async fn merge_trees(&self, from: &TreeId, ours: &TreeId, theirs: &TreeId) -> Result<Merged> {
        let author = Author::local();
        let from = self.commit(from, &[], "from\n", &author).await?;
        let ours = self.commit(ours, &[&from], "ours\n", &author).await?;
        self.merge(&ours, &self.commit(theirs, &[&from], "theirs\n", &author).await?).await
    }

    /// Whether two changes, each from a tree to a tree, differ only in where in their files they fall.
    pub async fn is_same_patch(&self, one: (&TreeId, &TreeId), other: (&TreeId, &TreeId)) -> Result<bool> {
        Ok(one == other || self.bare_patch(one).await?.zip(self.bare_patch(other).await?).is_some_and(|(a, b)| a == b))
    }

    async fn bare_patch(&self, (from, to): (&TreeId, &TreeId)) -> Result<Option<Vec<u8>>> {
        let git = self.git(&["diff-tree", "-r", "-p", "--binary", "--no-renames", &from.0, &to.0]);
        let (patch, is_cut) = git.head(MAX_PATCH_BYTES).await?;
        let lines = patch.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.starts_with(b"index "));
        Ok((!is_cut)
            .then(|| lines.flat_map(|line| if line.starts_with(b"@@") { b"@@\n" } else { line }).copied().collect()))
    }
}
