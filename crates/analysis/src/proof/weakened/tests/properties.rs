use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::gate::{CARGO, CONFTEST, MAKEFILE, PACKAGE, PYPROJECT};
use super::samples::{BATS, C, CPP, GO, JAVA, PYTHON, RUBY, RUST, SCRIPT};
use super::*;
use crate::proof::sources::{changed_tests, keeps_tests, test_lines, with_new_tests};

const SAMPLES: &[(&str, &str)] =
    &[PYTHON, RUST, SCRIPT, GO, JAVA, RUBY, C, CPP, BATS, PACKAGE, MAKEFILE, CARGO, PYPROJECT, CONFTEST];
const PIECES: &str = "( ) [ ] { } \" ' ` \"\"\" \\ / /* // # #[ #![ @ \n \n\t é r#\" ${ . , ; : = => == ! if try return \
    assert expect it( def fn class mod #[test] .skip .each 7 else";

/// A sample with pieces cut out of it, and pieces of syntax put in.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    let piece = select(PIECES.split(' ').collect::<Vec<_>>());
    prop::collection::vec((any::<Index>(), 0..20usize, piece), 0..6).prop_map(move |edits| {
        let mut chars: Vec<_> = text.chars().collect();
        for (at, length, piece) in edits {
            let at = at.index(chars.len() + 1);
            chars.splice(at..chars.len().min(at + length), piece.chars());
        }
        chars.into_iter().collect()
    })
}

fn change() -> impl Strategy<Value = FileChange> {
    select(SAMPLES)
        .prop_flat_map(|(path, text)| (damaged(text), damaged(text)).prop_map(move |(old, new)| edit(path, &old, &new)))
}

fn all_findings(change: &FileChange) -> Vec<Weakening> {
    let base = [(change.path.as_str(), change.before.as_deref().unwrap_or_default())];
    with_gate("npm test && make test", &base, |gate| find(&File::read_all(std::slice::from_ref(change)), gate))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(400))]

    #[test]
    fn broken_code_gives_short_findings_on_real_lines(change in change()) {
        let after = change.after.as_deref().unwrap();
        let lines = 1..=u32::try_from(after.split('\n').count()).unwrap();
        for found in all_findings(&change) {
            prop_assert!(found.line.is_none_or(|line| lines.contains(&line)) && found.detail.chars().count() < 300);
        }
        prop_assert!(test_lines(&change.path, after).iter().all(|range| lines.contains(range.end())));
        prop_assert!(with_new_tests(&change).is_none() || change.path.ends_with(".rs"));
    }

    #[test]
    fn line_endings_and_a_byte_order_mark_change_nothing(mut change in change()) {
        let before = change.before.clone().unwrap();
        for after in [format!("\u{feff}{}", before.replace('\n', "\r\n")), before] {
            change.after = Some(after);
            prop_assert_eq!(all_findings(&change), []);
            prop_assert_eq!(changed_tests(&File::read_all(std::slice::from_ref(&change))), []);
            prop_assert_eq!(with_new_tests(&change), None);
            prop_assert!(keeps_tests(&change));
        }
    }
}

#[test]
fn nesting_without_end_does_not_overflow_the_stack() {
    for (path, opening) in
        [("a.test.js", "describe('a', () => { if (a) {"), ("tests/a.rs", "mod a { #[test] fn a() { assert!(")]
    {
        let found = findings(&[added(path, &opening.repeat(300))]);
        assert!(found.iter().all(|found| found.path == path));
    }
}
