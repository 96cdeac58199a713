//! One attempt: spec, baseline, then the plan, its proof, its review and its polish in turn.

mod handover;
mod reading;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::proving::Proving;
use super::review::{Answer, Review};
use super::shaping::Shaper;
use super::{
    Check, Evidence, Extent, Feature, GitStep, Job, Limits, Need, Plan, Polish, Progress, Proof, Report, Role,
    Snapshot, Spec, Step, Stop, TreeId, Turn, WorkReport, WorkStatus,
};
use crate::outline::{Outline, TaskId, TaskStatus};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    state: State,
    base: TreeId,
    limits: Limits,
    shaper: Shaper,
    plan: Plan,
    proving: Proving,
    review: Review,
    polish: Polish,
    /// The attempt as it was approved, while polish is under way.
    before_polish: Option<Box<Attempt>>,
    /// An earlier approval, which holds for this tree if it is green, since the patch is the same.
    carry: Option<Box<Carry>>,
    /// The evidence about the tree to which the approval was carried.
    carried: Option<Proof>,
    has_caught_up: bool,
    turns: u32,
    /// What was wrong with the last turn. The next one is its only retry.
    #[serde(rename = "fumble")]
    failed_turn: Option<String>,
    baseline: Option<Evidence>,
    /// Every gate on the work as a whole, with its round.
    gates: Vec<(u8, Evidence)>,
    /// Each run of the journey: its round, its result, and the steps that were at fault.
    #[serde(rename = "walks")]
    journey_runs: Vec<(u8, Evidence, Vec<String>)>,
    /// How each run of a task ended, with its round.
    task_log: Vec<(u8, TaskId, TaskStatus)>,
    /// The implementer's summaries, over all attempts. Those from `news_from` on belong to the present trigger.
    summaries: Vec<String>,
    news_from: usize,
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
    Polishing,
    Unreviewed(TreeId),
    Stopped(Stop),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Carry {
    tree: TreeId,
    review: Review,
    gates: Vec<(u8, Evidence)>,
}

/// What an attempt starts from.
#[derive(Clone)]
pub struct AttemptInput {
    pub base: TreeId,
    pub tree: TreeId,
    /// The tree that means that nothing was done.
    pub idle: TreeId,
    pub conflicts: Vec<String>,
    pub limits: Limits,
    pub feature: Feature,
    /// The part of `tree` that finished tasks made.
    pub finished: Option<TreeId>,
    pub outline: Option<Outline>,
}

/// Why one attempt follows another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RestartReason {
    Retry {
        is_guided: bool,
    },
    FollowUp,
    Update,
    /// The base or the branch moved under approved work before that was delivered.
    CatchUp,
}

impl RestartReason {
    pub(super) fn wants_work(self) -> bool {
        matches!(self, Self::FollowUp | Self::Retry { is_guided: true })
    }
}

impl Attempt {
    pub(super) fn new(spec: Spec, attempt_input: &AttemptInput) -> Self {
        let AttemptInput { base, limits, .. } = attempt_input;
        Self {
            state: State::Baseline,
            base: base.clone(),
            limits: *limits,
            plan: Plan::new(attempt_input),
            shaper: Shaper::new(spec, attempt_input.outline.is_some()),
            proving: Proving::new(limits.mutates),
            review: Review::new(limits.max_rounds),
            polish: Polish::default(),
            before_polish: None,
            carry: None,
            carried: None,
            has_caught_up: false,
            turns: 0,
            failed_turn: None,
            baseline: None,
            gates: Vec::new(),
            journey_runs: Vec::new(),
            summaries: Vec::new(),
            news_from: 0,
            task_log: Vec::new(),
            replies: BTreeMap::new(),
        }
    }

    /// For an input whose tree is the finished work.
    pub(super) fn to_prove(spec: Spec, attempt_input: &AttemptInput) -> Self {
        let (shaper, plan) = (Shaper::new(spec.clone(), true), Plan::to_prove(attempt_input));
        let mut attempt = Self { shaper, plan, ..Self::new(spec, attempt_input) };
        attempt.proving.spare(attempt_input.tree.clone());
        attempt
    }

