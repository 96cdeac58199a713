//! Git's work on a tree that untrusted code can write. All of it runs inside a sandbox.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::changes::{self, Change};
use super::command::fields;
use super::{GitError, Mirror};
use crate::brief::{Attached, Attachments};
use crate::build::{CommitId, TreeId};
use crate::gate::Litter;
use crate::sandbox::{Sandbox, Space};

const INDEX: &str = "index";

/// The files of `scripts/` with these names, one after the other.
macro_rules! script {
    ($($name:literal),+) => {
        concat!($(include_str!(concat!("scripts/", $name, ".sh"))),+)
    };
}

pub struct WorkTree<'a> {
    pub mirror: &'a Mirror,
    pub sandbox: &'a Sandbox,
    pub space: &'a Space,
    pub attachments: &'a Attachments,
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

/// What becomes of the files that set-up left in a tree.
#[derive(Clone, Copy, PartialEq)]
pub enum Leftovers {
    Keep,
    Remove,
}

impl WorkTree<'_> {
    async fn run(&self, script: &str, inputs: &[(&str, &[u8])]) -> Result<tempfile::TempDir> {
        let list = |all: &[Attached]| all.iter().map(|one| format!("{}\0{}\0", one.id, one.path)).collect::<String>();
        let (submodules, large_files) = (list(&self.attachments.submodules), list(&self.attachments.large_files));
        let attached = [("submodules", submodules.as_bytes()), ("large_files", large_files.as_bytes())];
        self.sandbox.enter(self.space)?.own_script(script, &[inputs, &attached].concat()).await
    }

    /// Runs a script that begins with `index.sh`.
    async fn compare(&self, script: &str, tree: &TreeId, inputs: &[(&str, &[u8])]) -> Result<tempfile::TempDir> {
        let index = self.space.beneath().and_then(|base| std::fs::read(base.join(INDEX)).ok()).unwrap_or_default();
        self.run(script, &[inputs, &[("tree", tree.0.as_bytes()), (INDEX, &index)]].concat()).await
    }

    /// Runs a script that begins with `repository.sh`.
    async fn lay(&self, script: &str, commit: &CommitId, inputs: &[(&str, &[u8])]) -> Result<tempfile::TempDir> {
        let shallow = std::fs::read(self.mirror.dir().join("shallow")).unwrap_or_default();
        let tags = if self.space.beneath().is_some() { Vec::new() } else { self.mirror.tags().await? };
        let shared = [("commit", commit.0.as_bytes()), ("packed-refs", &tags), ("shallow", &shallow)];
        self.run(script, &[inputs, &shared].concat()).await
    }

    pub async fn check_out(&self, commit: &CommitId, leftovers: Leftovers) -> Result<Index> {
        let clean: &[u8] = if leftovers == Leftovers::Remove { b"yes" } else { b"" };
        self.lay(script!("repository", "caches", "checkout", "attach"), commit, &[("clean", clean)]).await.map(Index)
    }

    /// Makes a fresh checkout of an older base, which keeps its caches. They were last written at `filled`.
    pub async fn renew(&self, commit: &CommitId, filled: i64) -> Result<Index> {
        let (index, filled) = (std::fs::read(self.space.dir().join(INDEX))?, filled.to_string());
        let inputs = [(INDEX, &index[..]), ("filled", filled.as_bytes())];
        self.lay(script!("repository", "caches", "renew"), commit, &inputs).await.map(Index)
    }

    /// Of the files as they are now. Those that an older base's index knows unchanged are not read again.
    pub async fn index(&self, tree: &TreeId) -> Result<Index> {
        let older = std::fs::read(self.space.dir().join(INDEX)).unwrap_or_default();
        let script = concat!(script!("index"), r#"mv "$GIT_DIR/index" "$IO/index""#);
        self.run(script, &[("tree", tree.0.as_bytes()), (INDEX, &older)]).await.map(Index)
    }

    /// Takes in the caches of `copy`, in which only the base's own code has run.
    pub async fn absorb(&self, copy: &Space) -> Result<()> {
        self.sandbox.enter(self.space)?.written_in(copy).own_script(script!("caches", "absorb"), &[]).await.map(drop)
    }

    /// How the work tree differs from `tree`.
    pub async fn survey(&self, tree: &TreeId) -> Result<Litter> {
        let results = self.compare(script!("index", "survey"), tree, &[]).await?;
        let edited = changes::parse(&std::fs::read(results.path().join("edited"))?);
        let untracked = std::fs::read(results.path().join("untracked"))?;
        Ok(Litter {
            untracked: fields(&untracked).map(|path| String::from_utf8_lossy(path).into()).collect(),
            edited: edited.into_iter().map(|change| (change.path, change.after.blob)).collect::<BTreeMap<_, _>>(),
        })
    }

    /// Stores the work tree in the mirror, without ignored files, and without litter unless it is `wanted`.
    pub async fn snapshot(&self, base: &TreeId, litter: &Litter, wanted: &[String]) -> Result<TreeId> {
        let inner =
            |path: &&String| !path.starts_with('/') && !path.contains('\0') && path.split('/').all(|part| part != "..");
        let named: String = wanted.iter().filter(inner).map(|path| format!("{path}\0")).collect();
        let exclusions = litter.exclusions();
        let inputs = [("litter", exclusions.as_bytes()), ("wanted", named.as_bytes())];
        let results = self.compare(script!("index", "snapshot"), base, &inputs).await;
        let results = results.map_err(|error| GitError::in_sandbox(format!("{error:#}")))?;
        let tree = TreeId(std::fs::read_to_string(results.path().join("snapshot"))?.trim().into());
        ensure!(
            tree.0.len() == base.0.len() && tree.0.bytes().all(|c| c.is_ascii_hexdigit()),
            "the snapshot has no id"
        );
        self.mirror.import(&results.path().join("pack")).await?;
        if litter.edited.is_empty() {
            return Ok(tree);
        }
        let littered = |change: &Change| {
            litter.edited.get(&change.path) == Some(&change.after.blob) && !wanted.contains(&change.path)
        };
        let undo: Vec<Change> =
            self.mirror.changes(base, &tree).await?.into_iter().filter(littered).map(Change::undone).collect();
        self.mirror.tree_with(&tree, &undo).await
    }
}
