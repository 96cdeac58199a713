//! Reads the operator's settings: the file, then the environment over it.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use agent_build_analysis::config::yaml;
use agent_build_analysis::secrets::Redactor;
use agent_build_core::Role;
use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::agents::AgentSettings;
use super::operator::{DashboardSettings, Settings, folders};

const PREFIX: &str = "AGENT_BUILD_";
const MODEL_KEYS: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"];

/// Where a person's own token for GitHub may be. The first that is set counts.
pub const PERSONAL_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];

/// What must stay out of every sandbox, log and comment.
pub struct Secrets {
    pub paths: Vec<PathBuf>,
    pub redactor: Redactor,
}

/// The settings file: the one that is `named`, or else the usual one if it exists.
pub fn file(named: Option<&Path>) -> Result<Option<PathBuf>> {
    let usual = folders().map(|folders| folders.config_dir().join("config.yml")).filter(|file| file.exists());
    Ok(named.map(std::path::absolute).transpose()?.or(usual))
}

pub fn load(named: Option<&Path>) -> Result<(Settings, Secrets)> {
    let file = file(named)?;
    let mut settings = Settings::default();
    if let Some(file) = &file {
        let bytes = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        settings = yaml::parse(&file.display().to_string(), &bytes).map_err(|problem| anyhow!(problem))?;
        anchor_paths(&mut settings, file.parent().unwrap_or(file));
    }
    for (name, value) in env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && let Some(key) = name.strip_prefix(PREFIX)
        {
            settings = overridden(settings, &key.to_lowercase(), value).with_context(|| name.to_owned())?;
        }
    }
    anchor_paths(&mut settings, &env::current_dir()?);
    settings.secrets_dir().fill(&mut settings)?;
    validate(&settings)?;
    let secrets = secrets(&settings, file);
    Ok((settings, secrets))
}

/// A variable's text is a string where the key takes one, and YAML elsewhere.
fn overridden(settings: Settings, key: &str, text: &str) -> Result<Settings> {
    let tree = serde_json::to_value(&settings)?;
    // Others set variables with our prefix too, as Kubernetes does for a service of our name.
    if key.split("__").next().is_none_or(|section| tree.get(section).is_none()) {
        return Ok(settings);
    }
    // Compose and Kubernetes pass a variable that nobody has set as an empty one.
    if text.is_empty() && serde_json::to_value(Settings::default())?.pointer(&pointer(key)) == Some(&Value::Null) {
        return Ok(settings);
    }
    let with = |value: Value| -> Result<Settings> {
        let mut tree = tree.clone();
        let mut slot = &mut tree;
        for part in key.split("__") {
            slot = slot.as_object_mut().context("no such key")?.entry(part).or_insert(serde_json::json!({}));
        }
        *slot = value;
        serde_json::from_value(tree).map_err(|error| anyhow!(yaml::with_nearest(&error.to_string())))
    };
    with(text.into()).or_else(|refusal| with(serde_saphyr::from_str(text).map_err(|_| refusal)?))
}

fn pointer(key: &str) -> String {
    format!("/{}", key.replace("__", "/"))
}

fn anchor_paths(settings: &mut Settings, folder: &Path) {
    let anchored = |path: &Path| -> PathBuf {
        match (path.strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => folder.join(path).components().collect(),
        }
    };
    let mut paths: Vec<&mut PathBuf> = vec![&mut settings.data_dir];
    paths.extend(settings.github.private_key_file.iter_mut().chain(&mut settings.secrets_dir));
    paths.extend(settings.sandbox.read_only.iter_mut().chain(&mut settings.sandbox.files));
    let mut agents = Vec::from(settings.agents.each_mut());
    for overrides in settings.repositories.values_mut() {
        paths.extend(overrides.sandbox.read_only.iter_mut().chain(&mut overrides.sandbox.files));
        agents.extend(overrides.agents.each_mut());
    }
    for path in paths.into_iter().filter(|path| !path.as_os_str().is_empty()) {
        *path = anchored(path);
    }
    // A relative program that is not beside the file is left for the work tree to supply.
    for agent in agents {
        for word in agent.program.iter_mut().chain(agent.command.iter_mut().flat_map(|command| &mut command.0)) {
            let path = anchored(Path::new(word));
            if word.contains('/') && path.is_file() {
                *word = path.display().to_string();
            }
        }
    }
}

