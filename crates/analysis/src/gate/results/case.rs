//! One test, and the ways in which people and source files name it.

use std::fmt;

use agent_build_core::outline::step_key;
use serde::{Deserialize, Serialize};

use super::Kind;

/// Between a suite's title and a test's, whatever the runner itself prints there.
pub(super) const WITHIN: &str = " > ";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// With its modules, classes or suites, and without its file.
    pub name: String,
    /// From where the runner ran. Cargo gives the root file of the test binary, nextest the binary, Go the package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub verdict: CaseResult,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseResult {
    Passed,
    Skipped,
    Failed { kind: Kind, message: String },
}

impl Case {
    pub fn failed(&self) -> bool {
        matches!(self.verdict, CaseResult::Failed { .. })
    }

    /// Whether this is the test that the source file `path` declares as `name`, or one of its variants or subtests.
    pub fn is(&self, path: &str, name: &str) -> bool {
        let (stem, extension) = path.rsplit_once('.').unwrap_or((path, ""));
        let in_file = self.file.as_deref().is_none_or(|file| same_file(path, file));
        match extension {
            "rs" => self.name.split("::").any(|part| part == name) && self.is_in_rust_file(path, stem),
            "go" => {
                let folder = path.rsplit('/').nth(1);
                let in_package = |package: &str| folder.is_none_or(|folder| last(package, "/") == folder);
                self.name.split('/').any(|part| part == name.replace(' ', "_"))
                    && self.file.as_deref().is_none_or(|file| in_package(file) || in_file)
            }
            "py" | "java" | "kt" | "scala" | "groovy" | "cs" | "php" => {
                let mut parts = without_parameters(&self.name).rsplit(['.', ':', '\\']);
                let is_named = parts.next() == Some(name);
                let owners: Vec<&str> = parts.flat_map(|part| part.split('$')).collect();
                let in_module = self.file.is_some() || owners.is_empty() || owners.contains(&last(stem, "/"));
                is_named && in_file && in_module
            }
            _ => {
                let is_suffix =
                    self.name.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(WITHIN));
                let template = template(name);
                in_file && (is_suffix || self.name.split(WITHIN).any(|title| fits(&template, title)))
            }
        }
    }

    /// A Rust test is named by its modules, and only the root file of its binary is not among them.
    fn is_in_rust_file(&self, path: &str, stem: &str) -> bool {
        let mut upwards = stem.rsplit('/');
        let (own, folder) = (upwards.next().unwrap_or(""), upwards.next().unwrap_or(""));
        let module = if matches!(own, "mod" | "main") { folder } else { own };
        let in_module = self.name.rsplit("::").skip(1).any(|part| part == module);
        match self.file.as_deref() {
            Some(root) if root.ends_with(".rs") => {
                let beside_root =
                    root.rsplit_once('/').is_none_or(|(dir, _)| format!("/{path}").contains(&format!("/{dir}/")));
                same_file(path, root) || in_module && beside_root
            }
            Some(binary) => match binary.split_once("::") {
                Some((_, target)) => {
                    in_module || last(target, "/") == module || module == "src" && target.starts_with("bin/")
                }
                None => in_module || own == "lib",
            },
            None => in_module || matches!(own, "lib" | "main") || matches!(folder, "tests" | "bin"),
        }
    }

    /// Whether an entry of `known_failures` means this test: its name, with or without the file and the outer modules
    /// or suites, or a glob of that. Without parameters, it means every variant.
    pub fn answers_to(&self, pattern: &str) -> bool {
        let pattern = pattern.trim().replace(" › ", WITHIN);
        let pattern = pattern.strip_prefix("./").unwrap_or(&pattern);
        // As unittest prints it: `test_adds (tests.Cart.test_adds)`.
        let printed = pattern.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
        if printed.is_some_and(|(test, owner)| owner == self.name || format!("{owner}.{test}") == self.name) {
            return true;
        }
        let pieces: Vec<&str> = pattern.split('*').collect();
        !pattern.is_empty() && self.spellings().iter().any(|spelling| fits(&pieces, spelling))
    }

    /// Whether it is the journey step of this name, or is in a suite of that name.
    pub fn is_step(&self, name: &str) -> bool {
        let titles = self.name.split(WITHIN).flat_map(|part| part.split(" › ")).flat_map(|part| part.split("::"));
        let function = Some(without_parameters(&self.name)).filter(|bare| !bare.contains(' '));
        let mut names = titles.chain(function.into_iter().flat_map(|bare| bare.split(['.', '/', ':'])));
        let key = step_key(name);
        step_key(&self.name) == key || names.any(|title| step_key(title) == key)
    }

    fn spellings(&self) -> Vec<String> {
        let name = self.name.as_str();
        let bare = without_parameters(name);
        let is_code = !bare.contains(' ');
        let mut names = vec![name.to_owned(), name.replace(WITHIN, " "), name.replace(WITHIN, "::")];
        if is_code && !name.contains(WITHIN) {
            names.extend([bare, bare.split('/').next().unwrap_or(bare)].map(String::from));
        }
        let mut all = names.clone();
        if let Some(file) = &self.file {
            let with_file = |name| ["::", WITHIN, " ", "."].map(|mark| format!("{file}{mark}{name}"));
            all.extend(names.iter().flat_map(with_file));
        }
        let inner = |text: &str, mark: &str| -> Vec<usize> {
            text.match_indices(mark).map(|(at, _)| at + mark.len()).collect()
        };
        all.extend(inner(name, WITHIN).into_iter().filter_map(|at| name.get(at..)).map(String::from));
        let marks = if is_code { &["::", "."][..] } else { &[] };
        for at in marks.iter().flat_map(|mark| inner(bare, mark)) {
            all.extend([name.get(at..), bare.get(at..)].into_iter().flatten().map(String::from));
        }
        all
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.file.as_deref() {
            None => f.write_str(&self.name),
            Some(file) if file.ends_with(".py") => write!(f, "{file}::{}", self.name),
            Some(file) if is_script(file) => write!(f, "{file}{WITHIN}{}", self.name),
            Some(file) => write!(f, "{file} {}", self.name),
        }
    }
}

