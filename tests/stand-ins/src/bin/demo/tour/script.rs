//! The model's part, read from YAML.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use stand_ins::model::{ModelApi, Move};

/// Each role's turns.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Script(BTreeMap<String, Vec<Vec<Step>>>);

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Run { command: String, prints: String },
    Write { path: String, content: String },
    Report(Value),
}

impl Script {
    pub fn read(file: &Path) -> Result<Self> {
        let name = || file.display().to_string();
        serde_saphyr::from_str(&std::fs::read_to_string(file).with_context(name)?).with_context(name)
    }

    pub fn hand_to(&self, model: &ModelApi) {
        let as_move = |step: &Step| match step {
            Step::Run { command, .. } => Move::shell(command),
            Step::Write { path, content } => Move::write(path, content),
            Step::Report(report) => Move::Report(report.clone()),
        };
        for (role, turns) in &self.0 {
            model.script(role, turns.iter().map(|turn| turn.iter().map(as_move).collect()));
        }
    }

    /// The scripted reports speak of what the commands print, so that must be what they did print.
    pub fn check_played(&self, model: &ModelApi) -> Result<()> {
        ensure!(model.violations().is_empty(), "the build left the script: {:?}", model.violations());
        ensure!(model.unplayed().is_empty(), "turns were not played: {:?}", model.unplayed());
        for (role, turns) in &self.0 {
            for (steps, played) in turns.iter().zip(model.turns(role)) {
                let printed = played.tool_results.join("\n");
                for step in steps {
                    if let Step::Run { prints, .. } = step {
                        ensure!(printed.contains(prints), "the {role} should have seen {prints:?} in:\n{printed}");
                    }
                }
            }
        }
        Ok(())
    }
}
