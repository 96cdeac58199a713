//! Runs the mutation tools on a clean copy, which they change in place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use agent_build_analysis::config::Mutation;
use agent_build_analysis::gate::{GateRecord, Phase};
use agent_build_analysis::proof::Record;
use agent_build_analysis::proof::mutation::{
    Changed, Completeness, MAX_REPORT_BYTES, MutationPlan, MutationRecord, Project, ToolJob, ToolReport, ToolRun,
    is_mutable,
};
use agent_build_core::{Evidence, TreeId};
use anyhow::{Context, Result};
use tokio::io::AsyncReadExt;

use super::runner::Ran;
use super::runner::copy::copy;
use super::{CheckRunner, Code, Made};
use crate::git::hunks;
use crate::sandbox::{Command, OnFailure, Space, Streams};
use crate::step_error::StepError;

const COLLECTION_TIMEOUT: Duration = Duration::from_secs(60);

pub async fn check(runner: &CheckRunner<'_>, gate: &Evidence) -> Made {
    let record = mutate(runner, &gate.tree, &runner.gate_record(gate).await?).await?;
    let is_reusable = record.is_reusable();
    Ok((Record::Mutation(record), is_reusable))
}

/// `gate` is the green record of `tree`. A tool that is missing or fails is a result, not a fault.
pub async fn mutate(runner: &CheckRunner<'_>, tree: &TreeId, gate: &GateRecord) -> Result<MutationRecord, StepError> {
    let setting = runner.base.config.mutation.clone().unwrap_or_default();
    let MutationPlan { jobs, settled } = plan_mutation(runner, &setting, tree, gate).await?;
    let mut left = setting.budget(runner.sandbox.settings.command_timeout.0);
    let (mut runs, mut spare) = (Vec::new(), None::<(Space, Ran)>);
    for (index, job) in jobs.iter().enumerate() {
        let (space, setup) = match spare.take() {
            Some(copy) => copy,
            None => copy(runner, tree, None).await?,
        };
        // What one job leaves of its share goes to the next.
        let share = left.div_f64((jobs.len() - index) as f64);
        let failed_setup = setup.runs.iter().find(|run| !run.passed());
        let run = match failed_setup {
            Some(failure) => job.prevented(failure),
            None => run_job(runner, &space, job, &format!(".mutation/{index}"), share).await?,
        };
        left = left.saturating_sub(Duration::from_millis(run.millis));
        // A tool that ran may have left a mutant behind, in a source or in what was built from one.
        if failed_setup.is_some() || matches!(run.extent, Completeness::Missing { .. }) {
            spare = Some((space, setup));
        }
        runs.push(run);
    }
    Ok(MutationRecord::new(tree.clone(), runs.into_iter().chain(settled)))
}

async fn plan_mutation(
    runner: &CheckRunner<'_>,
    setting: &Mutation,
    tree: &TreeId,
    gate: &GateRecord,
) -> Result<MutationPlan> {
    if *setting == Mutation::Off {
        return Ok(MutationPlan::default());
    }
    let mut changed = Changed::default();
    for file in hunks::written(&runner.mirror, &runner.base.tree, tree, is_mutable).await? {
        changed.add(file.path, file.content);
    }
    let project = Project {
        gate: &gate.runs,
        manifests: files_among(runner, tree, changed.manifests()).await?,
        settings: files_among(runner, &runner.base.tree, changed.tool_settings()).await?,
    };
    Ok(MutationPlan::new(setting, changed, &project))
}

async fn files_among(
    runner: &CheckRunner<'_>,
    tree: &TreeId,
    paths: BTreeSet<String>,
) -> Result<BTreeMap<String, Vec<u8>>> {
    if paths.is_empty() {
        return Ok(BTreeMap::new());
    }
    runner.mirror.files(tree, &paths.iter().map(String::as_str).collect::<Vec<_>>()).await
}

/// `folder`, in HOME, is for the job's own files.
async fn run_job(
    runner: &CheckRunner<'_>,
    space: &Space,
    job: &ToolJob,
    folder: &str,
    timeout: Duration,
) -> Result<ToolRun> {
    let entry = runner.enter(space, Code::Agents, None)?;
    let [repo, own] = [entry.repo(), entry.home().join(folder)].map(|path| path.to_string_lossy().into_owned());
    let places = [("MUTATION_REPO".to_owned(), repo.clone()), ("MUTATION_DIR".to_owned(), own)];
    let files = job.files.iter().map(|(name, text)| (Path::new(folder).join(name), text.clone()));
    let entry = entry.env(places.clone()).files(files.collect()).services(&runner.base.gate.services);
    let dir = Some(format!("./{}", job.dir));
    let command = Command { phase: Phase::Setup, run: job.script.into(), dir, timeout, reports: Vec::new() };
    let run = runner.run(entry, vec![command], OnFailure::Stop).await?.runs.pop().context("nothing ran")?;
    if run.phase == Phase::Service {
        return Ok(job.prevented(&run));
    }
    if let Some(missing) = job.missing(&run) {
        return Ok(missing);
    }
    let text = collect(runner, space, job.collect, places).await?;
    let mut result = job.read(&run, &ToolReport { text: &text, repo: &repo });
    if let Completeness::Failed { output } = &mut result.extent {
        *output = runner.services.redact(output);
    }
    for survivor in &mut result.survivors {
        survivor.change = runner.services.redact(&survivor.change);
    }
    Ok(result)
}

/// What `script` prints, up to just past the limit. A link in the copy can lead only to what the sandbox sees.
async fn collect(
    runner: &CheckRunner<'_>,
    space: &Space,
    script: &str,
    places: [(String, String); 2],
) -> Result<String> {
    let argv = ["/bin/bash", "--norc", "-e", "-o", "pipefail", "-c", script].map(String::from);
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
