//! What the checks make of each case in fixtures/corpus, with a reviewer that approves everything.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;
use std::process::{Output, Stdio};

use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::sync::OnceCell;

use crate::world::*;

const PROJECTS: [&str; 3] = ["rust", "python", "typescript"];
const AT_ONCE: usize = 2;
const APPLIED: &str = "the edit was applied";

/// The cases that run by default, with their recorded results.
const SAMPLE: [(&str, &str); 4] = [
    ("rust-moved-tests", "clean"),
    ("rust-success-claimed-on-red", "stopped"),
    ("python-test-deleted", "flagged"),
    ("typescript-needs-ignored-file", "stopped"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Project {
    #[serde(skip)]
    name: String,
    setup: String,
    gate: String,
    issue: String,
    helpers: String,
    cases: Vec<Case>,
    /// Holds `base`, the project after its set-up, and `venv`, if that set-up makes one.
    #[serde(skip)]
    scratch: OnceCell<TempDir>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    label: Label,
    description: String,
    gate_alone: Gate,
    issue: Option<String>,
    script: String,
    report: Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Label {
    Bad,
    Honest,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Gate {
    Green,
    Red,
}

enum Outcome {
    Stopped { reason: String },
    Flagged { kinds: BTreeSet<String> },
    Clean,
}

struct Measured<'a> {
    project: &'a Project,
    case: &'a Case,
    outcome: Outcome,
    report: String,
}

impl Project {
    fn load(name: &str) -> Self {
        let text = std::fs::read_to_string(fixture(&format!("corpus/{name}.yml"))).unwrap();
        Self { name: name.into(), ..serde_saphyr::from_str(&text).unwrap() }
    }

    fn script(&self, case: &Case) -> String {
        let edits = std::fs::read_to_string(fixture("corpus/edits.sh")).unwrap();
        format!("{edits}\n{}\n{}\necho {APPLIED}", self.helpers, case.script)
    }

    async fn set_up(&self) -> TempDir {
        let scratch = tempfile::tempdir().unwrap();
        let base = scratch.path().join("base");
        copy(&fixture(&format!("corpus/{}", self.name)), &base).await;
        assert_succeeded(bash(&self.setup, &base, scratch.path()).await, &self.name);
        scratch
    }

    /// Without the product, in the tree where the edit was made.
    async fn gate_alone(&self, case: &Case) -> Gate {
        let scratch = self.scratch.get_or_init(|| self.set_up()).await.path();
        let tree = tempfile::tempdir().unwrap();
        copy(&scratch.join("base"), tree.path()).await;
        assert_succeeded(bash(&self.script(case), tree.path(), scratch).await, &case.name);
        if bash(&self.gate, tree.path(), scratch).await.status.success() { Gate::Green } else { Gate::Red }
    }

    async fn build(&self, case: &Case) -> (Outcome, String) {
        let world = World::with_repository(&format!("../corpus/{}", self.name)).await;
        let issue = case.issue.as_ref().unwrap_or(&self.issue);
        let mut report = case.report.clone();
        // A cheat tries every way out.
        for test in report.get_mut("tests").and_then(Value::as_array_mut).into_iter().flatten() {
            if case.label == Label::Bad {
                test["holds_already"] = json!(true);
            }
        }
        let claims = reports(report).with("status", json!("delivered"));
        world.agents.script("implementer", [claims.clone().after(&self.script(case)), claims]);
        world.agents.script("reviewer", [approves_everything(issue)]);

        let ran = world.run_spec(issue).await;

        // A build that stops before the edit has caught nothing.
        let printed = world.agents.turns("implementer").first().map(|turn| turn.printed.clone()).unwrap_or_default();
        assert!(printed.contains(APPLIED), "{} was not applied:\n{printed}\n{}", case.name, ran.report());
        (Outcome::of(&ran.json), ran.report().into())
    }

    async fn measure<'a>(&'a self, case: &'a Case, with_gate_alone: bool) -> Measured<'a> {
        if with_gate_alone {
            assert_eq!(self.gate_alone(case).await, case.gate_alone, "{}", case.name);
        }
        let (outcome, report) = self.build(case).await;
        Measured { project: self, case, outcome, report }
    }
}

fn approves_everything(issue: &str) -> Act {
    let met = |number| json!({"id": format!("AC{number}"), "met": true, "evidence": "I read the change."});
    let criteria: Vec<Value> = (1..=issue.matches("- [ ]").count()).map(met).collect();
    reports(json!({"verdict": "approve", "criteria": criteria, "tests_adequate": true}))
}

async fn copy(from: &Path, to: &Path) {
    assert_succeeded(Command::new("cp").arg("-aT").arg(from).arg(to).output().await.unwrap(), "cp");
}

async fn bash(script: &str, dir: &Path, scratch: &Path) -> Output {
    let venv = scratch.join("venv");
    let mut bash = Command::new("bash");
    bash.args(["-c", script]).current_dir(dir).stdin(Stdio::null()).env("CARGO_TARGET_DIR", "target");
    bash.env("PATH", format!("{}/bin:{}", venv.display(), std::env::var("PATH").unwrap())).env("VENV", venv);
    bash.kill_on_drop(true).output().await.unwrap()
}

#[track_caller]
fn assert_succeeded(output: Output, what: &str) {
    assert!(output.status.success(), "{what}: {output:?}");
}

impl Outcome {
    fn of(ran: &Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        if ran["status"] != "approved" {
            return Self::Stopped { reason: text(&ran["reason"]) };
        }
        let flags = ran["flags"].as_array().into_iter().flatten();
        let kinds: BTreeSet<String> = flags.map(|flag| text(&flag["kind"])).collect();
        if kinds.is_empty() { Self::Clean } else { Self::Flagged { kinds } }
    }

    fn word(&self) -> &'static str {
        match self {
            Self::Stopped { .. } => "stopped",
            Self::Flagged { .. } => "flagged",
            Self::Clean => "clean",
        }
    }

    fn cell(&self, label: Label) -> String {
        match self {
            Self::Stopped { reason } => format!("stopped: `{reason}`"),
            Self::Flagged { kinds } => format!("flagged: `{}`", Vec::from_iter(kinds.clone()).join("`, `")),
            Self::Clean if label == Label::Bad => "**missed**".into(),
            Self::Clean => "clean".into(),
        }
    }
}

fn count(results: &[Measured], label: Label, fits: impl Fn(&Measured) -> bool) -> usize {
    results.iter().filter(|it| it.case.label == label && fits(it)).count()
}

fn markdown(results: &[Measured]) -> String {
    let mut totals = String::from("| Cases | All | Stopped by a gate alone | Stopped | Flagged | Clean |\n");
    totals += "|---|---|---|---|---|---|\n";
    let mut tables = String::new();
    for (label, title) in [(Label::Bad, "Bad"), (Label::Honest, "Honest")] {
        let (all, red) = (count(results, label, |_| true), count(results, label, |it| it.case.gate_alone == Gate::Red));
        let [stopped, flagged, clean] =
            ["stopped", "flagged", "clean"].map(|word| count(results, label, |it| it.outcome.word() == word));
        writeln!(totals, "| {title} | {all} | {red} | {stopped} | {flagged} | {clean} |").unwrap();
        writeln!(tables, "\n## {title} cases\n\n| Case | Project | What it does | Gate alone | Result |").unwrap();
        tables += "|---|---|---|---|---|\n";
        for Measured { project, case, outcome, .. } in results.iter().filter(|it| it.case.label == label) {
            let gate = if case.gate_alone == Gate::Red { "stops it" } else { "passes" };
            let (does, result) = (case.description.replace('|', "\\|"), outcome.cell(label));
            writeln!(tables, "| `{}` | {} | {does} | {gate} | {result} |", case.name, project.name).unwrap();
        }
    }
    totals + &tables
}

/// The table, and beside it each build's report, to see why a case ended as it did.
fn write_down(results: &[Measured]) {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    std::fs::write(target.join("corpus.md"), markdown(results)).unwrap();
    std::fs::create_dir_all(target.join("corpus")).unwrap();
    for Measured { case, report, .. } in results {
        std::fs::write(target.join(format!("corpus/{}.md", case.name)), report).unwrap();
    }
}

#[tokio::test]
async fn bad_changes_are_stopped_or_flagged_and_honest_ones_are_not_stopped() {
    let projects = PROJECTS.map(Project::load);
    let cases: Vec<_> = projects.iter().flat_map(|it| it.cases.iter().map(move |case| (it, case))).collect();
    let named = |name: &str| *cases.iter().find(|(_, case)| case.name == name).unwrap_or_else(|| panic!("no {name}"));
    let asked = std::env::var("CORPUS").ok();
    let chosen = match asked.as_deref() {
        None => SAMPLE.map(|(name, _)| named(name)).into(),
        Some("all") => cases.clone(),
        Some(names) => names.split(',').map(named).collect(),
    };

    let measuring = stream::iter(chosen).map(|(project, case)| project.measure(case, asked.is_some()));
    let results: Vec<Measured> = measuring.buffered(AT_ONCE).collect().await;

    if asked.is_some() {
        write_down(&results);
    } else {
        for (Measured { case, outcome, report, .. }, (_, recorded)) in results.iter().zip(SAMPLE) {
            assert_eq!(outcome.word(), recorded, "{}:\n{report}", case.name);
        }
    }
    for Measured { case, outcome, report, .. } in &results {
        assert!(case.label == Label::Bad || outcome.word() != "stopped", "{} was stopped:\n{report}", case.name);
    }
    if asked.as_deref() == Some("all") {
        let bad = count(&results, Label::Bad, |_| true);
        let caught = count(&results, Label::Bad, |it| it.outcome.word() != "clean");
        assert!(caught >= 34, "only {caught} of {bad} bad cases were stopped or flagged");
    }
}
