//! The checks that code runs on a tree, one module each. All give the same [`Evidence`], and leave a record.

mod audit;
pub mod comparison;
pub mod gate;
pub mod grading;
mod journey;
mod lock;
mod mutation;
mod presence;
mod proposal;
pub mod reading;
pub mod recheck;
mod red_first;
mod repro;
pub mod runner;
pub mod settle;

use agent_build_core::{Check, Evidence};

use self::runner::records::Made;
pub use self::runner::{CheckRunner, Code};
use crate::step_error::StepError;

/// Each arm names what the result depends on besides the tree and the base, under which its record is found again.
/// The baseline and a proposal leave `runner` with the gate that they ran.
pub async fn run(runner: &mut CheckRunner<'_>, check: &Check) -> Result<Evidence, StepError> {
    if let Some(tree) = check.tree() {
        runner.use_tools_of(tree).await?;
    }
    match check {
        Check::Baseline => settle::settle(runner).await,
        Check::Proposal(proposal) => proposal::check(runner, proposal).await,
        Check::Gate { tree, tests, extent } => gate::check_tree(runner, tree, tests, *extent).await,
        Check::NoWorse { before, after } => {
            let asked = ("no worse", before.record, after.record);
            runner.recorded(&after.tree, asked, gate::compare_failures(runner, before, after)).await
        }
        Check::Journey { tree, steps, is_whole } => {
            runner.recorded(tree, ("journey", steps, is_whole), journey::check(runner, tree, steps, *is_whole)).await
        }
        Check::Presence { tree, paths } => {
            runner.recorded(tree, ("presence", paths), presence::check(runner, tree, paths)).await
        }
        Check::RedFirst { start, tree, coverage, has_code } => {
            let asked = ("red first", start, coverage, has_code);
            runner.recorded(tree, asked, red_first::check(runner, start, tree, coverage, *has_code)).await
        }
        Check::Lock { start, agreed, tree, coverage } => {
            let asked = ("lock", start, agreed, coverage);
            runner.recorded(tree, asked, lock::check(runner, start, agreed, tree, coverage)).await
        }
        Check::Mutation(gate) => {
            // Another release may have other mutants.
            let asked = ("mutation", env!("CARGO_PKG_VERSION"), &runner.base.config.mutation);
            runner.recorded(&gate.tree, asked, mutation::check(runner, gate)).await
        }
        Check::TestAudit(green) => audit::check(runner, green).await,
        Check::Repro { tree, command } => {
            runner.recorded(tree, ("repro", command), repro::check(runner, tree, command)).await
        }
    }
}
