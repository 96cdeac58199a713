//! Tells whether a test that is gone lives on as a row of a table.

use std::collections::{HashMap, HashSet};

use crate::proof::sources::code::{SourceCode, Span};
use crate::proof::sources::tokens::Class;

/// The words by which a test runs for each of several rows.
const LOOPS: &str = "parametrize each for forEach case test_case CsvSource ValueSource expand";

/// The tests with rows that a change has written.
#[derive(Default)]
pub struct Tables<'a> {
    /// The words of each.
    words: Vec<HashSet<&'a str>>,
    /// For a file and a string, the table there that has gained it.
    rows: HashMap<(&'a str, &'a str), usize>,
}

impl<'a> Tables<'a> {
    /// `had` are the strings of the test's forerunner.
    pub fn add(&mut self, path: &'a str, code: &'a SourceCode, test: Span, had: &HashSet<&str>) {
        if code.mentions(test.clone(), LOOPS) {
            let gained = strings(code, test.clone()).filter(|text| !had.contains(text));
            self.rows.extend(gained.map(|text| ((path, text), self.words.len())));
            self.words.push(code.words(test).collect());
        }
    }

    /// Whether one table has gained a string of this test, and calls all that its assertions did.
    pub fn hold(&self, path: &str, code: &SourceCode, body: Span, assertions: &[Span]) -> bool {
        let is_called = |&at: &usize| code.is(at, Class::Word) && matches!(code.at(at + 1), "(" | "!");
        let called: HashSet<&str> =
            assertions.iter().cloned().flatten().filter(is_called).map(|at| code.at(at)).collect();
        let tables: HashSet<&usize> = strings(code, body).filter_map(|text| self.rows.get(&(path, text))).collect();
        !called.is_empty() && tables.into_iter().any(|&table| called.is_subset(&self.words[table]))
    }
}

pub fn strings<'a>(code: &'a SourceCode, span: Span) -> impl Iterator<Item = &'a str> {
    code.solid(span).filter(|token| token.class == Class::Text).map(|token| &*token.text)
}
