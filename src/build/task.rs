//! One task: its tests where they come first, then implement and gate, until the tree is green or the repairs run out.

use serde::{Deserialize, Serialize};

use super::agreement::Agreement;
use super::attempt::Commission;
use super::limits::FREE_REPAIRS;
use super::{
    Check, Consent, Coverage, Delivery, DeliveryStatus, Dispute, Evidence, Finding, Green, Job, Need, Progress,
    RecordId, Setback, Snapshot, Stop, TreeId,
};
use crate::spec::Criterion;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    state: State,
    /// The trees that leave nothing to deliver: the base, and what a follow-up began with.
    idle: [TreeId; 2],
    tree: TreeId,
    /// Only with tests first.
    agreement: Option<Agreement>,
    /// What the implementer claims.
    coverage: Coverage,
    findings: Vec<Finding>,
    disputes: Vec<Dispute>,
    repairs: u8,
    sent_back_partial: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    /// The agreement is at work, before any code.
    Agreeing,
    Implementing(Option<Setback>),
    /// The agreement is at work, on the implementer's tree.
    Guarding,
    Gating,
    Green(Evidence),
    Stopped(Stop),
}

/// A green tree, with what the implementer holds against the last review.
pub struct Submission {
    pub green: Green,
    pub disputes: Vec<Dispute>,
}

impl Task {
    pub fn new(start: TreeId, tests_first: bool) -> Self {
        Self {
            state: if tests_first { State::Agreeing } else { State::Implementing(None) },
            tree: start.clone(),
            agreement: tests_first.then(|| Agreement::new(start.clone())),
            idle: [start.clone(), start],
            coverage: Coverage::default(),
            findings: Vec::new(),
            disputes: Vec::new(),
            repairs: 0,
            sent_back_partial: false,
        }
    }

    pub fn next(&self) -> Progress<Need, Submission> {
        let (tree, coverage) = (self.tree.clone(), self.binding_coverage());
        match (self.state.clone(), self.agreement.as_ref().map(Agreement::next)) {
            (State::Stopped(stop), _) | (_, Some(Progress::Stop(stop))) => Progress::Stop(stop),
            (_, Some(Progress::Next(need))) => Progress::Next(need),
            (State::Implementing(setback), _) => Progress::Next(Need::Agent(Job::Implement {
                tree,
                findings: self.findings.clone(),
                setback,
                agreed: self.agreement.as_ref().map(Agreement::coverage),
            })),
            (State::Green(gate), _) => Progress::Done(Submission {
                green: Green {
                    gate,
                    coverage,
                    is_agreed: self.agreement.is_some(),
                    is_amended: self.agreement.as_ref().is_some_and(Agreement::is_amended),
                },
                disputes: self.disputes.clone(),
            }),
            (State::Agreeing | State::Guarding | State::Gating, _) => {
                Progress::Next(Need::Check(Check::Gate { tree, tests: coverage.commands() }))
            }
        }
    }

    fn binding_coverage(&self) -> Coverage {
        self.agreement.as_ref().map_or_else(|| self.coverage.clone(), Agreement::coverage)
    }

    /// Starts another round from the present tree, with fresh counters.
    pub fn reopen(&mut self, findings: Vec<Finding>) {
        (self.state, self.findings, self.disputes) = (State::Implementing(None), findings, Vec::new());
        (self.repairs, self.sent_back_partial) = (0, false);
    }

    /// Goes on in another attempt. Work that was ready for the gate is not paid for again, unless more is wanted.
    pub fn renew(&mut self, commission: &Commission, findings: Vec<Finding>, wants_work: bool) {
        let Commission { base, tree, idle, conflicts, limits } = commission;
        if let (Some(agreement), State::Gating | State::Green(_)) = (&mut self.agreement, &self.state) {
            agreement.adopt(base, tree);
        }
        let is_ready = matches!(self.state, State::Gating | State::Green(_)) && !wants_work && findings.is_empty();
        self.reopen(findings);
        (self.tree, self.idle) = (tree.clone(), [base.clone(), idle.clone()]);
        match &self.agreement {
            Some(agreement) if !limits.tests_first => (self.coverage, self.agreement) = (agreement.coverage(), None),
            // Tests can only come first while there is no code.
            None if limits.tests_first && tree == base => self.agreement = Some(Agreement::new(base.clone())),
            _ => {}
        }
        if self.agreement.as_mut().is_some_and(|agreement| !agreement.renew(base, tree)) {
            self.state = State::Agreeing;
        } else if !conflicts.is_empty() {
            self.state = State::Implementing(Some(Setback::Conflicts(conflicts.clone())));
        } else if is_ready && tree == base {
            self.state = State::Stopped(Stop::NoChanges { summary: String::new() });
        } else if is_ready {
            self.state = State::Gating;
        }
    }

