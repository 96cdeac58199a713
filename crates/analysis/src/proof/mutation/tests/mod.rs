mod planning;
mod reports;

use serde_json::{Value, json};

use super::source::Lines;
use super::*;
use crate::config::Mutation;
use crate::gate::Run;

const RUST: &str = "pub fn is_free(total: u32) -> bool {\n    total > 50\n}\n";
const SCRIPT: &str = "export function isFree(total) {\n  return total > 50;\n}\n";
const PYTHON: &str = "def is_free(total):\n    return total > 50\n";

fn run(command: &str, runner: Option<&str>, exit: Value, output: &str) -> Run {
    let tests = json!({"runner": runner});
    let run = json!({"phase": "gate", "command": command, "exit": exit, "millis": 1, "output": output, "tests": tests});
    serde_json::from_value(run).unwrap()
}

fn green(command: &str, runner: Option<&str>) -> Run {
    run(command, runner, json!({"code": 0}), "")
}

/// A change that wrote the whole of each file.
fn new_files(files: &[(&str, &str)]) -> Changed {
    let mut changed = Changed::default();
    for (path, text) in files {
        changed.add((*path).into(), Some(((*text).into(), vec![1..=text.lines().count() as u32])));
    }
    changed
}

fn edit(path: &str, text: &str, hunks: impl IntoIterator<Item = Lines>) -> Changed {
    let mut changed = Changed::default();
    changed.add(path.into(), Some((text.into(), hunks.into_iter().collect())));
    changed
}

/// Both the base and the tree have `files`.
fn plan(setting: &Mutation, changed: Changed, gate: &[Run], files: &[(&str, &str)]) -> MutationPlan {
    let among = |wanted: std::collections::BTreeSet<String>| {
        let found = files.iter().filter(|(path, _)| wanted.contains(*path));
        found.map(|(path, text)| ((*path).into(), text.as_bytes().into())).collect()
    };
    let project = Project { gate, manifests: among(changed.manifests()), settings: among(changed.tool_settings()) };
    MutationPlan::new(setting, changed, &project)
}

fn only_job(changed: Changed, gate: &[Run], files: &[(&str, &str)]) -> ToolJob {
    let [job] = plan(&Mutation::default(), changed, gate, files).jobs.try_into().unwrap();
    job
}

fn custom_job(changed: Changed) -> ToolJob {
    let setting = Mutation::Custom { command: "mutate".into(), report: "out.json".into(), timeout: None };
    let [job] = plan(&setting, changed, &[], &[]).jobs.try_into().unwrap();
    job
}
