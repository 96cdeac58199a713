//! Gathers what the formats find, within the limits.

use std::collections::HashMap;

use super::message::cut;
use super::{
    Case, CaseResult, MAX_CASES, MAX_FAILURES, MAX_MESSAGES, MAX_NAME_BYTES, Problem, Results, Runner, Unlisted,
};

#[derive(Default, Clone, Copy, PartialEq)]
pub struct Counts {
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
}

impl Counts {
    /// Reads a summary such as `1 failed, 2 passed`, given the words for passed, failed and skipped.
    pub fn read(summary: &str, passed: &[&str], failed: &[&str], skipped: &[&str]) -> Self {
        let words: Vec<&str> = summary.split([' ', ',', ';']).filter(|word| !word.is_empty()).collect();
        let sum = |labels: &[&str]| {
            let pairs = words.iter().zip(words.iter().skip(1)).filter(|(_, label)| labels.contains(label));
            pairs.filter_map(|(number, _)| number.parse().ok()).fold(0, u32::saturating_add)
        };
        Self { passed: sum(passed), failed: sum(failed), skipped: sum(skipped) }
    }

    pub fn total(self) -> u32 {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }

    fn of(&mut self, verdict: &CaseResult) -> &mut u32 {
        match verdict {
            CaseResult::Passed => &mut self.passed,
            CaseResult::Skipped => &mut self.skipped,
            CaseResult::Failed { .. } => &mut self.failed,
        }
    }

    fn count(&mut self, verdict: &CaseResult) {
        *self.of(verdict) = self.of(verdict).saturating_add(1);
    }
}

/// The tests of one run of one runner or test binary.
#[derive(Default)]
pub struct Batch {
    pub cases: Vec<Case>,
    pub counts: Counts,
    places: HashMap<(Option<String>, String), usize>,
    room: Room,
    unlisted: Option<Unlisted>,
}

#[derive(Default)]
struct Room {
    failures: usize,
    others: usize,
}

impl Room {
    fn take(&mut self, verdict: &CaseResult) -> bool {
        let (used, limit) = match verdict {
            CaseResult::Failed { .. } => (&mut self.failures, MAX_FAILURES),
            _ => (&mut self.others, MAX_CASES),
        };
        *used += 1;
        *used <= limit
    }
}

fn key(file: Option<&str>, name: &str) -> (Option<String>, String) {
    (file.map(|file| cut(file, MAX_NAME_BYTES).into()), cut(name, MAX_NAME_BYTES).into())
}

impl Batch {
    /// For a runner that tells of each test once, so that a name seen again is another test.
    pub fn add(&mut self, file: Option<&str>, name: &str, verdict: CaseResult) {
        self.counts.count(&verdict);
        if self.room.take(&verdict) {
            let (file, name) = key(file, name);
            self.places.insert((file.clone(), name.clone()), self.cases.len());
            self.cases.push(Case { name, file, verdict });
        } else if verdict == CaseResult::Passed {
            self.unlisted.get_or_insert_default().add(name);
        }
    }

    /// For a runner that may tell of a test again. A failure stands, with the first message given for it.
    pub fn note(&mut self, file: Option<&str>, name: &str, verdict: CaseResult) {
        let known = self.places.get(&key(file, name)).and_then(|&at| self.cases.get(at));
        let stands = known.is_some_and(|known| match (&known.verdict, &verdict) {
            (CaseResult::Failed { message, .. }, CaseResult::Failed { .. }) => !message.is_empty(),
            (_, CaseResult::Failed { .. }) => false,
            _ => true,
        });
        if !stands {
            self.replace(file, name, verdict);
        }
    }

    pub fn replace(&mut self, file: Option<&str>, name: &str, verdict: CaseResult) {
        let Some(known) = self.places.get(&key(file, name)).and_then(|&at| self.cases.get_mut(at)) else {
            return self.add(file, name, verdict);
        };
        *self.counts.of(&known.verdict) = self.counts.of(&known.verdict).saturating_sub(1);
        self.counts.count(&verdict);
        known.verdict = verdict;
    }

    /// Takes in another report's tests, which may be the same ones again. `counts` includes those past the limits.
    pub fn absorb(&mut self, cases: Vec<Case>, mut counts: Counts) {
        for case in cases {
            *counts.of(&case.verdict) = counts.of(&case.verdict).saturating_sub(1);
            self.note(case.file.as_deref(), &case.name, case.verdict);
        }
        self.counts.passed = self.counts.passed.saturating_add(counts.passed);
        self.counts.failed = self.counts.failed.saturating_add(counts.failed);
        self.counts.skipped = self.counts.skipped.saturating_add(counts.skipped);
    }

    pub fn is_empty(&self) -> bool {
        self.counts.total() == 0
    }
}

#[derive(Default)]
pub struct Tally {
    pub results: Results,
    pub runners: Vec<Runner>,
    /// Whether the command was ended for taking too long.
    pub timed_out: bool,
    room: Room,
    messages: usize,
}

impl Tally {
    pub fn saw(&mut self, runner: Runner) {
        self.results.runner.get_or_insert(runner);
        if !self.runners.contains(&runner) {
            self.runners.push(runner);
        }
    }

    pub fn stopped_early(&mut self) {
        self.results.stopped_early = true;
    }

    pub fn problem(&mut self, mut problem: Problem) {
        problem.place = problem.place.map(|place| cut(&place, MAX_NAME_BYTES).into());
        if self.results.problems.len() < MAX_MESSAGES && !self.results.problems.contains(&problem) {
            self.results.problems.push(problem);
        }
    }

    /// Ends a batch. The runner's own `summary` counts the tests that it did not name, too.
    pub fn close(&mut self, runner: Runner, batch: Batch, summary: Option<Counts>) {
        self.saw(runner);
        let counts = summary.unwrap_or(batch.counts);
        let listed = batch.cases.iter().filter(|case| case.failed()).count();
        let failed = counts.failed.max(u32::try_from(listed).unwrap_or(u32::MAX));
        self.results.passed = self.results.passed.saturating_add(counts.passed);
        self.results.failed = self.results.failed.saturating_add(failed);
        self.results.skipped = self.results.skipped.saturating_add(counts.skipped);
        batch.unlisted.iter().for_each(|more| self.results.unlisted.get_or_insert_default().absorb(more));
        batch.cases.into_iter().for_each(|case| self.list(case));
    }

    /// Ends a batch whose runner never gave its summary.
    pub fn abandon(&mut self, runner: Runner, batch: Batch) {
        self.stopped_early();
        self.close(runner, batch, None);
    }

    /// Names a test that is already counted.
    pub fn list(&mut self, mut case: Case) {
        if let CaseResult::Failed { message, .. } = &mut case.verdict {
            self.messages += usize::from(!message.is_empty());
            if self.messages > MAX_MESSAGES {
                *message = String::new();
            }
        }
        if self.room.take(&case.verdict) {
            self.results.cases.push(case);
        } else if case.verdict == CaseResult::Passed {
            self.results.unlisted.get_or_insert_default().add(&case.name);
        }
    }
}
