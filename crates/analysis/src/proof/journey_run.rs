//! One run of the journey against the running application, and what it says of each step.

use serde::{Deserialize, Serialize};

use crate::gate::results::{Case, CaseResult, Results};
use crate::gate::{Exit, Phase, Run};

const MAX_PATHS_NAMED: usize = 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JourneyRun {
    /// The journey's, or else that of the set-up or service that kept it from running.
    pub run: Run,
    /// Otherwise only its steps count, whatever else fails.
    pub is_whole: bool,
    pub steps: Vec<JourneyStep>,
    /// Of two runs, one failed and one passed. This is the one that passed only if the base flakes alike.
    pub is_flaky: bool,
    /// The tracked files that the run changed: those that make it red, and those that the base's run excuses.
    pub edited: Vec<String>,
    pub rewritten: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JourneyStep {
    pub name: String,
    pub result: StepResult,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepResult {
    Passed,
    Failed,
    /// Skipped, or not among the tests.
    NotRun,
    /// The output does not name its tests, so the exit code stands for the step.
    Unnamed,
}

impl StepResult {
    /// A run that tells less than the same command did `on_base` does not get the benefit of the doubt.
    fn of(step: &str, run: &Run, on_base: Option<&Results>) -> Self {
        let (cases, has_passed) = (&run.tests.cases, |case: &Case| case.verdict == CaseResult::Passed);
        let own = || cases.iter().filter(|case| case.is_step(step));
        let hides_passes = run.passed() && run.tests.passed > 0 && !cases.iter().any(has_passed);
        let tells_less = on_base.is_some_and(|base| {
            base.cases.iter().any(has_passed) || (base.runner.is_some() && !base.is_unread && run.tests_run() == 0)
        });
        // A line that says so is not enough where the run broke down for no reason that it gives.
        let is_sound = run.passed() || (matches!(run.exit, Exit::Code(1..=125)) && run.tests.failed > 0);
        if run.phase != Phase::Gate || run.ran_no_test() {
            Self::NotRun
        } else if own().any(Case::failed) {
            Self::Failed
        } else if own().any(has_passed) {
            if is_sound { Self::Passed } else { Self::Unnamed }
        } else if own().next().is_none() && (cases.is_empty() || hides_passes) && !(tells_less && run.passed()) {
            Self::Unnamed
        } else {
            Self::NotRun
        }
    }
}

impl JourneyRun {
    pub fn new(run: Run, steps: &[String], is_whole: bool, on_base: Option<&Results>) -> Self {
        let steps = steps
            .iter()
            .map(|name| JourneyStep { name: name.clone(), result: StepResult::of(name, &run, on_base) })
            .collect();
        Self { run, is_whole, steps, is_flaky: false, edited: Vec::new(), rewritten: Vec::new() }
    }

    pub fn is_good(&self, result: StepResult) -> bool {
        result == StepResult::Passed || (result == StepResult::Unnamed && self.run.passed())
    }

    pub fn passed(&self) -> bool {
        let hides_failure = self.run.tests.failed > 0 && self.run.excuse.is_none();
        let is_green = self.run.passed() && !self.run.ran_no_test() && !hides_failure;
        let are_steps_good = self.steps.iter().all(|step| self.is_good(step.result));
        (is_green || !self.is_whole) && are_steps_good && self.edited.is_empty()
    }

    pub fn result_of(&self, step: &str) -> Option<StepResult> {
        self.steps.iter().find(|known| known.name == step).map(|step| step.result)
    }

    /// The steps that failed. One that did not run is at fault only where no failure may have kept it from that.
    pub fn culprits(&self) -> Vec<String> {
        let is_at_fault =
            |result: StepResult| result == StepResult::Failed || (result == StepResult::NotRun && self.run.passed());
        self.steps.iter().filter(|step| is_at_fault(step.result)).map(|step| step.name.clone()).collect()
    }

    /// The steps that a run which went well has left out.
    pub fn missing(&self) -> Vec<&String> {
        if self.is_whole && !self.run.passed() {
            return Vec::new();
        }
        self.steps.iter().filter(|step| step.result == StepResult::NotRun).map(|step| &step.name).collect()
    }

    /// What went wrong, in others' words and ours.
    pub fn account(&self) -> String {
        let missing = self.missing().into_iter().map(|step| format!("No test of this name ran: {step}\n"));
        let run = format!("$ {}\n{}\n{}", self.run.command, self.run.account().trim_end(), self.run.result());
        let edited = self.edited.iter().take(MAX_PATHS_NAMED);
        let edited = edited.map(|path| {
            format!("The run changed a tracked file, so it tested another tree than would be pushed: {path}\n")
        });
        let flaky =
            self.is_flaky.then(|| "It passed when it was run again, but the base does not flake in this way.\n".into());
        missing.chain(edited).chain(flaky).chain([run]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::StepResult::{Failed, NotRun, Passed, Unnamed};
    use super::*;
    use crate::gate::results::{Kind, Runner};

    fn journey_run(code: i32, cases: &[(&str, char)], is_whole: bool) -> JourneyRun {
        let case = |(name, mark): &(&str, char)| Case {
            name: (*name).into(),
            file: None,
            verdict: match mark {
                '+' => CaseResult::Passed,
                '-' => CaseResult::Failed { kind: Kind::Assertion, message: String::new() },
                _ => CaseResult::Skipped,
            },
        };
        let count = |wanted| cases.iter().filter(|(_, mark)| *mark == wanted).count() as u32;
        let tests = Results {
            runner: (!cases.is_empty()).then_some(Runner::Tap),
            passed: count('+'),
            failed: count('-'),
            cases: cases.iter().map(case).collect(),
            ..Results::default()
        };
        let run = Run {
            phase: Phase::Gate,
            command: String::new(),
            dir: None,
            exit: Exit::Code(code),
            millis: 0,
            output: String::new(),
            tests,
            excuse: None,
        };
        JourneyRun::new(run, &["Add a note".into()], is_whole, None)
    }

    #[test]
    fn a_step_is_judged_by_its_own_test_and_the_whole_by_everything() {
        for (code, cases, result, as_step, as_whole, is_culprit) in [
            (0, &[("add a note", '+')][..], Passed, true, true, false),
            (1, &[("Add a note", '+'), ("other", '-')], Passed, true, false, false),
            (0, &[("Add a note", '+'), ("other", '-')], Passed, true, false, false),
            (1, &[("notes > Add a note", '-')], Failed, false, false, true),
            (1, &[("Add a note > a", '+'), ("Add a note > b", '-')], Failed, false, false, true),
            (0, &[("Add a note", 's'), ("other", '+')], NotRun, false, false, true),
            (0, &[("Add a note twice", '+')], NotRun, false, false, true),
            (1, &[("other", '-'), ("Add a note", 's')], NotRun, false, false, false),
            (1, &[("Add a note", '+')], Unnamed, false, false, false),
            (0, &[], Unnamed, true, true, false),
            (1, &[], Unnamed, false, false, false),
        ] {
            let (step, whole) = (journey_run(code, cases, false), journey_run(code, cases, true));
            let found = (step.steps[0].result, step.passed(), whole.passed(), !whole.culprits().is_empty());
            assert_eq!(found, (result, as_step, as_whole, is_culprit), "{code} {cases:?}");
        }
    }

    #[test]
    fn a_journey_that_stops_naming_its_tests_has_not_run_them() {
        let (before, silent) = (journey_run(0, &[("opens", '+')], true).run.tests, journey_run(0, &[], true).run);

        assert_eq!(JourneyRun::new(silent, &["Add a note".into()], true, Some(&before)).culprits(), ["Add a note"]);
    }

    #[test]
    fn a_step_is_found_under_the_name_that_any_runner_gives_it() {
        for name in [
            "test_add_a_note",
            "e2e.Notes.test_add_a_note",
            "Notes::test_add_a_note[chromium]",
            "TestAddANote/x",
            "notes.spec.ts › add a note",
        ] {
            assert_eq!(journey_run(0, &[(name, '+')], false).steps[0].result, Passed, "{name}");
        }
    }
}
