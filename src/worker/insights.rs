//! Keeps what implementers learn in approved work, shows it to later ones, and scores it by how their tasks end.

use agent_build_analysis::insight::{self, Pending};
use agent_build_core::outline::{TaskId, TaskStatus};
use agent_build_core::{Build, Ending, Insight, Stop, TaskRun, Turn};

use super::build_runner::BuildRunner;
use super::{CheckRunner, Fault};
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

impl BuildRunner<'_> {
    /// Sets them aside until the work is approved. The turn was paid for, so a failure here does not fail it.
    pub async fn remember(&self, check_runner: &CheckRunner<'_>, insights: &[Insight]) {
        if insights.is_empty() || check_runner.base.config.insights == Some(false) {
            return;
        }
        if let Err(fault) = self.add_pending(insights).await {
            tracing::warn!("the turn's insights are not kept: {fault:?}");
        }
    }

    async fn add_pending(&self, insights: &[Insight]) -> Result<(), Fault> {
        let (store, build) = (&self.services.store, self.stored_build().await?);
        let task = build.current_task().map(|task| task.id);
        let is_from_polish = build.attempt().is_some_and(|attempt| attempt.is_polishing);
        let mut pending = store.pending_insights(self.lease.id).await?;
        for insight in insights {
            pending.push(Pending { insight: insight.clone(), task: task.clone(), is_from_polish });
        }
        Ok(store.set_pending_insights(self.lease, &pending).await?)
    }

    /// A blocked task's work is rolled back, so no reviewer sees it.
    async fn forget_pending_of(&self, task: &TaskId) -> Result<(), StoreError> {
        let mut pending = self.services.store.pending_insights(self.lease.id).await?;
        if pending.is_empty() {
            return Ok(());
        }
        pending.retain(|one| one.task.as_ref() != Some(task));
        self.services.store.set_pending_insights(self.lease, &pending).await
    }

    /// Keeps the pending insights or forgets them, by an ending that is stored already and so outlasts a crash.
    async fn settle_pending(&self, build: &Build, is_approved: bool) -> Result<(), StoreError> {
        let store = &self.services.store;
        let pending = store.pending_insights(self.lease.id).await?;
        if pending.is_empty() {
            return Ok(());
        }
        let is_polish_dropped = build.attempt().is_some_and(|attempt| attempt.polish.dropped.is_some());
        for one in &pending {
            let is_rolled_back = one.is_from_polish && is_polish_dropped;
            if is_approved && !is_rolled_back {
                store.remember(&self.request.origin, self.lease.id, &one.insight).await?;
            }
        }
        store.set_pending_insights(self.lease, &[]).await
    }

    /// Nothing for any agent but the one that writes the code, so no advice can steer a verdict.
    pub async fn recall(
        &self,
        check_runner: &CheckRunner<'_>,
        build: &Build,
        turn: &Turn,
    ) -> Result<Vec<String>, Fault> {
        if turn.job.works_on().is_none() || check_runner.base.config.insights == Some(false) {
            return Ok(Vec::new());
        }
        let item = turn.assignment.as_ref().and_then(|assignment| build.attempt()?.plan.item(&assignment.task));
        let task = item.iter().map(|item| &item.spec);
        let task = task.flat_map(|task| {
            [&task.title].into_iter().chain(&task.modifies).chain(&task.files).chain([&task.verify, &task.work])
        });
        let gate = check_runner.base.gate.entries.iter().map(|entry| &entry.run).take(3);
        let request = turn.criteria.iter().map(|criterion| &criterion.text).chain([&self.request.body]);
        let texts = [&self.request.title].into_iter().chain(&turn.side).chain(gate).chain(task).chain(request);
        let (store, terms) = (&self.services.store, insight::terms(texts.map(String::as_str)));
        let found = store.search_insights(&check_runner.repository, self.lease.id, &terms).await?;
        let mut shown = Vec::new();
        for kept in insight::best(found, |kept| kept.score) {
            store.note_insight_use(kept.id, self.lease.id, item.map_or("", |item| &item.spec.id.0)).await?;
            shown.push(kept.insight.content);
        }
        Ok(shown)
    }

    /// For what has ended since `mark`. It comes before the state is stored, and may be repeated.
    pub async fn score_insights(&self, build: &Build, mark: Mark) -> Result<(), StoreError> {
        let (store, attempt) = (&self.services.store, build.attempt());
        for TaskRun { task: id, status, .. } in
            attempt.map_or(&[][..], |attempt| attempt.plan.task_log).iter().skip(mark.runs)
        {
            let error = attempt.and_then(|attempt| attempt.plan.item(id)?.errors.last());
            let is_done = *status == TaskStatus::Done;
            let counts = is_done || error.is_some_and(Stop::is_about_work);
            store.score_insights(self.lease.id, &id.0, counts.then_some(is_done)).await?;
            if !is_done {
                self.forget_pending_of(id).await?;
            }
        }
        if mark.has_ending {
            self.settle_pending(build, mark.is_approved).await?;
        }
        let new_ending = if mark.has_ending { None } else { build.ending() };
        let is_done = match new_ending {
            Some(Ending::Approved(_)) => Some(true),
            // A follow-up may rightly need no change.
            Some(Ending::Stopped(Stop::NoChanges { .. })) if build.pull().is_some() => None,
            Some(Ending::Stopped(stop)) => stop.is_about_work().then_some(false),
            Some(Ending::Picked(_)) | None => return Ok(()),
        };
        store.score_insights(self.lease.id, "", is_done).await
    }
}
