//! Whether the gate reaches a change at all: which files to break on purpose, how, and what shows that it noticed.

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::text::{among, extension, file_name};
use serde::{Deserialize, Serialize};

use super::sources::paths::{Language, is_sample};
use super::sources::{is_code, is_collected, is_test_file};
use crate::environment::TakenCheck;
use crate::gate::{Exit, Gate, GateRecord, Run};

/// Each group costs a run of the gate. Any more are broken together with the last.
const MAX_GROUPS: usize = 6;
const MANIFESTS: &str = "package.json deno.json pyproject.toml setup.py setup.cfg requirements.txt Pipfile tox.ini \
    Cargo.toml go.mod Gemfile pom.xml build.gradle build.gradle.kts composer.json mix.exs";
const CHECKERS: &str = "lint fmt format typecheck ruff flake8 pylint black isort mypy pyright eslint prettier biome tsc \
    clippy vet shellcheck --check";
/// Nobody expects tests of the code in these folders, so it is asked about only when it is the whole change.
const ASIDE: &str = "bench benches benchmark benchmarks doc docs documentation example examples fuzz";
/// Below these, such a name is a package or a route, as in `src/main/java/com/example`.
const SOURCE_ROOTS: &str = "src lib app pages com org";
const REMARK: &str = "broken on purpose by agent-build";

/// The part of a change that the gate was seen not to test.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Untested {
    pub paths: Vec<String>,
    /// Whether the gate does test the rest.
    pub is_partial: bool,
    /// The gate notices when `paths` are broken, but it never reads the project's tests, which are here.
    pub unrun_tests: Option<String>,
}

/// Changed files of one project and language. The gate may reach one group and miss another.
#[derive(Debug, Default, PartialEq)]
pub struct Group {
    pub changed: Vec<String>,
    /// The changed files themselves or, where all were removed, the source that is left beside them.
    pub to_break: Vec<String>,
}

/// The groups that are in doubt. One is not if it has a test among `red_tests`, which fail without the change.
/// Also returns whether there is such a group.
pub fn groups(changed: &[String], red_tests: &[&str], tree: &BTreeSet<String>) -> (Vec<Group>, bool) {
    let place = |path: &str| (project_of(path, tree).to_owned(), family(path));
    let (aside, own): (Vec<&String>, Vec<&String>) =
        changed.iter().filter(|path| runs(path)).partition(|path| is_aside(path));
    let mut by_place: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for path in if own.is_empty() { aside } else { own } {
        by_place.entry(place(path)).or_default().push(path.clone());
    }
    let settled: Vec<_> = red_tests.iter().filter_map(|test| by_place.remove(&place(test))).collect();

    let mut groups: Vec<Group> = Vec::new();
    for (at, changed) in by_place {
        let mut to_break: Vec<String> = changed.iter().filter(|path| tree.contains(*path)).cloned().collect();
        if to_break.is_empty() {
            let is_sibling = |path: &&String| runs(path) && !is_test_file(path) && place(path) == at;
            to_break.extend(tree.iter().filter(is_sibling).cloned());
        }
        match groups.get_mut(MAX_GROUPS - 1) {
            _ if to_break.is_empty() => {}
            Some(last) => {
                last.changed.extend(changed);
                last.to_break.extend(to_break);
            }
            None => groups.push(Group { changed, to_break }),
        }
    }
    (groups, !settled.is_empty())
}

/// All the code of a tree that tests should run, and all its test files.
pub fn sources_and_tests(tree: &BTreeSet<String>) -> (Vec<String>, Vec<String>) {
    let is_source =
        |path: &&String| runs(path) && !is_test_file(path) && !is_aside(path) && !among(file_name(path), MANIFESTS);
    let is_test = |path: &&String| is_test_file(path) && runs(path) && is_collected(path);
    (tree.iter().filter(is_source).cloned().collect(), tree.iter().filter(is_test).cloned().collect())
}

/// The files among `tests` that no test of the gate's run names, by its file or by its module.
pub fn unrun(mut tests: Vec<String>, gate: &GateRecord) -> Vec<String> {
    let cases = gate.runs.iter().flat_map(|run| &run.tests.cases);
    let names: Vec<String> =
        cases.map(|case| format!("{} {}", case.file.as_deref().unwrap_or_default(), case.name)).collect();
    let words: BTreeSet<&str> = names.iter().flat_map(|name| name.split([' ', '/', '.', ':', '(', ')'])).collect();
    tests.retain(|path| !file_name(path).split('.').next().is_some_and(|stem| words.contains(stem)));
    tests
}

fn runs(path: &str) -> bool {
    let is_declaration = [".pyi", ".d.ts", ".d.mts", ".d.cts"].iter().any(|ending| path.ends_with(ending));
    is_code(path) && !is_sample(path) && !is_declaration
}

/// The nearest folder above `path` that has a manifest, with its closing slash. Tests are in the project that they test.
fn project_of<'a>(path: &'a str, tree: &BTreeSet<String>) -> &'a str {
    let has_manifest = |folder: &&str| MANIFESTS.split(' ').any(|name| tree.contains(&format!("{folder}{name}")));
    let folders = path.rmatch_indices('/').map(|(at, _)| &path[..=at]);
    folders.filter(|folder| !is_test_file(folder)).find(has_manifest).unwrap_or("")
}

fn family(path: &str) -> String {
    match Language::of(path) {
        Some(language) => format!("{language:?}"),
        None => extension(path).into(),
    }
}

