//! Keeps what implementers learn, shows it to later ones, and scores it by how their tasks end.

use super::workshop::Workshop;
use super::{Fault, Site};
use crate::build::{Attempt, Build, Ending, Stop, Turn};
use crate::insight::{self, Insight};
use crate::spec::plan::TaskStatus;
use crate::store::StoreError;

/// How much of a build had ended before an outcome.
pub struct Mark {
    runs: usize,
    has_ending: bool,
}

impl Mark {
    pub fn of(build: &Build) -> Self {
        Self {
            runs: build.attempt().map_or(0, |attempt| attempt.task_log().len()),
            has_ending: build.ending().is_some(),
        }
    }
}

impl Workshop<'_> {
    /// The turn was paid for, so a failure here does not fail it.
    pub async fn remember(&self, site: &Site<'_>, insights: &[Insight]) {
        for insight in insights.iter().filter(|_| site.base.config.insights != Some(false)) {
            if let Err(error) = self.services.store.remember(&self.request.origin, self.hold.id, insight).await {
                tracing::warn!("an insight is not kept: {error}");
            }
        }
    }

    /// Nothing for any agent but the one that writes the code, so no advice can steer a verdict.
    pub async fn recall(&self, site: &Site<'_>, build: &Build, turn: &Turn) -> Result<Vec<String>, Fault> {
        if turn.job.works_on().is_none() || site.base.config.insights == Some(false) {
            return Ok(Vec::new());
        }
        let item = turn.assignment.as_ref().and_then(|assignment| build.attempt()?.plan().item(&assignment.task));
        let task = item.iter().map(|item| &item.spec);
        let task = task.flat_map(|task| {
            [&task.title].into_iter().chain(&task.modifies).chain(&task.files).chain([&task.verify, &task.work])
        });
        let gate = site.base.gate.entries.iter().map(|entry| &entry.run).take(3);
        let request = turn.criteria.iter().map(|criterion| &criterion.text).chain([&self.request.body]);
        let texts = [&self.request.title].into_iter().chain(&turn.side).chain(gate).chain(task).chain(request);
        let (store, terms) = (&self.services.store, insight::terms(texts.map(String::as_str)));
        let found = store.search_insights(&site.repository, self.hold.id, &terms).await?;
        let mut shown = Vec::new();
        for kept in insight::best(found, |kept| kept.score) {
            store.note_insight_use(kept.id, self.hold.id, item.map_or("", |item| &item.spec.id.0)).await?;
            shown.push(kept.insight.content);
        }
        Ok(shown)
    }

    /// For what has ended since `mark`. It comes before the state is stored, and may be repeated.
    pub async fn score_insights(&self, build: &Build, mark: Mark) -> Result<(), StoreError> {
        let (store, attempt) = (&self.services.store, build.attempt());
        for (_, id, status) in attempt.map_or(&[][..], Attempt::task_log).iter().skip(mark.runs) {
            let error = attempt.and_then(|attempt| attempt.plan().item(id)?.errors.last());
            let is_done = *status == TaskStatus::Done;
            let counts = is_done || error.is_some_and(Stop::is_about_work);
            store.score_insights(self.hold.id, &id.0, counts.then_some(is_done)).await?;
        }
        let is_done = match build.ending().filter(|_| !mark.has_ending) {
            Some(Ending::Approved(_)) => Some(true),
            // A follow-up may rightly need no change.
            Some(Ending::Stopped(Stop::NoChanges { .. })) if build.pull().is_some() => None,
            Some(Ending::Stopped(stop)) => stop.is_about_work().then_some(false),
            None => return Ok(()),
        };
        store.score_insights(self.hold.id, "", is_done).await
    }
}
