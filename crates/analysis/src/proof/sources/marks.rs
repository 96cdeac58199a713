//! Markers that keep a test from running, or all the others.

use agent_build_core::text::among;

use super::code::{Shape, SourceCode, Span, excerpt};
use super::role::Role;
use super::syntax::{function_body, statements};
use super::tokens::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Skips,
    /// A platform, a feature or a condition: usual on a new test, but a loss on one that always ran.
    Narrows,
    Focuses,
}

/// Where one piece of code is captured as several of these, the first counts.
const MARKERS: [(Role, Effect); 3] =
    [(Role::Skip, Effect::Skips), (Role::Narrow, Effect::Narrows), (Role::Focus, Effect::Focuses)];

#[derive(Clone, Debug)]
pub struct Mark {
    pub effect: Effect,
    pub line: u32,
    pub text: String,
    /// Without the wording of its reason.
    pub shape: Shape,
}

fn mark(code: &SourceCode, effect: Effect, span: Span) -> Mark {
    let is_reason = |at: usize| code.is(at, Class::Text) && (code.at(at).contains(' ') || code.before(at) == "=");
    let shape = code.shape(span.clone().filter(|&at| !is_reason(at)));
    Mark { effect, line: code.line(span.start), text: code.excerpt(span), shape }
}

/// Whether a condition is a constant that never holds.
pub fn is_false(code: &SourceCode, condition: Span) -> bool {
    let is_never = |part: Span| {
        let texts: Vec<_> = code.solid(part).map(|token| &*token.text).filter(|text| !among(text, "( ) :")).collect();
        matches!(texts[..], ["false" | "False" | "0" | "None" | "null"] | ["!" | "not", "true" | "True"])
    };
    code.split(condition, "&& and").into_iter().any(is_never)
}

/// A marker is shown with the receiver or the `#` before it. One that names a platform only narrows.
fn captured_mark(code: &SourceCode, effect: Effect, Span { start, end }: Span) -> Mark {
    let start = match code.before(start) {
        "." => start.saturating_sub(2),
        "#" => start - 1,
        _ => start,
    };
    let narrows = effect == Effect::Skips && code.holds(&[Role::Platform], start..end);
    mark(code, if narrows { Effect::Narrows } else { effect }, start..end)
}

/// The markers in the part of a test or group that precedes its body.
pub fn on_head(code: &SourceCode, head: Span) -> Vec<Mark> {
    if code.at(head.start) == "if" {
        let condition = head.start + 1..code.find(head.clone(), "{").unwrap_or(head.end);
        let effect = if is_false(code, condition.clone()) { Effect::Skips } else { Effect::Narrows };
        return vec![mark(code, effect, head.start..condition.end)];
    }
    head.filter_map(|at| marker(code, at)).collect()
}

fn marker(code: &SourceCode, at: usize) -> Option<Mark> {
    MARKERS.iter().find_map(|&(role, effect)| Some(captured_mark(code, effect, code.capture(role, at)?.span.clone())))
}

/// A statement beside the tests that acts on all the tests of its file or group.
pub fn on_sibling(code: &SourceCode, statement: Span) -> Option<Mark> {
    if code.starts(Role::Shared, statement.start) {
        return marker(code, statement.start);
    }
    if code.at(statement.start) == "return" || is_switched_off(code, statement.clone()) {
        return Some(mark(code, Effect::Skips, statement));
    }
    let has = |role| code.outer_capture(role, statement.clone()).is_some();
    let is_plain = !has(Role::Function) && code.find(statement.clone(), "{").is_none();
    if !is_plain && !has(Role::Setup) && !is_branch(code, statement.start) {
        return None;
    }
    let run = function_body(code, statement.clone()).map_or_else(|| vec![statement], |body| statements(code, body));
    run.into_iter().flat_map(|statement| skip_calls(code, statement)).next()
}

/// The preprocessor's `#if 0`, whose `#endif` the grammar may not find.
fn is_switched_off(code: &SourceCode, statement: Span) -> bool {
    code.reads(statement.start, &["#", "if"]) && is_false(code, statement.start + 2..statement.end)
}

fn is_branch(code: &SourceCode, start: usize) -> bool {
    among(code.at(start), "if except else [")
}

/// Markers that are comments, as Go's build constraints are.
pub fn on_file(code: &SourceCode) -> Vec<Mark> {
    let marks = code.captures.comments.chunk_by(|one, other| one.0 == other.0).filter_map(|captures| {
        let &(index, role) = captures.first()?;
        let (comment, &(_, effect)) = (&code.comments[index], MARKERS.iter().find(|marker| marker.0 == role)?);
        Some(Mark { effect, line: comment.line, text: excerpt(&comment.text), shape: Shape::of([&comment.text]) })
    });
    marks.collect()
}

/// Calls that skip, and returns that come before the end of the test.
pub fn in_body(code: &SourceCode, body: Span) -> Vec<Mark> {
    /// A `return` beside one of these follows a verdict.
    const EXCUSES: &[Role] = &[Role::Failure, Role::Assertion, Role::AssertionStatement];
    let all = statements(code, body.clone());
    let mut marks = Vec::new();
    for (index, statement) in all.iter().enumerate() {
        marks.extend(skip_calls(code, statement.clone()));
        let is_last = index + 1 == all.len();
        if (code.at(statement.start) == "return" && !is_last) || is_switched_off(code, statement.clone()) {
            marks.push(mark(code, Effect::Skips, statement.clone()));
        } else if code.at(statement.start) == "if" && !is_last && returns(code, statement.clone()) {
            let is_always = code.mentions(statement.start + 1..statement.start + 3, "true True");
            let effect = if is_always { Effect::Skips } else { Effect::Narrows };
            marks.extend((!code.holds(EXCUSES, statement.clone())).then(|| mark(code, effect, statement.clone())));
        }
    }
    marks
}

/// Whether it has a `return` that is not an inner function's.
fn returns(code: &SourceCode, statement: Span) -> bool {
    let mut at = statement.start;
    while at < statement.end && code.at(at) != "return" {
        at = code.capture(Role::Function, at).map_or(at + 1, |inner| inner.span.end);
    }
    at < statement.end
}

fn skip_calls(code: &SourceCode, statement: Span) -> Vec<Mark> {
    let effect = if is_branch(code, statement.start) { Effect::Narrows } else { Effect::Skips };
    let calls = code.captures.within(Role::SkipCall, statement.clone());
    // An exit deeper in the statement is likely that of a child process.
    let exit = code.outer_capture(Role::Exit, statement);
    let with_arguments =
        |span: &Span| span.start..if code.at(span.end) == "(" { code.past(span.end) } else { span.end };
    calls.iter().chain(exit).map(|call| captured_mark(code, effect, with_arguments(&call.span))).collect()
}
