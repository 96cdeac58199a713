//! Runs a repository's own mutation command.

use std::path::Path;
use std::time::Duration;

use agent_build_analysis::gate::Phase;
use agent_build_analysis::proof::mutation::{CustomJob, MAX_REPORT_BYTES, ToolReport, ToolRun};
use agent_build_core::TreeId;
use anyhow::{Context, Result};
use tokio::io::AsyncReadExt;

use crate::checks::runner::copy::copy;
use crate::checks::{CheckRunner, Code};
use crate::sandbox::{Command, OnFailure, Space, Streams};

/// In HOME, for the job's own files.
const FOLDER: &str = ".mutation";
const COLLECTION_TIMEOUT: Duration = Duration::from_secs(60);

pub async fn run(runner: &CheckRunner<'_>, tree: &TreeId, job: &CustomJob, timeout: Duration) -> Result<ToolRun> {
    let (space, setup) = copy(runner, tree, None).await?;
    if let Some(failure) = setup.runs.iter().find(|run| !run.passed()) {
        return Ok(CustomJob::prevented(failure));
    }
    let entry = runner.enter(&space, Code::Agents, None)?;
    let [repo, own] = [entry.repo(), entry.home().join(FOLDER)].map(|path| path.to_string_lossy().into_owned());
    let places = [("MUTATION_REPO".to_owned(), repo.clone()), ("MUTATION_DIR".to_owned(), own)];
    let files = job.files.iter().map(|(name, text)| (Path::new(FOLDER).join(name), text.clone()));
    let entry = entry.env(places.clone()).files(files.collect()).services(&runner.base.gate.services);
    let command = Command::setup(CustomJob::SCRIPT, timeout);
    let run = runner.run(entry, vec![command], OnFailure::Stop).await?.runs.pop().context("nothing ran")?;
    if run.phase == Phase::Service {
        return Ok(CustomJob::prevented(&run));
    }
    if let Some(missing) = CustomJob::missing(&run) {
        return Ok(missing);
    }
    Ok(job.read(&run, &ToolReport { text: &collect(runner, &space, places).await?, repo: &repo }))
}

/// What the report holds, up to just past the limit. A link in the copy can lead only to what the sandbox sees.
async fn collect(runner: &CheckRunner<'_>, space: &Space, places: [(String, String); 2]) -> Result<String> {
    let argv = ["/bin/bash", "--norc", "-e", "-o", "pipefail", "-c", CustomJob::COLLECT].map(String::from);
    let entry = runner.sandbox.enter(space)?.env(runner.base.gate.env.clone()).env(places);
    let mut process = entry.attach(argv.into(), Streams::Piped)?;
    let (_, stdout) = process.pipes().context("the sandbox has no output")?;
    let mut printed = Vec::new();
    let read =
        tokio::time::timeout(COLLECTION_TIMEOUT, stdout.take(MAX_REPORT_BYTES + 1).read_to_end(&mut printed)).await;
    process.end().await;
    // A report that never ends is one that cannot be read, and its reader says so.
    read.unwrap_or(Ok(0))?;
    Ok(String::from_utf8_lossy(&printed).into())
}
