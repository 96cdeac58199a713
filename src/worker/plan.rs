//! The plan's file: read from the base, and kept in line with the store.

use std::collections::BTreeMap;

use agent_build_analysis::brief::plan_document::{PlanDocument, PlanFile};
use agent_build_analysis::brief::{Base, Request};
use agent_build_analysis::spec::plan;
use agent_build_core::{BranchBase, Build, Stop, TreeId, WorkStatus};
use anyhow::Result;

use super::artifacts;
use super::build_runner::BuildRunner;
use crate::checks::CheckRunner;
use crate::git::trees::{tree_with_file, tree_with_file_of};
use crate::git::{Merged, Mirror};
use crate::step_error::StepError;
use crate::store::Artifact;

/// A plan that `run` was given comes first, then one that the body names, then sub-issues.
pub async fn read_plan(request: &Request, mirror: &Mirror, tree: &TreeId) -> Result<Option<PlanDocument>, StepError> {
    let unreadable = |problem| StepError::Stop(Stop::BadPlan { problem });
    let is_given = request.plan.as_ref().is_some_and(|plan| plan.file().is_some()) || request.is_pick();
    let named = if is_given { None } else { plan::named_in(&request.body).map_err(unreadable)? };
    let Some(path) = named else { return Ok(request.plan.clone()) };
    // Such as `Plan: Free/Pro` in a bug report.
    let may_be_prose = plan::Format::of(&path).is_none() && !path.starts_with(".specs/");
    if may_be_prose && files_of_plan(&path, mirror, tree).await?.is_empty() {
        return Ok(request.plan.clone());
    }
    read_plan_at(&path, mirror, tree).await?.map(Some).map_err(unreadable)
}

/// The inner error is the cause, for people.
pub async fn read_plan_at(path: &str, mirror: &Mirror, tree: &TreeId) -> Result<Result<PlanDocument, String>> {
    Ok(PlanDocument::read(path, &files_of_plan(path, mirror, tree).await?, true))
}

async fn files_of_plan(path: &str, mirror: &Mirror, tree: &TreeId) -> Result<BTreeMap<String, Vec<u8>>> {
    let wanted = PlanDocument::wanted(path);
    mirror.files(tree, &wanted.iter().map(String::as_str).filter(|path| !path.contains('\n')).collect::<Vec<_>>()).await
}

pub async fn settle(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    build: &Build,
    tree: &TreeId,
) -> Result<TreeId, StepError> {
    let tree = with_statuses(runner, check_runner, build, tree, None).await?;
    artifacts::keep_objects(runner, &check_runner.mirror, &check_runner.base, &tree.0).await?;
    discard_copy(runner).await?;
    Ok(tree)
}

/// The implementer's next turn gets a new copy, and its session is laid into that.
pub async fn discard_copy(runner: &BuildRunner<'_>) -> Result<(), StepError> {
    for stale in [Artifact::CopyName, Artifact::Draft] {
        runner.services.store.artifacts().keep(runner.lease, stale, "").await?;
    }
    Ok(())
}

/// `tree` with the plan's file as the store has it, whatever an agent did to that.
pub async fn with_statuses(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    build: &Build,
    tree: &TreeId,
    claim: Option<&WorkStatus>,
) -> Result<TreeId> {
    match &check_runner.branch_base {
        Some(branch_base) => {
            write_statuses(runner, &check_runner.mirror, (&check_runner.base, branch_base), build, tree, claim).await
        }
        None => Ok(tree.clone()),
    }
}

/// The plan's file is ours to write, so no agent is paid to resolve a conflict in it.
pub async fn with_plan_resolved(
    runner: &BuildRunner<'_>,
    mirror: &Mirror,
    (base, branch_base): (&Base, &BranchBase),
    build: &Build,
    Merged { tree, mut conflicts }: Merged,
    claim: Option<&WorkStatus>,
) -> Result<Merged> {
    if build.newest_plan().is_none() || !conflicts.iter().any(|path| base.is_plan_file(path)) {
        return Ok(Merged { tree, conflicts });
    }
    conflicts.retain(|path| !base.is_plan_file(path));
    Ok(Merged { tree: write_statuses(runner, mirror, (base, branch_base), build, &tree, claim).await?, conflicts })
}

async fn write_statuses(
    runner: &BuildRunner<'_>,
    mirror: &Mirror,
    (base, branch_base): (&Base, &BranchBase),
    build: &Build,
    tree: &TreeId,
    claim: Option<&WorkStatus>,
) -> Result<TreeId> {
    let (Some(file), Some(plan)) = (base.plan_file(), build.newest_plan()) else {
        return Ok(tree.clone());
    };
    let is_torn = branch_base.conflicts.contains(&file.path);
    let source = if is_torn { &branch_base.base } else { &branch_base.tree };
    if build.pull().is_some() && !is_torn {
        return tree_with_file_of(mirror, tree, &file.path, source).await;
    }
    let PlanFile { path, text: frozen, .. } = file;
    // A checkout's plan may have edits that are not committed.
    let is_given = runner.request.plan.as_ref().and_then(PlanDocument::file) == Some(file);
    let newest = if is_given { None } else { mirror.files(source, &[path]).await?.remove(path) };
    let write = |text: &str| plan::write_back(path, text, &plan.written(claim), plan.redefinitions);
    let written = newest.and_then(|bytes| write(str::from_utf8(&bytes).ok()?).ok());
    let text = written.map_or_else(|| write(frozen), Ok).map_err(anyhow::Error::msg)?;
    tree_with_file(mirror, tree, path, text).await
}
