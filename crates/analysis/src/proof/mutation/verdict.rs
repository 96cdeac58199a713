//! What a run of the tests on a mutant shows, held against a run without one.

use std::collections::BTreeSet;
use std::time::Duration;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::test_commands::TestPlan;
use crate::environment::ScriptStep;
use crate::gate::results::{CaseResult, Kind};
use crate::gate::{Exit, GateRecord, Run};

/// A mutant hangs once a step has taken this, and three times what all take without one, for each worker.
const LEAST_PATIENCE: Duration = Duration::from_secs(5);
/// From here on, a shell's exit code tells of a signal.
const KILLED: i32 = 128;

/// For the compilers, and the limits on coverage, whose output is not read otherwise.
static BUILD_ERROR: Pattern = pattern!(
    r"(?mx) (?:^|:\ )(?:fatal\ )?error: | ^\[error\] | error\ [A-Z]+\d+ | undefined\ reference
          | (?i: compil(?:e|ation)\ ?(?:error|failed) | syntax\ ?error | coverage.*(?:threshold|below|not\ met) )"
);

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// By these tests, or by this command where none is named.
    Caught(BTreeSet<String>),
    Survived,
    /// It does not build or load, or nobody can tell why it was refused.
    Void,
}

/// The runs of a plan with no mutant in place.
pub struct Control {
    pub plan: TestPlan,
    pub took: Duration,
    runs: Vec<Run>,
    /// The tests that fail here or in the gate, whose failure says nothing.
    red: BTreeSet<String>,
}

impl Control {
    /// `runs` are those of the plan's steps. The error is one that failed as it does not in `gate`.
    pub fn new(mut plan: TestPlan, mut runs: Vec<Run>, gate: &GateRecord) -> Result<Self, Option<Box<Run>>> {
        let took = Duration::from_millis(runs.iter().map(|run| run.millis).sum());
        if let Some(at) = plan.likeliest
            && let Some([part, whole, ..]) = runs.get(at..)
            && (part.exit != Exit::Code(0) || part.tests.passed == 0 || part.millis * 2 > whole.millis)
        {
            plan.steps.remove(at);
            runs.remove(at);
        }
        let is_sound =
            |run: &Run| run.exit == Exit::Code(0) || !plan.stops_early && run.tests.failed > 0 && run.tests.passed > 0;
        if let Some(at) = runs.iter().position(|run| !is_sound(run)) {
            return Err(Some(runs.swap_remove(at).into()));
        }
        // Beside steps that test, one that is not known to may be a build or a formatter.
        let tests: Vec<bool> =
            plan.steps.iter().zip(&runs).map(|(step, run)| step.is_test || run.tests.passed > 0).collect();
        for (step, is_test) in plan.steps.iter_mut().zip(&tests) {
            step.only_builds |= !is_test && tests.contains(&true);
        }
        let failures = runs.iter().chain(gate.all_runs()).chain(&gate.reruns).flat_map(|run| run.tests.failures());
        let mut red: BTreeSet<String> = failures.map(ToString::to_string).collect();
        red.extend(gate.flaky_tests());
        if runs.len() == plan.steps.len() { Ok(Self { plan, took, runs, red }) } else { Err(None) }
    }

    pub fn patience(&self, workers: usize) -> Duration {
        LEAST_PATIENCE + self.took.mul_f64(3.0 * workers as f64)
    }

    pub fn judge(&self, runs: &[Run]) -> Verdict {
        let each = self.plan.steps.iter().zip(&self.runs).zip(runs);
        let mut verdicts = each.map(|((step, before), after)| self.judge_step(step, before, after));
        match verdicts.find(|verdict| *verdict != Verdict::Survived) {
            Some(verdict) => verdict,
            None if runs.len() == self.runs.len() => Verdict::Survived,
            None => Verdict::Void,
        }
    }

    fn judge_step(&self, step: &ScriptStep, before: &Run, after: &Run) -> Verdict {
        if step.only_builds {
            return if after.exit == Exit::Code(0) { Verdict::Survived } else { Verdict::Void };
        }
        let by_command = || Verdict::Caught([step.run.clone()].into());
        let (had, has) = (&before.tests, &after.tests);
        let failures: Vec<_> = has.failures().filter(|case| !self.red.contains(&case.to_string())).collect();
        let is_catch =
            |verdict: &CaseResult| matches!(verdict, CaseResult::Failed { kind, .. } if is_at_run_time(*kind));
        let catchers: BTreeSet<String> =
            failures.iter().filter(|it| is_catch(&it.verdict)).map(ToString::to_string).collect();
        let problems: Vec<_> =
            has.problems.iter().filter(|it| had.problems.iter().all(|old| old.place != it.place)).collect();
        let does_not_build = problems.iter().any(|problem| !is_at_run_time(problem.kind))
            || has.passed == 0 && BUILD_ERROR.is_match(&after.output) && !BUILD_ERROR.is_match(&before.output);
        match after.exit {
            _ if does_not_build => Verdict::Void,
            _ if !catchers.is_empty() => Verdict::Caught(catchers),
            _ if !failures.is_empty() => Verdict::Void,
            Exit::TimedOut | Exit::OutOfMemory | Exit::OutOfDisk | Exit::TooManyProcesses => {
                Verdict::Caught([format!("{} {}", step.run, after.exit)].into())
            }
            Exit::Code(0) if after.failures_told() > before.failures_told().max(Some(0)) => by_command(),
            // It is part of what starts the tests, and has kept them all from running.
            Exit::Code(0) if before.tests_run() > 0 && after.tests_run() == 0 => Verdict::Void,
            Exit::Code(0) => Verdict::Survived,
            _ if !problems.is_empty() => by_command(),
            // The tests passed, and a linter or a limit on coverage has refused it.
            _ if had.passed > 0 && has.passed >= had.passed => Verdict::Survived,
            // A red test may have kept others from running.
            _ if before.exit != Exit::Code(0) || has.failures().next().is_some() => Verdict::Void,
            Exit::Code(KILLED..) => by_command(),
            _ if after.tests_run() > 0 => by_command(),
            _ if had.passed > 0 || step.also_lints => Verdict::Void,
            _ => by_command(),
        }
    }
}

fn is_at_run_time(kind: Kind) -> bool {
    matches!(kind, Kind::Assertion | Kind::Crash | Kind::Timeout)
}
