//! Works out from a base's files what its gate is, and all that the gate needs: tools, image, set-up and services.

mod ci;
pub mod document;
mod drafts;
mod ecosystem;
mod files;
mod guide;
mod image;
mod narrowing;
mod needs;
mod node;
mod projects;
mod python;
mod remedy;
mod resolve;
mod restated;
mod services;
mod setup;
mod setup_inputs;
mod stated;
mod steps;
mod tools;
mod versions;

use agent_build_core::text::regex;
pub use ci::{CheckKind, SkipReason, SkippedCheck, TakenCheck};
pub use files::{Files, wanted};
pub use image::Image;
pub use python::Sets;
pub(crate) use python::rebuilding;
use regex::Regex;
pub use remedy::cannot_run;
pub use resolve::{PROPOSED, Sources};
use serde::{Deserialize, Serialize};
pub use services::spelled_out;
pub use setup_inputs::affects_setup;
pub use steps::{ScriptStep, steps};
pub use tools::{Need, ProvidedTool, Tool, ToolRequest, Toolchain};
pub use versions::{Range, Version};

use crate::gate::Gate;

/// What a gate needs beyond its commands, and where each part of it came from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    pub tools: Vec<ToolRequest>,
    pub image: Option<Image>,
    /// How each tree's own set-up is worked out. `None` when the base's holds for all.
    pub detected_setup: Option<Sets>,
    /// What runs after that set-up: what the CI installs, and `extra_setup`.
    pub extra_setup: Vec<String>,
    /// The steps of the set-up that only some checks need. The gate does without one that fails on the base.
    pub optional_setup: Vec<String>,
    /// The steps that have failed on the base, and are no longer run.
    pub failed_setup: Vec<String>,
    pub services_source: String,
    /// The tools whose registry agents may read, although the base reaches none.
    pub registries: Vec<String>,
    pub taken: Vec<TakenCheck>,
    /// Whether the gate has no tests but taken ones. A plan's `check` does not count.
    pub rests_on_taken: bool,
    pub skipped: Vec<SkippedCheck>,
    pub is_held_fast: bool,
    /// The gates to try in turn if this one cannot run on the base. There are none once one has run.
    pub fallbacks: Vec<Gate>,
    /// Names the files that it follows from. Empty where the settings say what to run, and no agent is asked.
    pub inputs: String,
    /// Only for what the `setup` agent proposed: the test files that it was not seen to run.
    pub unrun_tests: Option<Vec<String>>,
}

impl Environment {
    /// For a gate that was settled on another commit: no check is left out for failing here, no agent is asked, and this
    /// commit's files name no registry.
    pub fn hold_fast(&mut self) {
        self.registries.clear();
        self.is_held_fast = true;
        self.inputs.clear();
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The tools that were had in another version than was asked for.
    pub fn unmet<'a>(&'a self, toolchain: &'a Toolchain) -> impl Iterator<Item = (&'a ToolRequest, &'a ProvidedTool)> {
        let pairs =
            self.tools_with(&toolchain.restated).filter_map(|request| Some((request, toolchain.tool(&request.name)?)));
        pairs.filter(|(request, provided)| !request.is_met_by(provided))
    }

    pub fn is_proposed(&self) -> bool {
        self.unrun_tests.is_some()
    }
}

/// Matches any of the `|`-separated alternatives as whole words, in any case.
fn any_word(alternatives: &str) -> Regex {
    regex(&format!(r"(?i)(?:^|[^a-z0-9])(?:{alternatives})(?:$|[^a-z0-9])"))
}

#[cfg(test)]
mod tests;
