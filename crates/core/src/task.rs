//! One task: its tests where they come first, then implement and gate, until the tree is green or the repairs run out.

mod sharing;
mod terms;

use serde::{Deserialize, Serialize};

use self::sharing::Share;
pub use self::terms::{TaskOptions, TaskResults};
use super::agreement::Agreement;
use super::attempt::AttemptInput;
use super::limits::FREE_REPAIRS;
use super::{
    Check, Consent, Coverage, Dispute, Evidence, Finding, Green, Job, Need, Owner, Progress, RecordId, Setback,
    Snapshot, Stop, TreeId, WorkReport, WorkStatus,
};
use crate::Criterion;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    state: State,
    /// `None` for the work as a whole.
    part: Option<TaskOptions>,
    /// The trees that leave nothing to deliver: the start, and what a follow-up began with.
    idle: [TreeId; 2],
    tree: TreeId,
    /// Only with tests first.
    agreement: Option<Agreement>,
    /// Guards the tests that earlier tasks agreed on.
    lock: Option<Agreement>,
    /// What the implementer claims.
    coverage: Coverage,
    /// The commands that finished tasks leave to the whole. See [`TaskResults`].
    agreed_tests: Vec<String>,
    checks: Vec<String>,
    /// Where the whole has a journey to pass, those who own its steps.
    owners: Option<Vec<Owner>>,
    /// The journey's run on the green tree.
    #[serde(rename = "walk")]
    journey_run: Option<Evidence>,
    /// The side that is at work on the whole, and those whose turn is to come.
    side: Option<String>,
    shares: Vec<Share>,
    findings: Vec<Finding>,
    disputes: Vec<Dispute>,
    /// What was sent back for repair.
    errors: Vec<Stop>,
    summary: String,
    /// What it leaves for another task.
    remaining: Option<String>,
    sent_back_partial: bool,
    /// The work is someone else's, so nothing goes back for repair.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_given: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    /// The agreement is at work, before any code.
    Agreeing,
    Implementing(Option<Setback>),
    /// The agreement and the lock are at work, on the implementer's tree.
    Guarding,
    Gating,
    /// Whether this red gate has any failure that the start did not have.
    Weighing(Evidence),
    /// The journey is under way, after this gate.
    Walking(Evidence),
    /// After a red start, the gate may still be red.
    Green(Evidence),
    Stopped(Stop),
}

/// A green tree, with what the implementer says of it and holds against the last review.
pub struct Submission {
    pub green: Green,
    pub disputes: Vec<Dispute>,
    pub errors: Vec<Stop>,
    pub summary: String,
    pub remaining: Option<String>,
}

impl Task {
    pub fn whole(start: TreeId, tests_first: bool) -> Self {
        Self {
            state: if tests_first { State::Agreeing } else { State::Implementing(None) },
            tree: start.clone(),
            agreement: tests_first.then(|| Agreement::new(start.clone())),
            idle: [start.clone(), start],
            part: None,
            lock: None,
            coverage: Coverage::default(),
            agreed_tests: Vec::new(),
            checks: Vec::new(),
            owners: None,
            journey_run: None,
            side: None,
            shares: Vec::new(),
            findings: Vec::new(),
            disputes: Vec::new(),
            errors: Vec::new(),
            summary: String::new(),
            remaining: None,
            sent_back_partial: false,
            is_given: false,
        }
    }

    pub fn given(start: TreeId) -> Self {
        Self { is_given: true, ..Self::whole(start, false) }
    }

    pub fn next(&self) -> Progress<Need, Submission> {
        let (tree, coverage) = (self.tree.clone(), self.binding_coverage());
        let guard = self.guards().map(Agreement::next).find(|next| !matches!(next, Progress::Done(_)));
        let red_start = self.part.as_ref().and_then(|part| part.red_start.clone());
        Progress::Next(match (self.state.clone(), guard, red_start) {
            (State::Stopped(stop), ..) | (_, Some(Progress::Stop(stop)), _) => return Progress::Stop(stop),
            (_, Some(Progress::Next(need)), _) => need,
            (State::Implementing(setback), ..) => Need::Agent(Job::Implement {
                tree,
                findings: self.findings.clone(),
                setback,
                agreed: self.agreement.as_ref().map(Agreement::coverage),
            }),
            (State::Green(gate), ..) => return Progress::Done(self.submission(gate, coverage)),
            (State::Weighing(after), _, Some(before)) => Need::Check(Check::NoWorse { before, after }),
            (State::Walking(gate), ..) => match self.journey() {
                Some(journey) => Need::Check(journey),
                None => return Progress::Done(self.submission(gate, coverage)),
            },
            (State::Agreeing | State::Guarding | State::Gating | State::Weighing(_), ..) => {
                Need::Check(Check::Gate { tree, tests: self.tests(&coverage), extent: self.extent() })
            }
        })
    }

