//! Tests first: they are written, seen to fail and agreed before any code, and are locked from then on.

use serde::{Deserialize, Serialize};

use super::limits::TEST_CORRECTIONS;
use super::{Check, Consent, Coverage, Evidence, Job, Need, Objection, Progress, Snapshot, Stop, TreeId};
use crate::Criterion;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    state: State,
    /// The code that the tests must fail on.
    start: TreeId,
    proposed: Tests,
    agreed: Option<Tests>,
    is_amended: bool,
    corrections: u8,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Tests {
    tree: TreeId,
    coverage: Coverage,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Writing(Option<Objection>),
    /// Whether the implementer has left the agreed tests alone.
    Comparing,
    /// Whether the tests fail on the code from before them.
    RunningRedFirst,
    /// The checker is asked, with the evidence that they fail.
    Asking(Evidence),
    /// With the objection to the last change of the agreed tests, if it was refused.
    Settled(Option<Objection>),
    Stopped(Stop),
}

impl Agreement {
    pub fn new(start: TreeId) -> Self {
        let proposed = Tests { tree: start.clone(), coverage: Coverage::default() };
        Self { state: State::Writing(None), start, proposed, agreed: None, is_amended: false, corrections: 0 }
    }

    /// For tests that were agreed earlier, and are whole in `tree`. `None` when there are none.
    pub fn settled(start: &TreeId, tree: &TreeId, coverage: &Coverage) -> Option<Self> {
        let agreed = Tests { tree: tree.clone(), coverage: coverage.clone() };
        let state = State::Settled(None);
        (!(coverage.tests.is_empty() && coverage.steps.is_empty())).then(|| Self {
            state,
            agreed: Some(agreed),
            ..Self::new(start.clone())
        })
    }

    /// Goes on at `tree` with fresh counters. Tests that are not agreed yet must now fail on `start`.
    pub fn move_to(&mut self, start: &TreeId, tree: &TreeId) {
        self.proposed.tree = tree.clone();
        self.corrections = 0;
        if self.is_agreed() {
            self.state = State::Settled(None);
        } else {
            self.state = State::Writing(None);
            self.start = start.clone();
        }
    }

    pub fn is_agreed(&self) -> bool {
        self.agreed.is_some()
    }

    pub fn next(&self) -> Progress<Need, Option<Objection>> {
        let (start, Tests { tree, coverage }) = (self.start.clone(), self.proposed.clone());
        let agreed = self.agreed.as_ref().map(|agreed| agreed.tree.clone());
        Progress::Next(match (self.state.clone(), agreed) {
            (State::Writing(objection), _) => Need::Agent(Job::WriteTests { tree, objection }),
            (State::Comparing, Some(agreed)) => Need::Check(Check::Lock { start, agreed, tree, coverage }),
            (State::Comparing | State::RunningRedFirst, agreed) => {
                Need::Check(Check::RedFirst { start, tree, coverage, has_code: agreed.is_some() })
            }
            (State::Asking(red_first_check), agreed) => {
                Need::Agent(Job::Agree { start, agreed, red_first_check, coverage })
            }
            (State::Settled(objection), _) => return Progress::Done(objection),
            (State::Stopped(stop), _) => return Progress::Stop(stop),
        })
    }

    /// Keeps the tree of a turn that ended without a report.
    pub fn worked(&mut self, work: &Snapshot) {
        if matches!(self.state, State::Writing(_)) {
            self.proposed.tree = work.tree.clone();
        }
    }

    pub fn written(&mut self, work: Snapshot, coverage: Coverage, spec: &[Criterion]) {
        self.proposed = Tests { tree: work.tree, coverage: self.proposed.coverage.clone().amended(coverage) };
        let uncovered = spec.iter().filter(|criterion| !self.proposed.coverage.covers(criterion.id));
        let uncovered: Vec<String> =
            uncovered.map(|criterion| format!("{} has neither a test nor an exemption.", criterion.id)).collect();
        match (work.breaches, uncovered) {
            (breaches, _) if !breaches.is_empty() => self.object(Objection::Breaches(breaches)),
            (_, uncovered) if !uncovered.is_empty() => self.object(Objection::Problems(uncovered)),
            _ => self.state = State::RunningRedFirst,
        }
    }

    /// Holds the implementer's tree against the agreed tests. Another command for one needs consent too.
    pub fn compare(&mut self, tree: TreeId, coverage: Coverage) {
        let (agreed, proposed) = (self.coverage(), self.coverage().amended(coverage));
        let within = |one: &Coverage, other: &Coverage| one.tests.iter().all(|test| other.tests.contains(test));
        let is_same = within(&agreed, &proposed) && within(&proposed, &agreed);
        self.state = if is_same { State::Comparing } else { State::RunningRedFirst };
        self.proposed = Tests { tree, coverage: proposed };
    }

    pub fn checked(&mut self, evidence: Evidence) {
        match (&self.state, evidence.passed) {
            _ if evidence.tree != self.proposed.tree => {}
            (State::Comparing, true) => self.state = State::Settled(None),
            (State::Comparing, false) => self.state = State::RunningRedFirst,
            (State::RunningRedFirst, true) => self.state = State::Asking(evidence),
            (State::RunningRedFirst, false) => self.object(Objection::RedFirstCheck(evidence.record)),
            _ => {}
        }
    }

    pub fn answered(&mut self, consent: Consent) {
        match (&self.state, consent) {
            (State::Asking(_), Consent::Agreed) => {
                self.is_amended = self.agreed.replace(self.proposed.clone()).is_some();
                self.state = State::Settled(None);
            }
            (State::Asking(_), Consent::Refused(problems)) => self.object(Objection::Problems(problems)),
            _ => {}
        }
    }

    fn object(&mut self, objection: Objection) {
        self.state = if self.agreed.is_some() {
            State::Settled(Some(objection))
        } else if self.corrections == TEST_CORRECTIONS {
            State::Stopped(Stop::TestsNotAgreed(objection))
        } else {
            self.corrections += 1;
            State::Writing(Some(objection))
        };
    }

    /// The tests were last seen whole, so what others have done to them in `tree` needs no consent.
    pub fn adopt(&mut self, start: &TreeId, tree: &TreeId) {
        if let Some(agreed) = &mut self.agreed {
            (self.start, agreed.tree) = (start.clone(), tree.clone());
        }
    }

    /// Whether the tests were changed after the code was begun.
    pub fn is_amended(&self) -> bool {
        self.is_amended
    }

    /// Empty until the checker has agreed.
    pub fn coverage(&self) -> Coverage {
        self.agreed.as_ref().map(|agreed| agreed.coverage.clone()).unwrap_or_default()
    }
}
