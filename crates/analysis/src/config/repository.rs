//! `.github/agent-build.yml`. Whatever it names runs in the sandbox.

use agent_build_core::{Feature, Limits, MAX_ITERATIONS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::keys::*;
use super::yaml;
use crate::with_repository_keys;

pub const REPOSITORY_CONFIG: &str = ".github/agent-build.yml";
pub const OTHER_SPELLING: &str = ".github/agent-build.yaml";

macro_rules! declare {
    ($($(#[$attribute:meta])* $key:ident: $kind:ty,)*) => {
        #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct RepoConfig {
            $($(#[$attribute])* pub $key: Option<$kind>,)*
        }

        impl RepoConfig {
            /// Each key that `self` leaves out comes from `other`.
            pub fn or(self, other: Self) -> Self {
                Self { $($key: self.$key.or(other.$key),)* }
            }
        }
    };
}

with_repository_keys!(declare);

impl RepoConfig {
    pub fn parse(file: &str, bytes: &[u8]) -> Result<Self, String> {
        yaml::parse(file, bytes)
    }

    pub fn limits(&self) -> Limits {
        Limits {
            max_rounds: self.max_rounds.unwrap_or(MAX_ROUNDS),
            max_iterations: self.max_iterations.unwrap_or(MAX_ITERATIONS),
            tests_first: self.tests_first == Some(Switch::On),
            tasks_test_first: self.tests_first != Some(Switch::Off),
            plans: false,
            reviews: true,
            polishes: self.polish == Some(Switch::On),
            mutates: self.mutation != Some(Mutation::Off),
            approves_spec: self.require_spec_approval == Some(true),
            budget: None,
        }
    }

    pub fn journey(&self) -> Option<&Journey> {
        self.journey.as_ref().map(|journey| &journey.0).filter(|journey| !journey.is_off())
    }

    pub fn feature(&self) -> Feature {
        Feature { sides: self.sides.iter().flat_map(Sides::names).collect(), has_journey: self.journey().is_some() }
    }
}
