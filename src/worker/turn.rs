//! One turn of an agent: its copy of the repository, its prompt, its session and the tree that it leaves.

use std::path::Path;
use std::time::Duration;

use agent_build_analysis::brief::digest;
use agent_build_core::{Build, Job, Outcome, Report, Role, Snapshot, TreeId, Turn, TurnResult, WorkReport};
use tokio_util::sync::CancellationToken;

use super::artifacts::{conversation_name, keep_checkpoints, restore_session_files, session_files};
use super::build_runner::BuildRunner;
use super::launch::{Program, SessionTurn};
use super::snapshot::set_up::note_set_up;
use super::snapshot::snapshot;
use super::{account, artifacts, briefing, insights, plan, repair, sessions, snapshot};
use crate::checks::CheckRunner;
use crate::checks::gate::baseline::broken_environment;
use crate::checks::runner::copy::{bare_copy, copy};
use crate::checks::runner::prepared::COPIES;
use crate::git::GitError;
use crate::sandbox::Space;
use crate::step_error::{StepError, is_disk_full};
use crate::store::Artifact;

const ROOM_POLL: Duration = Duration::from_secs(2);

pub async fn take_turn(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    build: &Build,
    turn: &Turn,
    interrupt: &CancellationToken,
) -> Result<Outcome, StepError> {
    let untouched = |result| Ok(Outcome::Turn { work: None, result });
    // A reviewer that is missing should be found out before the implementer is paid.
    for role in Role::ALL {
        Program::locate(&runner.policy.agent(role), role)?;
    }
    if let Some(halt) = account::over_budget(runner, turn).await? {
        return untouched(halt);
    }
    let conversation_name = conversation_name(turn);
    let Some(space) =
        interrupt.run_until_cancelled(copy_for(runner, check_runner, &turn.job, &conversation_name)).await
    else {
        return untouched(TurnResult::Interrupted);
    };
    let (space, prompt) = (space?, briefing::prompt(runner, check_runner, build, turn).await?);
    let tree = turn.job.works_on();
    let over = CancellationToken::new();
    let converse = async {
        let _over = over.drop_guard_ref();
        sessions::converse(runner, check_runner, &space, turn, &prompt, interrupt).await
    };
    let (session_turn, ()) =
        tokio::join!(converse, keep_checkpoints(runner, check_runner, &space, &conversation_name, tree, &over));
    let session_turn = session_turn?;
    let is_unanswered = session_turn.is_unanswered();
    let SessionTurn { mut result, was_heard } = session_turn;
    match &mut result {
        TurnResult::Report(Report::Work(work_report)) => {
            // Such a test would be run with the gate, where the application is not started.
            let journey = check_runner.base.gate.journey.as_ref().filter(|journey| !journey.app().is_empty());
            work_report.coverage.tests.retain(|test| journey.is_none_or(|journey| !journey.holds(&test.path)));
            insights::remember(runner, check_runner, &work_report.insights).await;
        }
        TurnResult::Report(Report::Verdict(verdict)) => {
            for claim in &mut verdict.findings {
                claim.side =
                    check_runner.base.config.sides.as_ref().and_then(|sides| sides.of(&claim.path).next().cloned());
            }
        }
        _ => {}
    }
    let is_unfinished = matches!(result, TurnResult::Interrupted | TurnResult::Parked(_));
    let outcome = match tree {
        Some(tree) => keep_work(runner, check_runner, &space, (build, turn, tree), result, interrupt).await?,
        None => Outcome::Turn { work: None, result },
    };
    if is_unanswered {
        // The next try starts from the session as it was stored before this one.
        if tree.is_some() {
            plan::discard_copy(runner).await?;
        }
        return Ok(outcome);
    }
    // After the tree, so that a stored session never tells of edits that the stored tree lacks.
    let keep_session = async {
        let files = session_files(check_runner, &space).await?;
        let is_kept = files.is_some();
        artifacts::keep_session(runner, &conversation_name, files).await?;
        if was_heard && is_kept { sessions::note_heard(runner, turn, &prompt).await } else { Ok(()) }
    };
    if (tree.is_some() || is_unfinished)
        && let Err(error) = keep_session.await
    {
        tracing::warn!("the session is kept on this machine only: {error:?}");
    }
    Ok(outcome)
}

enum KeepError {
    Taking(anyhow::Error),
    Storing(StepError),
}

async fn keep_work(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    space: &Space,
    (build, turn, before): (&Build, &Turn, &TreeId),
    result: TurnResult,
    interrupt: &CancellationToken,
) -> Result<Outcome, StepError> {
    // The result was paid for, so it is worth waiting with.
    while runner.services.ensure_room().is_err() && !interrupt.is_cancelled() {
        tokio::time::sleep(ROOM_POLL).await;
    }
    let keep = async || {
        let work = Box::pin(take_work(runner, check_runner, space, (build, turn, before), &result)).await;
        let work = work.map_err(KeepError::Taking)?;
        let rest = store_work(runner, check_runner, build, &work).await.map_err(KeepError::Storing)?;
        Ok((work, rest))
    };
    let mut kept = keep().await;
    if kept.is_err() && repair::replace_if_damaged(runner, Duration::ZERO).await {
        runner.mirror().await?;
        kept = keep().await;
    }
    match kept {
        Ok((work, Some(rest))) => Ok(Outcome::Breached { work, rest, result }),
        Ok((work, None)) => Ok(Outcome::Turn { work: Some(work), result }),
        Err(KeepError::Taking(error)) if error.is::<GitError>() && !is_disk_full(&error) => {
            let failed = TurnResult::Failed(format!("git cannot store the work tree: {error:#}"));
            Ok(Outcome::Turn {
                work: None,
                result: if matches!(result, TurnResult::Report(_)) { failed } else { result },
            })
        }
        Err(KeepError::Taking(error)) => Err(error.into()),
        Err(KeepError::Storing(error)) => Err(error),
    }
}

