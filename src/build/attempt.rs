//! One attempt: spec, baseline, then the plan, its proof and its review in turn.

mod reading;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::proving::{Proved, Proving};
use super::review::{Answer, Review};
use super::shaping::Shaper;
use super::{
    Check, Concern, Delivery, DeliveryStatus, Evidence, Job, Limits, Need, Progress, Proof, Report, Snapshot, Spec,
    Step, Stop, TreeId, Turn,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    state: State,
    base: TreeId,
    limits: Limits,
    shaper: Shaper,
    plan: Plan,
    proving: Proving,
    review: Review,
    /// An earlier approval, which holds for this tree if it is green, since the patch is the same.
    carry: Option<Box<Carry>>,
    /// The evidence about the tree to which the approval was carried.
    carried: Option<Proof>,
    has_caught_up: bool,
    turns: u32,
    /// What was wrong with the last turn. The next one is its only retry.
    fumble: Option<String>,
    baseline: Option<Evidence>,
    /// Every gate that ran, with its round.
    gates: Vec<(u8, Evidence)>,
    /// Of all attempts. Those from `news_from` on belong to the present errand.
    summaries: Vec<String>,
    news_from: usize,
    concerns: Vec<Concern>,
    /// The implementer's answer to each review thread, by its number.
    replies: BTreeMap<u32, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Baseline,
    Building,
    Proving,
    Reviewing,
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Carry {
    tree: TreeId,
    review: Review,
    gates: Vec<(u8, Evidence)>,
}

/// What an attempt starts from.
pub struct Commission {
    pub base: TreeId,
    pub tree: TreeId,
    /// The tree that means that nothing was done.
    pub idle: TreeId,
    pub conflicts: Vec<String>,
    pub limits: Limits,
}

/// Why one attempt follows another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Renewal {
    Retry {
        is_guided: bool,
    },
    FollowUp,
    Update,
    /// The base or the branch moved under approved work before that was delivered.
    CatchUp,
}

impl Attempt {
    pub(super) fn new(spec: Spec, commission: &Commission) -> Self {
        let Commission { base, limits, .. } = commission;
        let (carry, carried, fumble, baseline, gates, summaries, concerns, replies) = Default::default();
        Self {
            state: State::Baseline,
            base: base.clone(),
            limits: *limits,
            plan: Plan::single(spec.title.clone(), base.clone(), limits.tests_first),
            shaper: Shaper::new(spec),
            proving: Proving::new(limits.mutates),
            review: Review::new(limits.max_rounds),
            carry,
            carried,
            has_caught_up: false,
            turns: 0,
            fumble,
            baseline,
            gates,
            summaries,
            news_from: 0,
            concerns,
            replies,
        }
    }

    /// The same work with fresh counters. `approved` had the very patch that the commission's tree has.
    pub(super) fn renewed(&self, commission: &Commission, renewal: Renewal, approved: Option<&Self>) -> Self {
        let mut next = Self {
            shaper: self.shaper.clone(),
            plan: self.plan.clone(),
            review: self.review.renewed(commission.limits.max_rounds),
            turns: self.turns,
            summaries: self.summaries.clone(),
            news_from: self.summaries.len(),
            ..Self::new(self.spec().clone(), commission)
        };
        let wants_work = matches!(renewal, Renewal::FollowUp | Renewal::Retry { is_guided: true });
        next.plan.renew(commission, next.review.open_findings(), wants_work);
        if let Renewal::Retry { is_guided } = renewal {
            next.shaper.retry(is_guided);
        }
        if matches!(renewal, Renewal::Retry { .. } | Renewal::CatchUp) {
            (next.news_from, next.replies) = (self.news_from, self.replies.clone());
        }
        if renewal == Renewal::CatchUp {
            (next.has_caught_up, next.concerns) = (true, self.concerns.clone());
        }
        if let Some(Self { review, gates, .. }) = approved.filter(|_| !wants_work && commission.conflicts.is_empty()) {
            next.carry =
                Some(Box::new(Carry { tree: commission.tree.clone(), review: review.clone(), gates: gates.clone() }));
            next.proving.spare(commission.tree.clone());
        }
        next
    }

    pub(super) fn after(self, last: &Self) -> Self {
        Self { turns: self.turns.max(last.turns), ..self }
    }

