//! Where an agent's model calls go, and which key goes with them.

mod headers;

use agent_build_core::Diagnosis;
use anyhow::{Result, ensure};
use url::Url;

use super::agents::{AgentKind, AgentSettings};
use crate::proxy::{Credential, Provider, Upstream};

const PROVIDERS: [Provider; 2] = [Provider::Anthropic, Provider::OpenAi];

/// Stands for the key at a service that no key is meant for. One that needs none, such as a local model, ignores it.
const NO_KEY: &str = "none";

impl AgentSettings {
    pub const KEYLESS_REMEDY: &str =
        "If that service needs a key, the operator should name the variable that holds it in `key_variable`.";
    pub const OTHER_LOGINS: &str = "A Claude or ChatGPT subscription does not work, and nor does Bedrock's or \
        Vertex's signing: use an API key, or put a gateway such as LiteLLM at `base_url`.";

    /// Whose API it speaks. `None` when it may speak either.
    pub fn provider(&self) -> Option<Provider> {
        // What is meant for one provider must not reach the other.
        let is_bound = match self.base_url {
            Some(_) => !self.has_own_key(),
            None => self.key_variable.is_some() || !self.headers.is_empty(),
        };
        if is_bound || matches!(self.kind(), AgentKind::Claude | AgentKind::Codex) {
            self.named_provider()
        } else {
            None
        }
    }

    /// The API that its kind or its model points to.
    pub fn named_provider(&self) -> Option<Provider> {
        let model = self.model.as_deref().unwrap_or_default();
        match self.kind() {
            AgentKind::Claude => Some(Provider::Anthropic),
            AgentKind::Codex => Some(Provider::OpenAi),
            _ if model.starts_with("anthropic/") || model.starts_with("claude") => Some(Provider::Anthropic),
            _ if model.starts_with("openai/") || model.starts_with("gpt") => Some(Provider::OpenAi),
            AgentKind::Acp | AgentKind::Command => None,
        }
    }

    pub fn has_own_key(&self) -> bool {
        self.key_variable.is_some() || self.has_key_header()
    }

    /// Whether it has a `base_url` that no key is meant for.
    pub fn is_keyless(&self) -> bool {
        !self.has_own_key() && !self.apis().any(|provider| self.may_send_key_of(provider))
    }

    /// The providers that this agent can call. One whose usual key is meant for it, but is not set, is left out.
    pub fn upstreams(&self) -> Result<Vec<Upstream>, Diagnosis> {
        let (headers, mut upstreams) = (self.extra_headers()?, Vec::new());
        if self.model_without_address().is_some() {
            return Ok(upstreams);
        }
        for provider in self.apis() {
            let Some(credential) = self.credential(provider)? else { continue };
            let base_url = self.base_url.clone().map_or_else(|| address_of(provider), Ok)?;
            let wants_bare_names = self.base_url.is_none() || base_url.as_str().starts_with(own_api(provider));
            upstreams.push(Upstream { provider, credential, base_url, headers: headers.clone(), wants_bare_names });
        }
        Ok(upstreams)
    }

    /// Why it has no upstream for this provider, or for any.
    pub fn lack_of_key(&self, provider: Option<Provider>) -> Diagnosis {
        if let Some(model) = self.model_without_address() {
            return Diagnosis::new(
                format!("`{model}` is served by neither Anthropic nor OpenAI, and no address is set for it."),
                "The operator should set `base_url` under `agents` to a server of chat completions that has it.",
            );
        }
        let whose = provider.map_or("a model".into(), |provider| provider.to_string());
        let variable = provider.map_or("ANTHROPIC_API_KEY` or `OPENAI_API_KEY", Provider::variable);
        let remedy = match self.base_url {
            Some(_) => format!("Start agent-build with `{variable}` set, or name another in `key_variable`."),
            None => format!("Start agent-build with `{variable}` set."),
        };
        Diagnosis::new(format!("There is no key for {whose}."), format!("{remedy} {}", Self::OTHER_LOGINS))
    }

    /// What a 401 or a 403 means.
    pub fn refusal_of_key(&self) -> Diagnosis {
        if self.is_keyless() {
            return Diagnosis::new("The service at `base_url` was sent no key, and wants one.", Self::KEYLESS_REMEDY);
        }
        let remedy = "The operator should check the model key, and `model` and `base_url` under `agents`.";
        Diagnosis::new("The model provider refused the key.", format!("{remedy} {}", Self::OTHER_LOGINS))
    }

