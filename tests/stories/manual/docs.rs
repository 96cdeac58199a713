//! The docs, held against the program.

use std::collections::BTreeSet;
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;
use serde_json::{Value, json};

use super::{project, read};
use crate::world::*;

fn pages() -> Vec<String> {
    let names = project("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!("docs/{name}"))
        .chain(["README.md", "CONTRIBUTING.md"].map(String::from))
        .collect()
}

fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let text = read(page);
    let events: Vec<Event> = Parser::new(&text).collect();
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), Event::Text(code)] if &**info == language => {
            Some(code.to_string())
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

fn captures(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// All that the program prints, run in a folder that holds `input`.
fn printed(args: &[&str], input: &str) -> String {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("input"), input).unwrap();
    let mut program = Command::new(env!("CARGO_BIN_EXE_agent-build"));
    // An empty label is refused once the settings are read, and before any database or file that they name is opened.
    program.env_clear().env("HOME", dir.path()).env("AGENT_BUILD_LABEL", "").current_dir(&dir);
    let output = program.args(args).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

fn load(settings: &str) -> Result<(), String> {
    let said = printed(&["cost", "--config", "input"], settings);
    if said.contains("`label` must not be empty") { Ok(()) } else { Err(said) }
}

/// An entry of `repositories` takes the keys of the repository's file, and three more.
fn load_as_repositorys(settings: &str) -> Result<(), String> {
    if let Some(key) = captures("(?m)^(agents|sandbox|budget):", settings).pop() {
        return Err(format!("`{key}` is the operator's"));
    }
    let indented: String = settings.lines().map(|line| format!("    {line}\n")).collect();
    load(&format!("repositories:\n  acme/shop:\n{indented}"))
}

/// The keys that the program offers in place of a wrong one at `path`. None where the value has no fixed keys.
fn keys_at(path: &[&str]) -> Vec<String> {
    let wrong = path.iter().rev().fold(json!({"no-such-key": 1}), |inner, key| json!({*key: inner}));
    let refusal = load(&wrong.to_string()).err().unwrap_or_default();
    refusal.split_once("`no-such-key`, expected").map(|(_, keys)| captures("`(\\w+)`", keys)).unwrap_or_default()
}

fn key_paths(value: &Value, path: &str) -> BTreeSet<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, field)| (format!("{path}.{key}"), field)).collect(),
        Value::Array(items) => items.iter().map(|item| (path.to_owned(), item)).collect(),
        _ => return [path.to_owned()].into(),
    };
    children.into_iter().flat_map(|(path, child)| key_paths(child, &path)).collect()
}

#[test]
fn every_yaml_example_loads() {
    let examples: Vec<_> = pages().into_iter().map(|page| (code_blocks(&page, "yaml"), page)).collect();
    assert!(examples.iter().any(|(blocks, _)| !blocks.is_empty()));
    assert!(load("labl: x").is_err() && load_as_repositorys("gat: x").is_err());

    for (blocks, page) in examples {
        for yaml in blocks {
            if let (Err(operators), Err(repositorys)) = (load(&yaml), load_as_repositorys(&yaml)) {
                panic!("{page} has an example that fits neither settings file:\n{yaml}\n{operators}\n{repositorys}");
            }
        }
    }
}

