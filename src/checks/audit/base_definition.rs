//! Where the change alters what the gate runs, runs the gate as the base defines it on the new code.

use agent_build_analysis::gate::Run;
use agent_build_analysis::proof::untested::may_test;
use agent_build_analysis::proof::{BaseDefinition, TestAudit};
use agent_build_core::Extent;
use agent_build_core::text::file_name;
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::checks::comparison::{Restore, with_base_definition};
use crate::checks::gate;
use crate::step_error::StepError;

#[derive(Debug)]
pub struct BaseGate;

#[async_trait]
impl AuditCheck for BaseGate {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        audit.base_definition = judge(change).await?;
        Ok(Reuse::Allowed)
    }
}

/// `None` when the change leaves the gate alone, or when only our own splicing has failed.
async fn judge(change: &GreenChange<'_>) -> Result<Option<BaseDefinition>, StepError> {
    let Some(mut failed) = failures(change, Restore::Parts, Extent::Whole).await? else { return Ok(None) };
    let is_in_doubt = |run: &Run| run.tests.failed == 0 && names_only_spliced_files(change, run);
    // The base's own files have no seams, but they may lack a fixture or a dependency that the change needs.
    let passes = failed.is_empty()
        || failed.iter().all(is_in_doubt)
            && failures(change, Restore::WholeFiles, Extent::Whole).await?.is_some_and(|all| all.is_empty());
    if passes {
        return Ok(Some(BaseDefinition::Passes));
    }
    let is_our_fault = |run: &Run| !may_test(&change.runner.base.gate, run) && is_in_doubt(run);
    // Such a failure has kept the later commands from running.
    if failed.iter().all(is_our_fault) {
        failed = failures(change, Restore::Parts, Extent::Exhaustive).await?.unwrap_or_default();
    }
    Ok(failed.into_iter().find(|run| !is_our_fault(run)).map(|run| BaseDefinition::Fails(run.into())))
}

/// `None` when there is nothing to restore.
async fn failures(change: &GreenChange<'_>, restore: Restore, extent: Extent) -> Result<Option<Vec<Run>>, StepError> {
    let GreenChange { runner, comparison, reading, .. } = change;
    let Some(tree) = with_base_definition(runner, comparison, reading, restore).await? else { return Ok(None) };
    let record = runner.gate_record(&gate::check_tree(runner, &tree, &[], extent).await?).await?;
    Ok(Some(record.failures().cloned().collect()))
}

/// A linter may refuse the layout of a file that we have spliced, or an import that is now unused.
fn names_only_spliced_files(change: &GreenChange<'_>, run: &Run) -> bool {
    let mut named = change.comparison.files.iter().filter(|file| run.output.contains(file_name(&file.path))).peekable();
    named.peek().is_some() && named.all(|file| change.reading.spliced(file).is_some())
}
