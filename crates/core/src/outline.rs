//! A plan and its tasks, whatever they were read from.

mod behaviour;
mod valid;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::behaviour::describes_behaviour;
pub use self::valid::{MAX_TASKS, MAX_TITLE_CHARS, leaves_repository, validate, within_count};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub feature: Option<String>,
    /// The gate, where the repository's settings name none.
    pub check: Option<String>,
    /// What the plan's author asks of the reviewer.
    pub judge: Option<String>,
    /// What the sides promise each other.
    pub contract: String,
    /// The redefinition passes that it has had.
    pub passes: u8,
    /// Empty when the planner is to write them.
    pub tasks: Vec<TaskSpec>,
    /// The titles of a checklist's open boxes that are not built.
    pub skipped: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskSpec {
    pub id: TaskId,
    pub title: String,
    pub phase: Option<String>,
    /// The `do` of `tasks.json`.
    pub work: String,
    /// Prose, not a command.
    pub verify: String,
    pub check: Option<String>,
    pub files: Vec<String>,
    pub modifies: Vec<String>,
    pub after: Vec<TaskId>,
    pub side: Option<String>,
    /// The name of the journey's test that it makes pass, or `none`.
    pub journey_step: Option<String>,
    pub status: TaskStatus,
    /// Who added it, unless the plan's author did.
    pub source: Option<String>,
    /// Whether the build has rewritten it, so that its wording is written back too.
    pub is_redefined: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TaskId(pub String);

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskStatus {
    #[default]
    Pending,
    Done,
    Blocked,
}

impl TaskSpec {
    pub fn step(&self) -> Option<&String> {
        self.journey_step.as_ref().filter(|step| !["none", "na", ""].contains(&step_key(step).as_str()))
    }
}

/// What a step's name has in common with its test's: `Add a note`, `test_add_a_note` and `TestAddANote` are one.
pub fn step_key(name: &str) -> String {
    let key: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    key.strip_prefix("test").filter(|rest| !rest.is_empty()).unwrap_or(&key).into()
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
