//! Pairs each old test with what became of it, and compares the two.

use std::collections::{HashMap, HashSet};

use super::assertions::{Assertion, Assertions, Helpers, is_value};
use super::heirs::{heirs, heirs_beside, share_a_word};
use super::locals::Locals;
use super::names::{Names, one_sided};
use super::rewrite::is_rewrite;
use super::tables::{Tables, strings};
use super::weakening::{Kind, Weakening, replaced};
use crate::proof::sources::Bag;
use crate::proof::sources::code::{Shape, SourceCode, Span, excerpt};
use crate::proof::sources::file::File;
use crate::proof::sources::marks::Effect;
use crate::proof::sources::outline::{Case, SourceOutline};
use crate::proof::sources::paths::Language;

/// Lines of a test that share fewer of their words, in percent, are a removal and an addition.
const LEAST_LIKENESS: usize = 25;

#[derive(Clone, Copy)]
struct Test<'a> {
    file: &'a SourceOutline<'a>,
    case: &'a Case,
}

/// What appeared in new tests or helpers, and so may have moved there.
#[derive(Default)]
struct Arrivals {
    assertions: HashSet<Shape>,
    test_values: HashSet<Shape>,
    helper_values: HashSet<Shape>,
}

pub fn find(files: &[File], names: &Names) -> Vec<Weakening> {
    let mut old = tests(files.iter().filter_map(|file| file.old.as_ref()));
    let mut new = tests(files.iter().filter_map(|file| file.new.as_ref()));
    let mut pairs = Vec::new();
    let mut pair_by = |key: &dyn Fn(Test) -> Shape| pairs.extend(pair(&mut old, &mut new, key));
    let name = |test: Test| Shape::of([&test.case.name]);
    let place = |test: Test| Shape::of([(test.file.path, test.case.scope, &test.case.name)]);
    let live = |test: Test, shape: Shape| Shape::of([(test.case.is_collected, shape)]);
    pair_by(&|test| live(test, Shape::of([place(test), test.case.shape])));
    pair_by(&|test| live(test, Shape::of([name(test), test.case.shape])));
    pair_by(&|test| Shape::of([name(test), test.case.shape]));
    pair_by(&|test| live(test, test.case.shape));
    pair_by(&place);
    pair_by(&|test| names.shape(&test.file.code, test.case.body.clone()));
    pair_by(&|test| Shape::of([(test.file.path, name(test))]));
    pair_by(&name);

    let edited = pairs.iter().filter(|(old, new)| old.case.shape != new.case.shape);
    let written = edited.map(|&(old, new)| (Some(old), new)).chain(new.iter().map(|&new| (None, new)));
    let written: Vec<_> = written.filter(|(_, new)| new.runs()).collect();
    let (arrivals, tables) = (Arrivals::new(files, names, &written), tables(&written));
    let mut found = Vec::new();
    for &(old, new) in &pairs {
        if old.case.is_collected && !new.case.is_collected {
            found.push(new.report(Kind::DeletedTest, new.case.line, "the runner no longer collects it".into()));
        } else if old.case.shape != new.case.shape {
            let hollow = if old.assertions(&names.old_helpers).can_fail() { asserts_nothing(new, names) } else { None };
            found.extend(hollow.into_iter().chain(changed_expectations(old, new, names, &arrivals)));
        }
    }
    found.extend(new.iter().filter_map(|&new| asserts_nothing(new, names)));
    let deleted = old.iter().filter(|&&old| !arrivals.hold_all_of(old, names));
    found.extend(deleted.map(|old| Weakening {
        is_minor: tables.hold(old.file.path, &old.file.code, &old.assertions(&names.old_helpers)),
        ..Kind::DeletedTest.at(old.file.path, None, &old.case.name, String::new())
    }));
    found.extend(new_marks(pairs.iter().map(|&(old, new)| (Some(old), new)).chain(new.iter().map(|&new| (None, new)))));
    found
}

