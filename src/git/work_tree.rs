//! Git's work on a tree that untrusted code can write. All of it runs inside a sandbox.

use agent_build_analysis::brief::upstream::Refs;
use agent_build_analysis::brief::{PinnedPath, SubmodulesAndLfs};
use agent_build_core::{CommitId, TreeId};
use anyhow::Result;

use super::Mirror;
use crate::sandbox::{Sandbox, Space};

const INDEX: &str = "index";

/// The least that git takes for a repository.
const EMPTY_REPOSITORY: [(&str, &[u8]); 3] =
    [("git/HEAD", b"ref: refs/heads/none\n"), ("git/objects/info/alternates", b""), ("git/refs/.keep", b"")];

/// The files of `scripts/` with these names, one after the other.
macro_rules! script {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("scripts/", $name, ".sh"))),+)
    };
}
pub(super) use script;

const RENEW: &str = script!("repository", "caches", "leftovers", "renew", "attach");

pub struct WorkTree<'a> {
    pub mirror: &'a Mirror,
    pub sandbox: &'a Sandbox,
    pub space: &'a Space,
    pub submodules_and_lfs: &'a SubmodulesAndLfs,
    pub refs: &'a Refs,
}

/// A git index that no untrusted code could write.
pub struct Index(tempfile::TempDir);

impl Index {
    /// From then on it speaks for the files of `base`, so no tracked one may change.
    pub fn keep_with(self, base: &Space) -> Result<()> {
        Ok(std::fs::copy(self.0.path().join(INDEX), base.dir().join(INDEX)).map(drop)?)
    }

    pub fn copy(from: &Space, to: &Space) -> Result<()> {
        Ok(std::fs::copy(from.dir().join(INDEX), to.dir().join(INDEX)).map(drop)?)
    }
}

/// What has stayed of all that a base's set-up and gate have left in its tree and its HOME.
#[derive(Clone, Copy, PartialEq)]
pub enum Leftovers {
    Caches,
    Nothing,
}

impl WorkTree<'_> {
    async fn run(&self, script: &str, inputs: &[(&str, &[u8])]) -> Result<tempfile::TempDir> {
        let list = |all: &[PinnedPath]| all.iter().map(|one| format!("{}\0{}\0", one.id, one.path)).collect::<String>();
        let (submodules, large_files) =
            (list(&self.submodules_and_lfs.submodules), list(&self.submodules_and_lfs.large_files));
        let attached = [("submodules", submodules.as_bytes()), ("large_files", large_files.as_bytes())];
        self.sandbox.enter(self.space)?.own_script(script, &[inputs, &attached].concat()).await
    }

    /// Runs a script that begins with `index.sh`.
    pub(super) async fn compare(
        &self,
        script: &str,
        tree: &TreeId,
        inputs: &[(&str, &[u8])],
    ) -> Result<tempfile::TempDir> {
        let index = self.space.beneath().and_then(|base| std::fs::read(base.join(INDEX)).ok()).unwrap_or_default();
        self.run_on_index(script, tree, &index, inputs).await
    }

    /// The script gets a repository of its own in `$IO/git`. An `earlier` index spares hashing the files that nobody
    /// has written.
    async fn run_on_index(
        &self,
        script: &str,
        tree: &TreeId,
        earlier: &[u8],
        inputs: &[(&str, &[u8])],
    ) -> Result<tempfile::TempDir> {
        let mut inputs = [inputs, &EMPTY_REPOSITORY, &[("tree", tree.0.as_bytes())]].concat();
        if !earlier.is_empty() && self.submodules_and_lfs.large_files.is_empty() {
            inputs.push(("git/index", earlier));
        }
        self.run(script, &inputs).await
    }

    /// Runs a script that begins with `repository.sh`.
    async fn lay(&self, script: &str, commit: &CommitId, inputs: &[(&str, &[u8])]) -> Result<tempfile::TempDir> {
        let Refs { url, branch, default_branch, packed, shallow } = self.refs;
        let shared = [
            ("commit", commit.0.as_bytes()),
            ("url", url.as_bytes()),
            ("branch", branch.as_bytes()),
            ("default", default_branch.as_bytes()),
            ("packed-refs", packed),
            ("shallow", shallow),
        ];
        self.run(script, &[inputs, &shared].concat()).await
    }

    /// Makes a clone at `commit` in an empty space.
    pub async fn check_out(&self, commit: &CommitId) -> Result<Index> {
        self.lay(script!("repository", "checkout", "attach"), commit, &[]).await.map(Index)
    }

    /// Turns a copy of a base that has no set-up into a clone at `commit`.
    pub async fn switch(&self, commit: &CommitId) -> Result<()> {
        self.lay(script!("repository", "caches", "switch", "attach"), commit, &[]).await.map(drop)
    }

    /// Turns a copy of `base`, which was set up at the commit `from`, into a clone at `commit` that is not set up yet.
    pub async fn reset(&self, base: &Space, from: &CommitId, commit: &CommitId) -> Result<Leftovers> {
        let index = std::fs::read(base.dir().join(INDEX))?;
        let results = self.lay(RENEW, commit, &[(INDEX, &index), ("from", from.0.as_bytes())]).await?;
        Ok(if results.path().join("caches").metadata()?.len() > 0 { Leftovers::Caches } else { Leftovers::Nothing })
    }

    /// Turns an older base, at the commit `from`, into a clone at `commit`. Its caches stay, and were last written at `filled`.
    pub async fn renew(&self, from: &CommitId, commit: &CommitId, filled: i64) -> Result<Index> {
        let (index, filled) = (std::fs::read(self.space.dir().join(INDEX))?, filled.to_string());
        let inputs = [(INDEX, &index[..]), ("from", from.0.as_bytes()), ("filled", filled.as_bytes())];
        self.lay(RENEW, commit, &inputs).await.map(Index)
    }

    /// An index of the files as they are now. Those that an older base's index knows unchanged are not read again.
    pub async fn index(&self, tree: &TreeId) -> Result<Index> {
        let older = std::fs::read(self.space.dir().join(INDEX)).unwrap_or_default();
        let script = concat!(script!("index"), r#"mv "$GIT_DIR/index" "$IO/index""#);
        self.run_on_index(script, tree, &older, &[]).await.map(Index)
    }

    /// Takes in the caches of `copy`, in which only the base's own code has run.
    pub async fn absorb(&self, copy: &Space) -> Result<()> {
        self.sandbox.enter(self.space)?.written_in(copy).own_script(script!("caches", "absorb"), &[]).await.map(drop)
    }
}
