//! `cargo test`: libtest's binaries and doc tests, plain or quiet.

use std::mem::take;

use super::Format;
use crate::gate::results::message::Message;
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, Problem, Runner};

#[derive(Default)]
pub struct Cargo {
    /// The root file of the binary that runs.
    file: Option<String>,
    run: Option<Run>,
    /// Cargo ends at the first binary that fails, unless it goes on to list the failed targets.
    gave_up: bool,
    /// The binary ended without its summary, and no test is known to be the cause.
    crashed: bool,
}

#[derive(Default)]
struct Run {
    expected: u32,
    batch: Batch,
    /// The test that has started and has no verdict yet.
    running: Option<String>,
    /// Whether the captured output of failed tests has begun.
    quoting: bool,
    detail: Option<(String, Message)>,
}

impl Format for Cargo {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let Some(run) = &mut self.run else { return self.between_binaries(line, tally) };
        let file = self.file.as_deref();
        if let Some(summary) = line.strip_prefix("test result: ") {
            let counts = Counts::read(summary, &["passed", "measured"], &["failed"], &["ignored"]);
            // Any other total is that of a run which a test started.
            if counts.total() == run.expected {
                run.end_detail(file);
                tally.close(Runner::Cargo, take(&mut run.batch), Some(counts));
                self.run = None;
            }
            return true;
        }
        if is_farewell(line) && !run.quoting {
            self.crashed = run.running.is_none();
            self.abandon(Kind::Crash, "The test binary ended while this test ran.", tally);
            return self.between_binaries(line, tally);
        }
        run.take(line, file)
    }

    fn end(&mut self, tally: &mut Tally) {
        let kind = if tally.timed_out { Kind::Timeout } else { Kind::Crash };
        self.abandon(kind, "This test was still running when the command ended.", tally);
        if self.gave_up {
            tally.stopped_early();
        }
    }
}

impl Cargo {
    fn between_binaries(&mut self, line: &str, tally: &mut Tally) -> bool {
        let bare = line.trim_ascii_start();
        if let Some((count, "test" | "tests")) = line.strip_prefix("running ").and_then(|rest| rest.split_once(' ')) {
            self.run = count.parse().ok().map(|expected| Run { expected, ..Run::default() });
        } else if let Some((target, _)) = bare.strip_prefix("Running ").and_then(|rest| rest.split_once(".rs (")) {
            self.file = Some(format!("{}.rs", target.trim_start_matches("unittests ")));
        } else if bare.starts_with("Doc-tests ") {
            self.file = None;
        } else if is_farewell(line) {
            tally.saw(Runner::Cargo);
            self.gave_up = true;
        } else if line.starts_with("error: ")
            && (line.ends_with(" target failed:") || line.ends_with(" targets failed:"))
        {
            self.gave_up = false;
        } else if bare.starts_with("process didn't exit successfully") && self.gave_up {
            // Also said of a target with a harness of its own, whose failure nothing else tells.
            if take(&mut self.crashed) || !tally.results.stopped_early {
                tally.problem(Problem {
                    kind: Kind::Crash,
                    place: self.file.clone(),
                    message: Message::of(bare).text(),
                });
            }
        } else {
            return false;
        }
        true
    }

    fn abandon(&mut self, kind: Kind, message: &str, tally: &mut Tally) {
        let Some(mut run) = self.run.take() else { return };
        run.end_detail(self.file.as_deref());
        if let Some(name) = &run.running {
            run.batch.note(self.file.as_deref(), name, Message::of(message).failure_of(kind));
        }
        tally.abandon(Runner::Cargo, run.batch);
    }
}

impl Run {
    fn take(&mut self, line: &str, file: Option<&str>) -> bool {
        if line == "failures:" || line == "successes:" {
            self.end_detail(file);
            self.quoting = line == "failures:";
        } else if self.quoting {
            if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
                self.end_detail(file);
                self.detail = Some((test_name(name).into(), Message::default()));
            } else if let Some((_, message)) = &mut self.detail {
                push_output(message, line);
            } else if let Some(name) = line.strip_prefix("    ") {
                self.verdict(file, name, "FAILED");
            }
        } else if let Some((name, verdict)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ...")) {
            self.running = Some(test_name(name).into());
            self.verdict(file, name, verdict.trim_start());
        } else if let Some(name) = line.strip_suffix(" has been running for over 60 seconds") {
            self.running = name.strip_prefix("test ").map(String::from);
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            self.verdict(file, name, "FAILED");
        } else if let Some(name) = self.running.clone()
            && matches!(line, "ok" | "FAILED")
        {
            self.verdict(file, &name, line);
        } else if let Some((name, _)) = line.strip_prefix("thread '").and_then(|rest| rest.split_once('\''))
            && line.ends_with("has overflowed its stack")
        {
            self.running = Some(name.into());
            self.batch.note(file, name, Message::of(line).failure_of(Kind::Crash));
        }
        true
    }

    fn verdict(&mut self, file: Option<&str>, name: &str, word: &str) {
        let verdict = match word.split([' ', ',']).next() {
            Some("ok") => CaseResult::Passed,
            Some("ignored") => CaseResult::Skipped,
            Some("FAILED") => Message::default().failure_of(Kind::Assertion),
            _ => return,
        };
        self.running.take_if(|running| running == test_name(name));
        self.batch.note(file, test_name(name), verdict);
    }

    fn end_detail(&mut self, file: Option<&str>) {
        if let Some((name, message)) = self.detail.take() {
            self.batch.note(file, &name, message.failure_of(panic_kind(&message.text())));
        }
    }
}

fn is_farewell(line: &str) -> bool {
    line.starts_with("error: test failed, to rerun") || line.starts_with("error: doctest failed, to rerun")
}

fn test_name(printed: &str) -> &str {
    [" - should panic", " - compile fail", " - compile"]
        .iter()
        .find_map(|mode| printed.strip_suffix(mode))
        .unwrap_or(printed)
}

/// What a test printed gives way to its first panic.
pub fn push_output(message: &mut Message, line: &str) {
    let is_cause =
        line.starts_with("thread '") || line.starts_with("note: test did not panic") || line.starts_with("Error: ");
    if is_cause && !message.text().starts_with("thread '") {
        message.clear();
    }
    message.push(line);
}

/// An `assert!` with a text of its own looks like any panic, so only the standard library's own panics are crashes.
pub fn panic_kind(message: &str) -> Kind {
    let crashes = [
        "called `",
        "index out of bounds",
        "attempt to ",
        "not implemented",
        "not yet implemented",
        "internal error: ",
        "byte index ",
        "range ",
        "Error: ",
        "fatal runtime error",
    ];
    let kind = |line: &str| match line {
        _ if line.starts_with("assertion ") => Some(Kind::Assertion),
        _ if line.starts_with("error[E") || line.starts_with("Couldn't compile the test") => Some(Kind::Compile),
        _ => crashes.iter().any(|crash| line.starts_with(crash)).then_some(Kind::Crash),
    };
    message.lines().find_map(kind).unwrap_or(Kind::Assertion)
}
