//! Work that goes back to several sides: each has its turn, and then the gate runs once.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Finding, Owner, RecordId, RepairReason};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SideTurns {
    /// The side that the work was last sent back to.
    pub current: Option<String>,
    waiting: Vec<SideTurn>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SideTurn {
    side: Option<String>,
    pub repair_reason: Option<RepairReason>,
}

impl SideTurns {
    /// One turn for each side that has a finding.
    pub fn queue_findings(&mut self, findings: &[Finding]) {
        let sides = findings.iter().filter_map(|finding| finding.claim.side.clone()).unique();
        self.waiting = sides.map(|side| SideTurn { side: Some(side), repair_reason: None }).collect();
    }

    /// One turn for each side that has some of the `failing` steps of a run of the journey.
    pub fn queue_steps(&mut self, record: RecordId, failing: &[&Owner]) {
        let turn = |side: Option<String>| {
            let steps = failing.iter().copied().filter(|owner| owner.side == side).cloned().collect();
            SideTurn { side, repair_reason: Some(RepairReason::RedJourney { record, steps }) }
        };
        self.waiting = failing.iter().map(|owner| owner.side.clone()).unique().map(turn).collect();
    }

    /// Begins the next turn, if one is waiting.
    pub fn advance(&mut self) -> Option<SideTurn> {
        let turn = (!self.waiting.is_empty()).then(|| self.waiting.remove(0))?;
        self.current = turn.side.clone();
        Some(turn)
    }
}
