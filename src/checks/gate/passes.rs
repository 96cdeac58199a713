//! Runs the gate's commands, and once more those that fail.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Allowance, Litter, Run, Tries};
use agent_build_core::TreeId;

use crate::checks::runner::{Ran, prepared};
use crate::checks::{CheckRunner, Code};
use crate::sandbox::OnFailure;
use crate::step_error::StepError;

#[derive(Clone, Copy)]
pub struct PassOptions<'a> {
    pub code: Code,
    pub on_failure: OnFailure,
    pub allowance: &'a Allowance<'a>,
}

pub struct Passes {
    /// Set-up, and the first run of each entry.
    pub ran: Ran,
    pub tests: Vec<Run>,
    pub reruns: Vec<Run>,
    pub litter: Litter,
}

/// Each pass has a clean copy of its own, so that nothing passes on what an earlier one left behind.
/// `tests` run after `entries`, and have neither an allowance nor a second run.
pub async fn run_gate(
    runner: &CheckRunner<'_>,
    tree: &TreeId,
    entries: &[GateEntry],
    tests: &[GateEntry],
    PassOptions { code, on_failure, allowance }: PassOptions<'_>,
) -> Result<Passes, StepError> {
    let all = [entries, tests].concat();
    let mut tries = Tries::new(allowance, entries.len());
    let (mut whole, mut litter) = (None, Litter::default());
    loop {
        let commands = all.iter().map(|entry| runner.gate_command(entry, on_failure)).collect();
        let (mut ran, space) = runner.run_clean(tree, commands, code, on_failure).await?;
        let pass = ran.take_runs_of(&all);
        if !pass.is_empty() {
            litter.extend(runner.work_tree(&space).survey(tree).await?);
        }
        if code == Code::Base && whole.is_none() && !pass.is_empty() {
            let kept = prepared::keep_caches(runner, &space, &ran.reached).await;
            kept.unwrap_or_else(|error| tracing::warn!("the gate's caches are not kept: {error:#}"));
        }
        let first: &mut Ran =
            whole.get_or_insert_with(|| Ran { runs: std::mem::take(&mut ran.runs), ..Ran::default() });
        first.used_network |= ran.used_network;
        first.reached.extend(ran.reached);
        if !tries.take(pass) {
            let (mut runs, reruns) = tries.into_runs();
            let tests = runs.split_off(entries.len().min(runs.len()));
            first.runs.extend(runs);
            return Ok(Passes { ran: std::mem::take(first), tests, reruns, litter });
        }
    }
}
