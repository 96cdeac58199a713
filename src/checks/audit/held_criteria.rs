//! Breaks the changed source's functions under the tests that are said to guard what held already.
//! One that passes guards nothing.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::proof::{OnBase, TestAudit, sources};
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::checks::reading;
use crate::git::trees::tree_with_texts;
use crate::step_error::StepError;

#[derive(Debug)]
pub struct HeldCriteria;

#[async_trait]
impl AuditCheck for HeldCriteria {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        let GreenChange { runner, green, gate, crossed, .. } = change;
        let is_marked =
            |command: &String| green.coverage.tests.iter().any(|it| it.holds_already && it.command == *command);
        let mut marked: Vec<_> =
            audit.commands.iter_mut().filter(|it| it.on_base == OnBase::Passes && is_marked(&it.command)).collect();
        let code: Vec<String> = crossed.rest.iter().filter(|path| sources::is_code(path)).cloned().collect();
        if marked.is_empty() || code.is_empty() {
            return Ok(Reuse::Allowed);
        }
        let entries: Vec<GateEntry> = marked.iter().map(|it| it.command.clone().into()).collect();
        let gutted = reading::gutted(runner, runner.texts(&gate.tree, code).await?).await?;
        let texts = gutted.iter().map(|(path, text)| (path.as_str(), text.clone())).collect();
        let tree = tree_with_texts(&runner.mirror, &gate.tree, texts).await?;
        let (mut ran, runs) = runner.run_all(&tree, &entries, Some(gate)).await?;
        marked.iter_mut().zip(&runs).for_each(|(command, run)| command.guards = !run.passed());
        ran.runs.extend(runs);
        Ok(Reuse::when(ran.is_reusable()))
    }
}
