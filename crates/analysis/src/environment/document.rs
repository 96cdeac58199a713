//! An environment as a settings file.

use serde_json::{Value, json};

use super::{ToolRequest, Toolchain};
use crate::config::GateEntry;
use crate::gate::Gate;

/// Reading it back gives the same tools, image, set-up, services and gate.
///
/// A build stops without a tool or an image that the settings name, so only what `toolchain` has is named.
pub fn settings(gate: &Gate, toolchain: &Toolchain) -> String {
    let environment = &gate.environment;
    let mut parts = vec!["# How agent-build builds this repository. It is read from the base branch.\n".to_owned()];
    let is_met = |tool: &&ToolRequest| toolchain.tool(&tool.name).is_some_and(|had| tool.is_met_by(had));
    let (met, unmet): (Vec<_>, Vec<_>) = environment.tools.iter().partition(is_met);
    let line = |tool: &&ToolRequest| {
        let version = if tool.version.is_empty() { "any" } else { &tool.version };
        format!("  {}: {}{}", yaml(&tool.name), yaml(version), remark(&tool.source))
    };
    let lacking: String = unmet.iter().map(|tool| format!("# Not to be had here: {}\n", line(tool).trim())).collect();
    parts.push(section("tools", met.iter().map(line)) + &lacking);
    if let Some(image) = &environment.image
        && toolchain.image.is_some()
    {
        parts.push(format!("image: {}{}\n", yaml(&image.reference), remark(&image.source)));
    }
    let setup = section("setup", gate.setup.iter().map(item));
    parts.push(match environment.detected_setup {
        Some(_) if setup.is_empty() => setup,
        Some(_) => {
            let lead = "# Without `setup`, it follows from each tree's manifests, so that a change may add a dependency. Today it is:";
            setup.lines().fold(format!("{lead}\n"), |text, line| format!("{text}# {line}\n"))
        }
        None if setup.is_empty() => "setup: []\n".into(),
        None => setup,
    });
    parts.push(section("extra_setup", environment.extra_setup.iter().map(item)));
    let services = gate.services.iter().map(|service| match &service.ready {
        None => item(&service.run),
        Some(_) => format!("  - {}", json!(service)),
    });
    parts.push(section("services", services));
    parts.push(section("env", gate.env.iter().map(|(name, value)| format!("  {}: {}", yaml(name), yaml(value)))));
    let entry = |entry: &GateEntry| {
        let source = gate.taken(entry).map(|check| remark(&check.source)).unwrap_or_default();
        let mut keys = json!(entry);
        keys.as_object_mut()
            .into_iter()
            .for_each(|keys| keys.retain(|_, value| !matches!(value, Value::Null | Value::Bool(false))));
        if *entry == entry.run.clone().into() { item(&entry.run) + &source } else { format!("  - {keys}{source}") }
    };
    parts.push(section("gate", gate.entries.iter().map(entry)));
    let skipped = environment.skipped.iter().map(|it| format!("# Not run, since {}: {}\n", it.why, one_line(&it.what)));
    parts.push(skipped.collect());
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn section(key: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| line + "\n").collect();
    if body.is_empty() { body } else { format!("{key}:\n{body}") }
}

fn item(text: impl AsRef<str>) -> String {
    format!("  - {}", yaml(text.as_ref()))
}

/// Bare where YAML reads it back as this very text. JSON's strings are YAML's too.
fn yaml(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " -_./=|".contains(c);
    let is_word = ["true", "false", "null", "on", "off", "yes", "no", "y", "n"].contains(&text.to_lowercase().as_str());
    let is_bare =
        text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(is_plain) && !text.ends_with(' ');
    if is_bare && !is_word { text.into() } else { json!(text).to_string() }
}

fn remark(source: &str) -> String {
    format!("  # {}", one_line(source))
}

fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c.is_whitespace(), " ")
}
