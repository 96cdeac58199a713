//! The checks of a repository's own CI: which can be run here, what they need, and which cannot.

mod actions;
mod budget;
mod expression;
mod matrix;
mod nox;
mod pre_commit;
mod recognise;
mod script;
mod tox;
mod workflow;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use self::budget::Budget;
pub(super) use self::recognise::{Kinds, kinds};
use self::script::Scope;
use super::ecosystem::Ecosystem;
use super::files::Files;
use super::tools::ToolRequest;
use super::{node, python};
use crate::config::GateEntry;

/// A gate of more commands would take too long to be run in every round.
const MAX_CHECKS: usize = 24;
const MAX_SKIPPED: usize = 100;
const OTHER_SYSTEMS: &str = ".circleci/config.yml .gitlab-ci.yml .travis.yml azure-pipelines.yml .buildkite/pipeline.yml \
                             .cirrus.yml .drone.yml .woodpecker.yml appveyor.yml .appveyor.yml Jenkinsfile";
/// The lint scripts that a project has by convention, also where no workflow runs them.
const LINT_SCRIPTS: [&str; 1] = ["lint"];
const TYPE_SCRIPTS: [&str; 6] = ["typecheck", "type-check", "check-types", "check:types", "test:types", "types"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckKind {
    Build,
    Lint,
    Types,
    Test,
}

/// A command of the gate that is left out if it cannot pass on the base.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TakenCheck {
    pub entry: GateEntry,
    pub source: String,
    pub kinds: BTreeSet<CheckKind>,
}

/// A check of the project's that the gate does not run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SkippedCheck {
    /// Its command, or else its name.
    pub what: String,
    pub source: String,
    pub why: SkipReason,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipReason {
    FailsOnBase,
    Outranked,
    Unrecognised,
    NeedsEvent,
    OtherPlatform,
    TooMany,
    Unread,
    Deploys,
    OtherCi,
}

#[derive(Default)]
pub struct Ci {
    pub checks: Vec<TakenCheck>,
    pub skipped: Vec<SkippedCheck>,
    /// What the checks need beyond the project's own set-up.
    installs: Vec<Install>,
    /// The versions that its jobs set up, those of jobs with tests first.
    pub versions: Vec<ToolRequest>,
    /// Each as its one word, with its workflow.
    pub services: Vec<(String, String)>,
    /// The variables of the jobs that have services.
    pub env: BTreeMap<String, String>,
    /// What is wrong with a workflow that seems to run on pull requests.
    pub broken: Option<String>,
    /// Whether it runs tests that could not be taken. Those that were may then be only a part.
    pub has_skipped_tests: bool,
    /// One for each check.
    identities: Vec<Identity>,
    /// What each command in each folder was found to check.
    recognised: BTreeMap<(String, String), Option<Kinds>>,
    budget: Budget,
}

/// By which a check is known when another job has it too.
struct Identity {
    /// The command without its variables and launchers.
    core: String,
    /// `None` for a later entry of a matrix, whose variables make no new check.
    variables: Option<String>,
}

struct Install {
    command: String,
    is_for_tests: bool,
    is_for_others: bool,
}

impl Ci {
    pub fn read(files: &Files) -> Self {
        let mut ci = Self::default();
        workflow::read_all(&mut ci, files);
        // Beside workflows that test, such a file is mostly a leftover.
        if !ci.has(CheckKind::Test) && !ci.has_skipped_tests {
            for path in OTHER_SYSTEMS.split_whitespace().filter(|path| files.has(path)) {
                ci.skip(&format!("the jobs of {path}"), path, SkipReason::OtherCi);
            }
        }
        ci.budget = Budget::default();
        pre_commit::take(&mut ci, files);
        if !ci.has(CheckKind::Test) {
            tox::take_defaults(&mut ci, files, CheckKind::Test);
            nox::take_defaults(&mut ci, files, CheckKind::Test);
        }
        for (kind, scripts) in [(CheckKind::Lint, &LINT_SCRIPTS[..]), (CheckKind::Types, &TYPE_SCRIPTS)] {
            if !ci.has(kind) {
                tox::take_defaults(&mut ci, files, kind);
                nox::take_defaults(&mut ci, files, kind);
            }
            if !ci.has(kind)
                && let Some(command) = node::first_script(files, scripts)
            {
                Scope::new(files, "package.json").run(&mut ci, &command);
            }
        }
        ci
    }

