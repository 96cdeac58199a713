//! Tells whether a test that is gone lives on as a row of a table.

use std::collections::{HashMap, HashSet};

use super::assertions::{Assertions, is_value};
use crate::proof::sources::code::{SourceCode, Span};
use crate::proof::sources::tokens::Class;

/// The words by which a test runs for each of several rows.
const LOOPS: &str = "parametrize each for forEach case test_case CsvSource ValueSource expand";

/// The tests with rows that a change has written.
#[derive(Default)]
pub struct Tables<'a> {
    /// The tokens of each.
    texts: Vec<HashSet<&'a str>>,
    /// For a file and a string, the table there that has gained it.
    rows: HashMap<(&'a str, &'a str), usize>,
}

impl<'a> Tables<'a> {
    /// `had` are the strings of the test's forerunner.
    pub fn add(&mut self, path: &'a str, code: &'a SourceCode, test: Span, had: &HashSet<&str>) {
        if code.mentions(test.clone(), LOOPS) {
            let gained = strings(code, test.clone()).filter(|text| !had.contains(text));
            self.rows.extend(gained.map(|text| ((path, text), self.texts.len())));
            self.texts.push(code.solid(test).map(|token| &*token.text).collect());
        }
    }

    /// Whether one table has gained a string of these assertions, and has all their values, calls and operators.
    pub fn hold(&self, path: &str, code: &SourceCode, assertions: &Assertions) -> bool {
        let is_needed = |&at: &usize| {
            let is_called = code.is(at, Class::Word) && matches!(code.at(at + 1), "(" | "!");
            is_called || is_value(code, at) || code.is(at, Class::Sign) || code.at(at) == "not"
        };
        let stated = assertions.effective.iter().flat_map(|it| it.span.clone()).filter(is_needed);
        let needed: HashSet<&str> =
            code.solid(stated.chain(assertions.values.iter().copied())).map(|token| &*token.text).collect();
        let tables: HashSet<&usize> = needed.iter().filter_map(|text| self.rows.get(&(path, text))).collect();
        tables.into_iter().any(|&table| needed.is_subset(&self.texts[table]))
    }
}

pub fn strings<'a>(code: &'a SourceCode, span: Span) -> impl Iterator<Item = &'a str> {
    code.solid(span).filter(|token| token.class == Class::Text).map(|token| &*token.text)
}
