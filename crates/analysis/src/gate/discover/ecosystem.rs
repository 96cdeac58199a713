//! The gate and set-up that a repository's manifests imply.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::{Discovered, Files, node, python};
use crate::makefile;
use crate::makefile::Makefile;
use crate::shell::{SimpleCommand, simple_commands};

/// Programs that run nothing of the repository's.
const INERT: &str = "cd echo printf true false exit test [ grep cat ls diff cmp sleep mkdir rm touch tail head git";

static CARGO_WORKSPACE: Pattern = pattern!(r"(?m)^\s*\[workspace\]");

#[derive(Clone, Copy, PartialEq)]
pub enum Ecosystem {
    Cargo,
    Node,
    Python,
    Go,
}

impl Ecosystem {
    const ALL: [Self; 4] = [Self::Cargo, Self::Node, Self::Python, Self::Go];

    pub fn of(step: &SimpleCommand) -> Option<Self> {
        match step.name() {
            "cargo" | "rustc" | "rustfmt" => Some(Self::Cargo),
            "go" | "gofmt" | "golangci-lint" | "gotestsum" => Some(Self::Go),
            name if node::is_program(name) => Some(Self::Node),
            name if python::is_program(name) => Some(Self::Python),
            _ => None,
        }
    }

    /// The ecosystems whose programs the commands run. A script or a Makefile may run any.
    pub fn needed_by(commands: &[String]) -> impl Iterator<Item = Self> {
        let steps =
            commands.iter().flat_map(|command| simple_commands(command)).filter(|step| !among(&step.program, INERT));
        let named: Vec<Option<Self>> = steps.map(|step| Self::of(&step)).collect();
        Self::ALL.into_iter().filter(move |&it| named.contains(&Some(it)) || named.contains(&None))
    }

    /// The manifest, and the command that runs its tests.
    fn gate(self, files: &Files) -> Option<(&'static str, String)> {
        match self {
            Self::Cargo => files.has("Cargo.toml").then(|| ("Cargo.toml", cargo_test(files).to_owned())),
            Self::Node => Some(("package.json", node::gate(files)?)),
            Self::Python => Some((python::manifest(files)?, python::gate(files)?)),
            Self::Go => files.has("go.mod").then(|| ("go.mod", "go test ./...".to_owned())),
        }
    }

    pub fn setup(self, files: &Files, commands: &[String]) -> Vec<String> {
        match self {
            // The build only warms the cache: a base that does not compile may be the very issue.
            Self::Cargo if files.has("Cargo.toml") => {
                vec!["cargo fetch".to_owned(), format!("{} --no-run || true", cargo_test(files))]
            }
            Self::Go if files.text("go.mod").lines().any(|line| line.starts_with("require")) => {
                vec!["go mod download".to_owned()]
            }
            Self::Cargo | Self::Go => Vec::new(),
            Self::Node => node::setup(files),
            Self::Python => python::setup(files, commands),
        }
    }
}

pub fn detect(files: &Files) -> Option<Discovered> {
    let mut gates: Vec<_> = Ecosystem::ALL.into_iter().filter_map(|ecosystem| ecosystem.gate(files)).collect();
    if gates.is_empty() {
        gates.push(make_gate(files).or_else(|| Some(("the Python test files", python::gate(files)?)))?);
    }
    let (sources, commands): (Vec<_>, _) = gates.into_iter().unzip();
    Some(Discovered { commands, source: sources.join(", ") })
}

fn cargo_test(files: &Files) -> &'static str {
    if CARGO_WORKSPACE.is_match(files.text("Cargo.toml")) { "cargo test --workspace" } else { "cargo test" }
}

fn makefile(files: &Files) -> Option<&'static str> {
    makefile::NAMES.into_iter().find(|name| files.has(name))
}

fn make_gate(files: &Files) -> Option<(&'static str, String)> {
    let name = makefile(files)?;
    let makefile = Makefile::new(files.text(name));
    let target = ["test", "check"].into_iter().find(|target| makefile.has_target(target))?;
    Some((name, format!("make {target}")))
}

/// False only when the Makefile evidently lacks a target that `step` asks for.
pub fn make_can_run(step: &SimpleCommand, files: &Files) -> bool {
    if step.has("-C") || step.has("-f") {
        return true;
    }
    let Some(makefile) = makefile(files).map(|name| Makefile::new(files.text(name))) else { return false };
    makefile.is_open_ended() || step.operands().all(|word| makefile.has_target(word) || word.parse::<u32>().is_ok())
}
