//! The wrong versions of a file's changed lines.

use std::collections::BTreeSet;
use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use serde::{Deserialize, Serialize};
use tree_sitter::{Node, Query, QueryCursor, QueryMatch, StreamingIterator};

use super::edit::Edit;
use super::hunk::Hunk;
use crate::proof::grammars::{Grammar, Parsed};

const MAX_OF_A_LINE: usize = 8;
const MAX_SPARE_OF_A_LINE: usize = 4;
/// How much of a line is looked at around a mutant, which matters for minified code.
const REACH: usize = 200;
/// Each operator, with the one that is likeliest to be written for it by mistake.
#[rustfmt::skip]
const NEIGHBOURS: &[(&str, &str)] = &[
    ("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"), ("==", "!="), ("!=", "=="), ("===", "!=="), ("!==", "==="),
    ("&&", "||"), ("||", "&&"), ("and", "or"), ("or", "and"), ("??", "&&"), ("+", "-"), ("-", "+"), ("*", "/"),
    ("/", "*"), ("//", "*"), ("%", "*"), ("**", "*"), ("<<", ">>"), (">>", "<<"), ("&", "|"), ("|", "&"),
    ("^", "|"), ("++", "--"), ("--", "++"), ("+=", "-="), ("-=", "+="), ("*=", "/="), ("/=", "*="), ("|=", "&="),
    ("&=", "|="), ("<<=", ">>="), (">>=", "<<="), ("||=", "&&="), ("??=", "&&="), ("..", "..="), ("..=", ".."), ("...", ".."),
    ("is", "is not"), ("is not", "is"), ("in", "not in"), ("not in", "in"),
];

static INTEGER: Pattern = pattern!(r"^([1-9][0-9_]*|0)([a-zA-Z]{0,5}|_?[iu][0-9]+)$");
/// An escape or a class, which are passed over, or else an anchor or a repetition.
static IN_REGEX: Pattern = pattern!(r"\\.|\[(?:\\.|[^\]\\])*\]|\(\?|([$^+*?])");

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mutant {
    pub line: u32,
    bytes: Range<usize>,
    written: String,
    pub edit: Edit,
    /// It is tried only when its line has had no other result.
    pub is_spare: bool,
}

/// What one rule would put in the place of some bytes.
struct Replacement {
    bytes: Range<usize>,
    shown: String,
    /// Where that is not what is shown.
    written: Option<String>,
}

impl Mutant {
    pub fn applied_to(&self, text: &str) -> String {
        [text.get(..self.bytes.start), Some(&self.written), text.get(self.bytes.end..)].into_iter().flatten().collect()
    }
}

/// For a language without rules. A hunk that is caught says little of its other lines, so it counts for its first.
pub fn by_undoing(text: &str, hunks: &[Hunk], lines: &BTreeSet<u32>) -> Vec<Mutant> {
    let starts = line_starts(text);
    let start = |line: u32| starts.get(line as usize - 1).copied().unwrap_or(text.len());
    let undone = |hunk: &Hunk| {
        let (line, bytes) =
            (*lines.range(hunk.lines.clone()).next()?, start(*hunk.lines.start())..start(hunk.lines.end() + 1));
        let edit = Edit::new(text.get(bytes.clone())?, &hunk.before);
        (edit.before != edit.after).then(|| Mutant { line, bytes, written: hunk.before.clone(), edit, is_spare: false })
    };
    hunks.iter().filter_map(undone).collect()
}

