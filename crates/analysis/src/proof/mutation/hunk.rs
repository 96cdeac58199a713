//! A run of lines that a change wrote.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

pub type Lines = RangeInclusive<u32>;

#[derive(Serialize, Deserialize)]
pub struct Hunk {
    pub lines: Lines,
    /// The lines that stood there before, each with its end.
    pub before: String,
}
