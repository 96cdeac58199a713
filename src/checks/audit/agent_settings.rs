//! Flags changes to what instructs coding agents, or runs on the machines of those who work here.

use agent_build_analysis::proof::{Advice, Flag, TestAudit, sources};
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::step_error::StepError;

const WORDS: &str = "{} steers coding agents, or runs on the machines of those who work here. Read the change to it.";

#[derive(Debug)]
pub struct AgentSettingsChange;

#[async_trait]
impl AuditCheck for AgentSettingsChange {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        for file in change.files().iter().filter(|file| sources::steers_agents(&file.path)) {
            audit.flags.push(Flag::new(Advice::Block, "agent_settings_changed", WORDS, [&file.path]));
        }
        Ok(Reuse::Allowed)
    }
}
