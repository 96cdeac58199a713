//! Brings the base and people's commits in, and moves the work onto them.

use std::collections::BTreeSet;

use agent_build_analysis::brief::{Base, Confinement, Mode};
use agent_build_analysis::spec::plan::Format;
use agent_build_core::{Approval, BranchBase, Build, CommitId, Diagnosis, Outcome, Pushed, Sync, Synced, Work};
use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::base::{describe_base, find_base, move_base};
use super::build_runner::BuildRunner;
use super::conventions::are_from_template;
use super::plan::{read_plan, with_plan_resolved};
use super::red_base::Health;
use super::snapshot::conflict_markers;
use super::source::Source;
use super::uploads::gather_uploads;
use super::{artifacts, given_pull, plan, red_base};
use crate::git::{Merged, Mirror, merges, packs};
use crate::step_error::StepError;

const MAX_OTHERS_PATHS: usize = 200;

/// `None` when it was interrupted.
pub async fn sync(
    runner: &BuildRunner<'_>,
    build: &Build,
    sync: &Sync,
    interrupt: &CancellationToken,
) -> Result<Option<Outcome>, StepError> {
    let (mirror, frozen) = (runner.mirror().await?, runner.frozen_base());
    // A branch stays with the base that it was made for, or else with the one that its pull request points at.
    let bound = if sync.keeps_settings || sync.branch.is_some() { frozen.as_deref() } else { None };
    let target = runner.host.target_of(build.pull()).await?;
    let targeted = if target.is_some() { bound } else { None };
    let targeted = targeted.map(|base| Base { branch: target, is_default: false, ..base.clone() });
    let newest = match (&runner.request.pull, targeted.as_ref().or(bound)) {
        (Some(pull), None) => given_pull::find_source(runner, pull).await?,
        (_, bound) => find_base(runner.host.repository(), mirror, &runner.policy, bound).await?,
    };
    let head = match &sync.branch {
        Some(pushed) => runner.host.repository().fetch_branch(mirror, &pushed.branch).await?,
        None => None,
    };
    let (commit, merges) = choose_base(mirror, head.as_ref(), &newest.commit, sync.takes_base).await?;
    let tip = head.clone().unwrap_or_else(|| commit.clone());
    let source = Source { commit, ..newest };
    let base = match frozen {
        Some(frozen) if sync.keeps_settings => move_base(runner.host.repository(), mirror, &frozen, source).await?,
        frozen => {
            // People may mend a task before a retry. Only JSON has ids by which to know it again.
            let has_ids =
                |base: &Base| base.plan_file().is_some_and(|file| Format::of(&file.path) == Some(Format::Json));
            let plan = match frozen.filter(|frozen| build.pull().is_some() || !has_ids(frozen)) {
                Some(frozen) => frozen.plan.clone(),
                None => read_plan(&runner.request, mirror, &mirror.tree_of(&source.commit).await?).await?,
            };
            let Some(base) = describe(runner, build, Source { plan, ..source }, interrupt).await? else {
                return Ok(None);
            };
            Base { uploads: gather_uploads(runner, build).await?, ..base }
        }
    };
    if sync.minds_red_base {
        match red_base::look_at_base(runner, build, &base, interrupt).await? {
            Health::Fit => {}
            Health::Red(red) => return Ok(Some(Outcome::Held(red))),
            Health::Interrupted => return Ok(None),
        }
    }

    let Merged { tree, conflicts } = match &merges {
        Some(merged) => merges::merge(mirror, &tip, merged).await?,
        None if head.is_none() => Merged { tree: base.tree.clone(), conflicts: Vec::new() },
        None => Merged { tree: mirror.tree_of(&tip).await?, conflicts: Vec::new() },
    };
    let mut branch_base = BranchBase { base: base.tree.clone(), tip, merges, tree, conflicts };
    let is_branch_gone = sync.branch.is_some() && head.is_none();
    let mut finished = None;
    if let Some((work, tree)) = sync.work.clone().zip(sync.finished.clone()) {
        let mut branch_base = branch_base.clone();
        let moved = move_work(mirror, Some(&Work { tree, ..work }), &[], &mut branch_base, is_branch_gone).await?;
        let moved = with_plan_resolved(runner, mirror, (&base, &branch_base), build, moved, None).await?;
        finished = moved.conflicts.is_empty().then_some(moved.tree);
    }
    let moved = move_work(mirror, sync.work.as_ref(), &sync.unresolved, &mut branch_base, is_branch_gone).await?;
    let claim = build.newest_plan().and_then(|plan| plan.claim());
    let Merged { tree: work, conflicts } =
        with_plan_resolved(runner, mirror, (&base, &branch_base), build, moved, claim.as_ref()).await?;
    let others_paths = match sync.branch.as_ref().zip(head.as_ref()) {
        Some((ours, head)) if ours.head != *head => others_paths(mirror, ours, head, &base.commit).await?,
        _ => Vec::new(),
    };
    let keeps_patch = match &sync.approved {
        // What was approved long ago may have been pruned, and is then reviewed again.
        Some(Approval { base: from, tree: to }) if others_paths.is_empty() => {
            merges::is_same_patch(mirror, (from, to), (&branch_base.base, &work)).await.unwrap_or(false)
        }
        _ => false,
    };
    let synced = Synced {
        branch_base,
        work,
        conflicts,
        keeps_patch,
        has_branch: head.is_some(),
        others_paths,
        limits: base.config.limits(),
        feature: base.config.feature(),
        finished,
        outline: base.plan.as_ref().map(|plan| plan.outline.clone()),
        criteria: base.plan.as_ref().map(|plan| plan.criteria.clone()).unwrap_or_default(),
        has_stock_criteria: build.attempt().is_none()
            && are_from_template(mirror, &base.tree, &build.spec().criteria).await?,
    };
    let is_unmoved =
        sync.keeps_settings && sync.work.as_ref().is_some_and(|work| work.branch_base == synced.branch_base);
    if !is_unmoved {
        keep_synced(runner, mirror, &base, &synced).await?;
    }
    runner.adopt_base(base);
    Ok(Some(Outcome::Synced(Box::new(synced))))
}

