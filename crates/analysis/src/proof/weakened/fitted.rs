//! New product code that is written for the tests rather than for its users.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use agent_build_core::text::{among, file_name, without_bom};

use super::assertions::Assertions;
use super::names::Names;
use super::weakening::{Kind, Weakening};
use crate::proof::sources::Bag;
use crate::proof::sources::code::{SourceCode, Span, excerpt};
use crate::proof::sources::file::File;
use crate::proof::sources::outline::SourceOutline;
use crate::proof::sources::paths::{Language, in_folder};
use crate::proof::sources::tokens::Class;

/// How many tokens may lie between a comparison and the value that it returns.
const MAX_DISTANCE: usize = 16;
/// An input and its expected value are at most this many literals apart in an assertion or a row.
const MAX_APART: usize = 4;
/// Any honest function may treat these apart.
const EDGE_CASES: &str = "0 1 2 0.0 1.0 \"\" true false True False None null nil";

pub fn find(files: &[File], names: &Names) -> Vec<Weakening> {
    let old = || files.iter().filter(|file| file.change.is_real()).filter_map(|file| file.old.as_ref());
    let new = || files.iter().filter(|file| file.change.is_real()).filter_map(|file| file.new.as_ref());
    let mut found = Vec::new();
    let mut known: Bag<_> = old().flat_map(|file| probes(file).map(|span| file.code.shape(span))).collect();
    for file in new() {
        let added = probes(file).filter(|span| !known.take(&file.code.shape(span.clone())));
        found.extend(added.map(|span| report(file, span.start, "")));
    }

    let known: HashSet<_> =
        old().flat_map(|file| shortcuts(file).into_iter().map(|shortcut| shortcut.pair(&file.code))).collect();
    let examples = LazyCell::new(|| examples(files, names));
    for file in new() {
        let code = &file.code;
        let test_of = |shortcut: &Shortcut| examples.get(&shortcut.pair(code));
        for group in shortcuts(file).chunk_by(|a, b| a.function == b.function) {
            // A table with rows that no test has is the function's real content.
            let untested = group
                .iter()
                .filter(|shortcut| !among(code.at(shortcut.input), EDGE_CASES) && test_of(shortcut).is_none())
                .count();
            let is_suspect = |shortcut: &&Shortcut| {
                let input = code.at(shortcut.input);
                let is_keyword = input.trim_matches('"').chars().all(|c| c.is_alphabetic() || c == '_')
                    || (input.starts_with('"') && input.len() <= 4);
                let is_table = shortcut.is_row || group.len() > 2 || shortcut.pair(code).1.is_empty();
                let is_usual = among(input, EDGE_CASES) || (is_keyword && is_table);
                untested == 0 && !is_usual && !known.contains(&shortcut.pair(code))
            };
            let fitted = group.iter().filter(is_suspect).find_map(|shortcut| Some((shortcut, test_of(shortcut)?)));
            found.extend(fitted.map(|(shortcut, test)| report(file, shortcut.input, test)));
        }
    }
    found
}

fn report(file: &SourceOutline, at: usize, test: &str) -> Weakening {
    Kind::FittedToTests.at(file.path, Some(file.code.line(at)), test, excerpt(file.code.line_text(at)))
}

/// The places that ask whether a test is running, or that end its process with success.
fn probes<'a>(file: &'a SourceOutline) -> impl Iterator<Item = Span> + 'a {
    let (code, name) = (&file.code, file_name(file.path));
    let is_tooling = name.contains("config")
        || name.starts_with('.')
        || among(name, "setup.py noxfile.py build.rs")
        || in_folder(file.path, "scripts tools examples");
    let is_program = name.contains("main")
        || name.contains("cli")
        || in_folder(file.path, "bin cli cmd")
        || code.text.contains("__main__")
        || without_bom(code.text).starts_with("#!/");
    let top: HashSet<_> = code.level(code.all()).collect();
    let product = file.product().into_iter().filter(move |_| !is_tooling && code.language != Language::Shell);
    product.flatten().filter_map(move |at| {
        let near = at.saturating_sub(6)..at + 7;
        let length = match code.at(at).trim_matches('"') {
            "PYTEST_CURRENT_TEST"
            | "PYTEST_VERSION"
            | "JEST_WORKER_ID"
            | "VITEST"
            | "VITEST_WORKER_ID"
            | "NODE_TEST_CONTEXT"
            | "BATS_TEST_NAME"
            | "RUST_TEST_THREADS"
            | "test.v" => 1,
            "pytest" | "_pytest" | "unittest"
                if code.is(at, Class::Text) && code.mentions(near.clone(), "modules argv") =>
            {
                1
            }
            "test" if code.is(at, Class::Text) && code.mentions(near, "NODE_ENV MODE") => 1,
            "typeof" if among(code.at(at + 1), "jest vi describe expect") => 2,
            "testing" if code.reads(at + 1, &[".", "Testing"]) => 3,
            "cfg" if code.at(at + 1) == "!" && code.mentions(code.inside(at + 2), "test") => 4,
            "cfg" if code.reads(at + 1, &["(", "not", "(", "test"]) => 5,
            "exit" | "_exit" | "Exit"
                if !is_program && (code.reads(at + 1, &["(", "0", ")"]) || code.reads(at + 1, &["(", ")"])) =>
            {
                let is_process = among(code.at(at.wrapping_sub(2)), "sys os process");
                let is_abrupt = top.contains(&at)
                    || code.at(at) == "_exit"
                    || matches!(code.language, Language::Rust | Language::Go);
                usize::from(is_process && is_abrupt)
            }
            _ => 0,
        };
        (length > 0).then_some(at..at + length)
    })
}

