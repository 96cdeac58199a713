//! What a red gate has that the red gate before it had not.

use std::sync::LazyLock;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, regex};
use regex::Regex;

use super::results::Case;
use super::{GateRecord, Phase, Run};

impl GateRecord {
    /// Only the failures that are new. `earlier` records are looked at in turn for each command.
    pub fn beyond(&self, earlier: &[&GateRecord]) -> Self {
        let before = |run: &Run| earlier.iter().flat_map(|record| &record.runs).find(|old| old.is_same_command(run));
        let runs = self.runs.iter().filter(|run| !run.passed()).filter_map(|run| worse(run, before(run)));
        let mut record = Self { runs: runs.collect(), ..self.clone() };
        record.passed = record.edited.is_empty() && record.failures().count() == 0;
        record
    }

    /// A command that fails just as it does on the `base`, while every test that was named for the change passes.
    /// The change is then not about that failure, and repairs would not be either.
    pub fn failure_from(&self, base: &GateRecord) -> Option<&Run> {
        if !self.tests.iter().all(Run::passed) {
            return None;
        }
        let is_as_on_base =
            |run: &&Run| base.runs.iter().any(|old| !old.passed() && old.is_same_command(run) && fails_alike(old, run));
        self.runs.iter().filter(|run| !run.passed() && !self.is_new_flake(run)).find(is_as_on_base)
    }
}

impl Run {
    /// The failures that a runner which we do not know says it had, as in `Tests failed: 2` or `5 passed, 2 failed`.
    pub fn failures_told(&self) -> Option<u64> {
        // The first form has the say, since `Passed: 5 Failed: 0` fits the second too.
        static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [r"(?i)\bfail(?:ed|ures)[:=] *([0-9]+)\b", r"(?i)\b([0-9]+) (?:tests? )?fail(?:ed|ures?)\b"].map(regex)
        });
        if self.tests.runner.is_some() {
            return None;
        }
        FORMS.iter().find_map(|form| form.captures_iter(&self.output).last())?[1].parse().ok()
    }
}

/// Tests are compared by name. In all else, times, counts and line numbers may differ.
fn fails_alike(one: &Run, other: &Run) -> bool {
    let rest = |run: &Run| {
        let problems = run.tests.problems.iter();
        let mut lines: Vec<String> = problems.map(|problem| format!("{:?} {}", problem.place, problem.kind)).collect();
        if run.tests.failures().next().is_none() && lines.is_empty() {
            lines.extend(complaints(run).map(String::from));
            if lines.is_empty() {
                lines.push(run.gist());
            }
        }
        lines.iter_mut().for_each(|line| line.retain(|c| !c.is_ascii_digit()));
        lines.sort();
        lines
    };
    let has_same_tests = one.failures_beyond(Some(other)).is_empty() && other.failures_beyond(Some(one)).is_empty();
    one.exit == other.exit && has_same_tests && rest(one) == rest(other)
}

/// All that can be compared in the output of a tool that we do not know.
fn complaints(run: &Run) -> impl Iterator<Item = &str> {
    static COMPLAINT: Pattern = pattern!(r"(?i)error|fail|fatal|panic|exception|^\S+:[0-9]+:");
    run.output.lines().filter(|line| COMPLAINT.is_match(line))
}

/// `run` without the failed tests that are no news. `None` when nothing in it is.
fn worse(run: &Run, before: Option<&Run>) -> Option<Run> {
    let Some(before) = before.filter(|before| !before.passed() && run.phase == Phase::Gate) else {
        return Some(run.clone());
    };
    let is_same = |one: &Case, other: &Case| (&one.name, &one.file) == (&other.name, &other.file);
    let is_new = |case: &Case| match before.tests.cases.iter().find(|old| is_same(old, case)) {
        Some(old) => !old.failed(),
        // Where not all tests ran before, this one may have been among the rest.
        None => before.is_explained_by_its_tests(),
    };
    let mut news = run.clone();
    news.tests.cases.retain(|case| !case.failed() || is_new(case));
    let is_unknown = run.tests.cases.is_empty() && run.tests.problems.is_empty();
    let has_more_problems = run.tests.problems.len() > before.tests.problems.len()
        || (is_unknown && complaints(run).count() > complaints(before).count());
    let ends_worse = run.exit != before.exit && !run.is_explained_by_its_tests();
    (news.tests.failures().count() > 0 || has_more_problems || ends_worse).then_some(news)
}