pub(super) fn is_script(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    matches!(extension, "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx")
}

fn last<'a>(text: &'a str, mark: &str) -> &'a str {
    text.rsplit_once(mark).map_or(text, |(_, last)| last)
}

pub(super) fn without_parameters(name: &str) -> &str {
    match name.split_once(['[', '(']) {
        Some((bare, _)) if name.ends_with([']', ')']) => bare,
        _ => name,
    }
}

/// Either may lack leading folders: a runner can work in a sub-directory, or print absolute paths.
fn same_file(path: &str, file: &str) -> bool {
    let file = file.trim_start_matches("./").trim_start_matches("../");
    let ends = |long: &str, short| long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    ends(path, file) || file.starts_with('/') && ends(file, path)
}

/// The fixed pieces of a title around its placeholders: `%s`, `$name` and `${expression}`.
fn template(title: &str) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, mark) in title.match_indices(['%', '$']) {
        let (Some(piece), Some(rest)) = (title.get(start..at), title.get(at + 1..)) else { continue };
        let length = match mark {
            "%" => usize::from(rest.starts_with(['s', 'd', 'i', 'f', 'j', 'o', 'O', 'p', '#', '$'])),
            _ if rest.starts_with('{') => rest.find('}').map_or(0, |end| end + 1),
            _ if rest.starts_with(|c: char| c.is_ascii_digit()) => 0,
            _ => rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)).count(),
        };
        if length > 0 {
            pieces.push(piece);
            start = at + 1 + length;
        }
    }
    pieces.extend(title.get(start..));
    pieces
}

/// Whether a test's title in its source is nothing but placeholders.
pub fn fits_any_title(title: &str) -> bool {
    template(title).concat().trim().is_empty()
}

/// Whether `text` is the pieces in order, with anything between them.
fn fits(pieces: &[&str], text: &str) -> bool {
    match pieces {
        [] => false,
        [only] => text == *only,
        [first, middle @ .., last] => {
            let inner = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
            inner
                .and_then(|inner| middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1)))
                .is_some()
        }
    }
}
