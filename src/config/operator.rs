//! The operator's settings. docs/configuration.md describes every key.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use agent_build_analysis::config::yaml::in_any_case;
use agent_build_analysis::config::{RepoConfig, Timeout};
use agent_build_core::Role;
use agent_build_core::money::Usd;
use directories::ProjectDirs;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::agents::{AgentSettings, Agents};
use super::channel::Channel;
use super::overrides::{Budget, Overrides, SandboxAdditions};
use super::public_url::PublicUrl;
use crate::proxy::{HostPattern, Price};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub listen: SocketAddr,
    /// Where GitHub and people reach this service.
    pub public_url: Option<PublicUrl>,
    pub dashboard: DashboardSettings,
    #[serde(deserialize_with = "in_any_case")]
    pub log_format: LogFormat,
    pub data_dir: PathBuf,
    /// Where the App from the set-up page and generated passwords are kept. By default, `secrets` in `data_dir`.
    pub secrets_dir: Option<PathBuf>,
    /// PostgreSQL. By default, SQLite in `data_dir`.
    pub database_url: Option<String>,
    /// Builds at once in this process.
    pub concurrency: NonZeroUsize,
    /// Builds at once in one repository, over all workers.
    pub builds_per_repository: NonZeroUsize,
    /// Without them, the sweep alone finds labelled issues.
    pub webhooks: bool,
    pub sweep_interval: Option<Timeout>,
    pub retention: Retention,
    pub label: String,
    pub progress_label: String,
    /// With `pause_on_red_base`, lets an issue start while its base is failing.
    pub fix_label: String,
    /// Owners and repositories that may start builds. By default, the App's owner.
    pub allow: Option<Vec<String>>,
    pub github: GitHubSettings,
    pub agents: Agents,
    pub sandbox: SandboxSettings,
    pub budget: Budget,
    pub prices: BTreeMap<String, Price>,
    pub repositories: BTreeMap<String, Overrides>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GitHubSettings {
    pub app_id: Option<u64>,
    pub private_key_file: Option<PathBuf>,
    pub webhook_secret: Option<String>,
    pub api_url: String,
    pub git_url: String,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DashboardSettings {
    /// Without one, a random one is kept in `secrets_dir`.
    pub password: Option<String>,
    /// The bearer token for `/metrics`. Without one, a random one is kept in `secrets_dir`.
    pub metrics_token: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// How long, and how much, of what no active build needs is kept.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub days: u32,
    pub cache_mb: u64,
    pub log_mb: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SandboxKind {
    Bubblewrap,
    None,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    #[serde(deserialize_with = "in_any_case")]
    pub kind: SandboxKind,
    pub read_only: Vec<PathBuf>,
    pub allow_hosts: Vec<HostPattern>,
    /// Whether the base's own set-up and gate may reach public addresses beyond `allow_hosts`.
    pub public_network: bool,
    pub env: Vec<String>,
    pub files: Vec<PathBuf>,
    pub memory_mb: u64,
    /// What the work tree and HOME of one sandbox may hold together.
    pub disk_mb: u64,
    pub processes: u64,
    pub command_timeout: Timeout,
    pub agent_timeout: Timeout,
    pub max_file_mb: u64,
    /// Off, a throwaway copy is a real copy, in which directories can be renamed.
    pub overlays: bool,
    /// Whether tools that the machine lacks, and dev containers' images, are downloaded.
    pub install_tools: bool,
    /// Where tools are from: `conda-forge`, or the address of a mirror of it.
    #[schemars(with = "String")]
    pub tool_channel: Channel,
}

/// The settings as they hold for one repository.
#[derive(Debug, Clone)]
pub struct Policy {
    agents: [Agents; 2],
    pub sandbox: SandboxSettings,
    /// Its daily and hourly caps count all repositories together.
    pub budget: Budget,
    /// Its daily and hourly caps count this repository alone.
    pub own_budget: Budget,
    /// Takes precedence over the repository's own file.
    pub config: RepoConfig,
    /// Stands in for that file, while it is being tried.
    pub draft: Option<RepoConfig>,
}

impl Settings {
    /// Half of one counts, so that what is missing gets named.
    pub fn has_app(&self) -> bool {
        self.github.app_id.is_some() || self.github.private_key_file.is_some()
    }

    pub fn policy(&self, repository: &str) -> Policy {
        let named = self.repositories.iter().find(|(name, _)| name.eq_ignore_ascii_case(repository));
        let overrides = named.map(|(_, overrides)| overrides.clone()).unwrap_or_default();
        let (own, all) = (overrides.budget, self.budget);
        let mut agents = self.agents.clone();
        agents.default.kind.get_or_insert_default();
        // A cap that the operator chose is firm. The default one leaves room for a writer to ask for more.
        let chosen = own.build_usd.or(all.build_usd);
        let (build_usd, usual_max) = (chosen.or(Some(Usd::whole(10))), chosen.or(Some(Usd::whole(30))));
        Policy {
            config: overrides.repository_keys(),
            draft: None,
            agents: [overrides.agents, agents],
            sandbox: self.sandbox.clone().with(overrides.sandbox),
            own_budget: own,
            budget: Budget {
                stage_usd: own.stage_usd.or(all.stage_usd),
                build_usd,
                max_build_usd: own.max_build_usd.or(all.max_build_usd).or(usual_max).max(build_usd),
                build_tokens: own.build_tokens.or(all.build_tokens).or(Some(20_000_000)),
                day_usd: all.day_usd.or(Some(Usd::whole(50))),
                day_tokens: all.day_tokens.or(Some(100_000_000)),
                launches_per_hour: all.launches_per_hour.or(Some(120)),
            },
        }
    }
}

impl Policy {
    /// Nothing is learnt, nobody is there to approve, and no agent proposes commands, which would reach the registries.
    pub fn for_replay(mut self) -> Self {
        self.config.insights = Some(false);
        self.config.require_spec_approval = Some(false);
        self.config.setup_agent = Some(false);
        self
    }

    pub fn agent(&self, role: Role) -> AgentSettings {
        let [own, all] = &self.agents;
        let (mut own, general) = (own.clone(), all.of(role));
        // A repository's `default` that names no kind is about the usual kind, not a role that has another.
        if own.default.kind.is_none() && general.kind != all.default.kind {
            own.default = AgentSettings::default();
        } else if own.default.kind.is_none() {
            own.default.kind = all.default.kind;
        }
        // Its key and headers are for the usual address, not for a role that goes elsewhere.
        let has_other_provider =
            own.default.model.is_none() && general.named_provider() != all.default.named_provider();
        if own.default.base_url.is_none() && (general.base_url != all.default.base_url || has_other_provider) {
            own.default.key_variable = None;
            own.default.headers.clear();
        }
        own.of(role).or(general)
    }
}

impl SandboxSettings {
    fn with(self, more: SandboxAdditions) -> Self {
        Self {
            kind: self.kind,
            read_only: [self.read_only, more.read_only].concat(),
            allow_hosts: [self.allow_hosts, more.allow_hosts].concat(),
            public_network: more.public_network.unwrap_or(self.public_network),
            env: [self.env, more.env].concat(),
            files: [self.files, more.files].concat(),
            memory_mb: more.memory_mb.unwrap_or(self.memory_mb),
            disk_mb: more.disk_mb.unwrap_or(self.disk_mb),
            processes: more.processes.unwrap_or(self.processes),
            command_timeout: more.command_timeout.unwrap_or(self.command_timeout),
            agent_timeout: more.agent_timeout.unwrap_or(self.agent_timeout),
            max_file_mb: more.max_file_mb.unwrap_or(self.max_file_mb),
            overlays: more.overlays.unwrap_or(self.overlays),
            install_tools: more.install_tools.unwrap_or(self.install_tools),
            tool_channel: self.tool_channel,
        }
    }
}

/// Where settings and data are kept unless the operator names other places.
pub(super) fn folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "agent-build")
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 3000).into(),
            public_url: None,
            dashboard: DashboardSettings::default(),
            log_format: LogFormat::default(),
            data_dir: folders().map(|folders| folders.data_dir().into()).unwrap_or_default(),
            secrets_dir: None,
            database_url: None,
            concurrency: NonZeroUsize::MIN.saturating_add(1),
            builds_per_repository: NonZeroUsize::MIN.saturating_add(3),
            webhooks: true,
            sweep_interval: None,
            retention: Retention::default(),
            label: "agent-build".into(),
            progress_label: "in-progress".into(),
            fix_label: "fixes-base".into(),
            allow: None,
            github: GitHubSettings::default(),
            agents: Agents::default(),
            sandbox: SandboxSettings::default(),
            budget: Budget::default(),
            prices: BTreeMap::new(),
            repositories: BTreeMap::new(),
        }
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self { days: 14, cache_mb: 20 * 1024, log_mb: 256 }
    }
}

impl Default for GitHubSettings {
    fn default() -> Self {
        Self {
            app_id: None,
            private_key_file: None,
            webhook_secret: None,
            api_url: "https://api.github.com".into(),
            git_url: "https://github.com".into(),
        }
    }
}

impl Default for SandboxSettings {
    fn default() -> Self {
        Self {
            kind: SandboxKind::Bubblewrap,
            read_only: Vec::new(),
            allow_hosts: Vec::new(),
            public_network: true,
            env: Vec::new(),
            files: Vec::new(),
            memory_mb: 8192,
            disk_mb: 32 * 1024,
            processes: 2048,
            command_timeout: Timeout(Duration::from_secs(30 * 60)),
            agent_timeout: Timeout(Duration::from_secs(60 * 60)),
            max_file_mb: 5,
            overlays: true,
            install_tools: true,
            tool_channel: Channel::default(),
        }
    }
}
