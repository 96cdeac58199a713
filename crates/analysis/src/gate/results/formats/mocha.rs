//! Mocha's spec reporter. Nothing marks its start, so the list counts only once the summary has come.

use std::mem::take;

use super::{Format, Outline, before_duration, file_of, is_number};
use crate::gate::results::case::WITHIN;
use crate::gate::results::message::{Message, indent};
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, MAX_DEPTH, Runner};

#[derive(Default)]
pub struct Mocha {
    batch: Batch,
    outline: Outline,
    summary: Option<Counts>,
    /// The count of the failures that were printed in full.
    told: u32,
    hooks: u32,
    open: Option<Failure>,
    /// Why the test files could not be loaded.
    exception: Option<Message>,
}

#[derive(Default)]
struct Failure {
    titles: Vec<String>,
    is_named: bool,
    message: Message,
    file: Option<String>,
    in_stack: bool,
}

impl Format for Mocha {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let (bare, depth) = (line.trim_ascii_start(), indent(line));
        if let Some(message) = &mut self.exception {
            message.push(line);
            return false;
        }
        if let Some(rest) = bare.strip_prefix("Exception during run: ") {
            self.exception = Some(Message::of(rest));
            return true;
        }
        let Some(summary) = &mut self.summary else { return depth >= 2 && self.list(bare, depth) };
        let numbered =
            bare.split_once(") ").filter(|(number, _)| depth == 2 && number.parse() == Ok(self.told.saturating_add(1)));
        match (numbered, &mut self.open, bare.split_once(' ')) {
            (Some((_, title)), ..) if self.told < summary.failed => {
                self.end_failure(tally);
                self.told += 1;
                self.open.insert(Failure::default()).push(title);
            }
            (_, Some(open), _) if bare.is_empty() || depth > 2 || !open.in_stack && depth != 2 => open.push(line),
            (_, Some(open), _) if self.told < summary.failed => open.push(line),
            (_, None, Some((count, "pending"))) => summary.skipped = count.parse().unwrap_or(0),
            (_, None, Some((count, "failing"))) => summary.failed = count.parse().unwrap_or(0),
            _ if bare.is_empty() => {}
            _ => {
                self.end(tally);
                return self.take(line, tally);
            }
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        self.end_failure(tally);
        let Self { batch, summary, hooks, exception, .. } = take(self);
        if let Some(counts) = summary {
            tally.close(Runner::Mocha, batch, Some(Counts { failed: counts.failed.saturating_sub(hooks), ..counts }));
        }
        if let Some(message) = exception {
            tally.saw(Runner::Mocha);
            tally.problem(message.problem(None));
        }
    }
}

impl Mocha {
    fn list(&mut self, bare: &str, depth: usize) -> bool {
        match bare.split_once(' ') {
            Some((count, rest)) if depth == 2 && is_number(count) && rest.starts_with("passing (") => {
                self.summary = count.parse().ok().map(|passed| Counts { passed, ..Counts::default() });
                return true;
            }
            Some(("✔" | "✓", title)) => {
                let name = self.outline.name(depth, before_duration(title).unwrap_or(title));
                self.batch.add(None, &name, CaseResult::Passed);
            }
            Some(("-", title)) => self.batch.add(None, &self.outline.name(depth, title), CaseResult::Skipped),
            Some((number, _)) if number.strip_suffix(')').is_some_and(is_number) => {}
            _ => self.outline.enter(depth, bare),
        }
        false
    }

    fn end_failure(&mut self, tally: &mut Tally) {
        let Some(Failure { titles, message, file, .. }) = self.open.take() else { return };
        let name = titles.join(WITHIN);
        let is_hook = |title: &String| title.starts_with("\"before ") || title.starts_with("\"after ");
        if titles.last().is_some_and(|title| is_hook(title) || title == "Uncaught error outside test suite") {
            self.hooks += 1;
            tally.stopped_early();
            tally.problem(message.problem(Some(&name)));
        } else {
            self.batch.add(file.as_deref(), &name, message.failure(Kind::Crash));
        }
    }
}

impl Failure {
    fn push(&mut self, line: &str) {
        let bare = line.trim_ascii_start();
        if !self.is_named {
            self.is_named = bare.ends_with(':') || self.titles.len() >= MAX_DEPTH;
            return self.titles.push(bare.strip_suffix(':').unwrap_or(bare).into());
        }
        self.in_stack |= bare.starts_with("at ");
        // The test's own frame is the only word of its file.
        if let Some(place) = bare.strip_prefix("at Context.<anonymous> (").and_then(|rest| rest.strip_suffix(')')) {
            self.file = file_of(place).map(String::from);
        }
        self.message.push(line);
    }
}
