//! The effects that the core asks for. A step never decides what follows it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Breach, CommitId, Concern, Evidence, Finding, Park, RecordId, TreeId};
use crate::spec::Criterion;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Git(GitStep),
    Agent(Turn),
    Check(Check),
    Publish(Publish),
    Wait(Park),
}

#[derive(Debug, Clone, PartialEq)]
pub enum GitStep {
    /// Fetch the base, and freeze its config, gate and guidelines.
    ReadBase,
    Commit {
        tree: TreeId,
        concerns: Vec<Concern>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub enum Check {
    Baseline,
    Gate(TreeId),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Publish {
    Branch(CommitId),
    PullRequest,
    /// Tell people why the build stopped.
    Stop,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Turn {
    pub round: u8,
    pub criteria: Vec<Criterion>,
    pub job: Job,
    /// What was wrong with the first try, when this is the second.
    pub retry: Option<String>,
}

/// Everything that an agent is told beyond the spec.
#[derive(Debug, Clone, PartialEq)]
pub enum Job {
    Shape,
    Implement { tree: TreeId, findings: Vec<Finding>, setback: Option<Setback> },
    Review { gate: Evidence, open: Vec<Finding> },
    Judge { tree: TreeId, finding: Box<Finding>, unmet: Vec<String> },
}

/// Why work goes back to the implementer within a round.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Setback {
    RedGate(RecordId),
    Breaches(Vec<Breach>),
    Remaining(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Pm,
    Implementer,
    Reviewer,
    Judge,
}

/// What time and money are booked to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Spec,
    Baseline,
    Implement,
    Gate,
    Review,
    Judge,
}

impl Job {
    pub fn role(&self) -> Role {
        match self {
            Self::Shape => Role::Pm,
            Self::Implement { .. } => Role::Implementer,
            Self::Review { .. } => Role::Reviewer,
            Self::Judge { .. } => Role::Judge,
        }
    }

    pub fn stage(&self) -> Stage {
        match self {
            Self::Shape => Stage::Spec,
            Self::Implement { .. } => Stage::Implement,
            Self::Review { .. } => Stage::Review,
            Self::Judge { .. } => Stage::Judge,
        }
    }
}

impl Check {
    pub fn stage(&self) -> Stage {
        match self {
            Self::Baseline => Stage::Baseline,
            Self::Gate(_) => Stage::Gate,
        }
    }
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Pm, Self::Implementer, Self::Reviewer, Self::Judge];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pm => "pm",
            Self::Implementer => "implementer",
            Self::Reviewer => "reviewer",
            Self::Judge => "judge",
        })
    }
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Spec => "spec",
            Self::Baseline => "baseline",
            Self::Implement => "implement",
            Self::Gate => "gate",
            Self::Review => "review",
            Self::Judge => "judge",
        }
    }
}
