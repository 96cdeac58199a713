//! How the tests that a change edits or removes fare on its code, as the base has them.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::weakened::Weakening;
use crate::gate::results::{CaseIndex, CaseResult};
use crate::gate::{Exit, Run};

/// The tests of one file that had one name on the base.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Namesakes {
    pub count: usize,
    /// Only a type checker can refuse such an assertion, so a runner's pass says nothing of it.
    pub assert_types: bool,
}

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
    /// The folders of the tests that ran, with those above them. Empty unless all ran and passed.
    green_folders: HashSet<&'a Path>,
}

impl<'a> OldTests<'a> {
    /// `runs` are the gate's on the change's code with the base's tests. `is_whole` says that none is missing.
    pub fn new(base: &'a [Run], runs: &'a [Run], is_whole: bool) -> Self {
        let is_clean = |run: &Run| run.exit == Exit::Code(0) && run.tests.failed == 0 && run.tests.skipped == 0;
        let green = if is_whole && runs.iter().all(is_clean) { runs } else { &[] };
        let files = green.iter().flat_map(|run| &run.tests.cases).filter_map(|case| case.file.as_deref());
        Self {
            on_base: CaseIndex::new(base),
            on_change: CaseIndex::new(runs),
            green_folders: files.flat_map(|file| Path::new(file).ancestors().skip(1)).collect(),
        }
    }

    /// Without `namesakes` of its subject it is about a helper or data, which any test near it may use.
    pub fn judge(&self, Weakening { path, subject, .. }: &Weakening, namesakes: Option<Namesakes>) -> Option<OldTest> {
        let Some(namesakes) = namesakes else {
            return self.green_folders.contains(Path::new(path).parent()?).then_some(OldTest::Passes);
        };
        // A title with holes may fit other tests' results.
        if subject.contains(['%', '$']) {
            return None;
        }
        let all_pass = |all: &[&CaseResult]| !all.is_empty() && all.iter().all(|it| **it == CaseResult::Passed);
        let now = self.on_change.verdicts(path, subject);
        let failures = now.iter().filter(|verdict| matches!(verdict, CaseResult::Failed { .. })).count();
        // A runner's results do not tell namesakes apart.
        if failures > 0 && (namesakes.count == 1 || failures == now.len()) {
            return all_pass(&self.on_base.verdicts(path, subject)).then_some(OldTest::Fails);
        }
        (all_pass(&now) && now.len() >= namesakes.count && !namesakes.assert_types).then_some(OldTest::Passes)
    }
}
