//! Finds the ways in which a change makes the gate easier to pass. Pure.
//!
//! The findings go to a person, so a false alarm costs as much as a miss: what only moved, was renamed or was
//! reformatted is not reported.

mod arrivals;
mod assertions;
mod cases;
mod expectations;
mod fitted;
mod gate;
mod heirs;
mod locals;
mod lost_statements;
mod names;
mod rewrite;
mod support;
mod suppressions;
mod tables;
mod tautology;
mod test_in_file;
#[cfg(test)]
mod tests;
mod weakening;

use std::collections::{HashMap, HashSet};

pub use gate::{MOCHA_SETTINGS, ends_with_tests, may_swallow_failures, wanted_files};
pub(super) use gate::{swallows_failures, with_base_definition};
use names::Names;

pub use self::gate::GateCommands;
pub use self::weakening::{Kind, Weakening};
use super::sources::file::File;
use super::sources::{Bag, FileChange, lines};

/// The findings, ordered by kind and place. `files` may include test files that did not change: they are never
/// reported, and they let code that is fitted to an existing test be seen.
pub(super) fn find(files: &[File], gate: &GateCommands) -> Vec<Weakening> {
    let (names, changes) = (Names::new(files), files.iter().map(|file| file.change));
    let mut found = gate::find(changes.clone(), gate);
    let redefined: HashSet<_> = found.iter().map(|weakening| weakening.path.clone()).collect();
    found.extend(support::find(files, &names).into_iter().filter(|weakening| !redefined.contains(&weakening.path)));
    found.extend(cases::find(files, &names));
    found.extend(lost_statements::find(files, &names, &found));
    found.extend(suppressions::find(files));
    found.extend(fitted::find(files, &names));
    found.sort_by(|a, b| (a.kind, &a.path, a.line).cmp(&(b.kind, &b.path, b.line)));
    found.dedup();
    let written: HashMap<&str, _> = changes.map(|change| (&*change.path, written_lines(change))).collect();
    for Weakening { path, line, .. } in &mut found {
        line.take_if(|line| written.get(path.as_str()).is_some_and(|lines| !lines.contains(line)));
    }
    found
}

/// A finding names no other line. Of several equal ones, any may be the new one.
fn written_lines(change: &FileChange) -> HashSet<u32> {
    let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
    let mut old: Bag<&str> = lines(before).collect();
    let new: HashSet<&str> = lines(after).filter(|line| !old.take(line)).collect();
    (1..).zip(lines(after)).filter(|(_, line)| new.contains(line)).map(|(number, _)| number).collect()
}
