//! The loop: take inputs, ask the core, perform the step, store the outcome.

use std::time::Duration;

use agent_build_core::{Build, Check, Outcome, Status, Step, Stop, Trouble};
use agent_build_report::View;
use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use tokio::sync::{OwnedMutexGuard, watch};
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use super::insights::Mark;
use super::{Fault, Host, Services};
use crate::store::{StoreError, Stored, now};

const INPUT_POLL: Duration = Duration::from_millis(500);

/// A build whose workers die this often, with no progress in between, is taken to be the cause.
const MAX_DEATHS: i64 = 4;
const SUSPICIOUS_DEATHS: i64 = 2;

type Probation = Option<OwnedMutexGuard<()>>;

/// A longer wait is spent in the queue, where it holds no slot.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const OUTAGE_REST: Duration = Duration::from_secs(30);

/// A build that waits for an input is looked at this often all the same.
const LONGEST_REST_SECONDS: i64 = 24 * 3600;

/// What fails for longer than this is not passing.
const LONGEST_OUTAGE_HOURS: i64 = 6;

/// Why the loop ends before the build does.
enum Leave {
    Until(i64),
    Failed(anyhow::Error),
}

/// Returns the build as it is left, and when to look at it again if it is not over.
pub async fn drive(
    services: &Services,
    host: &dyn Host,
    stored: Stored,
    shutdown: &CancellationToken,
) -> Result<(View, Option<i64>)> {
    let (lease, deaths) = (stored.lease, stored.starts);
    let (shop, mut build) = BuildRunner::open(services, host, stored);
    let mut probation = None;
    if deaths >= SUSPICIOUS_DEATHS {
        probation = shutdown.run_until_cancelled(services.probation.clone().lock_owned()).await;
    }
    services.store.count_start(lease).await?;
    shop.clear("scratch").await;
    if deaths >= MAX_DEATHS {
        let problem = format!("The worker died {MAX_DEATHS} times in a row at the same step of this build.");
        let remedy = "The operator should check the service's log, and the machine's memory.";
        shop.record(&mut build, Outcome::Stopped(Stop::Environment(Trouble::new(problem, remedy)))).await?;
    }
    let left = loop {
        match shop.run(&mut build, probation.take(), shutdown).await {
            Ok(()) => shop.clear("").await,
            Err(Leave::Until(time)) => break Some(time),
            Err(Leave::Failed(error)) => return Err(error),
        }
        // Only GitHub can bring a retry or a follow-up later.
        if services.store.settle(lease, build.may_go_on() && shop.request.issue().is_some()).await? {
            break None;
        }
    };
    Ok((shop.view(&build).await?, left))
}

