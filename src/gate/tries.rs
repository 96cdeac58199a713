//! A command that fails is run once more, on another clean copy. This keeps the account over those passes.

use super::results::{self, Case, Kind, Verdict};
use super::{Excuse, Exit, Run};

pub struct Tries<'a> {
    known_failures: &'a [String],
    /// The first run of each command so far, and whether it has had its second.
    runs: Vec<(Run, bool)>,
}

impl<'a> Tries<'a> {
    pub fn new(known_failures: &'a [String]) -> Self {
        Self { known_failures, runs: Vec::new() }
    }

    /// The command at `index` for its failed tests alone, if it has failed and its runner allows that.
    pub fn narrowed(&self, index: usize) -> Option<String> {
        let (run, _) = self.runs.get(index).filter(|(run, _)| run.exit != Exit::Code(0))?;
        results::only_failed(&run.command, &run.tests)
    }

    /// Takes one pass, which starts at the first command. Returns whether another is needed.
    pub fn take(&mut self, pass: Vec<Run>) -> bool {
        let mut is_news = false;
        for (index, mut run) in pass.into_iter().enumerate() {
            run.excuse = self.fails_as_known(&run).then_some(Excuse::Known);
            match self.runs.get_mut(index) {
                None => self.runs.push((run, false)),
                Some((first, retried @ false)) if !first.passed() => {
                    *retried = true;
                    first.excuse = makes_good(&run, first).then_some(Excuse::Flaky);
                }
                Some(_) => continue,
            }
            is_news = true;
        }
        is_news && self.runs.iter().any(|(run, retried)| !retried && may_be_flaky(run))
    }

    pub fn into_runs(self) -> Vec<Run> {
        self.runs.into_iter().map(|(run, _)| run).collect()
    }

    fn fails_as_known(&self, run: &Run) -> bool {
        run.tests.failed > 0
            && run.is_explained_by_its_tests()
            && run.tests.failures().all(|case| self.known_failures.iter().any(|known| case.answers_to(known)))
    }
}

/// The tests that failed must have run again: a selection that misses them passes too.
fn makes_good(second: &Run, first: &Run) -> bool {
    let is_skipped = |failure: &Case| {
        second.tests.cases.iter().any(|case| (&case.name, &case.verdict) == (&failure.name, &Verdict::Skipped))
    };
    second.passed()
        && !second.ran_no_test()
        && second.tests_run() >= first.tests.failed.into()
        && !first.tests.failures().any(is_skipped)
}

/// A compiler says the same twice, and a missing program or a limit stays as it is.
fn may_be_flaky(run: &Run) -> bool {
    let is_static = |kind| matches!(kind, Kind::Syntax | Kind::Compile | Kind::Type);
    let did_not_build = run.tests.failed == 0 && run.kinds().next().is_some() && run.kinds().all(is_static);
    matches!(run.exit, Exit::Code(_) | Exit::TimedOut)
        && !(run.passed() || run.could_not_start() || run.ran_no_test() || did_not_build)
}

#[cfg(test)]
mod tests;
