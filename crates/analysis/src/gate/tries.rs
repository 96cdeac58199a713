//! A command that fails is run once more, whole, on another clean copy. This keeps the account over those passes.

use super::results::{Case, CaseResult, Kind};
use super::{Allowance, Excuse, Exit, Run};

pub struct Tries<'a> {
    allowance: &'a Allowance<'a>,
    /// How many commands, from the first, may be excused or run again. The rest must simply pass.
    lenient: usize,
    tries: Vec<Try>,
}

struct Try {
    first: Run,
    second: Option<Run>,
}

impl<'a> Tries<'a> {
    pub fn new(allowance: &'a Allowance<'a>, lenient: usize) -> Self {
        Self { allowance, lenient, tries: Vec::new() }
    }

    /// Takes one pass, which starts at the first command. Returns whether another is needed.
    pub fn take(&mut self, pass: Vec<Run>) -> bool {
        let mut is_news = false;
        for (index, mut run) in pass.into_iter().enumerate() {
            let is_lenient = index < self.lenient;
            if is_lenient {
                run.excuse = self.allowance.excuse(&run);
            }
            match self.tries.get_mut(index) {
                None => self.tries.push(Try { first: run, second: None }),
                Some(Try { first, second: second @ None }) if is_lenient && !first.passed() => {
                    first.excuse = makes_good(&run, first).then_some(Excuse::Flaky);
                    *second = Some(run);
                }
                Some(_) => continue,
            }
            is_news = true;
        }
        is_news && self.tries.iter().take(self.lenient).any(|one| one.second.is_none() && may_be_flaky(&one.first))
    }

    /// The first run of each command, and then the second runs, which name only their failures.
    pub fn into_runs(self) -> (Vec<Run>, Vec<Run>) {
        let (firsts, seconds): (Vec<Run>, Vec<Option<Run>>) =
            self.tries.into_iter().map(|one| (one.first, one.second)).unzip();
        let mut seconds: Vec<Run> = seconds.into_iter().flatten().collect();
        seconds.iter_mut().for_each(|run| run.tests.cases.retain(Case::failed));
        (firsts, seconds)
    }
}

/// The tests that failed must have run again.
fn makes_good(second: &Run, first: &Run) -> bool {
    let is_skipped = |failure: &Case| {
        second.tests.cases.iter().any(|case| (&case.name, &case.verdict) == (&failure.name, &CaseResult::Skipped))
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
