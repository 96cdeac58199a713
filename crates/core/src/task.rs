//! One task: its tests where they come first, then implement and gate, until the tree is green or the repairs run out.

mod guards;
mod results;
mod sides;
mod terms;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use self::guards::Guards;
use self::sides::SideTurns;
pub use self::terms::{JourneyTerms, Terms};
use super::agreement::Agreement;
use super::restart::Restart;
use super::{
    Check, Coverage, Dispute, Evidence, Finding, Green, Job, Need, Progress, RepairReason, Stop, TreeId, WorkStatus,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    state: State,
    terms: Terms,
    /// The tree before any of its work.
    start: TreeId,
    /// The tree that a follow-up began with. Like `start`, it leaves nothing to deliver.
    idle: TreeId,
    tree: TreeId,
    guards: Guards,
    sides: SideTurns,
    /// The review's findings that it is to answer.
    findings: Vec<Finding>,
    claims: Claims,
    /// The journey's run on the green tree.
    journey_run: Option<Evidence>,
    /// What was sent back for repair in this round.
    errors: Vec<Stop>,
    sent_back_partial: bool,
}

/// What the implementer has said of its work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Claims {
    summary: String,
    coverage: Coverage,
    disputes: Vec<Dispute>,
    /// What it leaves for another task.
    remaining: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    /// The task's own agreement is at work, before any code.
    Agreeing,
    Implementing(Option<RepairReason>),
    /// The guards are at work, on the implementer's tree.
    Guarding,
    Gating,
    /// Whether this red gate has any failure that the start did not have.
    ComparingFailures(Evidence),
    /// The journey is under way, after this gate.
    RunningJourney(Evidence),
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

/// What a task goes on with in another attempt, where that is not the attempt's own.
pub struct Resumption {
    pub start: TreeId,
    pub idle: TreeId,
    pub tests_first: bool,
    pub findings: Vec<Finding>,
    pub wants_work: bool,
}

impl Task {
    pub fn new(start: TreeId, terms: Terms, tests_first: bool) -> Self {
        Self {
            state: if tests_first { State::Agreeing } else { State::Implementing(None) },
            terms,
            guards: Guards { own: tests_first.then(|| Agreement::new(start.clone())), earlier: None },
            tree: start.clone(),
            idle: start.clone(),
            start,
            sides: SideTurns::default(),
            findings: Vec::new(),
            claims: Claims::default(),
            journey_run: None,
            errors: Vec::new(),
            sent_back_partial: false,
        }
    }

    pub fn next(&self) -> Progress<Need, Submission> {
        if let State::Stopped(stop) = &self.state {
            return Progress::Stop(stop.clone());
        }
        match self.guards.next() {
            Progress::Next(need) => return Progress::Next(need),
            Progress::Stop(stop) => return Progress::Stop(stop),
            Progress::Done(_) => {}
        }
        let tree = self.tree.clone();
        Progress::Next(match (&self.state, &self.terms) {
            (State::Implementing(repair_reason), _) => Need::Agent(Job::Implement {
                tree,
                findings: self.findings.clone(),
                repair_reason: repair_reason.clone(),
                agreed: self.guards.own.as_ref().map(Agreement::coverage),
            }),
            (State::Gating, terms) => Need::Check(Check::Gate { tree, tests: self.tests(), extent: terms.extent() }),
            (State::ComparingFailures(after), Terms { red_start: Some(before), .. }) => {
                Need::Check(Check::NoWorse { before: before.clone(), after: after.clone() })
            }
            (State::RunningJourney(_), Terms { journey: Some(journey), .. }) => Need::Check(journey.check(tree)),
            (State::Green(gate), _) => return Progress::Done(self.submission(gate.clone())),
            _ => return Progress::Stop(Stop::impossible("A task waits for a check that its terms do not call for.")),
        })
    }

    fn submission(&self, gate: Evidence) -> Submission {
        let Claims { summary, disputes, remaining, .. } = self.claims.clone();
        let green = Green {
            gate,
            journey: self.journey_run.clone(),
            coverage: self.binding_coverage(),
            is_agreed: self.has_tests_first(),
            is_amended: self.guards.own.as_ref().is_some_and(Agreement::is_amended),
            checks: self.terms.other_checks.clone(),
        };
        Submission { green, disputes, errors: self.errors.clone(), summary, remaining }
    }

    fn binding_coverage(&self) -> Coverage {
        self.guards.own.as_ref().map_or_else(|| self.claims.coverage.clone(), Agreement::coverage)
    }

    /// The commands that are run beside the gate, each one once.
    fn tests(&self) -> Vec<String> {
        let required = self.own_check().into_iter().chain(&self.terms.agreed_tests).cloned();
        self.binding_coverage().commands().into_iter().chain(required).unique().collect()
    }

    /// The task's check, unless a remainder takes that with it.
    fn own_check(&self) -> Option<&String> {
        if self.claims.remaining.is_none() { self.terms.check.as_ref() } else { None }
    }

