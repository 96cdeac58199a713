//! What a red gate has that the red gate before it had not.

use std::sync::LazyLock;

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
}

/// All that can be compared in the output of a tool that we do not know.
fn complaints(run: &Run) -> usize {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)error|fail|fatal|panic|exception|^\S+:[0-9]+:").expect("a constant pattern is valid")
    });
    run.output.lines().filter(|line| COMPLAINT.is_match(line)).count()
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
    let has_more_problems =
        run.tests.problems.len() > before.tests.problems.len() || (is_unknown && complaints(run) > complaints(before));
    let ends_worse = run.exit != before.exit && !run.is_explained_by_its_tests();
    (news.tests.failures().count() > 0 || has_more_problems || ends_worse).then_some(news)
}
