//! Breaks the changed source on purpose, to see whether the gate notices.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Exit, GateRecord, Phase, Run};
use agent_build_analysis::proof::untested::{self, Group, Untested};
use agent_build_core::TreeId;

use crate::sandbox::OnFailure;
use crate::worker::check_runner::Code;
use crate::worker::{CheckRunner, Fault};

/// Runs the commands of a gate that passed on trees in which some files are broken.
struct Probe<'a> {
    check_runner: &'a CheckRunner<'a>,
    gate: &'a GateRecord,
    /// The commands that may run tests, each with its run on the whole tree.
    entries: Vec<GateEntry>,
    runs: Vec<&'a Run>,
    has_journey: bool,
    is_reusable: bool,
}

impl CheckRunner<'_> {
    /// `red_tests` are the files of the gate's tests that fail without the change. Also returns whether the result may be
    /// reused.
    pub(super) async fn find_untested(
        &self,
        gate: &GateRecord,
        has_journey: bool,
        changed: &[String],
        red_tests: &[&str],
    ) -> Result<(Option<Untested>, bool), Fault> {
        let paths = self.mirror.paths(&gate.tree).await?;
        let (groups, has_red_test) = untested::groups(changed, red_tests, &paths);
        let mut probe = Probe::new(self, gate, has_journey);
        let (mut missed, mut reached) = (Vec::new(), Vec::new());
        for Group { changed, to_break } in groups {
            if probe.notices(&to_break).await? { reached.extend(changed) } else { missed.extend(changed) }
        }
        if !missed.is_empty() {
            let untested =
                Untested { paths: missed, is_partial: has_red_test || !reached.is_empty(), unrun_tests: None };
            return Ok((Some(untested), probe.is_reusable));
        }
        // A demo notices broken code too. Where no test is seen to run, the gate must at least read the project's.
        if gate.tests_run().unwrap_or(0) == 0
            && red_tests.is_empty()
            && let Some((folder, tests)) = reached.first().and_then(|source| untested::main_tests(source, &paths))
            && !probe.entries.iter().any(|entry| entry.run.split(' ').any(|word| tests.iter().any(|test| test == word)))
            && !probe.notices(&tests).await?
        {
            return Ok((
                Some(Untested { paths: reached, is_partial: false, unrun_tests: Some(folder) }),
                probe.is_reusable,
            ));
        }
        Ok((None, probe.is_reusable))
    }
}

impl<'a> Probe<'a> {
    fn new(check_runner: &'a CheckRunner<'a>, gate: &'a GateRecord, has_journey: bool) -> Self {
        let with_run = |entry: &GateEntry| {
            let is_its_run = |run: &&Run| run.phase == Phase::Gate && run.command == entry.run && run.dir == entry.dir;
            let first = gate.runs.iter().find(is_its_run).filter(|run| !untested::is_checker(run))?;
            Some((entry.clone(), gate.rerun_of(first).unwrap_or(first)))
        };
        let (entries, runs) = check_runner.base.gate.entries.iter().filter_map(with_run).unzip();
        Self { check_runner, gate, entries, runs, has_journey, is_reusable: true }
    }

    async fn notices(&mut self, paths: &[String]) -> Result<bool, Fault> {
        let check_runner = self.check_runner;
        let tree = self.with_broken(paths).await?;
        if !self.entries.is_empty() {
            let is_green = self.runs.iter().all(|run| run.exit == Exit::Code(0));
            let on_failure = if is_green { OnFailure::Stop } else { OnFailure::KeepGoing };
            let command = |entry| check_runner.impatient(check_runner.gate_command(entry, on_failure), Some(self.gate));
            let commands = self.entries.iter().map(command).collect();
            let (mut ran, _) = check_runner.run_clean(&tree, commands, Code::Agents, on_failure).await?;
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
        let Some(journey) = check_runner.base.gate.journey.as_ref() else {
            return Ok(false);
        };
        let (run, ran, _) = check_runner.run_journey(journey, &tree, None, Code::Agents).await?;
        self.is_reusable &= ran.is_reusable();
        Ok(!run.passed())
    }

    async fn with_broken(&self, paths: &[String]) -> Result<TreeId, Fault> {
        let (check_runner, tree) = (self.check_runner, &self.gate.tree);
        let texts = check_runner.texts(tree, paths.to_vec()).await?;
        let broken = texts.iter().map(|(path, text)| (path.as_str(), untested::broken(path, text)));
        Ok(check_runner.mirror.tree_with_texts(tree, broken.collect()).await?)
    }
}
