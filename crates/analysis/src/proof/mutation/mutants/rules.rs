//! Turns what a language's rules capture into mutants. `grammars/rules/README.md` lists the captures.

use std::collections::BTreeSet;
use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use tree_sitter::{Node, Query, QueryCursor, StreamingIterator};

use super::names::{Captured, Names};
use super::{Edit, Mutant, Rank, line_starts, literals, regexes};
use crate::proof::grammars::{Grammar, Parsed};

const MAX_USUAL_OF_A_LINE: usize = 8;
const MAX_SPARE_OF_A_LINE: usize = 6;
const MAX_FURTHER_OF_A_LINE: usize = 32;
/// How much of a line is looked at around a mutant, which matters for minified code.
pub(super) const REACH: usize = 200;
/// A line that is longer than people write has mutants only in its first places.
const MAX_MATCHES_OF_A_LINE: usize = 200;
/// Each mutant copies its node, and in a long chain every link holds all before it.
const MAX_FURTHER_NODE_BYTES: usize = 2_000;

static HOLE: Pattern = pattern!(r"\$(0|_[a-z]+)");

/// The usual mutants that are past their limit become the first of the further ones.
fn within_limits(of_line: &[Mutant]) -> Vec<Mutant> {
    let mut seen = BTreeSet::new();
    let distinct: Vec<&Mutant> = of_line.iter().filter(|it| seen.insert(&it.edit)).collect();
    let of = |rank| distinct.iter().filter(move |it| it.rank == rank).map(|it| (*it).clone());
    let further = of(Rank::Usual).skip(MAX_USUAL_OF_A_LINE).chain(of(Rank::Further)).take(MAX_FURTHER_OF_A_LINE);
    let first = of(Rank::Usual).take(MAX_USUAL_OF_A_LINE).chain(of(Rank::Spare).take(MAX_SPARE_OF_A_LINE));
    first.chain(further.map(|it| Mutant { rank: Rank::Further, ..it })).collect()
}

/// One match of one rule.
pub(super) struct Match<'a> {
    pattern: usize,
    /// Each node after the name of its capture.
    captures: Vec<(&'a str, Node<'a>)>,
    lines: Range<u32>,
}

impl<'a> Match<'a> {
    pub(super) fn node(&self, capture: &str) -> Option<Node<'a>> {
        self.captures.iter().find(|(name, _)| *name == capture).map(|(_, node)| *node)
    }
}

/// What a language's rules have captured in one file.
pub struct Finder<'a> {
    pub(super) grammar: &'a Grammar,
    query: &'a Query,
    pub(super) parsed: &'a Parsed,
    pub(super) text: &'a str,
    starts: Vec<usize>,
    /// In the order of their first lines.
    pub(super) matches: Vec<Match<'a>>,
    never: Places,
    pub(super) preambles: Places,
    quiet: Places,
    names: Names<'a>,
}

impl<'a> Finder<'a> {
    /// `None` for a language without rules, or a file that was too hard to parse.
    pub fn new(grammar: &'a Grammar, parsed: &'a Parsed, text: &'a str) -> Option<Self> {
        let (query, tree) = (grammar.query().filter(|_| grammar.has_rules())?, parsed.tree.as_ref()?);
        let (mut cursor, mut matches) = (QueryCursor::new(), Vec::new());
        let mut all = cursor.matches(query, tree.root_node(), parsed.plain.as_bytes());
        while let Some(one) = all.next() {
            let captures = one.captures().iter().map(|it| (query.capture_names()[it.index as usize], it.node));
            let captures: Vec<_> = captures.collect();
            let rows = captures.iter().flat_map(|(_, node)| [node.start_position().row, node.end_position().row]);
            let lines = rows.map(|row| u32::try_from(row + 1).unwrap_or(u32::MAX));
            if let Some((first, last)) = lines.clone().min().zip(lines.max())
                && captures.iter().all(|(_, node)| !node.is_extra())
            {
                matches.push(Match { pattern: one.pattern_index, captures, lines: first..last.saturating_add(1) });
            }
        }
        matches.sort_by_key(|it| it.lines.start);

        let nodes =
            |capture: &'static str| matches.iter().filter_map(move |it| Some((it, parsed.bytes(it.node(capture)?))));
        let places = |capture| nodes(capture).map(|(_, bytes)| bytes).collect::<Vec<_>>();
        let end = |it: &Match, name: &Range<usize>| it.node("definition").map_or(name.end, |all| parsed.bytes(all).end);
        let owner = |it: &Match| text.get(parsed.bytes(it.node("owner")?)).filter(|owner| owner.len() <= REACH);
        let captured = Captured {
            scopes: places("scope"),
            variables: nodes("variable").map(|(it, name)| (name.clone(), end(it, &name))).collect(),
            uses: places("name"),
            members: nodes("member").filter_map(|(it, name)| Some((name, owner(it)?))).collect(),
        };
        let never = Places::new(places("never"));
        let preambles = Places::new(places("preamble"));
        let quiet = Places::new(places("quiet"));
        let names = Names::new(text, captured);
        Some(Self { grammar, query, parsed, text, starts: line_starts(text), matches, never, preambles, quiet, names })
    }

