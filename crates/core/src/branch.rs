//! Where the work stands in git: what it is built on, what may be pushed, and what was.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Breach, ChangedFiles, CommitId, Commits, Diagnosis, Snapshot, Synced, TreeId};
use crate::outline::TaskId;

/// What new commits go on top of.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BranchBase {
    /// The tree of the base that the whole change is measured from.
    pub base: TreeId,
    /// The branch's head, or the base while there is no branch.
    pub tip: CommitId,
    /// A newer commit of the base that is being merged into the branch.
    pub merges: Option<CommitId>,
    /// The tree of `tip`, or of that merge.
    pub tree: TreeId,
    /// The paths that had conflicts, in that merge or under the work.
    pub conflicts: Vec<String>,
}

/// A tree, with what it stands on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub branch_base: BranchBase,
    pub tree: TreeId,
}

/// A commit that waits to be pushed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Unpushed {
    head: CommitId,
    tree: TreeId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pushed {
    pub branch: String,
    pub head: CommitId,
    pub tree: TreeId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    branch_base: Option<BranchBase>,
    /// The newest work.
    latest: Option<TreeId>,
    /// The newest work that is not pushed, and may be when the build stops.
    kept: Option<Work>,
    /// Why the work that is newer than `kept` may not be pushed.
    withheld: Vec<Breach>,
    committed: Option<Unpushed>,
    pushed: Option<Pushed>,
    push_refusal: Option<Diagnosis>,
    others_paths: BTreeSet<String>,
    /// How many of the plan's milestones are on the branch.
    milestones: usize,
    /// This and the next field describe the newest commit.
    task_commits: BTreeMap<TaskId, CommitId>,
    files: ChangedFiles,
    /// Whether the last push was that of a stop.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_unfinished: bool,
    /// The waiting commit cannot take the place of a stop's head, so it goes on a branch of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    needs_another: bool,
}

impl BranchBase {
    /// `None` for work that was all undone, which is not pushed over what the branch has.
    fn with_work(&self, tree: &TreeId) -> Option<Work> {
        (![&self.tree, &self.base].contains(&tree)).then(|| Work { branch_base: self.clone(), tree: tree.clone() })
    }
}

impl Branch {
    pub(super) fn synced(&mut self, synced: &Synced) {
        let Synced { branch_base, work, has_branch, .. } = synced;
        // Work with conflict markers in it is not pushed; it is then kept as it was before it moved.
        if self.withheld.is_empty() && synced.conflicts.is_empty() {
            self.kept = branch_base.with_work(work);
        }
        self.others_paths.extend(synced.others_paths.iter().cloned());
        if !has_branch {
            self.pushed = None;
        }
        self.milestones = if self.pushed.is_some() { self.milestones } else { 0 };
        (self.branch_base, self.latest) = (Some(branch_base.clone()), Some(work.clone()));
        (self.committed, self.push_refusal, self.needs_another) = (None, None, false);
    }

    pub(super) fn worked(&mut self, work: &Snapshot) {
        (self.latest, self.withheld) = (Some(work.tree.clone()), work.breaches.clone());
        if self.withheld.is_empty() {
            self.keep(&work.tree);
        }
    }

    /// `tree` breaks no rule.
    pub(super) fn keep(&mut self, tree: &TreeId) {
        if let Some(work) = self.branch_base.as_ref().and_then(|branch_base| branch_base.with_work(tree)) {
            self.kept = Some(work);
        }
    }

    /// Gives up what came after `tree`.
    pub(super) fn rewind(&mut self, tree: &TreeId) {
        (self.latest, self.withheld) = (Some(tree.clone()), Vec::new());
        self.keep_only(tree);
    }

    /// What came after `tree` is not to be pushed, and stays for a retry.
    pub(super) fn keep_only(&mut self, tree: &TreeId) {
        self.kept = self.branch_base.as_ref().and_then(|branch_base| branch_base.with_work(tree));
    }

    /// Another trigger does not start from the remains of one that failed.
    pub(super) fn drop_work(&mut self) {
        self.latest = None;
        self.kept = None;
        self.withheld.clear();
    }

    pub(super) fn committed(&mut self, Commits { head, of_tasks, files }: Commits, tree: TreeId) {
        (self.committed, self.task_commits, self.files) = (Some(Unpushed { head, tree }), of_tasks, files);
    }

