//! The spec, until it is settled: the pm's criteria and questions.

use serde::{Deserialize, Serialize};

use super::restart::Restart;
use super::{Job, Progress, Shaping, Stop};
use crate::Criterion;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub title: String,
    pub criteria: Vec<Criterion>,
    pub origin: SpecOrigin,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpecOrigin {
    Body,
    /// From the body, with writers' comments that may amend it.
    Discussed,
    Amended,
    Shaped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shaper {
    state: State,
    spec: Spec,
    /// Every question so far, so that the answers make sense to a fresh agent.
    asked: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Shaping,
    Settled,
    Stopped(Stop),
}

impl Spec {
    /// Without its criteria, if they are only those of the template.
    pub(super) fn unless_stock(self, is_stock: bool) -> Self {
        if is_stock { Self { criteria: Vec::new(), ..self } } else { self }
    }

    /// With these criteria, if it has none of its own.
    pub(super) fn or(self, criteria: &[Criterion]) -> Self {
        if self.criteria.is_empty() { Self { criteria: criteria.into(), ..self } } else { self }
    }
}

impl Shaper {
    /// A plan says what to build, so it needs no criteria.
    pub fn new(spec: Spec, has_plan: bool) -> Self {
        let is_settled = if spec.criteria.is_empty() { has_plan } else { spec.origin == SpecOrigin::Body };
        Self { state: if is_settled { State::Settled } else { State::Shaping }, spec, asked: Vec::new() }
    }

    pub fn next(&self) -> Progress<Job, ()> {
        match &self.state {
            State::Shaping => Progress::Next(Job::Shape { asked: self.asked.clone() }),
            State::Settled => Progress::Done(()),
            State::Stopped(stop) => Progress::Stop(stop.clone()),
        }
    }

    /// A retry with no words is the go-ahead for a spec that waited for one.
    pub fn restart(&mut self, restart: &Restart) {
        if !restart.reason.is_retry() {
            return;
        }
        self.state = match self.state {
            State::Stopped(Stop::NeedsApproval) if !restart.reason.wants_work() => State::Settled,
            State::Stopped(_) | State::Shaping => State::Shaping,
            State::Settled => State::Settled,
        };
    }

    pub fn shaped(&mut self, Shaping { criteria, questions, .. }: Shaping, needs_approval: bool) {
        let criteria = crate::numbered(criteria);
        if !questions.is_empty() || (criteria.is_empty() && self.spec.criteria.is_empty()) {
            self.asked.extend(questions.iter().cloned());
            self.state = State::Stopped(Stop::NeedsSpec { questions });
            return;
        }
        if !criteria.is_empty() && criteria != self.spec.criteria {
            let was_given = !self.spec.criteria.is_empty() && self.spec.origin != SpecOrigin::Shaped;
            self.spec.origin = if was_given { SpecOrigin::Amended } else { SpecOrigin::Shaped };
            self.spec.criteria = criteria;
        }
        // Also when the pm stands by criteria that a writer asked it to change.
        let is_by_pm = matches!(self.spec.origin, SpecOrigin::Amended | SpecOrigin::Shaped);
        self.state = if needs_approval && is_by_pm { State::Stopped(Stop::NeedsApproval) } else { State::Settled };
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }
}
