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
        Self { tree: parse(grammar, plain.as_bytes()), grammar, plain, line_starts }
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
