//! The finished work, which the next task starts from and is rolled back to.

use serde::{Deserialize, Serialize};

use crate::{Coverage, Criterion, Evidence, Green, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub tree: TreeId,
    /// The last gate on a checkpoint, which may be an earlier one.
    pub gate: Option<Evidence>,
    /// Whether the gate has been green on any.
    pub was_green: bool,
    /// The tests that finished tasks name for the spec's criteria.
    pub named: Coverage,
    /// The tests that finished tasks agreed on.
    pub locked: Coverage,
}

impl Checkpoint {
    pub fn new(tree: TreeId) -> Self {
        Self { tree, gate: None, was_green: false, named: Coverage::default(), locked: Coverage::default() }
    }

    pub fn is_gated(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.tree == self.tree)
    }

    pub fn gated(&mut self, gate: Evidence) {
        self.was_green |= gate.passed;
        self.gate = Some(gate);
    }

    /// Moves to the tree on which this gate ran.
    pub fn move_to(&mut self, gate: Evidence) {
        self.tree = gate.tree.clone();
        self.gated(gate);
    }

    /// Moves to a finished task's tree, and takes over its tests.
    pub fn add(&mut self, green: Green, criteria: &[Criterion]) {
        self.named = std::mem::take(&mut self.named).joined(green.coverage.clone().within(criteria));
        if green.is_agreed {
            self.locked = std::mem::take(&mut self.locked).joined(green.coverage);
        }
        self.move_to(green.gate);
    }

    /// The gate that a task may leave as red as it is, while it has never been green.
    pub fn red_start(&self) -> Option<Evidence> {
        if self.was_green { None } else { self.gate.clone() }
    }
}
