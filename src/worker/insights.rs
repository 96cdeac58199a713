//! Keeps what implementers learn in approved work, shows it to later ones, and scores it by how their tasks end.

use agent_build_analysis::insight;
use agent_build_analysis::insight::Pending;
use agent_build_core::outline::{TaskId, TaskStatus};
use agent_build_core::{Build, Ending, Insight, Stop, TaskRun, Turn};

use super::build_runner::BuildRunner;
use crate::checks::CheckRunner;
use crate::step_error::StepError;
use crate::store::StoreError;

/// How much of a build had ended before an outcome.
pub struct Mark {
    runs: usize,
    has_ending: bool,
    /// By a reviewer or a judge.
    is_approved: bool,
}

impl Mark {
    pub fn of(build: &Build) -> Self {
        Self {
            runs: build.attempt().map_or(0, |attempt| attempt.plan.task_log.len()),
            has_ending: build.ending().is_some(),
            is_approved: matches!(build.ending(), Some(Ending::Approved(_))) && !build.options().skips_review,
        }
    }
}

/// Sets them aside until the work is approved. The turn was paid for, so a failure here does not fail it.
pub async fn remember(runner: &BuildRunner<'_>, check_runner: &CheckRunner<'_>, insights: &[Insight]) {
    if insights.is_empty() || check_runner.base.config.insights == Some(false) {
        return;
    }
    if let Err(error) = add_pending(runner, insights).await {
        tracing::warn!("the turn's insights are not kept: {error:?}");
    }
}

async fn add_pending(runner: &BuildRunner<'_>, insights: &[Insight]) -> Result<(), StepError> {
    let (store, build) = (&runner.services.store, runner.stored_build().await?);
    let task = build.current_task().map(|task| task.id);
    let is_from_polish = build.attempt().is_some_and(|attempt| attempt.is_polishing);
    let mut pending = store.insights().pending(runner.lease.id).await?;
    for insight in insights {
        pending.push(Pending { insight: insight.clone(), task: task.clone(), is_from_polish });
    }
    Ok(store.insights().set_pending(runner.lease, &pending).await?)
}

/// A blocked task's work is rolled back, so no reviewer sees it.
async fn forget_pending_of(runner: &BuildRunner<'_>, task: &TaskId) -> Result<(), StoreError> {
    let mut pending = runner.services.store.insights().pending(runner.lease.id).await?;
    if pending.is_empty() {
        return Ok(());
    }
    pending.retain(|one| one.task.as_ref() != Some(task));
    runner.services.store.insights().set_pending(runner.lease, &pending).await
}

/// Keeps the pending insights or forgets them, by an ending that is stored already and so outlasts a crash.
async fn settle_pending(runner: &BuildRunner<'_>, build: &Build, is_approved: bool) -> Result<(), StoreError> {
    let store = &runner.services.store;
    let pending = store.insights().pending(runner.lease.id).await?;
    if pending.is_empty() {
        return Ok(());
    }
    let is_polish_dropped = build.attempt().is_some_and(|attempt| attempt.polish.dropped.is_some());
    for one in &pending {
        let is_rolled_back = one.is_from_polish && is_polish_dropped;
        if is_approved && !is_rolled_back {
            store.insights().remember(&runner.request.origin, runner.lease.id, &one.insight).await?;
        }
    }
    store.insights().set_pending(runner.lease, &[]).await
}

/// Nothing for any agent but the one that writes the code, so no advice can steer a verdict.
pub async fn recall(
    runner: &BuildRunner<'_>,
    check_runner: &CheckRunner<'_>,
    build: &Build,
    turn: &Turn,
) -> Result<Vec<String>, StepError> {
    if turn.job.works_on().is_none() || check_runner.base.config.insights == Some(false) {
        return Ok(Vec::new());
    }
    let item = turn.assignment.as_ref().and_then(|assignment| build.attempt()?.plan.item(&assignment.task));
    let task = item.iter().map(|item| &item.spec);
    let task = task.flat_map(|task| {
        [&task.title].into_iter().chain(&task.modifies).chain(&task.files).chain([&task.verify, &task.work])
    });
    let gate = check_runner.base.gate.entries.iter().map(|entry| &entry.run).take(3);
    let request = turn.criteria.iter().map(|criterion| &criterion.text).chain([&runner.request.body]);
    let texts = [&runner.request.title].into_iter().chain(&turn.side).chain(gate).chain(task).chain(request);
    let (store, terms) = (&runner.services.store, insight::terms(texts.map(String::as_str)));
    let found = store.insights().search(&check_runner.repository, runner.lease.id, &terms).await?;
    let mut shown = Vec::new();
    for kept in insight::best(found, |kept| kept.score) {
        store.insights().note_use(kept.id, runner.lease.id, item.map_or("", |item| &item.spec.id.0)).await?;
        shown.push(kept.insight.content);
    }
    Ok(shown)
}

/// For what has ended since `mark`. It comes before the state is stored, and may be repeated.
pub async fn score_insights(runner: &BuildRunner<'_>, build: &Build, mark: Mark) -> Result<(), StoreError> {
    let (store, attempt) = (&runner.services.store, build.attempt());
    for TaskRun { task: id, status, .. } in
        attempt.map_or(&[][..], |attempt| attempt.plan.task_log).iter().skip(mark.runs)
    {
        let error = attempt.and_then(|attempt| attempt.plan.item(id)?.errors.last());
        let is_done = *status == TaskStatus::Done;
        let counts = is_done || error.is_some_and(Stop::is_about_work);
        store.insights().score(runner.lease.id, &id.0, counts.then_some(is_done)).await?;
        if !is_done {
            forget_pending_of(runner, id).await?;
        }
    }
    if mark.has_ending {
        settle_pending(runner, build, mark.is_approved).await?;
    }
    let new_ending = if mark.has_ending { None } else { build.ending() };
    let is_done = match new_ending {
        Some(Ending::Approved(_)) => Some(true),
        // A follow-up may rightly need no change.
        Some(Ending::Stopped(Stop::NoChanges { .. })) if build.pull().is_some() => None,
        Some(Ending::Stopped(stop)) => stop.is_about_work().then_some(false),
        Some(Ending::Picked(_)) | None => return Ok(()),
    };
    store.insights().score(runner.lease.id, "", is_done).await
}
