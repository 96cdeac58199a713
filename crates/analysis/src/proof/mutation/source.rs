//! The lines to mutate: those that a change wrote, in code that is not a test's.

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::text::{among, extension, file_name};
use serde::{Deserialize, Serialize};

use super::hunk::{Hunk, Lines};
use super::mutants::{Finder, Mutant, Probe, by_undoing};
use crate::proof::grammars::{Grammar, Parsed};
use crate::proof::sources::paths::{Language, is_sample};
use crate::proof::sources::tokens::{Class, Token, tokens};
use crate::proof::sources::{Bag, is_code, is_test_file, may_have_inline_tests, test_lines};

/// No budget would reach more.
const MAX_LINES: usize = 5_000;
/// Fewer may be statements that were put into the wrong block.
const LEAST_REINDENTED: usize = 10;
/// Blank and edited lines may lie within such a block.
const MAX_GAP: u32 = 4;

/// A file that a change added or edited.
#[derive(Serialize, Deserialize)]
pub struct Written {
    pub path: String,
    /// Its new text, and what is new in it. None past the limits on size and number.
    pub content: Option<(String, Vec<Hunk>)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Changed {
    pub sources: Vec<Source>,
    /// Files that were too large or too many, or have a name that no tool can be given.
    pub left_out: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// In order, apart, and never none.
    pub(super) lines: Vec<Lines>,
    /// The changed lines that hold more than comments and brackets.
    pub(super) code: Vec<u32>,
    /// By line, and within one the subtlest first.
    pub(super) mutants: Vec<Mutant>,
    /// The outer ones first.
    pub(super) probes: Vec<Probe>,
    /// How many lines at the end of `code` were given none, since the change has too many.
    pub(super) beyond_limit: usize,
}

/// Declarations and the settings of build tools are code by their names, but no test is expected to run them.
pub fn is_mutable(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_setting = match Language::of(path) {
        Some(Language::Script) => among(extension(stem), "d config conf") || name.starts_with('.'),
        Some(Language::Python) => among(name, "setup.py noxfile.py") || extension(name) == "pyi" || path == "conf.py",
        _ => false,
    };
    is_code(path) && !is_test_file(path) && !is_sample(path) && !is_setting
}

impl Changed {
    pub(in crate::proof) fn new(files: Vec<Written>) -> Self {
        let (mut changed, mut room, mut undone) = (Self::default(), MAX_LINES, Vec::new());
        let is_odd = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
        for Written { path, content } in files {
            match content {
                Some((text, hunks)) if !path.contains(is_odd) => {
                    if let Some((source, its_undone)) = Source::new(path, text, &hunks, room) {
                        room = room.saturating_sub(source.code.len());
                        changed.sources.push(source);
                        undone.push(its_undone);
                    }
                }
                _ => changed.left_out.push(path),
            }
        }
        // A change of only imports or a version can still be asked whether any test needs it.
        if !changed.sources.iter().any(Source::has_mutants) {
            changed.sources.iter_mut().zip(undone).for_each(|(source, mutants)| source.mutants = mutants);
        }
        changed
    }
}

fn code_lines(text: &str, tokens: Option<&[Token]>) -> BTreeSet<u32> {
    let Some(tokens) = tokens else {
        let has_word = |(_, line): &(u32, &str)| line.contains(char::is_alphanumeric);
        return (1..).zip(text.lines()).filter(has_word).map(|(number, _)| number).collect();
    };
    let solid = tokens.iter().filter(|token| matches!(token.class, Class::Word | Class::Number | Class::Text));
    solid.flat_map(|token| (token.line..).take(text[token.bytes.clone()].lines().count())).collect()
}

/// The lines whose code is as it was, and whose comment at the end is new, edited or gone.
fn recommented_lines(text: &str, grammar: &Grammar, tokens: &[Token], hunks: &[Hunk]) -> BTreeSet<u32> {
    if grammar.comment.is_empty() {
        return BTreeSet::new();
    }
    // A line that ends inside a string has no such place.
    let end_of_code = |token: &Token| match token.class {
        Class::Comment => token.text.starts_with(grammar.comment).then_some(token.bytes.start),
        _ => {
            let ends_line = text[token.bytes.end..].trim_start_matches([' ', '\t', '\r']).starts_with('\n');
            (ends_line && !text[token.bytes.clone()].contains('\n')).then_some(token.bytes.end)
        }
    };
    let code_of = |token: &Token| Some((token.line, text[..end_of_code(token)?].rsplit('\n').next()?.trim_end()));
    let code: BTreeMap<u32, &str> = tokens.iter().filter_map(code_of).collect();
    let is_same = |(line, old): &(u32, &str)| {
        let rest = code.get(line).and_then(|code| old.strip_prefix(code)).map(str::trim_end);
        let is_comment = |rest: &str| rest.starts_with([' ', '\t']) && rest.trim_start().starts_with(grammar.comment);
        rest.is_some_and(|rest| rest.is_empty() || is_comment(rest))
    };
    // Otherwise the old and the new lines cannot be paired.
    let even = hunks.iter().filter(|hunk| hunk.before.lines().count() == hunk.lines.clone().count());
    even.flat_map(|hunk| hunk.lines.clone().zip(hunk.before.lines())).filter(is_same).map(|(line, _)| line).collect()
}

/// The lines that differ from an old one only in their indentation, where that has no meaning.
fn reindented_lines(path: &str, text: &str, hunks: &[Hunk]) -> Vec<u32> {
    if matches!(Language::of(path), None | Some(Language::Python | Language::Shell)) {
        return Vec::new();
    }
    let old = || hunks.iter().flat_map(|hunk| hunk.before.lines());
    // A line that is as it was has been moved, and its place may be the mistake.
    let (moved, mut left): (BTreeSet<&str>, Bag<&str>) = (old().collect(), old().map(str::trim).collect());
    let lines: Vec<&str> = text.lines().collect();
    let is_reindented =
        |line: &u32| lines.get(*line as usize - 1).is_some_and(|line| !moved.contains(line) && left.take(&line.trim()));
    let found: Vec<u32> = hunks.iter().flat_map(|hunk| hunk.lines.clone()).filter(is_reindented).collect();
    let blocks = found.chunk_by(|line, next| next - line <= MAX_GAP);
    blocks.filter(|block| block.len() >= LEAST_REINDENTED).flatten().copied().collect()
}

impl Source {
    /// `None` when the hunks hold no code but tests. With it come the mutants for a change that has no others.
    fn new(path: String, text: String, hunks: &[Hunk], room: usize) -> Option<(Self, Vec<Mutant>)> {
        let parsed = Grammar::of(&path).map(|grammar| (grammar, Parsed::new(grammar, &text)));
        let tokens = parsed.as_ref().map(|(_, parsed)| tokens(&text, parsed));
        let tests = if may_have_inline_tests(&path) { test_lines(&path, &text) } else { Vec::new() };
        let mut left_alone: BTreeSet<u32> = tests.into_iter().flatten().collect();
        if let (Some((grammar, _)), Some(tokens)) = (&parsed, &tokens) {
            left_alone.extend(recommented_lines(&text, grammar, tokens, hunks));
        }
        left_alone.extend(reindented_lines(&path, &text, hunks));
        let mut lines: Vec<Lines> = Vec::new();
        for line in hunks.iter().flat_map(|hunk| hunk.lines.clone()).filter(|line| !left_alone.contains(line)) {
            match lines.last_mut() {
                Some(last) if *last.end() + 1 == line => *last = *last.start()..=line,
                _ => lines.push(line..=line),
            }
        }
        // Comments among code stay in, since some tools try only the mutants that lie wholly within one range.
        let all_code = code_lines(&text, tokens.as_deref());
        lines.retain(|range| all_code.range(range.clone()).next().is_some());
        let code: Vec<u32> = lines.iter().flat_map(|range| all_code.range(range.clone())).copied().collect();
        let wanted: BTreeSet<u32> = code.iter().copied().take(room).collect();
        let finder = parsed.as_ref().and_then(|(grammar, parsed)| Finder::new(grammar, parsed, &text));
        let (mutants, undone) = match &finder {
            Some(finder) => {
                let undoable = finder.undoable();
                let is_undoable = |hunk: &&Hunk| all_code.range(hunk.lines.clone()).all(|line| undoable.contains(line));
                (finder.mutants(&wanted), by_undoing(&text, hunks.iter().filter(is_undoable), &wanted))
            }
            None => (by_undoing(&text, hunks.iter(), &wanted), Vec::new()),
        };
        let mutated = mutants.iter().chain(&undone).map(|mutant| mutant.line).collect();
        let probes = finder.iter().flat_map(|finder| finder.probes(&mutated)).collect();
        let beyond_limit = code.len() - wanted.len();
        (!code.is_empty()).then_some((Self { path, text, lines, code, mutants, probes, beyond_limit }, undone))
    }

