//! What an edited test no longer expects.

use std::collections::{HashMap, HashSet};

use super::arrivals::Arrivals;
use super::assertions::Assertion;
use super::heirs::{heirs, heirs_of_assertions};
use super::locals::Locals;
use super::names::{Names, one_sided};
use super::rewrite::is_rewrite;
use super::test_in_file::{Test, value, values};
use super::weakening::{Kind, Weakening, replaced};
use crate::proof::sources::Bag;
use crate::proof::sources::code::{Shape, SourceCode, Span, excerpt};

/// Lines of a test that share fewer of their words, in percent, are a removal and an addition.
const LEAST_LIKENESS: usize = 25;

/// The assertions that only one side of an edited test has.
struct Difference<'a> {
    gone: Vec<&'a Assertion>,
    fresh: Vec<&'a Assertion>,
}

impl<'a> Difference<'a> {
    /// One that only lost its condition, or that compares more strictly, is not gone.
    fn new(
        (old, had): (&SourceCode, &'a [Assertion]),
        (new, has): (&SourceCode, &'a [Assertion]),
        names: &Names,
        locals: &HashSet<&str>,
    ) -> Self {
        let key = |code, it: &Assertion| (Shape::of(names.neutral(code, it.span.clone(), locals)), it.is_guarded);
        let mut left: Bag<_> = has.iter().map(|assertion| key(new, assertion)).collect();
        let mut gone: Vec<_> = had.iter().filter(|assertion| !left.take(&key(old, assertion))).collect();
        gone.retain(|assertion| !left.take(&(key(old, assertion).0, false)));
        gone.retain(|assertion| {
            let texts = names.neutral(old, assertion.span.clone(), locals);
            !left.take(&(Shape::of(texts.into_iter().map(stricter)), assertion.is_guarded))
        });
        Self { gone, fresh: has.iter().filter(|assertion| left.take(&key(new, assertion))).collect() }
    }
}

pub fn changed_expectations(old: Test, new: Test, names: &Names, arrivals: &Arrivals) -> Vec<Weakening> {
    let (old_code, new_code) = (&old.file.code, &new.file.code);
    let (had, has) = (old.assertions(&names.old_helpers), new.assertions(&names.new_helpers));
    let locals = one_sided(&[(old_code, old.case.span.clone())], &[(new_code, new.case.span.clone())]);
    let Difference { gone, fresh } =
        Difference::new((old_code, &had.effective), (new_code, &has.effective), names, &locals);
    let is_moved = |assertion: &Assertion| arrivals.assertions.contains(&names.shape(old_code, assertion.span.clone()));
    let is_sound = |at: usize| fresh.get(at).is_some_and(|assertion| !assertion.is_guarded);
    let fresh: Vec<Span> = fresh.iter().map(|assertion| &assertion.span).chain(&has.void).cloned().collect();
    let lost: Vec<Span> = gone.iter().filter(|assertion| !is_moved(assertion)).map(|it| it.span.clone()).collect();

    let old_locals = Locals::new(old_code, old.case.body.clone(), &had.effective, &locals);
    let new_locals = Locals::new(new_code, new.case.body.clone(), &has.effective, &locals);
    let mut written_out: HashMap<Shape, usize> =
        fresh.iter().enumerate().map(|(at, span)| (new_locals.written_out(span), at)).collect();
    let same: Vec<Option<usize>> = lost.iter().map(|span| written_out.remove(&old_locals.written_out(span))).collect();
    let heirs = heirs_of_assertions(&same, (old_code, &lost), (new_code, &fresh));

    let report = |((lost, heir), same): ((&Span, Option<usize>), &Option<usize>)| {
        let is_alike = |at: usize| same.is_some() || is_rewrite(&shown(old_code, lost), &shown(new_code, &fresh[at]));
        let is_minor = heir.is_some_and(|at| is_sound(at) && is_alike(at));
        Weakening { is_minor, ..lost_assertion(old, lost, new, heir.map(|at| &fresh[at])) }
    };
    let mut found: Vec<Weakening> = lost.iter().zip(heirs).zip(&same).map(report).collect();
    if found.iter().any(|one| !one.is_minor) {
        return found;
    }
    let is_elsewhere =
        |value| arrivals.helper_values.contains(&value) || (!gone.is_empty() && arrivals.test_values.contains(&value));
    found.extend(changed_values(old, new, &had.values, is_elsewhere));
    found
}

fn lost_assertion(old: Test, lost: &Span, new: Test, heir: Option<&Span>) -> Weakening {
    let (old_code, new_code) = (&old.file.code, &new.file.code);
    let was = shown(old_code, lost);
    let (line, detail) = match heir.map(|span| (first_change(old_code, lost, new_code, span), shown(new_code, span))) {
        Some((line, is)) if is == was => (line, format!("may no longer fail the test: {}", excerpt(&was))),
        Some((line, is)) => (line, replaced(&was, Some(&is))),
        None => (new.case.line, replaced(&was, None)),
    };
    new.report(Kind::ChangedExpectation, line, detail)
}

/// The line of the first token in which an assertion differs from the one before it.
fn first_change(old_code: &SourceCode, old: &Span, new_code: &SourceCode, new: &Span) -> u32 {
    let mut pairs = old_code.solid(old.clone()).zip(new_code.solid(new.clone()));
    pairs.find(|(was, is)| was.text != is.text).map_or(new_code.line(new.start), |(_, is)| is.line)
}

/// One finding for each line that has lost a value of `relevant`, on which the old test's assertions rest.
fn changed_values(old: Test, new: Test, relevant: &[usize], is_elsewhere: impl Fn(Shape) -> bool) -> Vec<Weakening> {
    let (old_code, new_code) = (&old.file.code, &new.file.code);
    let mut left: Bag<_> = values(new_code, new.case.span.clone()).map(|(_, value)| value).collect();
    let lost = values(old_code, old.case.span.clone()).map(|(_, value)| value).filter(|value| !left.take(value));
    let relevant: HashSet<Shape> = relevant.iter().map(|&at| value(old_code, at)).collect();
    let lost: HashSet<Shape> = lost.filter(|value| relevant.contains(value) && !is_elsewhere(*value)).collect();

    let (old_lines, new_lines) = (lines(old_code, old.case.span.clone()), lines(new_code, new.case.span.clone()));
    let mut kept: Bag<_> = new_lines.iter().map(|line| new_code.shape(line.clone())).collect();
    let changed: Vec<Span> = old_lines.into_iter().filter(|line| !kept.take(&old_code.shape(line.clone()))).collect();
    let fresh: Vec<Span> = new_lines.into_iter().filter(|line| kept.take(&new_code.shape(line.clone()))).collect();
    let heirs = heirs((old_code, &changed), (new_code, &fresh), LEAST_LIKENESS);
    let report = |(line, heir): (Span, Option<usize>)| {
        let heir = heir.map(|at| fresh[at].start);
        let (at, _) = values(old_code, line).find(|(_, value)| lost.contains(value))?;
        let detail = replaced(old_code.line_text(at), heir.map(|at| new_code.line_text(at)));
        Some(new.report(Kind::ChangedExpectation, heir.map_or(new.case.line, |at| new_code.line(at)), detail))
    };
    changed.into_iter().zip(heirs).filter_map(report).collect()
}

fn lines(code: &SourceCode, span: Span) -> Vec<Span> {
    let all: Vec<usize> = span.collect();
    all.chunk_by(|&a, &b| code.line(a) == code.line(b)).map(|line| line[0]..line[0] + line.len()).collect()
}

fn stricter(comparison: &str) -> &str {
    match comparison {
        "equal" => "strictEqual",
        "deepEqual" => "deepStrictEqual",
        "toEqual" => "toStrictEqual",
        "==" => "===",
        other => other,
    }
}

/// An assertion's text, with the bracket that was cut off together with its message.
pub fn shown(code: &SourceCode, span: &Span) -> String {
    let is_cut = code.level(span.clone()).any(|at| code.past(at) > span.end);
    format!("{}{}", code.source(span.clone()), if is_cut { ")" } else { "" })
}
