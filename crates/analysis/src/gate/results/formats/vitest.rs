//! Vitest's default and verbose reporters. The default names the passing tests only of a file that has a failure.

use std::mem::take;

use super::{Format, is_duration};
use crate::gate::results::case::{WITHIN, is_script};
use crate::gate::results::message::{Message, indent};
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, MAX_FAILURES, Runner};

#[derive(Default)]
pub struct Vitest {
    begun: bool,
    batch: Batch,
    file: Option<String>,
    section: Option<Section>,
    /// Tests that failed alike are listed together, above their one error.
    failed: Vec<String>,
    message: Message,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Suites,
    Tests,
    Unhandled,
}

impl Format for Vitest {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let bare = line.trim_ascii_start();
        if !self.begun {
            self.begun = bare.starts_with("RUN  v");
            return self.begun;
        }
        if bare.starts_with('⎯') {
            self.end_failure(tally);
            self.section = match bare.trim_matches(['⎯', ' ']) {
                title if title.starts_with("Failed Suites") => Some(Section::Suites),
                title if title.starts_with("Failed Tests") => Some(Section::Tests),
                "Unhandled Rejection" | "Uncaught Exception" | "Unhandled Error" => Some(Section::Unhandled),
                "Unhandled Errors" => None,
                _ => self.section.filter(|section| *section != Section::Unhandled),
            };
        } else if let Some(summary) = bare.strip_prefix("Test Files  ").or(bare.strip_prefix("Tests  ")) {
            self.end_failure(tally);
            let counts = Counts::read(summary, &["passed"], &["failed"], &["skipped", "todo", "expected"]);
            let total = summary.rsplit_once('(').and_then(|(_, total)| total.strip_suffix(')')?.parse().ok());
            tally.results.stopped_early |= total.is_some_and(|total: u32| counts.total() < total);
            if bare.starts_with("Tests") {
                tally.close(Runner::Vitest, take(self).batch, Some(counts));
            }
        } else if line.starts_with("No test files found") {
            tally.close(Runner::Vitest, take(self).batch, None);
        } else if self.section.is_none() {
            return self.list(bare, indent(line)).is_some();
        } else if let Some(title) = line.strip_prefix(" FAIL  ") {
            if !self.message.is_empty() {
                self.end_failure(tally);
            }
            if self.failed.len() < MAX_FAILURES {
                self.failed.push(without_project(title).into());
            }
        } else {
            self.message.push(line);
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        self.end_failure(tally);
        if self.begun {
            tally.abandon(Runner::Vitest, take(&mut self.batch));
        }
    }
}

impl Vitest {
    fn list(&mut self, bare: &str, depth: usize) -> Option<()> {
        let (mark, text) = bare.split_once(' ').filter(|(mark, _)| matches!(*mark, "✓" | "↓" | "❯" | "×"))?;
        let text = without_project(text);
        let timed = text.rsplit_once(' ').filter(|(_, time)| is_duration(time)).map(|(title, _)| title);
        let title = timed.unwrap_or(text);
        let (file, name) = match title.split_once(WITHIN) {
            Some((file, name)) if depth < 2 => (Some(file), name),
            _ if depth < 2 => {
                self.file = title.rsplit_once(" (").map(|(file, _)| file.trim_end().into());
                return Some(());
            }
            _ => (self.file.as_deref(), title),
        };
        match mark {
            // A suite's line has no time.
            "✓" if timed.is_some() || depth < 2 => self.batch.note(file, name, CaseResult::Passed),
            "↓" => self.batch.note(file, name, CaseResult::Skipped),
            _ => {}
        }
        Some(())
    }

    fn end_failure(&mut self, tally: &mut Tally) {
        let message = take(&mut self.message);
        if self.section == Some(Section::Unhandled) && !message.is_empty() {
            tally.problem(message.problem(None));
        }
        for title in take(&mut self.failed) {
            match title.split_once(WITHIN) {
                Some((file, name)) if self.section == Some(Section::Tests) => {
                    self.batch.note(Some(file), name, message.failure(Kind::Crash))
                }
                _ => tally.problem(message.problem(title.split(" [ ").next())),
            }
        }
    }
}

/// A project's name stands before the file: between bars, or between spaces where it had a colour.
fn without_project(text: &str) -> &str {
    let barred = text.strip_prefix('|').and_then(|rest| rest.split_once("| "));
    let coloured = || text.strip_prefix(' ')?.split_once("  ").filter(|(project, _)| !is_script(project));
    barred.or_else(coloured).map_or(text, |(_, rest)| rest)
}
