//! Reads an assertion as if the variables that one side of a change alone has were written out in it.

use std::collections::{HashMap, HashSet};

use super::assertions::Assertion;
use super::names::defines;
use crate::proof::sources::code::{Shape, SourceCode, Span};
use crate::proof::sources::tokens::Class;

/// A longer value is not written out, which keeps the work linear.
const MAX_VALUE_TOKENS: usize = 100;

pub struct Locals<'a> {
    code: &'a SourceCode<'a>,
    /// For a token in an assertion, the value that it surely has.
    values: HashMap<usize, Span>,
}

impl<'a> Locals<'a> {
    /// A value holds until the end of its block, or until anything but an assertion mentions its name. Any other call
    /// ends it too, since that may be the very step that is under test.
    pub fn new(code: &'a SourceCode<'a>, body: Span, assertions: &[Assertion], names: &HashSet<&str>) -> Self {
        let asserted: HashSet<usize> = assertions.iter().flat_map(|it| it.span.clone()).collect();
        let (mut values, mut live, mut block_ends) = (HashMap::new(), HashMap::new(), Vec::new());
        let mut value_end = 0;
        for at in body.clone() {
            while block_ends.pop_if(|end| *end <= at).is_some() {}
            let name = code.at(at);
            if code.is(at, Class::Open) {
                block_ends.push(code.past(at));
            }
            if name == "(" && at >= value_end && !asserted.contains(&at) {
                live.clear();
            }
            if !names.contains(name) || code.before(at) == "." {
                continue;
            }
            if asserted.contains(&at) {
                let value = live.get(name).filter(|(_, until): &&(Span, usize)| at < *until);
                values.extend(value.map(|(value, _)| (at, value.clone())));
            } else if let Some(value) = assigned(code, at) {
                value_end = value.end;
                live.insert(name, (value, block_ends.last().copied().unwrap_or(body.end)));
            } else {
                live.remove(name);
            }
        }
        Self { code, values }
    }

    pub fn written_out(&self, assertion: &Span) -> Shape {
        self.code.shape(assertion.clone().flat_map(|at| self.values.get(&at).cloned().unwrap_or(at..at + 1)))
    }
}

/// The value that a statement gives the name at `at`. One with an operator might bind otherwise in an assertion.
fn assigned(code: &SourceCode, at: usize) -> Option<Span> {
    if !(defines(code, at) && matches!(code.at(at + 1), "=" | ":=")) {
        return None;
    }
    let mut room = code.level(at + 2..at + 2 + MAX_VALUE_TOKENS);
    let value = at + 2..room.find(|&next| code.is(next, Class::End) || code.is(next, Class::Close))?;
    let is_operator = |next: usize| {
        let follows_operand = next > value.start && !code.is(next - 1, Class::Sign);
        code.is(next, Class::Sign) && !matches!(code.at(next), "." | "::")
            || code.is(next, Class::Word) && follows_operand
    };
    (!code.level(value.clone()).any(is_operator)).then_some(value)
}