    fn submission(&self, gate: Evidence, coverage: Coverage) -> Submission {
        let Self { agreement, disputes, errors, summary, remaining, checks, .. } = self.clone();
        let (is_agreed, is_amended) = (agreement.is_some(), agreement.as_ref().is_some_and(Agreement::is_amended));
        Submission {
            green: Green { gate, journey: self.journey_run.clone(), coverage, is_agreed, is_amended, checks },
            disputes,
            errors,
            summary,
            remaining,
        }
    }

    fn is_ready(&self) -> bool {
        matches!(self.state, State::Gating | State::Weighing(_) | State::Walking(_) | State::Green(_))
    }

    /// What the implementer said of work that is ready for the gate.
    pub fn claim(&self) -> Option<WorkStatus> {
        let partial = self.remaining.clone().map(|remaining| WorkStatus::Partial { remaining });
        self.is_ready().then(|| partial.unwrap_or(WorkStatus::Delivered))
    }

    fn guards(&self) -> impl Iterator<Item = &Agreement> {
        self.agreement.iter().chain(&self.lock)
    }

    fn active_guard(&mut self) -> Option<&mut Agreement> {
        self.agreement.iter_mut().chain(&mut self.lock).find(|guard| matches!(guard.next(), Progress::Next(_)))
    }

    fn binding_coverage(&self) -> Coverage {
        self.agreement.as_ref().map_or_else(|| self.coverage.clone(), Agreement::coverage)
    }

    /// Starts another round from the present tree, with fresh counters.
    pub fn reopen(&mut self, findings: Vec<Finding>) {
        (self.state, self.findings, self.disputes) = (State::Implementing(None), findings, Vec::new());
        (self.errors, self.sent_back_partial) = (Vec::new(), false);
        self.share_findings();
    }

    /// Goes on in another attempt. Work that was ready for the gate is not paid for again, unless more is wanted.
    pub fn restart(&mut self, attempt_input: &AttemptInput, findings: Vec<Finding>, wants_work: bool) {
        let AttemptInput { base, tree, idle, conflicts, limits, .. } = attempt_input;
        let was_ready = self.is_ready();
        if was_ready {
            self.agreement.iter_mut().chain(&mut self.lock).for_each(|guard| guard.adopt(base, tree));
        }
        let is_ready = was_ready && !wants_work && findings.is_empty();
        self.reopen(findings);
        (self.tree, self.idle) = (tree.clone(), [base.clone(), idle.clone()]);
        match &self.agreement {
            Some(agreement) if !limits.tests_first => (self.coverage, self.agreement) = (agreement.coverage(), None),
            // Tests can only come first while there is no code.
            None if limits.tests_first && tree == base => self.agreement = Some(Agreement::new(base.clone())),
            _ => {}
        }
        self.lock.iter_mut().for_each(|lock| _ = lock.restart(base, tree));
        if self.agreement.as_mut().is_some_and(|agreement| !agreement.restart(base, tree)) {
            self.state = State::Agreeing;
        } else if !conflicts.is_empty() {
            self.state = State::Implementing(Some(Setback::Conflicts(conflicts.clone())));
        } else if is_ready && tree == base && self.part.is_none() {
            self.state = State::Stopped(Stop::NoChanges { summary: String::new() });
        } else if is_ready && tree != base {
            self.state = State::Gating;
        }
    }

    pub fn strengthen(&mut self, survivors: RecordId) {
        (self.state, self.errors) = (State::Implementing(Some(Setback::Survivors(survivors))), Vec::new());
    }

    /// Keeps the tree of a turn that ended without a report.
    pub fn worked(&mut self, work: &Snapshot) {
        if matches!(self.state, State::Agreeing | State::Implementing(_)) {
            self.tree = work.tree.clone();
            self.agreement.iter_mut().for_each(|agreement| agreement.worked(work));
        }
    }

