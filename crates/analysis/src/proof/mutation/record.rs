//! What mutating one tree's changed lines showed.

use std::collections::BTreeSet;

use agent_build_core::TreeId;
use serde::{Deserialize, Serialize};

use super::hunk::Lines;
use super::mutants::Bypass;
use super::source::Source;
use super::tally::{Survivor, Tally};
use crate::gate::Run;

const MAX_OUTPUT_BYTES: usize = 4000;
const MAX_SURVIVORS: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MutationRecord {
    pub tree: TreeId,
    /// Empty when no line of code changed.
    pub runs: Vec<ToolRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolRun {
    pub tool: String,
    pub extent: Completeness,
    pub caught: u32,
    pub survived: u32,
    /// The first 500 of them.
    pub survivors: Vec<Survivor>,
    pub millis: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<LineCounts>,
    /// The changed files that no test loads. Each of their lines has a survivor.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unloaded: Vec<String>,
    /// Each of their lines has a survivor too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bypassed: Vec<Bypassed>,
}

/// A stretch of changed lines that the tests never get to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bypassed {
    pub path: String,
    pub lines: Lines,
    pub why: Bypass,
}

impl Bypassed {
    pub fn holds(&self, survivor: &Survivor) -> bool {
        self.path == survivor.path && self.lines.contains(&survivor.line)
    }
}

/// The changed lines of code. On those that are in no other count, nothing could be tried.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LineCounts {
    pub changed: usize,
    /// The tests caught every mutant that was tried there.
    pub proven: usize,
    pub unproven: usize,
    /// The time ran out before their first mutant.
    pub unreached: usize,
}

impl LineCounts {
    pub(super) fn new(sources: &[Source], tally: &Tally, unreached: usize) -> Self {
        let is_code =
            |path: &str, line: &u32| sources.iter().any(|it| it.path == path && it.code.binary_search(line).is_ok());
        let unproven: BTreeSet<(&str, u32)> = tally.survivors.iter().map(|it| (it.path.as_str(), it.line)).collect();
        let proven =
            tally.caught_on.iter().filter(|(path, line)| is_code(path, line) && !unproven.contains(&(path, *line)));
        let changed = sources.iter().map(|source| source.code.len()).sum();
        Self { changed, proven: proven.count(), unproven: unproven.len(), unreached }
    }

    pub fn untried(self) -> usize {
        self.changed.saturating_sub(self.proven + self.unproven + self.unreached)
    }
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
    /// `None` in a record that has no such counts, or when nothing was tried.
    pub fn lines(&self) -> Option<LineCounts> {
        self.runs.iter().find_map(|run| run.lines)
    }

    /// One for each line that has any.
    pub fn unproven(&self) -> Vec<&Survivor> {
        let mut all: Vec<&Survivor> = self.survivors().collect();
        all.dedup_by_key(|survivor| (&survivor.path, survivor.line));
        all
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
        // Tools try mutants in any order. Those that show a wrong version are kept first.
        survivors.sort_by(|one, other| (one.edit.is_none(), one).cmp(&(other.edit.is_none(), other)));
        survivors.truncate(MAX_SURVIVORS);
        survivors.sort();
        let (unloaded, bypassed) = (Vec::new(), Vec::new());
        Self { tool: tool.into(), extent, caught, survived, survivors, millis, lines: None, unloaded, bypassed }
    }

    /// A run that tried no mutant.
    pub fn empty(tool: &str, extent: Completeness) -> Self {
        Self::new(tool, extent, Tally::default(), 0)
    }

    pub fn is_pass(&self) -> bool {
        self.extent == Completeness::Whole && self.survived == 0 && self.caught > 0
    }
}

impl Completeness {
    pub(super) fn failed(output: &str, why: &str) -> Self {
        let start = output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES));
        Self::Failed { output: format!("{}\n{why}", output.split_at(start).1.trim()).trim_start().into() }
    }

    /// For when set-up, a service or the tests fail with no mutant in place.
    pub(super) fn prevented(failure: &Run) -> Self {
        Self::failed(&failure.output, &format!("`{}` {}.", failure.command, failure.exit))
    }
}
