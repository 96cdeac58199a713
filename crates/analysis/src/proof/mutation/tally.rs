//! Counts mutants, ours or those of a tool's report.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::source::{Lines, Source};

const MAX_CHANGE_CHARS: usize = 200;
const MAX_SIDE_CHARS: usize = 80;
const CONTEXT_CHARS: usize = 30;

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

impl Edit {
    /// A long start that both share is left out, so that the difference shows.
    pub(super) fn new(old: &str, new: &str) -> Self {
        let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        let is_long = old.trim().len().max(new.trim().len()) > MAX_SIDE_CHARS;
        let side = |text: &str| match shared.saturating_sub(CONTEXT_CHARS) {
            skipped @ 1.. if is_long => {
                shorten(&format!("…{}", text.chars().skip(skipped).collect::<String>()), MAX_SIDE_CHARS)
            }
            _ => shorten(text, MAX_SIDE_CHARS),
        };
        Self { before: side(old), after: side(new) }
    }

    pub(super) fn words(&self) -> String {
        match self {
            Self { before, after } if after.is_empty() => format!("delete {before}"),
            Self { before, after } => format!("replace {before} with {after}"),
        }
    }
}

fn shorten(text: &str, max_chars: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let short: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() { short + "…" } else { short }
}

/// A wrong version of the code that the tests let through.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Survivor {
    /// From the repository's root.
    pub path: String,
    pub line: u32,
    pub change: String,
    /// The same as code, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Edit>,
}

/// A piece of code and a wrong version of it, each as one short line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edit {
    pub before: String,
    pub after: String,
}
