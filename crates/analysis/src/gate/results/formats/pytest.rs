//! pytest. Tracebacks come first, under bare titles, and the short summary then gives each test's full name.

use std::mem::take;

use super::{Format, file_of, is_duration, is_number};
use crate::gate::results::message::Message;
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, MAX_FAILURES, Runner};

#[derive(Default)]
pub struct Pytest {
    part: Part,
    batch: Batch,
    open: Option<Traceback>,
    tracebacks: Vec<Traceback>,
    /// pytest counts these as errors, although they are no tests.
    uncollected: u32,
    /// pytest counts such a test twice: as it ended, and as an error.
    teardowns: u32,
    failures_in_summary: u32,
}

#[derive(Default, PartialEq, Clone, Copy)]
enum Part {
    #[default]
    Outside,
    Progress,
    Tracebacks,
    Summary,
    /// pytest cannot start.
    Conftest,
}

#[derive(Default)]
struct Traceback {
    title: String,
    message: Message,
    in_error: bool,
    in_captured_output: bool,
}

impl Format for Pytest {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        if let Some(counts) = totals(line) {
            self.close(Some(counts), tally);
            return true;
        }
        if let Some(title) = banner(line, '=') {
            let part = match title {
                "test session starts" => Part::Progress,
                "ERRORS" | "FAILURES" => Part::Tracebacks,
                "short test summary info" => Part::Summary,
                "warnings summary" | "PASSES" | "XFAILURES" | "XPASSES" if self.part != Part::Outside => Part::Progress,
                _ => return self.part == Part::Tracebacks,
            };
            self.end_traceback(tally);
            self.part = part;
            return true;
        }
        match self.part {
            Part::Outside => {
                let Some(file) = line.strip_prefix("ImportError while loading conftest '") else { return false };
                let title = format!("ERROR collecting {}", file.trim_end_matches(['\'', '.']));
                (self.part, self.open) = (Part::Conftest, Some(Traceback { title, ..Traceback::default() }));
            }
            _ if banner(line, '!').is_some() => tally.stopped_early(),
            _ if line.starts_with("INTERNALERROR> ") || line.starts_with("Fatal Python error") => {
                tally.stopped_early();
                if line.contains("Error: ") || line.starts_with("Fatal") {
                    tally.problem(Message::of(line).problem(None));
                }
            }
            Part::Progress => return self.progress(line).is_some(),
            Part::Summary => return self.summary(line, tally).is_some(),
            Part::Tracebacks | Part::Conftest => match banner(line, '_').filter(|title| !title.starts_with("_ ")) {
                Some(title) => {
                    self.end_traceback(tally);
                    self.open = Some(Traceback { title: title.into(), ..Traceback::default() });
                }
                None => self.open.iter_mut().for_each(|open| open.push(line)),
            },
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        // At `-qq` the short summary is the last thing printed.
        if !matches!(self.part, Part::Outside | Part::Summary) {
            tally.stopped_early();
        }
        if self.part != Part::Outside {
            self.close(None, tally);
        }
    }
}

impl Pytest {
    /// `file::name PASSED [ 9%]`, or `[gw0] [ 9%] PASSED file::name` from workers.
    fn progress(&mut self, line: &str) -> Option<()> {
        let (id, word) = match line.strip_prefix("[gw") {
            Some(rest) => rest.split_once("%] ")?.1.split_once(' ').map(|(word, id)| (id, word))?,
            None => split_id(line, " "),
        };
        let (file, name) = id.split_once("::")?;
        let verdict = verdict(word.split(' ').next()?, &Message::default())?;
        self.batch.note(Some(file), name, verdict);
        Some(())
    }

    fn summary(&mut self, line: &str, tally: &mut Tally) -> Option<()> {
        let (word, rest) = match line.strip_prefix("SUBFAIL") {
            Some(rest) => ("FAILED", rest.get(rest.get(..rest.find("::")?)?.rfind(' ')? + 1..)?),
            None => line.split_once(' ')?,
        };
        let (id, reason) = split_id(rest, " - ");
        let mut message = Message::of(reason);
        let Some((file, name)) = id.split_once("::") else {
            if word == "ERROR" && !tally.results.problems.iter().any(|known| known.place.as_deref() == Some(id)) {
                self.uncollected = self.uncollected.saturating_add(1);
                tally.problem(message.problem(Some(id)));
            }
            return None;
        };
        if matches!(word, "FAILED" | "ERROR") {
            self.failures_in_summary = self.failures_in_summary.saturating_add(1);
            let title = name.replace("::", ".");
            let is_its = |traceback: &Traceback| traceback.test() == title && traceback.is_error() == (word == "ERROR");
            if let Some(at) = self.tracebacks.iter().position(is_its) {
                message = Some(self.tracebacks.remove(at).message).filter(|full| !full.is_empty()).unwrap_or(message);
            }
        }
        if !file.starts_with('[') {
            self.batch.note(Some(file), name, verdict(word, &message)?);
        }
        Some(())
    }

