//! What a command's output and JUnit reports say about its tests. Pure.
//!
//! `reader` cuts the output into lines for the `formats`, which fill a `tally`. `command` recognises a runner's
//! command line, and `rewrite` changes one. Time is linear in the output, and memory is bounded by the limits below.
//! The output is the repository's own word: a command's exit code, never this, says whether it passed.

mod case;
mod command;
mod coverage;
mod formats;
mod index;
mod junit;
mod message;
mod reader;
mod rewrite;
mod tally;
#[cfg(test)]
mod tests;
mod unlisted;

use std::fmt;

pub use case::{Case, CaseResult, fits_any_title};
pub use command::{is_simple, runs_every_test};
pub use coverage::without_coverage;
pub use index::CaseIndex;
pub use reader::Reader;
pub use rewrite::{hasty, only_files, only_test, thorough, unmeasured, verbose};
use serde::{Deserialize, Serialize};
pub use unlisted::Unlisted;

/// The rest of a longer line is not read.
const MAX_LINE_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 500;
/// Passed and skipped tests that are listed. Any more are only counted.
const MAX_CASES: usize = 20_000;
/// Failures have room of their own, so that passes cannot displace them.
const MAX_FAILURES: usize = 2_000;
/// Later failures keep their name and kind, with an empty message. Also the number of problems kept.
const MAX_MESSAGES: usize = 50;
const MAX_MESSAGE_BYTES: usize = 2_000;
/// The deepest nesting of suites.
const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    /// Known from the output, a report or the command, so also when the runner died before any test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<Runner>,
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
    /// The tests that the runner named, which may be fewer than it counted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
    /// The runner left tests unrun after a failure, or may have.
    pub stopped_early: bool,
    /// Only the command names the runner. Its output told nothing, so the counts are not known.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unread: bool,
    /// The passed tests that the runner named when there was no room left in `cases`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<Unlisted>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Runner {
    Cargo,
    Nextest,
    Pytest,
    Unittest,
    Node,
    Tap,
    Jest,
    Vitest,
    Mocha,
    Go,
    /// Any other that wrote a JUnit report.
    Junit,
}

/// What went wrong outside any test: in a compiler or type checker, while loading a file, or in the runner itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub kind: Kind,
    /// A file, often with `:line`, or else a package or suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Syntax,
    /// Also a failed import or a missing name.
    Compile,
    Type,
    Assertion,
    Crash,
    Timeout,
}

impl Results {
    pub fn failures(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.failed())
    }

    pub fn lists_every_failure(&self) -> bool {
        self.failures().count() == self.failed as usize
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Syntax => "syntax error",
            Self::Compile => "compile or import error",
            Self::Type => "type error",
            Self::Assertion => "assertion",
            Self::Crash => "crash",
            Self::Timeout => "time-out",
        })
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cargo => "cargo test",
            Self::Nextest => "nextest",
            Self::Pytest => "pytest",
            Self::Unittest => "unittest",
            Self::Node => "node:test",
            Self::Tap => "TAP",
            Self::Jest => "Jest",
            Self::Vitest => "Vitest",
            Self::Mocha => "Mocha",
            Self::Go => "go test",
            Self::Junit => "JUnit",
        })
    }
}
