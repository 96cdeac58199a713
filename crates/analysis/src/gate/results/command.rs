//! Recognises a command line that is one invocation of a test runner.

use agent_build_core::text::file_name;

use super::Runner;
use crate::{launcher, shell};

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

/// Returns the runner, and the number of words after it.
fn runner(words: &[&str]) -> Option<(Runner, usize)> {
    let own = launcher::unwrapped(words);
    let lead = &words[..words.len() - own.len()];
    // npm would keep an added option for itself.
    if lead.contains(&"npm") && !lead.contains(&"--") {
        return None;
    }
    let own = match own {
        [python, script @ ..] if file_name(python).starts_with("python") => launcher::after_options(script),
        _ => own,
    };
    let (name, rest) = own.split_first().map(|(program, rest)| (file_name(program), rest))?;
    let rest = match rest {
        [toolchain, rest @ ..] if name == "cargo" && toolchain.starts_with('+') => rest,
        _ => rest,
    };
    let (runner, args) = match (name, rest) {
        ("cargo", ["test" | "t", rest @ ..]) => (Runner::Cargo, rest),
        ("cargo", ["nextest", "run" | "r", rest @ ..]) => (Runner::Nextest, rest),
        ("pytest" | "py.test", _) => (Runner::Pytest, rest),
        ("unittest", ["discover", rest @ ..]) | ("unittest", rest) | ("manage.py", ["test", rest @ ..]) => {
            (Runner::Unittest, rest)
        }
        ("jest", _) => (Runner::Jest, rest),
        ("vitest", ["list" | "bench" | "init", ..]) => return None,
        ("vitest", ["run", rest @ ..]) | ("vitest", rest) => (Runner::Vitest, rest),
        ("mocha", _) => (Runner::Mocha, rest),
        ("go", ["test", rest @ ..]) => (Runner::Go, rest),
        ("node" | "tsx", [option, ..]) if option_name(option).starts_with('-') => (Runner::Node, rest),
        _ => return None,
    };
    Some((runner, args.len()))
}
