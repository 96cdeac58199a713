//! The sandbox, the agents' programs in it, and their keys.

use std::collections::BTreeSet;
use std::path::Path;

use agent_build_core::Role;
use http::StatusCode;
use url::Url;

use super::{Observation, Tell};
use crate::config::{AgentKind, AgentSettings, Policy, SandboxKind};
use crate::proxy::{Provider, Upstream, names};
use crate::services::Services;
use crate::worker::rehearsal;

/// Each with its name, the npm package of its makers, and the version that our tests run.
const TESTED: [(AgentKind, &str, &str, &str); 2] = [
    (AgentKind::Claude, "Claude Code", "@anthropic-ai/claude-code", "2.1.358"),
    (AgentKind::Codex, "Codex", "@openai/codex", "0.177.3"),
];

/// With these, the agents' programs would log in by themselves. They never reach the sandbox.
const OTHER_LOGINS: [&str; 4] =
    ["CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_VERTEX"];

/// With the settings that hold for `repository`.
pub async fn check_machine(services: &Services, repository: &str, scratch: &Path, tell: Tell<'_>) {
    let policy = services.settings.policy(repository);
    let machine = services.machine().await;
    tell(match (&machine, policy.sandbox.kind) {
        (Err(diagnosis), _) => Observation::of_error("sandbox", diagnosis.clone().into()),
        (Ok(_), SandboxKind::Bubblewrap) => Observation::ok("sandbox", "The sandbox starts, and has git."),
        (Ok(_), SandboxKind::None) => Observation::warning(
            "sandbox",
            "There is no sandbox: agents and repository code can read the keys.",
            "Remove `sandbox.kind: none`, unless you trust all that they may run.",
        ),
    });
    let (mut programs, mut keys, mut tried, mut models) =
        (BTreeSet::new(), BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for role in [Role::Implementer].into_iter().chain(Role::ALL) {
        let agent = policy.agent(role);
        if programs.insert(agent.argv()) {
            tell(match machine {
                Ok(_) => program(services, &policy, role, scratch).await,
                Err(_) => Observation::skipped("agent", "Agents cannot be tried without the sandbox."),
            });
        }
        let own_key = (agent.key_variable.clone(), agent.headers.clone());
        let lack = agent.lack_of_key(agent.provider()).problem;
        if keys.insert((lack, agent.base_url.clone(), agent.is_keyless(), own_key)) {
            key(&agent, role, &mut tried, tell).await;
        }
        if let Some(model) = agent.model.filter(|model| models.insert(model.clone()))
            && let Some(warning) = price(services, &model)
        {
            tell(warning);
        }
    }
    if let Some(name) = OTHER_LOGINS.into_iter().find(|name| std::env::var_os(name).is_some_and(|set| !set.is_empty()))
    {
        tell(Observation::warning(
            "model_key",
            format!("`{name}` is set, and has no effect."),
            AgentSettings::OTHER_LOGINS,
        ));
    }
}

/// An alias such as `opus` has no version, and its calls name the real model.
fn price(services: &Services, model: &str) -> Option<Observation> {
    let has_version = names::vendors_name(model).is_some_and(|name| name.contains(char::is_numeric));
    (has_version && services.prices.tariff(&[model], false)?.is_guess).then(|| {
        let text = format!("`{model}` has no listed price, so it counts against the caps at a cautious one.");
        Observation::warning("agent", text, "Add its price under `prices`.")
    })
}

async fn program(services: &Services, policy: &Policy, role: Role, scratch: &Path) -> Observation {
    let tested = TESTED.into_iter().find(|(kind, ..)| *kind == policy.agent(role).kind());
    let Some((_, name, package, version)) = tested else {
        return match rehearsal::locate_agent(policy, role) {
            Ok(file) => Observation::ok("agent", format!("The {role}'s program is `{file}`. It was not started.")),
            Err(error) => Observation::of_error("agent", error),
        };
    };
    let install = format!("`npm install --global {package}@{version}`");
    match rehearsal::ask_version(services, policy, role, scratch).await {
        Err(error) => Observation {
            remedy: Some(format!(
                "Install {name} on the service's PATH, as with {install}, or name it under `agents`."
            )),
            ..Observation::of_error("agent", error)
        },
        Ok(run) if !run.passed() => Observation::failed(
            "agent",
            format!("{name} does not run in the sandbox: `{}` {}.", run.command, run.exit),
            "Put what it needs on the service's PATH, or list its folder under `sandbox.read_only`.",
        )
        .with_output(run.output),
        Ok(run) if run.output.split_whitespace().any(|word| word == version) => {
            Observation::ok("agent", format!("{name} {version} runs in the sandbox."))
        }
        Ok(run) => Observation::warning(
            "agent",
            format!("{name} runs in the sandbox, but agent-build is tested with its version {version}."),
            format!("If its turns fail, use that one: {install}."),
        )
        .with_output(run.output),
    }
}

/// Where a key comes from, and where it goes.
type Tried = BTreeSet<(String, Url)>;

async fn key(agent: &AgentSettings, role: Role, tried: &mut Tried, tell: Tell<'_>) {
    let mut upstreams = match agent.upstreams() {
        Ok(upstreams) => upstreams,
        Err(diagnosis) => return tell(Observation::failed("model_key", diagnosis.problem, diagnosis.remedy)),
    };
    if agent.is_keyless() {
        let text = format!("No key is sent to the {role}'s `base_url`.");
        return tell(Observation::warning("model_key", text, AgentSettings::KEYLESS_REMEDY));
    }
    if upstreams.is_empty() {
        let lack = agent.lack_of_key(agent.provider());
        let text = format!("The {role} can call no model. {}", lack.problem);
        tell(match agent.kind() {
            AgentKind::Command => Observation::warning("model_key", text, lack.remedy),
            _ => Observation::failed("model_key", text, lack.remedy),
        });
    }
    // Its own key is offered for both APIs, though the service may have only one.
    if agent.has_own_key() {
        upstreams.retain(|upstream| upstream.provider == agent.named_provider().unwrap_or(Provider::OpenAi));
    }
    for upstream in upstreams {
        let source = match &agent.key_variable {
            Some(name) => name.as_str(),
            None if agent.has_own_key() => "headers",
            None => upstream.provider.variable(),
        };
        if tried.insert((source.to_owned(), upstream.base_url.clone())) {
            tell(try_key(&upstream, source).await);
        }
    }
}

async fn try_key(upstream: &Upstream, source: &str) -> Observation {
    let (provider, host) = (upstream.provider, upstream.base_url.host_str().unwrap_or_default());
    let key = if source == provider.variable() { format!("{provider} key") } else { format!("key in `{source}`") };
    match upstream.try_key().await {
        Ok(status) if status.is_success() => Observation::ok("model_key", format!("{host} takes the {key}.")),
        Ok(StatusCode::UNAUTHORIZED) => Observation::failed(
            "model_key",
            format!("{host} refuses the {key}."),
            format!("Start agent-build with a valid key in `{source}`."),
        ),
        Ok(status) => Observation::warning(
            "model_key",
            format!("The {key} could not be tried: {host} answers {status} when it is asked for its models."),
            "A gateway or a restricted key may do that and still work. Otherwise check the key and `base_url`.",
        ),
        Err(error) => Observation::failed(
            "model_key",
            format!("{host} cannot be reached."),
            "Check this machine's network, `HTTPS_PROXY`, and `base_url` under `agents`.",
        )
        .with_output(format!("{error:#}")),
    }
}
