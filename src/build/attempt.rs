//! One attempt: spec, baseline, then the plan and its review in turn.

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::review::{Answer, Review};
use super::task::Need;
use super::{
    Check, Concern, Delivery, Evidence, Finding, Job, Limits, Progress, RecordId, Report, Round, Shaping, Snapshot,
    Step, Stop, TaskSummary, TreeId, Turn,
};
use crate::spec::{self, Criterion};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    state: State,
    spec: Spec,
    plan: Plan,
    review: Review,
    /// What was wrong with the last turn. The next one is its only retry.
    fumble: Option<String>,
    baseline: Option<Evidence>,
    /// Every gate that ran, with its round.
    gates: Vec<(u8, Evidence)>,
    summaries: Vec<String>,
    concerns: Vec<Concern>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Shaping,
    Baseline,
    Building,
    Reviewing,
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub title: String,
    pub criteria: Vec<Criterion>,
    pub origin: SpecOrigin,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpecOrigin {
    Body,
    /// From the body, with writers' comments that may amend it.
    Discussed,
    Amended,
    Shaped,
}

impl Attempt {
    pub(super) fn new(spec: Spec, base: TreeId, limits: Limits) -> Self {
        let settled = spec.origin == SpecOrigin::Body && !spec.criteria.is_empty();
        Self {
            state: if settled { State::Baseline } else { State::Shaping },
            plan: Plan::single(spec.title.clone(), base),
            spec,
            review: Review::new(limits.max_rounds),
            fumble: None,
            baseline: None,
            gates: Vec::new(),
            summaries: Vec::new(),
            concerns: Vec::new(),
        }
    }

    /// Done with the tree that is green and approved.
    pub(super) fn next(&self) -> Progress<Step, TreeId> {
        match (&self.state, self.plan.next(), self.review.next()) {
            (State::Stopped(stop), ..) => Progress::Stop(stop.clone()),
            (State::Shaping, ..) => self.turn(Job::Shape),
            (State::Baseline, ..) => Progress::Next(Step::Check(Check::Baseline)),
            (_, Progress::Next(Need::Agent(job)), _) | (_, Progress::Done(_), Progress::Next(job)) => self.turn(job),
            (_, Progress::Next(Need::Gate(tree)), _) => Progress::Next(Step::Check(Check::Gate(tree))),
            (_, Progress::Stop(stop), _) | (_, _, Progress::Stop(stop)) => Progress::Stop(stop),
            (_, _, Progress::Done(Answer::Approved(tree))) => Progress::Done(tree),
            // `hand_over` reopens the plan for a rework, so the two are never both at rest.
            (_, _, Progress::Done(Answer::Rework(_))) => Progress::Stop(Stop::MaxRounds),
        }
    }

    fn turn(&self, job: Job) -> Progress<Step, TreeId> {
        let (round, criteria) = (self.review.round(), self.spec.criteria.clone());
        Progress::Next(Step::Agent(Turn { round, criteria, job, retry: self.fumble.clone() }))
    }

    pub(super) fn worked(&mut self, work: &Snapshot) {
        self.plan.worked(work);
    }

    pub(super) fn reported(&mut self, work: Option<Snapshot>, report: Report) {
        let Progress::Next(Step::Agent(turn)) = self.next() else { return };
        match (turn.job, report, work) {
            (Job::Shape, Report::Shaping(shaping), _) => self.shaped(shaping),
            (Job::Implement { .. }, Report::Delivery(delivery), Some(work)) => self.delivered(work, delivery),
            (Job::Review { .. }, Report::Verdict(verdict), _) => {
                if let Err(problem) = self.review.reviewed(verdict, &self.spec.criteria) {
                    return self.fumbled(problem);
                }
            }
            (Job::Judge { .. }, Report::Ruling(ruling), _) => self.review.ruled(ruling),
            _ => return self.fumbled("the report does not answer the request".into()),
        }
        self.fumble = None;
        self.hand_over();
    }

    pub(super) fn fumbled(&mut self, problem: String) {
        let Progress::Next(Step::Agent(turn)) = self.next() else { return };
        match self.fumble {
            None => self.fumble = Some(problem),
            Some(_) => self.state = State::Stopped(Stop::AgentFailed { role: turn.job.role(), problem }),
        }
    }

    pub(super) fn checked(&mut self, evidence: Evidence) {
        match self.next() {
            Progress::Next(Step::Check(Check::Baseline)) => {
                self.baseline = Some(evidence);
                self.state = State::Building;
            }
            Progress::Next(Step::Check(Check::Gate(_))) => {
                self.gates.push((self.review.round(), evidence.clone()));
                self.plan.gated(evidence);
                self.hand_over();
            }
            _ => {}
        }
    }

    fn shaped(&mut self, shaping: Shaping) {
        let criteria = spec::numbered(shaping.criteria);
        if !shaping.questions.is_empty() || (criteria.is_empty() && self.spec.criteria.is_empty()) {
            self.state = State::Stopped(Stop::NeedsSpec { questions: shaping.questions });
            return;
        }
        if !criteria.is_empty() && criteria != self.spec.criteria {
            self.spec.origin = if self.spec.criteria.is_empty() { SpecOrigin::Shaped } else { SpecOrigin::Amended };
            self.spec.criteria = criteria;
        }
        self.state = State::Baseline;
    }

    fn delivered(&mut self, work: Snapshot, delivery: Delivery) {
        if !delivery.summary.is_empty() && !self.summaries.contains(&delivery.summary) {
            self.summaries.push(delivery.summary.clone());
        }
        for concern in &delivery.concerns {
            match self.concerns.iter_mut().find(|known| known.message == concern.message) {
                Some(known) => known.paths.extend(concern.paths.iter().cloned()),
                None => self.concerns.push(concern.clone()),
            }
        }
        self.plan.delivered(work, delivery);
    }

    /// Passes finished work to the review, and a review's findings back to the plan.
    fn hand_over(&mut self) {
        match (&self.state, self.plan.next(), self.review.next()) {
            (State::Building, Progress::Done(submission), _) => {
                self.review.submit(submission);
                self.state = State::Reviewing;
            }
            (State::Reviewing, _, Progress::Done(Answer::Rework(findings))) => {
                self.plan.rework(findings);
                self.state = State::Building;
            }
            _ => {}
        }
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    pub fn baseline(&self) -> Option<&Evidence> {
        self.baseline.as_ref()
    }

    pub fn gates(&self) -> &[(u8, Evidence)] {
        &self.gates
    }

    pub fn records(&self) -> Vec<RecordId> {
        self.gates.iter().map(|(_, gate)| gate).chain(&self.baseline).map(|evidence| evidence.record).collect()
    }

    pub fn rounds(&self) -> &[Round] {
        self.review.rounds()
    }

    pub fn round(&self) -> u8 {
        self.review.round()
    }

    pub fn max_rounds(&self) -> u8 {
        self.review.max_rounds()
    }

    pub fn findings(&self) -> &[Finding] {
        self.review.findings()
    }

    /// What the implementer said that it did, turn by turn.
    pub fn summaries(&self) -> &[String] {
        &self.summaries
    }

    pub fn concerns(&self) -> &[Concern] {
        &self.concerns
    }

    pub fn tasks(&self) -> Vec<TaskSummary> {
        self.plan.summaries()
    }
}
