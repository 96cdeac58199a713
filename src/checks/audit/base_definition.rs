//! Where the change alters what the gate runs, runs the gate as the base defines it on the new code.

use agent_build_analysis::proof::{BaseDefinition, TestAudit};
use agent_build_core::Extent;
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
        if let Some(tree) = with_base_definition(runner, &change.comparison, &change.reading).await? {
            let record = runner.gate_record(&gate::check_tree(runner, &tree, &[], Extent::Whole).await?).await?;
            let failure = record.failures().next().cloned();
            audit.base_definition =
                Some(failure.map_or(BaseDefinition::Passes, |run| BaseDefinition::Fails(run.into())));
        }
        Ok(Reuse::Allowed)
    }
}
