//! Finds the gate and its set-up for a repository that configures neither.
//!
//! The commands are written for a sandbox with a private HOME, whose `.venv/bin` and `.local/bin` lead PATH.

mod ecosystem;
mod guidelines;
mod listing;
mod node;
mod python;
mod remedy;
mod setup_inputs;
mod vet;

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::text::{regex, without_bom};
use ecosystem::Ecosystem;
use regex::Regex;
pub use remedy::cannot_run;
pub use setup_inputs::affects_setup;

/// The root files whose text is read.
pub const WANTED: &[&str] = &[
    "AGENTS.md",
    "CLAUDE.md",
    "Cargo.toml",
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "go.mod",
    "GNUmakefile",
    "makefile",
    "Makefile",
];

#[derive(Debug, Clone, Default)]
pub struct Files {
    /// Every path in the base tree.
    pub paths: BTreeSet<String>,
    /// The contents of those in [`WANTED`] that exist.
    pub texts: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Discovered {
    pub commands: Vec<String>,
    /// The file or files that the commands follow from.
    pub source: String,
}

pub fn discover(files: &Files) -> Option<Discovered> {
    let listed = ["AGENTS.md", "CLAUDE.md"].into_iter().find_map(|name| {
        let commands = guidelines::commands(files.text(name), files);
        (!commands.is_empty()).then(|| Discovered { commands, source: name.to_owned() })
    });
    listed.or_else(|| ecosystem::detect(files))
}

/// What to install before `commands` can run.
pub fn setup(files: &Files, commands: &[String]) -> Vec<String> {
    let mut setup: Vec<String> =
        Ecosystem::needed_by(commands).flat_map(|ecosystem| ecosystem.setup(files, commands)).collect();
    setup.extend(node::setup_in_subdirectories(files, commands));
    setup
}

impl Files {
    fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    fn has_dir(&self, dir: &str) -> bool {
        let prefix = format!("{}/", dir.trim_end_matches('/'));
        self.paths.range(prefix.clone()..).next().is_some_and(|path| path.starts_with(&prefix))
    }

    /// Empty when the file is absent.
    fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", |text| without_bom(text))
    }
}

/// Matches any of the `|`-separated alternatives as whole words, in any case.
fn any_word(alternatives: &str) -> Regex {
    regex(&format!(r"(?i)(?:^|[^a-z0-9])(?:{alternatives})(?:$|[^a-z0-9])"))
}

#[cfg(test)]
mod tests;