impl BuildRunner<'_> {
    async fn run(&self, build: &mut Build, probation: Probation, shutdown: &CancellationToken) -> Result<(), Leave> {
        self.take_inputs(build).await?;
        // Nothing is paid for on an issue where we cannot say what became of it.
        if let Err(stop) = self.show(build, shutdown).await?
            && build.ending().is_none()
        {
            self.record(build, Outcome::Stopped(stop)).await?;
        }
        let (views, mut latest) = watch::channel(None);
        let closed = CancellationToken::new();
        let keep_showing = async {
            // A write that has begun is never cut off; only the wait for one is.
            while latest.changed().await.is_ok()
                && closed.run_until_cancelled(self.host.ready_to_show()).await.is_some()
            {
                let view = latest.borrow_and_update().clone();
                if let Some(view) = view
                    && let Err(fault) = self.host.show(&view).await
                {
                    tracing::warn!("progress is not shown: {fault:?}");
                }
            }
        };
        let steps = async {
            let _closing = closed.drop_guard_ref();
            self.take_steps(build, views, probation, shutdown).await
        };
        let (stepped, ()) = tokio::join!(steps, keep_showing);
        if (stepped.is_ok() || build.status() == Status::Waiting)
            && let Err(stop) = self.show(build, shutdown).await?
        {
            tracing::error!("the outcome is not shown: {stop:?}");
        }
        stepped
    }

    async fn take_steps(
        &self,
        build: &mut Build,
        views: watch::Sender<Option<View>>,
        mut probation: Probation,
        shutdown: &CancellationToken,
    ) -> Result<(), Leave> {
        loop {
            self.take_inputs(build).await?;
            let step = match build.next() {
                None => return Ok(()),
                Some(Step::Wait(None)) => return Err(Leave::Until(now() + LONGEST_REST_SECONDS)),
                Some(Step::Wait(Some(until))) if now() < until => return Err(Leave::Until(until)),
                Some(_) if shutdown.is_cancelled() => return Err(Leave::Until(now())),
                Some(step) => step,
            };
            if is_worth_showing(&step) {
                views.send_replace(Some(self.view(build).await?));
            }
            let interrupt = shutdown.child_token();
            let performed = tokio::select! {
                performed = self.persevere(|| self.perform(build, &step, &interrupt), shutdown) => performed?,
                never = self.watch_inputs(&interrupt) => match never {},
            };
            if let Some(outcome) = performed.unwrap_or_else(|stop| Some(Outcome::Stopped(stop))) {
                self.record(build, outcome).await?;
                probation.take();
            }
        }
    }

    async fn take_inputs(&self, build: &mut Build) -> Result<(), StoreError> {
        for (id, input) in self.services.store.inputs(self.lease).await? {
            build.take(input);
            self.services.store.save(self.lease, build, Some(id), None).await?;
        }
        Ok(())
    }

    async fn record(&self, build: &mut Build, outcome: Outcome) -> Result<(), StoreError> {
        let base = if matches!(outcome, Outcome::Synced(_)) { self.frozen_base() } else { None };
        let mark = Mark::of(build);
        build.apply(outcome);
        self.score_insights(build, mark).await?;
        if build.next().is_none() {
            tracing::info!(status = ?build.status(), reason = build.reason(), stop = ?build.stop(), "ended");
        }
        self.services.store.save(self.lease, build, None, base.as_deref()).await
    }

    async fn show(&self, build: &Build, shutdown: &CancellationToken) -> Result<Result<(), Stop>, Leave> {
        let view = self.view(build).await?;
        self.persevere(|| self.host.show(&view), shutdown).await
    }

    /// Interrupts the step when an input calls for that, or the build has passed to another worker.
    async fn watch_inputs(&self, interrupt: &CancellationToken) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(INPUT_POLL).await;
            match self.services.store.inputs(self.lease).await {
                Ok(inputs) if inputs.iter().any(|(_, input)| input.interrupts()) => interrupt.cancel(),
                Err(StoreError::Fenced) => interrupt.cancel(),
                _ => {}
            }
        }
    }

    /// Repeats an effect through a short outage. Each effect looks for its earlier write first.
    async fn persevere<T, F>(
        &self,
        effect: impl FnMut() -> F,
        shutdown: &CancellationToken,
    ) -> Result<Result<T, Stop>, Leave>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let pause = |fault: &Fault, backoff: Option<Duration>| match fault {
            Fault::Later { retry_after, .. } if !shutdown.is_cancelled() => {
                backoff.map(|backoff| retry_after.unwrap_or(backoff)).filter(|pause| *pause <= LONGEST_PAUSE)
            }
            _ => None,
        };
        let backoff =
            ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(5).with_jitter();
        match effect.retry(backoff).adjust(pause).await {
            Ok(done) => Ok(Ok(done)),
            Err(Fault::Stop(stop)) => Ok(Err(stop)),
            Err(Fault::HeadStays(trouble)) => Ok(Err(Stop::Undeliverable(trouble))),
            Err(Fault::Left) => Err(Leave::Until(now())),
            Err(Fault::Store(error @ StoreError::UnreadableRecord(_))) => {
                let problem = "The stored result of an earlier check cannot be read.";
                let trouble = Trouble::new(problem, "A retry runs that check again.");
                Ok(Err(Stop::Environment(trouble.with_output(error.to_string()))))
            }
            Err(Fault::Store(error)) => Err(error.into()),
            Err(Fault::Later { why, retry_after }) => {
                if now() - self.services.store.stuck_since(self.lease).await? > LONGEST_OUTAGE_HOURS * 3600 {
                    let problem = format!("The same step has kept failing for {LONGEST_OUTAGE_HOURS} hours.");
                    let trouble = Trouble::new(problem, "The operator should deal with the cause above.");
                    return Ok(Err(Stop::Environment(trouble.with_output(why))));
                }
                let rest = retry_after.unwrap_or(OUTAGE_REST).as_secs() + 1;
                tracing::warn!("{why}; trying again in {rest} s");
                Err(Leave::Until(now().saturating_add_unsigned(rest)))
            }
        }
    }
}

/// Each showing is a write, which the steps that pass in a moment do not earn.
fn is_worth_showing(step: &Step) -> bool {
    matches!(
        step,
        Step::Agent(_) | Step::Check(Check::Baseline | Check::Gate { .. } | Check::Journey { .. } | Check::Mutation(_))
    )
}

impl From<StoreError> for Leave {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.into())
    }
}