    /// The same work with fresh counters. `approved` had the very patch that the input's tree has.
    pub(super) fn restarted(
        &self,
        attempt_input: &AttemptInput,
        restart_reason: RestartReason,
        approved: Option<&Self>,
    ) -> Self {
        let mut next = Self {
            shaper: self.shaper.clone(),
            plan: self.plan.clone(),
            review: self.review.restarted(attempt_input.limits.max_rounds),
            polish: self.polish.restarted(),
            turns: self.turns,
            summaries: self.summaries.clone(),
            news_from: self.summaries.len(),
            ..Self::new(self.spec().clone(), attempt_input)
        };
        next.plan.restart(attempt_input, restart_reason, next.review.open_findings());
        if let RestartReason::Retry { is_guided } = restart_reason {
            next.shaper.retry(is_guided);
        }
        if matches!(restart_reason, RestartReason::Retry { .. } | RestartReason::CatchUp) {
            (next.news_from, next.replies) = (self.news_from, self.replies.clone());
        }
        next.has_caught_up = restart_reason == RestartReason::CatchUp;
        let is_as_approved = !restart_reason.wants_work() && attempt_input.conflicts.is_empty();
        if let Some(Self { review, gates, .. }) = approved
            && is_as_approved
        {
            next.carry = Some(Box::new(Carry {
                tree: attempt_input.tree.clone(),
                review: review.clone(),
                gates: gates.clone(),
            }));
            next.proving.spare(attempt_input.tree.clone());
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
            (State::Unreviewed(tree), _) => return Progress::Done(tree.clone()),
            _ if matches!(self.plan.next(), Progress::Stop(Stop::PlanDone)) => return Progress::Stop(Stop::PlanDone),
            (_, Progress::Stop(stop)) => return Progress::Stop(stop),
            (_, Progress::Next(job)) => Need::Agent(job),
            (State::Baseline, _) => Need::Check(Check::Baseline),
            _ => match (&self.state, self.plan.next(), self.proving.next(), self.review.next()) {
                (State::Building, Progress::Next(need), ..) | (State::Reviewing, .., Progress::Next(need)) => need,
                (State::Proving, _, Some(Progress::Next(check)), _) => Need::Check(check),
                (State::Polishing, Progress::Done(submission), ..) => {
                    let role = self.polish.next().unwrap_or(Role::Optimizer);
                    Need::Agent(Job::Plan { role, tree: submission.green.gate.tree, findings: Vec::new() })
                }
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
            Need::Settle(tree) => Step::Git(GitStep::Settle(tree)),
            Need::Agent(job) => Step::Agent(Turn {
                round: self.review.round(),
                serial: self.turns,
                budget: self.limits.budget,
                criteria: self.spec().criteria.clone(),
                assignment: self.plan.assignment(&self.spec().criteria),
                side: job.works_on().and(self.plan.side()).cloned(),
                job,
                retry: self.failed_turn.clone(),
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
            (Job::Shape { .. }, Report::Shaping(shaping), _) => {
                if shaping.is_too_large && shaping.questions.is_empty() {
                    self.plan.split();
                }
                self.shaper.shaped(shaping, self.limits.approves_spec);
            }
            (Job::Plan { .. }, Report::Tasks(proposals, contract), _) => accepted = self.planned(proposals, &contract),
            (Job::WriteTests { .. } | Job::Implement { .. }, Report::Work(work_report), Some(work)) => {
                self.delivered(work, *work_report);
            }
            (Job::Agree { .. } | Job::Steward { .. }, Report::Consent(consent), _) => {
                self.plan.answered(consent, &turn.criteria)
            }
            (Job::Review { .. }, Report::Verdict(mut verdict), _) => {
                verdict
                    .tasks
                    .retain(|task| self.plan.item(&task.id).is_some_and(|item| item.spec.status == TaskStatus::Done));
                accepted = self.review.reviewed(verdict, &turn.criteria)
            }
            (Job::Judge { .. }, Report::Ruling(ruling), _) => self.review.ruled(ruling),
            _ => accepted = Err("the report does not answer the request".into()),
        }
        if let Err(problem) = accepted {
            return self.turn_failed(problem);
        }
        (self.failed_turn, self.turns) = (None, self.turns + 1);
        self.hand_over();
    }

    pub(super) fn turn_failed(&mut self, problem: String) {
        let Progress::Next(Step::Agent(turn)) = self.next() else { return };
        self.turns += 1;
        if self.failed_turn.take().is_none() {
            return self.failed_turn = Some(problem);
        }
        let stop = Stop::AgentFailed { role: turn.job.role(), problem };
        if !self.plan.give_up_task(&stop) {
            self.state = State::Stopped(stop);
        }
        self.hand_over();
    }

    pub(super) fn settled(&mut self, tree: TreeId) {
        self.plan.settled(tree);
        self.hand_over();
    }

    pub(super) fn checked(&mut self, evidence: Evidence) {
        let Progress::Next(Step::Check(check)) = self.next() else { return };
        match check {
            Check::Baseline => {
                self.plan.grounded(&evidence);
                (self.baseline, self.state) = (Some(evidence), State::Building);
            }
            Check::Gate { .. }
            | Check::NoWorse { .. }
            | Check::Presence { .. }
            | Check::RedFirst { .. }
            | Check::Lock { .. } => {
                if matches!(check, Check::Gate { extent: Extent::Whole, .. }) {
                    self.gates.push((self.review.round(), evidence.clone()));
                }
                self.plan.checked(evidence, &self.shaper.spec().criteria);
            }
            Check::Mutation(_) | Check::TestAudit(_) => self.proving.checked(evidence, self.review.round()),
            Check::Repro { .. } => self.review.reproduced(evidence),
            Check::Journey { .. } => return self.journey_ran(evidence, Vec::new()),
        }
        self.hand_over();
    }

    pub(super) fn journey_ran(&mut self, evidence: Evidence, culprits: Vec<String>) {
        let Progress::Next(Step::Check(Check::Journey { is_whole, .. })) = self.next() else { return };
        self.plan.journey_ran(evidence.clone(), &culprits, &self.shaper.spec().criteria);
        self.journey_runs.extend(is_whole.then(|| (self.review.round(), evidence, culprits)));
        self.hand_over();
    }

    fn delivered(&mut self, work: Snapshot, mut work_report: WorkReport) {
        // Why it was blocked is told with the stop, and is out of date after a retry.
        let is_about_work = !work_report.summary.is_empty() && work_report.status != WorkStatus::Blocked;
        if is_about_work && self.plan.current().is_none() && !self.news().contains(&work_report.summary) {
            self.summaries.push(work_report.summary.clone());
        }
        self.replies.append(&mut work_report.replies);
        self.plan.delivered(work, work_report, &self.shaper.spec().criteria);
    }
}
