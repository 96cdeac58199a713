//! One attempt: spec, baseline, then the plan, its proof, its review and its polish in turn.

mod handover;
mod log;
mod view;

use serde::{Deserialize, Serialize};

pub use self::log::RoundEvidence;
use self::log::{CheckLog, Statements};
pub use self::view::{Approval, AttemptView};
use super::outline::TaskStatus;
use super::plan::{Context, Plan, PlanEvent, Recovery};
use super::polish::Polish;
use super::proving::Proving;
use super::restart::{AttemptInput, Restart};
use super::review::{Answer, Review};
use super::setup_search::SetupSearch;
use super::shaping::Shaper;
use super::turns::Turns;
use super::{
    Check, Evidence, GitStep, Job, Limits, Need, Progress, Proof, Proposal, Report, Snapshot, Spec, Step, Stop, TreeId,
    Turn,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    state: State,
    base: TreeId,
    limits: Limits,
    shaper: Shaper,
    #[serde(default, skip_serializing_if = "SetupSearch::is_unused")]
    setup_search: SetupSearch,
    plan: Plan,
    proving: Proving,
    review: Review,
    polish: Polish,
    turns: Turns,
    checks: CheckLog,
    statements: Statements,
    /// The attempt as it was approved, while polish is under way.
    before_polish: Option<Box<Attempt>>,
    /// An earlier approval, which holds for this tree if it is green, since the patch is the same.
    carry: Option<Box<Carry>>,
    /// The evidence about the tree to which the approval was carried.
    carried: Option<Proof>,
    has_caught_up: bool,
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
    gates: Vec<RoundEvidence>,
}

impl Attempt {
    pub fn new(spec: Spec, input: &AttemptInput) -> Self {
        let mut proving = Proving::new(input.limits.mutates);
        if input.is_given {
            proving.spare(input.tree.clone());
        }
        Self {
            state: State::Baseline,
            base: input.base.clone(),
            limits: input.limits,
            shaper: Shaper::new(spec, input.outline.is_some() || input.is_given),
            setup_search: SetupSearch::default(),
            plan: Plan::new(input),
            proving,
            review: Review::new(input.limits.max_rounds),
            polish: Polish::default(),
            turns: Turns::default(),
            checks: CheckLog::default(),
            statements: Statements::default(),
            before_polish: None,
            carry: None,
            carried: None,
            has_caught_up: false,
        }
    }

    /// Makes it the next attempt: the same work, with fresh counters. `approved` had the very patch that the new tree
    /// has, and `last` is the attempt that ran last, which is this one unless that failed to answer a follow-up.
    pub fn restart(&mut self, restart: &Restart, approved: Option<&Self>, last: &Self) {
        let Restart { input, reason } = *restart;
        self.state = State::Baseline;
        self.base = input.base.clone();
        self.limits = input.limits;
        self.shaper.restart(restart);
        self.setup_search = SetupSearch::default();
        self.review.restart(restart);
        self.plan.restart(restart, self.review.open_findings());
        self.polish.restart();
        self.statements.restart(restart);
        self.proving = Proving::new(input.limits.mutates);
        self.turns = Turns { ended: self.turns.ended.max(last.turns.ended), last_problem: None };
        self.checks = CheckLog::default();
        self.before_polish = None;
        self.carry = None;
        self.carried = None;
        self.has_caught_up = reason.is_catch_up();
        if let Some(approved) = approved
            && !reason.wants_work()
            && input.conflicts.is_empty()
        {
            let (review, gates) = (approved.review.clone(), approved.checks.gates.clone());
            self.carry = Some(Box::new(Carry { tree: input.tree.clone(), review, gates }));
            self.proving.spare(input.tree.clone());
        }
    }

    /// Done with the tree that is green and approved.
    pub fn next(&self) -> Progress<Step, TreeId> {
        let step = |need| match need {
            Need::Check(check) => Step::Check(check),
            Need::Settle(tree) => Step::Git(GitStep::Settle(tree)),
            Need::Agent(job) => Step::Agent(self.turn(job)),
        };
        self.need().map(step, |tree| tree)
    }

    fn need(&self) -> Progress<Need, TreeId> {
        // `hand_over` leaves no machine at rest while another could go on.
        let at_rest = |what| Progress::Stop(Stop::impossible(what));
        match (&self.state, self.plan.next(), self.shaper.next()) {
            (State::Stopped(stop), ..) => Progress::Stop(stop.clone()),
            (State::Unreviewed(tree), ..) => Progress::Done(tree.clone()),
            (_, Progress::Stop(Stop::PlanDone), _) => Progress::Stop(Stop::PlanDone),
            (.., Progress::Stop(stop)) => Progress::Stop(stop),
            (.., Progress::Next(job)) => Progress::Next(Need::Agent(job)),
            (State::Baseline, ..) => match self.setup_search.next() {
                Progress::Next(need) => Progress::Next(need),
                Progress::Stop(stop) => Progress::Stop(stop),
                Progress::Done(()) => Progress::Next(Need::Check(Check::Baseline)),
            },
            (State::Building, Progress::Next(need), _) => Progress::Next(need),
            (State::Building, Progress::Stop(stop), _) => Progress::Stop(stop),
            (State::Building, Progress::Done(_), _) => at_rest("Finished work was not handed on to be proved."),
            (State::Proving, ..) => match self.proving.next() {
                Some(Progress::Next(check)) => Progress::Next(Need::Check(check)),
                _ => at_rest("The proof has no check to run, and was not handed on."),
            },
            (State::Reviewing, ..) => match self.review.next() {
                Progress::Next(need) => Progress::Next(need),
                Progress::Stop(stop) => Progress::Stop(stop),
                Progress::Done(Answer::Approved(tree)) => {
                    Progress::Done(self.carried.as_ref().map_or(tree, |proof| proof.tree().clone()))
                }
                Progress::Done(Answer::Rework(_)) => at_rest("A review's findings were not sent back."),
            },
            (State::Polishing, plan, _) => match (self.polish.next(), plan) {
                (Some(role), Progress::Done(submission)) => {
                    let tree = submission.green.gate.tree;
                    Progress::Next(Need::Agent(Job::Plan { role, tree, findings: Vec::new() }))
                }
                _ => at_rest("Polish has nobody to ask, or no green tree to ask about."),
            },
        }
    }

