//! Parts of a build, run by themselves to see whether they would work.

use std::path::Path;
use std::time::Duration;

use agent_build_analysis::gate::Run;
use agent_build_core::Role;

use super::launch::Program;
use crate::config::Policy;
use crate::sandbox::{Command, OnFailure, Sandbox, Space};
use crate::services::Services;
use crate::step_error::StepError;

const VERSION_TIMEOUT: Duration = Duration::from_secs(60);

/// Where the role's program is.
pub fn locate_agent(policy: &Policy, role: Role) -> Result<String, StepError> {
    Ok(Program::locate(&policy.agent(role), role)?.argv.into_iter().next().unwrap_or_default())
}

/// Runs the role's program with `--version`, in a sandbox with no network.
pub async fn ask_version(services: &Services, policy: &Policy, role: Role, scratch: &Path) -> Result<Run, StepError> {
    let (program, space) = (Program::locate(&policy.agent(role), role)?, Space::temporary(scratch)?);
    let (machine, settings) = (services.machine().await?, policy.sandbox.clone());
    let sandbox =
        Sandbox { machine, settings, scratch: scratch.into(), objects: scratch.into(), additions: Default::default() };
    let words = program.argv.iter().map(String::as_str).chain(["--version"]);
    let run = shlex::try_join(words).map_err(anyhow::Error::from)?;
    let command = Command::setup(&run, VERSION_TIMEOUT);
    let (mut runs, _) = sandbox.enter(&space)?.read_only(program.mounts).script(vec![command], OnFailure::Stop).await?;
    Ok(runs.pop().ok_or_else(|| anyhow::anyhow!("nothing ran"))?)
}
