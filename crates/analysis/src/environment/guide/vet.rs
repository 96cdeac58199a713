//! Judges a listed command by its own words: can it run here unattended, and does it leave the sources alone?

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use crate::environment::ecosystem::{Ecosystem, make_can_run};
use crate::environment::{Files, any_word, node, python};
use crate::shell;
use crate::shell::{SimpleCommand, simple_commands};

const MAX_COMMAND_BYTES: usize = 400;
const OTHER_PROGRAMS: &str = "make just task sh bash cd mvn gradle dotnet bundle rake rspec mix composer swift cmake \
                              ctest bazel deno zig dart flutter sbt";
/// Programs that check something when given no argument. Another lone word is more likely a name than a command.
const COMPLETE_ALONE: &str = "pytest tox nox mypy pyright flake8 make rspec rake ctest";
/// Subcommands, targets and scripts, or parts of their names, that no gate runs.
const UNFIT_ACTIONS: &str = "watch dev serve server start preview deploy publish release push upload fix write update \
                             clean migrate open ui debug bench install add sync init";
/// Options whose value names a part of the project, such as `server`, and not something to do.
const SELECTORS: &str =
    "-p --package --bin --test --features --extra --group --filter --workspace --project -C --prefix";

static VENV: Pattern = pattern!(r"^(?:(?:source|\.) \S*venv/bin/activate\s*(?:&&|;)\s*|(?:\./)?\.?venv/bin/)");
static PLACEHOLDER: Pattern = pattern!(
    r"(?x) <[\w\ ./|:-]+> | \s\[[\w\ ./|-]+\] | (?:^|[^$])\{[\w-]+\} | \s\.\.\.(?:\s|$) | … | path/to
         | \s\$[A-Z]+(?:\s|$) | (?i:\b(?:test_?name|name_?of|(?:my|your|some)[_-]\w+|foo)\b)",
);
static UNFIT_OPTION: Pattern =
    pattern!(r"^--(?:watch|watchAll|fix|fix-only|write|apply|in-place|ui|open|bless|pdb|update\S*|snapshot-update)$");
static SELECTS_TESTS: Pattern = pattern!(
    r"(?x) :: | \s(?:-k|-t|-run|--grep|--test|--testNamePattern|--ignored)[\s=]
         | (?:[/\s]test_\w+\.py|\.(?:test|spec)\.\w+)\b",
);
static SIDE_SUITE: Pattern = Pattern::new(|| any_word("e2e|playwright|cypress|coverage|cov|tarpaulin|docs?|docker"));
static FORMATS: Pattern = Pattern::new(|| any_word("fmt|format|gofmt|rustfmt|black|isort|prettier"));
static ONLY_LOOKS: Pattern = Pattern::new(|| any_word("check|diff|verify|dry-run|l"));
static SCRIPT_FILE: Pattern = pattern!(r"^[\w./-]+\.(?:sh|py|[cm]?[jt]s)$");
static PROGRAM_NAME: Pattern = pattern!("^[a-z][a-z0-9_-]*$");

pub fn starts_with_known_program(command: &str) -> bool {
    simple_commands(&VENV.replace(command, "")).first().is_some_and(|step| {
        let is_script = step.program.starts_with("./") || step.program.ends_with(".sh");
        is_script || among(&step.program, OTHER_PROGRAMS) || Ecosystem::of(step).is_some()
    })
}

/// Tells `tool check` and `bin/ci` from `Jest`, `tests/` and `*.test.ts`.
pub fn looks_like_command(command: &str) -> bool {
    simple_commands(command).first().is_some_and(|step| {
        let is_path = step.program.contains('/') && PROGRAM_NAME.is_match(step.name());
        is_path || PROGRAM_NAME.is_match(&step.program) && !step.args.is_empty()
    })
}

/// The command as the sandbox can run it. One that the guide names as its Check, Test or Build may be narrow.
pub fn runnable(command: &str, is_named: bool, files: &Files) -> Option<String> {
    // Set-up puts its own virtual environment on PATH.
    let command = VENV.replace(command, "");
    let is_narrow = SELECTS_TESTS.is_match(&command) || SIDE_SUITE.is_match(&command);
    if command.len() > MAX_COMMAND_BYTES || PLACEHOLDER.is_match(&command) || is_narrow && !is_named {
        return None;
    }
    let steps = simple_commands(&command);
    let (first, last) = (steps.first()?, steps.last()?);
    if steps.len() == 1 && first.args.is_empty() && !first.program.contains('/') && !among(first.name(), COMPLETE_ALONE)
    {
        return None;
    }
    // Installing first is harmless; installing alone checks nothing.
    let prepares =
        |step: &SimpleCommand| step.operands().next().is_some_and(|action| among(action, "install ci sync clean"));
    let is_sound = steps.iter().all(|step| is_harmless(step) || prepares(step) && is_harmless(last));
    let exists = steps.iter().take_while(|step| step.program != "cd").all(|step| can_run_at_root(step, files))
        && (first.program != "cd" || first.operands().all(|dir| files.has_dir(shell::relative(dir))));
    let runner =
        if among(&first.program, node::LOCAL_PROGRAMS) && command.starts_with(&first.program) { "npx " } else { "" };
    (is_sound && exists).then(|| format!("{runner}{command}"))
}

fn is_harmless(step: &SimpleCommand) -> bool {
    // `tests/server` names a place, while `test:watch` and `./deploy.sh` name what is done.
    let is_action = |word: &&str| !word.contains(['/', ' ']) || word.ends_with(".sh");
    let names_a_part = |word: &&str| step.args.windows(2).any(|pair| among(&pair[0], SELECTORS) && pair[1] == *word);
    let operands = step.operands().filter(is_action).filter(|word| !names_a_part(word));
    let actions: Vec<&str> = [step.name()].into_iter().chain(operands).collect();
    let is_unfit = |action: &&str| action.split([':', '-', '_', '.', '/']).any(|part| among(part, UNFIT_ACTIONS));
    let only_looks = step.args.iter().chain([&step.program]).any(|word| ONLY_LOOKS.is_match(word));
    let edits = actions.iter().any(|action| FORMATS.is_match(action)) && !only_looks;
    let is_typescript_watch = (step.name() == "tsc" || step.has("tsc")) && step.has("-w");
    let installs = step.name() == "npm" && step.args.first().is_some_and(|action| among(action, "ci i"));
    !(actions.iter().any(is_unfit)
        || step.args.iter().any(|arg| UNFIT_OPTION.is_match(arg))
        || among(step.name(), "sudo source ptw nodemon")
        || edits
        || installs
        || is_typescript_watch)
}

fn can_run_at_root(step: &SimpleCommand, files: &Files) -> bool {
    let is_in_tree = |word: &str| files.has(shell::relative(word));
    let is_installed = step.program.starts_with(['/', '$', '~']) || step.program.contains("node_modules/");
    let program_exists = !step.program.contains('/') || is_installed || is_in_tree(&step.program);
    let runs_no_tests = step.has("unittest") && !step.has("-p") && !python::has_unittest_files(files);
    program_exists
        && !runs_no_tests
        && step.operands().filter(|word| SCRIPT_FILE.is_match(word)).all(is_in_tree)
        && (step.name() != "make" || make_can_run(step, files))
        && node::script_can_gate(step, files)
}
