use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Litter;
use super::results::Results;
use crate::build::TreeId;

/// One run of the gate on one tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GateRecord {
    pub tree: TreeId,
    pub passed: bool,
    pub runs: Vec<Run>,
    /// Commands that their path filter left out.
    pub filtered: Vec<String>,
    /// Tracked files that the run changed, although the base's run did not.
    pub edited: Vec<String>,
    /// What set-up and the gate leave behind. Beyond the base: only the tracked files that they rewrite there too.
    pub litter: Litter,
    pub hosts: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub phase: Phase,
    pub command: String,
    pub dir: Option<String>,
    pub exit: Exit,
    pub millis: u64,
    pub output: String,
    /// Read from the whole output of a gate command, of which `output` is only the two ends.
    #[serde(default)]
    pub tests: Results,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Setup,
    Service,
    Gate,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    TimedOut,
    OutOfMemory,
    TooManyProcesses,
}

impl GateRecord {
    pub fn failures(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| !run.passed())
    }

    /// Whether the result speaks of the tree alone, and not of the machine or the network at that moment.
    pub fn is_reusable(&self) -> bool {
        self.failures().all(|run| run.phase == Phase::Gate && matches!(run.exit, Exit::Code(1..=125)))
    }

    pub fn millis(&self) -> u64 {
        self.runs.iter().map(|run| run.millis).sum()
    }
}

impl Run {
    pub fn passed(&self) -> bool {
        self.exit == Exit::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(0) => f.write_str("passed"),
            Self::Code(code) => write!(f, "failed with exit code {code}"),
            Self::TimedOut => f.write_str("ran out of time"),
            Self::OutOfMemory => f.write_str("went past the memory limit"),
            Self::TooManyProcesses => f.write_str("went past the process limit"),
        }
    }
}
