//! What a test asserts, and which values its assertions rest on.

use std::collections::{HashMap, HashSet};

use agent_build_core::text::among;

use super::tautology::is_tautology;
use crate::proof::sources::code::{SourceCode, Span};
use crate::proof::sources::marks::is_false;
use crate::proof::sources::paths::Language;
use crate::proof::sources::role::Role;
use crate::proof::sources::tokens::Class;

pub struct Assertion {
    /// Without its failure message.
    pub span: Span,
    /// It runs only if a condition holds.
    pub is_guarded: bool,
}

#[derive(Default)]
pub struct Assertions {
    pub effective: Vec<Assertion>,
    /// Tautologies, dead code, and those whose failure is swallowed.
    pub void: Vec<Span>,
    /// The literals of tables and variables that the assertions use.
    pub values: Vec<usize>,
    /// It has another way to fail, such as `?` or a call of a helper.
    has_implicit: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    is_guarded: bool,
    is_void: bool,
}

struct Reader<'a> {
    code: &'a SourceCode<'a>,
    helpers: &'a Helpers<'a>,
    /// The words that later assertions depend on; statements are read last to first.
    used: HashSet<&'a str>,
    found: Assertions,
}

impl Assertions {
    pub fn read(code: &SourceCode, body: Span, helpers: &Helpers) -> Self {
        let mut reader = Reader { code, helpers, used: HashSet::new(), found: Self::default() };
        reader.block(body, Place::default());
        reader.found.effective.sort_by_key(|assertion| assertion.span.start);
        reader.found
    }

    pub fn can_fail(&self) -> bool {
        self.has_implicit || !self.effective.is_empty()
    }
}

/// A literal, or the name of an enum's variant.
pub fn is_value(code: &SourceCode, at: usize) -> bool {
    let is_variant = || {
        matches!(code.before(at), "::" | ".")
            && code.at(at).starts_with(char::is_uppercase)
            && !among(code.at(at + 1), "( { :: .")
    };
    (code.is_literal(at) && !code.tokens[at].is_layout) || is_variant()
}

impl<'a> Reader<'a> {
    fn block(&mut self, block: Span, place: Place) {
        let code = self.code;
        let all = code.split(block, ";");
        let exit = all.iter().position(|statement| code.at(statement.start) == "return").unwrap_or(all.len());
        for (index, statement) in all.into_iter().enumerate().rev() {
            let is_void = place.is_void || index > exit || self.swallows(statement.clone());
            self.statement(statement, Place { is_void, ..place });
        }
    }

    /// A handler that asserts, or fails again, swallows nothing.
    fn swallows(&self, statement: Span) -> bool {
        let captures = self.code.captures.within(Role::Swallows, statement.start..statement.start + 1);
        let is_silent = |handler: &Span| !self.has_assertion(handler.start..handler.end.max(statement.end));
        captures.iter().any(|capture| capture.body.as_ref().is_none_or(is_silent))
    }

    fn has_assertion(&self, mut span: Span) -> bool {
        span.any(|at| self.is_assertion(at) || self.is_failure(at))
    }

    fn statement(&mut self, statement: Span, mut place: Place) {
        let code = self.code;
        let first = code.at(statement.start);
        if code.language == Language::Shell {
            return self.command(statement, place);
        }
        if !self.has_assertion(statement.clone()) {
            self.found.has_implicit |= !place.is_void && statement.clone().any(|at| self.is_implicit(at));
            let sign = code.find(statement.clone(), "= :=").unwrap_or(statement.start);
            if code
                .words(statement.start..sign)
                .any(|word| self.used.contains(word) && !among(word, "let const var mut"))
            {
                self.depend_on(statement);
            }
            return;
        }
        if among(first, "if elif unless") {
            let end = code.level(statement.clone()).find(|&at| code.at(at) == "{").unwrap_or(statement.end);
            let fails = |inner: Span| code.level(inner).any(|at| self.is_failure(at));
            if end < statement.end && fails(code.inside(end)) {
                if code.starts(Role::ErrorCheck, statement.start) {
                    self.found.has_implicit |= !place.is_void;
                } else {
                    place.is_void |= is_false(code, statement.start + 1..end);
                    self.add(statement.start..end, place);
                }
                return;
            }
            place.is_void |= is_false(code, statement.start + 1..end) && code.past(end) >= statement.end;
            place.is_guarded = true;
        }
        let (mut at, mut around, mut floor) = (statement.start, Vec::new(), statement.start);
        while at < statement.end {
            let start = at;
            if self.is_assertion(at) {
                let span = self.extent(at, floor..statement.end);
                at = if code.starts(Role::AssertionStatement, at) {
                    statement.end
                } else {
                    self.chain_end(at).max(span.end)
                };
                self.add(span, place);
            } else if code.at(at) == "{" && self.has_assertion(code.inside(at)) {
                self.block(code.inside(at), place);
                at = code.past(at);
            } else if let Some(failure) = code.capture(Role::Failure, at) {
                self.found.has_implicit |= !place.is_void;
                at = self.chain_end(at).max(failure.span.end);
            } else {
                self.found.has_implicit |= !place.is_void && self.is_implicit(at);
                around.push(at);
                at += 1;
                continue;
            }
            at = at.max(start + 1);
            floor = at;
        }
        // What surrounds an assertion feeds it: the rows of a loop, the call that is to raise.
        self.depend_on(around.into_iter().filter(|&at| !code.starts(Role::Title, at)));
    }

