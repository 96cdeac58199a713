//! What a pull request claims, in a form that `verify` can check again.

use agent_build_core::text::quoted;
use agent_build_core::{CommitId, Coverage, TreeId};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::mutation::{Completeness, MutationRecord};
use super::{BaseDefinition, ChangedTest, OnBase, ProofRecords};
use crate::brief::Base;
use crate::config::{GateEntry, Journey};
use crate::environment::Toolchain;
use crate::gate::Gate;

const FORMAT: u32 = 1;
const OPENING: &str = "<!-- agent-build:receipt ";
const CLOSING: &str = " -->";

/// With the rest of a pull request's body, it must fit in what GitHub takes.
const MAX_TESTS: usize = 40;
const MAX_NOT_RUN: usize = 12;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    format: u32,
    pub base: CommitId,
    pub tree: TreeId,
    setup: Vec<String>,
    gate: Vec<GateEntry>,
    known_failures: Vec<String>,
    /// What the gate ran with. Another machine may have other versions, so it is told and not checked.
    #[serde(default, skip_serializing_if = "Toolchain::is_empty")]
    toolchain: Toolchain,
    /// The first checks of the project's CI that the gate did not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    not_run: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    journey: Option<Journey>,
    /// Its `steps` are those that the journey had to pass.
    pub coverage: Coverage,
    /// The plan's file, where its `check` is part of the gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// The checks and tests of a plan's tasks that pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// Whether tests fail on this tree as they do on the base.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_base_failures: bool,
    pub results: AuditResults,
}

/// What the checks found, beside the green gate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AuditResults {
    /// One for each of the coverage's commands.
    pub commands: Vec<OnBase>,
    /// The first few.
    pub tests: Vec<ChangedTest>,
    pub weakenings: usize,
    pub base_definition_passes: Option<bool>,
    /// Only the runs that were whole.
    pub mutation: Vec<MutationScore>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MutationScore {
    pub tool: String,
    pub caught: u32,
    pub survived: u32,
}

/// A decoder's own words would quote the receipt, which is others' text.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ReceiptError {
    #[error("its receipt is damaged")]
    Damaged,
    #[error("its receipt is from a newer release of agent-build")]
    Newer,
}

impl Receipt {
    pub fn new(base: &Base, proof_records: &ProofRecords) -> Self {
        let named = proof_records.coverage.commands();
        let agreed = proof_records.gate.tests.iter().map(|run| &run.command).filter(|command| !named.contains(command));
        let passing = proof_records.test_audit.checks.iter().filter(|check| check.passes);
        let steps = proof_records
            .journey
            .iter()
            .flat_map(|journey_run| &journey_run.steps)
            .map(|step| step.name.clone())
            .collect();
        Self {
            checks: agreed.chain(passing.map(|check| &check.command)).cloned().collect(),
            plan: base.plan_file().map(|file| file.path.clone()).filter(|path| base.gate.source.ends_with(path)),
            format: FORMAT,
            base: base.commit.clone(),
            tree: proof_records.gate.tree.clone(),
            setup: base.gate.whole_setup(),
            toolchain: proof_records.gate.toolchain.clone(),
            not_run: base.gate.environment.skipped.iter().take(MAX_NOT_RUN).map(|check| quoted(&check.what)).collect(),
            gate: base.gate.entries.clone(),
            known_failures: base.gate.known_failures.clone(),
            journey: base.gate.journey.clone(),
            coverage: Coverage { tests: proof_records.coverage.tests.clone(), steps, ..Coverage::default() },
            has_base_failures: proof_records.gate.has_base_failures(),
            results: AuditResults::new(proof_records.test_audit, proof_records.mutation),
        }
    }

    /// Makes `gate` the one that was run. One that differs only in what `redact` hides is that already.
    pub fn impose(&self, gate: &mut Gate, redact: impl Fn(&str) -> String) {
        let own = json!([gate.whole_setup(), gate.entries, gate.known_failures, gate.journey]);
        if redacted(own, &redact) == json!([self.setup, self.gate, self.known_failures, self.journey]) {
            return;
        }
        (gate.setup, gate.entries, gate.known_failures) =
            (self.setup.clone(), self.gate.clone(), self.known_failures.clone());
        gate.journey = self.journey.clone();
        gate.environment.detected_setup = None;
        gate.environment.extra_setup.clear();
        gate.environment.taken.clear();
        gate.environment.fallbacks.clear();
    }

    pub fn has_journey(&self) -> bool {
        self.journey.is_some()
    }

    /// One line that Markdown does not show. The agents' commands stay as they are, since `verify` runs them.
    pub fn to_comment(&self, redact: impl Fn(&str) -> String) -> String {
        let mut json = redacted(json!(self), &redact);
        json["coverage"] = json!(self.coverage);
        if !self.checks.is_empty() {
            json["checks"] = json!(self.checks);
        }
        format!("{OPENING}{}{CLOSING}", BASE64_STANDARD.encode(json.to_string()))
    }

    /// Our marker is taken out of others' text, so the first such line is ours.
    pub fn find(text: &str) -> Result<Option<Self>, ReceiptError> {
        let Some(line) = text.lines().find_map(|line| line.strip_prefix(OPENING)) else { return Ok(None) };
        let encoded = line.trim_end().strip_suffix(CLOSING).ok_or(ReceiptError::Damaged)?;
        let json = BASE64_STANDARD.decode(encoded).map_err(|_| ReceiptError::Damaged)?;
        let json: Value = serde_json::from_slice(&json).map_err(|_| ReceiptError::Damaged)?;
        if json["format"].as_u64() > Some(FORMAT.into()) {
            return Err(ReceiptError::Newer);
        }
        serde_json::from_value(json).ok().filter(Self::is_whole).map(Some).ok_or(ReceiptError::Damaged)
    }

    fn is_whole(&self) -> bool {
        let is_id = |id: &str| matches!(id.len(), 40 | 64) && id.bytes().all(|c| c.is_ascii_hexdigit());
        is_id(&self.base.0)
            && is_id(&self.tree.0)
            && !self.gate.is_empty()
            && self.coverage.commands().len() == self.results.commands.len()
    }
}

fn redacted(value: Value, redact: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => redact(&text).into(),
        Value::Array(items) => items.into_iter().map(|item| redacted(item, redact)).collect(),
        Value::Object(fields) => {
            Value::Object(fields.into_iter().map(|(key, item)| (key, redacted(item, redact))).collect())
        }
        other => other,
    }
}

impl AuditResults {
    pub fn new(test_audit: &super::TestAudit, mutation: Option<&MutationRecord>) -> Self {
        let whole = mutation.iter().flat_map(|mutation| &mutation.runs).filter(|run| run.extent == Completeness::Whole);
        Self {
            commands: test_audit.commands.iter().map(|command| command.on_base).collect(),
            tests: test_audit.tests.iter().take(MAX_TESTS).cloned().collect(),
            weakenings: test_audit.weakenings.len(),
            base_definition_passes: test_audit.base_definition.as_ref().map(|ran| *ran == BaseDefinition::Passes),
            mutation: whole
                .map(|run| MutationScore { tool: run.tool.clone(), caught: run.caught, survived: run.survived })
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests;
