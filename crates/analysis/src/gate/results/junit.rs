//! Reads JUnit XML. No DTD is read, and no entity but XML's own is expanded.

use std::collections::HashSet;

use quick_xml::events::{BytesStart, Event};

use super::case::{WITHIN, is_script};
use super::formats::panic_kind;
use super::message::{Message, cut};
use super::tally::{Batch, Tally};
use super::{Case, CaseResult, Kind, MAX_DEPTH, MAX_MESSAGE_BYTES, MAX_NAME_BYTES, Problem, Runner};

const MAX_DETAIL_BYTES: usize = 16 * MAX_MESSAGE_BYTES;

/// Adds the reports to what the output told. One that tells of the same run only adds the names that were missing.
pub fn merge(reports: impl Iterator<Item = String>, tally: &mut Tally) {
    let mut reports = reports.filter_map(|xml| Report::read(&xml)).peekable();
    if reports.peek().is_none() {
        return;
    }
    let spaced = |name: &str| name.replace(WITHIN, " ");
    let printed: HashSet<String> = tally.results.cases.iter().map(|case| spaced(&case.name)).collect();
    // Vitest prints a passing test without its suites.
    let titles: HashSet<_> = tally.results.cases.iter().map(|case| (case.file.clone(), case.name.clone())).collect();
    let is_printed = |case: &Case| {
        let name = spaced(&case.name);
        let title = if case.failed() { None } else { case.name.rsplit_once(WITHIN) };
        printed.contains(&name)
            || title.is_some_and(|(_, title)| titles.contains(&(case.file.clone(), title.into())))
            || name.rsplit_once('.').is_some_and(|(_, bare)| printed.contains(bare))
    };
    let counted = (tally.results.passed, tally.results.failed);
    let lacks_failures = !tally.results.lists_every_failure();
    let (mut new, mut runner) = (Batch::default(), None);
    for report in reports {
        let Batch { cases, counts, .. } = report.batch;
        let is_same_run = counted != (0, 0)
            && (tally.runners.contains(&report.runner)
                || counted == (counts.passed, counts.failed)
                || cases.iter().filter(|case| is_printed(case)).count() * 2 > cases.len());
        if report.is_cut {
            tally.stopped_early();
        }
        if is_same_run {
            let missing = cases.into_iter().filter(|case| !is_printed(case) && (lacks_failures || !case.failed()));
            missing.for_each(|case| tally.list(case));
        } else {
            runner.get_or_insert(report.runner);
            new.absorb(cases, counts);
            if tally.results.problems.is_empty() || !tally.runners.contains(&report.runner) {
                report.problems.into_iter().for_each(|problem| tally.problem(problem));
            }
        }
    }
    let listed = tally.results.failures().count();
    tally.results.failed = tally.results.failed.max(u32::try_from(listed).unwrap_or(u32::MAX));
    if let Some(runner) = runner {
        tally.close(runner, new, None);
    }
}

struct Report {
    runner: Runner,
    batch: Batch,
    problems: Vec<Problem>,
    /// The file ended, or stopped making sense, before its root did.
    is_cut: bool,
}

#[derive(Default)]
struct Test {
    name: String,
    class: String,
    file: Option<String>,
    skipped: bool,
    failure: Option<Failure>,
}

struct Failure {
    usual: Kind,
    class: String,
    summary: String,
    detail: String,
}

impl Report {
    /// `None` for any other XML.
    fn read(xml: &str) -> Option<Self> {
        let mut reader = quick_xml::Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut report = Self { runner: Runner::Junit, batch: Batch::default(), problems: Vec::new(), is_cut: true };
        let (mut depth, mut suites, mut test, mut in_failure) = (0, Vec::new(), None::<Test>, false);
        while report.is_cut && depth <= MAX_DEPTH {
            let text = match reader.read_event() {
                Ok(Event::Start(tag)) => {
                    depth += 1;
                    match (tag.name().as_ref(), &mut test) {
                        ("testsuites" | "testsuite", _) => {
                            let name = attribute(&tag, "name").unwrap_or_default();
                            report.runner = writer(&name).unwrap_or(report.runner);
                            suites.push(name);
                        }
                        _ if depth == 1 => return None,
                        ("testcase", _) => test = Some(Test::of(&tag)),
                        ("skipped", Some(test)) => test.skipped = true,
                        ("failure" | "error", Some(test @ Test { failure: None, .. })) => {
                            test.failure = Some(Failure::of(&tag));
                            in_failure = true;
                        }
                        _ => {}
                    }
                    continue;
                }
                Ok(Event::End(tag)) => {
                    (depth, in_failure) = (depth.saturating_sub(1), false);
                    report.is_cut = depth > 0;
                    match tag.name().as_ref() {
                        "testsuite" => drop(suites.pop()),
                        "testcase" => test.take().into_iter().for_each(|test| report.add(test, &suites)),
                        _ => {}
                    }
                    continue;
                }
                Ok(Event::Text(text)) if in_failure => str::to_owned(&text),
                Ok(Event::CData(text)) if in_failure => str::to_owned(&text),
                Ok(Event::GeneralRef(name)) if in_failure => unescape(&format!("&{};", &*name)),
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => continue,
            };
            if let Some(Failure { detail, .. }) = test.as_mut().and_then(|test| test.failure.as_mut()) {
                detail.push_str(cut(&text, MAX_DETAIL_BYTES.saturating_sub(detail.len())));
            }
        }
        (depth > 0 || !report.is_cut).then_some(report)
    }

