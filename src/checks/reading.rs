//! Has source text parsed in a sandbox, since the parsers are C and the text is untrusted.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, BufWriter};
use std::process::ExitCode;

use agent_build_analysis::proof::mutation::{Changed, Written};
use agent_build_analysis::proof::reading::{ChangeReading, GateDefinition, InlineTests, Question};
use agent_build_analysis::proof::sources::{FileChange, may_have_inline_tests};
use agent_build_analysis::proof::weakened;
use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;

use super::CheckRunner;
use crate::sandbox::{Sandbox, Space};

pub const COMMAND: &str = "parse";

/// `files` are what a tree changes of the base.
pub async fn change(runner: &CheckRunner<'_>, files: &[FileChange]) -> Result<ChangeReading> {
    let journey = runner.base.gate.journey.iter().map(|journey| journey.entry(true));
    let commands: Vec<_> =
        runner.base.gate.entries.iter().cloned().chain(journey).map(|entry| (entry.dir, entry.run)).collect();
    let base_files = runner.texts(&runner.base.tree, weakened::wanted_files(&commands)).await?;
    ask(runner, Question::Change { files: files.to_vec(), gate: GateDefinition { commands, base_files } }).await
}

/// Only for the files that may have any.
pub async fn inline_tests(runner: &CheckRunner<'_>, files: &[FileChange]) -> Result<BTreeMap<String, InlineTests>> {
    let files: Vec<FileChange> = files.iter().filter(|file| may_have_inline_tests(&file.path)).cloned().collect();
    if files.is_empty() { Ok(BTreeMap::new()) } else { ask(runner, Question::InlineTests(files)).await }
}

/// The paths of those that do not keep all their tests as they were.
pub async fn altered_tests(runner: &CheckRunner<'_>, files: &[FileChange]) -> Result<BTreeSet<String>> {
    if files.is_empty() { Ok(BTreeSet::new()) } else { ask(runner, Question::AlteredTests(files.to_vec())).await }
}

pub async fn mutants(runner: &CheckRunner<'_>, files: Vec<Written>) -> Result<Changed> {
    if files.is_empty() { Ok(Changed::default()) } else { ask(runner, Question::Mutants(files)).await }
}

pub async fn gutted(runner: &CheckRunner<'_>, texts: BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    ask(runner, Question::Gutted(texts)).await
}

async fn ask<Answer: DeserializeOwned>(runner: &CheckRunner<'_>, question: Question) -> Result<Answer> {
    let sandbox = Sandbox { additions: Default::default(), ..runner.sandbox.clone() };
    let space = Space::temporary(&sandbox.scratch)?;
    let entry = sandbox.enter(&space)?;
    let program = shlex::try_quote(&entry.own_program().to_string_lossy())?.into_owned();
    let script = format!(r#"{program} {COMMAND} < "$IO/question" > "$IO/answer""#);
    let folder = entry.own_script(&script, &[("question", &serde_json::to_vec(&question)?)]).await?;
    let answer = folder.path().join("answer");
    ensure!(answer.symlink_metadata()?.is_file(), "the parser's answer is no file");
    Ok(serde_json::from_slice(&std::fs::read(answer)?)?)
}

/// `agent-build parse`, which runs in that sandbox.
pub fn main() -> Result<ExitCode> {
    let question: Question = serde_json::from_reader(BufReader::new(std::io::stdin().lock()))?;
    serde_json::to_writer(BufWriter::new(std::io::stdout().lock()), &question.answer())?;
    Ok(ExitCode::SUCCESS)
}
