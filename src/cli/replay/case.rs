//! One commit: whether it can be graded, its build, and its grade.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use agent_build_analysis::brief::{Base, Checkout, Confinement, Mode, Origin, Request, digest};
use agent_build_core::money::{Spend, Usd};
use agent_build_core::{Cap, CommitId, Stop, TreeId};
use agent_build_report::replay::{Case, Replayed};
use agent_build_report::{self as report, View, terminal};
use anyhow::{Context, Result, anyhow};
use tokio_util::sync::CancellationToken;

use super::request::{Asked, Requests};
use crate::checks::CheckRunner;
use crate::checks::grading::Grader;
use crate::cli::foreground::{Foreground, Place};
use crate::git;
use crate::git::{Remote, Revisions};
use crate::sandbox::Space;
use crate::services::Services;
use crate::step_error::StepError;
use crate::worker::{Repository, read_base, viewing};

pub struct Replayer<'a> {
    pub services: &'a Services,
    pub checkout: &'a Checkout,
    pub requests: Requests<'a>,
    /// Names this replay among all others.
    pub run: &'a str,
    pub interrupt: CancellationToken,
}

pub enum Ending {
    Built(Box<Case>),
    /// With what was spent before that was known.
    Ungradable(String, Spend),
    OverBudget(Spend),
    /// Why it cannot go on for now, as a sentence.
    Left(String),
}

const INTERRUPTED: &str = "Interrupted.";

impl<'a> Replayer<'a> {
    pub async fn replay(&self, commit: &CommitId, subject: &str, allowance: Usd) -> Result<Ending> {
        let Some(parent) = git::local::find_commit(&self.checkout.dir, &format!("{commit}^")).await else {
            return Ok(Ending::Ungradable("it has no parent here".into(), Spend::default()));
        };
        let past = Checkout { head: parent, ..self.checkout.clone() };
        let scratch = Space::temporary(&self.services.settings.data_dir.join("scratch"))?;
        let (runner, grader) = match self.interrupt.run_until_cancelled(self.grader(&past, commit, scratch.dir())).await
        {
            None => return Ok(Ending::Left(INTERRUPTED.into())),
            Some(Ok(Ok(found))) => found,
            Some(Ok(Err(reason))) => return Ok(Ending::Ungradable(reason, Spend::default())),
            Some(Err(error)) => return ending_for(error),
        };
        let asked = self.requests.of(&Revisions(self.checkout).message_of(commit).await).await;
        let view = match Box::pin(self.build(&past, commit, &asked, allowance)).await? {
            Ok(view) => view,
            Err(ending) => return Ok(ending),
        };
        let request = format!("{}\n{}", view.request.title, view.request.body);
        let grading =
            async { Ok((self.grade(&runner, &grader, &view).await?, grader.unstated_names(&runner, &request).await?)) };
        let (outcome, unstated_names) = match self.interrupt.run_until_cancelled(grading).await {
            None => return Ok(Ending::Left(INTERRUPTED.into())),
            Some(Ok(graded)) => graded,
            Some(Err(StepError::Stop(Stop::Environment(diagnosis)))) => {
                let cause = terminal::line(&diagnosis.output.unwrap_or(diagnosis.problem));
                return Ok(Ending::Ungradable(format!("it was built, but grading failed: {cause}"), spend_of(&view)));
            }
            Some(Err(error)) => return ending_for(error),
        };
        let spend = spend_of(&view);
        let warnings: BTreeSet<String> = view.flags().into_iter().map(|flag| flag.kind).collect();
        Ok(Ending::Built(Box::new(Case {
            commit: commit.clone(),
            subject: subject.into(),
            outcome,
            reason: view.build.reason(),
            issue: asked.issue,
            rounds: view.build.attempt().map_or(0, |attempt| attempt.rounds.len()),
            cost_usd: (spend.unpriced_tokens == 0).then_some(spend.cost_usd),
            ms: view.totals.iter().map(|total| total.millis).sum(),
            warnings: warnings.into_iter().collect(),
            unstated_names,
            spend,
        })))
    }

