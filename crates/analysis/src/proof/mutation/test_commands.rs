//! Which of the gate's commands decide whether a mutant is caught.

use std::collections::BTreeSet;

use agent_build_core::text::file_name;

use crate::environment::{Files, ScriptStep, rebuilding, steps};
use crate::gate::results::Runner;
use crate::gate::{Exit, Gate, GateRecord, Phase, Run, results};
use crate::proof::sources::paths::Language;
use crate::proof::sources::{is_collected, is_test_file};
use crate::proof::untested::may_test;

/// Quicker tests are not worth a start of their runner for the likeliest alone.
const SLOW_MILLIS: u64 = 2_000;
const MAX_LIKELY_FILES: usize = 10;

pub struct Project<'a> {
    pub gate: &'a Gate,
    /// The green run on the tree.
    pub record: &'a GateRecord,
    pub files: &'a Files,
    pub setup: &'a [String],
    /// All that the change touches.
    pub changed: &'a [String],
}

/// What is run on each mutant, in order.
#[derive(Debug, Clone, PartialEq)]
pub struct TestPlan {
    pub steps: Vec<ScriptStep>,
    /// Where no test is red, the first failure decides.
    pub stops_early: bool,
    /// The step that only runs a part of the next one.
    pub(super) likeliest: Option<usize>,
}

impl Project<'_> {
    /// The plans that may run the file at `path`, the quickest first. Tests may load only what has
    /// been built from it, and a package script's parts may need its manager's variables.
    pub fn plans(&self, path: &str) -> Vec<TestPlan> {
        // A mutant survives only if it passes them all. The tests of other languages are just the least likely to catch it.
        let mut all = self.runs();
        all.sort_by_key(|run| is_for_another_language(run, path));
        let (split, builds) = (self.plan(&all, true), self.builds());
        let built = (!builds.is_empty()).then(|| TestPlan { steps: [builds, split.steps.clone()].concat(), ..split });
        let mut plans: Vec<TestPlan> = [split, self.plan(&all, false)].into_iter().chain(built).collect();
        plans.dedup();
        plans.retain(|plan| plan.steps.iter().any(|step| !step.only_builds));
        plans
    }

    /// How long the gate's tests took.
    pub fn millis(&self) -> u64 {
        self.runs().iter().map(|run| run.millis).sum()
    }

    /// `plan` with a step before its first tests, which runs only those that are likeliest to notice a change to `paths`.
    pub fn with_likeliest_first(&self, plan: &TestPlan, paths: &[&str]) -> Option<TestPlan> {
        let at = plan.steps.iter().position(|step| !step.only_builds)?;
        if !plan.stops_early || self.millis() < SLOW_MILLIS {
            return None;
        }
        let stem = |path: &str| file_name(path).split('.').next().unwrap_or_default().trim_matches('_').to_owned();
        let stems: BTreeSet<String> = paths.iter().map(|path| stem(path)).collect();
        let is_namesake =
            |test: &&String| stems.contains(stem(test).trim_start_matches("test_").trim_end_matches("_test"));
        let tests = self.changed.iter().filter(|path| self.files.paths.contains(*path));
        let tests = tests.chain(self.files.paths.iter().filter(is_namesake));
        let tests = tests.filter(|test| is_test_file(test) && is_collected(test) && Language::of(test).is_some());
        // A runner that is given a file would run it although the gate does not.
        let ran: BTreeSet<&str> =
            self.runs().iter().flat_map(|run| &run.tests.cases).filter_map(|case| case.file.as_deref()).collect();
        let has_run = |test: &&str| match test.strip_suffix("_test.go") {
            Some(test) => {
                test.rsplit_once('/').is_none_or(|(folder, _)| ran.iter().any(|package| package.ends_with(folder)))
            }
            None => ran.contains(test),
        };
        let folder = plan.steps[at].dir.as_ref().map(|dir| format!("{dir}/")).unwrap_or_default();
        let tests: BTreeSet<&str> =
            tests.filter_map(|test| test.strip_prefix(&folder)).filter(has_run).take(MAX_LIKELY_FILES).collect();
        let run = results::only_files(&plan.steps[at].run, &Vec::from_iter(tests))?;
        let mut plan = TestPlan { likeliest: Some(at), ..plan.clone() };
        plan.steps.insert(at, ScriptStep { run, ..plan.steps[at].clone() });
        Some(plan)
    }

    fn runs(&self) -> Vec<&Run> {
        self.record.runs.iter().filter(|run| run.phase == Phase::Gate && may_test(self.gate, run)).collect()
    }

    /// The set-up, and the gate's type checkers that also write code, as `tsc` does.
    fn builds(&self) -> Vec<ScriptStep> {
        let setup = self.setup.iter().map(|run| ScriptStep {
            run: rebuilding(run),
            dir: None,
            is_test: false,
            only_builds: true,
            also_lints: false,
        });
        let checkers = self.record.runs.iter().filter(|run| run.phase == Phase::Gate && !may_test(self.gate, run));
        let compilers = checkers.flat_map(|run| steps(&run.command, run.dir.as_deref(), self.files));
        setup.chain(compilers.filter(|step| step.only_builds)).collect()
    }

    fn plan(&self, runs: &[&Run], splits: bool) -> TestPlan {
        let stops_early = runs.iter().all(|run| run.exit == Exit::Code(0) && run.tests.failed == 0);
        let of_run = |run: &&Run| {
            let (dir, whole) =
                (run.dir.as_deref(), || vec![ScriptStep::new(&run.command, run.dir.as_deref(), self.files)]);
            let unmeasured = |step: ScriptStep| ScriptStep { run: results::unmeasured(&step.run, &run.output), ..step };
            if splits { steps(&run.command, dir, self.files).into_iter().map(unmeasured).collect() } else { whole() }
        };
        let adapted = |step: ScriptStep| {
            let run = if stops_early { results::hasty(&step.run) } else { results::thorough(&step.run) };
            ScriptStep { run: results::verbose(&run), ..step }
        };
        TestPlan { steps: runs.iter().flat_map(of_run).map(adapted).collect(), stops_early, likeliest: None }
    }
}

fn is_for_another_language(run: &Run, path: &str) -> bool {
    use Runner::*;
    let tested = match run.tests.runner {
        Some(Cargo | Nextest) => Language::Rust,
        Some(Pytest | Unittest) => Language::Python,
        Some(Go) => Language::Go,
        Some(Node | Jest | Vitest | Mocha) => Language::Script,
        Some(Tap | Junit) | None => return false,
    };
    // Any language may have an extension in C.
    Language::of(path).is_some_and(|language| language != tested && language != Language::C)
}
