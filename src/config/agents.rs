//! Which program and model play each role.

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::values::List;
use crate::build::Role;
use crate::proxy::{Credential, Provider, Upstream};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AgentKind {
    #[default]
    Claude,
    Codex,
    Acp,
    Command,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    pub default: AgentSettings,
    pub pm: AgentSettings,
    pub implementer: AgentSettings,
    pub checker: AgentSettings,
    pub reviewer: AgentSettings,
    pub judge: AgentSettings,
    pub planner: AgentSettings,
    pub steward: AgentSettings,
    pub redefiner: AgentSettings,
    pub optimizer: AgentSettings,
    pub improver: AgentSettings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    pub kind: Option<AgentKind>,
    pub program: Option<String>,
    pub command: Option<List<String>>,
    pub model: Option<String>,
    #[schemars(with = "Option<String>")]
    pub base_url: Option<Url>,
}

impl Agents {
    pub fn of(&self, role: Role) -> AgentSettings {
        let own = match role {
            Role::Pm => &self.pm,
            // They share one session.
            Role::TestWriter | Role::Implementer => &self.implementer,
            Role::Checker => &self.checker,
            Role::Reviewer => &self.reviewer,
            Role::Judge => &self.judge,
            Role::Planner => &self.planner,
            Role::Steward => &self.steward,
            Role::Redefiner => &self.redefiner,
            Role::Optimizer => &self.optimizer,
            Role::Improver => &self.improver,
        };
        own.clone().or(self.default.clone())
    }

    pub(super) fn each_mut(&mut self) -> [&mut AgentSettings; 11] {
        let Self {
            default,
            pm,
            implementer,
            checker,
            reviewer,
            judge,
            planner,
            steward,
            redefiner,
            optimizer,
            improver,
        } = self;
        [default, pm, implementer, checker, reviewer, judge, planner, steward, redefiner, optimizer, improver]
    }
}

impl AgentSettings {
    /// Fills the gaps from `other`, unless that describes another kind of agent.
    pub(super) fn or(self, other: Self) -> Self {
        if self.kind.is_some_and(|kind| other.kind.is_some_and(|other| other != kind)) {
            return self;
        }
        let (program, command) = match (self.program, self.command) {
            (None, None) => (other.program, other.command),
            own => own,
        };
        Self {
            kind: self.kind.or(other.kind),
            program,
            command,
            model: self.model.or(other.model),
            base_url: self.base_url.or(other.base_url),
        }
    }

    pub fn kind(&self) -> AgentKind {
        self.kind.unwrap_or_default()
    }

    /// The model as a provider knows it, without the provider's name that some agents want before it.
    pub fn model_name(&self) -> Option<&str> {
        let model = self.model.as_deref()?;
        Some(model.strip_prefix("anthropic/").or(model.strip_prefix("openai/")).unwrap_or(model))
    }

    /// `None` when it may speak to either. A service at `base_url` should not be sent the other's key.
    pub fn provider(&self) -> Option<Provider> {
        let model = self.model.as_deref().filter(|_| self.base_url.is_some()).unwrap_or_default();
        match self.kind() {
            AgentKind::Claude => Some(Provider::Anthropic),
            AgentKind::Codex => Some(Provider::OpenAi),
            _ if model.starts_with("anthropic/") || model.starts_with("claude") => Some(Provider::Anthropic),
            _ if model.starts_with("openai/") || model.starts_with("gpt") => Some(Provider::OpenAi),
            AgentKind::Acp | AgentKind::Command => None,
        }
    }

    /// The providers that this kind of agent can speak to, and that the service has a key for.
    pub fn upstreams(&self) -> Result<Vec<Upstream>> {
        let variable = |name: &str| Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty());
        let anthropic = (variable("ANTHROPIC_API_KEY").map(|key| Credential::ApiKey(key.into())))
            .or(variable("ANTHROPIC_AUTH_TOKEN").map(|token| Credential::Bearer(token.into())))
            .filter(|_| self.provider() != Some(Provider::OpenAi));
        let openai = variable("OPENAI_API_KEY")
            .map(|key| Credential::Bearer(key.into()))
            .filter(|_| self.provider() != Some(Provider::Anthropic));
        let providers = [
            (Provider::Anthropic, anthropic, "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
            (Provider::OpenAi, openai, "OPENAI_BASE_URL", "https://api.openai.com/v1"),
        ];
        let mut upstreams = Vec::new();
        for (provider, credential, name, usual) in providers {
            let Some(credential) = credential else { continue };
            let named =
                || variable(name).as_deref().unwrap_or(usual).parse().with_context(|| format!("{name} is not a URL"));
            upstreams.push(Upstream { provider, credential, base_url: self.base_url.clone().map_or_else(named, Ok)? });
        }
        Ok(upstreams)
    }

    /// The program and its first arguments. Empty when the kind has no usual program and none is given.
    pub fn argv(&self) -> Vec<String> {
        match (&self.command, &self.program, self.kind()) {
            (Some(command), ..) => command.0.clone(),
            (None, Some(program), _) => vec![program.clone()],
            (None, None, AgentKind::Claude) => vec!["claude".into()],
            (None, None, AgentKind::Codex) => vec!["codex".into()],
            (None, None, AgentKind::Acp | AgentKind::Command) => Vec::new(),
        }
    }
}