    /// The same work in another commit.
    pub(super) fn recommitted(&mut self, commits: Commits) {
        if let Some(Unpushed { tree, .. }) = self.committed.take() {
            self.committed(commits, tree);
        }
    }

    pub(super) fn pushed_to(&mut self, branch: String, milestones: usize, is_unfinished: bool) {
        let Some(Unpushed { head, tree }) = self.committed.take() else { return };
        let Some(old) = self.branch_base_of(&tree).cloned() else { return };
        if Some(&old) != self.branch_base.as_ref() {
            (self.latest, self.withheld) = (Some(tree.clone()), Vec::new());
        }
        // Newer work that is held back may still have markers in it.
        let conflicts = if self.latest.as_ref() == Some(&tree) { Vec::new() } else { old.conflicts.clone() };
        self.branch_base = Some(BranchBase { tip: head.clone(), merges: None, tree: tree.clone(), conflicts, ..old });
        (self.pushed, self.kept, self.milestones) = (Some(Pushed { branch, head, tree }), None, milestones);
        (self.is_unfinished, self.needs_another) = (is_unfinished, false);
    }

    pub(super) fn branch_base_of(&self, tree: &TreeId) -> Option<&BranchBase> {
        self.kept.as_ref().filter(|kept| kept.tree == *tree).map(|kept| &kept.branch_base).or(self.branch_base.as_ref())
    }

    /// Our branch, if there is one, and the head on which the waiting commit stands.
    pub(super) fn onto(&self) -> Option<(String, CommitId)> {
        if self.needs_another {
            return None;
        }
        let branch_base = self.branch_base_of(&self.committed.as_ref()?.tree)?;
        Some((self.pushed.as_ref()?.branch.clone(), branch_base.tip.clone()))
    }

    /// Leaves our branch as it is, and has the waiting commit start another.
    pub(super) fn step_aside(&mut self) {
        self.needs_another = true;
    }

    pub(super) fn refused(&mut self, diagnosis: Diagnosis) {
        self.push_refusal = Some(diagnosis);
    }

    pub(super) fn pushed_milestones(&self) -> usize {
        self.milestones
    }

    pub fn commit_of(&self, task: &TaskId) -> Option<&CommitId> {
        if self.committed.is_none() && self.pushed.is_some() { self.task_commits.get(task) } else { None }
    }

    pub fn files(&self) -> &ChangedFiles {
        &self.files
    }

    pub fn branch_base(&self) -> Option<&BranchBase> {
        self.branch_base.as_ref()
    }

    pub fn latest(&self) -> Option<&TreeId> {
        self.latest.as_ref()
    }

    /// The newest work, with what it stands on.
    pub(super) fn work(&self) -> Option<Work> {
        Some(Work { branch_base: self.branch_base.clone()?, tree: self.latest.clone()? })
    }

    pub fn kept(&self) -> Option<&TreeId> {
        self.kept.as_ref().map(|kept| &kept.tree)
    }

    /// The newest tree on the present branch base that breaks no rule.
    pub fn last_sound(&self) -> Option<&TreeId> {
        let branch_base = self.branch_base.as_ref()?;
        Some(
            self.kept
                .as_ref()
                .filter(|kept| kept.branch_base == *branch_base)
                .map_or(&branch_base.tree, |kept| &kept.tree),
        )
    }

    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished
    }

    pub fn withheld(&self) -> &[Breach] {
        &self.withheld
    }

    /// A commit of the work that never reached the branch.
    pub fn unpushed(&self) -> Option<&CommitId> {
        self.committed.as_ref().map(|unpushed| &unpushed.head)
    }

    /// What that commit's row of commits stands on.
    pub fn unpushed_from(&self) -> Option<&CommitId> {
        Some(&self.branch_base_of(&self.committed.as_ref()?.tree)?.tip)
    }

    pub fn pushed(&self) -> Option<&Pushed> {
        self.pushed.as_ref()
    }

    /// What others have changed on the branch.
    pub fn others_paths(&self) -> &BTreeSet<String> {
        &self.others_paths
    }

    pub fn push_refusal(&self) -> Option<&Diagnosis> {
        self.push_refusal.as_ref()
    }
}
