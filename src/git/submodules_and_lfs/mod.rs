//! What a tree only points to: submodules, and files in Git LFS. Both are fetched for the base, and are read-only.

mod large_files;
mod submodules;

use agent_build_analysis::brief::SubmodulesAndLfs;
use agent_build_core::TreeId;
use anyhow::Result;

use super::{Mirror, Remote};

/// An attachment may well be there, but cannot be fetched for now.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Outage(String);

impl Mirror {
    pub async fn has_submodules_and_lfs(&self, tree: &TreeId) -> bool {
        self.has(&format!("{tree}:.gitmodules")).await || self.uses_lfs(tree).await
    }

    /// What is not there to be had is listed as missing: a repository's tests often do without it.
    pub async fn attach(&self, remote: &Remote, tree: &TreeId) -> Result<SubmodulesAndLfs> {
        let mut submodules_and_lfs = SubmodulesAndLfs::default();
        self.attach_submodules(remote, tree, &mut submodules_and_lfs).await?;
        self.attach_large_files(remote, tree, &mut submodules_and_lfs).await?;
        Ok(submodules_and_lfs)
    }
}

/// An entry of `git ls-tree --long`.
struct Listed {
    id: String,
    /// `None` for a submodule.
    size: Option<u64>,
    path: String,
}

impl Mirror {
    async fn listing(&self, tree: &str) -> Result<Vec<Listed>> {
        let output = self.git(&["ls-tree", "-r", "-z", "--long", tree]).bytes().await?;
        let listed = |line: &[u8]| {
            let (head, path) = str::from_utf8(line).ok()?.split_once('\t')?;
            let [_, _, id, size] = head.split_whitespace().collect::<Vec<_>>()[..] else { return None };
            Some(Listed { id: id.into(), size: size.parse().ok(), path: path.into() })
        };
        Ok(super::command::fields(&output).filter_map(listed).collect())
    }
}
