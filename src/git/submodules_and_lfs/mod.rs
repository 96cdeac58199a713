//! What a tree only points to: submodules, and files in Git LFS. Both are fetched for the base, and are read-only.

pub mod large_files;
mod submodules;

use agent_build_analysis::brief::SubmodulesAndLfs;
use agent_build_core::TreeId;
use anyhow::Result;

use super::{Mirror, Remote};

/// An attachment may well be there, but cannot be fetched for now.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Outage(String);

pub async fn has_submodules(mirror: &Mirror, tree: &TreeId) -> bool {
    mirror.ask(&["ls-tree", &tree.0, ".gitmodules"]).await.is_ok_and(|entry| !entry.is_empty())
}

pub async fn has_submodules_and_lfs(mirror: &Mirror, tree: &TreeId) -> bool {
    has_submodules(mirror, tree).await || large_files::uses_lfs(mirror, tree).await
}

/// What is not there to be had is listed as missing: a repository's tests often do without it.
pub async fn attach(mirror: &Mirror, remote: &Remote, tree: &TreeId) -> Result<SubmodulesAndLfs> {
    let mut submodules_and_lfs = SubmodulesAndLfs::default();
    submodules::attach_submodules(mirror, remote, tree, &mut submodules_and_lfs).await?;
    large_files::attach_large_files(mirror, remote, tree, &mut submodules_and_lfs).await?;
    Ok(submodules_and_lfs)
}

/// An entry of `git ls-tree --long`.
struct Listed {
    id: String,
    /// `None` for a submodule.
    size: Option<u64>,
    path: String,
}

async fn listing(mirror: &Mirror, tree: &str) -> Result<Vec<Listed>> {
    let output = mirror.git(&["ls-tree", "-r", "-z", "--long", tree]).bytes().await?;
    let listed = |line: &[u8]| {
        let (head, path) = str::from_utf8(line).ok()?.split_once('\t')?;
        let [_, _, id, size] = head.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        Some(Listed { id: id.into(), size: size.parse().ok(), path: path.into() })
    };
    Ok(super::command::fields(&output).filter_map(listed).collect())
}
