//! Runs the mutation tools on a clean copy, which they change in place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use agent_build_analysis::config::Mutation;
use agent_build_analysis::gate::{GateRecord, Phase};
use agent_build_analysis::proof::mutation::{
    Changed, Extent, Job, MAX_REPORT_BYTES, MutationRecord, Plan, Project, Report, ToolRun, is_mutable,
};
use agent_build_core::TreeId;
use anyhow::{Context, Result};
use tokio::io::AsyncReadExt;

use super::check_runner::{Code, Ran};
use super::{CheckRunner, Fault};
use crate::sandbox::{Command, OnFailure, Space, Streams};

const COLLECTION_TIMEOUT: Duration = Duration::from_secs(60);

impl CheckRunner<'_> {
    /// `gate` is the green record of `tree`. A tool that is missing or fails is a result, not a fault.
    pub async fn mutate(&self, tree: &TreeId, gate: &GateRecord) -> Result<MutationRecord, Fault> {
        let setting = self.base.config.mutation.clone().unwrap_or_default();
        let Plan { jobs, settled } = self.plan_mutation(&setting, tree, gate).await?;
        let mut left = setting.budget(self.sandbox.settings.command_timeout.0);
        let (mut runs, mut spare) = (Vec::new(), None::<(Space, Ran)>);
        for (index, job) in jobs.iter().enumerate() {
            let (space, setup) = match spare.take() {
                Some(copy) => copy,
                None => self.copy(tree, None).await?,
            };
            // What one job leaves of its share goes to the next.
            let share = left.div_f64((jobs.len() - index) as f64);
            let failed_setup = setup.runs.iter().find(|run| !run.passed());
            let run = match failed_setup {
                Some(failure) => job.prevented(failure),
                None => self.run_job(&space, job, &format!(".mutation/{index}"), share).await?,
            };
            left = left.saturating_sub(Duration::from_millis(run.millis));
            // A tool that ran may have left a mutant behind, in a source or in what was built from one.
            if failed_setup.is_some() || matches!(run.extent, Extent::Missing { .. }) {
                spare = Some((space, setup));
            }
            runs.push(run);
        }
        Ok(MutationRecord::new(tree.clone(), runs.into_iter().chain(settled)))
    }

    async fn plan_mutation(&self, setting: &Mutation, tree: &TreeId, gate: &GateRecord) -> Result<Plan> {
        if *setting == Mutation::Off {
            return Ok(Plan::default());
        }
        let mut changed = Changed::default();
        for file in self.mirror.written(&self.base.tree, tree, is_mutable).await? {
            changed.add(file.path, file.content);
        }
        let project = Project {
            gate: &gate.runs,
            manifests: self.files_among(tree, changed.manifests()).await?,
            settings: self.files_among(&self.base.tree, changed.tool_settings()).await?,
        };
        Ok(Plan::new(setting, changed, &project))
    }

    async fn files_among(&self, tree: &TreeId, paths: BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>> {
        if paths.is_empty() {
            return Ok(BTreeMap::new());
        }
        self.mirror.files(tree, &paths.iter().map(String::as_str).collect::<Vec<_>>()).await
    }

    /// `folder`, in HOME, is for the job's own files.
    async fn run_job(&self, space: &Space, job: &Job, folder: &str, timeout: Duration) -> Result<ToolRun> {
        let entry = self.enter(space, Code::Agents, None)?;
        let [repo, own] = [entry.repo(), entry.home().join(folder)].map(|path| path.to_string_lossy().into_owned());
        let places = [("MUTATION_REPO".to_owned(), repo.clone()), ("MUTATION_DIR".to_owned(), own)];
        let files = job.files.iter().map(|(name, text)| (Path::new(folder).join(name), text.clone()));
        let entry = entry.env(places.clone()).files(files.collect()).services(&self.base.gate.services);
        let dir = Some(format!("./{}", job.dir));
        let command = Command { phase: Phase::Setup, run: job.script.into(), dir, timeout, reports: Vec::new() };
        let run = self.run(entry, vec![command], OnFailure::Stop).await?.runs.pop().context("nothing ran")?;
        if run.phase == Phase::Service {
            return Ok(job.prevented(&run));
        }
        if let Some(missing) = job.missing(&run) {
            return Ok(missing);
        }
        let text = self.collect(space, job.collect, places).await?;
        let mut result = job.read(&run, &Report { text: &text, repo: &repo });
        if let Extent::Failed { output } = &mut result.extent {
            *output = self.services.redact(output);
        }
        for survivor in &mut result.survivors {
            survivor.change = self.services.redact(&survivor.change);
        }
        Ok(result)
    }

    /// What `script` prints, up to just past the limit. A link in the copy can lead only to what the sandbox sees.
    async fn collect(&self, space: &Space, script: &str, places: [(String, String); 2]) -> Result<String> {
        let argv = ["/bin/bash", "--norc", "-e", "-o", "pipefail", "-c", script].map(String::from);
        let entry = self.sandbox.enter(space)?.env(self.base.gate.env.clone()).env(places);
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
}
