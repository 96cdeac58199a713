//! One start of one tool.

use std::collections::BTreeMap;

use super::source::Source;
use crate::gate::Run;

pub const MAX_REPORT_BYTES: u64 = 32 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    CargoMutants,
    Stryker,
    CosmicRay,
    Custom,
}

/// Its scripts find the repository at `$MUTATION_REPO`, and `files` in `$MUTATION_DIR`, which is outside it.
#[derive(Debug)]
pub struct ToolJob {
    pub(super) tool: Tool,
    pub(super) sources: Vec<Source>,
    /// Where `script` starts. Empty, or ending in a slash.
    pub dir: String,
    pub files: Vec<(&'static str, String)>,
    pub script: &'static str,
    /// Prints the report. It runs in a sandbox of its own, so that it also works after the first was killed.
    pub collect: &'static str,
}

pub struct ToolReport<'a> {
    /// Empty when there is none. Anything past [`MAX_REPORT_BYTES`] makes it unreadable.
    pub text: &'a str,
    /// The repository's path in the sandbox.
    pub repo: &'a str,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::CargoMutants => "cargo-mutants",
            Self::Stryker => "Stryker",
            Self::CosmicRay => "cosmic-ray",
            Self::Custom => "mutation command",
        }
    }

    pub(super) fn install(self) -> &'static str {
        match self {
            Self::CargoMutants => "Put cargo-mutants on the service's PATH: `cargo install --locked cargo-mutants`.",
            Self::Stryker => "Add `@stryker-mutator/core` to the project's devDependencies, or install it in `setup`.",
            Self::CosmicRay => "Install cosmic-ray 8.9 or newer in `setup`, or put it on the service's PATH.",
            Self::Custom => "Install the program that `mutation.command` runs, in `setup` or on the service's PATH.",
        }
    }
}

impl ToolJob {
    pub(super) fn source(&self, path_from_dir: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.path_from(&self.dir) == path_from_dir)
    }
}

/// A list for a script to read with `mapfile -d ''`, so that no item is ever taken for shell syntax.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| item + "\0").collect()
}

pub fn unreadable(error: serde_json::Error) -> String {
    format!("its report cannot be read: {error}")
}

/// A report of one JSON value a line. The last may have been cut off, when its writer was killed.
pub fn json_lines<T: serde::de::DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    let whole = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).map_err(unreadable)).collect()
}

type Files = BTreeMap<String, Vec<u8>>;

pub struct Project<'a> {
    /// The runs of the green gate.
    pub gate: &'a [Run],
    /// Of `Changed::manifests`, those that the tree has.
    pub manifests: Files,
    /// Of `Changed::tool_settings`, those that the base has. A change cannot loosen what it is measured by.
    pub settings: Files,
}
