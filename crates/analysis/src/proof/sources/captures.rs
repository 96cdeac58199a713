//! What its language's query captures in a file, as spans of tokens.

use std::ops::Range;

use tree_sitter::{Query, QueryCapture, QueryCursor, QueryPredicate, QueryPredicateArg, StreamingIterator};

use super::code::{SourceCode, Span};
use super::role::Role;
use super::tokens::Class;
use crate::proof::grammars::Parsed;

/// No pattern starts deeper in the tree. Each level keeps its patterns waiting, which would take quadratic time.
const MAX_DEPTH: u32 = 200;

pub struct Capture {
    pub role: Role,
    pub span: Span,
    /// The `@name`, `@body` and `@arguments` of the same match.
    pub name: Option<Span>,
    pub body: Option<Span>,
    pub arguments: Option<Span>,
}

#[derive(Default)]
pub struct Captures {
    /// By role, then by place, with the shortest first, and of equal ones that with a body.
    all: Vec<Capture>,
    /// Comments are not among the tokens, so these hold an index into the file's comments.
    pub comments: Vec<(usize, Role)>,
}

impl Captures {
    /// `parsed` is of the same text as `code`.
    pub fn new(code: &SourceCode, parsed: &Parsed, query: &Query) -> Self {
        let mut captures = Self::default();
        let Some(tree) = &parsed.tree else { return captures };
        let roles: Vec<_> = query.capture_names().iter().map(|name| Role::of(name)).collect();
        let parts = ["name", "body", "arguments"].map(|name| query.capture_index_for_name(name));
        let mut cursor = QueryCursor::new();
        cursor.set_max_start_depth(Some(MAX_DEPTH));
        let mut matches = cursor.matches(query, tree.root_node(), parsed.plain.as_bytes());
        while let Some(found) = matches.next() {
            let (predicates, nodes) = (query.general_predicates(found.pattern_index), found.captures());
            let found = Match { code, parsed, nodes };
            if !predicates.iter().all(|predicate| found.meets(predicate)) {
                continue;
            }
            for index in nodes.iter().map(|node| node.index) {
                let Some(role) = roles[index as usize] else { continue };
                if let Some(span) = found.span(index) {
                    let [name, body, arguments] = parts.map(|part| found.span(part?));
                    captures.all.push(Capture { role, span, name, body, arguments });
                } else {
                    captures.comments.extend(found.comment(index).map(|comment| (comment, role)));
                }
            }
        }
        captures
            .all
            .sort_by_key(|capture| (capture.role, capture.span.start, capture.span.end, capture.body.is_none()));
        captures.comments.sort();
        captures
    }

    /// Those that start in a span, however deep in its brackets.
    pub fn within(&self, role: Role, span: Span) -> &[Capture] {
        let rest = self.from(role, span.start);
        &rest[..rest.partition_point(|capture| (capture.role, capture.span.start) < (role, span.end))]
    }

    fn from(&self, role: Role, at: usize) -> &[Capture] {
        &self.all[self.all.partition_point(|capture| (capture.role, capture.span.start) < (role, at))..]
    }
}

impl SourceCode<'_> {
    /// The capture that starts at a token.
    pub fn capture(&self, role: Role, at: usize) -> Option<&Capture> {
        self.captures.from(role, at).first().filter(|capture| (capture.role, capture.span.start) == (role, at))
    }

    /// The first capture that starts in a span, outside its brackets.
    pub fn outer_capture(&self, role: Role, span: Span) -> Option<&Capture> {
        self.level(span).find_map(|at| self.capture(role, at))
    }

    pub fn starts(&self, role: Role, at: usize) -> bool {
        self.capture(role, at).is_some()
    }

    pub fn holds(&self, roles: &[Role], span: Span) -> bool {
        roles.iter().any(|&role| !self.captures.within(role, span.clone()).is_empty())
    }
}

struct Match<'a> {
    code: &'a SourceCode<'a>,
    parsed: &'a Parsed,
    nodes: &'a [QueryCapture<'a>],
}

impl Match<'_> {
    /// From the first node with this capture to the last.
    fn bytes(&self, capture: u32) -> Option<Range<usize>> {
        let nodes = self.nodes.iter().filter(|node| node.index == capture);
        nodes.map(|node| self.parsed.bytes(node.node)).reduce(|first, last| first.start..last.end)
    }

    /// `None` for a comment, and for code inside a string.
    fn span(&self, capture: u32) -> Option<Span> {
        let (bytes, tokens) = (self.bytes(capture)?, &self.code.tokens);
        let start = tokens.partition_point(|token| token.bytes.start < bytes.start || token.bytes.end <= bytes.start);
        let end = tokens.partition_point(|token| token.bytes.start < bytes.end);
        let last = (start..end).rfind(|&at| !self.code.is_implied(at))?;
        Some(start..last + 1)
    }

    fn comment(&self, capture: u32) -> Option<usize> {
        let start = self.bytes(capture)?.start;
        self.code.comments.binary_search_by_key(&start, |comment| comment.bytes.start).ok()
    }

    /// The predicates that tree-sitter leaves to us. They read tokens, so comments and formatting do not sway them.
    fn meets(&self, predicate: &QueryPredicate) -> bool {
        let [QueryPredicateArg::Capture(capture), choices @ ..] = &*predicate.args else { return false };
        let Some(span) = self.span(*capture) else { return false };
        let operator = predicate.operator.trim_start_matches("not-");
        let is_met = choices.iter().any(|choice| match (operator, choice) {
            ("before?", QueryPredicateArg::String(texts)) => self.reads_from(span.end, texts),
            ("after?", QueryPredicateArg::String(texts)) => self.reads_up_to(span.start, texts),
            ("contains?", QueryPredicateArg::String(texts)) => span.clone().any(|at| self.reads_from(at, texts)),
            _ => false,
        });
        is_met != predicate.operator.starts_with("not-")
    }

    fn reads_from(&self, mut at: usize, texts: &str) -> bool {
        texts.split(' ').all(|text| {
            let is_group = self.code.is(at, Class::Open) && text.get(1..3) == Some("..");
            let is_same = self.code.at(at) == if is_group { &text[..1] } else { text };
            at = if is_group { self.code.past(at) } else { at + 1 };
            is_same
        })
    }

    fn reads_up_to(&self, at: usize, texts: &str) -> bool {
        texts.rsplit(' ').enumerate().all(|(back, text)| self.code.before(at.wrapping_sub(back)) == text)
    }
}
