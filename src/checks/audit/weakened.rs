//! Reads the change for tests and checks that it makes weaker.

use agent_build_analysis::proof::{TestAudit, weakened};
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::step_error::StepError;

#[derive(Debug)]
pub struct WeakenedChecks;

#[async_trait]
impl AuditCheck for WeakenedChecks {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        audit.weakenings = weakened::find(change.files(), &change.definition.commands());
        Ok(Reuse::Allowed)
    }
}
