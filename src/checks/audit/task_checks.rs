//! Runs the checks of a plan's finished tasks again, on the work as a whole.

use std::collections::BTreeSet;

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::proof::{TaskCheck, TestAudit};
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::step_error::StepError;

#[derive(Debug)]
pub struct TaskChecks;

#[async_trait]
impl AuditCheck for TaskChecks {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        let GreenChange { runner, green, gate, .. } = change;
        let is_not_in_gate = |check: &&String| gate.tests.iter().all(|run| run.command != **check);
        let commands: BTreeSet<String> = green.checks.iter().filter(is_not_in_gate).cloned().collect();
        let entries: Vec<GateEntry> = commands.iter().cloned().map(GateEntry::from).collect();
        let (mut ran, runs) = runner.run_all(&gate.tree, &entries, Some(gate)).await?;
        for command in commands {
            let passes = runs.iter().any(|run| run.command == command && run.passed() && !run.ran_no_test());
            audit.checks.push(TaskCheck { command, passes });
        }
        ran.runs.extend(runs);
        Ok(Reuse::when(ran.is_reusable()))
    }
}
