//! One run of one command.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::results::{CaseResult, Kind, Results};
use crate::config::GateEntry;

const MAX_LISTED: usize = 30;
const OUTPUT_END_BYTES: usize = 3_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub phase: Phase,
    pub command: String,
    pub dir: Option<String>,
    pub exit: Exit,
    pub millis: u64,
    pub output: String,
    /// Read from the whole output of a gate command, of which `output` is only the two ends.
    pub tests: Results,
    /// Why it counts as passed, although it failed.
    pub excuse: Option<Excuse>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Excuse {
    /// It passed when it was run again, and the base fails in that way now and then too.
    Flaky,
    /// Only `known_failures` failed.
    Known,
    /// Only tests that fail on the base too, and `known_failures`.
    OnBase,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Setup,
    Service,
    Gate,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exit {
    Code(i32),
    TimedOut,
    OutOfMemory,
    OutOfDisk,
    TooManyProcesses,
}

impl Run {
    pub fn passed(&self) -> bool {
        self.exit == Exit::Code(0) || self.excuse.is_some()
    }

    pub fn is_same_command(&self, other: &Self) -> bool {
        (self.phase, &self.command, &self.dir) == (other.phase, &other.command, &other.dir)
    }

    pub fn is_of(&self, entry: &GateEntry) -> bool {
        self.phase == Phase::Gate && self.command == entry.run && self.dir == entry.dir
    }

    pub fn could_not_start(&self) -> bool {
        matches!(self.exit, Exit::Code(126 | 127))
    }

    pub fn tests_run(&self) -> u64 {
        u64::from(self.tests.passed) + u64::from(self.tests.failed)
    }

    /// A runner came to its end with nothing to do. pytest says so with 4 and 5, and others with 0 or 1.
    pub fn ran_no_test(&self) -> bool {
        let says_so = ["no test", "0 tests"].iter().any(|words| self.output.to_lowercase().contains(words));
        let is_idle = match self.exit {
            Exit::Code(0) => says_so || !self.tests.is_unread,
            Exit::Code(1) => says_so,
            exit => matches!(exit, Exit::Code(4 | 5)),
        };
        self.tests.runner.is_some() && self.tests_run() == 0 && self.tests.problems.is_empty() && is_idle
    }

    /// Whether every test ran, and the failed ones are all named and are all that went wrong.
    pub fn is_explained_by_its_tests(&self) -> bool {
        let Results { problems, stopped_early, .. } = &self.tests;
        matches!(self.exit, Exit::Code(1..=125))
            && self.tests.lists_every_failure()
            && problems.is_empty()
            && !stopped_early
    }

    /// The kinds of all that went wrong.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.mishaps().map(|(_, kind, _)| kind)
    }

    /// Each failed test and each problem outside a test: its name or place, its kind and its message.
    fn mishaps(&self) -> impl Iterator<Item = (String, Kind, &String)> {
        let problems =
            self.tests.problems.iter().map(|one| (one.place.clone().unwrap_or_default(), one.kind, &one.message));
        problems.chain(self.tests.cases.iter().filter_map(|case| match &case.verdict {
            CaseResult::Failed { kind, message } => Some((case.to_string(), *kind, message)),
            _ => None,
        }))
    }

    /// How it ended, to follow the command in a sentence.
    pub fn result(&self) -> String {
        let kinds: Vec<String> = self.kinds().collect::<BTreeSet<_>>().iter().map(Kind::to_string).collect();
        match self.excuse {
            Some(Excuse::Flaky) => "failed, then passed on a second run".into(),
            Some(Excuse::Known) => "passed but for its known failures".into(),
            Some(Excuse::OnBase) => "passed but for tests that fail on the base too".into(),
            None if self.ran_no_test() => "ran no test".into(),
            None if self.passed() && (self.tests.failed > 0 || self.failures_told() > Some(0)) => {
                "ended with exit code 0, although tests failed".into()
            }
            None if self.passed() || kinds.is_empty() => self.exit.to_string(),
            None => format!("{} ({})", self.exit, kinds.join(", ")),
        }
    }

    /// What failed and how, where that is known; else the output.
    pub fn account(&self) -> String {
        let count = self.mishaps().count();
        if count == 0 || (self.exit == Exit::Code(0) && self.tests.failed == 0) {
            return self.output.clone();
        }
        let entry = |(name, kind, message): (String, Kind, &String)| {
            format!("{}\n{}\n", format!("[{kind}] {name}").trim_end(), message.trim_end())
        };
        let mut parts: Vec<String> = self.mishaps().take(MAX_LISTED).map(entry).collect();
        if count > MAX_LISTED {
            parts.push(format!("And {} more.\n", count - MAX_LISTED));
        }
        let is_told = self.tests.lists_every_failure() && self.mishaps().all(|(.., message)| !message.is_empty());
        if !(is_told && matches!(self.exit, Exit::Code(_))) {
            let end = self.output.ceil_char_boundary(self.output.len().saturating_sub(OUTPUT_END_BYTES));
            parts.push(format!("The output ends:\n{}", &self.output[end..]));
        }
        parts.join("\n")
    }

    /// The one line that says most about its failure.
    pub fn gist(&self) -> String {
        let is_said = |line: &&str| !line.trim().is_empty();
        let named = self.mishaps().find_map(|(.., message)| message.lines().find(is_said));
        named.or_else(|| self.output.lines().rfind(is_said)).unwrap_or_default().trim().into()
    }

    /// Puts every text that the command printed through `clean`.
    pub fn clean_texts(&mut self, clean: impl Fn(&str) -> String) {
        let mut texts = vec![&mut self.output];
        for problem in &mut self.tests.problems {
            texts.extend(problem.place.iter_mut().chain([&mut problem.message]));
        }
        for case in &mut self.tests.cases {
            texts.extend(case.file.iter_mut().chain([&mut case.name]));
            if let CaseResult::Failed { message, .. } = &mut case.verdict {
                texts.push(message);
            }
        }
        texts.into_iter().for_each(|text| *text = clean(text));
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(0) => f.write_str("passed"),
            Self::Code(code) => write!(f, "failed with exit code {code}"),
            Self::TimedOut => f.write_str("ran out of time"),
            Self::OutOfDisk => f.write_str("went past the disk limit"),
            Self::OutOfMemory => f.write_str("went past the memory limit"),
            Self::TooManyProcesses => f.write_str("went past the process limit"),
        }
    }
}
