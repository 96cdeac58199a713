//! The journey, and work that goes back to several sides: each has its turn, and then the gate runs once.

use serde::{Deserialize, Serialize};

use super::{State, Task};
use crate::{Check, Evidence, Finding, Owner, Setback, Stop};

/// One side's turn.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Share {
    side: Option<String>,
    setback: Option<Setback>,
}

impl Task {
    /// The side that the work was last sent back to.
    pub fn side(&self) -> Option<&String> {
        self.side.as_ref()
    }

    pub fn own_step(&self) -> Option<&String> {
        self.part.as_ref()?.step.as_ref()
    }

    /// What has to pass after the gate.
    pub(super) fn journey(&self) -> Option<Check> {
        let steps = match (self.own_step(), &self.owners) {
            (Some(step), _) => vec![step.clone()],
            (None, owners) => owners.as_ref()?.iter().map(|owner| owner.step.clone()).collect(),
        };
        Some(Check::Journey { tree: self.tree.clone(), steps, is_whole: self.part.is_none() })
    }

    pub(super) fn after_gate(&mut self, gate: Evidence) -> State {
        self.journey_run = None;
        if self.journey().is_some() { State::Walking(gate) } else { State::Green(gate) }
    }

    pub fn journey_ran(&mut self, evidence: Evidence, culprits: &[String]) {
        let (State::Walking(gate), true) = (self.state.clone(), evidence.tree == self.tree) else { return };
        if evidence.passed {
            (self.state, self.journey_run) = (State::Green(gate), Some(evidence));
            return;
        }
        let record = evidence.record;
        let owners: Vec<&Owner> = self.owners.iter().flatten().filter(|one| culprits.contains(&one.step)).collect();
        let share = |side: Option<String>| {
            let own = owners.iter().copied().filter(|owner| owner.side == side).cloned().collect();
            Share { setback: Some(Setback::RedJourney(record, own)), side }
        };
        let shares = distinct(owners.iter().map(|owner| owner.side.clone())).map(share).collect();
        self.state = self.send_back(Setback::RedJourney(record, Vec::new()), Stop::JourneyRed(record));
        if matches!(self.state, State::Implementing(_)) {
            self.share_out(shares);
        }
    }

    pub(super) fn share_findings(&mut self) {
        let sides = distinct(self.findings.iter().filter_map(|finding: &Finding| finding.claim.side.clone()).map(Some));
        self.share_out(sides.map(|side| Share { side, setback: None }).collect());
    }

    fn share_out(&mut self, shares: Vec<Share>) {
        self.shares = shares;
        if let Some(state) = self.next_share() {
            self.state = state;
        }
    }

    pub(super) fn next_share(&mut self) -> Option<State> {
        let Share { side, setback } = (!self.shares.is_empty()).then(|| self.shares.remove(0))?;
        self.side = side;
        Some(State::Implementing(setback))
    }
}

/// In the order in which they first come.
fn distinct(sides: impl Iterator<Item = Option<String>>) -> std::vec::IntoIter<Option<String>> {
    let mut seen = Vec::new();
    for side in sides {
        if !seen.contains(&side) {
            seen.push(side);
        }
    }
    seen.into_iter()
}
