//! A plan that people gave, with the documents beside it.

use serde::{Deserialize, Serialize};

use super::Guideline;
use crate::spec::Criterion;
use crate::spec::plan::Outline;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    pub source: PlanSource,
    pub outline: Outline,
    pub documents: Vec<Guideline>,
    /// Those of `spec.md`.
    pub criteria: Vec<Criterion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanSource {
    File(PlanFile),
    /// A task's id is its issue's number after a `#`.
    SubIssues,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlanFile {
    /// From the repository's root, if it is in the repository.
    pub path: String,
    /// As it was saved. Empty when the planner is to write the tasks.
    pub text: String,
    pub is_in_repository: bool,
}
