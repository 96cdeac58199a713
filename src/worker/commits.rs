//! A commit for each finished task, and what the branch then holds.

use agent_build_analysis::brief::Base;
use agent_build_core::{ChangedFiles, CommitId, Commits, Milestone, TreeId};
use agent_build_report as report;
use anyhow::Result;

use crate::git::history::commits_between;
use crate::git::trees::tree_with_file_of;
use crate::git::{Mirror, merges, packs};

const MAX_FILES_NAMED: usize = 200;

/// What `milestone` did, on top of `head`. `None` when that is nothing, or conflicts and so is left to a later commit.
pub async fn replayed(mirror: &Mirror, base: &Base, milestone: &Milestone, head: &CommitId) -> Result<Option<TreeId>> {
    let (Milestone { from, to, .. }, tree) = (milestone, mirror.tree_of(head).await?);
    if tree == *from {
        return Ok(Some(to.clone()));
    }
    // Trees on a base that was left long ago may have been pruned.
    if !(packs::has(mirror, &from.0).await && packs::has(mirror, &to.0).await) {
        return Ok(None);
    }
    let merged = merges::merge_trees(mirror, from, to, &tree).await?;
    let merged = match merged.conflicts.as_slice() {
        [] => merged.tree,
        // Only the task's status has to wait for a later commit.
        [path] if base.is_plan_file(path) => tree_with_file_of(mirror, &merged.tree, path, &tree).await?,
        _ => return Ok(None),
    };
    Ok(Some(merged).filter(|merged| *merged != tree))
}

/// Read from the commits themselves, since signing gives them other ids.
pub async fn describe(mirror: &Mirror, base: &Base, head: CommitId, has_tasks: bool) -> Result<Commits> {
    if !has_tasks {
        return Ok(Commits { head, of_tasks: Default::default(), files: Default::default() });
    }
    let commits = commits_between(mirror, &base.commit, &head).await?.into_iter();
    let of_tasks = commits.filter_map(|commit| Some((report::task_of(&commit.message)?, commit.id))).collect();
    let changes = mirror.changes(&base.tree, &mirror.tree_of(&head).await?).await?;
    let named = changes.iter().take(MAX_FILES_NAMED).map(|change| change.path.clone()).collect();
    Ok(Commits { head, of_tasks, files: ChangedFiles { first_few: named, count: changes.len() } })
}
