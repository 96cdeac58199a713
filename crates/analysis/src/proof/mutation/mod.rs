//! Mutation of the changed lines. Nothing here runs anything.
//!
//! `source` picks the lines and `mutants` makes their wrong versions. `test_commands` says what to run on each, `verdict`
//! what such a run shows, and `board` which comes next. A repository's own command takes the place of all but `source`.

mod board;
mod custom;
mod edit;
mod hunk;
mod mutants;
mod record;
mod schema;
mod secret_places;
mod source;
mod tally;
mod test_commands;
#[cfg(test)]
mod tests;
mod verdict;

pub use board::{BUILT_IN, Board, Trial};
pub use custom::{CustomJob, MAX_REPORT_BYTES, ToolReport};
pub use edit::Edit;
pub use hunk::Hunk;
pub use mutants::Bypass;
pub use record::{Bypassed, Completeness, LineCounts, MutationRecord, ToolRun};
pub use secret_places::SecretPlaces;
pub use source::{Changed, Source, Written, is_mutable};
pub use tally::Survivor;
pub use test_commands::{Project, TestPlan};
pub use verdict::{Control, Verdict};
