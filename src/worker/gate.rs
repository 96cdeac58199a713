//! The gate, on the base and on a change.

use std::collections::BTreeMap;

use super::check::Made;
use super::site::{Code, Ran};
use super::{Fault, Site};
use crate::build::{Evidence, Extent, Stop, TreeId, Trouble};
use crate::config::GateEntry;
use crate::gate::{Exit, GateRecord, Litter, Phase, Run, Tries, discover, results};
use crate::lock::Lock;
use crate::proof::Record;
use crate::sandbox::OnFailure;

const ATTACHMENT_REMEDY: &str = "Submodules must be public and on this repository's host, or else be fetched by `setup`. \
                                 For a local checkout, run `git submodule update --init` and `git lfs fetch` first.";
const NO_PASS_REMEDY: &str = "That is a broken environment more often than broken code: check `setup`, `env` and `services` \
                              in `.github/agent-build.yml`, with `agent-build shell`. If these tests are meant to be red, \
                              list them under `known_failures`; if the base does not compile, mend that first.";

impl Site<'_> {
    pub async fn check_base(&self) -> Result<Evidence, Fault> {
        if self.base.gate.entries.is_empty() {
            return Err(Fault::Stop(Stop::NoGate));
        }
        let (tree, bases) = (&self.base.tree, self.services.settings.data_dir.join("bases").join(&self.repository));
        let _lock = Lock::acquire(&bases.join(format!("{}.lock", self.key(tree, "baseline")))).await?;
        self.recorded(tree, "baseline", self.run_baseline()).await
    }

    pub async fn has_lasting_baseline(&self) -> Result<bool, Fault> {
        Ok(self.services.store.find_record(&self.key(&self.base.tree, "baseline")).await?.is_some())
    }

    async fn run_baseline(&self) -> Made {
        let (tree, entries) = (&self.base.tree, &self.base.gate.entries);
        // Every command runs, so that one red test hides no missing tool.
        let (ran, mut litter) = self.run_gate(tree, entries, Code::Base, OnFailure::KeepGoing).await?;
        if let Some(trouble) = ran.runs.iter().find_map(broken_environment) {
            return Err(trouble.into());
        }
        if let Some((failure, path)) =
            ran.runs.iter().find(|run| !run.passed()).zip(self.base.attachments.missing.first())
        {
            let problem = format!(
                "The gate is red on the base, and the submodule or Git LFS file `{path}` could not be fetched."
            );
            return Err(Trouble::new(problem, ATTACHMENT_REMEDY).with_output(&failure.output).into());
        }
        let fails_tests = |run: &&Run| {
            !run.passed() && run.tests.runner.is_some() && (run.tests.failed > 0 || !run.tests.problems.is_empty())
        };
        if let Some(run) = ran.runs.iter().find(fails_tests).filter(|_| !self.pauses_on_red_base)
            && ran.runs.iter().all(|run| run.tests.passed == 0 && !(run.tests.stopped_early && run.tests.failed > 0))
        {
            let problem = format!("No test passes on the untouched base: `{}` {}.", run.command, run.exit);
            return Err(Trouble::new(problem, NO_PASS_REMEDY).with_output(run.account()).into());
        }
        let (passed, mut is_reusable, mut hosts, mut journey) = (ran.passed(), ran.is_reusable(), ran.reached, None);
        let mut journey_edited = BTreeMap::new();
        if let Some(own) = &self.base.gate.journey {
            let (run, walked, space) = self.run_journey(own, tree, None, Code::Base).await?;
            // Where the gate is red too, the same fault may keep the application from starting.
            if let Some(trouble) = broken_environment(&run).filter(|_| passed) {
                return Err(Trouble {
                    problem: format!("The journey cannot run: `{}` {} on the untouched base.", run.command, run.exit),
                    ..trouble
                }
                .into());
            }
            let Litter { untracked, edited } = self.work_tree(&space).survey(tree).await?;
            litter.extend(Litter { untracked, edited: BTreeMap::new() });
            journey_edited = edited;
            (is_reusable, journey) = (is_reusable && walked.is_reusable(), Some(run));
            hosts.extend(walked.reached);
        }
        let record = GateRecord {
            tree: tree.clone(),
            passed,
            runs: ran.runs,
            tests: vec![],
            filtered: vec![],
            edited: vec![],
            litter,
            hosts,
            journey,
            journey_edited,
        };
        Ok((Record::Gate(record), is_reusable))
    }

    /// `tests` run after the gate's own commands. Each must pass, and run a test.
    pub async fn check_tree(&self, tree: &TreeId, tests: &[String], extent: Extent) -> Result<Evidence, Fault> {
        self.recorded(tree, ("gate", tests, extent), self.run_on_change(tree, tests, extent)).await
    }

    pub(super) async fn weigh(&self, before: &Evidence, after: &Evidence) -> Made {
        let before = self.gate_record(before).await?;
        let earlier: Vec<&GateRecord> = [&before].into_iter().chain(&self.baseline).collect();
        Ok((Record::Gate(self.gate_record(after).await?.beyond(&earlier)), true))
    }

    async fn run_on_change(&self, tree: &TreeId, tests: &[String], extent: Extent) -> Made {
        let gate = &self.base.gate;
        let changes = self.mirror.changes(&self.base.tree, tree).await?;
        let touched = gate.entries_for(&changes.into_iter().map(|change| change.path).collect::<Vec<_>>());
        let own: Vec<GateEntry> =
            touched.iter().filter(|entry| extent == Extent::Whole || !entry.last).cloned().collect();
        let entries: Vec<GateEntry> = own.iter().cloned().chain(tests.iter().cloned().map(GateEntry::from)).collect();
        // A known failure must not keep what comes after it from running.
        let may_stop = gate.known_failures.is_empty() && extent != Extent::Thorough;
        let on_failure = if may_stop { OnFailure::Stop } else { OnFailure::KeepGoing };
        let (mut ran, left) = self.run_gate(tree, &entries, Code::Agents, on_failure).await?;
        let as_on_base =
            |path: &String| self.baseline.as_ref().is_some_and(|base| base.litter.edited.contains_key(path));
        let (rewritten, edited): (BTreeMap<_, _>, BTreeMap<_, _>) =
            left.edited.into_iter().partition(|(path, _)| as_on_base(path));

        let (is_reusable, ran_entries) =
            (ran.is_reusable(), ran.runs.iter().filter(|run| run.phase == Phase::Gate).count());
        let mut tests = ran.runs.split_off(ran.runs.len() - ran_entries.saturating_sub(own.len()));
        // A criterion is not proved by a test that is allowed to fail.
        for run in &mut tests {
            if run.tests.failures().any(|case| gate.known_failures.iter().any(|known| case.answers_to(known))) {
                run.excuse = None;
            }
        }
        let mut record = GateRecord {
            tree: tree.clone(),
            passed: false,
            runs: ran.runs,
            tests,
            filtered: gate
                .entries
                .iter()
                .filter(|entry| !touched.contains(entry))
                .map(|entry| entry.run.clone())
                .collect(),
            edited: edited.into_keys().collect(),
            litter: Litter { untracked: Vec::new(), edited: rewritten },
            hosts: ran.reached,
            journey: None,
            journey_edited: BTreeMap::new(),
        };
        let is_green = ran_entries == entries.len() && record.edited.is_empty() && record.failures().next().is_none();
        record.passed = is_green;
        Ok((Record::Gate(record), is_reusable))
    }

    /// Each pass has a clean copy of its own, so that nothing passes on what an earlier one left behind.
    async fn run_gate(
        &self,
        tree: &TreeId,
        entries: &[GateEntry],
        code: Code,
        on_failure: OnFailure,
    ) -> Result<(Ran, Litter), Fault> {
        let mut tries = Tries::new(&self.base.gate.known_failures);
        let (mut whole, mut litter) = (None, Litter::default());
        loop {
            let command = |(index, entry): (usize, &GateEntry)| {
                let whole =
                    if on_failure == OnFailure::Stop { entry.run.clone() } else { results::thorough(&entry.run) };
                self.command(entry, results::verbose(&tries.narrowed(index).unwrap_or(whole)))
            };
            let commands = entries.iter().enumerate().map(command).collect();
            let (mut ran, space) = self.run_clean(tree, commands, code, on_failure).await?;
            let pass = ran.take_runs_of(entries);
            if !pass.is_empty() {
                litter.extend(self.work_tree(&space).survey(tree).await?);
            }
            if code == Code::Base && whole.is_none() && !pass.is_empty() {
                let kept = self.keep_caches(&space, &ran.reached).await;
                kept.unwrap_or_else(|error| tracing::warn!("the gate's caches are not kept: {error:#}"));
            }
            let first: &mut Ran =
                whole.get_or_insert_with(|| Ran { runs: std::mem::take(&mut ran.runs), ..Ran::default() });
            first.used_network |= ran.used_network;
            first.reached.extend(ran.reached);
            if !tries.take(pass) {
                first.runs.extend(tries.into_runs());
                return Ok((std::mem::take(first), litter));
            }
        }
    }
}

