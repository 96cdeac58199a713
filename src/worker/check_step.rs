//! One check as a step of a build: run, timed and noted for the dashboard.

use agent_build_analysis::proof::Record;
use agent_build_core::{Build, Check, Evidence, RecordId};
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use crate::checks;
use crate::checks::CheckRunner;
use crate::step_error::StepError;
use crate::store::{NewSpan, SpanEnd, SpanOutcome, StoreError};

pub async fn run_check(
    runner: &BuildRunner<'_>,
    check_runner: &mut CheckRunner<'_>,
    build: &Build,
    check: &Check,
    interrupt: &CancellationToken,
) -> Result<Option<Evidence>, StepError> {
    let (store, round) = (&runner.services.store, build.attempt().map_or(1, |attempt| attempt.round));
    let task = build.current_task().map(|task| task.id);
    let span = NewSpan { task: task.as_ref(), ..NewSpan::new(runner.lease.id, check.stage(), round) };
    let (span, started) = (store.spans().open(span).await?, std::time::Instant::now());
    let evidence = interrupt.run_until_cancelled(Box::pin(checks::run(check_runner, check))).await.transpose();
    keep_traffic(runner, check_runner).await?;
    let (outcome, record) = match &evidence {
        Ok(Some(Evidence { passed: true, record, .. })) => (kind_of_pass(runner, check, *record).await?, Some(*record)),
        Ok(Some(Evidence { record, .. })) => (SpanOutcome::Failed, Some(*record)),
        Ok(None) => (SpanOutcome::Interrupted, None),
        Err(_) => (SpanOutcome::Failed, None),
    };
    let setup = check_runner.take_setup_time();
    store
        .spans()
        .close(span, SpanEnd { took: started.elapsed().saturating_sub(setup), setup, outcome, record })
        .await?;
    if let (Check::Baseline | Check::Gate { .. }, Ok(Some(evidence))) = (check, &evidence) {
        store
            .spans()
            .note_flakes(runner.lease.id, evidence.record, &check_runner.gate_record(evidence).await?.flaky_tests())
            .await?;
    }
    evidence
}

pub async fn keep_traffic(runner: &BuildRunner<'_>, check_runner: &CheckRunner<'_>) -> Result<(), StoreError> {
    let (store, traffic) = (&runner.services.store, check_runner.take_traffic());
    store.traffic().add_blocked_hosts(runner.lease.id, &traffic.blocked).await?;
    for (host, bytes) in &traffic.sent {
        store.traffic().add_uploads(runner.lease.id, host, *bytes, 0).await?;
    }
    for (host, count) in &traffic.refused_uploads {
        store.traffic().add_uploads(runner.lease.id, host, 0, *count).await?;
    }
    Ok(())
}

/// Some checks let a build go on without having shown anything.
async fn kind_of_pass(runner: &BuildRunner<'_>, check: &Check, record: RecordId) -> Result<SpanOutcome, StoreError> {
    Ok(match check {
        Check::TestAudit(_) => SpanOutcome::Reported,
        Check::Mutation(_) => match runner.services.store.records().get(record).await? {
            Record::Mutation(mutation) if mutation.is_pass() => SpanOutcome::Passed,
            _ => SpanOutcome::Inconclusive,
        },
        _ => SpanOutcome::Passed,
    })
}
