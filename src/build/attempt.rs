//! One attempt: spec, baseline, then the plan, its proof and its review in turn.

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::proving::{Proved, Proving};
use super::review::{Answer, Review};
use super::{
    Check, Concern, Delivery, Evidence, Finding, Job, Limits, Need, Progress, RecordId, Report, Round, Shaping,
    Snapshot, Step, Stop, TaskSummary, TreeId, Turn,
};
use crate::spec::{self, Criterion};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    state: State,
    spec: Spec,
    plan: Plan,
    proving: Proving,
    review: Review,
    turns: u32,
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
    Proving,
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
            plan: Plan::single(spec.title.clone(), base, limits.tests_first),
            spec,
            proving: Proving::new(limits.mutates),
            review: Review::new(limits.max_rounds),
            turns: 0,
            fumble: None,
            baseline: None,
            gates: Vec::new(),
            summaries: Vec::new(),
            concerns: Vec::new(),
        }
    }

    /// Done with the tree that is green and approved.
    pub(super) fn next(&self) -> Progress<Step, TreeId> {
        let need = match (&self.state, self.plan.next(), self.proving.next(), self.review.next()) {
            (State::Stopped(stop), ..) => return Progress::Stop(stop.clone()),
            (State::Shaping, ..) => Need::Agent(Job::Shape),
            (State::Baseline, ..) => Need::Check(Check::Baseline),
            (State::Building, Progress::Next(need), ..) | (State::Reviewing, .., Progress::Next(need)) => need,
            (State::Proving, _, Some(Progress::Next(check)), _) => Need::Check(check),
            (_, Progress::Stop(stop), ..) | (.., Progress::Stop(stop)) => return Progress::Stop(stop),
            (State::Reviewing, .., Progress::Done(Answer::Approved(tree))) => return Progress::Done(tree),
            // `hand_over` leaves no machine at rest while another could go on.
            _ => return Progress::Stop(Stop::MaxRounds),
        };
        Progress::Next(match need {
            Need::Check(check) => Step::Check(check),
            Need::Agent(job) => Step::Agent(Turn {
                round: self.review.round(),
                serial: self.turns,
                criteria: self.spec.criteria.clone(),
                job,
                retry: self.fumble.clone(),
            }),
        })
    }

    pub(super) fn worked(&mut self, work: &Snapshot) {
        self.plan.worked(work);
    }

    pub(super) fn reported(&mut self, work: Option<Snapshot>, report: Report) {
        let Progress::Next(Step::Agent(turn)) = self.next() else { return };
        match (turn.job, report, work) {
            (Job::Shape, Report::Shaping(shaping), _) => self.shaped(shaping),
            (Job::WriteTests { .. } | Job::Implement { .. }, Report::Delivery(delivery), Some(work)) => {
                self.delivered(work, delivery);
            }
            (Job::Agree { .. }, Report::Consent(consent), _) => self.plan.answered(consent),
            (Job::Review { .. }, Report::Verdict(verdict), _) => {
                if let Err(problem) = self.review.reviewed(verdict, &self.spec.criteria) {
                    return self.fumbled(problem);
                }
            }
            (Job::Judge { .. }, Report::Ruling(ruling), _) => self.review.ruled(ruling),
            _ => return self.fumbled("the report does not answer the request".into()),
        }
        (self.fumble, self.turns) = (None, self.turns + 1);
        self.hand_over();
    }

    pub(super) fn fumbled(&mut self, problem: String) {
        let Progress::Next(Step::Agent(turn)) = self.next() else { return };
        self.turns += 1;
        match self.fumble {
            None => self.fumble = Some(problem),
            Some(_) => self.state = State::Stopped(Stop::AgentFailed { role: turn.job.role(), problem }),
        }
    }

    pub(super) fn checked(&mut self, evidence: Evidence) {
        let Progress::Next(Step::Check(check)) = self.next() else { return };
        match check {
            Check::Baseline => (self.baseline, self.state) = (Some(evidence), State::Building),
            Check::Gate { .. } => {
                self.gates.push((self.review.round(), evidence.clone()));
                self.plan.checked(evidence);
            }
            Check::Trial { .. } | Check::Lock { .. } => self.plan.checked(evidence),
            Check::Mutation(_) | Check::Examination(_) => self.proving.checked(evidence, self.review.round()),
            Check::Repro { .. } => self.review.reproduced(evidence),
        }
        self.hand_over();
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
        self.plan.delivered(work, delivery, &self.spec.criteria);
    }

    /// Passes finished work on to be proved and reviewed, and survivors and findings back to the plan.
    fn hand_over(&mut self) {
        self.state = match (&self.state, self.plan.next(), self.proving.next(), self.review.next()) {
            (State::Building, Progress::Done(submission), ..) => {
                self.proving.submit(submission.green);
                State::Proving
            }
            (State::Proving, _, Some(Progress::Done(Proved::Survivors(record))), _) => {
                self.plan.strengthen(record);
                State::Building
            }
            (State::Proving, Progress::Done(submission), Some(Progress::Done(Proved::Ready(proof))), _) => {
                self.review.submit(proof, submission.disputes);
                State::Reviewing
            }
            (State::Reviewing, .., Progress::Done(Answer::Rework(findings))) => {
                self.plan.rework(findings);
                State::Building
            }
            _ => return,
        };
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

    /// The records that reports show.
    pub fn records(&self) -> Vec<RecordId> {
        let repros = self.findings().iter().flat_map(|finding| &finding.reproductions).map(|run| &run.evidence);
        let single = self.gates.last().map(|(_, gate)| gate).into_iter().chain(&self.baseline).chain(repros);
        let proof = self.rounds().last().into_iter().flat_map(|round| round.proof.records());
        single.map(|evidence| evidence.record).chain(proof).collect()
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
