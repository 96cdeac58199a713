//! Runs the change's tests on the base's code, where they should fail.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Exit, Phase, Run};
use agent_build_analysis::proof::{ChangedTest, CommandOnBase, OnBase, Runs, TestAudit, sources};
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse, fallout};
use crate::checks::comparison;
use crate::step_error::StepError;

#[derive(Debug)]
pub struct RedOnBase;

#[async_trait]
impl AuditCheck for RedOnBase {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        let GreenChange { runner, green, gate, comparison, crossed, .. } = change;
        let with_change: Vec<Run> = gate.runs.iter().filter(|run| run.phase == Phase::Gate).cloned().collect();
        let without = run_without_change(change, &with_change).await?;
        let base = runner.baseline.as_ref().map_or(&[][..], |baseline| &baseline.runs);
        let runs = Runs { base, crossed: &without.gate, changed: &with_change };
        audit.tests = runs.judge(change.reading.tests.clone(), crossed.test_files.clone());
        if let Some(journey) = &green.journey {
            // The journey's tests are not the gate's to run.
            let cases = runner.journey_run_record(journey).await?.run.tests.cases;
            audit.tests.retain(|ChangedTest { path, name, on_base }| match name {
                Some(name) => *on_base != OnBase::NeverRuns || !cases.iter().any(|case| case.is(path, name)),
                None => !runner.base.gate.is_journeys(path),
            });
        }
        for test in &mut audit.tests {
            if test.on_base == OnBase::Unknown && change.crossed.new_with_tests.contains(&test.path) {
                test.on_base = OnBase::DoesNotLoad;
            }
        }
        fallout::take_out(change, &without.gate, &mut audit.tests).await?;
        for command in green.coverage.commands() {
            audit.commands.push(judge_command(change, command, &without.criteria));
        }
        // What is only said to be a test may be code.
        let is_doubtful = |path: &&String| !(sources::is_test_file(path) || runner.base.gate.is_journeys(path));
        let mut others = crossed.rest.iter().chain(crossed.test_files.iter().filter(is_doubtful));
        audit.changes_code = others.any(|path| sources::is_code(path));
        audit.reshaping = change.reading.reshaping;
        audit.not_tests = comparison::not_tests(runner, &gate.tree, comparison, &green.coverage).await?;
        Ok(without.reuse)
    }
}

/// The runs on the base's code with the change's tests.
struct WithoutChange {
    gate: Vec<Run>,
    /// The runs of the commands that were named for criteria.
    criteria: Vec<Run>,
    reuse: Reuse,
}

async fn run_without_change(change: &GreenChange<'_>, with_change: &[Run]) -> Result<WithoutChange, StepError> {
    let GreenChange { runner, green, gate, crossed, .. } = change;
    if crossed.tree == gate.tree {
        return Ok(WithoutChange { gate: with_change.to_vec(), criteria: gate.tests.clone(), reuse: Reuse::Allowed });
    }
    let has_run = |entry: &&GateEntry| with_change.iter().any(|run| run.command == entry.run && run.dir == entry.dir);
    let mut entries: Vec<GateEntry> = Vec::new();
    if crossed.tree != runner.base.tree {
        entries.extend(runner.base.gate.entries.iter().filter(has_run).cloned());
    }
    let of_gate = entries.len();
    entries.extend(green.coverage.commands().into_iter().map(GateEntry::from));
    let (mut ran, mut runs) = runner.run_all(&crossed.tree, &entries, Some(gate)).await?;
    let mut left = &entries[of_gate.max(runs.len())..];
    let mut has_hung = runs.last().is_some_and(|run| run.exit == Exit::TimedOut);
    let mut criteria = runs.split_off(of_gate.min(runs.len()));
    // A hang ends its sandbox, and each criterion is still to be tried.
    while has_hung && !left.is_empty() {
        let (_, more) = runner.run_all(&crossed.tree, left, Some(gate)).await?;
        (has_hung, left) = (more.last().is_some_and(|run| run.exit == Exit::TimedOut), &left[more.len()..]);
        criteria.extend(more);
    }
    ran.runs.extend(runs.iter().chain(&criteria).cloned());
    Ok(WithoutChange { gate: runs, criteria, reuse: Reuse::when(ran.is_reusable()) })
}

fn judge_command(change: &GreenChange, command: String, without_change: &[Run]) -> CommandOnBase {
    let [without, with] =
        [without_change, &change.gate.tests].map(|runs| runs.iter().find(|run| run.command == command));
    let mut tests = change.green.coverage.tests.iter();
    let is_new = tests.any(|test| test.command == command && change.crossed.new_with_tests.contains(&test.path));
    let is_absent = is_new && without.is_some_and(Run::ran_no_test);
    CommandOnBase {
        command,
        guards: false,
        on_base: if is_absent { OnBase::DoesNotLoad } else { OnBase::of_criterion(without, with) },
    }
}