/// `None` when it was interrupted.
async fn describe(
    runner: &BuildRunner<'_>,
    build: &Build,
    source: Source,
    interrupt: &CancellationToken,
) -> Result<Option<Base>, StepError> {
    if let Some(pull) = &runner.request.pull {
        return Box::pin(given_pull::describe(runner, build, pull, source, interrupt)).await;
    }
    let base = describe_base(runner.host.repository(), runner.mirror().await?, &runner.policy, source).await?;
    Ok(Some(if runner.request.mode == Some(Mode::Replay) {
        Base { confinement: Confinement::Replay, ..base }
    } else {
        base
    }))
}

async fn keep_synced(runner: &BuildRunner<'_>, mirror: &Mirror, base: &Base, synced: &Synced) -> Result<(), StepError> {
    let mut ids = vec![&synced.branch_base.tip.0, &synced.branch_base.tree.0, &synced.work.0];
    ids.extend(synced.finished.iter().map(|tree| &tree.0));
    ids.retain(|id| ![&base.commit.0, &base.tree.0].contains(id));
    ids.dedup();
    for id in ids {
        artifacts::keep_objects(runner, mirror, base, id).await?;
    }
    plan::discard_copy(runner).await
}

/// What differs at `head` both from our last push and from the base, which people may have merged in themselves.
async fn others_paths(mirror: &Mirror, ours: &Pushed, head: &CommitId, base: &CommitId) -> Result<Vec<String>> {
    let (tree, fork) = (mirror.tree_of(head).await?, merges::fork_point(mirror, head, base).await?);
    let base = mirror.tree_of(fork.as_ref().unwrap_or(base)).await?;
    let mut paths: BTreeSet<String> =
        mirror.changes(&base, &tree).await?.into_iter().map(|change| change.path).collect();
    // After a forced push, ours may be gone for good.
    if packs::has(mirror, &ours.tree.0).await {
        let since: BTreeSet<String> =
            mirror.changes(&ours.tree, &tree).await?.into_iter().map(|change| change.path).collect();
        paths.retain(|path| since.contains(path));
    }
    Ok(paths.into_iter().take(MAX_OTHERS_PATHS).collect())
}

/// The commit of the base to measure from, and the same again if it has yet to be merged into the branch at `head`.
async fn choose_base(
    mirror: &Mirror,
    head: Option<&CommitId>,
    newest: &CommitId,
    takes_base: bool,
) -> Result<(CommitId, Option<CommitId>), StepError> {
    let Some(head) = head else { return Ok((newest.clone(), None)) };
    match merges::fork_point(mirror, head, newest).await? {
        Some(fork) if fork == *newest || !takes_base => Ok((fork, None)),
        Some(_) => Ok((newest.clone(), Some(newest.clone()))),
        None => {
            let remedy = "The history of one of them was rewritten, so the work has to start over.";
            Err(Diagnosis::new("The branch and its base have no commit in common.", remedy).into())
        }
    }
}

/// The work on its new branch base, with the conflicts that are still to be resolved. `branch_base` notes all that there were.
async fn move_work(
    mirror: &Mirror,
    work: Option<&Work>,
    unresolved: &[String],
    branch_base: &mut BranchBase,
    is_branch_gone: bool,
) -> Result<Merged> {
    let untouched = Merged { tree: branch_base.tree.clone(), conflicts: branch_base.conflicts.clone() };
    let Some(Work { branch_base: old, tree: work }) = work else { return Ok(untouched) };
    let from = if is_branch_gone { &old.base } else { &old.tree };
    if work == from || !(packs::has(mirror, &work.0).await && packs::has(mirror, &from.0).await) {
        return Ok(untouched);
    }
    let mut moved = if *from == branch_base.tree {
        Merged { tree: work.clone(), conflicts: Vec::new() }
    } else {
        merges::merge_trees(mirror, from, work, &branch_base.tree).await?
    };
    moved.conflicts.extend_from_slice(unresolved);
    if !branch_base.conflicts.is_empty() {
        let touched = mirror.changes(&branch_base.tree, &moved.tree).await?;
        let is_untouched = |path: &String| touched.iter().all(|one| one.path != *path);
        moved.conflicts.extend(untouched.conflicts.into_iter().filter(is_untouched));
    }
    branch_base.conflicts.extend(old.conflicts.iter().chain(&moved.conflicts).cloned());
    branch_base.conflicts.sort();
    branch_base.conflicts.dedup();
    // The work may have changed only another part of such a file, or have stopped before it was resolved.
    let marked = conflict_markers(mirror, &moved.tree, &branch_base.conflicts).await?;
    moved.conflicts.extend(marked.into_iter().map(|breach| breach.path));
    moved.conflicts.sort();
    moved.conflicts.dedup();
    Ok(moved)
}