    fn has(&self, kind: CheckKind) -> bool {
        self.checks.iter().any(|check| check.kinds.contains(&kind))
    }

    /// Returns whether the gate has it now, as it may have had before.
    fn take(&mut self, check: TakenCheck, identity: Identity) -> bool {
        let is_same = |(own, known): (&TakenCheck, &Identity)| {
            let has_same_variables = identity.variables.is_none() || known.variables == identity.variables;
            own.entry.dir == check.entry.dir
                && (own.entry.run == check.entry.run || known.core == identity.core && has_same_variables)
        };
        if self.checks.iter().zip(&self.identities).any(is_same) {
            return true;
        }
        if self.checks.len() == MAX_CHECKS {
            self.has_skipped_tests |= check.runs_tests();
            self.skip(&check.entry.run, &check.source, SkipReason::TooMany);
            return false;
        }
        self.checks.push(check);
        self.identities.push(identity);
        true
    }

    fn install(&mut self, command: &str, is_for_tests: bool) {
        match self.installs.iter_mut().find(|known| known.command == command) {
            Some(known) if is_for_tests => known.is_for_tests = true,
            Some(known) => known.is_for_others = true,
            None => self.installs.push(Install { command: command.into(), is_for_tests, is_for_others: !is_for_tests }),
        }
    }

    /// The installs for its tests come last, so that their pins hold.
    pub fn installs(&self, with_tests: bool) -> Vec<String> {
        let mut wanted: Vec<&Install> = self.installs.iter().filter(|it| with_tests || it.is_for_others).collect();
        wanted.sort_by_key(|install| install.is_for_tests);
        wanted.into_iter().map(|install| install.command.clone()).collect()
    }

    pub fn installs_for_python_tests(&self) -> bool {
        self.installs.iter().any(|install| install.is_for_tests && python::is_install(&install.command))
    }

    fn skip(&mut self, what: &str, source: &str, why: SkipReason) {
        if self.skipped.len() < MAX_SKIPPED && self.skipped.iter().all(|skipped| skipped.what != what) {
            self.skipped.push(SkippedCheck { what: what.into(), source: source.into(), why });
        }
    }
}

/// Whether a check runs in a virtual environment that the CI's own installs make.
pub fn has_own_environment(command: &str) -> bool {
    [pre_commit::HOOKS_VENV, script::LINT_VENV].iter().any(|venv| command.contains(venv))
}

impl TakenCheck {
    pub fn runs_tests(&self) -> bool {
        self.kinds.contains(&CheckKind::Test)
    }

    /// Whether it only reads the code. What it notices has not been tested.
    pub fn only_reads(&self) -> bool {
        !self.runs_tests() && !self.kinds.contains(&CheckKind::Build)
    }

    pub(super) fn ecosystem(&self) -> Option<Ecosystem> {
        Ecosystem::of_command(&self.entry.run)
    }

    pub(super) fn skipped(&self, why: SkipReason) -> SkippedCheck {
        let place = self.entry.dir.as_ref().map(|dir| format!("cd {dir} && ")).unwrap_or_default();
        SkippedCheck { what: place + &self.entry.run, source: self.source.clone(), why }
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FailsOnBase => "it does not pass here on the base",
            Self::Outranked => "the gate is set elsewhere",
            Self::Unrecognised => "it is not known as a test, a lint, a type check or a build",
            Self::NeedsEvent => "it needs a secret, or what only GitHub's own run knows",
            Self::OtherPlatform => "it is for another system, or for an unreleased toolchain",
            Self::TooMany => "the CI has more than a gate may take",
            Self::Unread => "it cannot be read",
            Self::Deploys => "it has an `environment`, so it may deploy",
            Self::OtherCi => "only GitHub's workflows are read",
        })
    }
}