    /// In bats, any command fails the test.
    fn command(&mut self, statement: Span, place: Place) {
        let code = self.code;
        if !code.starts(Role::Inert, statement.start) {
            let is_void = place.is_void || code.reads(statement.end.saturating_sub(2), &["||", "true"]);
            self.add(statement, Place { is_void, ..place });
        }
    }

    fn depend_on(&mut self, tokens: impl IntoIterator<Item = usize>) {
        for at in tokens {
            if is_value(self.code, at) {
                self.found.values.push(at);
            } else if self.code.is(at, Class::Word) {
                self.used.insert(self.code.at(at));
            }
        }
    }

    fn add(&mut self, span: Span, place: Place) {
        self.used.extend(self.code.words(span.clone()));
        if place.is_void || is_tautology(self.code, span.clone()) {
            self.found.void.push(span);
        } else {
            self.found.effective.push(Assertion { span, is_guarded: place.is_guarded });
        }
    }

    fn is_assertion(&self, at: usize) -> bool {
        let code = self.code;
        if !code.is(at, Class::Word) {
            return false;
        }
        if code.starts(Role::CertainAssertion, at) {
            return true;
        }
        if code.starts(Role::Definition, at) {
            return false;
        }
        let is_free = code.before(at) != "." || matches!(code.at(at.wrapping_sub(2)), "self" | "this");
        if is_free && let Some(&asserts) = self.helpers.get(code.at(at)) {
            let is_call = matches!(code.at(at + 1), "(" | "!" | "." | "<" | "::");
            return asserts && is_call && self.starts_statement(at);
        }
        code.holds(&[Role::Assertion, Role::AssertionStatement], at..at + 1)
            || (self.starts_statement(at) && code.holds(&[Role::FirstAssertion, Role::Check], at..at + 1))
    }

    fn starts_statement(&self, at: usize) -> bool {
        let code = self.code;
        let at = if code.before(at) == "." { at.saturating_sub(2) } else { at };
        let ends_loop_head = |close: usize| matches!(code.before(code.tokens[close].partner), "for" | "while");
        matches!(code.before(at), ";" | "{" | "await" | "return" | "=>")
            || code.before(at) == ")" && ends_loop_head(at - 1)
    }

    fn is_failure(&self, at: usize) -> bool {
        self.code.starts(Role::Failure, at)
    }

    fn is_implicit(&self, at: usize) -> bool {
        let is_call = matches!(self.code.at(at + 1), "(" | "!" | "::");
        match self.helpers.get(self.code.at(at)) {
            Some(&asserts) if asserts || is_call => asserts,
            _ => self.code.starts(Role::Implicit, at) || (is_call && self.code.starts(Role::Check, at)),
        }
    }

    /// The end of `word(..).more(..)`.
    fn chain_end(&self, word: usize) -> usize {
        let (code, mut at) = (self.code, word + 1);
        loop {
            at = match code.at(at) {
                "." | "::" if code.is(at + 1, Class::Word) => at + 2,
                "!" if code.is(at + 1, Class::Open) => code.past(at + 1),
                "(" | "[" => code.past(at),
                _ => return at,
            };
        }
    }

    fn extent(&self, word: usize, room: Span) -> Span {
        let code = self.code;
        // Without brackets, a call's arguments run to the end of the statement.
        if code.language == Language::Ruby {
            return room;
        }
        if code.starts(Role::AssertionStatement, word) {
            return word..code.find(word..room.end, ", :").unwrap_or(room.end);
        }
        let mut start = word;
        while start > room.start + 1 && (code.before(start) == "." || code.at(start) == "(") {
            let previous = start - if code.at(start) == "(" { 1 } else { 2 };
            start = code.tokens[previous].partner.min(previous).max(room.start);
        }
        let end = self.chain_end(word).min(room.end);
        let call = code.tokens[end - 1].partner;
        let called = call.saturating_sub(if code.before(call) == "!" { 2 } else { 1 });
        let operands = match (code.starts(Role::OneOperand, called), code.starts(Role::TwoOperands, called)) {
            (true, _) => 1,
            (_, true) => 2,
            _ => return start..end,
        };
        // The message may be reworded freely.
        start..code.split(code.inside(call), ",").get(operands - 1).map_or(end, |last| last.end)
    }
}

/// For each helper in test code, whether it asserts.
pub type Helpers<'a> = HashMap<&'a str, bool>;
