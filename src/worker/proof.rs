//! Runs a change's tests on the code from before it.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Allowance, GateRecord, Run, discover};
use agent_build_analysis::proof::sources::{self, FileChange};
use agent_build_analysis::proof::{Record, RedFirstCheck};
use agent_build_core::{Coverage, TreeId};
use anyhow::Result;

use super::check::Made;
use super::check_runner::{Code, Ran};
use super::crossing::Comparison;
use super::{CheckRunner, Fault};
use crate::sandbox::OnFailure;

impl CheckRunner<'_> {
    pub(super) async fn try_tests(&self, start: &TreeId, tree: &TreeId, coverage: &Coverage, has_code: bool) -> Made {
        let comparison = self.compare(start, tree).await?;
        let crossed = self.cross(&comparison, coverage).await?;
        // A test may need a new dependency.
        let is_refused = |path: &String| {
            !has_code && (sources::is_code(path) || !discover::affects_setup(path, &self.base.gate.setup))
        };
        let other_code: Vec<String> = crossed.rest.into_iter().filter(is_refused).collect();
        let entries: Vec<GateEntry> = coverage.commands().into_iter().map(GateEntry::from).collect();
        let (mut ran, runs) = match (&other_code[..], has_code) {
            ([], true) => self.run_all(&crossed.tree, &entries, self.baseline.as_ref()).await?,
            ([], false) => self.run_all(tree, &entries, self.baseline.as_ref()).await?,
            _ => Default::default(),
        };
        ran.runs.retain(|run| !run.passed());
        ran.runs.extend(runs);
        let (mut is_reusable, not_tests) = (ran.is_reusable(), self.not_tests(tree, &comparison, coverage).await?);
        let journey =
            if other_code.is_empty() && !coverage.steps.is_empty() { self.base.gate.journey.as_ref() } else { None };
        let mut red_first_check = RedFirstCheck::new(ran.runs, other_code, not_tests);
        if let Some(journey) = journey {
            let (tree, is_whole) = (if has_code { &crossed.tree } else { tree }, coverage.steps.len() > 1);
            let (mut journey_run, is_lasting) = self.try_journey(journey, tree, &coverage.steps, is_whole).await?;
            is_reusable &= is_lasting;
            if !has_code && !journey_run.edited.is_empty() {
                // What an earlier task's code rewrites is for the implementer to mend, and no fault of the step.
                let (before, is_lasting) = self.try_journey(journey, start, &[], true).await?;
                journey_run.edited.retain(|path| !before.edited.contains(path));
                is_reusable &= is_lasting;
            }
            red_first_check.add_journey_run(journey_run, has_code);
        }
        Ok((Record::RedFirstCheck(red_first_check), is_reusable))
    }

    pub(super) async fn compare_tests(
        &self,
        start: &TreeId,
        agreed: &TreeId,
        tree: &TreeId,
        coverage: &Coverage,
    ) -> Made {
        let written = self.mirror.changes(start, agreed).await?;
        let is_broken = |file: &FileChange| {
            let FileChange { path, before, after } = file;
            let holds_steps = !coverage.steps.is_empty() && self.base.gate.is_journeys(path);
            let is_named = holds_steps || coverage.tests.iter().any(|test| test.path == *path);
            // A helper or a mock can empty a test as surely as an edit to it.
            let is_support = sources::is_test_file(path) && sources::is_code(path) && !sources::is_collected(path);
            let is_unreadable = match sources::is_test_file(path) {
                true => before == after,
                false => holds_steps || sources::is_fixture(path) || (is_named && sources::has_free_name(path)),
            };
            (is_named || is_support || written.iter().any(|change| change.path == *path))
                && (is_unreadable || (is_support && before.is_none()) || !sources::keeps_tests(file))
        };
        let files = self.compare(agreed, tree).await?.files;
        Ok((Record::Lock(files.into_iter().filter(is_broken).map(|file| file.path).collect()), true))
    }

    /// Runs every entry, whatever fails. Returns the runs of set-up and services apart from those of the entries.
    pub(super) async fn run_all(
        &self,
        tree: &TreeId,
        entries: &[GateEntry],
        gate: Option<&GateRecord>,
    ) -> Result<(Ran, Vec<Run>), Fault> {
        if entries.is_empty() {
            return Ok(Default::default());
        }
        let command = |entry: &GateEntry| self.impatient(self.gate_command(entry, OnFailure::KeepGoing), gate);
        let commands = entries.iter().map(command).collect();
        let (mut ran, _) = self.run_clean(tree, commands, Code::Agents, OnFailure::KeepGoing).await?;
        let allowance = Allowance::known(&self.base.gate.known_failures);
        let runs = ran.take_runs_of(entries).into_iter().map(|run| Run { excuse: allowance.excuse(&run), ..run });
        Ok((ran, runs.collect()))
    }

    /// The paths that `coverage` names, where `tree` has no test.
    pub(super) async fn not_tests(
        &self,
        tree: &TreeId,
        comparison: &Comparison,
        coverage: &Coverage,
    ) -> Result<Vec<String>> {
        let mut named: Vec<String> = coverage.tests.iter().map(|test| test.path.clone()).collect();
        named.sort();
        named.dedup();
        let texts = self.texts(tree, named.clone()).await?;
        let is_new = |path: &String| comparison.files.iter().any(|file| file.path == *path && file.before.is_none());
        named.retain(|path| {
            texts.get(path).is_none_or(|text| {
                !(sources::is_test_file(path) || (is_new(path) && sources::has_free_name(path)))
                    && sources::test_lines(path, text).is_empty()
            })
        });
        Ok(named)
    }
}
