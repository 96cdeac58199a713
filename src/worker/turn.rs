//! One turn of an agent: its copy of the repository, its prompt, its session and the tree that it leaves.

use agent_build_core::{Build, Job, Outcome, Report, Role, Snapshot, TreeId, Turn, TurnResult, WorkReport};
use tokio_util::sync::CancellationToken;

use super::artifacts::{seat, session_files};
use super::build_runner::BuildRunner;
use super::fault::is_disk_full;
use super::gate::broken_environment;
use super::launch::Program;
use super::sessions::SessionTurn;
use super::{CheckRunner, Fault};
use crate::git::GitError;
use crate::sandbox::Space;
use crate::store::Artifact;

const ROOM_POLL: std::time::Duration = std::time::Duration::from_secs(2);

/// Where the implementer's copy is, in the build's directory.
pub const COPIES: &str = "implementer";

impl BuildRunner<'_> {
    pub async fn take_turn(
        &self,
        check_runner: &CheckRunner<'_>,
        build: &Build,
        turn: &Turn,
        interrupt: &CancellationToken,
    ) -> Result<Outcome, Fault> {
        let untouched = |result| Ok(Outcome::Turn { work: None, result });
        // A reviewer that is missing should be found out before the implementer is paid.
        for role in Role::ALL {
            Program::locate(&self.policy.agent(role), role)?;
        }
        if let Some(halt) = self.over_budget(turn).await? {
            return untouched(halt);
        }
        let seat = seat(turn);
        let Some(space) = interrupt.run_until_cancelled(self.copy_for(check_runner, &turn.job, &seat)).await else {
            return untouched(TurnResult::Interrupted);
        };
        let (space, prompt) = (space?, self.prompt(check_runner, build, turn).await?);
        let tree = turn.job.works_on();
        let over = CancellationToken::new();
        let converse = async {
            let _over = over.drop_guard_ref();
            self.converse(check_runner, &space, turn, &prompt, interrupt).await
        };
        let (session_turn, ()) =
            tokio::join!(converse, self.keep_checkpoints(check_runner, &space, &seat, tree, &over));
        let session_turn = session_turn?;
        let is_unanswered = session_turn.is_unanswered();
        let SessionTurn { mut result, was_heard } = session_turn;
        match &mut result {
            TurnResult::Report(Report::Work(work_report)) => {
                // Such a test would be run with the gate, where the application is not started.
                let journey = check_runner.base.gate.journey.as_ref().filter(|journey| !journey.app().is_empty());
                work_report.coverage.tests.retain(|test| journey.is_none_or(|journey| !journey.holds(&test.path)));
                self.remember(check_runner, &work_report.insights).await;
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
            Some(tree) => self.keep_work(check_runner, &space, (build, turn, tree), result, interrupt).await?,
            None => Outcome::Turn { work: None, result },
        };
        if is_unanswered {
            // The next try starts from the session as it was stored before this one.
            if tree.is_some() {
                self.discard_copy().await?;
            }
            return Ok(outcome);
        }
        // After the tree, so that a stored session never tells of edits that the stored tree lacks.
        let keep_session = async {
            let files = session_files(check_runner, &space).await?;
            let is_kept = files.is_some();
            self.keep_session(&seat, files).await?;
            if was_heard && is_kept { self.note_heard(turn, &prompt).await } else { Ok(()) }
        };
        if (tree.is_some() || is_unfinished)
            && let Err(fault) = keep_session.await
        {
            tracing::warn!("the session is kept on this machine only: {fault:?}");
        }
        Ok(outcome)
    }

    async fn keep_work(
        &self,
        check_runner: &CheckRunner<'_>,
        space: &Space,
        (build, turn, before): (&Build, &Turn, &TreeId),
        result: TurnResult,
        interrupt: &CancellationToken,
    ) -> Result<Outcome, Fault> {
        // The result was paid for, so it is worth waiting with.
        while check_runner.ensure_room().is_err() && !interrupt.is_cancelled() {
            tokio::time::sleep(ROOM_POLL).await;
        }
        match self.take_work(check_runner, space, (build, turn, before), &result).await {
            Ok(work) => {
                self.keep_objects(&check_runner.mirror, &check_runner.base, &work.tree.0).await?;
                self.keep_draft(&work.tree, Vec::new()).await?;
                Ok(match self.keep_rest(check_runner, build, &work).await? {
                    Some(rest) => Outcome::Breached { work, rest, result },
                    None => Outcome::Turn { work: Some(work), result },
                })
            }
            Err(error) if error.is::<GitError>() && !is_disk_full(&error) => {
                let failed = TurnResult::Failed(format!("git cannot store the work tree: {error:#}"));
                Ok(Outcome::Turn {
                    work: None,
                    result: if matches!(result, TurnResult::Report(_)) { failed } else { result },
                })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Of work that breaks a rule, what a stop may push. A pull request takes only what is approved.
    async fn keep_rest(
        &self,
        check_runner: &CheckRunner<'_>,
        build: &Build,
        work: &Snapshot,
    ) -> Result<Option<TreeId>, Fault> {
        if work.breaches.is_empty() || build.pull().is_some() {
            return Ok(None);
        }
        let Some(sound) = build.branch().last_sound() else { return Ok(None) };
        let Some(rest) = check_runner.rest_of(work, sound).await? else { return Ok(None) };
        self.keep_objects(&check_runner.mirror, &check_runner.base, &rest.0).await?;
        Ok(Some(rest))
    }

    async fn take_work(
        &self,
        check_runner: &CheckRunner<'_>,
        space: &Space,
        (build, turn, before): (&Build, &Turn, &TreeId),
        result: &TurnResult,
    ) -> anyhow::Result<Snapshot> {
        let work_report =
            if let TurnResult::Report(Report::Work(work_report)) = result { Some(&**work_report) } else { None };
        let Snapshot { tree, breaches: strays } =
            check_runner.snapshot(space, before, named_paths(build, work_report)).await?;
        // Statuses alone are no progress.
        if let (Some(assignment), Some(file)) = (&turn.assignment, check_runner.base.plan_file())
            && check_runner
                .mirror
                .changes(&assignment.start, &tree)
                .await?
                .iter()
                .all(|change| change.path == file.path)
        {
            let mut work = check_runner.vet(assignment.start.clone()).await?;
            work.breaches.extend(strays);
            return Ok(work);
        }
        let claim = match (&turn.job, work_report) {
            (Job::Implement { .. }, Some(report)) => Some(&report.status),
            _ => None,
        };
        let mut work = check_runner.vet(self.with_statuses(check_runner, build, &tree, claim).await?).await?;
        if let Some((assignment, side)) = turn.assignment.as_ref().zip(turn.side.as_ref()) {
            work.breaches.extend(check_runner.trespasses(side, &assignment.start, &work.tree).await?);
        }
        work.breaches.extend(strays);
        Ok(work)
    }

    async fn copy_for(&self, check_runner: &CheckRunner<'_>, job: &Job, seat: &str) -> Result<Space, Fault> {
        let space = match job {
            Job::WriteTests { tree, .. } | Job::Implement { tree, .. } => {
                return self.kept_copy(check_runner, tree, seat).await;
            }
            Job::Choose | Job::Shape { .. } => check_runner.bare_copy().await?,
            Job::Agree { red_first_check, .. } => check_runner.copy(&red_first_check.tree, None).await?.0,
            Job::Review { proof, .. } => check_runner.copy(proof.tree(), None).await?.0,
            Job::Judge { tree, .. } | Job::Plan { tree, .. } | Job::Steward { tree } => {
                check_runner.copy(tree, None).await?.0
            }
        };
        self.restore_session_files(check_runner, &space, seat).await?;
        Ok(space)
    }

    /// The implementer keeps one copy for all rounds. Where that is not to be had, it is made again from the store.
    async fn kept_copy(&self, check_runner: &CheckRunner<'_>, tree: &TreeId, seat: &str) -> Result<Space, Fault> {
        let (store, copies) = (&self.services.store, self.dir.join(COPIES));
        let kept = store.kept_text(self.lease.id, Artifact::CopyName).await?.map(|name| copies.join(name));
        if let Some(space) = kept.and_then(|dir| check_runner.sandbox.reopen(dir)) {
            return Ok(space);
        }
        self.clear(COPIES).await;
        let name = uuid::Uuid::new_v4().simple().to_string();
        let tree = self.draft(&check_runner.mirror).await?.unwrap_or_else(|| tree.clone());
        let (space, setup) = check_runner.copy(&tree, Some(Space::at(copies.join(&name))?)).await?;
        if let Some(trouble) = setup.runs.iter().find_map(broken_environment)
            && tree == check_runner.base.tree
        {
            return Err(trouble.into());
        }
        check_runner.note_set_up(&space, &tree).await?;
        self.restore_session_files(check_runner, &space, seat).await?;
        store.keep(self.lease, Artifact::CopyName, name).await?;
        Ok(space)
    }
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
