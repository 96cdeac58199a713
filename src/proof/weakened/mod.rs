//! Finds the ways in which a change makes the gate easier to pass. Pure.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::sources::FileChange;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weakening {
    pub kind: Kind,
    pub path: String,
    /// In the new text; None for what is no longer there.
    pub line: Option<u32>,
    /// The test, script, target or key. May be empty.
    pub subject: String,
    /// The telling source text, short. May be empty.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    DeletedTest,
    SkippedTest,
    FocusedTest,
    ChangedExpectation,
    AssertsNothing,
    GateDefinition,
    Suppression,
    FittedToTests,
}

pub struct GateCommands<'a> {
    /// Each command with its folder.
    pub commands: &'a [(Option<String>, String)],
    /// The base's text of the files that `wanted_files` asked for, where they exist.
    pub base_files: &'a BTreeMap<String, String>,
}

pub fn find(changes: &[FileChange], gate: &GateCommands) -> Vec<Weakening> {
    let (old, new): (Vec<_>, Vec<_>) = changes.iter().map(FileChange::outlines).unzip();
    let kept: HashSet<_> = new.iter().flatten().flat_map(|file| &file.cases).map(|case| &case.name).collect();
    let weakening = |kind, path: &str, subject: &str| Weakening {
        kind,
        path: path.into(),
        line: None,
        subject: subject.into(),
        detail: String::new(),
    };
    let mut found = Vec::new();
    for file in old.iter().flatten() {
        found.extend(
            file.cases
                .iter()
                .filter(|case| !kept.contains(&case.name))
                .map(|case| weakening(Kind::DeletedTest, file.path, &case.name)),
        );
    }
    let redefined = changes.iter().filter(|change| with_base_definition(change, gate).is_some());
    found.extend(redefined.map(|change| weakening(Kind::GateDefinition, &change.path, "")));
    found
}

pub fn wanted_files(commands: &[(Option<String>, String)]) -> Vec<String> {
    commands.iter().map(|(dir, _)| dir.as_ref().map_or("Makefile".into(), |dir| format!("{dir}/Makefile"))).collect()
}

pub fn with_base_definition(change: &FileChange, gate: &GateCommands) -> Option<Option<String>> {
    let uses_make = gate.commands.iter().any(|(_, command)| command.starts_with("make"));
    (uses_make && gate.base_files.contains_key(&change.path) && change.is_real()).then(|| change.before.clone())
}
