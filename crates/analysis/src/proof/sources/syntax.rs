//! What one statement is, by the captures in it: a test, a group of tests, an import, or other code.

use super::captures::Capture;
use super::code::{SourceCode, Span};
use super::role::Role;
use super::tokens::Class;

pub enum Form {
    Test {
        name: usize,
        body: Option<Span>,
    },
    /// A module, class or `describe`; without a name, a loop or condition around tests.
    Group {
        name: Option<usize>,
        bodies: Vec<Span>,
    },
    Import,
    /// The `end` of the statement before it.
    Closer,
    Other,
}

/// The statements of a block, each with the decorators above it.
pub fn statements(code: &SourceCode, block: Span) -> Vec<Span> {
    let (mut found, mut start) = (Vec::new(), None);
    for piece in code.split(block, ";") {
        let first = *start.get_or_insert(piece.start);
        let mut rest = piece.start;
        while let Some(attribute) = code.capture(Role::Attribute, rest) {
            rest = attribute.span.end;
        }
        if rest < piece.end {
            found.push(first..piece.end);
            start = None;
        }
    }
    found
}

/// The name that a statement defines or assigns.
pub fn defined_name(code: &SourceCode, statement: Span) -> Option<usize> {
    code.outer_capture(Role::Definition, statement)?.span.clone().find(|&at| !code.is(at, Class::Sign))
}

/// What a statement runs, if it defines a function or a macro.
pub fn function_body(code: &SourceCode, statement: Span) -> Option<Span> {
    body(code, code.outer_capture(Role::Function, statement.clone())?, statement)
}

pub fn form(code: &SourceCode, statement: Span) -> Form {
    if code.starts(Role::Closer, statement.start) {
        return Form::Closer;
    }
    if let Some(form) = test(code, statement.clone()).or_else(|| group(code, statement.clone())) {
        return form;
    }
    if code.outer_capture(Role::Import, statement.clone()).is_some() {
        return Form::Import;
    }
    let bodies = blocks_with_tests(code, statement);
    if bodies.is_empty() { Form::Other } else { Form::Group { name: None, bodies } }
}

fn test(code: &SourceCode, statement: Span) -> Option<Form> {
    let find = |role| code.outer_capture(role, statement.clone());
    let (capture, name) = if find(Role::NotTest).is_some() {
        return None;
    } else if let Some(test) = find(Role::Test) {
        (test, name(code, test))
    } else if let Some(test) = find(Role::TestInSuite) {
        (test, code.inside(test.span.end).end - 1)
    } else if find(Role::TestAttribute).is_some() {
        (find(Role::Function)?, defined_name(code, statement.clone())?)
    } else {
        let asserts = |test: &&Capture| code.holds(&[Role::CertainAssertion], test.span.end..statement.end);
        let test = find(Role::TestIfAsserts).filter(asserts)?;
        (test, name(code, test))
    };
    Some(Form::Test { name, body: body(code, capture, statement.clone()) })
}

fn group(code: &SourceCode, statement: Span) -> Option<Form> {
    let find = |role| code.outer_capture(role, statement.clone());
    let named = find(Role::Group).map(|group| (group, Some(name(code, group))));
    let (capture, name) = named.or_else(|| Some((find(Role::UnnamedGroup)?, None)))?;
    let body = body(code, capture, statement.clone());
    // A `describe` that has only its title yet is a group all the same.
    (body.is_some() || capture.arguments.is_some()).then(|| Form::Group { name, bodies: Vec::from_iter(body) })
}

/// The outermost only.
fn blocks_with_tests(code: &SourceCode, statement: Span) -> Vec<Span> {
    let mut found: Vec<Span> = Vec::new();
    for block in code.captures.within(Role::Block, statement) {
        let is_outermost = found.last().is_none_or(|last| last.end <= block.span.start);
        let holds_tests = code.holds(&[Role::Test, Role::Group], block.span.clone());
        if is_outermost && holds_tests && code.is(block.span.start, Class::Open) {
            found.push(code.inside(block.span.start));
        }
    }
    found
}

fn name(code: &SourceCode, capture: &Capture) -> usize {
    let at = capture.name.as_ref().or(capture.arguments.as_ref()).map_or(capture.span.end, |part| part.start);
    if code.at(at) == "(" { at + 1 } else { at }
}

/// Without its brackets, and never beyond the statement.
fn body(code: &SourceCode, capture: &Capture, statement: Span) -> Option<Span> {
    match (&capture.arguments, &capture.body) {
        (Some(arguments), _) => callback(code, arguments.start),
        (_, Some(body)) if statement.contains(&body.start) => {
            Some(without_brackets(code, body.start..body.end.min(statement.end)))
        }
        _ => block_after(code, capture.span.end, statement),
    }
}

fn is_block(code: &SourceCode, at: usize) -> bool {
    code.at(at) == "{" && code.is(at, Class::Open)
}

/// An indented block opens before the body's first token, or after Ruby's `do`.
fn without_brackets(code: &SourceCode, body: Span) -> Span {
    let start = if code.is_implied(body.start.wrapping_sub(1)) { body.start - 1 } else { body.start };
    let open = code.level(start..body.end).find(|&at| is_block(code, at) && (at == start || code.is_implied(at)));
    open.map_or(body, |open| code.inside(open))
}

/// The block right after a name's parameters, or else the statement's last, since a type may have braces too.
fn block_after(code: &SourceCode, parameters: usize, statement: Span) -> Option<Span> {
    let next = Some(code.past(parameters)).filter(|&at| code.at(parameters) == "(" && is_block(code, at));
    match next.or_else(|| code.level(statement.clone()).filter(|&at| is_block(code, at)).last()) {
        Some(open) => Some(code.inside(open)),
        // In a shell script, braces are plain signs.
        None => code.find(statement.clone(), "{").map(|open| open + 1..statement.end),
    }
}

/// The body of the last function after the title. Without one, the last argument may name a function.
fn callback(code: &SourceCode, open: usize) -> Option<Span> {
    if !code.is(open, Class::Open) {
        return None;
    }
    let arguments = code.split(code.inside(open), ",");
    let (title, rest) = arguments.split_first()?;
    let function = rest.iter().rev().find_map(|argument| function_body(code, argument.clone()));
    let options = code.mentions(title.clone(), "{").then(|| title.clone());
    function.or(rest.last().cloned()).or(options)
}
