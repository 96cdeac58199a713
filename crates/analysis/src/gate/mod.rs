//! What the gate is, what a run of it found, and the rules that a diff must keep. Nothing here runs anything.

mod allowance;
pub mod discover;
mod litter;
mod record;
pub mod results;
pub mod rules;
mod run;
mod tries;
mod worsening;

use std::collections::BTreeMap;

pub use allowance::{Allowance, is_flaky_in};
pub use litter::Litter;
pub use record::GateRecord;
pub use run::{Excuse, Exit, Phase, Run};
use serde::{Deserialize, Serialize};
pub use tries::Tries;

use crate::config::{GateEntry, Journey, RepoConfig, Service};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// The file that the commands came from.
    pub source: String,
    pub setup: Vec<String>,
    /// In running order. Empty when the repository has no gate.
    pub entries: Vec<GateEntry>,
    pub env: BTreeMap<String, String>,
    pub services: Vec<Service>,
    pub known_failures: Vec<String>,
    pub journey: Option<Journey>,
}

impl Gate {
    /// `config` is the repository's `file`, under the keys that the operator overrides, which are `operators`.
    /// `of_plan` is a plan's file and its `check`, which only adds to the gate.
    pub fn resolve(
        config: &RepoConfig,
        file: &str,
        operators: &RepoConfig,
        of_plan: Option<(&str, &str)>,
        files: &discover::Files,
    ) -> Self {
        let (mut source, mut entries): (String, Vec<GateEntry>) = match &config.gate {
            Some(gate) => {
                let source = if operators.gate.is_some() { "the operator's settings" } else { file };
                (source.into(), gate.0.iter().map(|entry| entry.0.clone()).collect())
            }
            None => discover::discover(files)
                .map(|found| (found.source, found.commands.into_iter().map(GateEntry::from).collect()))
                .unwrap_or_default(),
        };
        if let Some((path, check)) = of_plan {
            let check = GateEntry::from(check.to_owned());
            if !entries.contains(&check) {
                source = if entries.is_empty() { path.into() } else { format!("{source} and {path}") };
                entries.push(check);
            }
        }
        // A run ends at its first failure, so a `final` entry runs only on a tree that is otherwise ready for review.
        entries.sort_by_key(|entry| entry.last);
        let journey = config.journey().map(|journey| journey.run.clone());
        let commands: Vec<String> = entries.iter().map(|entry| entry.run.clone()).chain(journey).collect();
        let setup = config.setup.clone().map_or_else(|| discover::setup(files, &commands), |setup| setup.0);
        Self {
            source,
            setup: setup.into_iter().filter(|command| !command.trim().is_empty()).collect(),
            entries,
            env: config.env.clone().unwrap_or_default(),
            services: config.services.iter().flat_map(|list| &list.0).map(|service| service.0.clone()).collect(),
            known_failures: config.known_failures.clone().map(|list| list.0).unwrap_or_default(),
            journey: config.journey().cloned(),
        }
    }

    /// All that a receipt may have a sandbox run.
    pub fn commands(&self) -> Vec<String> {
        let app = self.journey.iter().flat_map(Journey::app).flat_map(|app| [Some(app.run), app.ready]);
        let journey = self.journey.iter().flat_map(|journey| [Some(journey.run.clone()), journey.step.clone()]);
        let gate = self.entries.iter().map(|entry| entry.run.clone());
        self.setup.iter().cloned().chain(gate).chain(app.chain(journey).flatten()).collect()
    }

    pub fn is_journeys(&self, path: &str) -> bool {
        self.journey.as_ref().is_some_and(|journey| journey.holds(path))
    }

    /// The entries whose path filter the change touches. When that is none, all run: nothing passes unchecked.
    pub fn entries_for(&self, changed: &[String]) -> Vec<GateEntry> {
        let touched =
            |entry: &&GateEntry| entry.paths.as_ref().is_none_or(|globs| changed.iter().any(|p| globs.matches(p)));
        let entries: Vec<GateEntry> = self.entries.iter().filter(touched).cloned().collect();
        if entries.is_empty() { self.entries.clone() } else { entries }
    }
}
