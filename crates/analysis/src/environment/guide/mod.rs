//! Chooses the Check, Test and Build commands among those that a guide for agents lists.

mod listing;
mod vet;

use agent_build_core::text::{Pattern, regex};

use self::listing::{Form, Listed};
use super::{Files, any_word};

const MAX_GUIDE_BYTES: usize = 256 * 1024;
/// A guide that yields more is a catalogue, not a gate.
const MAX_COMMANDS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Check,
    Test,
    Build,
}

static KINDS: [(Kind, Pattern); 3] = [
    (Kind::Test, Pattern::new(|| any_word("tests?|testing|pytest|unittest|nextest|vitest|jest|mocha|rspec|ctest|tox"))),
    (
        Kind::Check,
        Pattern::new(|| {
            any_word(
                "check(?:s|ing)?|lint(?:s|er|ers|ing)?|typecheck(?:ing)?|verify|clippy|vet\
                 |tsc|eslint|mypy|pyright|flake8",
            )
        }),
    ),
    (Kind::Build, Pattern::new(|| any_word("build(?:ing)?|compile"))),
];
/// A label that says nothing but the kind: `Test:`, `Run all tests`, `Lint and type-check`.
static PLAIN_LABEL: Pattern = Pattern::new(|| {
    let word = "tests?|testing|checks?|lint|linter|linting|typecheck|types?|build|building|compile|verify\
                |to|run|running|the|all|full|unit|suite|and|project|code|commands?|with";
    regex(&format!(r"(?i)^[^a-z]*(?:(?:{word})(?:[^a-z]+|$))+$"))
});
static FORBIDS: Pattern =
    Pattern::new(|| any_word("not|don.?ts?|never|avoid|forbidden|prohibited|deprecated|broken|instead of|rather than"));
/// "Never commit without running `x`" asks for `x`.
static INSISTS: Pattern = Pattern::new(|| any_word("without|(?:not|don.?t|never) (?:forget|skip)|until"));
static SPECIAL: Pattern = Pattern::new(|| {
    any_word(
        "watch(?:es|ing)?|dev(?:elopment)? (?:server|mode)|deploy(?:s|ing|ment)?|publish(?:es|ing)?|releas(?:es|ing)\
         |a release|^release$|single|specific|individual|one|particular|matching|filter(?:ed)?\
         |examples?|e\\.g|optional(?:ly)?|coverage|bench(?:marks?)?|e2e|end.to.end|integration tests?|browser\
         |interactive|snapshots?|docs|documentation|docker|manual(?:ly)?|debugging|troubleshooting\
         |windows|macos|auto.?fix(?:es)?",
    )
});
static CONDITIONAL: Pattern = Pattern::new(|| any_word("if|when|only|unless|requires?|needs?|slow|or"));
static ASKS_TO_RUN: Pattern = Pattern::new(|| any_word("run|running|runs|execute|pass(?:es)?"));
static ABOUT_COMMANDS: Pattern = Pattern::new(|| {
    any_word(
        "commands?|scripts|tasks|develop(?:ment|ing)?|workflow|verification|validat(?:e|ion)|quality|ci\
         |before|run|quick",
    )
});

struct Choice {
    command: String,
    kind: Kind,
    /// Its label says that it is the command of its kind.
    is_named: bool,
}

pub fn commands(guide: &str, files: &Files) -> Vec<String> {
    let mut choices: Vec<Choice> = Vec::new();
    let mut lists_tests = false;
    // Cutting at a line's end keeps half a command from being read.
    let end = guide.floor_char_boundary(MAX_GUIDE_BYTES);
    let guide = if end == guide.len() { guide } else { guide[..end].rsplit_once('\n').map_or("", |(lines, _)| lines) };
    for listed in listing::read(&guide.replace("\r\n", "\n")) {
        let Some(choice) = offered(&listed) else { continue };
        lists_tests |= choice.kind == Kind::Test;
        if is_for_every_change(&listed, choice.is_named)
            && let Some(command) = vet::runnable(&choice.command, choice.is_named, files)
            && !choices.iter().any(|earlier| earlier.command == command)
        {
            choices.push(Choice { command, ..choice });
        }
        if choices.len() > 4 * MAX_COMMANDS {
            return Vec::new();
        }
    }
    let chosen: Vec<&Choice> = choices.iter().filter(|it| !choices.iter().any(|other| covers(other, it))).collect();
    // A gate that leaves out the tests which the guide speaks of is worse than a detected one.
    let lost_tests = lists_tests && !chosen.iter().any(|choice| choice.kind == Kind::Test);
    if lost_tests || chosen.len() > MAX_COMMANDS {
        return Vec::new();
    }
    chosen.into_iter().map(|choice| choice.command.clone()).collect()
}

fn kind_of(text: &str) -> Option<Kind> {
    KINDS.iter().find(|(_, words)| words.is_match(text)).map(|&(kind, _)| kind)
}

/// The command, if the guide presents it as one that checks, tests or builds.
fn offered(listed: &Listed) -> Option<Choice> {
    let Listed { command, form, label, remark, context, alone } = listed;
    let title = match context.last() {
        _ if !label.is_empty() => label,
        Some(innermost) if *alone => innermost,
        _ => remark,
    };
    let named = if PLAIN_LABEL.is_match(title) { kind_of(title) } else { None };
    let is_known = vet::starts_with_known_program(command);
    let own_kind = kind_of(command);
    let is_offered = match form {
        Form::Bare => named.is_some() && is_known && own_kind.is_some() && !command.ends_with('.'),
        _ if named.is_some() => is_known || vet::looks_like_command(command),
        Form::Span if !label.is_empty() => is_known && (ASKS_TO_RUN.is_match(title) || kind_of(title).is_some()),
        _ => {
            let mut descriptions = context.iter().chain([label, remark]);
            is_known && descriptions.any(|text| kind_of(text).is_some() || ABOUT_COMMANDS.is_match(text))
        }
    };
    let kind = if own_kind == Some(Kind::Test) { own_kind } else { named.or(own_kind) }?;
    is_offered.then(|| Choice { command: command.clone(), kind, is_named: named.is_some() })
}

fn is_for_every_change(listed: &Listed, is_named: bool) -> bool {
    let forbids = |text: &String| FORBIDS.is_match(text) && !INSISTS.is_match(text);
    let own = [&listed.label, &listed.remark];
    if listed.context.iter().chain(own).any(forbids) {
        return false;
    }
    // A heading like "Build, test and deploy" is about more than its special case.
    let is_mixed = |text: &str| kind_of(text).is_some() && (text.contains([',', '&', '/']) || text.contains(" and "));
    let in_special_place = listed.context.iter().any(|text| SPECIAL.is_match(text) && !is_mixed(text));
    let is_special = own.iter().any(|text| SPECIAL.is_match(text) || CONDITIONAL.is_match(text));
    let is_alternative = listed.label.split(|c: char| !c.is_alphabetic()).any(|word| word == "or");
    !(in_special_place || is_alternative || is_special && !is_named)
}

/// Whether `choice` is only a variant of `other`, as `cargo test -p core` is of `cargo test`.
fn covers(other: &Choice, choice: &Choice) -> bool {
    let more = choice.command.strip_prefix(&other.command);
    let is_variant = more.is_some_and(|more| more.starts_with([' ', ':']) && !more.contains("&&"));
    is_variant && other.kind == choice.kind && !choice.is_named
}
