//! What one statement is, in each language: a test, a group of tests, an import, or other code.

use agent_build_core::text::among;

use super::c_family;
use super::code::{SourceCode, Span};
use super::form::Form;
use super::paths::Language;
use super::tokens::Class;

const SCRIPT_TESTS: &str = "it test xit fit xtest specify";
const SCRIPT_GROUPS: &str = "describe xdescribe fdescribe suite context xcontext";

/// The attributes, decorators or annotations at the start of a statement, and what follows them.
pub fn attributes(code: &SourceCode, statement: Span) -> (Vec<Span>, Span) {
    let (mut found, mut at) = (Vec::new(), statement.start);
    while at < statement.end {
        let end = match (code.language, code.at(at)) {
            (Language::Rust, "#") if code.at(at + 1) == "[" => code.past(at + 1),
            (Language::Python | Language::Jvm, "@") => {
                let mut end = code.past(at + 1);
                while code.at(end) == "." {
                    end = code.past(end + 1);
                }
                if code.at(end) == "(" { code.past(end) } else { end }
            }
            _ => break,
        };
        found.push(at..end.min(statement.end));
        at = end + usize::from(code.at(end) == ";");
    }
    (found, at.min(statement.end)..statement.end)
}

/// The statements of a block, each with the decorators above it.
pub fn statements(code: &SourceCode, block: Span) -> Vec<Span> {
    let (mut found, mut start) = (Vec::new(), None);
    for piece in code.split(block, ";") {
        let first = *start.get_or_insert(piece.start);
        if !attributes(code, piece.clone()).1.is_empty() {
            found.push(first..piece.end);
            start = None;
        }
    }
    found
}

/// Whether a Rust attribute compiles its item for tests alone.
pub fn is_cfg_test(code: &SourceCode, attribute: Span) -> bool {
    let at = attribute.start + if code.at(attribute.start + 1) == "!" { 3 } else { 2 };
    code.reads(at, &["cfg", "(", "test", ")"])
        || (code.reads(at, &["cfg", "(", "all", "("]) && code.find(code.inside(at + 3), "test").is_some())
}

/// The name that a statement defines or assigns.
pub fn defined_name(code: &SourceCode, statement: Span) -> Option<usize> {
    let rest = attributes(code, statement).1;
    let keyword = code.find(rest.clone(), "fn def function func fun class struct enum type trait interface mod = := {");
    let name = match keyword.map(|at| (at, code.at(at)))? {
        (at, "=" | ":=") => code.find(rest.start..at, ":").unwrap_or(at).checked_sub(1)?,
        (at, "{") => code.find(rest.start..at, "(")?.checked_sub(1)?,
        (at, "func") if code.at(at + 1) == "(" => code.past(at + 1),
        (at, _) => at + 1,
    };
    (rest.contains(&name) && code.is(name, Class::Word)).then_some(name)
}

pub fn form(code: &SourceCode, statement: Span) -> Form {
    let (attributes, rest) = attributes(code, statement.clone());
    let first = code.at(rest.start);
    let block = code.level(rest.clone()).filter(|&at| code.at(at) == "{" && code.is(at, Class::Open)).last();
    let block = block.map(|open| code.inside(open));
    let head = rest.start..block.as_ref().map_or(rest.end, |block| block.start - 1);
    let after = |keywords| code.find(head.clone(), keywords).map(|at| at + 1);
    let test = |name| Form::Test { name, body: block.clone().unwrap_or(rest.end..rest.end) };
    let group = |name| Form::Group { name, bodies: block.iter().cloned().collect() };
    let is_marked = |is_test: fn(&str) -> bool| {
        let path = |attribute: &Span| {
            code.words(attribute.start..attribute.clone().find(|&at| code.at(at) == "(").unwrap_or(attribute.end))
        };
        attributes.iter().filter_map(|attribute| path(attribute).last()).any(is_test)
    };
    match code.language {
        Language::Rust => match (after("fn"), after("mod")) {
            (Some(name), _) if is_marked(|mark| mark.ends_with("test") || among(mark, "test_case quickcheck")) => {
                test(name)
            }
            (Some(_), _) => Form::Other,
            (_, Some(name)) if block.is_some() => group(Some(name)),
            (_, Some(_)) => Form::Import,
            _ if after("use extern").is_some() && after("=").is_none() => Form::Import,
            _ if first == "impl" || (code.at(rest.start + 1) == "!" && first != "macro_rules") => match &block {
                Some(block) if code.mentions(block.clone(), "test") => group(None),
                _ => Form::Other,
            },
            _ => Form::Other,
        },
        Language::Python => match (first, after("def")) {
            (_, Some(name)) if code.at(name).starts_with("test") && !is_marked(|mark| mark == "fixture") => {
                let inline = after(":").unwrap_or(rest.end)..rest.end;
                Form::Test { name, body: block.clone().unwrap_or(inline) }
            }
            ("class", _) if block.is_some() => group(Some(rest.start + 1)),
            ("if" | "else" | "try" | "with", _) if code.mentions(rest.clone(), "def") => group(None),
            ("import" | "from", _) => Form::Import,
            _ => Form::Other,
        },
        Language::Script => script(code, statement),
        Language::C => c_family::form(code, statement),
        Language::Go => match (first, code.at(rest.start + 1)) {
            ("func", name) if name != "TestMain" && is_go_test(name) => test(rest.start + 1),
            ("import" | "package", _) => Form::Import,
            _ => Form::Other,
        },
        Language::Jvm => match (after("class object"), after("(")) {
            (Some(name), _) if block.is_some() => group(Some(name)),
            (_, Some(inside)) if inside > rest.start + 1 && is_marked(|mark| mark.ends_with("Test")) => {
                test(inside - 2)
            }
            _ if among(first, "import package") => Form::Import,
            _ => Form::Other,
        },
        Language::Ruby => {
            let name = rest.start + 1 + usize::from(code.at(rest.start + 1) == "(");
            match first {
                "def" if code.at(name).starts_with("test_") => test(name),
                _ if among(first, "it xit fit specify scenario test") => test(name),
                "RSpec" => group(Some(rest.start + 3)),
                _ if among(first, SCRIPT_GROUPS) || among(first, "class module feature") => group(Some(name)),
                "require" | "require_relative" | "end" => Form::Import,
                _ => Form::Other,
            }
        }
        Language::Shell => match first {
            "@" if code.at(rest.start + 1) == "test" => {
                let inline = after("{").unwrap_or(rest.end)..rest.end;
                Form::Test { name: rest.start + 2, body: block.clone().unwrap_or(inline) }
            }
            "load" | "}" => Form::Import,
            _ => Form::Other,
        },
    }
}

