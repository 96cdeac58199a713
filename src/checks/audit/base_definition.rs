//! Where the change alters what the gate runs, runs the gate as the base defines it on the new code.

use agent_build_analysis::gate::Run;
use agent_build_analysis::proof::untested::may_test;
use agent_build_analysis::proof::{BaseDefinition, TestAudit};
use agent_build_core::Extent;
use agent_build_core::text::file_name;
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::checks::comparison::with_base_definition;
use crate::checks::gate;
use crate::step_error::StepError;

#[derive(Debug)]
pub struct BaseGate;

#[async_trait]
impl AuditCheck for BaseGate {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        let runner = change.runner;
        let Some(tree) = with_base_definition(runner, &change.comparison, &change.reading).await? else {
            return Ok(Reuse::Allowed);
        };
        let failures = async |extent| -> Result<Vec<Run>, StepError> {
            let record = runner.gate_record(&gate::check_tree(runner, &tree, &[], extent).await?).await?;
            Ok(record.failures().cloned().collect())
        };
        let is_our_fault = |run: &Run| !may_test(&runner.base.gate, run) && names_only_spliced_files(change, run);
        let mut failed = failures(Extent::Whole).await?;
        if failed.is_empty() {
            audit.base_definition = Some(BaseDefinition::Passes);
            return Ok(Reuse::Allowed);
        }
        // Such a failure has kept the later commands from running.
        if failed.iter().all(is_our_fault) {
            failed = failures(Extent::Exhaustive).await?;
        }
        let failure = failed.into_iter().find(|run| !is_our_fault(run));
        audit.base_definition = failure.map(|run| BaseDefinition::Fails(run.into()));
        Ok(Reuse::Allowed)
    }
}

/// A linter may refuse the layout of a file that we have spliced, or an import that is now unused.
fn names_only_spliced_files(change: &GreenChange<'_>, run: &Run) -> bool {
    let mut named = change.comparison.files.iter().filter(|file| run.output.contains(file_name(&file.path))).peekable();
    named.peek().is_some() && named.all(|file| change.reading.spliced(file).is_some())
}
