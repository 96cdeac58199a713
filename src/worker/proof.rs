//! Runs a change's tests on the code from before it.

mod untested;

use std::collections::BTreeSet;

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Allowance, GateRecord, Phase, Run, discover};
use agent_build_analysis::proof::sources::{self, FileChange};
use agent_build_analysis::proof::weakened::{self, GateCommands};
use agent_build_analysis::proof::{BaseDefinition, ChangedTest, OnBase, Record, RedFirstCheck, Runs, TestAudit};
use agent_build_core::{Coverage, Extent, Green, TreeId};
use anyhow::Result;

use super::check::Made;
use super::check_runner::{Code, Ran};
use super::crossing::{Comparison, has_inline_tests};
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

    pub(super) async fn audit_tests(&self, Green { gate, journey, coverage, checks, .. }: &Green) -> Made {
        let (gate, comparison) = (self.gate_record(gate).await?, self.compare(&self.base.tree, &gate.tree).await?);
        let crossed = self.cross(&comparison, coverage).await?;
        let changed: Vec<Run> = gate.runs.iter().filter(|run| run.phase == Phase::Gate).cloned().collect();
        let (before, on_commands, is_reusable) = if crossed.tree == gate.tree {
            (changed.clone(), gate.tests.clone(), true)
        } else {
            let ran_here =
                |entry: &&GateEntry| changed.iter().any(|run| run.command == entry.run && run.dir == entry.dir);
            let mut entries: Vec<GateEntry> = if crossed.tree == self.base.tree {
                Vec::new()
            } else {
                self.base.gate.entries.iter().filter(ran_here).cloned().collect()
            };
            let own = entries.len();
            entries.extend(coverage.commands().into_iter().map(GateEntry::from));
            let (mut ran, mut runs) = self.run_all(&crossed.tree, &entries, Some(&gate)).await?;
            ran.runs.extend(runs.iter().cloned());
            let on_commands = runs.split_off(own.min(runs.len()));
            (runs, on_commands, ran.is_reusable())
        };

        let base = self.baseline.as_ref().map_or(&[][..], |baseline| &baseline.runs);
        let runs = Runs { base, crossed: &before, changed: &changed };
        // What is only said to be a test may be code.
        let doubtful =
            crossed.test_files.iter().filter(|path| !(sources::is_test_file(path) || self.base.gate.is_journeys(path)));
        let changes_code = crossed.rest.iter().chain(doubtful).any(|path| sources::is_code(path));
        let test_files = crossed.test_files;
        let mut tests = runs.judge(sources::changed_tests(&comparison.files), test_files.clone());
        if let Some(journey) = journey {
            // The journey's tests are not the gate's to run.
            let cases = self.journey_run_record(journey).await?.run.tests.cases;
            tests.retain(|ChangedTest { path, name, on_base }| match name {
                Some(name) => *on_base != OnBase::NeverRuns || !cases.iter().any(|case| case.is(path, name)),
                None => !self.base.gate.is_journeys(path),
            });
        }
        // Tests inside a new source file cannot be taken to the base at all.
        let is_in_new_code = |path: &String| {
            let is_new = |file: &FileChange| file.path == *path && file.before.is_none() && has_inline_tests(file);
            crossed.rest.contains(path) && comparison.files.iter().any(is_new)
        };
        for test in tests.iter_mut().filter(|test| test.on_base == OnBase::Unknown && is_in_new_code(&test.path)) {
            test.on_base = OnBase::DoesNotLoad;
        }
        let on_base = |command: String| {
            let [run, with_change] =
                [&on_commands, &gate.tests].map(|runs| runs.iter().find(|run| run.command == command));
            let is_new = coverage.tests.iter().any(|test| test.command == command && is_in_new_code(&test.path));
            let is_absent = is_new && run.is_some_and(Run::ran_no_test);
            (command, if is_absent { OnBase::DoesNotLoad } else { OnBase::of_criterion(run, with_change) })
        };

        let definition = self.definition().await?;
        let definition = definition.commands();
        let red_tests: Vec<&str> =
            tests.iter().filter(|test| test.on_base.is_red()).map(|test| test.path.as_str()).collect();
        let changed_paths = if changes_code { &crossed.rest } else { &test_files };
        let (untested, is_lasting) = self.find_untested(&gate, journey.is_some(), changed_paths, &red_tests).await?;
        let (checks, are_lasting) = self.try_checks(&gate, checks).await?;
        let test_audit = TestAudit {
            checks,
            untested,
            steering: comparison
                .files
                .iter()
                .map(|file| file.path.clone())
                .filter(|path| sources::steers_agents(path))
                .collect(),
            changes_code,
            tests,
            commands: coverage.commands().into_iter().map(on_base).collect(),
            not_tests: self.not_tests(&gate.tree, &comparison, coverage).await?,
            weakenings: weakened::find(&comparison.files, &definition),
            base_definition: self.try_base_definition(&comparison, &definition).await?,
        };
        Ok((Record::TestAudit(test_audit), is_reusable && are_lasting && is_lasting))
    }

    /// Also returns whether the results may be reused.
    async fn try_checks(&self, gate: &GateRecord, checks: &[String]) -> Result<(Vec<(String, bool)>, bool), Fault> {
        let is_new = |check: &&String| gate.tests.iter().all(|run| run.command != **check);
        let checks: BTreeSet<&String> = checks.iter().filter(is_new).collect();
        let entries: Vec<GateEntry> = checks.iter().map(|check| GateEntry::from((*check).clone())).collect();
        let (mut ran, runs) = self.run_all(&gate.tree, &entries, Some(gate)).await?;
        let passes =
            |check: &String| runs.iter().any(|run| run.command == *check && run.passed() && !run.ran_no_test());
        let results = checks.into_iter().map(|check| (check.clone(), passes(check))).collect();
        ran.runs.extend(runs);
        Ok((results, ran.is_reusable()))
    }

    async fn try_base_definition(
        &self,
        comparison: &Comparison,
        definition: &GateCommands<'_>,
    ) -> Result<Option<BaseDefinition>, Fault> {
        let Some(tree) = self.with_base_definition(comparison, definition).await? else { return Ok(None) };
        let record = self.gate_record(&self.check_tree(&tree, &[], Extent::Whole).await?).await?;
        let failure = record.failures().next().cloned();
        Ok(Some(failure.map_or(BaseDefinition::Passes, |run| BaseDefinition::Fails(Box::new(run)))))
    }

    /// Runs every entry, whatever fails. Returns the runs of set-up and services apart from those of the entries.
    async fn run_all(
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
    async fn not_tests(&self, tree: &TreeId, comparison: &Comparison, coverage: &Coverage) -> Result<Vec<String>> {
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