    /// Done with the tree that is green and approved.
    pub(super) fn next(&self) -> Progress<Step, TreeId> {
        let need = match (&self.state, self.shaper.next()) {
            (State::Stopped(stop), _) => return Progress::Stop(stop.clone()),
            (_, Progress::Stop(stop)) => return Progress::Stop(stop),
            (_, Progress::Next(job)) => Need::Agent(job),
            (State::Baseline, _) => Need::Check(Check::Baseline),
            _ => match (&self.state, self.plan.next(), self.proving.next(), self.review.next()) {
                (State::Building, Progress::Next(need), ..) | (State::Reviewing, .., Progress::Next(need)) => need,
                (State::Proving, _, Some(Progress::Next(check)), _) => Need::Check(check),
                (_, Progress::Stop(stop), ..) | (.., Progress::Stop(stop)) => return Progress::Stop(stop),
                (State::Reviewing, .., Progress::Done(Answer::Approved(tree))) => {
                    return Progress::Done(self.carried.as_ref().map_or(tree, |proof| proof.tree().clone()));
                }
                // `hand_over` leaves no machine at rest while another could go on.
                _ => return Progress::Stop(Stop::MaxRounds),
            },
        };
        Progress::Next(match need {
            Need::Check(check) => Step::Check(check),
            Need::Agent(job) => Step::Agent(Turn {
                round: self.review.round(),
                serial: self.turns,
                budget: self.limits.budget,
                criteria: self.spec().criteria.clone(),
                job,
                retry: self.fumble.clone(),
            }),
        })
    }

    /// The base and the tree, if it is approved.
    pub(super) fn approval(&self) -> Option<(TreeId, TreeId)> {
        if let Progress::Done(tree) = self.next() { Some((self.base.clone(), tree)) } else { None }
    }

    pub(super) fn has_caught_up(&self) -> bool {
        self.has_caught_up
    }

    pub(super) fn worked(&mut self, work: &Snapshot) {
        self.plan.worked(work);
    }

    pub(super) fn reported(&mut self, work: Option<Snapshot>, report: Report) {
        let Progress::Next(Step::Agent(turn)) = self.next() else { return };
        let mut accepted = Ok(());
        match (turn.job, report, work) {
            (Job::Choose, Report::Choice(choice), _) => accepted = self.shaper.chose(choice),
            (Job::Shape { .. }, Report::Shaping(shaping), _) => self.shaper.shaped(shaping, self.limits.approves_spec),
            (Job::WriteTests { .. } | Job::Implement { .. }, Report::Delivery(delivery), Some(work)) => {
                self.delivered(work, delivery);
            }
            (Job::Agree { .. }, Report::Consent(consent), _) => self.plan.answered(consent),
            (Job::Review { .. }, Report::Verdict(verdict), _) => {
                accepted = self.review.reviewed(verdict, &turn.criteria)
            }
            (Job::Judge { .. }, Report::Ruling(ruling), _) => self.review.ruled(ruling),
            _ => accepted = Err("the report does not answer the request".into()),
        }
        if let Err(problem) = accepted {
            return self.fumbled(problem);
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

    fn delivered(&mut self, work: Snapshot, mut delivery: Delivery) {
        // Why it was blocked is told with the stop, and is out of date after a retry.
        let is_about_work = !delivery.summary.is_empty() && delivery.status != DeliveryStatus::Blocked;
        if is_about_work && !self.news().contains(&delivery.summary) {
            self.summaries.push(delivery.summary.clone());
        }
        for concern in &delivery.concerns {
            match self.concerns.iter_mut().find(|known| known.message == concern.message) {
                Some(known) => known.paths.extend(concern.paths.iter().cloned()),
                None => self.concerns.push(concern.clone()),
            }
        }
        self.replies.append(&mut delivery.replies);
        self.plan.delivered(work, delivery, &self.shaper.spec().criteria);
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
                match self.carry.take().filter(|carry| carry.tree == *proof.tree()) {
                    Some(carry) => {
                        self.gates = carry.gates.into_iter().chain([(0, proof.green.gate.clone())]).collect();
                        (self.review, self.carried) = (carry.review, Some(proof));
                    }
                    None => self.review.submit(proof, submission.disputes),
                }
                State::Reviewing
            }
            (State::Reviewing, .., Progress::Done(Answer::Rework(findings))) => {
                self.plan.rework(findings);
                State::Building
            }
            _ => return,
        };
    }
}
