//! Which of the gate's commands decide whether a mutant is caught.

use crate::gate::results::Runner;
use crate::gate::{Phase, Run};
use crate::shell;

#[derive(Debug, Clone, PartialEq)]
pub struct TestCommand<'a> {
    pub command: &'a str,
    dir: Option<&'a str>,
    pub runner: Option<Runner>,
}

impl TestCommand<'_> {
    /// Where it does its work, after a `cd` at its start. Empty, or ending in a slash.
    pub fn folder(&self) -> String {
        let first = shell::simple_commands(self.command).into_iter().next().filter(|first| first.program == "cd");
        let entered = first.and_then(|cd| cd.args.into_iter().next()).unwrap_or_default();
        let parts = self.dir.unwrap_or_default().split('/').chain(entered.split('/'));
        parts.filter(|part| !["", "."].contains(part)).map(|part| format!("{part}/")).collect()
    }
}

/// The commands closest to the file at `path`, whose language has these `runners`. Linters are left out where
/// they can be told from tests, since they would object to a mutant's looks.
pub fn for_file<'a>(gate: &'a [Run], runners: &[Runner], path: &str) -> Vec<TestCommand<'a>> {
    let mut all: Vec<TestCommand> = Vec::new();
    for run in gate.iter().filter(|run| run.phase == Phase::Gate) {
        let command = TestCommand { command: &run.command, dir: run.dir.as_deref(), runner: run.tests.runner };
        if !all.contains(&command) {
            all.push(command);
        }
    }
    let closeness = |test: &TestCommand| match test.runner {
        Some(runner) if runners.contains(&runner) => 2 + u8::from(path.starts_with(&test.folder())),
        Some(_) => 1,
        None => 0,
    };
    let closest = all.iter().map(closeness).max();
    all.retain(|test| Some(closeness(test)) == closest);
    all
}

/// A script that runs them as the gate does, from wherever it is started.
pub fn script(commands: &[TestCommand]) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let step = |test: &TestCommand| {
        let dir = quote(test.dir.unwrap_or_default());
        format!("cd \"$MUTATION_REPO\"/{dir}\nbash --norc -e -o pipefail -c {}\n", quote(test.command))
    };
    format!("set -e\n{}", commands.iter().map(step).collect::<String>())
}
