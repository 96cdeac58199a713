//! The spec reporter of node:test. A list of the failures follows its summary, with their files and errors.

use std::mem::take;

use super::{Format, Outline, before_duration, file_of};
use crate::gate::results::case::{WITHIN, is_script};
use crate::gate::results::message::{Message, indent};
use crate::gate::results::tally::{Batch, Tally};
use crate::gate::results::{CaseResult, Kind, MAX_FAILURES, Runner};

/// The error that is being printed.
#[derive(Clone, Copy)]
struct OpenError {
    /// An index of the failures.
    failure: usize,
    indent: usize,
}

#[derive(Default)]
pub struct Spec {
    part: Part,
    batch: Batch,
    outline: Outline,
    failures: Vec<Failure>,
    open: Option<OpenError>,
    /// A file's crash is printed before its line.
    stray: Message,
    next_file: Option<String>,
}

#[derive(Default, PartialEq)]
enum Part {
    #[default]
    Outside,
    Tests,
    Summary,
    Recap,
}

#[derive(Default)]
struct Failure {
    name: String,
    file: Option<String>,
    message: Message,
    /// Such a one has failed in its own right only if it has an error.
    has_failed_child: bool,
    is_recapped: bool,
}

impl Format for Spec {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let (bare, depth) = (line.trim_ascii_start(), indent(line));
        if let Some(open) = self.open.filter(|open| bare.is_empty() || depth >= open.indent + 2) {
            self.failures.get_mut(open.failure).into_iter().for_each(|failure| failure.message.push(line));
            // Nothing marks the end of the last error, so its lines may be the next runner's.
            return self.part != Part::Recap;
        }
        self.open = None;
        if line.starts_with("ℹ tests ") {
            self.part = Part::Summary;
        } else if matches!(self.part, Part::Summary | Part::Recap) {
            if line == "✖ failing tests:" {
                self.part = Part::Recap;
            } else if let Some(place) = line.strip_prefix("test at ") {
                self.next_file = file_of(place).map(String::from);
            } else if let Some(text) = line.strip_prefix("✖ ").or(line.strip_prefix("⚠ "))
                && self.part == Part::Recap
            {
                self.recap(text);
            } else if !bare.is_empty() && !line.starts_with('ℹ') {
                self.end(tally);
                return self.take(line, tally);
            }
        } else if self.test(bare, depth, tally).is_some() {
            self.part = Part::Tests;
            self.stray.clear();
        } else {
            if line.starts_with("node:internal") || line.starts_with("file://") || line.starts_with('/') {
                self.stray.clear();
            }
            self.stray.push(line);
            return false;
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        let Self { part, mut batch, failures, .. } = take(self);
        // Other tools print such marks too.
        if part == Part::Outside || part == Part::Tests && !tally.timed_out {
            return;
        }
        for Failure { name, file, message, has_failed_child, .. } in failures {
            if !has_failed_child || !message.is_empty() {
                batch.add(file.as_deref(), &name, message.failure(Kind::Crash));
            }
        }
        tally.close(Runner::Node, batch, None);
    }
}

impl Spec {
    fn test(&mut self, bare: &str, depth: usize, tally: &mut Tally) -> Option<()> {
        if bare.as_bytes().first()?.is_ascii() {
            return None;
        }
        if depth > 2 * self.outline.0.len() {
            return None;
        }
        let (mark, text) = bare.split_once(' ')?;
        let Some((title, skipped)) = title(text) else {
            return (mark == "▶").then(|| self.outline.enter(depth, text));
        };
        let is_parent = self.outline.0.iter().any(|(outer, suite)| *outer == depth && suite == title);
        let name = self.outline.name(depth, title);
        match mark {
            "✔" | "▶" | "﹣" if is_parent || is_test_file(&name) => {}
            "✔" | "✖" | "﹣" | "⚠" if skipped => self.batch.add(None, &name, CaseResult::Skipped),
            "✔" => self.batch.add(None, &name, CaseResult::Passed),
            "✖" if is_test_file(&name) => tally.problem(self.stray.problem(Some(&name))),
            "✖" if self.failures.len() < MAX_FAILURES => {
                let is_child =
                    |last: &Failure| last.name.strip_prefix(&name).is_some_and(|rest| rest.starts_with(WITHIN));
                let has_failed_child = is_parent && self.failures.last().is_some_and(is_child);
                self.open = Some(OpenError { failure: self.failures.len(), indent: depth });
                self.failures.push(Failure { name, has_failed_child, ..Failure::default() });
            }
            "✖" => self.batch.counts.failed = self.batch.counts.failed.saturating_add(1),
            _ => return None,
        }
        Some(())
    }

    fn recap(&mut self, text: &str) {
        // The error of a file or of a test still to do belongs to no failure.
        self.open = Some(OpenError { failure: self.failures.len(), indent: 0 });
        let Some((title, false)) = title(text) else { return };
        let is_it = |failure: &Failure| {
            !failure.is_recapped
                && failure.name.strip_suffix(title).is_some_and(|rest| rest.is_empty() || rest.ends_with(WITHIN))
        };
        if let Some((at, failure)) = self.failures.iter_mut().enumerate().find(|(_, failure)| is_it(failure)) {
            (failure.file, failure.is_recapped) = (self.next_file.take(), true);
            failure.message.clear();
            self.open = Some(OpenError { failure: at, indent: 0 });
        }
    }
}

/// The title in `title (1.5ms) # reason`, and whether a reason to skip it follows.
fn title(text: &str) -> Option<(&str, bool)> {
    let skipped = || before_duration(text.get(..text.rfind("ms) # ")? + 3)?).map(|title| (title, true));
    before_duration(text).map(|title| (title, false)).or_else(skipped)
}

/// node:test reports a file as a test when it crashes or holds no tests.
pub fn is_test_file(name: &str) -> bool {
    is_script(name) && (name.starts_with('/') || !name.contains(' '))
}
