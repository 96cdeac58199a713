use serde::{Deserialize, Serialize};

/// A round is one review verdict. A repository may ask for fewer, never more.
pub const MAX_ROUNDS: u8 = 3;

/// Red gates and breaches in a row that go back to the implementer without costing a round.
pub const FREE_REPAIRS: u8 = 2;

/// How often refused tests go back to their writer.
pub const TEST_CORRECTIONS: u8 = 2;

/// The findings of one tree whose commands are run.
pub const REPROS_PER_TREE: usize = 10;

/// The limits that a repository sets, frozen with its config.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub max_rounds: u8,
    pub tests_first: bool,
    pub mutates: bool,
}