#[test]
fn the_schemas_are_current_and_agree_with_the_program() {
    let [operator, repository] = ["operator", "repository"].map(|file| {
        let schema = read(&format!("docs/schemas/{file}.json"));
        assert!(schema == printed(&["schema", file], ""), "run: agent-build schema {file} > docs/schemas/{file}.json");
        jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap()
    });
    let examples = pages().into_iter().flat_map(|page| code_blocks(&page, "yaml"));
    let others = [
        "gat: x",
        "gate: [{run: a, directory: b}]",
        "gate: {run: a, timeout: 90, paths: src}",
        "max_rounds: 4",
        "env: {PORT: 80, CI: true}",
        "prompts: {critic: a}",
        "mutation: {timeout: 5m}",
        "mutation: stryker",
        "tests_first: auto\npolish: true\npull_request: {labels: bot}",
        "agents: {default: {kind: gpt}}",
        "agents: {default: {kind: command, command: ./mine}}",
        "budget: {build_usd: -1}",
        "concurrency: 0",
    ];

    for yaml in examples.chain(others.map(String::from)) {
        let value: Value = serde_saphyr::from_str(&yaml).unwrap();
        let by_program = [load(&yaml).is_ok(), load_as_repositorys(&yaml).is_ok()];
        assert_eq!([operator.is_valid(&value), repository.is_valid(&value)], by_program, "{yaml}");
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let anchor = |title: &str| {
        title.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for page in pages() {
        for link in captures(r"\]\(([^):]+)\)", &read(&page)) {
            let (file, place) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { project(&page) } else { project(&page).with_file_name(file) };
            assert!(target.exists(), "{page} links to {link}");
            let titles = || captures("(?m)^#+ (.*)", &std::fs::read_to_string(&target).unwrap());
            assert!(place.is_empty() || titles().iter().any(|title| anchor(title) == place), "{page} links to {link}");
        }
    }
}

#[test]
fn every_settings_key_is_documented() {
    let mut keys = Vec::new();
    for key in keys_at(&[]) {
        // Its choices are offered in the same way.
        let inner = if key == "log_format" { Vec::new() } else { keys_at(&[&key]) };
        keys.extend(inner.iter().map(|inner| format!("{key}.{inner}")));
        keys.extend(inner.is_empty().then_some(key));
    }
    for place in [["agents", "default"], ["prices", "a-model"], ["repositories", "acme/shop"]] {
        keys.extend(keys_at(&place));
    }
    for key in keys_at(&["repositories", "acme/shop"]).iter().filter(|key| keys_at(&[key]).is_empty()) {
        keys.extend(keys_at(&["repositories", "acme/shop", key]));
    }

    for sample in ["listen", "github.app_id", "base_url", "cache_read", "scope", "final", "ready"] {
        assert!(keys.iter().any(|key| key == sample), "{sample} was not found among {keys:?}");
    }
    let page = read("docs/configuration.md");
    keys.retain(|key| !page.contains(&format!("`{key}`")));
    assert!(keys.is_empty(), "docs/configuration.md lacks {keys:?}");
}

#[test]
fn every_command_has_a_section_with_all_its_flags() {
    let page = read("docs/commands.md");
    let section = |title: &str| {
        let found = page.split("\n## ").find(|section| section.lines().next() == Some(title));
        found.unwrap_or_else(|| panic!("docs/commands.md has no section for {title}"))
    };
    let flags = |help: &str| captures(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", help);
    let help = printed(&["--help"], "");
    let (general, commands) = (flags(&help), captures(r"(?m)^  ([a-z-]+)  ", &help));
    assert!(general.contains(&"--config".into()) && commands.contains(&"run".into()), "{help}");

    for flag in &general {
        assert_has(section("For every command"), &format!("`{flag}"));
    }
    for command in commands.iter().filter(|command| *command != "help") {
        let mut own = flags(&printed(&[command, "--help"], ""));
        own.retain(|flag| !general.contains(flag));
        assert_eq!(captures(r"(?m)^\| `(--[a-z-]+)", section(command)), own, "the flags of {command}");
    }
}

#[tokio::test]
async fn the_json_of_run_has_the_keys_of_its_example() {
    let example: Value = serde_json::from_str(&only(code_blocks("docs/commands.md", "json"))).unwrap();

    let world = World::new().await;
    world.configure("gate: sh test.sh\nmutation: auto");

    let ran = world.run().await;

    assert_eq!(key_paths(&ran.json, ""), key_paths(&example, ""));
}

#[test]
fn the_example_issue_gives_the_criteria_that_are_shown() {
    let (issue, shown) = (only(code_blocks("docs/issues.md", "markdown")), only(code_blocks("docs/issues.md", "text")));

    assert_eq!(printed(&["spec", "input"], &issue), shown);
}

#[test]
fn every_reason_to_stop_is_explained() {
    let reasons = captures(r#"=> "([a-z_]+)","#, &read("crates/core/src/stop.rs"));
    assert!(reasons.contains(&"gate_red".into()));

    for reason in reasons {
        assert_has(&read("docs/issues.md"), &format!("\n| `{reason}` |"));
    }
}

#[test]
fn every_flag_is_listed_with_its_advice() {
    let mut in_code = BTreeSet::new();
    let mut waiting = vec![project("src/checks"), project("crates/analysis/src/proof"), project("crates/report/src")];
    let flag = Regex::new(r#"\b(Block|Check|Allow),\s*"(\w+)""#).unwrap();
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let source = std::fs::read_to_string(path).unwrap();
            in_code.extend(flag.captures_iter(&source).map(|found| format!("{}: {}", &found[2], &found[1])));
        }
    }
    let mut listed = BTreeSet::new();
    for row in Regex::new(r"(?m)^\| (`.*`) \| (Block|Check|Allow) \|").unwrap().captures_iter(&read("docs/proof.md")) {
        listed.extend(captures(r"`(\w+)`", &row[1]).iter().map(|kind| format!("{kind}: {}", &row[2])));
    }

    assert!(listed.contains("deleted_test: Block"));
    assert_eq!(in_code, listed, "the table of flags in docs/proof.md differs from the code");
}
