//! A kept bare repository that only the controller writes.

mod answers;
mod damage;
mod fetch;
mod objects;
mod push;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use agent_build_analysis::brief::upstream::{Refs, Upstream};
use agent_build_core::{CommitId, TreeId};
use anyhow::Result;

use super::command::{Git, fields};
use super::{GitError, Remote};
use crate::lock::Lock;

/// How many names in a row others may take from under us before the failure is reported.
const MAX_LOST_NAMES: usize = 20;

const READY: &str = "ready";

pub struct Mirror {
    dir: PathBuf,
}

impl Mirror {
    pub async fn open(dir: PathBuf) -> Result<Self> {
        let mirror = Self { dir };
        mirror.make_if_missing().await.map(|()| mirror)
    }

    pub async fn make_if_missing(&self) -> Result<()> {
        let ready = self.dir.join(READY);
        if ready.exists() {
            return Ok(());
        }
        let _lock = self.lock().await?;
        if !ready.exists() {
            // It may be half made, or half pruned.
            crate::sandbox::remove_tree(&self.dir)?;
            std::fs::create_dir_all(&self.dir)?;
            self.git(&["init", "--quiet", "--bare", "--template="]).bytes().await?;
            std::fs::write(ready, uuid::Uuid::new_v4().to_string())?;
        }
        Ok(())
    }

    pub(super) fn git(&self, args: &[&str]) -> Git {
        Git::in_mirror(&self.dir, args)
    }

    async fn lock(&self) -> Result<Lock> {
        Lock::acquire(&self.dir.with_extension("lock")).await
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Creates a branch at `commit`, named `wanted` or else `wanted-2` and so on. It never moves a branch,
    /// and it finds the one that an earlier call made.
    pub async fn publish(&self, remote: &Remote, commit: &CommitId, wanted: &str) -> Result<String, GitError> {
        let mut found = self.find_name(remote, commit, wanted).await?;
        let mut lost = 0;
        loop {
            let branch = match found {
                BranchName::Ours(branch) => return Ok(branch),
                BranchName::Free(branch) => branch,
            };
            let (only_if_absent, refspec) = (format!("refs/heads/{branch}:"), format!("{commit}:refs/heads/{branch}"));
            let Err(error) = self.push(remote, &refspec, Some(&only_if_absent)).await else { return Ok(branch) };
            // Someone else may have taken the name since we looked.
            lost += 1;
            found = match self.find_name(remote, commit, wanted).await {
                Ok(next) if next != BranchName::Free(branch) && lost < MAX_LOST_NAMES => next,
                _ => return Err(error),
            };
        }
    }

    async fn find_name(&self, remote: &Remote, commit: &CommitId, wanted: &str) -> Result<BranchName, GitError> {
        let listing = self.git(&["ls-remote", "--", &remote.url, &format!("refs/heads/{wanted}*")]);
        Ok(free_branch(&listing.signed_in(remote).text().await?, commit, wanted))
    }

    /// Moves `branch` on to `commit`, which descends from `from`. False when the branch is no longer at `from`.
    pub async fn advance(
        &self,
        remote: &Remote,
        commit: &CommitId,
        branch: &str,
        from: &CommitId,
    ) -> Result<bool, GitError> {
        let name = format!("refs/heads/{branch}");
        // The lease also keeps us from bringing back a commit that a person has taken off.
        let (lease, refspec) = (format!("{name}:{from}"), format!("{commit}:{name}"));
        let Err(error) = self.push(remote, &refspec, Some(&lease)).await else { return Ok(true) };
        let listing = self.git(&["ls-remote", "--", &remote.url, &name]).signed_in(remote).text().await?;
        if listing.starts_with(&from.0) { Err(error) } else { Ok(listing.starts_with(&commit.0)) }
    }

    pub async fn tree_of(&self, commit: &CommitId) -> Result<TreeId> {
        let id = self.ask(&["rev-parse", &format!("{commit}^{{tree}}")]).await?;
        Ok(TreeId(String::from_utf8(id)?.trim_end().into()))
    }

    pub async fn paths(&self, tree: &TreeId) -> Result<BTreeSet<String>> {
        let listing = self.ask(&["ls-tree", "-r", "-z", "--name-only", &tree.0]).await?;
        Ok(fields(&listing).map(|path| String::from_utf8_lossy(path).into()).collect())
    }

    /// What a clone from `upstream` would have now.
    pub async fn refs(&self, upstream: &Upstream) -> Result<Refs> {
        let tags = self.git(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]).bytes().await?;
        Ok(upstream.refs(tags, std::fs::read(self.dir.join("shallow")).unwrap_or_default()))
    }
}

#[derive(PartialEq)]
pub(super) enum BranchName {
    Ours(String),
    Free(String),
}

/// `listing` has a commit and a ref on each line.
pub(super) fn free_branch(listing: &str, commit: &CommitId, wanted: &str) -> BranchName {
    let head = |line| Some((str::split_once(line, "refs/heads/")?.1, line));
    let taken: BTreeMap<&str, &str> = listing.lines().filter_map(head).collect();
    let mut name = wanted.to_owned();
    // Git cannot have both `a` and `a/b`.
    let is_folder = |name: &str| {
        let folder = format!("{name}/");
        taken.range(folder.as_str()..).next().is_some_and(|(branch, _)| branch.starts_with(&folder))
    };
    for number in 2.. {
        match taken.get(name.as_str()) {
            Some(line) if line.starts_with(&commit.0) => return BranchName::Ours(name),
            None if !is_folder(&name) => break,
            _ => name = format!("{wanted}-{number}"),
        }
    }
    BranchName::Free(name)
}
