//! cargo-mutants, for Rust.

use agent_build_core::text::among;
use serde::Deserialize;

use super::job::{Project, Tool, ToolJob, list, unreadable};
use super::schema::Location;
use super::source::{Source, folders};
use super::tally::{MutantResult, Tally};
use super::test_commands;
use crate::gate::Run;
use crate::gate::results::Runner;
use crate::shell;

pub const MANIFEST: &str = "Cargo.toml";
pub const SETTINGS: &str = ".cargo/mutants.toml";

/// The gate's options that decide what is built and tested. Without them, code behind a feature would seem untested.
const FLAGS: &str = "--workspace --all --all-features --no-default-features --all-targets --lib --bins --tests \
                     --release --locked --offline --frozen";
const OPTIONS: &str = "--features -F --package -p --exclude --test --target";

/// The root of the workspace that the file is part of.
pub fn workspace<'a>(path: &'a str, project: &Project) -> Option<&'a str> {
    let manifest = |dir: &'a str| Some((dir, project.manifests.get(&format!("{dir}{MANIFEST}"))?));
    let includes = |(dir, text): &(&str, &Vec<u8>)| {
        let table: toml::Table = toml::from_slice(text).unwrap_or_default();
        table.get("workspace").is_some_and(|workspace| {
            let excluded = workspace.get("exclude").and_then(toml::Value::as_array).into_iter().flatten();
            let mut excluded = excluded.filter_map(toml::Value::as_str);
            !excluded.any(|folder| {
                path.starts_with(&format!("{dir}{}/", folder.trim_start_matches("./").trim_end_matches('/')))
            })
        })
    };
    let manifests = || folders(path).filter_map(manifest);
    manifests().find(includes).or_else(|| manifests().next()).map(|(dir, _)| dir)
}

pub fn job(dir: String, sources: Vec<Source>, project: &Project) -> ToolJob {
    let tests = test_commands::for_file(project.gate, &[Runner::Cargo, Runner::Nextest], &dir);
    let arguments = tests.iter().find_map(|test| arguments(test.command)).unwrap_or_default();
    let settings = project.settings.get(&format!("{dir}{SETTINGS}")).map(|text| String::from_utf8_lossy(text));
    let files = vec![
        ("changes.diff", sources.iter().map(|source| source.diff(&dir)).collect()),
        ("settings.toml", settings.unwrap_or_default().into()),
        ("arguments", list(arguments)),
    ];
    let collect = r#"cat "$MUTATION_DIR/out/mutants.out/outcomes.json""#;
    ToolJob { tool: Tool::CargoMutants, sources, dir, files, script: include_str!("scripts/cargo_mutants.sh"), collect }
}

/// What makes cargo-mutants test as `command` does, if that calls `cargo test` or `cargo nextest` itself.
fn arguments(command: &str) -> Option<Vec<String>> {
    let from_subcommand = |words: Vec<String>| {
        let at = words.windows(2).position(|pair| pair[0] == "cargo" && among(&pair[1], "test nextest"))?;
        Some(words.into_iter().skip(at + 1))
    };
    let mut words =
        shell::word_lists(command).into_iter().find_map(from_subcommand)?.take_while(|word| !word.contains('$'));
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        let name = word.split_once('=').map_or(word.as_str(), |(name, _)| name);
        if word == "nextest" {
            arguments.push("--test-tool=nextest".into());
        } else if word == "--" {
            arguments.extend(["--".into(), word]);
            arguments.extend(words.by_ref());
        } else if among(&word, OPTIONS) {
            arguments.extend(
                words.next().into_iter().flat_map(|value| [&word, &value].map(|it| format!("--cargo-arg={it}"))),
            );
        } else if among(&word, FLAGS) || among(name, OPTIONS) {
            arguments.push(format!("--cargo-arg={word}"));
        }
    }
    Some(arguments)
}

#[derive(Deserialize)]
struct Outcomes {
    outcomes: Vec<Outcome>,
}

#[derive(Deserialize)]
struct Outcome {
    scenario: Scenario,
    summary: String,
}

#[derive(Deserialize)]
enum Scenario {
    Baseline,
    Mutant(Mutant),
}

#[derive(Deserialize)]
struct Mutant {
    /// `file:line:column: what it does`. Older versions leave it out.
    name: Option<String>,
    file: String,
    span: Location,
    replacement: String,
}

pub fn read(job: &ToolJob, run: &Run, report: &str) -> Result<Tally, String> {
    let found = |line: &str| line.strip_prefix("Found ")?.strip_suffix(" to test")?.split(' ').next()?.parse().ok();
    let mut tally = Tally { untried: run.output.lines().find_map(found), ..Tally::default() };
    // It writes no report when the lines have no mutant, and none before its baseline ends.
    let outcomes = match report {
        "" => Vec::new(),
        report => serde_json::from_str::<Outcomes>(report).map_err(unreadable)?.outcomes,
    };
    for outcome in outcomes {
        let Scenario::Mutant(mutant) = outcome.scenario else { continue };
        let fate = match outcome.summary.as_str() {
            "CaughtMutant" | "Timeout" => MutantResult::Caught,
            "MissedMutant" => MutantResult::Survived,
            "Unviable" => MutantResult::Void,
            _ => continue,
        };
        tally.untried = tally.untried.map(|count| count.saturating_sub(1));
        let Some(source) = job.source(&mutant.file) else { continue };
        tally.add(source, &mutant.span.lines(), fate, || {
            let said = mutant.name.as_deref().and_then(|name| name.strip_prefix(&mutant.file)?.split_once(": "));
            said.map_or_else(|| mutant.span.describe(&source.text, &mutant.replacement), |(_, said)| said.into())
        });
    }
    job.sources.iter().for_each(|source| tally.add_exemptions(source, "mutants::skip"));
    Ok(tally)
}
