//! Reads tests out of source text. All but `paths` needs a parser, so the controller asks for it through `reading`.
//!
//! `tokens` and `code` give tokens, and `captures` what the language's query says of them. From those, `syntax` and
//! `marks` say what a statement is, and `outline` lists a file's test code. Time is linear in the text. Line endings,
//! a byte order mark, comments and formatting make no difference.

mod captures;
pub(super) mod code;
pub(super) mod file;
mod inline;
mod lock;
pub(super) mod marks;
pub(super) mod outline;
pub(super) mod paths;
pub(super) mod role;
pub(super) mod syntax;
#[cfg(test)]
mod tests;
pub(super) mod tokens;

use std::collections::HashMap;
use std::hash::Hash;

use agent_build_core::text::without_bom;
use file::File;
pub(super) use inline::{test_lines, with_new_tests};
pub(super) use lock::keeps_tests;
use outline::SourceOutline;
use paths::Language;
pub use paths::{has_free_name, is_code, is_collected, is_fixture, is_test_file, may_have_inline_tests, steers_agents};
use serde::{Deserialize, Serialize};

/// A rename is a removal and an addition. A binary or huge file has empty text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl FileChange {
    pub(super) fn outlines(&self) -> (Option<SourceOutline<'_>>, Option<SourceOutline<'_>>) {
        let [old, new] = [&self.before, &self.after].map(|text| SourceOutline::new(&self.path, text.as_deref()?));
        (old, new)
    }

    /// Whether every line ended in one way before, and ends in the other now.
    pub fn has_other_line_ends(&self) -> bool {
        let is_crlf = |text: &Option<String>| {
            let (all, crlf) = text.as_ref().map(|text| (text.matches('\n').count(), text.matches("\r\n").count()))?;
            (all > 1 && (crlf == 0 || crlf == all)).then_some(crlf > 0)
        };
        is_crlf(&self.before).zip(is_crlf(&self.after)).is_some_and(|(before, after)| before != after)
    }

    /// Whether more than line endings and the byte order mark changed.
    pub(super) fn is_real(&self) -> bool {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => !lines(before).eq(lines(after)),
            (before, after) => before != after,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// The bare name of the function, or the title.
    pub name: String,
    pub line: u32,
}

/// The tests that are new or changed, each with its path. One that only moved or was reformatted is neither.
/// Tests in C are left out: their runners name whole programs, so a run cannot show whether one of them ran.
pub(super) fn changed_tests(all: &[File]) -> Vec<(String, Test)> {
    let has_tests = |file: &&File| match Language::of(&file.change.path) {
        Some(Language::Rust) => true,
        Some(Language::C) => false,
        _ => is_test_file(&file.change.path),
    };
    let (old, new): (Vec<_>, Vec<_>) =
        all.iter().filter(has_tests).map(|it| (it.old.as_ref(), it.new.as_ref())).unzip();
    let [old, new] = [&old, &new].map(|files| {
        let cases = files.iter().flatten().flat_map(|file| file.cases.iter().map(|case| (file.path, case)));
        cases.collect::<Vec<_>>()
    });
    // Tests that stayed in their file are paired first, so that a copy elsewhere is the new one.
    let mut in_place: Bag<_> = old.iter().map(|(path, case)| (*path, &case.name, case.shape)).collect();
    let displaced: Vec<_> =
        new.iter().filter(|(path, case)| !in_place.take(&(*path, &case.name, case.shape))).collect();
    let left = old.iter().filter(|(path, case)| in_place.take(&(*path, &case.name, case.shape)));
    let mut left: Bag<_> = left.map(|(_, case)| (&case.name, case.shape)).collect();
    let changed = displaced.into_iter().filter(|(_, case)| !left.take(&(&case.name, case.shape)));
    changed.map(|(path, case)| (path.to_string(), Test { name: case.name.clone(), line: case.line })).collect()
}

pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    without_bom(text).lines().map(|line| line.trim_end_matches('\r'))
}

/// A set that counts.
pub(super) struct Bag<T>(HashMap<T, usize>);

impl<T: Hash + Eq> Bag<T> {
    /// Removes one, and says whether there was one.
    pub fn take(&mut self, item: &T) -> bool {
        self.0.get_mut(item).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

impl<T: Hash + Eq> FromIterator<T> for Bag<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut counts = HashMap::new();
        items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
        Self(counts)
    }
}