    /// In the checkout's own mirror and caches, which no agent of a replay sees.
    async fn grader(
        &self,
        past: &Checkout,
        commit: &CommitId,
        scratch: &Path,
    ) -> Result<Result<(CheckRunner<'a>, Grader), String>, StepError> {
        let (origin, policy) = (Origin::Local(past.clone()), self.services.settings.policy(&past.name).for_replay());
        let (mirror, _in_use) = self.services.mirror(&origin.key()).await?;
        past.fetch_commit(&mirror, commit).await?;
        let base = Base { confinement: Confinement::Replay, ..read_base(past, &mirror, &policy).await? };
        let mut runner = CheckRunner::new(self.services, &origin, Arc::new(base), scratch.into()).await?;
        let grader = Box::pin(Grader::new(&mut runner, &mirror.tree_of(commit).await?)).await?;
        Ok(grader.map(|grader| (runner, grader)).map_err(|reason| reason.to_string()))
    }

    /// One that has ended is not built again.
    async fn build(
        &self,
        past: &Checkout,
        commit: &CommitId,
        asked: &Asked,
        allowance: Usd,
    ) -> Result<Result<View, Ending>> {
        let (services, subject) = (self.services, digest(&(self.run, commit)));
        // Nothing is at that path. It gives the build a mirror and caches that have never held any other commit.
        let origin =
            Origin::Local(Checkout { dir: services.settings.data_dir.join("replays").join(&subject), ..past.clone() });
        match services.store.lookup().latest_build(&origin.key(), &subject).await? {
            Some(row) if row.is_settled => {
                return Ok(Ok(viewing::view(services, row.id, row.request, row.base.map(Arc::new), row.build).await?));
            }
            None if allowance == Usd(0) => return Ok(Err(Ending::OverBudget(Spend::default()))),
            _ if self.interrupt.is_cancelled() => return Ok(Err(Ending::Left(INTERRUPTED.into()))),
            _ => {}
        }
        let request =
            Request { mode: Some(Mode::Replay), ..Request::new(origin, &asked.title, &asked.body, Vec::new()) };
        let view = Foreground { services, place: Place::Replay { checkout: past, allowance } }
            .drive(&request, &subject)
            .await?
            .view;
        if view.build.has_ended() {
            return Ok(Ok(view));
        }
        if view.build.park().is_some_and(|park| park.cap == Cap::Build) {
            return Ok(Err(Ending::OverBudget(spend_of(&view))));
        }
        let wait = report::cannot_wait(&view);
        let why = if self.interrupt.is_cancelled() {
            INTERRUPTED.into()
        } else {
            format!("{} {}", wait.problem, wait.remedy)
        };
        Ok(Err(Ending::Left(why)))
    }

    async fn grade(&self, runner: &CheckRunner<'_>, grader: &Grader, view: &View) -> Result<Replayed, StepError> {
        if view.build.stop().is_some() {
            return Ok(Replayed::Stopped);
        }
        let version = self.fetch_work(runner, view).await?;
        Ok(if Box::pin(grader.passes(runner, &version)).await? { Replayed::Solved } else { Replayed::ApprovedButWrong })
    }

    async fn fetch_work(&self, runner: &CheckRunner<'_>, view: &View) -> Result<TreeId> {
        let pushed = view.build.branch().pushed().context("the build has no commit")?;
        let (own, _in_use) = self.services.mirror(&view.request.origin.key()).await?;
        runner.mirror.fetch(&Remote { url: own.dir().to_string_lossy().into(), token: None }, &pushed.head.0).await??;
        Ok(pushed.tree.clone())
    }
}

fn spend_of(view: &View) -> Spend {
    view.totals.iter().map(|total| total.spend).sum()
}

/// What is wrong with one parent may be right with the next.
fn ending_for(error: StepError) -> Result<Ending> {
    let reason = match error.for_people() {
        StepError::Stop(Stop::NoGate) => "no command that tests its parent was found".into(),
        StepError::Stop(Stop::Environment(diagnosis)) => format!("its parent cannot be run. {}", diagnosis.problem),
        StepError::Stop(Stop::Config { problem }) => format!("its parent's settings cannot be read. {problem}"),
        StepError::Later { why, .. } => return Ok(Ending::Left(format!("{}.", terminal::line(&why)))),
        error => return Err(anyhow!("{error:?}")),
    };
    Ok(Ending::Ungradable(terminal::line(&reason), Spend::default()))
}
