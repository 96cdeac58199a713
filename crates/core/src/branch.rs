//! Where the work stands in git: what it is built on, what may be pushed, and what was.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Breach, CommitId, Commits, Snapshot, Synced, TreeId, Trouble};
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pushed {
    pub branch: String,
    pub head: CommitId,
    pub tree: TreeId,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    #[serde(rename = "footing")]
    branch_base: Option<BranchBase>,
    /// The newest work.
    latest: Option<TreeId>,
    /// The newest work that is not pushed, and may be when the build stops.
    kept: Option<(BranchBase, TreeId)>,
    /// Why the work that is newer than `kept` may not be pushed.
    withheld: Vec<Breach>,
    /// A commit that waits to be pushed, with its tree.
    committed: Option<(CommitId, TreeId)>,
    pushed: Option<Pushed>,
    push_trouble: Option<Trouble>,
    others_paths: BTreeSet<String>,
    /// How many of the plan's milestones are on the branch.
    milestones: usize,
    /// This and the next field describe the newest commit.
    task_commits: BTreeMap<TaskId, CommitId>,
    files: (Vec<String>, usize),
    /// Whether the last push was that of a stop.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_unfinished: bool,
    /// The waiting commit cannot take the place of a stop's head, so it goes on a branch of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    needs_another: bool,
}

impl BranchBase {
    /// Work that was all undone is not pushed over what the branch has.
    fn gains_by(&self, work: &TreeId) -> bool {
        ![&self.tree, &self.base].contains(&work)
    }
}

impl Branch {
    /// The problem of a push that has to take commits off the branch, and may not.
    pub const CANNOT_REPLACE: &str = "The head of the stopped build's branch cannot be replaced.";

    pub(super) fn synced(&mut self, synced: &Synced) {
        let Synced { branch_base, work, has_branch, .. } = synced;
        // Work with conflict markers in it is not pushed; it is then kept as it was before it moved.
        if self.withheld.is_empty() && synced.conflicts.is_empty() {
            self.kept = branch_base.gains_by(work).then(|| (branch_base.clone(), work.clone()));
        }
        self.others_paths.extend(synced.others_paths.iter().cloned());
        if !has_branch {
            self.pushed = None;
        }
        self.milestones = if self.pushed.is_some() { self.milestones } else { 0 };
        (self.branch_base, self.latest) = (Some(branch_base.clone()), Some(work.clone()));
        (self.committed, self.push_trouble, self.needs_another) = (None, None, false);
    }

    pub(super) fn worked(&mut self, work: &Snapshot) {
        (self.latest, self.withheld) = (Some(work.tree.clone()), work.breaches.clone());
        if self.withheld.is_empty() {
            self.keep(&work.tree);
        }
    }

    /// `tree` breaks no rule.
    pub(super) fn keep(&mut self, tree: &TreeId) {
        if let Some(branch_base) = self.branch_base.clone().filter(|branch_base| branch_base.gains_by(tree)) {
            self.kept = Some((branch_base, tree.clone()));
        }
    }

    /// Gives up what came after `tree`.
    pub(super) fn rewind(&mut self, tree: &TreeId) {
        (self.latest, self.withheld) = (Some(tree.clone()), Vec::new());
        self.keep_only(tree);
    }

    /// What came after `tree` is not to be pushed, and stays for a retry.
    pub(super) fn keep_only(&mut self, tree: &TreeId) {
        self.kept = self
            .branch_base
            .clone()
            .filter(|branch_base| branch_base.gains_by(tree))
            .map(|branch_base| (branch_base, tree.clone()));
    }

    /// Another trigger does not start from the remains of one that failed.
    pub(super) fn drop_work(&mut self) {
        (self.latest, self.kept, self.withheld) = Default::default();
    }

    pub(super) fn committed(&mut self, Commits { head, of_tasks, files }: Commits, tree: TreeId) {
        (self.committed, self.task_commits, self.files) = (Some((head, tree)), of_tasks, files);
    }

    /// The same work in another commit.
    pub(super) fn recommitted(&mut self, commits: Commits) {
        if let Some((_, tree)) = self.committed.take() {
            self.committed(commits, tree);
        }
    }

    pub(super) fn pushed_to(&mut self, branch: String, milestones: usize, is_unfinished: bool) {
        let Some((head, tree)) = self.committed.take() else { return };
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
        self.kept
            .as_ref()
            .filter(|(_, kept)| kept == tree)
            .map(|(branch_base, _)| branch_base)
            .or(self.branch_base.as_ref())
    }

    /// Our branch, if there is one, and the head on which the waiting commit stands.
    pub(super) fn onto(&self) -> Option<(String, CommitId)> {
        if self.needs_another {
            return None;
        }
        let branch_base = self.branch_base_of(&self.committed.as_ref()?.1)?;
        Some((self.pushed.as_ref()?.branch.clone(), branch_base.tip.clone()))
    }

    /// Leaves our branch as it is, and has the waiting commit start another.
    pub(super) fn step_aside(&mut self) {
        self.needs_another = true;
    }

    pub(super) fn refused(&mut self, trouble: Trouble) {
        self.push_trouble = Some(trouble);
    }

    pub(super) fn pushed_milestones(&self) -> usize {
        self.milestones
    }

    pub fn commit_of(&self, task: &TaskId) -> Option<&CommitId> {
        if self.committed.is_none() && self.pushed.is_some() { self.task_commits.get(task) } else { None }
    }

    /// The first few paths that differ from the base, and how many there are.
    pub fn files(&self) -> (&[String], usize) {
        (&self.files.0, self.files.1)
    }

    pub fn branch_base(&self) -> Option<&BranchBase> {
        self.branch_base.as_ref()
    }

    pub fn latest(&self) -> Option<&TreeId> {
        self.latest.as_ref()
    }

    pub fn kept(&self) -> Option<&TreeId> {
        self.kept.as_ref().map(|(_, tree)| tree)
    }

    /// The newest tree on the present branch base that breaks no rule.
    pub fn last_sound(&self) -> Option<&TreeId> {
        let branch_base = self.branch_base.as_ref()?;
        Some(self.kept.as_ref().filter(|(on, _)| on == branch_base).map_or(&branch_base.tree, |(_, tree)| tree))
    }

    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished
    }

    pub fn withheld(&self) -> &[Breach] {
        &self.withheld
    }

    /// A commit of the work that never reached the branch.
    pub fn unpushed(&self) -> Option<&CommitId> {
        self.committed.as_ref().map(|(commit, _)| commit)
    }

    /// What that commit's row of commits stands on.
    pub fn unpushed_from(&self) -> Option<&CommitId> {
        Some(&self.branch_base_of(&self.committed.as_ref()?.1)?.tip)
    }

    pub fn pushed(&self) -> Option<&Pushed> {
        self.pushed.as_ref()
    }

    /// What others have changed on the branch.
    pub fn others_paths(&self) -> &BTreeSet<String> {
        &self.others_paths
    }

    pub fn push_trouble(&self) -> Option<&Trouble> {
        self.push_trouble.as_ref()
    }
}
