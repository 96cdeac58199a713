use serde::{Deserialize, Serialize};

use crate::money::Usd;

/// A round is one review verdict. A repository may ask for fewer, never more.
pub const MAX_ROUNDS: u8 = 3;

/// Red gates and breaches in a row that go back to the implementer without costing a round.
pub const FREE_REPAIRS: u8 = 2;

/// Free repairs for each task in a plan of several.
pub const TASK_REPAIRS: u8 = 1;

pub const REDEFINITIONS: u8 = 3;

/// From each of the two agents that polish.
pub const POLISH_TASKS: usize = 5;

/// An iteration is one task start. This is the default.
pub const MAX_ITERATIONS: u16 = 50;

/// How often refused tests go back to their writer.
pub const TEST_CORRECTIONS: u8 = 2;

/// How often a plan that the steward refuses goes back to the planner.
pub const PLAN_CORRECTIONS: u8 = 2;

/// The findings of one tree whose commands are run.
pub const REPROS_PER_TREE: usize = 10;

/// Tries at failed checks, until a person gives a command.
pub const CHECK_FIXES: u8 = 2;

/// How long a check is waited for.
pub const CHECK_PATIENCE_SECONDS: i64 = 3600;

/// Edits of the body's warnings, until our next push or a person's command.
pub const NOTICE_EDITS: u8 = 10;

/// Others' pushes that allow as many edits again.
pub const NOTICE_RESTARTS: u8 = 20;

/// Reviews that are taken up, until a person gives a command. Another bot may be writing them.
pub const UNASKED_FOLLOW_UPS: u8 = 10;

pub const QUEUED_FOLLOW_UPS: usize = 20;

/// How much of what writers have added since admission goes into prompts.
pub const DISCUSSION_BYTES: usize = 128 * 1024;

/// The limits that a repository sets, frozen with its config.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub max_rounds: u8,
    pub max_iterations: u16,
    pub tests_first: bool,
    /// Whether tests come first for the tasks of a plan of several.
    pub tasks_test_first: bool,
    /// Whether the planner is to split the work.
    pub plans: bool,
    pub reviews: bool,
    pub polishes: bool,
    pub mutates: bool,
    /// Whether a spec that the pm wrote waits for a writer.
    pub approves_spec: bool,
    /// What a writer asked for, in place of the operator's `build_usd`.
    pub budget: Option<Usd>,
}