/// What is wrong, when a run on the untouched base failed for a reason that no change to the code can mend.
pub fn broken_environment(run: &Run) -> Option<Trouble> {
    let remedy = match run.exit {
        Exit::Code(0) => return None,
        Exit::Code(code) => discover::cannot_run(Some(code), &run.output),
        Exit::OutOfMemory => Some("Raise the operator's `sandbox.memory_mb`.".into()),
        Exit::TooManyProcesses => Some("Raise the operator's `sandbox.processes`.".into()),
        Exit::TimedOut if run.phase == Phase::Setup => {
            Some("Make it quicker, or raise the operator's `sandbox.command_timeout`.".into())
        }
        Exit::TimedOut => None,
    };
    let (what, remedy) = match (run.phase, remedy) {
        (Phase::Gate, remedy) => ("The gate command", remedy?),
        (Phase::Setup, remedy) => (
            "The set-up command",
            remedy.unwrap_or_else(|| {
                "Make it pass on a clean checkout, or set `setup` in `.github/agent-build.yml`.".into()
            }),
        ),
        (Phase::Service, remedy) => (
            "The service",
            remedy.unwrap_or_else(|| {
                "Make it start, as a user without privileges, and pass its `ready` check within a minute.".into()
            }),
        ),
    };
    let problem = format!("{what} `{}` {} on the untouched base.", run.command, run.exit);
    Some(Trouble::new(problem, remedy).with_output(&run.output))
}
