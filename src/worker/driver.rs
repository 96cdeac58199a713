//! The loop: take inputs, ask the core, perform the step, store the outcome.

use std::time::Duration;

use agent_build_core::{Build, Check, Diagnosis, Outcome, Status, Step, Stop};
use agent_build_report::View;
use anyhow::Result;
use backon::{ExponentialBuilder, Retryable};
use tokio::sync::{OwnedMutexGuard, watch};
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use super::insights::{Mark, score_insights};
use super::{Host, effects};
use crate::services::Services;
use crate::step_error::StepError;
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
    let (runner, mut build) = BuildRunner::open(services, host, stored);
    let mut probation = None;
    if deaths >= SUSPICIOUS_DEATHS {
        probation = shutdown.run_until_cancelled(services.probation.clone().lock_owned()).await;
    }
    services.store.builds().count_start(lease).await?;
    runner.clear("scratch").await;
    if deaths >= MAX_DEATHS {
        let problem = format!("The worker died {MAX_DEATHS} times in a row at the same step of this build.");
        let remedy = "The operator should check the service's log, and the machine's memory.";
        record(&runner, &mut build, Outcome::Stopped(Stop::Environment(Diagnosis::new(problem, remedy)))).await?;
    }
    let left = loop {
        match run(&runner, &mut build, probation.take(), shutdown).await {
            Ok(()) => runner.clear("").await,
            Err(Leave::Until(time)) => break Some(time),
            Err(Leave::Failed(error)) => return Err(error),
        }
        // Only GitHub can bring a retry or a follow-up later.
        if services.store.leases().settle(lease, build.may_go_on() && runner.request.takes_commands()).await? {
            break None;
        }
    };
    Ok((runner.view(&build).await?, left))
}

async fn run(
    runner: &BuildRunner<'_>,
    build: &mut Build,
    probation: Probation,
    shutdown: &CancellationToken,
) -> Result<(), Leave> {
    take_inputs(runner, build).await?;
    // Nothing is paid for on an issue where we cannot say what became of it.
    if let Err(stop) = show(runner, build, shutdown).await?
        && build.ending().is_none()
    {
        record(runner, build, Outcome::Stopped(stop)).await?;
    }
    let (views, mut latest) = watch::channel(None);
    let closed = CancellationToken::new();
    let keep_showing = async {
        // A write that has begun is never cut off; only the wait for one is.
        while latest.changed().await.is_ok() && closed.run_until_cancelled(runner.host.ready_to_show()).await.is_some()
        {
            let view = latest.borrow_and_update().clone();
            if let Some(view) = view
                && let Err(error) = runner.host.show(&view).await
            {
                tracing::warn!("progress is not shown: {error:?}");
            }
        }
    };
    let steps = async {
        let _closing = closed.drop_guard_ref();
        take_steps(runner, build, views, probation, shutdown).await
    };
    let (stepped, ()) = tokio::join!(steps, keep_showing);
    if (stepped.is_ok() || build.status() == Status::Waiting)
        && let Err(stop) = show(runner, build, shutdown).await?
    {
        tracing::error!("the outcome is not shown: {stop:?}");
    }
    stepped
}

async fn take_steps(
    runner: &BuildRunner<'_>,
    build: &mut Build,
    views: watch::Sender<Option<View>>,
    mut probation: Probation,
    shutdown: &CancellationToken,
) -> Result<(), Leave> {
    loop {
        take_inputs(runner, build).await?;
        let step = match build.next() {
            None => return Ok(()),
            Some(Step::Wait(None)) => return Err(Leave::Until(now() + LONGEST_REST_SECONDS)),
            Some(Step::Wait(Some(until))) if now() < until => return Err(Leave::Until(until)),
            Some(_) if shutdown.is_cancelled() => return Err(Leave::Until(now())),
            Some(step) => step,
        };
        if is_worth_showing(&step) {
            views.send_replace(Some(runner.view(build).await?));
        }
        let interrupt = shutdown.child_token();
        let performed = tokio::select! {
            performed = persevere(runner, || effects::perform(runner, build, &step, &interrupt), shutdown) => performed?,
            never = watch_inputs(runner, &interrupt) => match never {},
        };
        if let Some(outcome) = performed.unwrap_or_else(|stop| Some(Outcome::Stopped(stop))) {
            record(runner, build, outcome).await?;
            probation.take();
        }
    }
}

