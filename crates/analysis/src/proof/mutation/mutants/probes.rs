//! Wrong versions of a whole stretch, which the tests pass only if they never get there. All its mutants would survive.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::rules::{Finder, Match, REACH};
use super::spliced;
use crate::proof::mutation::hunk::Lines;

/// The mutants of fewer lines say as much, in no more runs.
const LEAST_LINES_OF_A_BLOCK: usize = 3;

/// Why the tests never get to some code.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bypass {
    /// Their build leaves it out, as under `#ifdef`.
    Uncompiled,
    Unrun,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Probe {
    pub lines: Lines,
    /// What it shows, if the tests pass with each of its texts.
    pub shows: Bypass,
    bytes: Range<usize>,
    written: Vec<String>,
}

impl Probe {
    /// The quickest to fail comes first.
    pub fn texts(&self, text: &str) -> impl Iterator<Item = String> {
        self.written.iter().map(|written| spliced(text, &self.bytes, written))
    }
}

impl Finder<'_> {
    /// For the stretches that hold some of the `mutated` lines, the outer ones first.
    pub fn probes(&self, mutated: &BTreeSet<u32>) -> Vec<Probe> {
        let held = |probe: &Probe| mutated.range(probe.lines.clone());
        let mut blocks: Vec<Probe> = self.matches.iter().filter_map(|found| self.block(found)).collect();
        blocks.retain(|block| held(block).nth(LEAST_LINES_OF_A_BLOCK - 1).is_some());
        // Of those with the same mutated lines, the innermost tells all.
        blocks.sort_by_key(|block| Reverse(*block.lines.start()));
        let mut seen = HashSet::new();
        blocks.retain(|block| seen.insert((held(block).next(), held(block).next_back())));

        let conditionals = self.matches.iter().filter_map(|found| self.conditional(found));
        let mut all: Vec<Probe> = conditionals.filter(|probe| held(probe).next().is_some()).chain(blocks).collect();
        all.sort_by_key(|probe| (probe.bytes.start, probe.bytes.end));
        all
    }

    /// It compiles only if the code is left out.
    fn conditional(&self, found: &Match) -> Option<Probe> {
        let switch = found.node("switch")?;
        let mut siblings = std::iter::successors(switch.next_named_sibling(), Node::next_named_sibling);
        let code = found
            .node("conditional")
            .or_else(|| siblings.by_ref().take(REACH).find(|next| !next.is_extra() && next.kind() != switch.kind()))?;
        let end = code.child_by_field_name("alternative").filter(|_| found.node("conditional").is_some());
        let last = end.map_or(code.end_position().row + 1, |other| other.start_position().row);
        Some(Probe {
            lines: lines(switch.start_position().row + 1, last)?,
            shows: Bypass::Uncompiled,
            bytes: self.parsed.bytes(switch),
            written: vec![self.filled(self.setting(found, "with").unwrap_or_default(), found, switch)],
        })
    }

    /// It fails on entry. A test may expect any failure, so it is then made to hang.
    fn block(&self, found: &Match) -> Option<Probe> {
        let block = found.node("block").filter(|block| !block.has_error())?;
        let mut cursor = block.walk();
        let statements: Vec<Node> = block.named_children(&mut cursor).filter(|child| !child.is_extra()).collect();
        let entry = statements.iter().find(|statement| !self.preambles.hold(&self.parsed.bytes(**statement)))?;
        let start = self.parsed.bytes(*entry).start;
        let indent = self.text.get(start.checked_sub(entry.start_position().column)?..start)?;
        if !indent.trim_start().is_empty() {
            return None;
        }
        // A line that the block ends in may go on with other code.
        let end = statements.last()?.end_position();
        let is_shared = end.row == block.end_position().row && end != block.end_position();
        let last = end.row + usize::from(end.column > 0 && !is_shared);
        Some(Probe {
            lines: lines(entry.start_position().row + 1, last)?,
            shows: Bypass::Unrun,
            bytes: start..start,
            written: [self.grammar.failure, self.grammar.hang].map(|statement| format!("{statement}\n{indent}")).into(),
        })
    }
}

fn lines(first: usize, last: usize) -> Option<Lines> {
    Some(u32::try_from(first).ok()?..=u32::try_from(last).ok()?).filter(|lines| !lines.is_empty())
}
