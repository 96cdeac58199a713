//! `cargo nextest run`.

use super::Format;
use super::cargo::{panic_kind, push_output};
use crate::gate::results::message::Message;
use crate::gate::results::tally::{Batch, Counts, Tally};
use crate::gate::results::{CaseResult, Kind, Runner};

#[derive(Default)]
pub struct Nextest {
    batch: Option<Batch>,
    failure: Option<Failure>,
}

struct Failure {
    binary: String,
    name: String,
    kind: Option<Kind>,
    message: Message,
}

impl Format for Nextest {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let bare = line.trim_ascii_start();
        if self.batch.is_none() {
            let starts = bare.starts_with("Starting ") && bare.contains(" across ") && bare.contains(" binar");
            self.batch = starts.then(Batch::default);
            return starts;
        }
        let Some((status, rest)) = status(bare) else {
            if let Some(failure) = self.failure.as_mut()
                && !bare.contains("───")
                && !bare.starts_with("Cancel")
            {
                push_output(&mut failure.message, line.strip_prefix("    ").unwrap_or(line));
            }
            return true;
        };
        self.end_failure();
        if status == "Summary" {
            let counts = Counts::read(rest, &["passed"], &["failed", "timed", "exec"], &["skipped"]);
            if rest.split(' ').next().is_some_and(|ran| ran.contains('/')) {
                tally.stopped_early();
            }
            tally.close(Runner::Nextest, self.batch.take().unwrap_or_default(), Some(counts));
            return true;
        }
        let rest = rest.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(rest, |(_, rest)| rest);
        let (Some((binary, name)), Some(batch)) = (rest.split_once(' '), &mut self.batch) else { return true };
        let name = name.trim_start();
        let kind = match status {
            "PASS" | "LEAK" | "SKIP" => {
                batch.replace(
                    Some(binary),
                    name,
                    if status == "SKIP" { CaseResult::Skipped } else { CaseResult::Passed },
                );
                return true;
            }
            "FAIL" | "LEAK-FAIL" => None,
            "TIMEOUT" | "TMT" => Some(Kind::Timeout),
            _ if status.starts_with("SIG") || matches!(status, "ABORT" | "ABRT" | "SEGV" | "XFAIL") => {
                Some(Kind::Crash)
            }
            _ => return true,
        };
        self.failure = Some(Failure { binary: binary.into(), name: name.into(), kind, message: Message::default() });
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        self.end_failure();
        if let Some(batch) = self.batch.take() {
            tally.abandon(Runner::Nextest, batch);
        }
    }
}

impl Nextest {
    fn end_failure(&mut self) {
        if let (Some(Failure { binary, name, kind, message }), Some(batch)) = (self.failure.take(), &mut self.batch) {
            let kind = kind.unwrap_or_else(|| panic_kind(&message.text()));
            batch.replace(Some(&binary), &name, message.failure_of(kind));
        }
    }
}

/// Splits `TRY 2 PASS [   0.068s] rest`.
fn status(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_once(" [")?;
    let (time, rest) = rest.split_once("] ")?;
    let time = time.trim_start_matches(['>', ' ']);
    let status = if status.starts_with("TRY ") { status.rsplit(' ').next()? } else { status };
    (time.is_empty() || super::is_duration(time)).then_some((status, rest))
}
