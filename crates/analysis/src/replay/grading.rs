//! What another version must do, to count as the real one's equal.

use std::collections::BTreeSet;

use crate::gate::Run;
use crate::gate::results::{Case, CaseResult};

/// The runs of one test command.
pub struct Standard {
    /// On the real commit.
    pub after: Run,
    /// On the parent's code, with the commit's tests.
    pub before: Run,
    /// How many tests pass on the parent as it is.
    pub passed_on_parent: u32,
}

impl Standard {
    /// Whether the commit's tests tell its code from the parent's.
    pub fn is_red_before(&self) -> bool {
        !self.fails_no_more(&self.before)
    }

    /// An exit code alone would not do, since a version can keep tests from running.
    pub fn is_met_by(&self, run: &Run) -> bool {
        let (failed_before, passed_after) = (failures(&self.before), passes(&self.after));
        let passed = passes(run);
        self.fails_no_more(run)
            && failed_before.intersection(&passed_after).all(|name| passed.contains(name))
            && run.tests.passed >= self.after.tests.passed.min(self.passed_on_parent)
    }

    fn fails_no_more(&self, run: &Run) -> bool {
        let has_only_named_failures = run.passed() || (run.tests.failed > 0 && run.is_explained_by_its_tests());
        has_only_named_failures && failures(run).is_subset(&failures(&self.after))
    }
}

fn failures(run: &Run) -> BTreeSet<String> {
    run.tests.failures().map(Case::to_string).collect()
}

fn passes(run: &Run) -> BTreeSet<String> {
    run.tests.cases.iter().filter(|case| case.verdict == CaseResult::Passed).map(Case::to_string).collect()
}