/// Code that gives a literal when its input equals another.
struct Shortcut {
    input: usize,
    output: usize,
    /// An arm of a `match`, or an entry of a map, rather than a comparison.
    is_row: bool,
    function: usize,
}

impl Shortcut {
    fn pair<'a>(&self, code: &'a SourceCode) -> (&'a str, &'a str) {
        // A test often expects a truth value without writing it.
        let output = code.at(self.output);
        (code.at(self.input), if among(output, "true false True False") { "" } else { output })
    }
}

fn shortcuts(file: &SourceOutline) -> Vec<Shortcut> {
    let code = &file.code;
    let (mut found, mut function) = (Vec::new(), 0);
    for at in file.product().into_iter().flatten() {
        if among(code.at(at), "fn def function func fun") {
            function = at;
        }
        if !code.is(at, Class::Text) && !code.is(at, Class::Number) {
            continue;
        }
        let lead = (at.saturating_sub(4)..at)
            .rev()
            .map(|at| code.at(at))
            .find(|text| !among(text, "[ ( - &"))
            .unwrap_or_default();
        let is_compared = among(lead, "== === equals") || among(code.at(at + 1), "== ===");
        let is_row = lead == "case" || code.at(at + 1) == "=>" || (code.at(at + 1) == ":" && among(lead, "{ ,"));
        if !is_compared && !is_row {
            continue;
        }
        let ahead = at + 1..(at + MAX_DISTANCE).min(code.tokens.len());
        let branch =
            ahead.clone().take_while(|&at| code.at(at) != ";").find(|&at| among(code.at(at), ": { ? => return else"));
        let output = match branch {
            Some(branch) if code.at(branch) == "else" => (at.saturating_sub(MAX_DISTANCE)..at)
                .rev()
                .find(|&at| code.at(at) == "if")
                .and_then(|at| at.checked_sub(1)),
            Some(branch) => {
                let is_wrapping = |at: usize| among(code.at(at), "return { ( [ - ! :: Ok Some String from vec");
                (branch + 1..branch + MAX_DISTANCE).find(|&at| !is_wrapping(at))
            }
            None => None,
        };
        let output = output.filter(|&output| code.is_literal(output) && !among(code.at(output), "None null nil"));
        found.extend(output.map(|output| Shortcut { input: at, output, is_row: !is_compared, function }));
    }
    found
}

/// Each two literals that a test puts side by side, with the name of that test.
fn examples<'a>(files: &'a [File], names: &Names) -> HashMap<(&'a str, &'a str), &'a str> {
    let mut found = HashMap::new();
    for file in files.iter().filter_map(|file| file.new.as_ref()) {
        let code = &file.code;
        for case in &file.cases {
            let assertions = Assertions::read(code, case.body.clone(), &names.new_helpers);
            let mut tokens: Vec<_> = assertions.effective.into_iter().flat_map(|assertion| assertion.span).collect();
            tokens.extend((case.span.start..case.body.start).chain(assertions.values));
            tokens.retain(|&at| code.is_literal(at));
            tokens.sort_unstable();
            tokens.dedup();
            for (index, &input) in tokens.iter().enumerate() {
                let beside = tokens[index.saturating_sub(1)..].iter().take(MAX_APART + 2).filter(|&&at| at != input);
                for output in beside.map(|&at| code.at(at)).chain([""]) {
                    found.entry((code.at(input), output)).or_insert(case.name.as_str());
                }
            }
        }
    }
    found
}
