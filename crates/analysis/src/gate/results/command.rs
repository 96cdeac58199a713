//! Recognises a command line that is one invocation of a test runner.

use super::Runner;
use crate::shell;

/// Whether the command is one invocation of a test runner, so that its failure hides no later step.
pub fn is_simple(command: &str) -> bool {
    Invocation::read(command).is_some()
}

/// Whether it is simple, and has no option that would end it at a failure without saying so.
pub fn runs_every_test(command: &str) -> bool {
    Invocation::read(command).is_some_and(|call| !call.bails())
}

/// Words stay as they were written, with their quotes, variables and globs.
pub struct Invocation<'a> {
    pub runner: Runner,
    /// Up to the runner's name and subcommand.
    pub program: Vec<&'a str>,
    pub args: Vec<&'a str>,
    /// From `--` on.
    pub passed_on: Vec<&'a str>,
}

impl<'a> Invocation<'a> {
    pub fn read(command: &'a str) -> Option<Self> {
        let mut program = shell::plain_words(command.trim())?;
        let (runner, rest) = runner(&program)?;
        let mut args = program.split_off(program.len() - rest);
        let end = args.iter().position(|word| matches!(*word, "--" | "-args")).unwrap_or(args.len());
        let passed_on = args.split_off(end);
        let invocation = Self { runner, program, args, passed_on };
        let runs_nothing = ["--no-run", "--collect-only", "--co", "--listTests", "--list", "--help", "--version"];
        let runs = !invocation.has(&runs_nothing) && (runner != Runner::Node || invocation.has(&["--test"]));
        runs.then_some(invocation)
    }

    pub fn has(&self, options: &[&str]) -> bool {
        self.args.iter().chain(&self.passed_on).any(|word| options.contains(&option_name(word)))
    }

    /// The options that make the runner stop at a failure.
    pub fn bail_options(&self) -> &'static [&'static str] {
        match self.runner {
            Runner::Nextest => &["--fail-fast", "--ff", "--max-fail"],
            Runner::Pytest => &["-x", "--exitfirst", "--maxfail"],
            Runner::Unittest => &["-f", "--failfast"],
            Runner::Jest | Runner::Vitest | Runner::Mocha => &["-b", "--bail"],
            Runner::Go => &["-failfast", "--failfast"],
            Runner::Cargo | Runner::Node | Runner::Tap | Runner::Junit => &[],
        }
    }

    /// Whether only the command tells that tests may be left unrun. The others say so in their output.
    pub fn bails(&self) -> bool {
        matches!(self.runner, Runner::Unittest | Runner::Mocha | Runner::Go) && self.has(self.bail_options())
    }
}

pub fn option_name(word: &str) -> &str {
    word.split('=').next().unwrap_or(word).trim_matches(['\'', '"'])
}

/// Looks past variables and launchers. Returns the runner, and the number of words after it.
fn runner(mut words: &[&str]) -> Option<(Runner, usize)> {
    loop {
        let (first, rest) = words.split_first()?;
        let name = first.rsplit('/').next()?;
        let name = if name.starts_with("python") {
            name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit())
        } else {
            name
        };
        let rest = match rest {
            [toolchain, rest @ ..] if name == "cargo" && toolchain.starts_with('+') => rest,
            _ => rest,
        };
        let found = |runner, rest: &[&str]| Some((runner, rest.len()));
        words = match (name, rest) {
            _ if first.contains('=') && !first.starts_with('-') => rest,
            ("cargo", ["test" | "t", rest @ ..]) => return found(Runner::Cargo, rest),
            ("cargo", ["nextest", "run" | "r", rest @ ..]) => return found(Runner::Nextest, rest),
            ("pytest" | "py.test", _) => return found(Runner::Pytest, rest),
            ("unittest", ["discover", rest @ ..]) | ("unittest", rest) | ("manage.py", ["test", rest @ ..]) => {
                return found(Runner::Unittest, rest);
            }
            ("jest", _) => return found(Runner::Jest, rest),
            ("vitest", ["list" | "bench" | "init", ..]) => return None,
            ("vitest", ["run", rest @ ..]) | ("vitest", rest) => return found(Runner::Vitest, rest),
            ("mocha", _) => return found(Runner::Mocha, rest),
            ("go", ["test", rest @ ..]) => return found(Runner::Go, rest),
            ("node" | "tsx", [option, ..]) if option_name(option).starts_with('-') => return found(Runner::Node, rest),
            ("env" | "cross-env" | "c8" | "nyc" | "npx" | "bunx" | "uvx" | "python", rest)
            | ("uv" | "poetry" | "coverage", ["run", rest @ ..])
            | ("pnpm" | "yarn", ["exec", rest @ ..]) => after_options(rest),
            _ => return None,
        };
    }
}

fn after_options<'a, 'b>(mut words: &'a [&'b str]) -> &'a [&'b str] {
    let with_value =
        ["--with", "--extra", "--group", "--python", "--package", "--project", "--source", "-p", "-W", "-X"];
    loop {
        words = match words {
            [option, _, rest @ ..] if with_value.contains(option) => rest,
            [option, rest @ ..] if option.starts_with('-') && !matches!(*option, "-c" | "--call") => rest,
            _ => return words,
        };
    }
}