    /// With an edit that changes no behaviour, and that a build must take in.
    pub fn touched(&self) -> String {
        let comment = Grammar::of(&self.path).map_or("", |grammar| grammar.comment);
        if comment.is_empty() || !self.text.ends_with('\n') {
            return self.text.clone();
        }
        let end = if self.text.ends_with("\r\n") { "\r\n" } else { "\n" };
        format!("{}{comment} Unchanged.{end}", self.text)
    }

    /// The first changed line within `span`.
    pub fn first_in(&self, span: &Lines) -> Option<u32> {
        let range = self.lines.get(self.lines.partition_point(|range| range.end() < span.start()))?;
        Some(*range.start().max(span.start())).filter(|line| line <= span.end())
    }

    /// `path:from-to` for each range.
    pub fn ranges(&self) -> Vec<String> {
        self.lines.iter().map(|range| format!("{}:{}-{}", self.path, range.start(), range.end())).collect()
    }

    /// A unified diff that adds just these lines.
    pub fn diff(&self) -> String {
        let path = &self.path;
        let name = |side: &str| match path.contains(['"', '\\']) {
            true => format!("\"{side}/{}\"", path.replace('\\', "\\\\").replace('"', "\\\"")),
            false => format!("{side}/{path}"),
        };
        // Without the tab, a space would end the name.
        let end = if path.contains(' ') { "\t" } else { "" };
        let mut diff = format!("--- {}{end}\n+++ {}{end}\n", name("a"), name("b"));
        let (text, mut added): (Vec<&str>, u32) = (self.text.lines().collect(), 0);
        for range in &self.lines {
            let (first, count) = (*range.start(), range.end() - range.start() + 1);
            diff += &format!("@@ -{},0 +{first},{count} @@\n", first - 1 - added);
            diff.extend(text.iter().skip(first as usize - 1).take(count as usize).map(|line| format!("+{line}\n")));
            added += count;
        }
        diff
    }
}
