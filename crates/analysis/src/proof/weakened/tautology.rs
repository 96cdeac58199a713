//! Assertions that hold whatever the code does.

use agent_build_core::text::among;

use crate::proof::sources::code::{SourceCode, Span};
use crate::proof::sources::marks::is_false;
use crate::proof::sources::paths::Language;
use crate::proof::sources::tokens::Class;

/// Assertions whose arguments are known to be what they compare. A helper may do anything with its arguments.
const STANDARD: &str = "assert assert_eq assert_ne debug_assert expect assertEqual assertEquals assertTrue assertFalse \
    assertIs assertIsNone assertIsNotNone assert_equal t require";

pub fn is_tautology(code: &SourceCode, span: Span) -> bool {
    let start = span.start + if code.reads(span.start, &["self", "."]) { 2 } else { 0 };
    if !among(code.at(start), STANDARD) || code.mentions(span.clone(), "fail assertions unreachable") {
        return false;
    }
    // What Ruby's `expect { .. }` is about is its block.
    if code.reads(start, &["expect", "{"]) {
        return false;
    }
    let calls: Vec<_> = code.level(span.clone()).filter(|&at| code.at(at) == "(").collect();
    let is_statement = code.at(start).starts_with("assert")
        && (code.language == Language::Ruby || (code.language == Language::Python && code.at(start) == "assert"));
    let mut operands = match is_statement {
        true => code.split(start + 1..span.end, ","),
        false => {
            calls.iter().flat_map(|&call| code.split(call + 1..code.inside(call).end.min(span.end), ",")).collect()
        }
    };
    operands.retain(|operand| code.language != Language::Go || code.source(operand.clone()) != "t");
    if code.language == Language::Script && code.at(start) == "expect" && calls == [start + 1] {
        let lacks_matcher = code.past(start + 1) == span.end || code.before(span.end).starts_with("to");
        if lacks_matcher && matches!(code.before(start), ";" | "{") {
            return true;
        }
    }
    match &operands[..] {
        [] => false,
        [only] if code.at(start) == "assert" && is_false(code, only.clone()) => false,
        [only] if always_holds(code, only.clone()) => true,
        all => are_same(code, all) || all.iter().all(|operand| is_constant(code, operand.clone())),
    }
}

fn is_constant(code: &SourceCode, mut operand: Span) -> bool {
    operand.all(|at| match code.tokens[at].class {
        Class::Word => code.is_literal(at) || among(code.at(at), "not is in and or"),
        Class::Text => !code.at(at).contains('{'),
        _ => true,
    })
}

fn are_same(code: &SourceCode, sides: &[Span]) -> bool {
    matches!(sides, [left, right] if code.shape(left.clone()) == code.shape(right.clone()))
}

fn always_holds(code: &SourceCode, operand: Span) -> bool {
    let is_bracketed = code.at(operand.start) == "(" && code.past(operand.start) == operand.end;
    let inner = if is_bracketed { code.inside(operand.start) } else { operand };
    let is_tuple = is_bracketed && code.language == Language::Python && code.split(inner.clone(), ",").len() > 1;
    let is_true = |side: &Span| side.len() == 1 && among(code.at(side.start), "true True 1");
    let is_any_length =
        code.reads(inner.end.saturating_sub(2), &[">=", "0"]) && code.mentions(inner.clone(), "len length");
    is_tuple
        || (is_any_length && code.find(inner.clone(), "and && -").is_none())
        || code.split(inner.clone(), "or ||").iter().any(is_true)
        || are_same(code, &code.split(inner, "== === is <= >="))
}
