//! Markers that keep a test from running, or all the others.

use agent_build_core::text::among;

use super::c_family;
use super::code::{Shape, SourceCode, Span};
use super::paths::Language;
use super::syntax::{attributes, statements};
use super::tokens::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Skips,
    /// A platform, a feature or a condition: usual on a new test, but a loss on one that always ran.
    Narrows,
    Focuses,
}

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

/// The markers in the part of a test or group that precedes its body.
pub fn on_head(code: &SourceCode, head: Span) -> Vec<Mark> {
    let (attributes, rest) = attributes(code, head);
    let mut marks: Vec<_> = attributes.into_iter().filter_map(|span| on_attribute(code, span)).collect();
    if code.at(rest.start) == "if" {
        let condition = rest.start + 1..code.find(rest.clone(), "{").unwrap_or(rest.end);
        let effect = if is_false(code, condition.clone()) { Effect::Skips } else { Effect::Narrows };
        marks.push(mark(code, effect, rest.start..condition.end));
    } else if code.language == Language::C {
        let disabled = rest.filter(|&at| code.at(at).starts_with("DISABLED_"));
        marks.extend(disabled.map(|at| mark(code, Effect::Skips, at..at + 1)));
    } else if matches!(code.language, Language::Script | Language::Ruby) {
        marks.extend(rest.clone().filter_map(|at| {
            let is_option = code.at(at + 1) == ":" && code.at(at + 2) != "false" && !is_in_table(code, rest.start, at);
            let is_modifier = code.before(at) == "." || is_option || code.before(at) == ":";
            let effect = match code.at(at) {
                "xit" | "xtest" | "xdescribe" | "xcontext" if at == rest.start => Effect::Skips,
                "fit" | "fdescribe" if at == rest.start => Effect::Focuses,
                "only" | "focus" if is_modifier => Effect::Focuses,
                "skipIf" | "runIf" if is_modifier => skip_effect(code, code.inside(at + 1)),
                "skip" | "todo" | "failing" | "fails" | "fixme" | "pending" if is_modifier => match is_option {
                    true => skip_effect(code, at..rest.end.min(at + 8)),
                    false => Effect::Skips,
                },
                _ => return None,
            };
            Some(mark(code, effect, if is_option { at..at + 3 } else { rest.start.max(at.saturating_sub(2))..at + 1 }))
        }));
    }
    marks
}

fn is_in_table(code: &SourceCode, start: usize, at: usize) -> bool {
    (start..start + 6).any(|word| among(code.at(word), "each for") && code.inside(word + 1).contains(&at))
}

fn skip_effect(code: &SourceCode, span: Span) -> Effect {
    const PLATFORM: &str = "platform version_info version os GOOS GOARCH Short importorskip isWindows WIN WINDOWS PYPY";
    if code.mentions(span, PLATFORM) { Effect::Narrows } else { Effect::Skips }
}

fn on_attribute(code: &SourceCode, span: Span) -> Option<Mark> {
    let words: Vec<_> = code.words(span.clone()).collect();
    let effect = match (code.language, &words[..]) {
        (Language::Rust, ["ignore", ..] | ["cfg_attr", "test" | "all", "ignore"]) => Effect::Skips,
        (Language::Rust, ["cfg_attr", .., "ignore"]) => Effect::Narrows,
        (Language::Rust, ["cfg", "test"]) => return None,
        (Language::Rust, ["cfg", condition @ ..]) => {
            const KNOWN: &str = "test all any not feature unix windows debug_assertions miri loom panic doc";
            let is_unknown = |word: &&str| !among(word, KNOWN) && !word.starts_with("target_");
            let is_never = matches!(condition, [.., "any"] | [.., "not", "test" | "all"])
                || matches!(condition, [only] | ["all", "test", only] if is_unknown(only));
            if is_never { Effect::Skips } else { Effect::Narrows }
        }
        (Language::Python, _) if code.mentions(span.clone(), "parametrize") => {
            let at = span.clone().find(|&at| code.before(at) == "." && among(code.at(at), "skip skipif xfail"))?;
            let end = if code.at(at + 1) == "(" { code.past(at + 1) } else { at + 1 };
            return Some(mark(code, skip_effect(code, at..end), at..end));
        }
        (Language::Python, _) => {
            let path = span.start..code.find(span.clone(), "(").unwrap_or(span.end);
            code.words(path).find(|word| word.starts_with("skip") || among(word, "xfail expectedFailure"))?;
            skip_effect(code, span.clone())
        }
        (Language::Jvm, [.., "Disabled" | "Ignore"] | [.., "enabled", "false"]) => Effect::Skips,
        (Language::Jvm, [name, ..]) if name.starts_with("Disabled") || name.starts_with("Enabled") => Effect::Narrows,
        _ => return None,
    };
    Some(mark(code, effect, span))
}

