//! Runs the command with which a reviewer says that a finding can be seen.

use agent_build_analysis::proof::Record;
use agent_build_core::TreeId;

use super::{CheckRunner, Code, Made};
use crate::sandbox::OnFailure;

pub async fn check(runner: &CheckRunner<'_>, tree: &TreeId, command: &str) -> Made {
    let command =
        runner.impatient(runner.command(&String::from(command).into(), command.into()), runner.baseline.as_ref());
    let (mut ran, _) = runner.run_clean(tree, vec![command], Code::Agents, OnFailure::Stop).await?;
    let is_reusable = ran.is_reusable();
    Ok((Record::Repro(ran.runs.pop().ok_or_else(|| anyhow::anyhow!("nothing ran"))?), is_reusable))
}
