//! One test in its file, with what it asserts.

use super::assertions::{Assertions, Helpers, is_value};
use super::weakening::{Kind, Weakening};
use crate::proof::sources::code::{Shape, SourceCode, Span};
use crate::proof::sources::marks::Effect;
use crate::proof::sources::outline::{Case, SourceOutline};

#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub file: &'a SourceOutline<'a>,
    pub case: &'a Case,
}

impl Test<'_> {
    pub fn assertions(self, helpers: &Helpers) -> Assertions {
        let (code, case) = (&self.file.code, self.case);
        let mut found = Assertions::read(code, case.body.clone(), helpers);
        let head = case.span.start..case.body.start;
        if code.mentions(
            head.clone(),
            "parametrize each for case test_case values should_panic CsvSource ValueSource expand",
        ) {
            let is_row = |&at: &usize| {
                is_value(code, at)
                    && code.at(at).trim_matches('"') != case.name
                    && !matches!(code.at(at.wrapping_sub(2)), "parametrize" | "id" | "reason")
            };
            found.values.extend(head.filter(is_row));
        }
        found
    }

    pub fn runs(self) -> bool {
        self.case.is_collected && self.case.marks.iter().all(|mark| mark.effect != Effect::Skips)
    }

    pub fn report(self, kind: Kind, line: u32, detail: String) -> Weakening {
        kind.at(self.file.path, Some(line), &self.case.name, detail)
    }
}

pub fn value(code: &SourceCode, at: usize) -> Shape {
    Shape::of([(code.before(at) == "-", code.at(at))])
}

pub fn values<'a>(code: &'a SourceCode, span: Span) -> impl Iterator<Item = (usize, Shape)> + 'a {
    span.filter(|&at| is_value(code, at)).map(|at| (at, value(code, at)))
}
