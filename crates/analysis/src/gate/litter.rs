//! What set-up and the gate leave on the untouched base is no part of anyone's change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use globset::{Glob, GlobSet};
use serde::{Deserialize, Serialize};

/// Litter even where the base had no test to leave it: a folder, a file or a link of such a name, at any depth.
#[rustfmt::skip]
const ALWAYS: &[&str] = &[
    "node_modules", ".nyc_output", "__pycache__", "*.egg-info", ".venv", ".tox", ".nox", ".coverage", ".hypothesis",
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store",
];

/// Names that programs give, and people do not. Where git ignores one, nobody is asked whether it is wanted.
#[rustfmt::skip]
const OUTPUT: &[&str] = &[
    "*.log", "*.tmp", "*.bak", "*.orig", "*.rej", "*.swp", "*~", "*.pid", "*.out", "*.prof", "*.profraw", "*.pyc", "*.o", "*.lo", "*.a",
    "*.la", "*.d", "*.map", "*.whl", "*.so", "*.gcda", "*.gcno", "*.class", "*.tsbuildinfo", ".*cache", ".coverage.*", "coverage",
    "coverage.xml", "htmlcov", "lcov.info", "test-results", "playwright-report", "mutants.out*", ".stryker-tmp", ".next",
    ".nuxt", ".svelte-kit", ".turbo", ".gradle", ".eggs", ".deps", ".libs", "CMakeFiles",
];

const MAX_IGNORED: usize = 2_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Litter {
    /// Paths that git does not track, and those that differ in a submodule. A directory may end in `/`.
    pub untracked: Vec<String>,
    /// Tracked files, with the blob that each became.
    pub edited: BTreeMap<String, String>,
}

impl Litter {
    pub fn extend(&mut self, mut more: Self) {
        self.untracked.append(&mut more.untracked);
        self.untracked.sort();
        self.untracked.dedup();
        self.edited.append(&mut more.edited);
    }

    /// Adds paths that git ignores, except those that are known by their names.
    pub fn add_ignored(&mut self, paths: Vec<String>) {
        static KNOWN: LazyLock<GlobSet> = LazyLock::new(|| {
            let globs = ALWAYS.iter().chain(OUTPUT).map(|name| Glob::new(name).expect("the name is a constant"));
            GlobSet::new(globs).expect("the names are constants")
        });
        let is_known = |path: &String| path.split('/').any(|name| KNOWN.is_match(name));
        self.untracked.extend(paths.into_iter().filter(|path| !is_known(path)).take(MAX_IGNORED));
    }

    /// Whether `path` is one of those that were left, or lies in one.
    pub fn holds(&self, path: &str) -> bool {
        self.untracked.iter().any(|left| Path::new(path).starts_with(left))
    }

    /// In gitignore's syntax. A tool's own directory, such as `.cache`, is litter at any depth.
    /// No pattern ends in a slash, or a link could take a directory's place.
    pub fn exclusions(&self) -> String {
        let pattern = |path: &String| {
            let name = path.strip_suffix('/').and_then(|dir| dir.rsplit('/').next());
            match name.filter(|name| name.starts_with('.') || name.starts_with("__")) {
                Some(name) => format!("{}\n", escaped(name)),
                None => format!("/{}\n", escaped(path.trim_end_matches('/'))),
            }
        };
        let found: String = self.untracked.iter().filter(|path| !path.contains('\n')).map(pattern).collect();
        Self::standing_exclusions() + &found
    }

    /// The part of [`Self::exclusions`] that every repository has.
    pub fn standing_exclusions() -> String {
        ALWAYS.join("\n") + "\n"
    }

    /// In the same syntax, what is taken for a program's output where git ignores it. That includes what is of a kind
    /// that the base's run left in the same top folder, as a compiler leaves a file beside each source.
    pub fn output_names(&self) -> String {
        let kind = |path: &String| {
            if path.contains('\n') {
                return None;
            }
            let (folder, rest) = path.split_once('/')?;
            let extension = Path::new(rest).extension()?.to_str()?;
            Some(format!("/{}/**/*.{}\n", escaped(folder), escaped(extension)))
        };
        let kinds: BTreeSet<String> = self.untracked.iter().filter_map(kind).collect();
        OUTPUT.join("\n") + "\n" + &String::from_iter(kinds)
    }
}

fn escaped(path: &str) -> String {
    path.chars().flat_map(|c| "\\*?[ #!".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
