//! The failures that block nothing: those that the settings list, and those that the base has too.

use std::collections::HashMap;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::results::{Case, CaseResult, Kind};
use super::{Excuse, Exit, GateRecord, Run};

#[derive(Default)]
pub struct Allowance<'a> {
    pub known_failures: &'a [String],
    /// The base's red runs, each with only the tests that failed alike twice.
    pub on_base: Vec<Run>,
}

impl<'a> Allowance<'a> {
    pub fn known(known_failures: &'a [String]) -> Self {
        Self { known_failures, on_base: Vec::new() }
    }

    /// Why `run` counts as passed, although it failed.
    pub fn excuse(&self, run: &Run) -> Option<Excuse> {
        if run.tests.failed == 0 || !run.is_explained_by_its_tests() {
            return None;
        }
        if run.tests.failures().all(|case| self.is_known(case)) {
            return Some(Excuse::Known);
        }
        let base = self.on_base.iter().find(|base| base.is_same_command(run))?;
        let has_more_to_say = misses_coverage(run) && !misses_coverage(base);
        (self.new_failures(run).is_empty() && !has_more_to_say).then_some(Excuse::OnBase)
    }

    /// The failed tests of `run` that nothing allows.
    pub fn new_failures<'r>(&self, run: &'r Run) -> Vec<&'r Case> {
        let base = self.on_base.iter().find(|base| base.is_same_command(run));
        let mut failures = run.failures_beyond(base);
        failures.retain(|case| !self.is_known(case));
        failures
    }

    fn is_known(&self, case: &Case) -> bool {
        self.known_failures.iter().any(|known| case.answers_to(known))
    }
}

/// Two failures are alike when these are the same.
fn likeness(case: &Case) -> Option<(&str, Option<&str>, Kind)> {
    let CaseResult::Failed { kind, .. } = case.verdict else { return None };
    // A Rust doc test is named after its line, which any edit above it moves.
    let name = case.name.split_once(" (line ").map_or(case.name.as_str(), |(name, _)| name);
    Some((name, case.file.as_deref(), kind))
}

/// A runner refuses too little coverage by the very exit code that a failed test gives.
fn misses_coverage(run: &Run) -> bool {
    static REFUSAL: Pattern = pattern!(r"(?i)coverage.*(?:not reached|not met|does not meet|less than fail-under)");
    REFUSAL.is_match(&run.output)
}

impl Run {
    /// Its failed tests that `other` does not have alike. Tests may share a name, so each of `other`'s answers for one.
    pub fn failures_beyond(&self, other: Option<&Run>) -> Vec<&Case> {
        let mut left: HashMap<_, usize> = HashMap::new();
        for case in other.iter().flat_map(|other| other.tests.failures()) {
            *left.entry(likeness(case)).or_default() += 1;
        }
        let mut beyond = Vec::new();
        for case in self.tests.failures() {
            match left.get_mut(&likeness(case)) {
                Some(count @ 1..) => *count -= 1,
                _ => beyond.push(case),
            }
        }
        beyond
    }

    /// The same run, naming no test but these.
    pub fn with_only(&self, failures: &[&Case]) -> Self {
        let mut run = self.clone();
        run.tests.cases = failures.iter().copied().cloned().collect();
        run.tests.failed = u32::try_from(failures.len()).unwrap_or(u32::MAX);
        run
    }
}

impl GateRecord {
    /// The commands that ran all their tests twice, each with only the tests that failed alike both times.
    pub fn steady_failures(&self) -> Vec<Run> {
        let steady = |first: &Run| {
            let second = self.rerun_of(first)?;
            if !(first.is_explained_by_its_tests() && second.is_explained_by_its_tests()) {
                return None;
            }
            let only_once = first.with_only(&first.failures_beyond(Some(second)));
            let twice = first.failures_beyond(Some(&only_once));
            (!twice.is_empty()).then(|| first.with_only(&twice))
        };
        self.runs.iter().filter_map(steady).collect()
    }
}

/// Whether `samples`, which are runs of one command on the base, show each of `failures` both failing and not.
/// Where no test is named, the command itself must do so.
pub fn is_flaky_in(samples: &[Run], failures: &[&Case]) -> bool {
    if failures.is_empty() {
        let fails_unnamed = |run: &Run| run.exit != Exit::Code(0) && run.tests.failures().next().is_none();
        return samples.iter().any(fails_unnamed) && samples.iter().any(|run| run.exit == Exit::Code(0));
    }
    failures.iter().all(|failure| {
        let fails = |run: &Run| run.tests.failures().any(|case| likeness(case) == likeness(failure));
        let is_whole = |run: &Run| run.exit == Exit::Code(0) || run.is_explained_by_its_tests();
        samples.iter().any(fails) && samples.iter().any(|run| is_whole(run) && !fails(run))
    })
}
