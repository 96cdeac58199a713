//! The count of agents' turns, and the one retry of a turn that gave no valid report.

use serde::{Deserialize, Serialize};

use super::{Role, Stop};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turns {
    /// How many turns of the build have come to an end.
    pub ended: u32,
    /// What was wrong with the last turn. The next one is its only retry.
    pub last_problem: Option<String>,
}

impl Turns {
    pub fn succeeded(&mut self) {
        self.ended += 1;
        self.last_problem = None;
    }

    /// Returns the stop when this was the retry.
    pub fn failed(&mut self, role: Role, problem: String) -> Option<Stop> {
        self.ended += 1;
        if self.last_problem.take().is_some() {
            return Some(Stop::AgentFailed { role, problem });
        }
        self.last_problem = Some(problem);
        None
    }
}
