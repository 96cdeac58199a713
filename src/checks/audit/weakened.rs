//! Reads the change for tests and checks that it makes weaker.

use agent_build_analysis::gate::results::CaseIndex;
use agent_build_analysis::proof::{Advice, Flag, TestAudit};
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::step_error::StepError;

const UNREAD: &str =
    "{} does not parse, so it is unread: a test or a check that was weakened there may have gone unseen.";

#[derive(Debug)]
pub struct WeakenedChecks;

#[async_trait]
impl AuditCheck for WeakenedChecks {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        let ran = CaseIndex::new(&change.gate.runs);
        audit.weakenings = change.reading.weakenings.iter().filter(|one| !one.is_refuted_by(&ran)).cloned().collect();
        for (path, line) in &change.reading.unread {
            audit.flags.push(Flag::new(Advice::Check, "unread_file", UNREAD, [&format!("{path}:{line}")]));
        }
        Ok(Reuse::Allowed)
    }
}
