//! A receipt's claims, held against a new run of its checks.

use serde::Serialize;

use super::{AuditResults, JourneyRun, OnBase, Receipt};
use crate::gate::GateRecord;

pub struct Recheck {
    pub gate: GateRecord,
    /// This and the next field are `None` when the gate is red.
    pub journey: Option<JourneyRun>,
    pub results: Option<AuditResults>,
}

#[derive(Debug, Serialize)]
pub struct ReceiptClaim {
    pub subject: String,
    pub recorded: String,
    /// `None` when it could not be checked here.
    pub found: Option<String>,
}

impl ReceiptClaim {
    pub fn is_broken(&self) -> bool {
        self.found.as_ref().is_some_and(|found| *found != self.recorded)
    }
}

impl Recheck {
    pub fn claims(&self, receipt: &Receipt) -> Vec<ReceiptClaim> {
        let (recorded, found) = (&receipt.results, self.results.as_ref());
        let mut claims = Vec::new();
        let mut claim =
            |subject: String, recorded: String, found| claims.push(ReceiptClaim { subject, recorded, found });
        claim("The tree".into(), receipt.tree.to_string(), Some(self.gate.tree.to_string()));
        let passing = |has_base_failures| String::from(if has_base_failures { "no new failures" } else { "green" });
        let colour = match self.gate.failures().next() {
            Some(run) => format!("red: `{}` {}", run.command, run.result()),
            None if self.gate.passed => passing(self.gate.has_base_failures()),
            None => "red: it changes tracked files".into(),
        };
        claim("The gate and the criteria's tests".into(), passing(receipt.has_base_failures), Some(colour));
        if receipt.has_journey() {
            let colour = |journey_run: &JourneyRun| match (journey_run.passed(), journey_run.culprits().first()) {
                (true, _) => "green".into(),
                (false, Some(step)) => format!("red, at `{step}`"),
                (false, None) if !journey_run.edited.is_empty() => "red: it changes tracked files".into(),
                (false, None) => format!("red: `{}` {}", journey_run.run.command, journey_run.run.result()),
            };
            claim("The journey".into(), "green".into(), self.journey.as_ref().map(colour));
        }
        for (index, (command, on_base)) in receipt.coverage.commands().iter().zip(&recorded.commands).enumerate() {
            let now = found.and_then(|found| found.commands.get(index)).map(OnBase::to_string);
            claim(format!("`{command}` without the change"), on_base.to_string(), now);
        }
        for test in &recorded.tests {
            let now = found.map(|found| {
                let same = found.tests.iter().find(|other| (&other.path, &other.name) == (&test.path, &test.name));
                same.map_or("is gone".into(), |same| same.on_base.to_string())
            });
            let name = test.name.as_ref().map(|name| format!("`{name}` in ")).unwrap_or_default();
            claim(format!("{name}`{}` without the change", test.path), test.on_base.to_string(), now);
        }
        claim(
            "Weakened checks".into(),
            recorded.weakenings.to_string(),
            found.map(|found| found.weakenings.to_string()),
        );
        if let Some(passes) = recorded.base_definition_passes {
            let word = |passes: bool| String::from(if passes { "green" } else { "red" });
            claim(
                "The gate as the base defines it".into(),
                word(passes),
                found.and_then(|it| it.base_definition_passes).map(word),
            );
        }
        for tally in &recorded.mutation {
            let score = |tally: &super::MutationScore| format!("{} caught, {} survived", tally.caught, tally.survived);
            let now = found.and_then(|found| found.mutation.iter().find(|other| other.tool == tally.tool));
            claim(format!("Mutation with {}", tally.tool), score(tally), now.map(score));
        }
        claims
    }
}
