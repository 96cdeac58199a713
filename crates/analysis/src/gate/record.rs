use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::TreeId;
use serde::{Deserialize, Serialize};

use super::results::Case;
use super::{Excuse, Litter, Phase, Run};
use crate::environment::Toolchain;

/// One run of the gate on one tree.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GateRecord {
    pub tree: TreeId,
    pub passed: bool,
    pub runs: Vec<Run>,
    /// The runs of the commands that agents named for the criteria.
    pub tests: Vec<Run>,
    /// Commands that their path filter left out.
    pub filtered: Vec<String>,
    /// Tracked files that the run changed, although the base's run did not.
    pub edited: Vec<String>,
    /// What set-up and the gate leave behind. Beyond the base: only the tracked files that they rewrite there too.
    pub litter: Litter,
    pub hosts: BTreeSet<String>,
    /// Only on the base. It has no part in `passed`.
    pub journey: Option<Run>,
    /// The tracked files that this run of the journey changed, with the blob that each became.
    pub journey_edited: BTreeMap<String, String>,
    /// The second run of each command that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reruns: Vec<Run>,
    /// Runs that show a failure which the gate's exit code hides, and did not hide on the base.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub swallowed: Vec<Run>,
    /// Only on the base: the tests that fail there, and block no change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inherited: Vec<String>,
    /// Only on the base: the failed runs of checks that the gate must do without. Such a record is no baseline.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<Run>,
    #[serde(default, skip_serializing_if = "Toolchain::is_empty")]
    pub toolchain: Toolchain,
}

impl GateRecord {
    /// Red until it is judged.
    pub fn new(tree: TreeId, runs: Vec<Run>) -> Self {
        Self {
            tree,
            passed: false,
            runs,
            tests: Vec::new(),
            filtered: Vec::new(),
            edited: Vec::new(),
            litter: Litter::default(),
            hosts: BTreeSet::new(),
            journey: None,
            journey_edited: BTreeMap::new(),
            reruns: Vec::new(),
            swallowed: Vec::new(),
            inherited: Vec::new(),
            left_out: Vec::new(),
            toolchain: Toolchain::default(),
        }
    }

    pub fn rerun_of(&self, run: &Run) -> Option<&Run> {
        self.reruns.iter().find(|second| second.is_same_command(run))
    }

    /// Whether `run` is red although it passed when it was run again.
    pub fn is_new_flake(&self, run: &Run) -> bool {
        !run.passed() && self.rerun_of(run).is_some_and(Run::passed)
    }

    /// The tests that fail and were let through. A gate that has any is never called green.
    pub fn tolerated(&self) -> Vec<&Case> {
        let deciding = |run| match self.rerun_of(run) {
            _ if run.excuse != Some(Excuse::Flaky) => Some(run),
            second => second,
        };
        self.runs.iter().filter(|run| run.passed()).filter_map(deciding).flat_map(|run| run.tests.failures()).collect()
    }

    /// Asked of the base's record: whether `run` fails only in tests that block no change.
    pub fn inherits(&self, run: &Run) -> bool {
        run.tests.failures().any(|case| self.inherited.contains(&case.to_string()))
    }

    pub fn has_base_failures(&self) -> bool {
        self.runs.iter().chain(&self.reruns).any(|run| run.excuse == Some(Excuse::OnBase))
    }

    pub fn all_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().chain(&self.tests)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Run> {
        let proves_nothing =
            |run: &&Run| !run.passed() || run.ran_no_test() || (run.tests.failed > 0 && run.excuse.is_none());
        self.runs
            .iter()
            .filter(|run| !run.passed())
            .chain(&self.swallowed)
            .chain(self.tests.iter().filter(proves_nothing))
    }

    /// By the gate's own commands. `None` when none of them showed a runner that we know.
    pub fn tests_run(&self) -> Option<u64> {
        let known =
            self.runs.iter().filter(|run| run.tests.runner.is_some() && (!run.tests.is_unread || run.ran_no_test()));
        known.map(Run::tests_run).reduce(|all, more| all + more)
    }

    /// Where no test is known by name, its command stands for it.
    pub fn flaky_tests(&self) -> BTreeSet<String> {
        let names = |run: &Run| match run.tests.failures().map(ToString::to_string).collect::<Vec<_>>() {
            names if names.is_empty() => vec![run.command.clone()],
            names => names,
        };
        self.all_runs().filter(|run| run.excuse == Some(Excuse::Flaky)).flat_map(names).collect()
    }

    /// Asked of the base's record. Where its journey could not start, as on a red base, nobody knows what that leaves.
    pub fn excuses_journeys_edit(&self, path: &str) -> bool {
        self.journey_edited.contains_key(path) || self.journey.as_ref().is_some_and(|run| run.phase != Phase::Gate)
    }

    pub fn millis(&self) -> u64 {
        self.runs.iter().map(|run| run.millis).sum()
    }
}
