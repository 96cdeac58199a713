//! An entry of the operator's `repositories`.

use std::path::PathBuf;

use agent_build_analysis::config::keys::*;
use agent_build_analysis::config::{RepoConfig, Timeout};
use agent_build_analysis::with_repository_keys;
use agent_build_core::money::Usd;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::agents::Agents;
use crate::proxy::HostPattern;

macro_rules! declare {
    ($($(#[$attribute:meta])* $key:ident: $kind:ty,)*) => {
        /// An entry of the operator's `repositories`.
        #[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct Overrides {
            pub agents: Agents,
            pub sandbox: SandboxAdditions,
            pub budget: Budget,
            $($(#[$attribute])* $key: Option<$kind>,)*
        }

        impl Overrides {
            pub fn repository_keys(&self) -> RepoConfig {
                RepoConfig { $($key: self.$key.clone(),)* }
            }
        }
    };
}

with_repository_keys!(declare);

/// What one repository's sandbox gets beyond every other's.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxAdditions {
    pub read_only: Vec<PathBuf>,
    pub allow_hosts: Vec<HostPattern>,
    pub public_network: Option<bool>,
    pub env: Vec<String>,
    pub files: Vec<PathBuf>,
    pub memory_mb: Option<u64>,
    pub disk_mb: Option<u64>,
    pub processes: Option<u64>,
    pub command_timeout: Option<Timeout>,
    pub agent_timeout: Option<Timeout>,
    pub max_file_mb: Option<u64>,
    pub overlays: Option<bool>,
    pub install_tools: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub stage_usd: Option<Usd>,
    pub build_usd: Option<Usd>,
    /// The most that a command may raise `build_usd` to.
    pub max_build_usd: Option<Usd>,
    pub day_usd: Option<Usd>,
    /// The token caps hold for models with no known price.
    pub build_tokens: Option<u64>,
    pub day_tokens: Option<u64>,
    pub launches_per_hour: Option<u64>,
}
