//! Counts mutants, ours or those of a tool's report.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::edit::{Edit, shorten};
use super::hunk::Lines;
use super::source::Source;

const MAX_CHANGE_CHARS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MutantResult {
    Caught,
    Survived,
    /// It did not compile, or the project's settings leave it out.
    Void,
    Untried,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub caught: u32,
    pub caught_on: BTreeSet<(String, u32)>,
    pub survivors: Vec<Survivor>,
    /// None when the report does not say.
    pub untried: Option<u32>,
    /// Whether the report has any survivor, on the changed lines or not, which may be why its tool exits with an error.
    pub explains_error: bool,
}

impl Tally {
    /// A mutant that touches no changed line does not count.
    pub fn add(&mut self, source: &Source, span: &Lines, fate: MutantResult, change: impl FnOnce() -> String) {
        let Some(line) = source.first_in(span) else { return };
        match fate {
            MutantResult::Caught => {
                self.caught += 1;
                self.caught_on.insert((source.path.clone(), line));
            }
            MutantResult::Survived => {
                let change = shorten(&change(), MAX_CHANGE_CHARS);
                self.survivors.push(Survivor { path: source.path.clone(), line, change, edit: None });
            }
            MutantResult::Void => {}
            MutantResult::Untried => *self.untried.get_or_insert(0) += 1,
        }
    }
}

/// A wrong version of the code that the tests let through.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Survivor {
    /// From the repository's root.
    pub path: String,
    pub line: u32,
    pub change: String,
    /// `change` as code, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Edit>,
}