pub fn by_rules(grammar: &Grammar, parsed: &Parsed, text: &str, lines: &BTreeSet<u32>) -> Vec<Mutant> {
    let (Some(query), Some(tree)) = (grammar.query(), &parsed.tree) else {
        return Vec::new();
    };
    let mut finder = Finder { query, parsed, text, starts: line_starts(text), never: Vec::new(), quiet: Vec::new() };
    let (mut cursor, mut found) = (QueryCursor::new(), Vec::new());
    let mut matches = cursor.matches(query, tree.root_node(), parsed.plain.as_bytes());
    while let Some(one) = matches.next() {
        for (is_wording, replacement) in finder.replacements(one) {
            let line = finder.line_of(&replacement);
            found.extend(lines.contains(&line).then_some((line, one.pattern_index, is_wording, replacement)));
        }
    }
    let (never, quiet) = (Places::new(&finder.never), Places::new(&finder.quiet));
    found.retain(|(_, _, is_wording, it)| !(never.hold(&it.bytes) || *is_wording && quiet.hold(&it.bytes)));
    found.sort_by_key(|(line, pattern, _, replacement)| (*line, *pattern, replacement.bytes.start));

    let mut mutants = Vec::new();
    for of_line in found.chunk_by(|one, other| one.0 == other.0) {
        let all = of_line.iter().filter_map(|(line, pattern, _, it)| finder.mutant(*line, *pattern, it));
        let mut seen = BTreeSet::new();
        let (spare, usual): (Vec<_>, Vec<_>) =
            all.filter(|it| seen.insert(it.edit.clone())).partition(|it| it.is_spare);
        mutants.extend(usual.into_iter().take(MAX_OF_A_LINE).chain(spare.into_iter().take(MAX_SPARE_OF_A_LINE)));
    }
    mutants
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}

struct Finder<'a> {
    query: &'a Query,
    parsed: &'a Parsed,
    text: &'a str,
    starts: Vec<usize>,
    never: Vec<Range<usize>>,
    quiet: Vec<Range<usize>>,
}

impl<'a> Finder<'a> {
    /// Each after whether it only changes what is said, which does not count within a message.
    fn replacements(&mut self, found: &QueryMatch) -> Vec<(bool, Replacement)> {
        let query = self.query;
        let name = |index: u32| query.capture_names()[index as usize];
        let part = found.captures().iter().find(|capture| name(capture.index) == "part").map(|capture| capture.node);
        let mut all = Vec::new();
        for capture in found.captures().iter().filter(|capture| !capture.node.is_extra()) {
            let (node, name) = (capture.node, name(capture.index));
            let (bytes, old) = (self.parsed.bytes(node), self.source(node));
            let plainly = |shown: String| Replacement { bytes: bytes.clone(), shown, written: None };
            let own: Vec<Replacement> = match name {
                "never" | "quiet" => {
                    if name == "never" { &mut self.never } else { &mut self.quiet }.push(bytes);
                    continue;
                }
                _ if node.has_error() => continue,
                "operator" => neighbour(old).map(plainly).into_iter().collect(),
                "number" => near_numbers(old).into_iter().map(plainly).collect(),
                "boolean" => vec![plainly(opposite(old))],
                "string" => marked(old).map(|at| insertion(bytes.start + at, "XX")).into_iter().collect(),
                "regex" => loosenings(old, bytes.start),
                "item" => vec![Replacement { bytes: self.with_comma(node), shown: String::new(), written: None }],
                "whole" => part.map(|part| plainly(self.source(part).into())).into_iter().collect(),
                "replace" => {
                    let written = self.setting(found.pattern_index, "as").map(|form| form.replace("$0", old));
                    vec![Replacement {
                        written,
                        ..plainly(self.setting(found.pattern_index, "with").unwrap_or_default().into())
                    }]
                }
                _ => continue,
            };
            let is_wording = name != "replace" || self.setting(found.pattern_index, "spare").is_some();
            all.extend(own.into_iter().map(|replacement| (is_wording, replacement)));
        }
        all
    }

