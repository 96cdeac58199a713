//! Mutation of the changed lines: which tools to run, how, and what their reports say. Nothing here runs anything.

mod record;

pub use record::{Extent, MutationRecord, Survivor, ToolRun};
