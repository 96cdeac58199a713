//! A gate's command as the programs that it runs in turn, so that its tests can be run without its linters.

use agent_build_core::text::{among, file_name};

use super::CheckKind::{Build, Lint, Test, Types};
use super::ci::{Kinds, kinds};
use super::files::{Files, joined};
use super::node::ScriptCall;
use crate::gate::results::without_coverage;
use crate::launcher::unwrapped;
use crate::shell;

const MAX_DEPTH: usize = 4;
const MAX_STEPS: usize = 16;
/// What comes after one of these depends on it.
const SHELLS_OWN: &str = "export source . set unset pushd popd exit trap alias ulimit umask eval exec";

#[derive(Debug, Clone, PartialEq)]
pub struct ScriptStep {
    pub run: String,
    pub dir: Option<String>,
    /// It is known by its name to run tests.
    pub is_test: bool,
    /// It runs no test, so its failure catches nothing.
    pub only_builds: bool,
    /// It has a linter or a type checker that cannot be taken out.
    pub also_lints: bool,
}

impl ScriptStep {
    pub fn new(command: &str, dir: Option<&str>, files: &Files) -> Self {
        let kinds = all_kinds(command, &files.within(dir.unwrap_or_default()));
        let (tests, compiles) = (kinds.contains(&Test), kinds.contains(&Build) || kinds.contains(&Types));
        // A bare `make` may well run the tests too.
        let is_make = shell::simple_commands(command).iter().any(|step| step.name() == "make");
        let only_builds = compiles && !tests && !is_make;
        let also_lints = kinds.contains(&Lint) || kinds.contains(&Types);
        Self { run: command.into(), dir: dir.map(String::from), is_test: tests, only_builds, also_lints }
    }
}

/// Package scripts are followed. What only reads the code or measures coverage is left out, and what cannot be split stays whole.
pub fn steps(command: &str, dir: Option<&str>, files: &Files) -> Vec<ScriptStep> {
    let mut splitter = Splitter { files, steps: Vec::new() };
    splitter.split(command, dir.map_or("", shell::relative), 0);
    if splitter.steps.len() > MAX_STEPS { vec![ScriptStep::new(command, dir, files)] } else { splitter.steps }
}

struct Splitter<'a> {
    files: &'a Files,
    steps: Vec<ScriptStep>,
}

impl Splitter<'_> {
    fn split(&mut self, script: &str, dir: &str, depth: usize) {
        let is_apart = |part: &str| {
            let words = shell::plain_words(part).unwrap_or_default();
            let program = words.iter().find(|word| !word.contains('='));
            program.is_some_and(|program| !among(program, SHELLS_OWN) && (*program != "cd" || is_plain_cd(&words)))
        };
        let parts = shell::in_sequence(script);
        if !parts.iter().all(|part| is_apart(part)) {
            return self.add(script, dir, depth);
        }
        let mut dir = dir.to_owned();
        for part in parts.into_iter().filter_map(without_coverage) {
            let part = part.as_str();
            match shell::plain_words(part).unwrap_or_default()[..] {
                _ if self.steps.len() > MAX_STEPS => return,
                ["cd", folder] => dir = joined(&dir, shell::relative(folder)),
                _ if depth >= MAX_DEPTH => self.add(part, &dir, depth),
                ref words => match self.scripts(words, &dir) {
                    Some(lines) => lines.iter().for_each(|line| self.split(line, &dir, depth + 1)),
                    None => self.add(part, &dir, depth),
                },
            }
        }
    }

    /// The lines that a call of a package script runs, if it has no option and no argument.
    fn scripts(&self, words: &[&str], dir: &str) -> Option<Vec<String>> {
        let (["npm" | "pnpm" | "yarn", _] | ["npm" | "pnpm" | "yarn" | "bun", "run" | "run-script", _]) = words else {
            return None;
        };
        Some(ScriptCall::read(&words[1..])?.lines(&self.files.within(dir))).filter(|lines| !lines.is_empty())
    }

    fn add(&mut self, command: &str, dir: &str, depth: usize) {
        if only_reads(command, &self.files.within(dir)) {
            return;
        }
        let mut step = ScriptStep::new(command, Some(dir).filter(|dir| !dir.is_empty()), self.files);
        if depth > 0 {
            // A package's manager would put the programs of its own and of its workspace on the path.
            let levels = dir.split('/').filter(|name| !name.is_empty()).count();
            let folders: String =
                (0..=levels).map(|up| format!("$PWD/{}node_modules/.bin:", "../".repeat(up))).collect();
            step.run = match shell::plain_words(command) {
                Some(_) => format!("PATH=\"{folders}$PATH\" {command}"),
                None => format!("export PATH=\"{folders}$PATH\"\n{command}"),
            };
        }
        self.steps.push(step);
    }
}

fn is_plain_cd(words: &[&str]) -> bool {
    matches!(words, ["cd", folder] if !folder.contains("..") && folder.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) && !folder.starts_with(['/', '-']))
}

fn all_kinds(command: &str, files: &Files) -> Kinds {
    let (mut all, mut dir) = (Kinds::new(), String::new());
    for words in shell::word_lists(command) {
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["cd", folder] => dir = joined(&dir, shell::relative(folder)),
            ref words => all.extend(kinds(words, &files.within(&dir)).into_iter().flatten()),
        }
    }
    all
}

fn only_reads(command: &str, files: &Files) -> bool {
    let Some(words) = shell::plain_words(command) else { return false };
    // The tests may run what it writes.
    let emits = unwrapped(&words).first().is_some_and(|it| file_name(it) == "tsc") && !words.contains(&"--noEmit");
    let kinds = all_kinds(command, files);
    !emits && !kinds.is_empty() && kinds.iter().all(|kind| matches!(kind, Lint | Types))
}
