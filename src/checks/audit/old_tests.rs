//! Runs the base's tests on the change's code, to see whether an edit to them hides anything.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::Run;
use agent_build_analysis::proof::untested::may_test;
use agent_build_analysis::proof::weakened::{Kind, Weakening};
use agent_build_analysis::proof::{OldTests, TestAudit};
use agent_build_core::Coverage;
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::checks::comparison;
use crate::step_error::StepError;

#[derive(Debug)]
pub struct OldTestsOnChange;

#[async_trait]
impl AuditCheck for OldTestsOnChange {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        let GreenChange { runner, gate, reading, .. } = change;
        let is_edit = |one: &&mut Weakening| matches!(one.kind, Kind::ChangedExpectation | Kind::DeletedTest);
        let edits: Vec<&mut Weakening> = audit.weakenings.iter_mut().filter(is_edit).collect();
        let Some(baseline) = runner.baseline.as_ref().filter(|_| !edits.is_empty()) else { return Ok(Reuse::Allowed) };

        let tree = comparison::cross(runner, &change.comparison.reversed(), &Coverage::default()).await?.tree;
        // Its tests could not be told from its code, so the old ones cannot be put back.
        if tree == gate.tree {
            return Ok(Reuse::Allowed);
        }
        let run_of = |entry: &GateEntry| gate.runs.iter().find(|run| run.is_of(entry));
        let mut entries = runner.base.gate.entries.clone();
        entries.retain(|entry| run_of(entry).is_some());
        let namesakes_of = |edit: &Weakening| reading.old_tests.get(&edit.path)?.get(&edit.subject).copied();
        // A checker before the tests may write what they load, and a helper may be there for a type checker.
        if edits.iter().all(|edit| namesakes_of(edit).is_some()) {
            let tests = |entry: &GateEntry| run_of(entry).is_some_and(|run| may_test(&runner.base.gate, run));
            entries.truncate(entries.iter().rposition(tests).map_or(0, |last| last + 1));
        }
        let (runs, reuse) = if tree == runner.base.tree {
            let is_wanted = |run: &&Run| entries.iter().any(|entry| run.is_of(entry));
            (baseline.runs.iter().filter(is_wanted).cloned().collect(), Reuse::Allowed)
        } else {
            let (mut ran, runs) = runner.run_all(&tree, &entries, Some(gate)).await?;
            ran.runs.extend(runs.iter().cloned());
            (runs, Reuse::when(ran.is_reusable()))
        };
        let old_tests = OldTests::new(&baseline.runs, &runs, runs.len() == entries.len());
        for edit in edits {
            let namesakes = namesakes_of(edit);
            // Without a name, what was removed is a file or a module, of which a green run says nothing.
            if namesakes.is_some() || edit.kind == Kind::ChangedExpectation {
                edit.old_test = old_tests.judge(edit, namesakes);
            }
        }
        Ok(reuse)
    }
}
