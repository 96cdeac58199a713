mod board;
mod mutants;
mod reports;
mod test_commands;
mod verdicts;

use serde_json::{Value, json};

use super::hunk::Lines;
use super::*;
use crate::gate::{GateRecord, Run};

const SCRIPT: &str = "export function isFree(total) {\n  return total > 50;\n}\n";

fn run(command: &str, exit: Value, output: &str, tests: Value) -> Run {
    let run = json!({"phase": "gate", "command": command, "exit": exit, "millis": 1, "output": output, "tests": tests});
    serde_json::from_value(run).unwrap()
}

fn code(code: i32) -> Value {
    json!({"code": code})
}

fn record(runs: Vec<Run>) -> GateRecord {
    GateRecord::new(agent_build_core::TreeId("t".into()), runs)
}

fn written(path: &str, text: &str, hunks: impl IntoIterator<Item = Lines>) -> Written {
    let hunks = hunks.into_iter().map(|lines| Hunk { lines, before: String::new() }).collect();
    Written { path: path.into(), content: Some((text.into(), hunks)) }
}

/// A change that wrote the whole of each file.
fn new_files(files: &[(&str, &str)]) -> Changed {
    Changed::new(files.iter().map(|(path, text)| written(path, text, [1..=text.lines().count() as u32])).collect())
}

fn edit(path: &str, text: &str, hunks: impl IntoIterator<Item = Lines>) -> Changed {
    Changed::new(vec![written(path, text, hunks)])
}
