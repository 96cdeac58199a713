//! Tests in C and C++. Many projects have macros of their own, so a check is known by its name.

use agent_build_core::text::among;

use super::code::{SourceCode, Span};
use super::form::Form;
use super::tokens::Class;

/// GoogleTest's and Criterion's, whose last argument is the name.
const SUITE_MACROS: &str = "TEST TEST_F TEST_P TYPED_TEST TYPED_TEST_P Test";
/// The macros of Catch2, doctest, Boost and Check, whose first argument is the name.
const CASE_MACROS: &str =
    "TEST_CASE SCENARIO TEMPLATE_TEST_CASE BOOST_AUTO_TEST_CASE BOOST_FIXTURE_TEST_CASE START_TEST";
const CHECK_WORDS: [&str; 6] = ["assert", "check", "expect", "require", "test", "verify"];

pub fn form(code: &SourceCode, statement: Span) -> Form {
    let first = code.at(statement.start);
    if first == "using" || (first == "#" && among(code.at(statement.start + 1), "include pragma")) {
        return Form::Import;
    }
    let Some(open) = code.find(statement.clone(), "{").filter(|&at| code.is(at, Class::Open)) else {
        return Form::Other;
    };
    let body = code.inside(open);
    let Some(call) = code.level(statement.start..open).filter(|&at| code.at(at) == "(").last() else {
        let is_group = first == "namespace" || (first == "extern" && code.is(statement.start + 1, Class::Text));
        return if is_group { Form::Group { name: None, bodies: vec![body] } } else { Form::Other };
    };
    let (called, arguments) = (code.before(call), code.inside(call));
    let takes_nothing = arguments.is_empty() || code.reads(arguments.start, &["void", ")"]);
    let name = match called {
        _ if among(called, SUITE_MACROS) => arguments.end - 1,
        _ if among(called, CASE_MACROS) => arguments.start,
        _ if (takes_nothing || called == "main") && body.clone().any(|at| is_check(code, at)) => call.saturating_sub(1),
        _ => return Form::Other,
    };
    Form::Test { name, body }
}

/// A call that checks something, or that runs a test, as `RUN_TEST(rounds)` does.
pub fn is_check(code: &SourceCode, at: usize) -> bool {
    let is_named_so = || {
        let word = code.at(at).to_lowercase();
        CHECK_WORDS.iter().any(|part| word.contains(part))
    };
    let is_in_list = code.at(at).contains("unit_test");
    let is_statement = among(code.before(at), "; { } ) : else") || is_in_list;
    code.at(at + 1) == "(" && is_statement && !skips(code.at(at)) && is_named_so()
}

pub fn skips(word: &str) -> bool {
    among(word, "GTEST_SKIP SKIP TEST_IGNORE TEST_IGNORE_MESSAGE cr_skip_test")
}
