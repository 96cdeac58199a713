//! Breaks the changed source on purpose, to see whether the gate notices.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Exit, GateRecord, Run};
use agent_build_analysis::proof::untested::{Group, Untested};
use agent_build_analysis::proof::{TestAudit, untested};
use agent_build_core::TreeId;
use async_trait::async_trait;

use super::{AuditCheck, GreenChange, Reuse};
use crate::checks::journey::run_journey;
use crate::checks::{CheckRunner, Code};
use crate::git::trees::tree_with_texts;
use crate::sandbox::OnFailure;
use crate::step_error::StepError;

/// Runs the commands of a gate that passed on trees in which some files are broken.
struct Probe<'a> {
    runner: &'a CheckRunner<'a>,
    gate: &'a GateRecord,
    /// The commands that may run tests, each with its run on the whole tree.
    entries: Vec<GateEntry>,
    runs: Vec<&'a Run>,
    has_journey: bool,
    is_reusable: bool,
}

#[derive(Debug)]
pub struct GateReach;

#[async_trait]
impl AuditCheck for GateReach {
    async fn run(&self, change: &GreenChange<'_>, audit: &mut TestAudit) -> Result<Reuse, StepError> {
        let red_tests: Vec<&str> =
            audit.tests.iter().filter(|test| test.on_base.is_red()).map(|test| test.path.as_str()).collect();
        let changed = if audit.changes_code { &change.crossed.rest } else { &change.crossed.test_files };
        let mut probe = Probe::new(change.runner, &change.gate, change.green.journey.is_some());
        audit.untested = probe.find_untested(changed, &red_tests).await?;
        Ok(Reuse::when(probe.is_reusable))
    }
}

/// Whether the commands of `gate` fail once these files of its tree are broken.
pub async fn notices_broken(runner: &CheckRunner<'_>, gate: &GateRecord, paths: &[String]) -> Result<bool, StepError> {
    Probe::new(runner, gate, false).notices(paths).await
}

impl<'a> Probe<'a> {
    fn new(runner: &'a CheckRunner<'a>, gate: &'a GateRecord, has_journey: bool) -> Self {
        let with_run = |entry: &GateEntry| {
            let first = gate
                .runs
                .iter()
                .find(|run| run.is_of(entry))
                .filter(|run| untested::may_test(&runner.base.gate, run))?;
            Some((entry.clone(), gate.rerun_of(first).unwrap_or(first)))
        };
        let (entries, runs) = runner.base.gate.entries.iter().filter_map(with_run).unzip();
        Self { runner, gate, entries, runs, has_journey, is_reusable: true }
    }

    /// `red_tests` are the files of the gate's tests that fail without the change.
    async fn find_untested(&mut self, changed: &[String], red_tests: &[&str]) -> Result<Option<Untested>, StepError> {
        let paths = self.runner.mirror.paths(&self.gate.tree).await?;
        let (groups, has_red_test) = untested::groups(changed, red_tests, &paths);
        let (mut missed, mut reached) = (Vec::new(), Vec::new());
        for Group { changed, to_break } in groups {
            if self.notices(&to_break).await? { reached.extend(changed) } else { missed.extend(changed) }
        }
        if !missed.is_empty() {
            let is_partial = has_red_test || !reached.is_empty();
            return Ok(Some(Untested { paths: missed, is_partial, unrun_tests: None }));
        }
        // A demo notices broken code too. Where no test is seen to run, the gate must at least read the project's.
        if self.gate.tests_run().unwrap_or(0) == 0
            && red_tests.is_empty()
            && let Some((folder, tests)) = reached.first().and_then(|source| untested::main_tests(source, &paths))
            && !self.entries.iter().any(|entry| entry.run.split(' ').any(|word| tests.iter().any(|test| test == word)))
            && !self.notices(&tests).await?
        {
            return Ok(Some(Untested { paths: reached, is_partial: false, unrun_tests: Some(folder) }));
        }
        Ok(None)
    }

    async fn notices(&mut self, paths: &[String]) -> Result<bool, StepError> {
        let runner = self.runner;
        let tree = with_broken(runner, &self.gate.tree, paths).await?;
        if !self.entries.is_empty() {
            let is_green = self.runs.iter().all(|run| run.exit == Exit::Code(0));
            let on_failure = if is_green { OnFailure::Stop } else { OnFailure::KeepGoing };
            let command = |entry| runner.impatient(runner.gate_command(entry, on_failure), Some(self.gate));
            let commands = self.entries.iter().map(command).collect();
            let (mut ran, _) = runner.run_clean(&tree, commands, Code::Agents, on_failure).await?;
            self.is_reusable &= ran.is_reusable();
            let broken = ran.take_runs_of(&self.entries);
            // What is left is set-up and services, which may build or start the broken code.
            if !ran.passed()
                || broken.iter().zip(&self.runs).any(|(broken, whole)| untested::has_noticed(broken, whole))
            {
                return Ok(true);
            }
        }
        if !self.has_journey {
            return Ok(false);
        }
        let Some(journey) = runner.base.gate.journey.as_ref() else {
            return Ok(false);
        };
        let (run, ran, _) = run_journey(runner, journey, &tree, None, Code::Agents).await?;
        self.is_reusable &= ran.is_reusable();
        Ok(!run.passed())
    }
}

/// `tree`, in which those files fail as soon as they are loaded.
async fn with_broken(runner: &CheckRunner<'_>, tree: &TreeId, paths: &[String]) -> Result<TreeId, StepError> {
    let texts = runner.texts(tree, paths.to_vec()).await?;
    let broken = texts.iter().map(|(path, text)| (path.as_str(), untested::broken(path, text)));
    Ok(tree_with_texts(&runner.mirror, tree, broken.collect()).await?)
}
