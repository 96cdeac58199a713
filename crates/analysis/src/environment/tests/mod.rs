mod detection;
mod guides;
mod monorepos;
mod narrowing;
mod other_runners;
mod remedies;
mod tools;
mod workflows;

use super::*;
use crate::config::{REPOSITORY_CONFIG, RepoConfig};

type Tree<'a> = &'a [(&'a str, &'a str)];

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// As in a build, only the text of wanted files is known.
fn tree(entries: Tree) -> Files {
    let paths = entries.iter().map(|(path, _)| path.to_string()).collect();
    let read = entries.iter().filter(|(path, _)| wanted(&paths).contains(path));
    Files { texts: read.map(|(path, text)| (path.to_string(), text.to_string())).collect(), paths }
}

fn try_resolve(entries: Tree) -> Result<Gate, String> {
    let settings = entries.iter().find(|(path, _)| *path == REPOSITORY_CONFIG).map_or("", |(_, text)| text);
    let (config, operators) = (RepoConfig::parse(REPOSITORY_CONFIG, settings.as_bytes())?, RepoConfig::default());
    Sources { config: &config, file: REPOSITORY_CONFIG, operators: &operators, of_plan: None, files: &tree(entries) }
        .resolve()
}

fn resolve(entries: Tree) -> Gate {
    try_resolve(entries).unwrap()
}

/// Each after its folder, if it has one.
fn commands(gate: &Gate) -> Vec<String> {
    gate.entries.iter().map(|it| it.dir.as_ref().map_or(it.run.clone(), |dir| format!("{dir}: {}", it.run))).collect()
}

/// With the virtual environment's commands abbreviated.
fn brief(setup: &[String]) -> Vec<String> {
    let brief = |command: &String| {
        let command =
            command.replace(r#"python3 -m venv "$HOME/.venv""#, "venv").replace(r#""$HOME/.venv/bin/python" -m "#, "");
        if command.starts_with("ln -sfnT") { "link".into() } else { command }
    };
    setup.iter().map(brief).collect()
}

fn skipped(gate: &Gate) -> Vec<(&str, SkipReason)> {
    gate.environment.skipped.iter().map(|check| (check.what.as_str(), check.why)).collect()
}

/// A workflow for pull requests, with one job that has these keys.
fn job(keys: &str) -> String {
    format!("on: pull_request\njobs:\n  ci: {{runs-on: ubuntu-latest, {keys}}}\n")
}

fn steps(scripts: &[&str]) -> String {
    job(&format!("steps: {}", serde_json::Value::from_iter(scripts.iter().map(|run| serde_json::json!({"run": run})))))
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}
