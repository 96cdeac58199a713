//! Reads an assertion as if the variables that one side of a change alone has were written out in it.

use std::collections::{HashMap, HashSet};

use super::names::defines;
use crate::proof::sources::code::{Shape, SourceCode, Span};
use crate::proof::sources::tokens::Class;

/// A longer value is not written out, which keeps the work linear.
const MAX_VALUE_TOKENS: usize = 100;

pub struct Locals<'a> {
    code: &'a SourceCode<'a>,
    /// Each name's values, in the order in which they are assigned.
    values: HashMap<&'a str, Vec<Span>>,
}

impl<'a> Locals<'a> {
    pub fn new(code: &'a SourceCode<'a>, body: Span, names: &HashSet<&str>) -> Self {
        let is_assigned =
            |&at: &usize| names.contains(code.at(at)) && defines(code, at) && matches!(code.at(at + 1), "=" | ":=");
        let mut values: HashMap<_, Vec<Span>> = HashMap::new();
        for at in body.clone().filter(is_assigned) {
            let room = at + 2..(at + 2 + MAX_VALUE_TOKENS).min(body.end + 1);
            let end = code.level(room).find(|&next| code.is(next, Class::End) || code.is(next, Class::Close));
            values.entry(code.at(at)).or_default().extend(end.map(|end| at + 2..end));
        }
        Self { code, values }
    }

    pub fn written_out(&self, assertion: &Span) -> Shape {
        let value = |at: usize| {
            let values = self.values.get(self.code.at(at)).filter(|_| self.code.before(at) != ".")?;
            values[..values.partition_point(|value| value.end <= at)].last().cloned()
        };
        self.code.shape(assertion.clone().flat_map(|at| value(at).unwrap_or(at..at + 1)))
    }
}