/// The tests of `source`'s project and language in the folder that has most, or else those at its top, with their place.
pub fn main_tests(source: &str, tree: &BTreeSet<String>) -> Option<(String, Vec<String>)> {
    let project = project_of(source, tree);
    let (mut by_folder, mut at_top) = (BTreeMap::<&str, Vec<String>>::new(), Vec::new());
    let is_test = |path: &&String| is_test_file(path) && is_code(path) && is_collected(path);
    for path in tree.iter().filter(is_test).filter(|path| family(path) == family(source)) {
        match path.strip_prefix(project).map(|inner| inner.split_once('/')) {
            Some(Some((folder, _))) => by_folder.entry(folder).or_default().push(path.clone()),
            Some(None) => at_top.push(path.clone()),
            None => {}
        }
    }
    match by_folder.into_iter().max_by_key(|(_, tests)| tests.len()) {
        Some((folder, tests)) => Some((format!("{project}{folder}/"), tests)),
        None => Some((at_top.first()?.clone(), at_top)),
    }
}

/// `text`, made to fail as soon as it is loaded. A script stays valid, so that merely parsing it does not count.
pub fn broken(path: &str, text: &str) -> String {
    let statement = match Language::of(path) {
        Some(Language::Python) => format!("raise SystemExit(\"{REMARK}\")"),
        Some(Language::Script) => format!("throw new Error(\"{REMARK}\");"),
        Some(Language::Ruby) => format!("abort \"{REMARK}\""),
        Some(Language::Shell) => format!("echo \"{REMARK}\" >&2; exit 97"),
        None if extension(path) == "php" => format!("<?php throw new Error(\"{REMARK}\"); ?>"),
        // At the end, since a file's first lines may say that it is for another platform.
        _ => return format!("{text}\n<script>{{ ) ] {REMARK}\n"),
    };
    let (shebang, rest) =
        text.split_at(if text.starts_with("#!") { text.find('\n').map_or(0, |end| end + 1) } else { 0 });
    format!("{shebang}{statement}\n{rest}")
}

/// Whether [`broken`] makes the file fail to compile, where it cannot make it fail to load.
pub fn is_broken_by_syntax(path: &str) -> bool {
    !matches!(Language::of(path), Some(Language::Python | Language::Script | Language::Ruby | Language::Shell))
}

/// False of a command that only lints, formats or checks types. What that notices has not been tested.
pub fn may_test(gate: &Gate, run: &Run) -> bool {
    let taken = gate.environment.taken.iter().find(|check| run.is_of(&check.entry));
    !taken.map_or_else(|| is_checker(run), TakenCheck::only_reads)
}

/// Whether nobody expects tests of this file, unless it is the whole change.
pub fn is_aside(path: &str) -> bool {
    let folders = path.rsplit_once('/').into_iter().flat_map(|(folders, _)| folders.split('/'));
    folders.take_while(|folder| !among(folder, SOURCE_ROOTS)).any(|folder| among(folder, ASIDE))
}

fn is_checker(run: &Run) -> bool {
    let words: Vec<&str> = run.command.split([' ', ':']).map(file_name).collect();
    let is_compound = run.command.contains(['&', ';', '\n']);
    run.tests_run() == 0
        && !is_compound
        && !run.command.contains("test")
        && words.iter().any(|word| among(word, CHECKERS))
}

/// Whether a command went worse on the broken tree than it did on the `whole` one.
pub fn has_noticed(broken: &Run, whole: &Run) -> bool {
    let (after, before) = (&broken.tests, &whole.tests);
    let has_newly_failed =
        broken.exit != Exit::Code(0) && (whole.exit == Exit::Code(0) || !broken.is_explained_by_its_tests());
    has_newly_failed || after.failed > before.failed || after.problems.len() > before.problems.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(paths: &str) -> BTreeSet<String> {
        paths.split(' ').map(String::from).collect()
    }

    #[test]
    fn files_that_run_are_grouped_by_project_and_language() {
        let tree = tree(
            "package.json a.js src/b.ts c.d.ts README.md api/setup.py api/x/d.py e.py f.c f.h fixtures/g.js docs/h.rb",
        );
        let changed: Vec<String> = tree.iter().cloned().chain(["removed.js".into()]).collect();
        let expected = [&["f.c", "f.h"][..], &["e.py"], &["a.js", "src/b.ts"], &["api/setup.py", "api/x/d.py"]];
        let to_break = |changed: &[String], red_tests: &[&str]| -> Vec<Vec<String>> {
            groups(changed, red_tests, &tree).0.into_iter().map(|group| group.to_break).collect()
        };
        assert_eq!(to_break(&changed, &[]), expected);
        assert_eq!(to_break(&changed, &["test/a.js", "tests/f.c", "test_e.py"]), [expected[3]]);
        assert_eq!(to_break(&["docs/h.rb".into()], &[]), [["docs/h.rb"]]);
        assert_eq!(to_break(&["api/removed.py".into(), "removed.go".into()], &[]), [expected[3]]);
    }

    #[test]
    fn a_package_or_a_route_may_be_named_as_examples_and_docs_are() {
        let aside = ["docs/src/a.js", "crates/a/examples/b.rs"];
        let program =
            ["src/example/A.java", "java/com/example/A.java", "web/app/docs/page.tsx", "docs", "lib/fuzz/a.rb"];
        assert_eq!((aside.map(is_aside), program.map(is_aside)), ([true; 2], [false; 5]));
    }

    #[test]
    fn the_main_tests_are_the_largest_folder_of_the_same_language() {
        let tree = tree(
            "lib.c test.c tests/a.c tests/b.c fuzz/test_c.c test/a.py test/test_b.py test/test_c.py test/test_d.py",
        );
        assert_eq!(main_tests("lib.c", &tree), Some(("tests/".into(), vec!["tests/a.c".into(), "tests/b.c".into()])));
        assert_eq!(main_tests("lib.rb", &tree), None);
        assert_eq!(main_tests("a.c", &self::tree("a.c test_a.c")), Some(("test_a.c".into(), vec!["test_a.c".into()])));
    }
}
