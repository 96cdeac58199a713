//! One file's syntax tree.

use std::ops::{ControlFlow, Range};

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, without_bom};
use tree_sitter::{Node, ParseOptions, Parser, Point, Tree};

use super::Grammar;

/// The parser reports after every hundred steps.
const MAX_REPORTS: usize = 200_000;

/// In such a file they are data, as a usage text or a parser's rules are.
static READS_DOCSTRINGS: Pattern = pattern!(r"__doc__|\bgetdoc\b|\b(?:import|from) ply\b");

pub struct Parsed {
    grammar: &'static Grammar,
    /// What was parsed: the text without a byte order mark or carriage returns, which would sway a recovery from errors.
    pub plain: String,
    /// Where each line starts in the text as it was given.
    line_starts: Vec<usize>,
    /// `None` when the parser gave up.
    pub tree: Option<Tree>,
}

/// A node whose inside is not code.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaf {
    Text,
    Comment,
}

impl Parsed {
    pub fn new(grammar: &'static Grammar, text: &str) -> Self {
        let plain = without_bom(text).replace("\r\n", "\n");
        let later_starts = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = [text.len() - without_bom(text).len()].into_iter().chain(later_starts).collect();
        let mut parsed = Self { tree: parse(grammar, plain.as_bytes()), grammar, plain, line_starts };
        if among("jsx_text", grammar.texts) && parsed.plain.contains('&') && parsed.first_error().is_some() {
            parsed.parse_without_ampersands_in_texts();
        }
        parsed
    }

    /// JSX may have a bare `&` in its text and attributes, which its grammar refuses. `|` is valid wherever `&` is, so a
    /// parse with that shows where the texts are.
    fn parse_without_ampersands_in_texts(&mut self) {
        let with_bars = self.plain.replace('&', "|").into_bytes();
        self.tree = parse(self.grammar, &with_bars);
        let mut masked = self.plain.clone().into_bytes();
        self.walk(|node| {
            let is_text = node.is_named() && matches!(node.kind(), "jsx_text" | "string");
            if is_text {
                masked[node.byte_range()].copy_from_slice(&with_bars[node.byte_range()]);
            }
            !is_text
        });
        self.tree = parse(self.grammar, &masked);
    }

    /// In the text as it was given.
    pub fn bytes(&self, node: Node) -> Range<usize> {
        let offset = |point: Point| self.line_starts.get(point.row).map_or(0, |start| start + point.column);
        offset(node.start_position())..offset(node.end_position())
    }

    /// The strings and comments, in order.
    pub fn leaves(&self) -> Vec<(Leaf, Range<usize>)> {
        let (mut leaves, mut docstring) = (Vec::new(), None);
        let reads_docstrings = READS_DOCSTRINGS.is_match(&self.plain);
        self.walk(|node| {
            docstring = docstring_of(node).filter(|_| !reads_docstrings).map(|it| it.id()).or(docstring);
            let leaf = match node.kind() {
                _ if !node.is_named() => None,
                kind if kind.ends_with("comment") || docstring == Some(node.id()) => Some(Leaf::Comment),
                kind => among(kind, self.grammar.texts).then_some(Leaf::Text),
            };
            leaves.extend(leaf.map(|leaf| (leaf, self.bytes(node))));
            leaf.is_none()
        });
        leaves
    }

    /// The first line that does not parse.
    pub fn first_error(&self) -> Option<u32> {
        let mut row = self.tree.is_none().then_some(0);
        self.walk(|node| {
            if node.is_error() || node.is_missing() {
                row.get_or_insert(node.start_position().row);
            }
            row.is_none() && node.has_error()
        });
        row.and_then(|row| u32::try_from(row + 1).ok())
    }

    /// `visit` says whether to go into the node. Code may nest deeper than a stack would.
    pub(super) fn walk(&self, mut visit: impl FnMut(Node) -> bool) {
        let Some(mut cursor) = self.tree.as_ref().map(Tree::walk) else { return };
        loop {
            if visit(cursor.node()) && cursor.goto_first_child() {
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

/// Python's. One that is all of its block stays a statement, since a block needs one.
fn docstring_of(block: Node) -> Option<Node> {
    if !matches!(block.kind(), "module" | "block") {
        return None;
    }
    let mut cursor = block.walk();
    let mut statements = block.named_children(&mut cursor).filter(|child| !child.is_extra());
    let first = statements.next().filter(|it| it.kind() == "expression_statement" && it.child_count() == 1)?;
    // An interpolation would make a fourth part, or be the second.
    let string = first.child(0).filter(|it| it.kind() == "string" && it.child_count() == 3)?;
    let is_plain = string.child(1)?.kind() == "string_content";
    (is_plain && (block.kind() == "module" || statements.next().is_some())).then_some(string)
}

fn parse(grammar: &Grammar, text: &[u8]) -> Option<Tree> {
    let (mut parser, mut reports) = (Parser::new(), 0);
    parser.set_language(&grammar.language()).ok()?;
    let mut goes_on = |_: &_| {
        reports += 1;
        if reports < MAX_REPORTS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut goes_on);
    parser.parse_with_options(&mut |at, _| text.get(at..).unwrap_or_default(), None, Some(options))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ampersand_in_markup_is_text_and_one_in_code_stays_an_operator() {
        for path in ["a.jsx", "a.tsx"] {
            let parse = |text: &str| Parsed::new(Grammar::of(path).unwrap(), text);
            let parsed = parse("f(<a href=\"?a=1&b=2\">Q&A && Tom & Jerry's &amp; {x && y}</a>);\n");
            let mut operators = Vec::new();
            parsed.walk(|node| {
                operators.extend(node.child_by_field_name("operator").map(|operator| operator.kind().to_owned()));
                true
            });

            assert_eq!((parsed.first_error(), operators), (None, vec!["&&".to_owned()]));
            assert_eq!(parse("f(<p>A & B</p>);\ng(a & );\n").first_error(), Some(2));
        }
    }
}