    fn is_ready_for_gate(&self) -> bool {
        matches!(self.state, State::Gating | State::ComparingFailures(_) | State::RunningJourney(_) | State::Green(_))
    }

    /// Where the present tree goes once the implementer is done with it.
    fn start_checks(&mut self) -> State {
        self.guards.compare(&self.tree, &mut self.claims.coverage);
        if self.guards.is_empty() { State::Gating } else { State::Guarding }
    }

    /// Puts it under new terms, with the tests that earlier tasks have `locked`.
    pub fn hold_to(&mut self, terms: Terms, locked: &Coverage) {
        self.guards.earlier = Agreement::settled(&terms.base, &self.start, locked);
        self.terms = terms;
        if self.guards.earlier.is_some() && self.state == State::Gating {
            self.state = self.start_checks();
        }
    }

    /// Makes it answer for the tasks that ended in `tree`, with the tests that they `named` and `locked`.
    pub fn take_over(&mut self, tree: TreeId, terms: Terms, named: Coverage, locked: &Coverage) {
        if self.guards.own.is_none() {
            self.claims.coverage = std::mem::take(&mut self.claims.coverage).joined(named);
        }
        if self.guards.earlier.as_ref().is_none_or(|earlier| earlier.coverage() != *locked) {
            self.guards.earlier = Agreement::settled(&terms.base, &tree, locked);
        }
        self.start = terms.base.clone();
        self.tree = tree;
        self.terms = terms;
    }

    /// For work that others do, whose tests are theirs to agree on.
    pub fn waive_tests_first(&mut self) {
        self.guards.own = None;
    }

    /// Takes the present tree as delivered.
    pub fn submit(&mut self) {
        self.reopen(Vec::new());
        self.state = if self.tree == self.start {
            State::Stopped(Stop::NoChanges { summary: String::new() })
        } else {
            self.start_checks()
        };
    }

    /// Starts another round from the present tree, with fresh counters.
    pub fn reopen(&mut self, findings: Vec<Finding>) {
        self.sides.queue_findings(&findings);
        self.sides.advance();
        self.state = State::Implementing(None);
        self.findings = findings;
        self.claims.disputes.clear();
        self.errors.clear();
        self.sent_back_partial = false;
    }

    /// Has the implementer deal with this first, with all its repairs before it.
    pub fn face(&mut self, repair_reason: RepairReason) {
        self.state = State::Implementing(Some(repair_reason));
        self.errors.clear();
    }

    /// Work that was ready for the gate is not paid for again, unless more is wanted.
    pub fn restart(&mut self, restart: &Restart, resumption: Resumption) {
        let Resumption { start, idle, tests_first, findings, wants_work } = resumption;
        let (tree, conflicts) = (&restart.input.tree, &restart.input.conflicts);
        let was_ready = self.is_ready_for_gate();
        if was_ready {
            self.guards.each_mut().for_each(|guard| guard.adopt(&start, tree));
        }
        let is_ready = was_ready && !wants_work && findings.is_empty();
        self.reopen(findings);
        match &self.guards.own {
            Some(own) if !tests_first => {
                self.claims.coverage = own.coverage();
                self.guards.own = None;
            }
            // Tests can only come first while there is no code.
            None if tests_first && *tree == start => self.guards.own = Some(Agreement::new(start.clone())),
            _ => {}
        }
        self.guards.each_mut().for_each(|guard| guard.move_to(&start, tree));
        if self.guards.own.as_ref().is_some_and(|own| !own.is_agreed()) {
            self.state = State::Agreeing;
        } else if !conflicts.is_empty() {
            self.state = State::Implementing(Some(RepairReason::Conflicts(conflicts.clone())));
        } else if is_ready && *tree != start {
            self.state = State::Gating;
        } else if is_ready && self.terms.is_whole {
            self.state = State::Stopped(Stop::NoChanges { summary: String::new() });
        }
        self.tree = tree.clone();
        self.start = start;
        self.idle = idle;
    }

    /// What the implementer said of work that is ready for the gate.
    pub fn claim(&self) -> Option<WorkStatus> {
        let partial = self.claims.remaining.clone().map(|remaining| WorkStatus::Partial { remaining });
        self.is_ready_for_gate().then(|| partial.unwrap_or(WorkStatus::Delivered))
    }

    /// Whether what it leaves undone can be another task. Agreed tests would be red until then.
    pub fn may_split(&self) -> bool {
        !self.terms.is_whole && !self.has_tests_first()
    }

    pub fn has_tests_first(&self) -> bool {
        self.guards.own.is_some()
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// The side that the work was last sent back to.
    pub fn side(&self) -> Option<&String> {
        self.sides.current.as_ref()
    }

    /// The conflicts that its implementer has yet to report on.
    pub fn open_conflicts(&self) -> &[String] {
        if let State::Implementing(Some(RepairReason::Conflicts(paths))) = &self.state { paths } else { &[] }
    }

    /// All that went wrong in this round, ending with `stop`.
    pub fn errors_up_to(&self, stop: Stop) -> Vec<Stop> {
        self.errors.iter().cloned().chain([stop]).collect()
    }
}
