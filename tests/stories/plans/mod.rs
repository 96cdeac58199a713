//! Whole features: plans of many tasks, their repair and their polish.

mod flags;
mod long;
mod planner;
mod polish;
mod prd;
mod repair;
mod status;
mod sub_issues;
pub mod support;
mod tasks;
mod tests_first;
