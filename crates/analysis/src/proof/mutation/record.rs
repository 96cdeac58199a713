//! What mutating one tree's changed lines showed.

use agent_build_core::TreeId;
use serde::{Deserialize, Serialize};

use super::tally::{Survivor, Tally};

const MAX_SURVIVORS: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MutationRecord {
    pub tree: TreeId,
    /// One for each tool that the change concerns. Empty when no line of code changed.
    pub runs: Vec<ToolRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolRun {
    pub tool: String,
    pub extent: Completeness,
    pub caught: u32,
    pub survived: u32,
    /// The first 100 of them.
    pub survivors: Vec<Survivor>,
    pub millis: u64,
}

/// How much of its work a tool did. Only `Whole` can be a pass.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Completeness {
    Whole,
    CutShort { untried: Option<u32> },
    Missing { install: String },
    Failed { output: String },
}

impl MutationRecord {
    /// The runs of one tool, in several projects of the repository, become one.
    pub fn new(tree: TreeId, all: impl IntoIterator<Item = ToolRun>) -> Self {
        let mut runs: Vec<ToolRun> = Vec::new();
        for run in all {
            match runs.iter_mut().find(|earlier| earlier.tool == run.tool) {
                Some(earlier) => earlier.absorb(run),
                None => runs.push(run),
            }
        }
        Self { tree, runs }
    }

    pub fn survivors(&self) -> impl Iterator<Item = &Survivor> {
        self.runs.iter().flat_map(|run| &run.survivors)
    }

    pub fn is_pass(&self) -> bool {
        !self.runs.is_empty() && self.runs.iter().all(ToolRun::is_pass)
    }

    /// Whether the result speaks of the tree alone, and not of the machine's tools or its load at that moment.
    pub fn is_reusable(&self) -> bool {
        self.runs.iter().all(|run| run.extent == Completeness::Whole)
    }
}

impl ToolRun {
    pub(super) fn new(tool: &str, extent: Completeness, tally: Tally, millis: u64) -> Self {
        let Tally { caught, mut survivors, .. } = tally;
        let survived = u32::try_from(survivors.len()).unwrap_or(u32::MAX);
        // Tools try mutants in any order.
        survivors.sort();
        survivors.truncate(MAX_SURVIVORS);
        Self { tool: tool.into(), extent, caught, survived, survivors, millis }
    }

    /// A run that tried no mutant.
    pub fn empty(tool: &str, extent: Completeness) -> Self {
        Self::new(tool, extent, Tally::default(), 0)
    }

    pub fn is_pass(&self) -> bool {
        self.extent == Completeness::Whole && self.survived == 0 && self.caught > 0
    }

    fn absorb(&mut self, other: Self) {
        self.caught += other.caught;
        self.survived += other.survived;
        self.millis += other.millis;
        self.survivors.extend(other.survivors);
        self.survivors.truncate(MAX_SURVIVORS);
        self.extent = match (std::mem::replace(&mut self.extent, Completeness::Whole), other.extent) {
            (Completeness::CutShort { untried: one }, Completeness::CutShort { untried: other }) => {
                Completeness::CutShort { untried: one.zip(other).map(|(one, other)| one.saturating_add(other)) }
            }
            (worst @ Completeness::Failed { .. }, _) | (_, worst @ Completeness::Failed { .. }) => worst,
            (worst @ Completeness::Missing { .. }, _) | (_, worst @ Completeness::Missing { .. }) => worst,
            (Completeness::Whole, worst) | (worst, Completeness::Whole) => worst,
        };
    }
}
