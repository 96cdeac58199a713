//! Building a merged commit again: what it asked for, and whether another version does as well by its tests.

mod grading;
mod message;
mod names;

pub use grading::Standard;
pub use message::{Message, closed_issues};
pub use names::new_names;
