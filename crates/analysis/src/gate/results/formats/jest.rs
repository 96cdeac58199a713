//! Jest's default reporter. It names the passing tests only when verbose, or when it runs one file.

use std::mem::take;

use super::{Format, Outline, before_duration};
use crate::gate::results::case::{WITHIN, is_script};
use crate::gate::results::message::{Message, indent};
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, Runner};

#[derive(Default)]
pub struct Jest {
    batch: Batch,
    file: Option<String>,
    /// Whether the lines are those of the list right under a file's name.
    listing: bool,
    outline: Outline,
    open: Option<(String, Message)>,
    has_counted_suites: bool,
}

impl Format for Jest {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let bare = line.trim_ascii_start();
        if let Some((_, message)) = self.open.as_mut()
            && (bare.is_empty() || indent(line) > 2)
        {
            // What precedes this is general advice on files that do not parse.
            if bare == "Details:" {
                message.clear()
            } else {
                message.push(line)
            }
            return true;
        }
        self.end_failure(tally);
        self.listing &= indent(line) >= 2;
        if let Some(file) = heading(bare)
            && indent(line) < 2
        {
            (self.file, self.listing, self.outline) = (Some(file.into()), true, Outline::default());
        } else if let Some(summary) = line.strip_prefix("Test Suites: ") {
            self.has_counted_suites = true;
            let counts = Counts::read(summary, &["total"], &["failed"], &["of"]);
            let skipped = Counts::read(summary, &[], &[], &["skipped"]).skipped;
            tally.results.stopped_early |=
                summary.contains(" of ") && counts.skipped.saturating_add(skipped) < counts.passed;
        } else if let Some(summary) = line.strip_prefix("Tests: ")
            && self.has_counted_suites
        {
            let counts = Counts::read(summary, &["passed"], &["failed"], &["skipped", "todo"]);
            tally.close(Runner::Jest, take(self).batch, Some(counts));
        } else if line.starts_with("No tests found, exiting") {
            tally.saw(Runner::Jest);
        } else if line.starts_with("Jest: ") && line.contains("threshold") {
            tally.problem(Message::of(line).problem(None));
        } else if let Some(title) = line.strip_prefix("  ● ")
            && self.file.is_some()
        {
            self.listing = false;
            self.open = Some((title.replace(" › ", WITHIN), Message::default()));
        } else if self.listing {
            self.list(bare, indent(line));
        } else {
            return false;
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        self.end_failure(tally);
        if !self.batch.is_empty() {
            tally.abandon(Runner::Jest, take(&mut self.batch));
        }
    }
}

impl Jest {
    fn list(&mut self, bare: &str, depth: usize) {
        let (title, verdict) = match bare.split_once(' ') {
            Some(("✓", title)) => (before_duration(title).unwrap_or(title), CaseResult::Passed),
            Some(("○" | "✎", text)) => (text.split_once(' ').map_or(text, |(_, title)| title), CaseResult::Skipped),
            Some(("✕", _)) => return,
            _ => return self.outline.enter(depth, bare),
        };
        self.batch.note(self.file.as_deref(), &self.outline.name(depth, title), verdict);
    }

    fn end_failure(&mut self, tally: &mut Tally) {
        let Some((name, message)) = self.open.take() else { return };
        match name.as_str() {
            "Test suite failed to run" => tally.problem(message.problem(self.file.as_deref())),
            "Console" => {}
            _ if name.starts_with("Cannot log after tests are done") => {}
            _ => self.batch.note(self.file.as_deref(), &name, message.failure(Kind::Crash)),
        }
    }
}

/// The file in `FAIL project test/cart.test.js (5.5 s)`.
fn heading(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("PASS ").or(line.strip_prefix("FAIL "))?;
    rest.split(' ').rfind(|word| is_script(word))
}
