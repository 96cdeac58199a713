//! How the tests that a change edits or removes fare on its code, as the base has them.

use serde::{Deserialize, Serialize};

use super::weakened::Weakening;
use crate::gate::results::{CaseIndex, CaseResult};
use crate::gate::{Exit, Run};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OldTest {
    /// So its edit hides nothing about this change.
    Passes,
    /// So the change alters what the base promised.
    Fails,
}

pub struct OldTests<'a> {
    on_base: CaseIndex<'a>,
    on_change: CaseIndex<'a>,
    names_tests: bool,
    /// Every command passed, and skipped no test.
    all_pass: bool,
}

impl<'a> OldTests<'a> {
    /// `runs` are the gate's on the change's code with the base's tests. `is_whole` says that none is missing.
    pub fn new(base: &'a [Run], runs: &'a [Run], is_whole: bool) -> Self {
        let is_clean = |run: &Run| run.exit == Exit::Code(0) && run.tests.failed == 0 && run.tests.skipped == 0;
        Self {
            on_base: CaseIndex::new(base),
            on_change: CaseIndex::new(runs),
            names_tests: runs.iter().any(|run| !run.tests.cases.is_empty()),
            all_pass: is_whole && runs.iter().all(is_clean),
        }
    }

    /// `is_test` is false of a helper or of data, which any test may use.
    pub fn judge(&self, Weakening { path, subject, .. }: &Weakening, is_test: bool) -> Option<OldTest> {
        if !is_test || !self.names_tests {
            return self.all_pass.then_some(OldTest::Passes);
        }
        let has_failure = |verdicts: &[&CaseResult]| verdicts.iter().any(|it| matches!(it, CaseResult::Failed { .. }));
        match self.on_change.verdicts(path, subject) {
            now if has_failure(&now) => (!has_failure(&self.on_base.verdicts(path, subject))).then_some(OldTest::Fails),
            now => now.contains(&&CaseResult::Passed).then_some(OldTest::Passes),
        }
    }
}
