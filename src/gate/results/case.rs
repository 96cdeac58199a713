//! One test, and the ways in which people and source files name it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Kind;

/// Between a suite's title and a test's, whatever the runner itself prints there.
pub(super) const WITHIN: &str = " > ";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// With its modules, classes or suites, and without its file.
    pub name: String,
    /// From where the runner ran. Cargo gives the root file of the test binary, nextest the binary, Go the package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub verdict: Verdict,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Skipped,
    Failed { kind: Kind, message: String },
}

impl Case {
    pub fn failed(&self) -> bool {
        matches!(self.verdict, Verdict::Failed { .. })
    }

    /// Whether this is the test that the source file `path` declares as `name`.
    pub fn is(&self, path: &str, name: &str) -> bool {
        self.file.as_ref().is_none_or(|file| path.ends_with(file)) && self.answers_to(name)
    }

    /// Whether an entry of `known_failures` means this test.
    pub fn answers_to(&self, pattern: &str) -> bool {
        let is_last = |start: &str| start.is_empty() || [WITHIN, "::", "."].iter().any(|mark| start.ends_with(mark));
        self.to_string().strip_suffix(pattern).is_some_and(is_last)
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}::{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