/// Of work that breaks a rule, it also stores and gives what a stop may push.
async fn store_work(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    build: &Build,
    work: &Snapshot,
) -> Result<Option<TreeId>, StepError> {
    artifacts::keep_objects(runner, &check_runner.mirror, &check_runner.base, &work.tree.0).await?;
    artifacts::keep_draft(runner, &work.tree, Vec::new()).await?;
    // A pull request takes only what is approved.
    if work.breaches.is_empty() || build.pull().is_some() {
        return Ok(None);
    }
    let Some(sound) = build.branch().last_sound() else { return Ok(None) };
    let Some(rest) = snapshot::rest_of(check_runner, work, sound).await? else { return Ok(None) };
    artifacts::keep_objects(runner, &check_runner.mirror, &check_runner.base, &rest.0).await?;
    Ok(Some(rest))
}

async fn take_work(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    space: &Space,
    (build, turn, before): (&Build, &Turn, &TreeId),
    result: &TurnResult,
) -> anyhow::Result<Snapshot> {
    let work_report =
        if let TurnResult::Report(Report::Work(work_report)) = result { Some(&**work_report) } else { None };
    let Snapshot { tree, breaches: strays } =
        snapshot(check_runner, space, before, named_paths(build, work_report)).await?;
    // Statuses alone are no progress.
    if let (Some(assignment), Some(file)) = (&turn.assignment, check_runner.base.plan_file())
        && check_runner.mirror.changes(&assignment.start, &tree).await?.iter().all(|change| change.path == file.path)
    {
        let mut work = snapshot::vet(check_runner, assignment.start.clone()).await?;
        work.breaches.extend(strays);
        return Ok(work);
    }
    let claim = match (&turn.job, work_report) {
        (Job::Implement { .. }, Some(report)) => Some(&report.status),
        _ => None,
    };
    let mut work =
        snapshot::vet(check_runner, plan::with_statuses(runner, check_runner, build, &tree, claim).await?).await?;
    if let Some((assignment, side)) = turn.assignment.as_ref().zip(turn.side.as_ref()) {
        work.breaches.extend(snapshot::trespasses(check_runner, side, &assignment.start, &work.tree).await?);
    }
    work.breaches.extend(strays);
    Ok(work)
}

async fn copy_for(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    job: &Job,
    conversation_name: &str,
) -> Result<Space, StepError> {
    if let Job::WriteTests { tree, .. } | Job::Implement { tree, .. } = job {
        return kept_copy(runner, check_runner, tree, conversation_name).await;
    }
    let space = match job.tree() {
        Some(tree) => copy(check_runner, tree, None).await?.0,
        None => bare_copy(check_runner).await?,
    };
    restore_session_files(runner, check_runner, &space, conversation_name).await?;
    Ok(space)
}

/// The implementer keeps one copy for all rounds. Where that is not to be had, it is made again from the store.
async fn kept_copy(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    tree: &TreeId,
    conversation_name: &str,
) -> Result<Space, StepError> {
    let (store, copies) = (&runner.services.store, runner.dir.join(COPIES));
    // What set-up made with one version of a tool, such as a virtual environment, is of no use with another.
    let restated = &check_runner.provision.toolchain.restated;
    let tools = if restated.is_empty() { String::new() } else { digest(restated) };
    let kept = store.artifacts().kept_text(runner.lease.id, Artifact::CopyName).await?;
    let kept = kept.map(|name| copies.join(name)).filter(|dir| dir.extension().unwrap_or_default() == &*tools);
    if let Some(space) = kept.and_then(|dir| check_runner.sandbox.reopen(dir)) {
        return Ok(space);
    }
    runner.clear(COPIES).await;
    let name = Path::new(&uuid::Uuid::new_v4().simple().to_string()).with_extension(tools).display().to_string();
    let tree = artifacts::draft(runner, &check_runner.mirror).await?.unwrap_or_else(|| tree.clone());
    let (space, setup) = copy(check_runner, &tree, Some(Space::at(copies.join(&name))?)).await?;
    if let Some(diagnosis) = setup.runs.iter().find_map(broken_environment)
        && tree == check_runner.base.tree
    {
        return Err(diagnosis.into());
    }
    note_set_up(check_runner, &space, &tree).await?;
    restore_session_files(runner, check_runner, &space, conversation_name).await?;
    store.artifacts().keep(runner.lease, Artifact::CopyName, name).await?;
    Ok(space)
}

/// The paths that the implementer has put in commits so far, and those of the tests that it reports.
fn named_paths(build: &Build, work_report: Option<&WorkReport>) -> Vec<String> {
    let reported = work_report.into_iter().flat_map(|work_report| &work_report.proposed_commits);
    let proposed_commits =
        build.attempt().into_iter().flat_map(|attempt| attempt.plan.proposed_commits).chain(reported);
    let tests = work_report.into_iter().flat_map(|work_report| &work_report.coverage.tests).map(|test| &test.path);
    proposed_commits
        .flat_map(|proposed_commit| &proposed_commit.paths)
        .chain(tests)
        .map(|path| path.trim_start_matches("./").into())
        .collect()
}
