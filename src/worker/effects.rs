//! Performs the step that the core asks for.

use agent_build_core::{Build, Check, Extent, GitStep, Job, Outcome, Publish, Report, Step, Stop, TurnResult};
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use super::check_step::{keep_traffic, run_check};
use super::deliver::{explain_refusal, sign_if_refused};
use super::turn::take_turn;
use super::{deliver, plan, repair, sync};
use crate::checks::gate::is_red_as_on_base;
use crate::step_error::StepError;

/// An agent's turn ends early at `interrupt`, with its work kept; a check is given up, and gives `None`.
pub async fn perform(
    runner: &BuildRunner<'_>,
    build: &Build,
    step: &Step,
    interrupt: &CancellationToken,
) -> Result<Option<Outcome>, StepError> {
    let perform = || Box::pin(perform_once(runner, build, step, interrupt));
    match perform().await {
        Err(error) if repair::has_new_mirror(runner, &error, interrupt).await => perform().await,
        performed => performed,
    }
}

async fn perform_once(
    runner: &BuildRunner<'_>,
    build: &Build,
    step: &Step,
    interrupt: &CancellationToken,
) -> Result<Option<Outcome>, StepError> {
    Ok(Some(match step {
        Step::Screen { minds_rivals } => Outcome::Screened(runner.host.screen(&runner.request, *minds_rivals).await?),
        Step::Git(GitStep::Sync(sync)) => return Box::pin(sync::sync(runner, build, sync, interrupt)).await,
        Step::Git(GitStep::Settle(tree)) => {
            Outcome::Settled(plan::settle(runner, &runner.check_runner(build).await?, build, tree).await?)
        }
        Step::Git(GitStep::Commit { branch_base, tree, milestones, proposed_commits }) => {
            let head = deliver::commit(runner, build, branch_base, milestones, (tree, proposed_commits)).await?;
            Outcome::Committed(deliver::describe(runner, build, head).await?)
        }
        Step::Agent(turn) => {
            if let (Job::Judge { finding, unmet, .. }, None) = (&turn.job, &turn.retry)
                && let Some(ruling) = runner.host.rule(&runner.view(build).await?, finding, unmet).await?
            {
                return Ok(Some(Outcome::Turn { work: None, result: TurnResult::Report(Report::Ruling(ruling)) }));
            }
            let mut check_runner = runner.check_runner(build).await?;
            if let Some(tree) = turn.job.tree() {
                match interrupt.run_until_cancelled(check_runner.use_tools_of(tree)).await {
                    None => return Ok(None),
                    // With the base's tools, an agent can still correct a version that is not to be had.
                    Some(Ok(()) | Err(StepError::Stop(_))) => {}
                    Some(Err(error)) => return Err(error),
                }
            }
            let outcome = take_turn(runner, &check_runner, build, turn, interrupt).await;
            keep_traffic(runner, &check_runner).await?;
            outcome?
        }
        Step::Check(check) => {
            // It may have tools to download.
            let Some(check_runner) = interrupt.run_until_cancelled(runner.check_runner(build)).await else {
                return Ok(None);
            };
            let mut check_runner = check_runner?;
            let may_ask = runner.request.change.is_none() && !check_runner.base.gate.environment.inputs.is_empty();
            let Some(evidence) = run_check(runner, &mut check_runner, build, check, interrupt).await.transpose() else {
                return Ok(None);
            };
            // A plan's gate is often red by design until its last task, which the redefiner may yet add.
            let is_planned = build.newest_plan().is_some_and(|plan| plan.is_planned());
            let evidence = match evidence {
                Err(StepError::BaseCannotRun { cause, .. }) if may_ask => {
                    return Ok(Some(Outcome::BaseCannotRun(cause)));
                }
                evidence => evidence?,
            };
            match (check, evidence) {
                (Check::Baseline, baseline) => {
                    runner.adopt_base(check_runner.base.as_ref().clone());
                    Outcome::Checked(baseline)
                }
                (Check::Gate { extent: Extent::Whole, .. }, gate)
                    if !is_planned && is_red_as_on_base(&check_runner, &gate).await? =>
                {
                    Outcome::Stopped(Stop::RedAsOnBase(gate))
                }
                (_, evidence) => Outcome::Checked(evidence),
            }
        }
        Step::Publish(publish) => match write_to_host(runner, build, publish).await {
            Err(error) => {
                let error = explain_refusal(runner, build, error).await?;
                match sign_if_refused(runner, build, publish, error).await {
                    Ok(signed) => Outcome::Committed(deliver::describe(runner, build, signed).await?),
                    Err(StepError::HeadStays(diagnosis)) => Outcome::HeadStays(diagnosis),
                    Err(error) => return Err(error),
                }
            }
            Ok(outcome) => outcome,
        },
        Step::Wait(_) => Outcome::Woke,
        Step::Abort(stop) => Outcome::Stopped(stop.clone()),
    }))
}

async fn write_to_host(runner: &BuildRunner<'_>, build: &Build, publish: &Publish) -> Result<Outcome, StepError> {
    Ok(match publish {
        Publish::Branch { commit, onto: None } => Outcome::Pushed {
            branch: runner.host.push(runner.mirror().await?, commit, &runner.request.branch()).await?,
        },
        Publish::Branch { commit, onto: Some((branch, from)) } => {
            let is_pushed = runner.host.advance(runner.mirror().await?, commit, (branch, from), build).await?;
            if is_pushed { Outcome::Pushed { branch: branch.clone() } } else { Outcome::Overtaken }
        }
        Publish::PullRequest => Outcome::Published(runner.host.deliver(&runner.view(build).await?).await?),
        Publish::Stop => {
            runner.host.announce_stop(&runner.view(build).await?).await.map(|()| Outcome::Published(None))?
        }
        Publish::Pick => {
            runner.host.announce_pick(&runner.view(build).await?).await.map(|()| Outcome::Published(None))?
        }
        Publish::Notices => {
            runner.host.show_notices(&runner.view(build).await?).await.map(|()| Outcome::Published(None))?
        }
    })
}
