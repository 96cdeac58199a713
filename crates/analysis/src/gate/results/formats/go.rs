//! `go test`, plain or verbose. A package is named only after its tests.

use std::collections::HashMap;
use std::mem::take;

use super::{Format, before_duration, file_of};
use crate::gate::results::message::{Message, cut};
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, MAX_FAILURES, MAX_NAME_BYTES, Problem, Runner};

#[derive(Default)]
pub struct Go {
    batch: Batch,
    /// What tests have logged, which comes before the verdict when verbose, and else after it.
    logs: HashMap<String, Message>,
    speaker: Option<String>,
    failed: Vec<String>,
    /// A verdict that counts only if no subtest's follows.
    held: Option<(String, CaseResult)>,
    just_failed: bool,
    panic: Option<Panic>,
    building: bool,
    /// Whether the test binary came to its end, rather than exiting in a test.
    finished: bool,
}

struct Panic {
    message: Message,
    tests: Vec<String>,
    in_stacks: bool,
}

impl Format for Go {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let bare = line.trim_ascii_start();
        let just_failed = take(&mut self.just_failed);
        // A real panic is the last that a test binary says.
        if line.starts_with("=== RUN") || line.starts_with("--- ") {
            self.panic = None;
        }
        if let Some(rest) = line.strip_prefix("ok  \t").or(line.strip_prefix("FAIL\t")).or(line.strip_prefix("?   \t"))
        {
            self.close(rest, line.starts_with("FAIL"), tally);
        } else if matches!(line, "FAIL" | "PASS") {
            self.finished = self.speaker.is_some();
            return false;
        } else if let Some(panic) = &mut self.panic {
            panic.push(line);
            return self.speaker.is_some();
        } else if let Some(("RUN" | "CONT" | "NAME", name)) =
            line.strip_prefix("=== ").and_then(|rest| rest.split_once(' '))
        {
            self.speaker = Some(name.trim_start().into());
        } else if let Some((word, rest)) = bare.strip_prefix("--- ").and_then(|rest| rest.split_once(": "))
            && let ("PASS" | "FAIL" | "SKIP", Some(name)) = (word, before_duration(rest))
        {
            self.verdict(word, name);
        } else if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            let tests = if just_failed { self.speaker.iter().cloned().collect() } else { Vec::new() };
            self.panic = Some(Panic { message: Message::of(line), tests, in_stacks: false });
            return false;
        } else if let Some(name) = self.speaker.as_ref()
            && !self.finished
        {
            self.just_failed = just_failed;
            if !line.starts_with("=== ") && self.logs.len() < MAX_FAILURES {
                self.logs.entry(name.clone()).or_default().push(line);
            }
        } else {
            return self.build_error(line, tally);
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        if self.speaker.is_some() {
            tally.results.stopped_early |= !self.finished;
            self.close("", false, tally);
        }
    }
}

impl Go {
    fn verdict(&mut self, word: &str, name: &str) {
        if let Some((held, verdict)) = self.held.take().filter(|(held, _)| !is_within(name, held)) {
            self.batch.note(None, &held, verdict);
        }
        if word != "FAIL" {
            self.logs.remove(name);
            self.held = Some((name.into(), if word == "PASS" { CaseResult::Passed } else { CaseResult::Skipped }));
        } else if self.failed.len() < MAX_FAILURES {
            self.failed.push(name.into());
        } else {
            self.batch.counts.failed = self.batch.counts.failed.saturating_add(1);
        }
        (self.speaker, self.just_failed) = (Some(name.into()), word == "FAIL");
    }

    /// `file.go:4:31: undefined: discount`, under `# package`.
    fn build_error(&mut self, line: &str, tally: &mut Tally) -> bool {
        let after_heading = std::mem::replace(&mut self.building, line.starts_with("# "));
        if !after_heading {
            return false;
        }
        self.building |= line.starts_with('\t');
        let Some((place, text)) = line.trim_start_matches("vet: ").split_once(": ") else { return false };
        if !file_of(place).is_some_and(|file| file.ends_with(".go")) {
            return false;
        }
        let opens = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        let kind = match text {
            _ if opens(&["syntax error", "expected ", "missing ','", "illegal "])
                || text.ends_with("not terminated") =>
            {
                Kind::Syntax
            }
            _ if opens(&[
                "cannot use",
                "cannot convert",
                "invalid operation",
                "too many",
                "not enough",
                "assignment mismatch",
            ]) =>
            {
                Kind::Type
            }
            _ => Kind::Compile,
        };
        tally.problem(Problem { kind, place: Some(place.into()), message: Message::of(text).text() });
        self.building = true;
        true
    }

    fn close(&mut self, summary: &str, is_red: bool, tally: &mut Tally) {
        let Self { mut batch, mut logs, failed, held, panic, finished, .. } = take(self);
        let package = summary.split(['\t', ' ']).next().filter(|package| !package.is_empty());
        held.into_iter().for_each(|(name, verdict)| batch.note(None, &name, verdict));
        let has_panicked = panic.is_some();
        if let Some(Panic { message, tests, .. }) = panic
            && is_red
        {
            let kind = if message.text().starts_with("panic: test timed out") { Kind::Timeout } else { Kind::Crash };
            tests.iter().for_each(|name| batch.note(None, name, message.failure_of(kind)));
            if tests.is_empty() {
                tally.problem(Problem { kind, place: package.map(String::from), message: message.text() });
            }
        }
        for (name, next) in failed.iter().zip(failed.iter().map(Some).skip(1).chain([None])) {
            let message = logs.remove(name).unwrap_or_default();
            if !message.is_empty() || !next.is_some_and(|next| is_within(next, name)) {
                batch.note(None, name, message.failure_of(Kind::Assertion));
            }
        }
        let is_unbuilt = summary.ends_with(" failed]");
        tally.results.stopped_early |= is_red && !is_unbuilt && !finished;
        let is_explained = batch.counts.failed > 0 || has_panicked || is_unbuilt && !tally.results.problems.is_empty();
        if is_red && !is_explained {
            let kind = if is_unbuilt { Kind::Compile } else { Kind::Crash };
            let message = Message::of(&format!("FAIL {summary}")).text();
            tally.problem(Problem { kind, place: package.map(String::from), message });
        }
        let package = package.map(|package| cut(package, MAX_NAME_BYTES));
        batch.cases.iter_mut().for_each(|case| case.file = package.map(String::from));
        // Unless verbose, a package that passes does not say how many tests it has. It has at least one.
        let is_unnamed = !is_red && package.is_some() && batch.is_empty() && !summary.contains("[no test");
        tally.close(Runner::Go, batch, is_unnamed.then_some(Counts { passed: 1, ..Counts::default() }));
    }
}

impl Panic {
    /// Of the stacks, only the places in tests are kept.
    fn push(&mut self, line: &str) {
        self.in_stacks |= line.starts_with("goroutine ");
        if !self.in_stacks || line.contains("_test.go:") {
            self.message.push(line);
        }
        let running =
            if self.in_stacks { None } else { line.strip_prefix("\t\t").and_then(|rest| rest.rsplit_once(" (")) };
        if let Some((name, _)) = running
            && self.tests.len() < MAX_FAILURES
        {
            self.tests.push(name.into());
        }
    }
}

fn is_within(name: &str, parent: &str) -> bool {
    name.strip_prefix(parent).is_some_and(|rest| rest.starts_with('/'))
}