    /// The variables that it takes secrets from, beyond the providers' usual ones.
    pub(super) fn secret_variables(&self) -> impl Iterator<Item = &str> {
        self.key_variable.as_deref().into_iter().chain(self.header_variables())
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = String> + use<> {
        self.key_variable.as_deref().and_then(variable).into_iter().chain(self.header_secrets())
    }

    pub(super) fn check_keys(&self) -> Result<()> {
        ensure!(
            self.key_variable.as_deref().is_none_or(is_variable_name),
            "`key_variable` must be a variable's name in capitals, such as `GATEWAY_KEY`, and not the key itself"
        );
        ensure!(
            self.base_url.as_ref().is_none_or(|url| matches!(url.scheme(), "http" | "https")),
            "`base_url` must start with http:// or https://"
        );
        let has_one_address = self.base_url.is_some() || self.provider().is_some();
        ensure!(
            has_one_address || (self.key_variable.is_none() && self.headers.is_empty()),
            "`key_variable` and `headers` need a `base_url`, or a `model` that starts with `anthropic/` or `openai/`"
        );
        self.check_headers()
    }

    fn apis(&self) -> impl Iterator<Item = Provider> {
        let only = self.provider();
        PROVIDERS.into_iter().filter(move |provider| only.is_none_or(|only| only == *provider))
    }

    /// An ACP agent's `ollama/qwen` is called as chat completions, which must not go to OpenAI itself.
    fn model_without_address(&self) -> Option<&str> {
        let has_address = self.base_url.is_some() || variable("OPENAI_BASE_URL").is_some();
        let is_third_partys = self.kind() == AgentKind::Acp && self.named_provider().is_none();
        self.model.as_deref().filter(|model| is_third_partys && model.contains('/') && !has_address)
    }

    fn credential(&self, provider: Provider) -> Result<Option<Credential>, Diagnosis> {
        Ok(match &self.key_variable {
            Some(name) => Some(Credential::ApiKey(required(name, "key_variable")?.into())),
            None if self.has_key_header() => Some(Credential::InHeaders),
            None if self.is_keyless() => Some(Credential::ApiKey(NO_KEY.into())),
            None => {
                if self.may_send_key_of(provider) {
                    key_of(provider)
                } else {
                    None
                }
            }
        })
    }

    /// A key is meant for its provider's address, and for a `base_url` that is named as the way to that provider's own
    /// models.
    fn may_send_key_of(&self, provider: Provider) -> bool {
        let Some(base_url) = &self.base_url else { return true };
        if address_of(provider).is_ok_and(|address| address.origin() == base_url.origin()) {
            return true;
        }
        let mut models = self.model.iter().chain(&self.model_at_base_url);
        self.provider() == Some(provider) && models.all(|model| maker_of(model) == Some(provider))
    }
}

/// The provider that alone serves this model. Anyone may serve `gpt-oss`, and `openai/` before a name only picks the API.
fn maker_of(model: &str) -> Option<Provider> {
    let name = model.strip_prefix("anthropic/").or(model.strip_prefix("openai/")).unwrap_or(model);
    let is_numbered = |series: &str| name.strip_prefix(series).is_some_and(|rest| rest.starts_with(char::is_numeric));
    if ["claude", "opus", "sonnet", "haiku"].iter().any(|family| name.starts_with(family)) {
        Some(Provider::Anthropic)
    } else if is_numbered("gpt-") || is_numbered("o") || name.starts_with("codex") {
        Some(Provider::OpenAi)
    } else {
        None
    }
}

fn key_of(provider: Provider) -> Option<Credential> {
    let key = variable(provider.variable());
    match provider {
        Provider::Anthropic => (key.map(|key| Credential::ApiKey(key.into())))
            .or(variable("ANTHROPIC_AUTH_TOKEN").map(|token| Credential::Bearer(token.into()))),
        Provider::OpenAi => key.map(|key| Credential::Bearer(key.into())),
    }
}

fn own_api(provider: Provider) -> &'static str {
    match provider {
        Provider::Anthropic => "https://api.anthropic.com/",
        Provider::OpenAi => "https://api.openai.com/",
    }
}

fn address_of(provider: Provider) -> Result<Url, Diagnosis> {
    let name = match provider {
        Provider::Anthropic => "ANTHROPIC_BASE_URL",
        Provider::OpenAi => "OPENAI_BASE_URL",
    };
    let address = variable(name).as_deref().unwrap_or(own_api(provider)).parse::<Url>().ok();
    address.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        let problem = format!("`{name}` is not an address that starts with http:// or https://.");
        Diagnosis::new(problem, "The operator should correct it, or unset it.")
    })
}

/// Errors show a variable's name. With capitals alone, a key that was pasted in its place is not taken for one.
fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
}

fn required(name: &str, setting: &str) -> Result<String, Diagnosis> {
    variable(name).ok_or_else(|| {
        let problem = format!("An agent's `{setting}` names `{name}`, which is not set.");
        Diagnosis::new(problem, format!("Start agent-build with `{name}` set."))
    })
}

fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}
