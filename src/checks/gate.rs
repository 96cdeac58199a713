//! The gate on a change.

pub mod baseline;
pub mod excuses;
mod passes;

use std::collections::BTreeMap;

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Allowance, Exit, GateRecord, Litter, Phase, Run};
use agent_build_analysis::proof::{Record, weakened};
use agent_build_core::{Evidence, Extent, TreeId};

use self::passes::{PassOptions, Passes};
use super::comparison::with_base_definition;
use super::{CheckRunner, Code, Made, comparison};
use crate::sandbox::OnFailure;
use crate::step_error::StepError;

/// `tests` run after the gate's own commands. Each must pass, and run a test.
pub async fn check_tree(
    runner: &CheckRunner<'_>,
    tree: &TreeId,
    tests: &[String],
    extent: Extent,
) -> Result<Evidence, StepError> {
    runner.recorded(tree, ("gate", tests, extent), judge_change(runner, tree, tests, extent)).await
}

/// Whether `gate` is red just as on the base, which no repair of the change would mend.
pub async fn is_red_as_on_base(runner: &CheckRunner<'_>, gate: &Evidence) -> Result<bool, StepError> {
    let Some(baseline) = runner.baseline.as_ref().filter(|baseline| !baseline.passed) else { return Ok(false) };
    Ok(!gate.passed && runner.gate_record(gate).await?.failure_from(baseline).is_some())
}

pub async fn compare_failures(runner: &CheckRunner<'_>, before: &Evidence, after: &Evidence) -> Made {
    let before = runner.gate_record(before).await?;
    let earlier: Vec<&GateRecord> = [&before].into_iter().chain(&runner.baseline).collect();
    Ok((Record::Gate(Box::new(runner.gate_record(after).await?.beyond(&earlier))), true))
}

async fn judge_change(runner: &CheckRunner<'_>, tree: &TreeId, tests: &[String], extent: Extent) -> Made {
    let (mut record, mut is_reusable) = run_on_change(runner, tree, tests, extent).await?;
    // Output that names no test cannot show a swallowed failure, but a run without the swallowing can.
    if record.passed
        && let Some(unswallowed) = without_swallowing(runner, tree).await?
    {
        let (honest, is_lasting) = run_on_change(runner, &unswallowed, &[], extent).await?;
        record.swallowed.extend(honest.failures().filter(|run| run.phase == Phase::Gate).cloned());
        record.passed = record.swallowed.is_empty();
        is_reusable &= is_lasting;
    }
    Ok((Record::Gate(Box::new(record)), is_reusable))
}

/// `tree` with the base's definition of the gate, if it has added a way to ignore failures to that.
async fn without_swallowing(runner: &CheckRunner<'_>, tree: &TreeId) -> Result<Option<TreeId>, StepError> {
    let comparison = comparison::compare(runner, &runner.base.tree, tree).await?;
    if !comparison.files.iter().any(weakened::may_swallow_failures) {
        return Ok(None);
    }
    let reading = super::reading::change(runner, &comparison.files).await?;
    Ok(if reading.swallows_failures { with_base_definition(runner, &comparison, &reading).await? } else { None })
}

/// Also returns whether the result may be reused.
async fn run_on_change(
    runner: &CheckRunner<'_>,
    tree: &TreeId,
    tests: &[String],
    extent: Extent,
) -> Result<(GateRecord, bool), StepError> {
    let gate = &runner.base.gate;
    let changes = runner.mirror.changes(&runner.base.tree, tree).await?;
    let touched = gate.entries_for(&changes.into_iter().map(|change| change.path).collect::<Vec<_>>());
    let own: Vec<GateEntry> =
        touched.iter().filter(|entry| extent.has_final_entries() || !entry.last).cloned().collect();
    let named: Vec<GateEntry> = tests.iter().cloned().map(GateEntry::from).collect();

    // A failure that is known, or is the base's, must not keep what comes after it from running.
    let is_base_green = runner.baseline.as_ref().is_none_or(|baseline| baseline.passed);
    let may_stop = is_base_green && gate.known_failures.is_empty() && !extent.goes_past_failures();
    let on_failure = if may_stop { OnFailure::Stop } else { OnFailure::KeepGoing };
    let allowance = excuses::allowance(runner, runner.baseline.as_ref(), tree).await?;
    let terms = PassOptions { code: Code::Agents, on_failure, allowance: &allowance };
    let Passes { mut ran, tests, reruns, litter } = passes::run_gate(runner, tree, &own, &named, terms).await?;
    excuses::refuse_new_flakes(runner, &mut ran.runs, &allowance).await?;

    let as_on_base = |path: &String| runner.baseline.as_ref().is_some_and(|base| base.litter.edited.contains_key(path));
    let (rewritten, edited): (BTreeMap<_, _>, BTreeMap<_, _>) =
        litter.edited.into_iter().partition(|(path, _)| as_on_base(path));
    let has_all_run =
        ran.runs.iter().filter(|run| run.phase == Phase::Gate).count() + tests.len() == own.len() + named.len();
    let runs = ran.runs.clone();
    ran.runs.extend(tests.iter().cloned());
    let is_reusable = ran.is_reusable();
    let mut record = GateRecord {
        tests,
        filtered: gate.entries.iter().filter(|entry| !touched.contains(entry)).map(|entry| entry.run.clone()).collect(),
        edited: edited.into_keys().collect(),
        litter: Litter { untracked: Vec::new(), edited: rewritten },
        hosts: ran.reached,
        reruns,
        toolchain: runner.provision.toolchain.clone(),
        swallowed: runs.iter().filter_map(|run| newly_swallowed(runner, run)).collect(),
        ..GateRecord::new(tree.clone(), runs)
    };
    record.passed = has_all_run && record.edited.is_empty() && record.failures().next().is_none();
    // Handing the same tree in again must not give a flake another chance.
    let has_new_flake = record.runs.iter().any(|run| record.is_new_flake(run));
    Ok((record, is_reusable || has_new_flake))
}

/// A run that ended well although tests failed, with those of them that do not fail on the base.
fn newly_swallowed(runner: &CheckRunner<'_>, run: &Run) -> Option<Run> {
    if run.exit != Exit::Code(0) {
        return None;
    }
    let on_base = runner.baseline.iter().flat_map(|baseline| &baseline.runs).find(|old| old.is_same_command(run));
    // Only the same count on the base shows that such words are a runner's summary.
    if run.failures_told().zip(on_base.and_then(Run::failures_told)).is_some_and(|(now, before)| now > before) {
        return Some(run.clone());
    }
    if run.tests.failed == 0 {
        return None;
    }
    let allowance =
        Allowance { known_failures: &runner.base.gate.known_failures, on_base: on_base.cloned().into_iter().collect() };
    let new = allowance.new_failures(run);
    let has_more_unnamed =
        !run.tests.lists_every_failure() && run.tests.failed > on_base.map_or(0, |old| old.tests.failed);
    if has_more_unnamed { Some(run.clone()) } else { (!new.is_empty()).then(|| run.with_only(&new)) }
}
