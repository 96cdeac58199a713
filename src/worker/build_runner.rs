//! One held build, with all that its effects need.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use agent_build_analysis::brief::{Base, Request};
use agent_build_analysis::proof::Record;
use agent_build_core::{
    Build, Check, Evidence, Extent, GitStep, Job, Outcome, Publish, RecordId, Report, Step, Stop, TurnResult,
};
use agent_build_report::View;
use anyhow::Context;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::prepared::PIN;
use super::{CheckRunner, Fault, Host, Services};
use crate::config::Policy;
use crate::git::Mirror;
use crate::lock::Lock;
use crate::sandbox::remove_tree;
use crate::store::{Lease, NewSpan, SpanEnd, SpanOutcome, StoreError, Stored};

pub struct BuildRunner<'a> {
    pub services: &'a Services,
    pub host: &'a dyn Host,
    pub lease: Lease,
    pub request: Request,
    pub policy: Policy,
    /// The build's own directory on this machine.
    pub dir: PathBuf,
    base: Mutex<Option<Arc<Base>>>,
    mirror: OnceCell<(Mirror, Lock)>,
}

impl<'a> BuildRunner<'a> {
    pub fn open(services: &'a Services, host: &'a dyn Host, stored: Stored) -> (Self, Build) {
        let Stored { lease, key, request, base, build, .. } = stored;
        let (policy, dir) =
            (services.settings.policy(request.origin.name()), services.settings.data_dir.join("builds").join(key));
        (
            Self {
                services,
                host,
                lease,
                request,
                policy,
                dir,
                base: Mutex::new(base.map(Arc::new)),
                mirror: OnceCell::new(),
            },
            build,
        )
    }

    /// An agent's turn ends early at `interrupt`, with its work kept; a check is given up, and gives `None`.
    pub async fn perform(
        &self,
        build: &Build,
        step: &Step,
        interrupt: &CancellationToken,
    ) -> Result<Option<Outcome>, Fault> {
        Ok(Some(match step {
            Step::Screen { minds_rivals } => Outcome::Screened(self.host.screen(&self.request, *minds_rivals).await?),
            Step::Git(GitStep::Sync(sync)) => return Box::pin(self.sync(build, sync, interrupt)).await,
            Step::Git(GitStep::Settle(tree)) => {
                Outcome::Settled(self.settle(&self.check_runner(build).await?, build, tree).await?)
            }
            Step::Git(GitStep::Commit { branch_base, tree, milestones, proposed_commits }) => {
                let head = self.commit(build, branch_base, milestones, (tree, proposed_commits)).await?;
                Outcome::Committed(self.describe(build, head).await?)
            }
            Step::Agent(turn) => {
                if let (Job::Judge { finding, unmet, .. }, None) = (&turn.job, &turn.retry)
                    && let Some(ruling) = self.host.rule(&self.view(build).await?, finding, unmet).await?
                {
                    return Ok(Some(Outcome::Turn { work: None, result: TurnResult::Report(Report::Ruling(ruling)) }));
                }
                let check_runner = self.check_runner(build).await?;
                let outcome = self.take_turn(&check_runner, build, turn, interrupt).await;
                self.keep_traffic(&check_runner).await?;
                outcome?
            }
            Step::Check(check) => {
                let check_runner = self.check_runner(build).await?;
                let Some(evidence) = self.check(&check_runner, build, check, interrupt).await.transpose() else {
                    return Ok(None);
                };
                // A plan's gate is often red by design until its last task, which the redefiner may yet add.
                let is_planned = build.newest_plan().is_some_and(|plan| plan.is_planned());
                match (check, evidence?) {
                    (Check::Gate { extent: Extent::Whole, .. }, gate)
                        if !is_planned && check_runner.is_red_as_on_base(&gate).await? =>
                    {
                        Outcome::Stopped(Stop::RedAsOnBase(gate))
                    }
                    (_, evidence) => Outcome::Checked(evidence),
                }
            }
            Step::Publish(publish) => match self.publish(build, publish).await {
                Err(fault) => {
                    let fault = self.explain_refusal(build, fault).await?;
                    match self.sign_if_refused(build, publish, fault).await {
                        Ok(signed) => Outcome::Committed(self.describe(build, signed).await?),
                        Err(Fault::HeadStays(trouble)) => Outcome::HeadStays(trouble),
                        Err(fault) => return Err(fault),
                    }
                }
                Ok(outcome) => outcome,
            },
            Step::Wait(_) => Outcome::Woke,
            Step::Abort(stop) => Outcome::Stopped(stop.clone()),
        }))
    }

    pub async fn check(
        &self,
        check_runner: &CheckRunner<'_>,
        build: &Build,
        check: &Check,
        interrupt: &CancellationToken,
    ) -> Result<Option<Evidence>, Fault> {
        let (store, round) = (&self.services.store, build.attempt().map_or(1, |attempt| attempt.round));
        let task = build.current_task().map(|task| task.id);
        let span = NewSpan { task: task.as_ref(), ..NewSpan::new(self.lease.id, check.stage(), round) };
        let (span, started) = (store.open_span(span).await?, std::time::Instant::now());
        let evidence = interrupt.run_until_cancelled(Box::pin(check_runner.check(check))).await.transpose();
        self.keep_traffic(check_runner).await?;
        let (outcome, record) = match &evidence {
            Ok(Some(Evidence { passed: true, record, .. })) => {
                (self.kind_of_pass(check, *record).await?, Some(*record))
            }
            Ok(Some(Evidence { record, .. })) => (SpanOutcome::Failed, Some(*record)),
            Ok(None) => (SpanOutcome::Interrupted, None),
            Err(_) => (SpanOutcome::Failed, None),
        };
        let setup = check_runner.take_setup_time();
        store
            .close_span(span, SpanEnd { took: started.elapsed().saturating_sub(setup), setup, outcome, record })
            .await?;
        if let (Check::Baseline | Check::Gate { .. }, Ok(Some(evidence))) = (check, &evidence) {
            store
                .note_flakes(self.lease.id, evidence.record, &check_runner.gate_record(evidence).await?.flaky_tests())
                .await?;
        }
        evidence
    }

