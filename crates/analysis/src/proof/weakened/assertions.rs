//! What a test asserts, and which values its assertions rest on.

use std::collections::{HashMap, HashSet};

use agent_build_core::text::among;

use super::tautology::is_tautology;
use crate::proof::sources::c_family;
use crate::proof::sources::code::{SourceCode, Span};
use crate::proof::sources::marks::is_false;
use crate::proof::sources::paths::Language;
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
        // Python's handlers are statements of their own, after their `try`.
        let mut is_handled = false;
        for (index, statement) in all.into_iter().enumerate().rev() {
            let first = code.at(statement.start);
            let is_swallowed = (first == "try" && is_handled) || self.swallows(statement.clone());
            is_handled = first == "except" && (is_handled || self.is_catch_all(statement.clone()));
            self.statement(statement, Place { is_void: place.is_void || is_swallowed || index > exit, ..place });
        }
    }

    fn is_catch_all(&self, handler: Span) -> bool {
        let caught = handler.start + 1..self.code.find(handler.clone(), ":").unwrap_or(handler.end);
        let is_broad = caught.is_empty() || self.code.mentions(caught, "Exception BaseException AssertionError");
        is_broad && !self.has_assertion(handler)
    }

    fn swallows(&self, statement: Span) -> bool {
        let code = self.code;
        match code.at(statement.start) {
            "try" => code.find(statement.clone(), "catch").is_some_and(|at| {
                let is_broad = code.language != Language::Jvm
                    || code.mentions(code.inside(at + 1), "Throwable AssertionError Error");
                is_broad && !self.has_assertion(at..statement.end) && !code.mentions(at..statement.end, "done reject")
            }),
            "with" => {
                let head = statement.start..code.find(statement, ":").unwrap_or(0);
                code.mentions(head.clone(), "suppress") && code.mentions(head, "AssertionError Exception BaseException")
            }
            "let" => code.at(statement.start + 1) == "_" && code.mentions(statement, "catch_unwind"),
            _ => false,
        }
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
                if code.reads(end.saturating_sub(3), &["err", "!=", "nil"]) && end <= statement.start + 4 {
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
                at = if code.at(at) == "assert" && code.language == Language::Python {
                    statement.end
                } else {
                    self.chain_end(at).max(span.end)
                };
                self.add(span, place);
            } else if code.at(at) == "{" && self.has_assertion(code.inside(at)) {
                self.block(code.inside(at), place);
                at = code.past(at);
            } else if self.is_failure(at) {
                self.found.has_implicit |= !place.is_void;
                at = if among(code.at(at), "raise throw") { statement.end } else { self.chain_end(at) };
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
        let is_title =
            |&at: &usize| code.at(at).starts_with('"') && among(code.at(at.wrapping_sub(2)), "Run test subTest expect");
        self.depend_on(around.into_iter().filter(|at| !is_title(at)));
    }

    /// In bats, any command fails the test.
    fn command(&mut self, statement: Span, place: Place) {
        let code = self.code;
        if !among(code.at(statement.start), "true : echo skip run local export return fi done }") {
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
        let (word, previous, next) = (code.at(at), code.before(at), code.at(at + 1));
        let is_call = matches!(next, "(" | "!" | "." | "<" | "::");
        let receiver = if previous == "." { code.at(at.wrapping_sub(2)) } else { "" };
        let is_free = previous != "." || matches!(receiver, "self" | "this");
        if matches!(previous, "fn" | "def" | "function" | "func") {
            return false;
        }
        if code.language == Language::C && c_family::is_check(code, at) {
            return true;
        }
        if is_free && let Some(&asserts) = self.helpers.get(word) {
            return asserts && is_call && self.starts_statement(at);
        }
        match word {
            "assert" => is_call || matches!(code.language, Language::Python | Language::Ruby | Language::Jvm),
            "expect" => is_call && previous != "[" && (previous != "." || code.language == Language::Script),
            "require" => next == "." && code.language == Language::Go,
            "should" | "is_expected" => previous == "." || next == ".",
            "raises" | "warns" | "deprecated_call" | "expectTypeOf" | "expectType" => is_call,
            "equal" | "deepEqual" | "strictEqual" | "deepStrictEqual" | "throws" | "doesNotThrow" | "notOk" => {
                next == "(" && code.language == Language::Script && self.starts_statement(at)
            }
            _ if receiver == "t" && code.language == Language::Script => {
                next == "("
                    && !among(word, "test skip todo plan end pass diagnostic log after before teardown timeout comment")
            }
            _ if ["assert", "debug_assert", "prop_assert", "refute", "must_", "wont_"]
                .iter()
                .any(|start| word.starts_with(start)) =>
            {
                is_call || code.language == Language::Ruby
            }
            _ => is_call && self.starts_statement(at) && is_named_as_check(word),
        }
    }

    fn starts_statement(&self, at: usize) -> bool {
        let at = if self.code.before(at) == "." { at.saturating_sub(2) } else { at };
        matches!(self.code.before(at), ";" | "{" | "await" | "return" | "=>")
    }

    fn is_failure(&self, at: usize) -> bool {
        let code = self.code;
        match code.at(at) {
            "raise" | "throw" | "flunk" => true,
            "panic" | "unreachable" | "bail" | "fail" => matches!(code.at(at + 1), "(" | "!"),
            "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow" => {
                code.before(at) == "." && among(code.at(at.wrapping_sub(2)), "t tb b f")
            }
            _ => false,
        }
    }

    fn is_implicit(&self, at: usize) -> bool {
        let (code, word) = (self.code, self.code.at(at));
        let is_call = matches!(code.at(at + 1), "(" | "!" | "::");
        match self.helpers.get(word) {
            Some(&asserts) if asserts || is_call => asserts,
            _ if is_call
                && (is_named_as_check(word)
                    || ["wait", "until", "eventually"].iter().any(|start| word.starts_with(start))) =>
            {
                true
            }
            _ => match code.language {
                Language::Rust => {
                    among(word, "? unwrap unwrap_err expect expect_err")
                        || (code.at(at + 1) == "!"
                            && !among(word, "println eprintln print dbg vec format todo matches json"))
                }
                Language::Go => word == "t" && matches!(code.at(at + 1), "," | ")"),
                Language::Script => word == "done" || word.starts_with("getBy") || word.starts_with("findBy"),
                Language::Python => among(word, "raise_for_status benchmark"),
                _ => false,
            },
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
        if code.language == Language::Ruby {
            return room;
        }
        if code.language == Language::Python && code.at(word) == "assert" {
            return word..code.find(word..room.end, ",").unwrap_or(room.end);
        }
        let mut start = word;
        while start > room.start + 1 && (code.before(start) == "." || code.at(start) == "(") {
            let previous = start - if code.at(start) == "(" { 1 } else { 2 };
            start = code.tokens[previous].partner.min(previous).max(room.start);
        }
        let end = self.chain_end(word).min(room.end);
        let call = code.tokens[end - 1].partner;
        let operands = match code.before(call) {
            "!" if code.at(word) == "assert" => 1,
            "!" if among(code.at(word), "assert_eq assert_ne") => 2,
            "assert" | "ok" | "assertTrue" | "assertFalse" if code.language != Language::Jvm => 1,
            name if among(name, "assertEqual assertIn equal strictEqual deepEqual deepStrictEqual") => 2,
            _ => return start..end,
        };
        // The message may be reworded freely.
        start..code.split(code.inside(call), ",").get(operands - 1).map_or(end, |last| last.end)
    }
}

fn is_named_as_check(word: &str) -> bool {
    let rest = ["check", "verify", "expect", "ensure", "validate", "should", "compare"]
        .iter()
        .find_map(|start| word.strip_prefix(start));
    rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

/// For each helper in test code, whether it asserts.
pub type Helpers<'a> = HashMap<&'a str, bool>;
