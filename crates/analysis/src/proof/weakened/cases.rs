//! Pairs each old test with what became of it, and compares the two.

use std::collections::{HashMap, HashSet};

use super::arrivals::Arrivals;
use super::expectations::{changed_expectations, shown};
use super::heirs::heirs;
use super::names::Names;
use super::tables::{Tables, strings};
use super::test_in_file::Test;
use super::weakening::{Kind, Weakening};
use crate::proof::sources::Bag;
use crate::proof::sources::code::{Shape, excerpt};
use crate::proof::sources::file::File;
use crate::proof::sources::marks::Effect;
use crate::proof::sources::outline::SourceOutline;
use crate::proof::sources::paths::Language;

/// Of the words of a test that is gone and of a new one, in percent.
const LEAST_LIKENESS: usize = 60;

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
    old.retain(|&old| !arrivals.hold_all_of(old, names));
    found.extend(old.iter().zip(look_alikes(&old, &new)).map(|(old, look_alike)| {
        let is_minor = tables.hold(old.file.path, &old.file.code, &old.assertions(&names.old_helpers));
        let hint = look_alike.filter(|_| !is_minor).map(|new| format!("perhaps now: {}", excerpt(&new.case.name)));
        Weakening { is_minor, ..Kind::DeletedTest.at(old.file.path, None, &old.case.name, hint.unwrap_or_default()) }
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

/// For each test that is gone, a new one in its file that it may have been renamed and edited into. Tests of different
/// things are often as alike, so this is only a hint.
fn look_alikes<'a>(gone: &[Test<'a>], new: &[Test<'a>]) -> Vec<Option<Test<'a>>> {
    let is_same_file = |one: &Test, other: &Test| one.file.path == other.file.path;
    let by_file: HashMap<&str, &[Test]> = new.chunk_by(is_same_file).map(|tests| (tests[0].file.path, tests)).collect();
    let bodies = |tests: &[Test]| Vec::from_iter(tests.iter().map(|test| test.case.body.clone()));
    let of_file = |gone: &[Test]| {
        let Some(new) = by_file.get(gone[0].file.path) else { return vec![None; gone.len()] };
        let found = heirs((&gone[0].file.code, &bodies(gone)), (&new[0].file.code, &bodies(new)), LEAST_LIKENESS);
        found.into_iter().map(|heir| Some(new[heir?])).collect()
    };
    gone.chunk_by(is_same_file).flat_map(of_file).collect()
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
