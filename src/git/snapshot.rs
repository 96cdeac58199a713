//! Reads a work tree that untrusted code has written: how it differs, and its files as a tree.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use agent_build_analysis::gate::Litter;
use agent_build_analysis::gate::rules::{MAX_TOTAL_MB, MB, Rules};
use agent_build_core::TreeId;
use anyhow::{Result, ensure};

use super::command::fields;
use super::work_tree::script;
use super::{GitError, WorkTree, changes};

/// The work is more than any change may be, so none of it is stored.
#[derive(Debug, thiserror::Error)]
#[error("the work tree has changed by more than {MAX_TOTAL_MB} MB")]
pub struct TooLarge;

/// A work tree's files, and what was made in it that no tree can take or that nobody has asked for.
pub struct Taken {
    pub tree: TreeId,
    /// Files under an ignored path or among litter.
    pub ignored: Vec<String>,
    /// Files that have grown past the limit. The tree has each as the base has it.
    pub oversized: Vec<String>,
    pub nested_repositories: Vec<String>,
    pub in_submodules: Vec<String>,
}

impl WorkTree<'_> {
    /// How the work tree differs from `tree`.
    pub async fn survey(&self, tree: &TreeId) -> Result<Litter> {
        let results = self.compare(script!("index", "submodules", "survey"), tree, &[]).await?;
        let edited = changes::parse(&std::fs::read(results.path().join("edited"))?);
        let mut litter = Litter {
            untracked: paths_in(&results.path().join("untracked"))?,
            edited: edited.into_iter().map(|change| (change.path, change.after.blob)).collect::<BTreeMap<_, _>>(),
        };
        litter.add_ignored(paths_in(&results.path().join("ignored"))?);
        Ok(litter)
    }

    /// Stores the work tree in the mirror. A new file that git ignores is taken if it is staged or `wanted`, and
    /// litter only if it is `wanted`. What was written by `set_up_at` is nobody's work.
    pub async fn snapshot(
        &self,
        base: &TreeId,
        (litter, rules): (&Litter, &Rules),
        wanted: &[String],
        set_up_at: SystemTime,
    ) -> Result<Taken> {
        let inner =
            |path: &&String| !path.starts_with('/') && !path.contains('\0') && path.split('/').all(|part| part != "..");
        let named: String = wanted.iter().filter(inner).map(|path| format!("{path}\0")).collect();
        let (exclusions, always, output) = (litter.exclusions(), Litter::standing_exclusions(), litter.output_names());
        let since = set_up_at.duration_since(UNIX_EPOCH).unwrap_or_default();
        let since = format!("{}.{:09}", since.as_secs(), since.subsec_nanos());
        let largest = rules.max_file_bytes().min(i64::MAX.unsigned_abs()).to_string();
        let inputs = [
            ("largest", &largest),
            ("oversized", &String::new()),
            ("litter", &exclusions),
            ("always", &always),
            ("output", &output),
            ("wanted", &named),
            ("since", &since),
        ];
        let inputs = inputs.map(|(name, text)| (name, text.as_bytes()));
        let results = self.compare(script!("index", "submodules", "snapshot", "strays"), base, &inputs).await;
        let results = results.map_err(|error| GitError::in_sandbox(format!("{error:#}")))?;
        let tree = TreeId(std::fs::read_to_string(results.path().join("snapshot"))?.trim().into());
        ensure!(
            tree.0.len() == base.0.len() && tree.0.bytes().all(|c| c.is_ascii_hexdigit()),
            "the snapshot has no id"
        );
        let pack = results.path().join("pack");
        // A pack is hardly larger than its files.
        ensure!(pack.metadata()?.len() <= MAX_TOTAL_MB * MB + MB, TooLarge);
        super::packs::unpack_file(self.mirror, &pack).await?;
        let mut oversized = paths_in(&results.path().join("oversized"))?;
        oversized.sort_unstable();
        oversized.dedup();
        let mut untracked = paths_in(&results.path().join("untracked"))?;
        untracked.retain(|path| oversized.binary_search(path).is_err());
        let (nested_repositories, ignored) = untracked.into_iter().partition(|path| path.ends_with('/'));
        let mut in_submodules = paths_in(&results.path().join("in_submodules"))?;
        in_submodules.retain(|path| !litter.holds(path));
        Ok(Taken { tree, ignored, oversized, nested_repositories, in_submodules })
    }
}

fn paths_in(file: &Path) -> std::io::Result<Vec<String>> {
    Ok(fields(&std::fs::read(file)?).map(|path| String::from_utf8_lossy(path).into()).collect())
}