    /// The lines that may be undone.
    pub fn undoable(&self) -> BTreeSet<u32> {
        self.matches.iter().filter(|it| it.node("undo").is_some()).flat_map(|it| it.lines.clone()).collect()
    }

    /// By line, and within one the subtlest first.
    pub fn mutants(&self, lines: &BTreeSet<u32>) -> Vec<Mutant> {
        let mut found = Vec::new();
        for of_line in self.matches.chunk_by(|one, other| one.lines.start == other.lines.start) {
            let wanted = of_line.iter().filter(|it| lines.range(it.lines.clone()).next().is_some());
            for one in wanted.take(MAX_MATCHES_OF_A_LINE) {
                let mutants = self.mutants_of(one).into_iter().filter(|mutant| lines.contains(&mutant.line));
                // Within a rule, every place has its first mutant before any has its second.
                found.extend(
                    mutants.enumerate().map(|(nth, it)| ((it.line, it.rank, one.pattern, nth, it.bytes.start), it)),
                );
            }
        }
        found.sort_by_key(|(order, _)| *order);
        let found: Vec<Mutant> = found.into_iter().map(|(_, mutant)| mutant).collect();
        found.chunk_by(|one, other| one.line == other.line).flat_map(within_limits).collect()
    }

    fn mutants_of(&self, found: &Match) -> Vec<Mutant> {
        if found.node("known").is_some_and(|name| !self.names.is_variable(&self.parsed.bytes(name))) {
            return Vec::new();
        }
        let ranks = [("further", Rank::Further), ("spare", Rank::Spare)];
        let rank = ranks.into_iter().find(|(key, _)| self.setting(found, key).is_some()).map_or(Rank::Usual, |it| it.1);
        let mut all = Vec::new();
        let is_small = |node: &Node| rank != Rank::Further || node.byte_range().len() <= MAX_FURTHER_NODE_BYTES;
        for &(capture, node) in found.captures.iter().filter(|(_, node)| !node.has_error() && is_small(node)) {
            // A message's statement may be dropped, but what it says is left alone.
            let may_drop_message = capture == "replace" && rank == Rank::Usual;
            let written = self.setting(found, "as").map(|form| self.filled(form, found, node));
            for (bytes, shown) in self.changes(found, capture, node) {
                if !self.never.hold(&bytes) && (may_drop_message || !self.quiet.hold(&bytes)) {
                    all.extend(self.mutant(bytes, &shown, written.as_deref(), rank));
                }
            }
        }
        all
    }