fn is_go_test(name: &str) -> bool {
    let rest = ["Test", "Fuzz", "Example"].iter().find_map(|prefix| name.strip_prefix(prefix));
    rest.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn script(code: &SourceCode, statement: Span) -> Form {
    let start = statement.start + usize::from(among(code.at(statement.start), "await void"));
    let start = if code.reads(start, &["Deno", "."]) { start + 2 } else { start };
    if let Some(call) = script_call(code, start) {
        let arguments = code.split(code.inside(call), ",");
        let callback =
            arguments.iter().skip(1).rfind(|argument| code.find((*argument).clone(), "=> function").is_some());
        let body = match callback {
            Some(callback) if code.at(callback.end - 1) == "}" => code.inside(code.tokens[callback.end - 1].partner),
            Some(callback) => code.find(callback.clone(), "=>").map_or(callback.start, |at| at + 1)..callback.end,
            None => arguments.get(1..).and_then(<[_]>::last).cloned().unwrap_or(call + 1..call + 1),
        };
        return match code.mentions(start..call, SCRIPT_GROUPS) && !code.mentions(start..call, "each")
            || among(code.at(start), SCRIPT_GROUPS)
        {
            true => Form::Group { name: Some(call + 1), bodies: vec![body] },
            false => Form::Test { name: call + 1, body },
        };
    }
    let requires = code.find(statement.clone(), "=").is_some_and(|at| code.at(at + 1) == "require");
    if code.at(start) == "import" || requires || (statement.len() == 1 && code.is(start, Class::Text)) {
        return Form::Import;
    }
    let (mut bodies, mut at) = (Vec::new(), statement.start);
    while at < statement.end {
        let starts_test = |at| matches!(code.before(at), "{" | ";") && script_call(code, at).is_some();
        let holds_tests = code.at(at) == "{" && code.inside(at).any(starts_test);
        bodies.extend(holds_tests.then(|| code.inside(at)));
        at = if code.at(at) == "{" { code.past(at) } else { at + 1 };
    }
    if bodies.is_empty() { Form::Other } else { Form::Group { name: None, bodies } }
}

/// The bracket that holds the title, in `it.skip.each(rows)(title, ...)` and the like.
fn script_call(code: &SourceCode, start: usize) -> Option<usize> {
    const MODIFIERS: &str = "skip only todo failing fails fixme concurrent sequential serial parallel describe";
    if !among(code.at(start), SCRIPT_TESTS) && !among(code.at(start), SCRIPT_GROUPS) {
        return None;
    }
    let mut at = start + 1;
    while code.at(at) == "." {
        at = match code.at(at + 1) {
            "each" | "for" | "skipIf" | "runIf" if code.at(at + 2) == "<" => {
                let table = code.level(at + 2..code.tokens.len()).take(64).find(|&at| code.at(at) == "(")?;
                code.past(table)
            }
            "each" | "for" | "skipIf" | "runIf" => code.past(at + 2),
            modifier if among(modifier, MODIFIERS) => at + 2,
            _ => return None,
        };
    }
    (code.at(at) == "(" && code.at(at + 1) != ")").then_some(at)
}
