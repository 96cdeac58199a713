//! Flags a file whose every line end was rewritten, since its diff then hides what really changed.

use agent_build_analysis::proof::{Advice, Flag, TestAudit};
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::step_error::StepError;

const WORDS: &str = "Every line end of {} was rewritten, so its diff shows the whole file.";

#[derive(Debug)]
pub struct LineEnds;

#[async_trait]
impl AuditCheck for LineEnds {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        for file in change.files().iter().filter(|file| file.has_other_line_ends()) {
            audit.flags.push(Flag::new(Advice::Block, "line_ends_rewritten", WORDS, [&file.path]));
        }
        Ok(Reuse::Allowed)
    }
}
