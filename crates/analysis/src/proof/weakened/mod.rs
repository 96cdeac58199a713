//! Finds the ways in which a change makes the gate easier to pass. Pure.
//!
//! The findings go to a person, so a false alarm costs as much as a miss: what only moved, was renamed or was
//! reformatted is not reported.

mod assertions;
mod cases;
mod fitted;
mod gate;
mod names;
mod support;
mod suppressions;
mod tautology;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};

pub use gate::{MOCHA_SETTINGS, ends_with_tests, swallows_failures, wanted_files, with_base_definition};
use names::Names;
use serde::{Deserialize, Serialize};

use super::sources::FileChange;
use super::sources::code::excerpt;
use super::sources::outline::Outline;
use super::sources::paths::is_sample;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weakening {
    pub kind: Kind,
    pub path: String,
    /// In the new text; None for what is no longer there.
    pub line: Option<u32>,
    /// The test, script, target or key. May be empty.
    pub subject: String,
    /// The telling source text, short. May be empty.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    DeletedTest,
    SkippedTest,
    FocusedTest,
    ChangedExpectation,
    AssertsNothing,
    GateDefinition,
    Suppression,
    FittedToTests,
}

pub struct GateCommands<'a> {
    /// Each command with its folder.
    pub commands: &'a [(Option<String>, String)],
    /// The base's text of the files that `wanted_files` asked for, where they exist.
    pub base_files: &'a BTreeMap<String, String>,
}

/// One change, with each side read as code if it is code.
struct File<'a> {
    change: &'a FileChange,
    old: Option<Outline<'a>>,
    new: Option<Outline<'a>>,
}

/// The findings, ordered by kind and place. `changes` may include test files that did not change: they are never
/// reported, and they let code that is fitted to an existing test be seen.
pub fn find<'a>(changes: &'a [FileChange], gate: &GateCommands) -> Vec<Weakening> {
    let read = |change: &'a FileChange| {
        let (old, new) = if is_sample(&change.path) { (None, None) } else { change.outlines() };
        File { change, old, new }
    };
    let files: Vec<_> = changes.iter().map(read).collect();
    let names = Names::new(&files);

    let mut found = gate::find(changes, gate);
    let redefined: HashSet<_> = found.iter().map(|weakening| weakening.path.clone()).collect();
    found.extend(support::find(&files, &names).into_iter().filter(|weakening| !redefined.contains(&weakening.path)));
    found.extend(cases::find(&files, &names));
    found.extend(suppressions::find(&files));
    found.extend(fitted::find(&files, &names));
    found.sort_by(|a, b| (a.kind, &a.path, a.line).cmp(&(b.kind, &b.path, b.line)));
    found.dedup();
    found
}

impl Kind {
    fn at(self, path: &str, line: Option<u32>, subject: &str, detail: String) -> Weakening {
        Weakening { kind: self, path: path.to_owned(), line, subject: excerpt(subject), detail }
    }
}

/// What was there, and what took its place.
fn replaced(old: &str, new: Option<&str>) -> String {
    let Some(new) = new else { return format!("removed: {}", excerpt(old)) };
    // A long common start would push the difference out of sight.
    const LEAD_CHARS: usize = 40;
    let [old, new] = [old, new].map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    let common = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if common > 2 * LEAD_CHARS { common - LEAD_CHARS } else { 0 };
    let [old, new] = [old, new].map(|text| excerpt(&text.chars().skip(skipped).collect::<String>()));
    let lead = if skipped > 0 { "…" } else { "" };
    format!("{lead}{old} → {lead}{new}")
}