/// A statement beside the tests that acts on all the tests of its file or group.
pub fn on_sibling(code: &SourceCode, statement: Span) -> Option<Mark> {
    match code.at(statement.start) {
        "#" if code.at(statement.start + 1) == "!" => on_attribute(code, statement),
        "#" if is_switched_off(code, statement.clone()) => Some(mark(code, Effect::Skips, statement)),
        "pytestmark" if code.mentions(statement.clone(), "skip skipif xfail") => {
            Some(mark(code, skip_effect(code, statement.clone()), statement))
        }
        "__test__" if code.at(statement.end - 1) == "False" => Some(mark(code, Effect::Skips, statement)),
        "func" if code.at(statement.start + 1) == "TestMain" && !code.mentions(statement.clone(), "Run m") => {
            Some(mark(code, Effect::Skips, statement))
        }
        "return" => Some(mark(code, Effect::Skips, statement)),
        _ => {
            let is_set_up = code.mentions(
                statement.start..statement.end.min(statement.start + 2),
                "setUp setUpClass setup before beforeEach beforeAll",
            );
            let is_plain = is_set_up || code.find(statement.clone(), "def class fn func function => {").is_none();
            let is_branch = among(code.at(statement.start), "if except");
            let calls = (is_plain || is_branch).then(|| skip_calls(code, statement.clone(), !is_branch));
            calls?.into_iter().next()
        }
    }
}

fn is_switched_off(code: &SourceCode, statement: Span) -> bool {
    code.reads(statement.start, &["#", "if"]) && is_false(code, statement.start + 2..statement.end)
}

/// Go's build constraints, which are comments.
pub fn on_file(code: &SourceCode) -> Vec<Mark> {
    let constraints =
        code.comments.iter().filter(|comment| code.language == Language::Go && comment.text.starts_with("//go:build"));
    let marks = constraints.map(|comment| Mark {
        effect: if comment.text.ends_with(" ignore") { Effect::Skips } else { Effect::Narrows },
        line: comment.line,
        text: super::code::excerpt(&comment.text),
        shape: Shape::of([&comment.text]),
    });
    marks.collect()
}

/// Calls that skip, and returns that come before the end of the test.
pub fn in_body(code: &SourceCode, body: Span) -> Vec<Mark> {
    let all = statements(code, body.clone());
    let mut marks = Vec::new();
    for (index, statement) in all.iter().enumerate() {
        let is_branch = among(code.at(statement.start), "if except else [");
        marks.extend(skip_calls(code, statement.clone(), !is_branch));
        let is_last = index + 1 == all.len();
        if (code.at(statement.start) == "return" && !is_last) || is_switched_off(code, statement.clone()) {
            marks.push(mark(code, Effect::Skips, statement.clone()));
        } else if code.at(statement.start) == "if" && !is_last && code.mentions(statement.clone(), "return") {
            let fails = code.mentions(statement.clone(), "Error Errorf Fatal Fatalf fail expect assert => function");
            let is_always = code.mentions(statement.start + 1..statement.start + 3, "true True");
            let effect = if is_always { Effect::Skips } else { Effect::Narrows };
            marks.extend((!fails).then(|| mark(code, effect, statement.clone())));
        }
    }
    marks
}

fn skip_calls(code: &SourceCode, statement: Span, is_certain: bool) -> Vec<Mark> {
    let skips = |&at: &usize| {
        let receiver = if code.before(at) == "." { code.at(at.wrapping_sub(2)) } else { "" };
        let is_call = code.at(at + 1) == "(";
        match (code.language, code.at(at)) {
            (Language::Python, "skip" | "xfail" | "importorskip") => is_call && receiver == "pytest",
            (Language::Python, "skipTest" | "SkipTest") => true,
            (Language::Script, "skip" | "todo" | "fixme") => is_call && among(receiver, "t this ctx context test"),
            (Language::Go, "Skip" | "Skipf" | "SkipNow") => is_call && among(receiver, "t f tb"),
            (Language::C, word) if c_family::skips(word) => is_call,
            (Language::Jvm, "assumeTrue" | "assumeFalse") => is_call,
            (Language::Ruby | Language::Shell, "skip" | "pending") => {
                among(code.before(at), "; { && ||") && code.at(at + 1) != "="
            }
            (_, "exit" | "_exit" | "Exit") => at <= statement.start + 4 && code.reads(at + 1, &["(", "0", ")"]),
            _ => false,
        }
    };
    let marks = statement.clone().filter(skips).map(|at| {
        let start = if code.before(at) == "." { at.saturating_sub(2) } else { at };
        let call = start..if code.at(at + 1) == "(" { code.past(at + 1) } else { at + 1 };
        mark(code, if is_certain { skip_effect(code, call.clone()) } else { Effect::Narrows }, call)
    });
    marks.collect()
}