    fn end_traceback(&mut self, tally: &mut Tally) {
        let Some(traceback) = self.open.take() else { return };
        if let Some(file) = traceback.title.strip_prefix("ERROR collecting ") {
            self.uncollected = self.uncollected.saturating_add(1);
            return tally.problem(traceback.message.problem(Some(file)));
        }
        self.teardowns = self.teardowns.saturating_add(traceback.title.starts_with("ERROR at teardown").into());
        if self.tracebacks.len() < MAX_FAILURES {
            self.tracebacks.push(traceback);
        }
    }

    fn close(&mut self, totals: Option<Counts>, tally: &mut Tally) {
        self.end_traceback(tally);
        let Self { mut batch, tracebacks, uncollected, teardowns, failures_in_summary, .. } = take(self);
        // The project's own `-r` may leave failures out of the summary.
        if batch.counts.failed == 0 {
            tracebacks
                .iter()
                .for_each(|traceback| batch.add(None, traceback.test(), traceback.message.failure(Kind::Crash)));
        }
        let counts = totals.map(|totals| {
            let failed = totals.failed.saturating_sub(uncollected);
            Counts {
                passed: totals.passed.saturating_sub(teardowns).max(batch.counts.passed.min(totals.passed)),
                failed: if failed == failures_in_summary { batch.counts.failed.min(failed) } else { failed },
                skipped: totals.skipped,
            }
        });
        tally.close(Runner::Pytest, batch, counts);
    }
}

impl Traceback {
    fn is_error(&self) -> bool {
        self.title.starts_with("ERROR at ")
    }

    fn test(&self) -> &str {
        match self.title.split_once(" of ") {
            Some((_, test)) if self.is_error() => test,
            _ => &self.title,
        }
    }

    /// Keeps the lines of the last error in a chain, and where it was raised.
    fn push(&mut self, line: &str) {
        self.in_captured_output |= banner(line, '-').is_some();
        if self.in_captured_output {
            return;
        }
        let error = line.strip_prefix('E').filter(|rest| rest.is_empty() || rest.starts_with(' '));
        if let Some(text) = error {
            if !self.in_error {
                self.message.clear();
            }
            self.message.push(text);
        } else if let Some((place, _)) = line.split_once(": ").filter(|(place, _)| file_of(place).is_some())
            && !self.message.is_empty()
        {
            self.message.push(&format!("at {place}"));
        }
        self.in_error = error.is_some();
    }
}

fn verdict(word: &str, message: &Message) -> Option<CaseResult> {
    Some(match word {
        "PASSED" | "XPASS" => CaseResult::Passed,
        "SKIPPED" | "XFAIL" => CaseResult::Skipped,
        "FAILED" => message.failure(Kind::Assertion),
        "ERROR" => message.failure(Kind::Crash),
        _ => return None,
    })
}

/// Splits at the first `mark` after a test's id, whose parameters may hold anything.
fn split_id<'a>(text: &'a str, mark: &str) -> (&'a str, &'a str) {
    let is_whole = |id: &str| id.ends_with(']') || !id.contains('[');
    let end = text.match_indices(mark).map(|(at, _)| at).find(|&at| text.get(..at).is_some_and(is_whole));
    end.and_then(|at| Some((text.get(..at)?, text.get(at + mark.len()..)?))).unwrap_or((text, ""))
}

/// The title in `==== title ====`.
fn banner(line: &str, rule: char) -> Option<&str> {
    let inner = line.strip_prefix(rule)?.strip_suffix(rule)?.trim_matches(rule);
    inner.strip_prefix(' ')?.strip_suffix(' ')
}

/// `1 failed, 2 passed in 0.19s`
fn totals(line: &str) -> Option<Counts> {
    let line = banner(line, '=').unwrap_or(line);
    if !line.starts_with(|c: char| c.is_ascii_digit() || c == 'n') {
        return None;
    }
    let (summary, time) = line.split_once(" in ")?;
    let words =
        ["passed", "failed", "skipped", "deselected", "xfailed", "xpassed", "error", "warning", "rerun", "subtests"];
    let is_count = |part: &str| {
        part.split_once(' ')
            .is_some_and(|(count, what)| is_number(count) && words.iter().any(|word| what.starts_with(word)))
    };
    let is_total =
        is_duration(time.split(' ').next()?) && (summary == "no tests ran" || summary.split(", ").any(is_count));
    is_total
        .then(|| Counts::read(summary, &["passed", "xpassed"], &["failed", "error", "errors"], &["skipped", "xfailed"]))
}
