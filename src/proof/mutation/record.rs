//! What mutating one tree's changed lines showed.

use serde::{Deserialize, Serialize};

use crate::build::TreeId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MutationRecord {
    pub tree: TreeId,
    /// One for each tool that the change concerns. Empty when no line of code changed.
    pub runs: Vec<ToolRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolRun {
    pub tool: String,
    pub extent: Extent,
    pub caught: u32,
    pub survived: u32,
    /// The first 100 of them.
    pub survivors: Vec<Survivor>,
    pub millis: u64,
}

/// How much of its work a tool did. Only `Whole` can be a pass.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Whole,
    CutShort { untried: Option<u32> },
    Missing { install: String },
    Failed { output: String },
}

/// A wrong version of the code that the tests let through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Survivor {
    /// From the repository's root.
    pub path: String,
    pub line: u32,
    pub change: String,
}

impl MutationRecord {
    pub fn survivors(&self) -> impl Iterator<Item = &Survivor> {
        self.runs.iter().flat_map(|run| &run.survivors)
    }

    /// Whether the result speaks of the tree alone, and not of the machine's tools or its load at that moment.
    pub fn is_reusable(&self) -> bool {
        self.runs.iter().all(|run| run.extent == Extent::Whole)
    }
}

impl ToolRun {
    /// A run that tried no mutant.
    pub fn empty(tool: &str, extent: Extent) -> Self {
        Self { tool: tool.into(), extent, caught: 0, survived: 0, survivors: Vec::new(), millis: 0 }
    }
}
