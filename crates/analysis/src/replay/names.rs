//! The names that a commit's tests need of its code. Nobody could guess one that the request never gave.

use std::collections::BTreeSet;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use crate::proof::sources::{FileChange, is_code, is_test_file};

const MAX_NAMES: usize = 50;

static NAME: Pattern = pattern!(r"[A-Za-z_][A-Za-z0-9_]{2,}");
static COMMENT: Pattern = pattern!(r"^\s*(?://|#|/?\*)");

/// The names that are new both in its code and in its tests, that `request` lacks, and that the tests' `failure` on the
/// parent speaks of. Whether other files of the parent have them is not known here.
pub fn new_names(files: &[FileChange], request: &str, failure: &str) -> Vec<String> {
    let (tests, others): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_test_file(&file.path));
    let code: Vec<_> = others.into_iter().filter(|file| is_code(&file.path)).collect();
    let new_files = code.iter().filter(|file| file.before.is_none()).flat_map(|file| names(&file.path));
    let in_code: BTreeSet<&str> = code.iter().copied().flat_map(added).chain(new_files).collect();
    // Rust's tests are often in the code's own file.
    let inline = code.iter().copied().filter(|file| file.path.ends_with(".rs"));
    let in_tests: BTreeSet<&str> = tests.into_iter().chain(inline).flat_map(added).collect();
    let (given, missed): (BTreeSet<&str>, BTreeSet<&str>) = (names(request).collect(), names(failure).collect());
    let needed = in_code.intersection(&in_tests).filter(|name| missed.contains(*name) && !given.contains(*name));
    // A failure names its test, too.
    let needed = needed.filter(|name| !failure.contains(&format!("::{name} ")));
    needed.take(MAX_NAMES).map(|name| (*name).to_owned()).collect()
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    NAME.find_iter(text).map(|found| found.as_str())
}

fn added(file: &FileChange) -> Vec<&str> {
    let [before, after] = [&file.before, &file.after].map(|text| {
        let lines = text.iter().flat_map(|text| text.lines());
        lines.filter(|line| !COMMENT.is_match(line)).flat_map(names).collect::<BTreeSet<&str>>()
    });
    after.difference(&before).copied().collect()
}
