//! Whether agreed tests are still what was agreed.

use std::collections::HashSet;

use super::code::Shape;
use super::marks::Effect;
use super::outline::{Case, SourceOutline};
use super::{FileChange, is_test_file, lines};

/// Whether all the old test code is there, unchanged but for formatting, and gained nothing but imports and whole
/// tests under new names. True of a file that had no test code.
pub fn keeps_tests(change: &FileChange) -> bool {
    let Some(before) = &change.before else { return true };
    match change.outlines() {
        (Some(old), _) if !old.is_whole && old.inline.is_empty() => true,
        (Some(old), Some(new)) => {
            keeps_cases(&old, &new) && helpers(&old) == helpers(&new) && keeps_imports(&old, &new)
        }
        (Some(_), None) => false,
        (None, _) => {
            !is_test_file(&change.path) || change.after.as_ref().is_some_and(|after| lines(before).eq(lines(after)))
        }
    }
}

fn keeps_cases(old: &SourceOutline, new: &SourceOutline) -> bool {
    let names: HashSet<_> = old.cases.iter().map(|case| (case.scope, &case.name)).collect();
    let (kept, added): (Vec<_>, Vec<_>) = new.cases.iter().partition(|case| names.contains(&(case.scope, &case.name)));
    let sorted = |cases: Vec<&Case>| {
        let mut all: Vec<_> =
            cases.iter().map(|case| (case.setting, case.name.clone(), case.shape, case.is_collected)).collect();
        all.sort();
        all
    };
    // A focused test would switch the agreed ones off.
    let focuses = added.iter().flat_map(|case| &case.marks).any(|mark| mark.effect == Effect::Focuses);
    !focuses && sorted(kept) == sorted(old.cases.iter().collect())
}

fn helpers(file: &SourceOutline) -> Vec<(Shape, Shape)> {
    file.helpers.iter().map(|helper| (helper.setting, file.code.shape(helper.span.clone()))).collect()
}

/// Each word must still be imported from where it was, however the imports are sorted and merged.
fn keeps_imports(old: &SourceOutline, new: &SourceOutline) -> bool {
    fn imported<'a>(file: &'a SourceOutline) -> HashSet<(Shape, &'a str)> {
        let code = &file.code;
        let pairs = file.imports.iter().flat_map(|span| {
            let origin = match code.find(span.clone(), "from require mod") {
                Some(at) if at == span.start => at..code.find(span.clone(), "import").unwrap_or(span.end),
                // An attribute on `mod name;` can switch the module off or point it elsewhere.
                Some(at) if code.at(at) == "mod" => span.clone(),
                Some(at) => at..span.end,
                None => 0..0,
            };
            let origin = code.shape(origin);
            let names = code.solid(span.clone()).map(|token| &*token.text);
            names.filter(|text| text.contains(char::is_alphanumeric)).map(move |text| (origin, text))
        });
        pairs.collect()
    }
    imported(old).is_subset(&imported(new))
}
