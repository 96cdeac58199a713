//! Counts the mutants of a report, whichever tool wrote it.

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
            MutantResult::Caught => self.caught += 1,
            MutantResult::Survived => {
                let change = shorten(&change(), MAX_CHANGE_CHARS);
                self.survivors.push(Survivor { path: source.path.clone(), line, change });
            }
            MutantResult::Void => {}
            MutantResult::Untried => *self.untried.get_or_insert(0) += 1,
        }
    }

    /// A change could hide its survivors behind the tool's own `marker`, so each one that it adds counts as one.
    pub fn add_exemptions(&mut self, source: &Source, marker: &str) {
        for (line, _) in (1..).zip(source.text.lines()).filter(|(_, text)| text.contains(marker)) {
            self.add(source, &(line..=line), MutantResult::Survived, || {
                format!("{marker} keeps mutants here from being tried")
            });
        }
    }
}

/// In the words of cargo-mutants. A long start that both share is left out, so that the difference shows.
pub fn replacement(old: &str, new: &str) -> String {
    let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let is_long = old.len().max(new.len()) > MAX_SIDE_CHARS;
    let side = |text: &str| match shared.saturating_sub(CONTEXT_CHARS) {
        skipped @ 1.. if is_long => {
            shorten(&format!("…{}", text.chars().skip(skipped).collect::<String>()), MAX_SIDE_CHARS)
        }
        _ => shorten(text, MAX_SIDE_CHARS),
    };
    match (side(old), side(new)) {
        (old, new) if new.is_empty() => format!("delete {old}"),
        (old, new) => format!("replace {old} with {new}"),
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
}