async fn take_inputs(runner: &BuildRunner<'_>, build: &mut Build) -> Result<(), StoreError> {
    for (id, input) in runner.services.store.builds().inputs(runner.lease).await? {
        build.take(input);
        runner.services.store.builds().save(runner.lease, build, Some(id), None).await?;
    }
    Ok(())
}

async fn record(runner: &BuildRunner<'_>, build: &mut Build, outcome: Outcome) -> Result<(), StoreError> {
    let has_new_base = matches!(outcome, Outcome::Synced(_)) || build.next() == Some(Step::Check(Check::Baseline));
    let base = if has_new_base { runner.frozen_base() } else { None };
    let mark = Mark::of(build);
    build.apply(outcome);
    score_insights(runner, build, mark).await?;
    if build.next().is_none() {
        tracing::info!(status = ?build.status(), reason = build.reason(), stop = ?build.stop(), "ended");
    }
    runner.services.store.builds().save(runner.lease, build, None, base.as_deref()).await
}

async fn show(
    runner: &BuildRunner<'_>,
    build: &Build,
    shutdown: &CancellationToken,
) -> Result<Result<(), Stop>, Leave> {
    let view = runner.view(build).await?;
    persevere(runner, || runner.host.show(&view), shutdown).await
}

/// Interrupts the step when an input calls for that, or the build has passed to another worker.
async fn watch_inputs(runner: &BuildRunner<'_>, interrupt: &CancellationToken) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(INPUT_POLL).await;
        match runner.services.store.builds().inputs(runner.lease).await {
            Ok(inputs) if inputs.iter().any(|(_, input)| input.interrupts()) => interrupt.cancel(),
            Err(StoreError::Fenced) => interrupt.cancel(),
            _ => {}
        }
    }
}

pub(super) fn short_outage() -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(Duration::from_millis(250)).with_max_times(5).with_jitter()
}

/// Repeats an effect through a short outage. Each effect looks for its earlier write first.
async fn persevere<T, F>(
    runner: &BuildRunner<'_>,
    effect: impl FnMut() -> F,
    shutdown: &CancellationToken,
) -> Result<Result<T, Stop>, Leave>
where
    F: Future<Output = Result<T, StepError>>,
{
    let pause = |step_error: &StepError, backoff: Option<Duration>| match step_error {
        StepError::Later { retry_after, .. } if !shutdown.is_cancelled() => {
            backoff.map(|backoff| retry_after.unwrap_or(backoff)).filter(|pause| *pause <= LONGEST_PAUSE)
        }
        _ => None,
    };
    match effect.retry(short_outage()).adjust(pause).await {
        Ok(done) => Ok(Ok(done)),
        Err(StepError::Stop(stop) | StepError::BaseCannotRun { cause: stop, .. }) => Ok(Err(stop)),
        Err(StepError::HeadStays(diagnosis)) => Ok(Err(Stop::Undeliverable(diagnosis))),
        Err(StepError::Left) => Err(Leave::Until(now())),
        Err(StepError::Store(error @ StoreError::UnreadableRecord(_))) => {
            let problem = "The stored result of an earlier check cannot be read.";
            let diagnosis = Diagnosis::new(problem, "A retry runs that check again.");
            Ok(Err(Stop::Environment(diagnosis.with_output(error.to_string()))))
        }
        Err(StepError::Store(error)) => Err(error.into()),
        Err(StepError::Later { why, retry_after }) => {
            if now() - runner.services.store.builds().stuck_since(runner.lease).await? > LONGEST_OUTAGE_HOURS * 3600 {
                let problem = format!("The same step has kept failing for {LONGEST_OUTAGE_HOURS} hours.");
                let diagnosis = Diagnosis::new(problem, "The operator should deal with the cause above.");
                return Ok(Err(Stop::Environment(diagnosis.with_output(why))));
            }
            let rest = retry_after.unwrap_or(OUTAGE_REST).as_secs() + 1;
            tracing::warn!("{why}; trying again in {rest} s");
            Err(Leave::Until(now().saturating_add_unsigned(rest)))
        }
    }
}

/// Each showing is a write, which the steps that pass in a moment do not earn.
fn is_worth_showing(step: &Step) -> bool {
    matches!(
        step,
        Step::Agent(_)
            | Step::Check(
                Check::Baseline | Check::Proposal(_) | Check::Gate { .. } | Check::Journey { .. } | Check::Mutation(_)
            )
    )
}

impl From<StoreError> for Leave {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.into())
    }
}
