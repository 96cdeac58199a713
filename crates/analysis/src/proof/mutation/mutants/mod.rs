//! The wrong versions of a file's changed lines.
//!
//! `rules` reads what a language's query captures. `literals`, `regexes` and `names` say what may stand in its place.
//! `probes` are wrong versions of whole stretches.

mod literals;
mod names;
mod probes;
mod regexes;
mod rules;

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use self::probes::{Bypass, Probe};
pub use self::rules::Finder;
use super::edit::Edit;
use super::hunk::Hunk;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mutant {
    pub line: u32,
    bytes: Range<usize>,
    written: String,
    pub edit: Edit,
    pub rank: Rank,
}

/// A line's mutants are tried in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rank {
    Usual,
    /// It often changes no behaviour, so it is tried only when its line has had no other result.
    Spare,
    /// There are many, so they get the time that the others of all lines leave.
    Further,
}

impl Mutant {
    pub fn applied_to(&self, text: &str) -> String {
        spliced(text, &self.bytes, &self.written)
    }
}

fn spliced(text: &str, bytes: &Range<usize>, written: &str) -> String {
    [text.get(..bytes.start), Some(written), text.get(bytes.end..)].into_iter().flatten().collect()
}

/// For what no rule covers. A hunk that is caught says little of its other lines, so it counts for its first.
pub fn by_undoing<'a>(text: &str, hunks: impl Iterator<Item = &'a Hunk>, lines: &BTreeSet<u32>) -> Vec<Mutant> {
    let starts = line_starts(text);
    let start = |line: u32| starts.get(line as usize - 1).copied().unwrap_or(text.len());
    let undone = |hunk: &Hunk| {
        let (line, bytes) =
            (*lines.range(hunk.lines.clone()).next()?, start(*hunk.lines.start())..start(hunk.lines.end() + 1));
        let edit = Edit::new(text.get(bytes.clone())?, &hunk.before);
        (edit.before != edit.after).then(|| Mutant {
            line,
            bytes,
            written: hunk.before.clone(),
            edit,
            rank: Rank::Usual,
        })
    };
    hunks.filter_map(undone).collect()
}

fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect()
}