fn tests<'a>(files: impl Iterator<Item = &'a SourceOutline<'a>>) -> Vec<Test<'a>> {
    files.flat_map(|file| file.cases.iter().map(move |case| Test { file, case })).collect()
}

fn tables<'a>(written: &[(Option<Test<'a>>, Test<'a>)]) -> Tables<'a> {
    let mut tables = Tables::default();
    for (old, new) in written {
        let had = old.iter().flat_map(|old| strings(&old.file.code, old.case.span.clone())).collect();
        tables.add(new.file.path, &new.file.code, new.case.span.clone(), &had);
    }
    tables
}

/// Takes the tests that have the same key out of both lists.
fn pair<'a>(
    old: &mut Vec<Test<'a>>,
    new: &mut Vec<Test<'a>>,
    key: &dyn Fn(Test) -> Shape,
) -> Vec<(Test<'a>, Test<'a>)> {
    let mut waiting: HashMap<Shape, Vec<usize>> = HashMap::new();
    new.iter().enumerate().rev().for_each(|(index, &test)| waiting.entry(key(test)).or_default().push(index));
    let mut slots: Vec<_> = new.drain(..).map(Some).collect();
    let mut pairs = Vec::new();
    old.retain(|&test| {
        let partner = waiting.get_mut(&key(test)).and_then(Vec::pop).and_then(|index| slots[index].take());
        pairs.extend(partner.map(|partner| (test, partner)));
        partner.is_none()
    });
    new.extend(slots.into_iter().flatten());
    pairs
}

impl Test<'_> {
    fn assertions(self, helpers: &Helpers) -> Assertions {
        let (code, case) = (&self.file.code, self.case);
        let mut found = Assertions::read(code, case.body.clone(), helpers);
        let head = case.span.start..case.body.start;
        if code.mentions(
            head.clone(),
            "parametrize each for case test_case values should_panic CsvSource ValueSource expand",
        ) {
            let is_row = |&at: &usize| {
                is_value(code, at)
                    && code.at(at).trim_matches('"') != case.name
                    && !matches!(code.at(at.wrapping_sub(2)), "parametrize" | "id" | "reason")
            };
            found.values.extend(head.filter(is_row));
        }
        found
    }

    fn runs(self) -> bool {
        self.case.is_collected && self.case.marks.iter().all(|mark| mark.effect != Effect::Skips)
    }

    fn report(self, kind: Kind, line: u32, detail: String) -> Weakening {
        kind.at(self.file.path, Some(line), &self.case.name, detail)
    }
}

fn value(code: &SourceCode, at: usize) -> Shape {
    Shape::of([(code.before(at) == "-", code.at(at))])
}

fn values<'a>(code: &'a SourceCode, span: Span) -> impl Iterator<Item = (usize, Shape)> + 'a {
    span.filter(|&at| is_value(code, at)).map(|at| (at, value(code, at)))
}

impl Arrivals {
    fn new(files: &[File], names: &Names, written: &[(Option<Test>, Test)]) -> Self {
        let mut arrivals = Self::default();
        let mut called = HashSet::new();
        for &(old, new) in written {
            let shapes = |test: Test, helpers| -> Vec<_> {
                test.assertions(helpers)
                    .effective
                    .into_iter()
                    .map(|assertion| names.shape(&test.file.code, assertion.span))
                    .collect()
            };
            let mut had: Bag<_> = old.into_iter().flat_map(|old| shapes(old, &names.old_helpers)).collect();
            arrivals.assertions.extend(shapes(new, &names.new_helpers).into_iter().filter(|shape| !had.take(shape)));
            arrivals.test_values.extend(values(&new.file.code, new.case.span.clone()).map(|(_, value)| value));
            called.extend(new.file.code.words(new.case.span.clone()));
        }
        for File { old, new, .. } in files {
            let Some(SourceOutline { code, helpers, .. }) = new else { continue };
            let known: HashSet<_> = old
                .iter()
                .flat_map(|old| old.helpers.iter().map(|helper| old.code.shape(helper.span.clone())))
                .collect();
            let added = helpers.iter().filter(|helper| !known.contains(&code.shape(helper.span.clone())));
            for helper in added.filter(|helper| helper.name.is_none_or(|name| called.contains(code.at(name)))) {
                let inner = Assertions::read(code, helper.body(code).unwrap_or_default(), &names.new_helpers);
                arrivals
                    .assertions
                    .extend(inner.effective.into_iter().map(|assertion| names.shape(code, assertion.span)));
                arrivals.helper_values.extend(values(code, helper.span.clone()).map(|(_, value)| value));
            }
        }
        arrivals
    }

