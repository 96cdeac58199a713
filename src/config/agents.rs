//! Which program and model play each role.

use std::collections::BTreeMap;

use agent_build_analysis::config::List;
use agent_build_core::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::proxy::{Effort, names};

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
    pub setup: AgentSettings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    #[serde(deserialize_with = "agent_build_analysis::config::yaml::some_in_any_case")]
    pub kind: Option<AgentKind>,
    pub program: Option<String>,
    pub command: Option<List<String>>,
    pub model: Option<String>,
    /// How long the model thinks. By default `high` for roles that plan or judge, and `medium` for the others.
    pub effort: Option<Effort>,
    #[schemars(with = "Option<String>")]
    pub base_url: Option<Url>,
    /// The environment variable that holds this agent's key, in place of the provider's usual one.
    pub key_variable: Option<String>,
    /// Added to each model call. `${NAME}` in a value is an environment variable.
    #[schemars(schema_with = "agent_build_analysis::config::keys::variables_schema")]
    pub headers: BTreeMap<String, String>,
    /// The model that `base_url` was written for, when that is inherited.
    #[serde(skip)]
    pub(super) model_at_base_url: Option<String>,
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
            Role::Setup => &self.setup,
        };
        own.clone().or(self.default.clone())
    }

    pub(super) fn each_mut(&mut self) -> [&mut AgentSettings; 12] {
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
            setup,
        } = self;
        [default, pm, implementer, checker, reviewer, judge, planner, steward, redefiner, optimizer, improver, setup]
    }
}

impl AgentSettings {
    /// Fills the gaps from `other`, unless that describes another kind of agent.
    pub(super) fn or(self, other: Self) -> Self {
        if self.kind.is_some_and(|kind| other.kind.is_some_and(|other| other != kind)) {
            return self;
        }
        let other_provider = other.named_provider();
        let (program, command) = match (self.program, self.command) {
            (None, None) => (other.program, other.command),
            own => own,
        };
        let has_own_address = self.base_url.is_some();
        let model_at_base_url = match has_own_address {
            true => self.model_at_base_url,
            false => other.model_at_base_url.or(other.model.clone()),
        };
        let mut merged = Self {
            kind: self.kind.or(other.kind),
            program,
            command,
            model: self.model.or(other.model),
            effort: self.effort.or(other.effort),
            base_url: self.base_url.or(other.base_url),
            key_variable: self.key_variable,
            headers: self.headers,
            model_at_base_url,
        };
        // A key and headers are for the address that they were written beside.
        let has_same_provider = other_provider.is_none() || other_provider == merged.named_provider();
        if !has_own_address && (merged.base_url.is_some() || has_same_provider) {
            let has_own_key = merged.has_own_key();
            merged.inherit_headers(other.headers, has_own_key);
            if !has_own_key {
                merged.key_variable = other.key_variable;
            }
        }
        merged
    }

    pub fn kind(&self) -> AgentKind {
        self.kind.unwrap_or_default()
    }

    /// The level to ask for, if any. A default is for the models that are known to take one.
    pub fn effort_level(&self, role: Role) -> Option<&'static str> {
        let usual = match role {
            Role::Checker | Role::Reviewer | Role::Judge | Role::Planner | Role::Steward | Role::Redefiner => {
                Effort::High
            }
            Role::Pm | Role::TestWriter | Role::Implementer | Role::Optimizer | Role::Improver | Role::Setup => {
                Effort::Medium
            }
        };
        self.effort.or(self.model.as_deref().is_none_or(names::takes_effort).then_some(usual))?.level()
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
