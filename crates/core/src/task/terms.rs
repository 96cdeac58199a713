//! What a task is held to. A plain issue, a plan's task, a repair and the work as a whole differ only in these.

use serde::{Deserialize, Serialize};

use crate::{Check, Evidence, Extent, Owner, TreeId};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// Whether it answers for all of the spec, and not for one task of a plan.
    pub is_whole: bool,
    /// How often work that code refuses goes back to the implementer within a round.
    pub repairs: u8,
    /// The code on which agreed tests must fail.
    pub base: TreeId,
    /// The gate on its start, while that has never been green.
    pub red_start: Option<Evidence>,
    /// The task's own command, which must pass beside the gate.
    pub check: Option<String>,
    /// The tests that finished tasks agreed on, which must pass too.
    pub agreed_tests: Vec<String>,
    /// Finished tasks' other commands, which are only evidence.
    pub other_checks: Vec<String>,
    pub journey: Option<JourneyTerms>,
}

/// How much of the journey must pass after the gate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JourneyTerms {
    Step(String),
    /// All of it, with those who own its steps.
    Whole(Vec<Owner>),
}

impl Terms {
    /// The whole gate, and nothing more.
    pub fn of_whole(base: TreeId, repairs: u8) -> Self {
        Self {
            is_whole: true,
            repairs,
            base,
            red_start: None,
            check: None,
            agreed_tests: Vec::new(),
            other_checks: Vec::new(),
            journey: None,
        }
    }

    pub fn extent(&self) -> Extent {
        match (self.is_whole, &self.red_start) {
            (true, _) => Extent::Whole,
            (false, None) => Extent::Interim,
            (false, Some(_)) => Extent::Thorough,
        }
    }

    pub fn step(&self) -> Option<&String> {
        if let Some(JourneyTerms::Step(step)) = &self.journey { Some(step) } else { None }
    }

    pub fn owners(&self) -> &[Owner] {
        if let Some(JourneyTerms::Whole(owners)) = &self.journey { owners } else { &[] }
    }
}

impl JourneyTerms {
    pub fn check(&self, tree: TreeId) -> Check {
        match self {
            Self::Step(step) => Check::Journey { tree, steps: vec![step.clone()], is_whole: false },
            Self::Whole(owners) => {
                Check::Journey { tree, steps: owners.iter().map(|owner| owner.step.clone()).collect(), is_whole: true }
            }
        }
    }
}
