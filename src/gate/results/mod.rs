//! What a command's output and JUnit reports say about its tests.

mod case;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use case::{Case, Verdict};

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

pub fn only_failed(_command: &str, _results: &Results) -> Option<String> {
    None
}

pub fn thorough(command: &str) -> String {
    command.into()
}

pub fn is_simple(_command: &str) -> bool {
    false
}
