//! A kept bare repository that only the controller writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::command::{Git, fields};
use super::{GitError, Remote};
use crate::build::{CommitId, TreeId};
use crate::lock::Lock;

pub struct Mirror {
    dir: PathBuf,
}

impl Mirror {
    pub async fn open(dir: PathBuf) -> Result<Self> {
        let mirror = Self { dir };
        let ready = mirror.dir.join("ready");
        if !ready.exists() {
            let _lock = mirror.lock().await?;
            if ready.exists() {
                return Ok(mirror);
            }
            // It may be half made, or half pruned.
            crate::sandbox::remove_tree(&mirror.dir)?;
            std::fs::create_dir_all(&mirror.dir)?;
            mirror.git(&["init", "--quiet", "--bare", "--template="]).bytes().await?;
            std::fs::write(ready, "")?;
        }
        Ok(mirror)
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

    /// Fetches a ref or a commit, with the tags that lead up to it. The inner error is the remote's.
    pub async fn fetch(&self, remote: &Remote, source: &str) -> Result<Result<CommitId, GitError>> {
        let _lock = self.lock().await?;
        // Whoever held the lock before may have been killed with a ref of its own half written.
        for stale in ["refs/base.lock", "shallow.lock", "packed-refs.lock"] {
            std::fs::remove_file(self.dir.join(stale)).ok();
        }
        let refspec = format!("+{source}:refs/base");
        let fetch = |extent| {
            let args = ["fetch", "--quiet", extent, "--no-recurse-submodules", "--", &remote.url, &refspec];
            self.git(&args).signed_in(remote).bytes()
        };
        let fetched = match fetch("--update-shallow").await {
            // A partial clone lacks the files of its history, but has those that it checked out.
            Err(error) if error.output.contains("promisor remote") => fetch("--depth=1").await,
            fetched => fetched,
        };
        if let Err(error) = fetched {
            return Ok(Err(error));
        }
        Ok(Ok(CommitId(self.git(&["rev-parse", "refs/base^{commit}"]).text().await?)))
    }

    /// Creates a branch at `commit`, named `wanted` or else `wanted-2` and so on. It never moves a branch,
    /// and it finds the one that an earlier call made.
    pub async fn publish(&self, remote: &Remote, commit: &CommitId, wanted: &str) -> Result<String, GitError> {
        let listing = ["ls-remote", "--", &remote.url, &format!("refs/heads/{wanted}*")];
        let listing = self.git(&listing).signed_in(remote).text().await?;
        let branch = match free_branch(&listing, commit, wanted) {
            Branch::Ours(branch) => return Ok(branch),
            Branch::Free(branch) => branch,
        };
        let (only_if_absent, refspec) =
            (format!("--force-with-lease=refs/heads/{branch}:"), format!("{commit}:refs/heads/{branch}"));
        self.git(&["push", "--quiet", &only_if_absent, "--", &remote.url, &refspec]).signed_in(remote).bytes().await?;
        Ok(branch)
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
        let push = [
            "push",
            "--quiet",
            &format!("--force-with-lease={name}:{from}"),
            "--",
            &remote.url,
            &format!("{commit}:{name}"),
        ];
        let Err(error) = self.git(&push).signed_in(remote).bytes().await else { return Ok(true) };
        let listing = self.git(&["ls-remote", "--", &remote.url, &name]).signed_in(remote).text().await?;
        if listing.starts_with(&from.0) { Err(error) } else { Ok(listing.starts_with(&commit.0)) }
    }

    pub async fn tree_of(&self, commit: &CommitId) -> Result<TreeId> {
        Ok(TreeId(self.git(&["rev-parse", &format!("{commit}^{{tree}}")]).text().await?))
    }

    pub async fn paths(&self, tree: &TreeId) -> Result<BTreeSet<String>> {
        let listing = self.git(&["ls-tree", "-r", "-z", "--name-only", &tree.0]).bytes().await?;
        Ok(fields(&listing).map(|path| String::from_utf8_lossy(path).into()).collect())
    }

    /// The files among `paths` that exist, with links inside the tree followed.
    pub async fn files(&self, tree: &TreeId, paths: &[&str]) -> Result<BTreeMap<String, Vec<u8>>> {
        let names: Vec<String> = paths.iter().map(|path| format!("{tree}:{path}")).collect();
        let found = paths.iter().zip(self.blobs(&names).await?);
        Ok(found.filter_map(|(path, blob)| Some(((*path).into(), blob?))).collect())
    }

    /// The content of each object, if it is a blob.
    pub async fn blobs(&self, names: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        let output = self.git(&["cat-file", "--batch", "--follow-symlinks"]).input(lines(names)).bytes().await?;
        let mut rest = output.as_slice();
        let mut blobs = Vec::new();
        for _ in names {
            let end = rest.iter().position(|byte| *byte == b'\n').context("git cat-file ended early")?;
            let header = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            let Some(size) = size_in(&header).and_then(|size| usize::try_from(size).ok()) else {
                blobs.push(None);
                continue;
            };
            let (content, after) = rest.split_at_checked(size + 1).context("git cat-file ended early")?;
            blobs.push(header.contains(" blob ").then(|| content[..size].to_vec()));
            rest = after;
        }
        Ok(blobs)
    }

    /// 0 for an object that is not there.
    pub async fn sizes(&self, names: &[String]) -> Result<Vec<u64>> {
        let output = self.git(&["cat-file", "--batch-check"]).input(lines(names)).text().await?;
        Ok(output.lines().map(|header| size_in(header).unwrap_or(0)).collect())
    }

    /// Takes objects from a sandbox, checking each.
    pub(super) async fn import(&self, pack: &Path) -> Result<()> {
        self.git(&["index-pack", "--strict", "--stdin"]).input_file(pack)?.bytes().await?;
        Ok(())
    }

    /// The tags, as a `packed-refs` file. Projects that take their version from git need them.
    pub(super) async fn tags(&self) -> Result<Vec<u8>> {
        Ok(self.git(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]).bytes().await?)
    }
}

pub(super) enum Branch {
    Ours(String),
    Free(String),
}

/// `listing` has a commit and a ref on each line.
pub(super) fn free_branch(listing: &str, commit: &CommitId, wanted: &str) -> Branch {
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
            Some(line) if line.starts_with(&commit.0) => return Branch::Ours(name),
            None if !is_folder(&name) => break,
            _ => name = format!("{wanted}-{number}"),
        }
    }
    Branch::Free(name)
}

fn size_in(header: &str) -> Option<u64> {
    header.rsplit(' ').next()?.parse().ok()
}

fn lines(names: &[String]) -> String {
    names.iter().map(|name| format!("{name}\n")).collect()
}
