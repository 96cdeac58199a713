//! Asks a sandbox which versions it has, and which hosts its registries are on.

use std::collections::BTreeSet;
use std::time::Duration;

use agent_build_analysis::environment::{Tool, ToolRequest, Version};
use agent_build_analysis::gate::Run;
use anyhow::{Result, ensure};

use crate::proxy::{Egress, PublicHosts};
use crate::sandbox::{Command, OnFailure, Sandbox, Space};

const PATIENCE: Duration = Duration::from_secs(120);

/// A tool that the sandbox has.
pub struct Found {
    pub version: Option<Version>,
}

fn command(run: &str) -> Command {
    Command::setup(run, PATIENCE)
}

/// One answer for each request. Of a package that is no known tool, nothing can be asked.
pub async fn versions(sandbox: &Sandbox, base: &Space, requests: &[ToolRequest]) -> Result<Vec<Option<Found>>> {
    let probe = |request: &ToolRequest| command(Tool::named(&request.name).map_or("false", |tool| tool.probe));
    let (runs, _) = sandbox.enter(base)?.script(requests.iter().map(probe).collect(), OnFailure::KeepGoing).await?;
    let found = |run: &Run| run.passed().then(|| Found { version: Version::find(&run.output) });
    Ok((0..requests.len()).map(|index| runs.get(index).and_then(found)).collect())
}

/// The tools themselves know their registries, and whatever mirror the repository or the operator has given them.
pub async fn registries(sandbox: &Sandbox, base: &Space, tools: &[String]) -> Result<BTreeSet<String>> {
    let commands: Vec<Command> =
        tools.iter().filter_map(|name| Tool::named(name)?.registry_probe).map(command).collect();
    if commands.is_empty() || !sandbox.settings.public_network {
        return Ok(BTreeSet::new());
    }
    let egress = Egress::new(sandbox.settings.allow_hosts.clone(), PublicHosts::Any);
    let (_, traffic) = sandbox.enter(base)?.network(egress, None).script(commands, OnFailure::KeepGoing).await?;
    Ok(traffic.reached)
}

pub async fn starts(sandbox: &Sandbox) -> Result<()> {
    let space = Space::temporary(&sandbox.scratch)?;
    let (runs, _) = sandbox.enter(&space)?.script(vec![command("true")], OnFailure::Stop).await?;
    ensure!(runs.iter().all(Run::passed), "bash does not start");
    Ok(())
}
