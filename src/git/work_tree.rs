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

const CHECKOUT: &str = concat!(include_str!("scripts/checkout.sh"), include_str!("scripts/attach.sh"));
const SURVEY: &str = concat!(include_str!("scripts/index.sh"), include_str!("scripts/survey.sh"));
const SNAPSHOT: &str = concat!(include_str!("scripts/index.sh"), include_str!("scripts/snapshot.sh"));

pub struct WorkTree<'a> {
    pub mirror: &'a Mirror,
    pub sandbox: &'a Sandbox,
    pub space: &'a Space,
    pub attachments: &'a Attachments,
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

    pub async fn check_out(&self, commit: &CommitId, leftovers: Leftovers) -> Result<()> {
        let shallow = std::fs::read(self.mirror.dir().join("shallow")).unwrap_or_default();
        let clean: &[u8] = if leftovers == Leftovers::Remove { b"yes" } else { b"" };
        let tags = self.mirror.tags().await?;
        let inputs = [("commit", commit.0.as_bytes()), ("clean", clean), ("packed-refs", &tags), ("shallow", &shallow)];
        self.run(CHECKOUT, &inputs).await.map(drop)
    }

    /// How the work tree differs from `tree`.
    pub async fn survey(&self, tree: &TreeId) -> Result<Litter> {
        let results = self.run(SURVEY, &[("tree", tree.0.as_bytes())]).await?;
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
        let inputs = [("tree", base.0.as_bytes()), ("litter", exclusions.as_bytes()), ("wanted", named.as_bytes())];
        let results = self.run(SNAPSHOT, &inputs).await;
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