    pub fn delivered(&mut self, work: Snapshot, work_report: WorkReport, spec: &[Criterion]) {
        let WorkReport { status, summary, disputes, coverage, step_proves, .. } = work_report;
        let coverage = coverage.within(spec);
        // A green tree is not given up over mutants that cannot be killed.
        let may_block = !matches!(self.state, State::Implementing(Some(Setback::Survivors(_))));
        self.worked(&work);
        let step = self.own_step().cloned();
        match (&self.state, &mut self.agreement) {
            (State::Agreeing | State::Implementing(_), _) if status == WorkStatus::Blocked && may_block => {
                self.state = State::Stopped(Stop::Blocked { summary });
            }
            (State::Agreeing, Some(agreement)) => {
                // A part has one criterion of its own, the last. Its step, or any of its tests, stands for that.
                let coverage =
                    step.into_iter().fold(coverage, |all, step| all.with_step(step, &step_proves).within(spec));
                let own = if coverage == Coverage::default() { spec.len().saturating_sub(1) } else { spec.len() };
                agreement.written(work, coverage, &spec[if self.part.is_some() { own } else { 0 }..]);
            }
            (State::Implementing(_), _) => {
                self.disputes.extend(disputes);
                self.coverage = std::mem::take(&mut self.coverage).amended(coverage);
                if self.summary.is_empty() {
                    self.summary = summary.clone();
                }
                self.state = self.after_work_report(work, status, summary);
            }
            _ => {}
        }
    }

    fn after_work_report(&mut self, work: Snapshot, status: WorkStatus, summary: String) -> State {
        self.remaining = None;
        match status {
            WorkStatus::Partial { remaining } if self.may_split() => self.remaining = Some(remaining),
            WorkStatus::Partial { remaining } if !self.sent_back_partial => {
                self.sent_back_partial = true;
                return State::Implementing(Some(Setback::Remaining(remaining)));
            }
            _ => {}
        }
        if let Some(state) = work.breaches.is_empty().then(|| self.next_share()).flatten() {
            return state;
        }
        if !work.breaches.is_empty() {
            self.send_back(Setback::Breaches(work.breaches.clone()), Stop::Breaches(work.breaches))
        } else if self.idle.contains(&self.tree) && self.own_check().is_none() {
            // An earlier task may have done this one's work, but only a check can show that.
            State::Stopped(Stop::NoChanges { summary })
        } else {
            self.guard()
        }
    }

    fn guard(&mut self) -> State {
        if let Some(agreement) = &mut self.agreement {
            agreement.compare(self.tree.clone(), std::mem::take(&mut self.coverage));
        }
        if let Some(lock) = &mut self.lock {
            lock.compare(self.tree.clone(), Coverage::default());
        }
        if self.guards().next().is_some() { State::Guarding } else { State::Gating }
    }

    pub fn checked(&mut self, evidence: Evidence) {
        let starts_red = self.part.as_ref().is_some_and(|part| part.red_start.is_some());
        match self.state.clone() {
            State::Agreeing | State::Guarding => {
                self.active_guard().into_iter().for_each(|guard| guard.checked(evidence.clone()))
            }
            _ if evidence.tree != self.tree => {}
            State::Gating if evidence.passed => self.state = self.after_gate(evidence),
            State::Gating if starts_red => self.state = State::Weighing(evidence),
            State::Weighing(gate) if evidence.passed => self.state = self.after_gate(gate),
            State::Gating | State::Weighing(_) => {
                self.state = self.send_back(Setback::RedGate(evidence.record), Stop::GateRed(evidence.record));
            }
            _ => {}
        }
        self.follow_guards();
    }

    pub fn answered(&mut self, consent: Consent) {
        if let Some(guard) = self.active_guard() {
            guard.answered(consent);
        }
        self.follow_guards();
    }

    fn follow_guards(&mut self) {
        let settled =
            |guard: &Agreement| if let Progress::Done(objection) = guard.next() { Some(objection) } else { None };
        let Some(objections) = self.guards().map(settled).collect::<Option<Vec<_>>>() else { return };
        self.state = match (&self.state, objections.into_iter().flatten().next()) {
            (State::Agreeing, _) => {
                // The checker has seen what the new tests did to the earlier ones.
                if let Some((lock, part)) = self.lock.as_mut().zip(self.part.as_ref()) {
                    lock.adopt(&part.base, &self.tree);
                }
                State::Implementing(None)
            }
            (State::Guarding, None) => State::Gating,
            (State::Guarding, Some(objection)) => {
                self.send_back(Setback::Locked(objection.clone()), Stop::TestsNotAgreed(objection))
            }
            _ => return,
        };
    }

    fn send_back(&mut self, setback: Setback, otherwise: Stop) -> State {
        if self.is_given || self.errors.len() >= self.part.as_ref().map_or(FREE_REPAIRS, |part| part.repairs).into() {
            return State::Stopped(otherwise);
        }
        self.errors.push(otherwise);
        State::Implementing(Some(setback))
    }
}
