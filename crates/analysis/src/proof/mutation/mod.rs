//! Mutation of the changed lines: which tools to run, how, and what their reports say. Nothing here runs anything.
//!
//! `source` picks the lines, `plan` shares them out as jobs, and `job` turns a job's end into a [`ToolRun`].
//! Each tool has a module that writes its job and reads its report.

mod cargo_mutants;
mod cosmic_ray;
mod custom;
mod job;
mod outcome;
mod plan;
mod record;
mod schema;
mod source;
mod stryker;
mod tally;
mod test_commands;
#[cfg(test)]
mod tests;

pub use job::{MAX_REPORT_BYTES, Project, ToolJob, ToolReport};
pub use plan::MutationPlan;
pub use record::{Completeness, MutationRecord, ToolRun};
pub use source::{Changed, is_mutable};
pub use tally::Survivor;