fn validate(settings: &Settings) -> Result<()> {
    if settings.data_dir.as_os_str().is_empty() {
        bail!("set `data_dir`: this account has no home folder to keep data in");
    }
    if settings.label.trim().is_empty() || settings.label.eq_ignore_ascii_case(&settings.progress_label) {
        bail!("`label` must not be empty, and must differ from `progress_label`");
    }
    let is_taken = |label: &String| label.eq_ignore_ascii_case(&settings.fix_label);
    if settings.fix_label.trim().is_empty() || is_taken(&settings.label) || is_taken(&settings.progress_label) {
        bail!("`fix_label` must not be empty, and must differ from `label` and `progress_label`");
    }
    let DashboardSettings { password, metrics_token } = &settings.dashboard;
    // Only guesses at the password are slowed down.
    for (key, secret, least) in [("password", password, 8), ("metrics_token", metrics_token, 16)] {
        if secret.as_ref().is_some_and(|secret| secret.chars().count() < least) {
            bail!("`dashboard.{key}` must have at least {least} characters");
        }
    }
    let agents = every_agent(settings);
    for (role, agent) in &agents {
        agent.check_keys().with_context(|| format!("`agents`, for the {role}"))?;
    }
    let keys: Vec<&str> = agents.iter().flat_map(|(_, agent)| agent.secret_variables()).chain(MODEL_KEYS).collect();
    for repository in settings.repositories.keys().map(String::as_str).chain([""]) {
        let policy = settings.policy(repository);
        if let Some(role) = Role::ALL.into_iter().find(|role| policy.agent(*role).argv().is_empty()) {
            bail!("`agents`: the {role} is of a kind that needs a `command`");
        }
        if let Some(path) = policy.sandbox.read_only.iter().chain(&policy.sandbox.files).find(|path| !path.exists()) {
            bail!("`sandbox` lists {}, which does not exist", path.display());
        }
        let ours = |name: &&String| keys.contains(&name.as_str()) || name.starts_with(PREFIX);
        if let Some(name) = policy.sandbox.env.iter().find(ours) {
            bail!("`sandbox.env` must not pass {name}: repository code could read it. The proxy adds model keys");
        }
    }
    Ok(())
}

/// Each role as it is played in general, and in each repository with settings of its own.
fn every_agent(settings: &Settings) -> Vec<(Role, AgentSettings)> {
    let policies = settings.repositories.keys().map(String::as_str).chain([""]).map(|name| settings.policy(name));
    policies.flat_map(|policy| Role::ALL.map(|role| (role, policy.agent(role)))).collect()
}

fn secrets(settings: &Settings, file: Option<PathBuf>) -> Secrets {
    let key_file = settings.github.private_key_file.clone();
    let passed = settings.sandbox.env.iter().chain(settings.repositories.values().flat_map(|one| &one.sandbox.env));
    let sensitive = |name: &&str| ["TOKEN", "SECRET", "KEY", "PASS"].iter().any(|word| name.contains(word));
    let variables = passed.map(String::as_str).filter(sensitive).chain(MODEL_KEYS).chain(PERSONAL_TOKENS);
    let known = variables
        .filter_map(|name| env::var(name).ok())
        .chain(every_agent(settings).iter().flat_map(|(_, agent)| agent.secrets()).collect::<BTreeSet<_>>())
        .chain(settings.github.webhook_secret.clone())
        .chain(settings.dashboard.password.clone())
        .chain(settings.dashboard.metrics_token.clone())
        .chain(key_file.as_ref().and_then(|file| std::fs::read_to_string(file).ok()));
    let redactor = Redactor::new(known);
    let paths = [file, key_file, Some(settings.data_dir.clone()), settings.secrets_dir.clone()];
    Secrets { paths: paths.into_iter().flatten().collect(), redactor }
}
