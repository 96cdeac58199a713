//! What the gate is, what a run of it found, and the rules that a diff must keep. Nothing here runs anything.

mod allowance;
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

use crate::config::{GateEntry, Journey, Service};
use crate::environment::Environment;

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
    #[serde(default, skip_serializing_if = "Environment::is_empty")]
    pub environment: Environment,
}

impl Gate {
    /// All that its results depend on, which is not where its parts came from.
    pub fn substance(&self) -> impl Serialize {
        let Self { setup, entries, env, services, known_failures, journey, environment, .. } = self;
        let Environment { detected_setup, extra_setup, failed_setup, registries, .. } = environment;
        let taken: Vec<&GateEntry> = environment.taken.iter().map(|check| &check.entry).collect();
        let own = (detected_setup, extra_setup, failed_setup, registries, taken, environment.is_proposed());
        (setup, entries, env, services, known_failures, journey, own)
    }

    /// The base's.
    pub fn whole_setup(&self) -> Vec<String> {
        [&self.setup[..], &self.environment.extra_setup].concat()
    }

    /// All that a receipt may have a sandbox run.
    pub fn commands(&self) -> Vec<String> {
        let app = self.journey.iter().flat_map(Journey::app).flat_map(|app| [Some(app.run), app.ready]);
        let journey = self.journey.iter().flat_map(|journey| [Some(journey.run.clone()), journey.step.clone()]);
        let gate = self.entries.iter().map(|entry| entry.run.clone());
        self.whole_setup().into_iter().chain(gate).chain(app.chain(journey).flatten()).collect()
    }

    pub fn is_journeys(&self, path: &str) -> bool {
        self.journey.as_ref().is_some_and(|journey| journey.holds(path))
    }

    /// The entries whose path filter the change touches. When that is none, all run: nothing passes unchecked.
    pub fn entries_for(&self, changed: &[String]) -> Vec<GateEntry> {
        let touched = |entry: &&GateEntry| entry.is_for(changed);
        let entries: Vec<GateEntry> = self.entries.iter().filter(touched).cloned().collect();
        if entries.is_empty() { self.entries.clone() } else { entries }
    }
}