    pub fn strengthen(&mut self, survivors: RecordId) {
        (self.state, self.repairs) = (State::Implementing(Some(Setback::Survivors(survivors))), 0);
    }

    /// Keeps the tree of a turn that ended without a report.
    pub fn worked(&mut self, work: &Snapshot) {
        if matches!(self.state, State::Agreeing | State::Implementing(_)) {
            self.tree = work.tree.clone();
            self.agreement.iter_mut().for_each(|agreement| agreement.worked(work));
        }
    }

    pub fn delivered(&mut self, work: Snapshot, delivery: Delivery, spec: &[Criterion]) {
        let Delivery { status, summary, disputes, coverage, .. } = delivery;
        let coverage = coverage.within(spec);
        // A green tree is not given up over mutants that cannot be killed.
        let may_block = !matches!(self.state, State::Implementing(Some(Setback::Survivors(_))));
        self.worked(&work);
        match (&self.state, &mut self.agreement) {
            (State::Agreeing | State::Implementing(_), _) if status == DeliveryStatus::Blocked && may_block => {
                self.state = State::Stopped(Stop::Blocked { summary });
            }
            (State::Agreeing, Some(agreement)) => agreement.written(work, coverage, spec),
            (State::Implementing(_), _) => {
                self.disputes.extend(disputes);
                self.coverage = std::mem::take(&mut self.coverage).amended(coverage);
                self.state = self.after_delivery(work, status, summary);
            }
            _ => {}
        }
    }

    fn after_delivery(&mut self, work: Snapshot, status: DeliveryStatus, summary: String) -> State {
        match (status, &mut self.agreement) {
            (DeliveryStatus::Partial { remaining }, _) if !self.sent_back_partial => {
                self.sent_back_partial = true;
                State::Implementing(Some(Setback::Remaining(remaining)))
            }
            _ if self.idle.contains(&self.tree) => State::Stopped(Stop::NoChanges { summary }),
            _ if !work.breaches.is_empty() => {
                self.send_back(Setback::Breaches(work.breaches.clone()), Stop::Breaches(work.breaches))
            }
            (_, Some(agreement)) => {
                agreement.compare(work.tree, std::mem::take(&mut self.coverage));
                State::Guarding
            }
            (_, None) => State::Gating,
        }
    }

    pub fn checked(&mut self, evidence: Evidence) {
        match (&self.state, &mut self.agreement) {
            (State::Agreeing | State::Guarding, Some(agreement)) => agreement.checked(evidence),
            (State::Gating, _) if evidence.tree != self.tree => {}
            (State::Gating, _) if evidence.passed => self.state = State::Green(evidence),
            (State::Gating, _) => {
                self.state = self.send_back(Setback::RedGate(evidence.record), Stop::GateRed(evidence.record));
            }
            _ => {}
        }
        self.follow_agreement();
    }

    pub fn answered(&mut self, consent: Consent) {
        if let Some(agreement) = &mut self.agreement {
            agreement.answered(consent);
        }
        self.follow_agreement();
    }

    fn follow_agreement(&mut self) {
        let Some(Progress::Done(objection)) = self.agreement.as_ref().map(Agreement::next) else { return };
        self.state = match (&self.state, objection) {
            (State::Agreeing, _) => State::Implementing(None),
            (State::Guarding, None) => State::Gating,
            (State::Guarding, Some(objection)) => {
                self.send_back(Setback::Locked(objection.clone()), Stop::TestsNotAgreed(objection))
            }
            _ => return,
        };
    }

    fn send_back(&mut self, setback: Setback, otherwise: Stop) -> State {
        if self.repairs == FREE_REPAIRS {
            return State::Stopped(otherwise);
        }
        self.repairs += 1;
        State::Implementing(Some(setback))
    }
}
