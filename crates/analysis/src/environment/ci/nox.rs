//! nox's sessions, as far as their calls have plain strings for arguments. They run directly, as tox's do.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::script::Scope;
use super::{CheckKind, Ci, SkipReason};
use crate::environment::files::Files;
use crate::shell;

const FILE: &str = "noxfile.py";
const USUAL_NAMES: &str = "test tests lint mypy typing typecheck types";

static SESSION: Pattern = pattern!(r"(?m)^@(?:nox\.)?session\b");
static FUNCTION: Pattern = pattern!(r"(?m)^def (\w+)\(");
static CALL: Pattern = pattern!(r"\bsession\.(install|run)\(((?:[^()]|\([^()]*\))*)\)");
static ARGUMENT: Pattern =
    pattern!(r#"^\s*(?:"([^"\\]*)"|'([^'\\]*)'|\*session\.posargs|(?:external|silent)=\w+)\s*(?:,|$)"#);

/// `args` are those of a call of nox.
pub fn take(ci: &mut Ci, scope: &mut Scope, args: &[&str]) {
    let after_flag = args.iter().skip_while(|arg| !among(arg, "-s -e --session --sessions")).skip(1);
    // `tests-3.12` is the session `tests`, for one Python.
    let named = after_flag.take_while(|arg| !arg.starts_with('-')).filter_map(|arg| arg.split(['-', '(']).next());
    let named = named.collect::<Vec<_>>().join(" ");
    let within = scope.files.within(&scope.dir);
    let mut chosen = sessions(&within, if named.is_empty() { USUAL_NAMES } else { &named }).peekable();
    if chosen.peek().is_none() {
        scope.skip(ci, format!("nox {}", args.join(" ")).trim(), SkipReason::Unrecognised);
    }
    for body in chosen {
        let mut own = scope.inner(FILE);
        run(ci, &mut own, body);
        scope.absorb(&own);
    }
}

/// For a kind of check that no workflow runs.
pub fn take_defaults(ci: &mut Ci, files: &Files, kind: CheckKind) {
    for body in sessions(files, USUAL_NAMES) {
        run(ci, &mut Scope { only: Some(kind), depth: 1, ..Scope::new(files, FILE) }, body);
    }
}

fn sessions<'a>(files: &'a Files, names: &'a str) -> impl Iterator<Item = &'a str> {
    SESSION.split(files.text(FILE)).skip(1).filter_map(move |text| {
        let head = FUNCTION.captures(text).filter(|head| among(&head[1], names))?;
        FUNCTION.split(&text[head.get_match().end()..]).next()
    })
}

fn run(ci: &mut Ci, scope: &mut Scope, body: &str) {
    let code = body.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join(" ");
    for call in CALL.captures_iter(&code) {
        match (&call[1], strings(&call[2])) {
            ("install", Some(words)) => scope.pip_install(&words),
            ("install", None) => {}
            (_, Some(words)) => scope.run(ci, &shell::join(words)),
            (_, None) => scope.skip(ci, &call[0], SkipReason::Unrecognised),
        }
    }
}

/// `None` when an argument is computed.
fn strings(mut arguments: &str) -> Option<Vec<&str>> {
    let mut words = Vec::new();
    while !arguments.trim().is_empty() {
        let found = ARGUMENT.captures(arguments)?;
        words.extend(found.get(1).or(found.get(2)).map(|word| word.as_str()));
        arguments = &arguments[found.get_match().end()..];
    }
    Some(words)
}