    fn source(&self, node: Node) -> &'a str {
        self.text.get(self.parsed.bytes(node)).unwrap_or_default()
    }

    fn setting(&self, pattern: usize, key: &str) -> Option<&str> {
        let found = self.query.property_settings(pattern).iter().find(|property| &*property.key == key)?;
        Some(found.value.as_deref().unwrap_or_default())
    }

    fn with_comma(&self, node: Node) -> Range<usize> {
        let bytes = self.parsed.bytes(node);
        let (before, after) = (self.text[..bytes.start].trim_end(), self.text[bytes.end..].trim_start());
        match (before.strip_suffix(','), after.strip_prefix(',')) {
            (_, Some(rest)) => bytes.start..self.text.len() - rest.trim_start_matches(' ').len(),
            (Some(rest), None) => rest.len()..bytes.end,
            (None, None) => bytes,
        }
    }

    /// That of the first word that it changes, or else of the first sign.
    fn line_of(&self, Replacement { bytes, shown, .. }: &Replacement) -> u32 {
        let old = &self.text[bytes.clone()];
        let kept = if old.starts_with(shown.as_str()) { shown.len() } else { 0 };
        let first = old[kept..].find(|c: char| c.is_alphanumeric() || "\"'_".contains(c)).map_or(0, |at| kept + at);
        u32::try_from(self.starts.partition_point(|start| *start <= bytes.start + first)).unwrap_or(u32::MAX)
    }

    fn mutant(&self, line: u32, pattern: usize, Replacement { bytes, shown, written }: &Replacement) -> Option<Mutant> {
        let (text, old) = (self.text, &self.text[bytes.clone()]);
        let lead =
            text[text.floor_char_boundary(bytes.start.saturating_sub(REACH))..bytes.start].rsplit('\n').next()?;
        let tail = text[bytes.end..text.floor_char_boundary(bytes.end + REACH)].split('\n').next()?;
        (old != shown).then(|| Mutant {
            line,
            bytes: bytes.clone(),
            written: written.clone().unwrap_or_else(|| shown.clone()),
            edit: Edit::new(&[lead, old, tail].concat(), &[lead, shown, tail].concat()),
            is_spare: self.setting(pattern, "spare").is_some(),
        })
    }
}

/// Ranges of bytes, which may lie within each other.
struct Places(Vec<Range<usize>>);

impl Places {
    fn new(all: &[Range<usize>]) -> Self {
        let mut outermost = all.to_vec();
        outermost.sort_by_key(|bytes| (bytes.start, std::cmp::Reverse(bytes.end)));
        outermost.dedup_by(|later, earlier| later.end <= earlier.end);
        Self(outermost)
    }

    fn hold(&self, bytes: &Range<usize>) -> bool {
        self.0[..self.0.partition_point(|place| place.start <= bytes.start)]
            .last()
            .is_some_and(|it| bytes.end <= it.end)
    }
}

fn insertion(at: usize, text: &str) -> Replacement {
    Replacement { bytes: at..at, shown: text.into(), written: None }
}

fn neighbour(operator: &str) -> Option<String> {
    NEIGHBOURS.iter().find(|(own, _)| *own == operator).map(|(_, other)| (*other).into())
}

fn near_numbers(literal: &str) -> Vec<String> {
    let Some(parts) = INTEGER.captures(literal).filter(|parts| !parts[2].starts_with(['x', 'X'])) else {
        return Vec::new();
    };
    let number: Option<u64> = parts[1].replace('_', "").parse().ok();
    let near = [number.and_then(|it| it.checked_add(1)), number.and_then(|it| it.checked_sub(1))];
    near.into_iter().flatten().map(|other| format!("{other}{}", &parts[2])).collect()
}

fn opposite(boolean: &str) -> String {
    let pairs = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True"), ("TRUE", "FALSE")];
    pairs.into_iter().find(|(own, _)| *own == boolean).map_or("TRUE", |(_, other)| other).into()
}

/// Where the inside of a string starts.
fn marked(literal: &str) -> Option<usize> {
    let quote = literal.find(['"', '\'', '`']).filter(|at| *at <= 3)?;
    let is_triple = literal.as_bytes()[quote..].starts_with(&[literal.as_bytes()[quote]; 3]);
    Some(quote + if is_triple { 3 } else { 1 })
}

/// `start` is where `literal` is in its file.
fn loosenings(literal: &str, start: usize) -> Vec<Replacement> {
    let signs = IN_REGEX.captures_iter(literal).filter_map(|found| found.get(1));
    let removal =
        |sign: regex::Match| Replacement { bytes: start + sign.start()..start + sign.end(), ..insertion(0, "") };
    signs.take(MAX_OF_A_LINE).map(removal).collect()
}
