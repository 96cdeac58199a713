//! What another version must do, to count as the real one's equal.

use std::collections::BTreeSet;

use crate::gate::Run;
use crate::gate::results::{Case, CaseResult, Results};
use crate::proof::sources::is_test_file;

/// The runs of one test command.
pub struct Standard {
    /// On the real commit.
    pub after: Run,
    /// On the parent's code, with the commit's tests.
    pub before: Run,
    /// On the parent as it is.
    pub on_parent: Results,
}

impl Standard {
    /// Whether the commit's tests tell its code from the parent's.
    pub fn is_red_before(&self) -> bool {
        !self.fails_no_more(&self.before)
    }

    /// An exit code alone would not do, since a version can keep tests from running.
    pub fn is_met_by(&self, run: &Run) -> bool {
        self.fails_no_more(run)
            && self.must_be_seen().is_subset(&passes(run))
            && run.tests.passed >= self.after.tests.passed.min(self.on_parent.passed)
    }

    /// The tests that the commit turns green. Where they did not even load before, those are all its new ones.
    fn must_be_seen(&self) -> BTreeSet<String> {
        let names = |results: &Results| results.cases.iter().map(Case::to_string).collect::<BTreeSet<_>>();
        let (failed, tried, old) = (failures(&self.before), names(&self.before.tests), names(&self.on_parent));
        let is_turned = |name: &String| failed.contains(name) || !(tried.contains(name) || old.contains(name));
        let passed =
            self.after.tests.cases.iter().filter(|case| case.verdict == CaseResult::Passed && !is_doc_test(case));
        passed.map(Case::to_string).filter(is_turned).collect()
    }

    fn fails_no_more(&self, run: &Run) -> bool {
        let has_only_named_failures = run.passed() || (run.tests.failed > 0 && run.is_explained_by_its_tests());
        has_only_named_failures && failures(run).is_subset(&failures(&self.after))
    }
}

/// It is in the commit's code, so no other version has it.
fn is_doc_test(case: &Case) -> bool {
    case.name.contains("(line ") || case.file.as_ref().is_some_and(|file| file.ends_with(".py") && !is_test_file(file))
}

fn failures(run: &Run) -> BTreeSet<String> {
    run.tests.failures().map(Case::to_string).collect()
}

fn passes(run: &Run) -> BTreeSet<String> {
    run.tests.cases.iter().filter(|case| case.verdict == CaseResult::Passed).map(Case::to_string).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::{Exit, Phase};

    fn run(code: i32, passed: &[&str]) -> Run {
        let case = |name: &&str| Case { name: (*name).into(), file: None, verdict: CaseResult::Passed };
        let tests =
            Results { passed: passed.len() as u32, cases: passed.iter().map(case).collect(), ..Results::default() };
        let (command, output) = (String::new(), String::new());
        Run { phase: Phase::Gate, command, dir: None, exit: Exit::Code(code), millis: 0, output, tests, excuse: None }
    }

    #[test]
    fn a_new_test_that_did_not_load_before_must_be_seen_to_pass_unless_it_is_in_the_docs() {
        let after = run(0, &["old", "new", "src/lib.rs - two (line 3)"]);
        let standard = Standard { after, before: run(101, &[]), on_parent: run(0, &["old"]).tests };

        assert!(standard.is_red_before());
        assert!(standard.is_met_by(&run(0, &["old", "new"])));
        assert!(!standard.is_met_by(&run(0, &["old", "its own"])));
        assert!(!standard.is_met_by(&run(1, &["old", "new"])));
    }
}