    /// Some bytes of the file, each with what is shown in their place.
    fn changes(&self, found: &Match, capture: &str, node: Node) -> Vec<(Range<usize>, String)> {
        let (bytes, old) = (self.parsed.bytes(node), self.source(node));
        let whole = |others: Vec<String>| others.into_iter().map(|other| (bytes.clone(), other)).collect();
        let within = |changes: Vec<regexes::Change>| {
            changes.into_iter().map(|(part, other)| (bytes.start + part.start..bytes.start + part.end, other)).collect()
        };
        let setting = |key| self.setting(found, key).unwrap_or_default();
        match capture {
            "operator" => whole(Vec::from_iter(literals::neighbour(old))),
            "swap" => whole(literals::look_alikes(old, setting("among"))),
            "number" => whole(literals::near_numbers(old)),
            "boolean" => whole(vec![literals::opposite(old)]),
            "string" => within(Vec::from_iter(literals::inside_of(old).map(|at| (at..at, "XX".into())))),
            "letters" => within(regexes::fewer_letters(old, self.setting(found, "among"))),
            "regex" => within(regexes::loosenings(old)),
            "regex.detail" => within(regexes::details(old)),
            "name" | "member" => whole(self.names.others(&bytes).into_iter().map(String::from).collect()),
            "item" => vec![(self.with_comma(bytes.clone()), String::new())],
            "first" => Vec::from_iter(found.node("second").and_then(|second| self.exchanged(node, second))),
            "whole" => whole(Vec::from_iter(found.node("part").map(|part| self.source(part).into()))),
            "replace" => whole(vec![self.filled(setting("with"), found, node)]),
            _ => Vec::new(),
        }
    }

    fn source(&self, node: Node) -> &'a str {
        self.text.get(self.parsed.bytes(node)).unwrap_or_default()
    }

    pub(super) fn setting(&self, found: &Match, key: &str) -> Option<&'a str> {
        let property = self.query.property_settings(found.pattern).iter().find(|property| &*property.key == key)?;
        Some(property.value.as_deref().unwrap_or_default())
    }

    pub(super) fn filled(&self, form: &str, found: &Match, node: Node) -> String {
        HOLE.replace_all(form, |hole: &regex::Captures| self.source(found.node(&hole[1]).unwrap_or(node))).into()
    }

    fn with_comma(&self, bytes: Range<usize>) -> Range<usize> {
        let (before, after) = (self.text[..bytes.start].trim_end(), self.text[bytes.end..].trim_start());
        match (before.strip_suffix(','), after.strip_prefix(',')) {
            (_, Some(rest)) => bytes.start..self.text.len() - rest.trim_start_matches(' ').len(),
            (Some(rest), None) => rest.len()..bytes.end,
            (None, None) => bytes,
        }
    }

    fn exchanged(&self, first: Node, second: Node) -> Option<(Range<usize>, String)> {
        let (one, other) = (self.parsed.bytes(first), self.parsed.bytes(second));
        let between = self.text.get(one.end..other.start)?;
        Some((one.start..other.end, [self.source(second), between, self.source(first)].concat()))
    }

    /// That of the first word that it changes, or else of the first sign.
    fn line_of(&self, bytes: &Range<usize>, shown: &str) -> u32 {
        let old = &self.text[bytes.clone()];
        let kept = if old.starts_with(shown) { shown.len() } else { 0 };
        let first = old[kept..].find(|c: char| c.is_alphanumeric() || "\"'_".contains(c)).map_or(0, |at| kept + at);
        u32::try_from(self.starts.partition_point(|start| *start <= bytes.start + first)).unwrap_or(u32::MAX)
    }

    fn mutant(&self, bytes: Range<usize>, shown: &str, written: Option<&str>, rank: Rank) -> Option<Mutant> {
        let (text, old) = (self.text, &self.text[bytes.clone()]);
        let lead =
            text[text.floor_char_boundary(bytes.start.saturating_sub(REACH))..bytes.start].rsplit('\n').next()?;
        let tail = text[bytes.end..text.floor_char_boundary(bytes.end + REACH)].split('\n').next()?;
        (old != shown).then(|| Mutant {
            line: self.line_of(&bytes, shown),
            written: written.unwrap_or(shown).into(),
            edit: Edit::new(&[lead, old, tail].concat(), &[lead, shown, tail].concat()),
            bytes,
            rank,
        })
    }
}

/// Ranges of bytes, which may lie within each other.
pub(super) struct Places(Vec<Range<usize>>);

impl Places {
    fn new(mut all: Vec<Range<usize>>) -> Self {
        all.sort_by_key(|bytes| (bytes.start, std::cmp::Reverse(bytes.end)));
        all.dedup_by(|later, earlier| later.end <= earlier.end);
        Self(all)
    }

    pub(super) fn hold(&self, bytes: &Range<usize>) -> bool {
        self.0[..self.0.partition_point(|place| place.start <= bytes.start)]
            .last()
            .is_some_and(|it| bytes.end <= it.end)
    }
}
