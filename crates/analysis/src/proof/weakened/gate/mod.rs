//! Changes to what the gate runs, as against the code that it runs on.

mod checkers;
mod make;
mod manifests;
mod order;
mod reach;
mod redefinition;
mod settings;
mod tox;

use std::sync::LazyLock;

use agent_build_core::text::{file_name, regex};
pub use order::{MOCHA_SETTINGS, ends_with_tests};
use reach::Reach;
pub use reach::{GateCommands, wanted_files};
use regex::Regex;

use self::checkers::is_of_checker;
use self::redefinition::Redefinition;
use super::support::script_loss;
use crate::proof::sources::paths::{Language, is_sample};
use crate::proof::sources::{FileChange, is_code, is_test_file};
use crate::proof::weakened::weakening::{Kind, Weakening};

pub fn find<'a>(changes: impl Iterator<Item = &'a FileChange>, gate: &GateCommands) -> Vec<Weakening> {
    let reach = Reach::new(gate);
    let found = changes.filter_map(|change| Some((change, redefinition(change, &reach)?)));
    let report = |path: &str, (key, detail): (String, String)| Weakening {
        is_indirect: is_of_checker(path, &key),
        ..Kind::GateDefinition.at(path, None, &key, detail)
    };
    let found = found.flat_map(|(change, found)| found.changes.into_iter().map(|one| report(&change.path, one)));
    found.collect()
}

/// None when the change does not alter what the gate runs. Otherwise what the file must hold for the base's
/// definition to run on the new code, where `Some(None)` means that it must not exist.
pub fn with_base_definition(change: &FileChange, gate: &GateCommands) -> Option<Option<String>> {
    redefinition(change, &Reach::new(gate)).map(|found| found.restored)
}

/// Whether the change adds a way to ignore an exit code, such as `|| true`, to what the gate runs.
pub fn swallows_failures(changes: &[FileChange], gate: &GateCommands) -> bool {
    let reach = Reach::new(gate);
    changes.iter().filter(|change| may_swallow_failures(change)).any(|change| {
        redefinition(change, &reach).is_some_and(|found| swallows(&change.after) > swallows(&found.restored))
    })
}

/// It needs no parser, and is true of few files.
pub fn may_swallow_failures(change: &FileChange) -> bool {
    Language::of(&change.path).is_none_or(|language| language == Language::Shell) && swallows(&change.after) > 0
}

fn swallows(text: &Option<String>) -> usize {
    static SWALLOW: LazyLock<Regex> = LazyLock::new(|| {
        let harmless = r"(?:true\b|:(?:[\s\x22]|$)|exit\s+0|echo\b|printf\b)";
        let filter = r"(?:^|[^|])\|\s*(?:tee|cat|head|tail|grep|sed|awk|sort)\b";
        let shell = format!(r"(?:\|\||;|[^&>]&)\s*{harmless}|{filter}|[^&]&\s*(?:\x22|$)|^\s*exit\s+0\b|\bset\s+\+e");
        let tools = r"^\t[@+]*-|\.IGNORE\b|--exit-zero|ignoreFailures|testFailureIgnore";
        regex(&format!("(?mR){shell}|{tools}"))
    });
    SWALLOW.find_iter(text.as_deref().unwrap_or_default()).count()
}

fn redefinition(change: &FileChange, reach: &Reach) -> Option<Redefinition> {
    let (path, name) = (change.path.as_str(), file_name(&change.path));
    let is_named = reach.files.contains(path);
    if !change.is_real() || (is_sample(path) && !is_named) {
        return None;
    }
    match name {
        "package.json" => manifests::package(change, reach),
        "Cargo.toml" => manifests::cargo(change),
        "pyproject.toml" => manifests::pyproject(change),
        "config.toml" | "config" if path.contains(".cargo/") => manifests::cargo_config(change),
        "conftest.py" => settings::conftest(change),
        "setup.cfg" => settings::setup_cfg(change),
        "tox.ini" => tox::redefinition(change),
        _ if make::is_makefile(name) => make::redefinition(change, reach),
        _ if is_named && change.before.is_some() => named_script(change),
        _ if change.before.is_none() && reach.shadows.contains(path) => settings::whole(change),
        _ => settings::other(change, reach),
    }
}

fn named_script(change: &FileChange) -> Option<Redefinition> {
    if !is_test_file(&change.path) {
        return settings::whole(change);
    }
    // A source file that a makefile names is compiled, and defines nothing.
    if is_code(&change.path) && Language::of(&change.path).is_none_or(|language| language == Language::C) {
        return None;
    }
    // The script is itself the test, so it may grow. Where its code can be read, the rules for tests apply.
    let is_read = Language::of(&change.path).is_some_and(|language| language != Language::Shell);
    let has_cases = change.outlines().0.is_some_and(|old| !old.cases.is_empty());
    if has_cases || (is_read && settings::whole(change).is_none()) {
        return None;
    }
    let (_, detail) = script_loss(change)?;
    Redefinition::new(vec![(String::new(), detail)], change.before.clone())
}
