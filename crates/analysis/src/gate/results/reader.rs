//! Reads a command's output as it comes.

use std::borrow::Cow;
use std::io::BufRead;

use agent_build_core::text::without_escapes;

use super::command::Invocation;
use super::formats::Format;
use super::tally::Tally;
use super::{MAX_LINE_BYTES, Results, formats, junit};

/// A line that comes more often than this in a row is a flood, and no runner's report.
const MAX_REPEATS: usize = 1000;

pub struct Reader {
    formats: Vec<Box<dyn Format>>,
    /// The format that took the last line. It is asked first, since it may be quoting what a test printed.
    holder: Option<usize>,
    tally: Tally,
    line: Vec<u8>,
    previous: Vec<u8>,
    repeats: usize,
}

impl Default for Reader {
    fn default() -> Self {
        let (line, previous) = (Vec::new(), Vec::new());
        Self { formats: formats::all(), holder: None, tally: Tally::default(), line, previous, repeats: 0 }
    }
}

impl Reader {
    pub fn push(&mut self, mut bytes: &[u8]) {
        loop {
            let start = bytes;
            let Ok(length @ 1..) = bytes.skip_until(b'\n') else { return };
            let piece = &start[..length];
            self.line.extend_from_slice(&piece[..length.min(MAX_LINE_BYTES - self.line.len())]);
            if piece[length - 1] == b'\n' {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        self.repeats = if self.line == self.previous { self.repeats + 1 } else { 0 };
        if self.repeats < MAX_REPEATS {
            let text = String::from_utf8_lossy(&self.line);
            let text = plain(text.trim_end());
            let text = without_package(&text);
            let (holder, tally) = (self.holder, &mut self.tally);
            if !holder.and_then(|at| self.formats.get_mut(at)).is_some_and(|format| format.take(text, tally)) {
                let mut formats = self.formats.iter_mut().enumerate();
                self.holder = formats.position(|(at, format)| Some(at) != holder && format.take(text, tally));
            }
            std::mem::swap(&mut self.line, &mut self.previous);
        }
        self.line.clear();
    }

    /// `dir` is where the command ran, and `reports` are the XML files that it wrote.
    pub fn finish(
        mut self,
        command: &str,
        dir: &str,
        timed_out: bool,
        reports: impl Iterator<Item = String>,
    ) -> Results {
        if !self.line.is_empty() {
            self.end_line();
        }
        let mut tally = self.tally;
        tally.timed_out = timed_out;
        self.formats.iter_mut().for_each(|format| format.end(&mut tally));
        junit::merge(reports, &mut tally);

        let mut results = tally.results;
        if let Some(invocation) = Invocation::read(command) {
            results.is_unread = results.runner.replace(invocation.runner).is_none();
            results.stopped_early |= results.failed > 0 && invocation.bails();
        }
        let never_started = results.passed == 0 && results.failed == 0 && !results.problems.is_empty();
        results.stopped_early |= results.runner.is_some() && (timed_out || never_started);

        let prefix = format!("{}/", dir.trim_end_matches('/'));
        let files = results.cases.iter_mut().map(|case| &mut case.file);
        for path in files.chain(results.problems.iter_mut().map(|problem| &mut problem.place)).flatten() {
            let local = path.trim_start_matches("file://");
            *path = local.strip_prefix(&prefix).or(local.strip_prefix("./")).unwrap_or(local).into();
        }
        results
    }
}

/// pnpm puts a package's folder and its script before each line, as in `packages/core test: ok`.
fn without_package(line: &str) -> &str {
    let Some((folder, rest)) = line.split_once(' ') else { return line };
    let is_folder = !folder.is_empty()
        && folder.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || b"/._@-".contains(&c));
    let (script, printed) =
        rest.split_once(": ").or(rest.strip_suffix(':').map(|script| (script, ""))).unwrap_or_default();
    let is_script = script == "test" || script.starts_with("test:") && !script.contains(' ');
    // TAP's own lines begin with such words.
    if is_folder && is_script && !matches!(folder, "ok" | "not" | "-") { printed } else { line }
}

/// The line as a terminal would leave it: without escape sequences, or what a carriage return overwrote.
fn plain(line: &str) -> Cow<'_, str> {
    let line = if line.contains('\r') { line.rsplit('\r').next().unwrap_or(line) } else { line };
    if !line.contains('\x1b') && !line.contains('\0') {
        return line.into();
    }
    without_escapes(line).replace('\0', "").trim_end().to_owned().into()
}
