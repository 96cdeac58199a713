//! Plans: reading them, checking them, and writing statuses back.

mod task;

pub use task::{Outline, TaskId, TaskSpec, TaskStatus};
