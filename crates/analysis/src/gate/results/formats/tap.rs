//! The Test Anything Protocol, with the subtests and YAML fields that node:test adds.

use std::mem::take;

use super::node::is_test_file;
use super::{Format, Outline, file_of, is_number};
use crate::gate::results::message::{Message, indent};
use crate::gate::results::tally::{Batch, Tally};
use crate::gate::results::{CaseResult, Kind, Runner};

#[derive(Default)]
pub struct Tap {
    /// Whether a version, a plan or a first test has shown this to be TAP.
    begun: bool,
    is_node: bool,
    batch: Batch,
    outline: Outline,
    planned: Option<u32>,
    points: u32,
    open: Option<Point>,
    /// The indentation of the last point, and of the last that failed.
    last_indent: usize,
    failed_at: Option<usize>,
    /// node:test prints a file's crash as comments before its point.
    comments: Message,
}

#[derive(Default)]
struct Point {
    name: String,
    indent: usize,
    ok: bool,
    skipped: bool,
    has_children: bool,
    has_failed_child: bool,
    in_yaml: bool,
    field: String,
    is_suite: bool,
    failure_type: String,
    class: String,
    place: Option<String>,
    message: Message,
}

impl Format for Tap {
    fn take(&mut self, line: &str, tally: &mut Tally) -> bool {
        let bare = line.trim_ascii_start();
        if self.open.as_mut().is_some_and(|open| open.take(line, self.is_node)) {
            return true;
        }
        self.end_point(tally);
        let plan = line.strip_prefix("1..").and_then(|rest| rest.split(' ').next()?.parse().ok());
        if line.starts_with("TAP version ") {
            self.end(tally);
            self.begun = true;
        } else if plan.is_some() {
            if self.planned.is_some() {
                self.end(tally);
            }
            (self.begun, self.planned) = (true, plan);
        } else if let Some((ok, title)) = point(bare, self.begun) {
            self.begin_point(ok, title, indent(line));
        } else if !self.begun {
            return false;
        } else if let Some(title) = bare.strip_prefix("# Subtest: ") {
            self.outline.enter(indent(line), &unescape(title));
        } else if line.starts_with("Bail out!") {
            tally.stopped_early();
            tally.problem(Message::of(line).problem(None));
        } else if let Some(comment) = line.strip_prefix("# ") {
            self.is_node |= comment.starts_with("duration_ms ");
            self.comments.push(comment);
        } else {
            return false;
        }
        true
    }

    fn end(&mut self, tally: &mut Tally) {
        self.end_point(tally);
        let Self { begun, is_node, batch, planned, points, .. } = take(self);
        if begun && (points > 0 || is_node) {
            tally.results.stopped_early |= planned.is_none_or(|planned| points < planned);
            tally.close(if is_node { Runner::Node } else { Runner::Tap }, batch, None);
        }
    }
}

impl Tap {
    fn begin_point(&mut self, ok: bool, text: &str, indent: usize) {
        let padded = format!(" {text}");
        let (title, directive) = padded.split_once(" # ").unwrap_or((&padded, ""));
        let skipped = directive.get(..4).is_some_and(|word| ["skip", "todo"].contains(&word.to_lowercase().as_str()));
        let title = if skipped || directive.starts_with("time=") { title } else { &padded }.trim();
        self.begun = true;
        self.points = self.points.saturating_add((indent == 0).into());
        let title = if title.is_empty() { format!("test {}", self.points) } else { unescape(title) };
        let has_children = self.last_indent > indent;
        let has_failed_child = has_children && self.failed_at.is_some_and(|at| at > indent);
        if !ok && !skipped {
            self.failed_at = Some(indent);
        } else if has_failed_child {
            self.failed_at = None;
        }
        self.last_indent = indent;
        let name = self.outline.name(indent, &title);
        self.open = Some(Point { name, indent, ok, skipped, has_children, has_failed_child, ..Point::default() });
    }

    fn end_point(&mut self, tally: &mut Tally) {
        let Some(point) = self.open.take() else { return };
        let comments = take(&mut self.comments);
        self.is_node |= !point.failure_type.is_empty();
        let file = point.place.as_deref().and_then(file_of);
        let only_sums_up =
            point.ok || point.has_failed_child && matches!(point.failure_type.as_str(), "" | "subtestsFailed");
        let mut message = point.message.text();
        if !point.class.is_empty() {
            message = format!("{}: {message}", point.class);
        }
        let mut message = Message::of(&message);
        point.place.iter().for_each(|place| message.push(&format!("at {place}")));
        if point.has_children && only_sums_up || point.ok && (point.is_suite || is_test_file(&point.name)) {
            return;
        }
        let verdict = match point.failure_type.as_str() {
            _ if point.skipped => CaseResult::Skipped,
            _ if point.ok => CaseResult::Passed,
            _ if is_test_file(&point.name) => {
                return tally.problem(if comments.is_empty() { message } else { comments }.problem(Some(&point.name)));
            }
            _ if point.is_suite => return tally.problem(message.problem(file)),
            "testTimeoutFailure" => message.failure_of(Kind::Timeout),
            "" => message.failure(Kind::Assertion),
            _ => message.failure(Kind::Crash),
        };
        self.batch.add(file, &point.name, verdict);
    }
}

impl Point {
    /// Takes the YAML block or the comments that follow a test's line.
    fn take(&mut self, line: &str, is_node: bool) -> bool {
        let bare = line.trim_ascii_start();
        let is_field = indent(line) <= self.indent + 2;
        if !self.in_yaml {
            self.in_yaml = bare == "---";
            let is_diagnosis = !self.ok && !is_node && self.field.is_empty() && !bare.starts_with("# Subtest");
            let comment = if is_diagnosis { bare.strip_prefix("# ") } else { None };
            comment.inspect(|comment| self.message.push(comment));
            return self.in_yaml || comment.is_some();
        }
        if is_field && bare == "..." || !bare.is_empty() && indent(line) <= self.indent {
            self.in_yaml = false;
            return bare == "...";
        }
        let is_node = !self.failure_type.is_empty();
        let entry = if is_field { bare.split_once(':') } else { None };
        match entry {
            Some((field, value)) => {
                let value = value.trim();
                let value = ['\'', '"', '`']
                    .iter()
                    .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote))
                    .unwrap_or(value);
                self.field = field.into();
                match field {
                    "type" => self.is_suite = value == "suite",
                    "failureType" => self.failure_type = value.into(),
                    "name" => self.class = value.into(),
                    "location" => self.place = Some(value.into()),
                    "error" | "message" if !value.starts_with(['|', '>']) => self.message.push(value),
                    "error" | "message" | "duration_ms" | "stack" => {}
                    _ if !is_node => self.message.push(bare),
                    _ => {}
                }
            }
            None if self.field == "error" || !is_node && self.field != "stack" => self.message.push(line),
            None => {}
        }
        true
    }
}

/// `not ok 2 - title`. Until TAP has begun, only a first test counts, since `ok` is a common word.
fn point(line: &str, begun: bool) -> Option<(bool, &str)> {
    let rest = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok ")?;
    let (number, title) = rest.split_once(' ').unwrap_or((rest, ""));
    let title = match number {
        "1" => title,
        _ if begun && is_number(number) => title,
        "-" if begun => rest,
        _ => return None,
    };
    Some((line.starts_with("ok"), title.strip_prefix("- ").unwrap_or(title)))
}

fn unescape(title: &str) -> String {
    title.split("\\\\").map(|piece| piece.replace("\\#", "#")).collect::<Vec<_>>().join("\\")
}
