//! Python's unittest, plain or verbose, and so Django's runner too.

use std::collections::HashSet;
use std::mem::take;

use super::Format;
use crate::gate::results::case::without_parameters;
use crate::gate::results::message::Message;
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, Runner};

const RULE_WIDTH: usize = 70;

#[derive(Default)]
pub struct Unittest {
    batch: Batch,
    running: Option<String>,
    after_double_rule: bool,
    open: Option<Traceback>,
    /// Each failed subtest, module and class fixture has one, and unittest counts them all as failures.
    tracebacks: u32,
    /// unittest counts these among the tests that ran.
    unloaded: u32,
    ran: Option<u32>,
}

struct Traceback {
    name: String,
    usual: Kind,
    message: Message,
    /// The test's docstring comes before the rule.
    has_begun: bool,
}

impl Format for Unittest {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let is_rule = |mark: u8| line.len() == RULE_WIDTH && line.bytes().all(|byte| byte == mark);
        let after_double_rule = std::mem::replace(&mut self.after_double_rule, is_rule(b'='));
        if let Some((word, title)) = line.split_once(": ")
            && after_double_rule
            && let ("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", Some(name)) = (word, test_name(title))
        {
            self.end_traceback(tally);
            let usual = if word == "ERROR" { Kind::Crash } else { Kind::Assertion };
            // Each subtest fails under a name of its own, or one that fails on the base would stand for all.
            let subtest = title.split_once(") ").map_or("", |(_, parameters)| parameters);
            let name = name + subtest;
            self.open = Some(Traceback { name, usual, message: Message::default(), has_begun: false });
        } else if let Some(count) = ran(line) {
            self.end_traceback(tally);
            self.ran = Some(count);
        } else if let Some(open) = &mut self.open {
            if is_rule(b'-') || self.after_double_rule {
                open.has_begun = true;
            } else if open.has_begun {
                // The last frame and the error say the most.
                if line.starts_with("  File \"") {
                    open.message.clear();
                }
                open.message.push(if open.message.is_empty() { line.trim_start() } else { line });
            }
        } else if self.ran.is_some() && ["OK", "FAILED", "NO TESTS RAN"].iter().any(|word| line.starts_with(word)) {
            self.close(line, tally);
        } else {
            self.progress(line);
            return false;
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        self.end_traceback(tally);
        if self.tracebacks > 0 || !self.batch.is_empty() {
            tally.abandon(Runner::Unittest, take(&mut self.batch));
        }
    }
}

impl Unittest {
    /// The verdict follows the name, or the docstring, or what the test printed.
    fn progress(&mut self, line: &str) {
        if line.starts_with("test") {
            self.running = test_name(line).or(self.running.take());
        }
        let Some(name) = &self.running else { return };
        let verdict = match line.rsplit_once(" ... ").map_or(line, |(_, word)| word) {
            "ok" => Some(CaseResult::Passed),
            word if word == "expected failure" || word.starts_with("skipped ") => Some(CaseResult::Skipped),
            "FAIL" | "ERROR" => None,
            _ => return,
        };
        verdict.into_iter().for_each(|verdict| self.batch.note(None, name, verdict));
        self.running = None;
    }

    fn end_traceback(&mut self, tally: &mut Tally) {
        let Some(Traceback { name, usual, message, .. }) = self.open.take() else { return };
        self.tracebacks = self.tracebacks.saturating_add(1);
        let fixtures = [".setUpClass", ".tearDownClass", ".setUpModule", ".tearDownModule"];
        if let Some(module) = name.strip_prefix("unittest.loader._FailedTest.") {
            self.unloaded = self.unloaded.saturating_add(1);
            tally.problem(message.problem(Some(module)));
        } else if fixtures.iter().any(|fixture| name.ends_with(fixture)) {
            tally.problem(message.problem(Some(&name)));
        } else {
            self.batch.note(None, &name, message.failure(usual));
        }
    }

    /// `FAILED (failures=3, errors=4, skipped=1)`
    fn close(&mut self, line: &str, tally: &mut Tally) {
        let Self { batch, tracebacks, unloaded, ran, .. } = take(self);
        let sum = |labels: &[&str]| {
            let pairs = line.split(['(', ',', ')']).filter_map(|pair| pair.trim().split_once('='));
            pairs
                .filter(|(label, _)| labels.contains(label))
                .filter_map(|(_, count)| count.parse().ok())
                .fold(0, u32::saturating_add)
        };
        let untold = sum(&["failures", "errors", "unexpected successes"]).saturating_sub(tracebacks);
        let (failed, skipped) = (batch.counts.failed.saturating_add(untold), sum(&["skipped", "expected failures"]));
        let tests: HashSet<&str> =
            batch.cases.iter().filter(|case| case.failed()).map(|case| without_parameters(&case.name)).collect();
        let failed_tests = u32::try_from(tests.len()).unwrap_or(u32::MAX).saturating_add(untold);
        let passed = [unloaded, failed_tests, skipped].into_iter().fold(ran.unwrap_or(0), u32::saturating_sub);
        tally.close(Runner::Unittest, batch, Some(Counts { passed, failed, skipped }));
    }
}

/// From `test (module.Class.test)`, which lacks the last part before Python 3.11.
fn test_name(title: &str) -> Option<String> {
    let (test, rest) = title.split_once(" (")?;
    let (owner, _) = rest.split_once(')')?;
    let is_whole = owner.strip_suffix(test).is_some_and(|rest| rest.ends_with('.'));
    let is_name = !test.contains(' ') && !owner.contains(' ');
    is_name.then(|| if is_whole { owner.into() } else { format!("{owner}.{test}") })
}

fn ran(line: &str) -> Option<u32> {
    let (count, rest) = line.strip_prefix("Ran ")?.split_once(' ')?;
    if rest.starts_with("tests in ") || rest.starts_with("test in ") { count.parse().ok() } else { None }
}
