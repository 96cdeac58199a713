//! The base of a build on someone's pull request. Nothing on its branch is merged, so settings and hosts are its target's.

use std::sync::Arc;

use agent_build_analysis::brief::{Base, Confinement, GivenChange, GivenPull};
use agent_build_core::{Build, Check, Diagnosis};
use tokio_util::sync::CancellationToken;

use super::base::{describe_base, find_branch, move_base};
use super::build_runner::BuildRunner;
use super::check_step::run_check;
use super::source::Source;
use crate::config::SandboxKind;
use crate::git::merges;
use crate::step_error::StepError;

/// For a proof, where the head left its target. For a fix, the pull request's branch.
pub async fn find_source(runner: &BuildRunner<'_>, pull: &GivenPull) -> Result<Source, StepError> {
    let Some(change) = &runner.request.change else { return branch(runner, &pull.branch).await };
    let target = branch(runner, &pull.target).await?;
    match merges::fork_point(runner.mirror().await?, &change.commit, &target.commit).await? {
        Some(commit) if commit != change.commit => Ok(Source { commit, ..target }),
        _ => {
            let problem = "The pull request is merged already, or shares no history with its target.";
            Err(Diagnosis::new(problem, "In a checkout, `agent-build prove REV --base REV` takes any two commits.")
                .into())
        }
    }
}

/// `None` when it was interrupted.
pub async fn describe(
    runner: &BuildRunner<'_>,
    build: &Build,
    pull: &GivenPull,
    source: Source,
    interrupt: &CancellationToken,
) -> Result<Option<Base>, StepError> {
    let (repository, mirror) = (runner.host.repository(), runner.mirror().await?);
    let target = describe_base(repository, mirror, &runner.policy, branch(runner, &pull.target).await?).await?;
    let Some(change) = &runner.request.change else { return to_fix(runner, build, target, source, interrupt).await };
    let base = move_base(repository, mirror, &target, source).await?;
    if pull.is_fork { for_fork(runner, base, change).await.map(Some) } else { Ok(Some(base)) }
}

async fn branch(runner: &BuildRunner<'_>, name: &str) -> Result<Source, StepError> {
    let found = find_branch(runner.host.repository(), runner.mirror().await?, &runner.policy, name).await?;
    let gone =
        || Diagnosis::new(format!("The branch `{name}` is gone."), "Restore it, or ask on another pull request.");
    Ok(found.ok_or_else(gone)?)
}

async fn for_fork(runner: &BuildRunner<'_>, base: Base, change: &GivenChange) -> Result<Base, StepError> {
    let own_branch = "Read the change, push it to a branch of this repository, and prove that.";
    if runner.policy.sandbox.kind == SandboxKind::None {
        return Err(Diagnosis::new("A fork's code is never run with `sandbox.kind: none`.", own_branch).into());
    }
    // It could name any private repository that our token opens.
    let changes = runner.mirror().await?.changes(&base.tree, &change.tree).await?;
    if changes.iter().any(|change| change.is_submodule() || change.path == ".gitmodules") {
        return Err(Diagnosis::new("A fork's change of submodules is not fetched.", own_branch).into());
    }
    Ok(Base { confinement: Confinement::Fork, ..base })
}

/// The target's gate is run first, since only that shows which checks it has and which hosts it needs.
async fn to_fix(
    runner: &BuildRunner<'_>,
    build: &Build,
    target: Base,
    source: Source,
    interrupt: &CancellationToken,
) -> Result<Option<Base>, StepError> {
    let mut check_runner = runner.check_runner_on(Arc::new(target)).await?;
    let Some(baseline) = run_check(runner, &mut check_runner, build, &Check::Baseline, interrupt).await? else {
        return Ok(None);
    };
    let hosts = check_runner.gate_record(&baseline).await?.hosts;
    let (is_default, plan) = (source.is_default, source.plan.clone());
    let mut base = move_base(runner.host.repository(), runner.mirror().await?, &check_runner.base, source).await?;
    base.gate.environment.hold_fast();
    Ok(Some(Base { confinement: Confinement::Branch(hosts), is_default, plan, ..base }))
}