    fn add(&mut self, test: Test, suites: &[String]) {
        let (file, name) = test.place(self.runner, suites);
        let is_file = is_script(&test.name) && (test.name == test.class || !test.name.contains(' '));
        let verdict = match &test.failure {
            Some(failure) if is_file || failure.summary == "collection failure" => {
                if self.problems.len() < super::MAX_MESSAGES {
                    self.problems.push(failure.message().problem(Some(&test.name)));
                }
                return;
            }
            None if is_file => return,
            _ if test.skipped => CaseResult::Skipped,
            Some(failure) => failure.verdict(self.runner),
            None => CaseResult::Passed,
        };
        self.batch.add(file.as_deref(), &name, verdict);
    }
}

impl Test {
    fn of(tag: &BytesStart) -> Self {
        let text = |name| attribute(tag, name).unwrap_or_default();
        Self { name: text("name"), class: text("classname"), file: attribute(tag, "file"), ..Self::default() }
    }

    /// The file and the name, as the runner's own output has them.
    fn place(&self, runner: Runner, suites: &[String]) -> (Option<String>, String) {
        let Self { name, class, file, .. } = self;
        if runner == Runner::Pytest && !class.is_empty() {
            let parts: Vec<&str> = class.split('.').collect();
            let classes = parts.iter().rev().take_while(|part| part.starts_with(char::is_uppercase)).count();
            let (module, classes) = parts.split_at((parts.len() - classes).max(1));
            return (Some(format!("{}.py", module.join("/"))), [classes, &[name]].concat().join("::"));
        }
        match class.as_str() {
            // What node:test gives for every class. Its suites are nested instead.
            "test" => {
                let titles = suites.iter().chain([name]).filter(|title| !title.is_empty());
                (file.clone(), titles.map(String::as_str).collect::<Vec<_>>().join(WITHIN))
            }
            _ if runner == Runner::Nextest || is_script(class) || class.contains('/') && !class.contains(' ') => {
                (Some(class.clone()), name.clone())
            }
            _ if name.contains(class.as_str()) => (file.clone(), name.trim().into()),
            _ if class.contains(' ') => (file.clone(), format!("{class}{WITHIN}{name}")),
            _ => (file.clone(), format!("{class}.{name}")),
        }
    }
}

impl Failure {
    fn of(tag: &BytesStart) -> Self {
        let usual = if tag.name().as_ref() == "error" { Kind::Crash } else { Kind::Assertion };
        let text = |name| attribute(tag, name).unwrap_or_default();
        Self { usual, class: text("type"), summary: text("message"), detail: String::new() }
    }

    fn message(&self) -> Message {
        // pytest marks the error's own lines in a listing of the source.
        let marked: Vec<&str> = self.detail.lines().filter_map(|line| line.strip_prefix("E ")).collect();
        if !marked.is_empty() {
            Message::of(&marked.join("\n"))
        } else if self.detail.contains(self.summary.lines().next().unwrap_or("")) {
            Message::of(&self.detail)
        } else {
            Message::of(&format!("{}\n{}", self.summary, self.detail))
        }
    }

    fn verdict(&self, runner: Runner) -> CaseResult {
        let message = self.message();
        let kind = match self.class.as_str() {
            "testTimeoutFailure" | "test timeout" => Some(Kind::Timeout),
            "test abort" => Some(Kind::Crash),
            // node:test wraps the real error.
            "testCodeFailure" => self.detail.split_once("cause: ").and_then(|(_, cause)| Message::of(cause).kind()),
            _ if runner == Runner::Nextest => Some(panic_kind(&message.text())),
            class => Message::of(&format!("{class}: {}", self.summary)).kind().or(message.kind()),
        };
        message.failure_of(kind.unwrap_or(self.usual))
    }
}

fn writer(suite: &str) -> Option<Runner> {
    Some(match suite {
        "pytest" => Runner::Pytest,
        "nextest-run" => Runner::Nextest,
        "jest tests" => Runner::Jest,
        "vitest tests" => Runner::Vitest,
        "Mocha Tests" => Runner::Mocha,
        _ => return None,
    })
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let text = unescape(&tag.try_get_attribute(name).ok()??.value);
    Some(cut(&text, if name == "message" { MAX_MESSAGE_BYTES } else { MAX_NAME_BYTES }).into())
}

fn unescape(text: &str) -> String {
    quick_xml::escape::unescape(text).unwrap_or(text.into()).replace('\0', "")
}