    fn turn(&self, job: Job) -> Turn {
        let (plan, criteria) = (self.plan.view(), &self.shaper.spec().criteria);
        Turn {
            round: self.review.round(),
            serial: self.turns.ended,
            budget: self.limits.budget,
            criteria: criteria.clone(),
            assignment: plan.assignment(criteria),
            side: job.works_on().and(plan.side()).cloned(),
            job,
            retry: self.turns.last_problem.clone(),
        }
    }

    fn tell_plan(&mut self, event: PlanEvent) {
        self.plan.apply(event, Context { round: self.review.round(), criteria: &self.shaper.spec().criteria });
    }

    /// Returns whether the plan has a way past `stop`.
    fn recover(&mut self, recovery: Recovery, stop: Stop) -> bool {
        let context = Context { round: self.review.round(), criteria: &self.shaper.spec().criteria };
        self.plan.recover(recovery, stop, context)
    }

    pub fn worked(&mut self, work: Snapshot) {
        self.tell_plan(PlanEvent::Worked(work));
    }

    pub fn reported(&mut self, work: Option<Snapshot>, report: Report) {
        let Progress::Next(Need::Agent(job)) = self.need() else { return };
        match self.take_report(job, report, work) {
            Ok(()) => {
                self.turns.succeeded();
                self.hand_over();
            }
            Err(problem) => self.turn_failed(problem),
        }
    }

    /// The error says why the report is refused.
    fn take_report(&mut self, job: Job, report: Report, work: Option<Snapshot>) -> Result<(), String> {
        match (job, report, work) {
            (Job::Shape { .. }, Report::Shaping(shaping), _) => {
                if shaping.is_too_large && shaping.questions.is_empty() {
                    self.tell_plan(PlanEvent::TooLarge);
                }
                self.shaper.shaped(shaping, self.limits.approves_spec);
            }
            (Job::SetUp { .. }, Report::Environment(proposal), _) => self.setup_search.proposed(proposal),
            (Job::Plan { .. }, Report::Tasks { proposals, contract }, _) => self.take_tasks(proposals, &contract)?,
            (Job::WriteTests { .. } | Job::Implement { .. }, Report::Work(mut report), Some(work)) => {
                self.statements.add(&mut report, self.plan.view().current.is_none());
                self.tell_plan(PlanEvent::Delivered(work, report));
            }
            (Job::Agree { .. } | Job::Steward { .. }, Report::Consent(consent), _) => {
                self.tell_plan(PlanEvent::Answered(consent));
            }
            (Job::Review { .. }, Report::Verdict(mut verdict), _) => {
                let plan = self.plan.view();
                verdict
                    .tasks
                    .retain(|task| plan.item(&task.id).is_some_and(|item| item.spec.status == TaskStatus::Done));
                self.review.reviewed(verdict, &self.shaper.spec().criteria)?;
            }
            (Job::Judge { .. }, Report::Ruling(ruling), _) => self.review.ruled(ruling),
            _ => return Err(Report::IS_BESIDE_THE_POINT.into()),
        }
        Ok(())
    }

    fn take_tasks(&mut self, proposals: Vec<Proposal>, contract: &str) -> Result<(), String> {
        if self.state == State::Polishing {
            return self.polish.answered(proposals, self.plan.view().room);
        }
        self.plan.take_tasks(proposals, contract)?;
        // A redefiner that finds no way on leaves the plan with the review's own stop.
        if let Progress::Stop(of_review) = self.review.next()
            && !matches!(self.plan.next(), Progress::Stop(stop) if stop == of_review)
        {
            self.review.grant_one_more();
        }
        Ok(())
    }

    pub fn turn_failed(&mut self, problem: String) {
        let Progress::Next(Need::Agent(job)) = self.need() else { return };
        let Some(stop) = self.turns.failed(job.role(), problem) else { return };
        if let Job::SetUp { cause, .. } = job {
            // What people can mend is the base, and not that agent.
            self.state = State::Stopped(*cause);
        } else if !self.recover(Recovery::FailedTurn, stop.clone()) {
            self.state = State::Stopped(stop);
        }
        self.hand_over();
    }

    pub fn base_cannot_run(&mut self, cause: Stop) {
        self.setup_search.base_cannot_run(cause);
    }

    pub fn settled(&mut self, tree: TreeId) {
        self.tell_plan(PlanEvent::Settled(tree));
        self.hand_over();
    }

    /// The evidence goes to the machine that is at work, whatever its check was.
    pub fn checked(&mut self, evidence: Evidence) {
        let Progress::Next(Need::Check(check)) = self.need() else { return };
        self.checks.add(&check, &evidence, self.review.round());
        match self.state {
            State::Baseline if check != Check::Baseline => self.setup_search.tried(&evidence),
            State::Baseline => {
                self.tell_plan(PlanEvent::Baseline(evidence));
                self.state = State::Building;
            }
            State::Building => self.tell_plan(PlanEvent::Checked(evidence)),
            State::Proving => self.proving.checked(evidence, self.review.round()),
            State::Reviewing => self.review.reproduced(evidence),
            State::Polishing | State::Unreviewed(_) | State::Stopped(_) => {}
        }
        self.hand_over();
    }
}