    /// Whether a test that is gone was split, merged, or renamed and extended.
    fn hold_all_of(&self, test: Test, names: &Names) -> bool {
        let (code, found) = (&test.file.code, test.assertions(&names.old_helpers));
        let has_value =
            |&at: &usize| self.test_values.contains(&value(code, at)) || self.helper_values.contains(&value(code, at));
        !found.effective.is_empty()
            && found
                .effective
                .iter()
                .all(|assertion| self.assertions.contains(&names.shape(code, assertion.span.clone())))
            && found.values.iter().all(has_value)
    }
}

fn changed_expectations(old: Test, new: Test, names: &Names, arrivals: &Arrivals) -> Vec<Weakening> {
    let (old_code, new_code) = (&old.file.code, &new.file.code);
    let (had, has) = (old.assertions(&names.old_helpers), new.assertions(&names.new_helpers));
    let locals = one_sided(&[(old_code, old.case.span.clone())], &[(new_code, new.case.span.clone())]);
    let key = |code, assertion: &Assertion| {
        (Shape::of(names.neutral(code, assertion.span.clone(), &locals)), assertion.is_guarded)
    };
    let mut left: Bag<_> = has.effective.iter().map(|assertion| key(new_code, assertion)).collect();
    let mut gone: Vec<_> = had.effective.iter().filter(|assertion| !left.take(&key(old_code, assertion))).collect();
    gone.retain(|assertion| !left.take(&(key(old_code, assertion).0, false)));
    gone.retain(|assertion| {
        let texts = names.neutral(old_code, assertion.span.clone(), &locals);
        !left.take(&(Shape::of(texts.into_iter().map(stricter)), assertion.is_guarded))
    });
    let is_moved = |assertion: &Assertion| arrivals.assertions.contains(&names.shape(old_code, assertion.span.clone()));
    let fresh = has.effective.iter().filter(|assertion| left.take(&key(new_code, assertion)));
    let fresh: Vec<&Assertion> = fresh.collect();
    let is_sound = |at: usize| fresh.get(at).is_some_and(|assertion| !assertion.is_guarded);
    let fresh: Vec<Span> = fresh.iter().map(|assertion| &assertion.span).chain(&has.void).cloned().collect();
    let lost: Vec<Span> = gone.iter().filter(|assertion| !is_moved(assertion)).map(|it| it.span.clone()).collect();
    let old_locals = Locals::new(old_code, old.case.body.clone(), &had.effective, &locals);
    let new_locals = Locals::new(new_code, new.case.body.clone(), &has.effective, &locals);
    let mut written_out: HashMap<Shape, usize> =
        fresh.iter().enumerate().map(|(at, span)| (new_locals.written_out(span), at)).collect();
    let same: Vec<Option<usize>> = lost.iter().map(|span| written_out.remove(&old_locals.written_out(span))).collect();
    let report = |((lost, heir), same): ((&Span, Option<usize>), &Option<usize>)| {
        let was = shown(old_code, lost);
        let is_alike = |at: usize| same.is_some() || is_rewrite(&was, &shown(new_code, &fresh[at]));
        let is_minor = heir.is_some_and(|at| is_sound(at) && is_alike(at));
        let heir = heir.map(|at| &fresh[at]);
        let (line, detail) =
            match heir.map(|span| (first_change(old_code, lost, new_code, span), shown(new_code, span))) {
                Some((line, is)) if is == was => (line, format!("may no longer fail the test: {}", excerpt(&was))),
                Some((line, is)) => (line, replaced(&was, Some(&is))),
                None => (new.case.line, replaced(&was, None)),
            };
        Weakening { is_minor, ..new.report(Kind::ChangedExpectation, line, detail) }
    };
    let mut heirs = heirs_beside(&same, (old_code, &lost), (new_code, &fresh), 0);
    // Among several, two that share only their signs are a removal and an addition.
    if lost.len() > 1 || fresh.len() > 1 {
        for ((span, heir), _) in lost.iter().zip(&mut heirs).zip(&same).filter(|(_, same)| same.is_none()) {
            heir.take_if(|at| !share_a_word((old_code, span), (new_code, &fresh[*at])));
        }
    }
    let mut found: Vec<Weakening> = lost.iter().zip(heirs).zip(&same).map(report).collect();
    if found.iter().any(|one| !one.is_minor) {
        return found;
    }
    let is_elsewhere =
        |value| arrivals.helper_values.contains(&value) || (!gone.is_empty() && arrivals.test_values.contains(&value));
    found.extend(changed_values(old, new, &had.values, is_elsewhere));
    found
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
fn shown(code: &SourceCode, span: &Span) -> String {
    let is_cut = code.level(span.clone()).any(|at| code.past(at) > span.end);
    format!("{}{}", code.source(span.clone()), if is_cut { ")" } else { "" })
}

fn asserts_nothing(test: Test, names: &Names) -> Option<Weakening> {
    let (code, case) = (&test.file.code, test.case);
    let found = test.assertions(&names.new_helpers);
    let is_example = code.language == Language::Go && !case.name.starts_with("Test");
    let head = case.span.start..case.body.start;
    // A returned value, or a body that is the name of a function, is checked elsewhere.
    let is_delegated = code.mentions(head.clone(), "should_panic expected quickcheck")
        || (code.language == Language::Script && !code.mentions(case.span.clone(), "=> function"))
        || (code.language == Language::Rust
            && code.mentions(head, "->")
            && found.void.is_empty()
            && !code.reads(case.body.end.saturating_sub(5), &["Ok", "(", "("]));
    let is_skipped = case.marks.iter().any(|mark| mark.effect == Effect::Skips);
    if found.can_fail() || is_example || is_delegated || is_skipped || !case.is_collected {
        return None;
    }
    let detail = found.void.first().map(|span| excerpt(&shown(code, span))).unwrap_or_default();
    Some(test.report(Kind::AssertsNothing, case.line, detail))
}

/// A marker on a whole file or group is reported once, under the name of its first test.
fn new_marks<'a>(tests: impl Iterator<Item = (Option<Test<'a>>, Test<'a>)>) -> Vec<Weakening> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    for (old, new) in tests {
        let mut had: Bag<_> = old.iter().flat_map(|old| &old.case.marks).map(|mark| mark.shape).collect();
        let mut added: Vec<_> = new.case.marks.iter().filter(|mark| !had.take(&mark.shape)).collect();
        // One condition that replaced another is upkeep.
        let reworded = old.iter().flat_map(|old| &old.case.marks).any(|mark| had.take(&mark.shape));
        added.retain(|mark| mark.effect != Effect::Narrows || (old.is_some() && !reworded));
        for mark in added.into_iter().filter(|mark| seen.insert((new.file.path, mark.line))) {
            let kind = if mark.effect == Effect::Focuses { Kind::FocusedTest } else { Kind::SkippedTest };
            found.push(Weakening { is_of_new_test: old.is_none(), ..new.report(kind, mark.line, mark.text.clone()) });
        }
    }
    found
}