    async fn keep_traffic(&self, check_runner: &CheckRunner<'_>) -> Result<(), StoreError> {
        let (store, traffic) = (&self.services.store, check_runner.take_traffic());
        store.add_blocked_hosts(self.lease.id, &traffic.blocked).await?;
        for (host, bytes) in &traffic.sent {
            store.add_uploads(self.lease.id, host, *bytes, 0).await?;
        }
        for (host, count) in &traffic.refused_uploads {
            store.add_uploads(self.lease.id, host, 0, *count).await?;
        }
        Ok(())
    }

    /// Some checks let a build go on without having shown anything.
    async fn kind_of_pass(&self, check: &Check, record: RecordId) -> Result<SpanOutcome, StoreError> {
        Ok(match check {
            Check::TestAudit(_) => SpanOutcome::Reported,
            Check::Mutation(_) => match self.services.store.record(record).await? {
                Record::Mutation(mutation) if mutation.is_pass() => SpanOutcome::Passed,
                _ => SpanOutcome::Inconclusive,
            },
            _ => SpanOutcome::Passed,
        })
    }

    async fn publish(&self, build: &Build, publish: &Publish) -> Result<Outcome, Fault> {
        Ok(match publish {
            Publish::Branch { commit, onto: None } => {
                Outcome::Pushed { branch: self.host.push(self.mirror().await?, commit, &self.request.branch()).await? }
            }
            Publish::Branch { commit, onto: Some((branch, from)) } => {
                let is_pushed = self.host.advance(self.mirror().await?, commit, (branch, from), build).await?;
                if is_pushed { Outcome::Pushed { branch: branch.clone() } } else { Outcome::Overtaken }
            }
            Publish::PullRequest => Outcome::Published(self.host.deliver(&self.view(build).await?).await?),
            Publish::Stop => {
                self.host.announce_stop(&self.view(build).await?).await.map(|()| Outcome::Published(None))?
            }
            Publish::Pick => {
                self.host.announce_pick(&self.view(build).await?).await.map(|()| Outcome::Published(None))?
            }
            Publish::Notices => {
                self.host.show_notices(&self.view(build).await?).await.map(|()| Outcome::Published(None))?
            }
        })
    }

    pub fn frozen_base(&self) -> Option<Arc<Base>> {
        self.base.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// It is stored together with the outcome of the step.
    pub fn adopt_base(&self, base: Base) {
        *self.base.lock().unwrap_or_else(PoisonError::into_inner) = Some(base.into());
    }

    pub fn base(&self) -> anyhow::Result<Arc<Base>> {
        self.frozen_base().context("the build has no base")
    }

    /// With all of the build's objects in it.
    pub async fn mirror(&self) -> Result<&Mirror, Fault> {
        let open = || async {
            let (mirror, in_use) = self.services.mirror(&self.request.origin.key()).await?;
            self.restore_objects(&mirror).await.map(|()| (mirror, in_use))
        };
        Ok(&self.mirror.get_or_try_init(open).await?.0)
    }

    pub async fn check_runner_on(&self, base: Arc<Base>) -> Result<CheckRunner<'_>, Fault> {
        self.mirror().await?;
        let scratch = self.dir.join("scratch").join(self.lease.epoch.to_string());
        let mut check_runner = CheckRunner::new(self.services, &self.request.origin, base, scratch).await?;
        check_runner.ensure_room()?;
        check_runner.given = self.request.change.clone();
        check_runner.pin = Some(self.dir.join(PIN));
        Ok(check_runner)
    }

    async fn check_runner(&self, build: &Build) -> Result<CheckRunner<'_>, Fault> {
        let mut check_runner = self.check_runner_on(self.base()?).await?;
        check_runner.attempt = self.attempt_name(build);
        check_runner.branch_base = build.branch().branch_base().cloned();
        if let Some(baseline) = build.attempt().and_then(|attempt| attempt.baseline) {
            check_runner.baseline = Some(check_runner.gate_record(baseline).await?);
        }
        Ok(check_runner)
    }

    pub fn attempt_name(&self, build: &Build) -> String {
        format!("{}.{}", self.lease.id, build.earlier().len())
    }

    pub async fn view(&self, build: &Build) -> Result<View, StoreError> {
        self.services.view(self.lease.id, self.request.clone(), self.frozen_base(), build.clone()).await
    }

    /// `part` is relative to the build's directory.
    pub async fn clear(&self, part: &str) {
        let dir = self.dir.join(part);
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || remove_tree(&dir)).await {
            tracing::warn!("cannot remove the build's files: {error}");
        }
    }
}
