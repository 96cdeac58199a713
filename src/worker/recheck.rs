//! Runs a receipt's checks again, trusting no stored record.

use agent_build_analysis::proof::{Receipt, Recheck, Results};
use agent_build_core::{Check, Extent, Green, TreeId};

use super::{CheckRunner, Fault};

impl CheckRunner<'_> {
    /// The runner's gate must be the receipt's.
    pub async fn recheck(mut self, receipt: &Receipt, tree: &TreeId, mutates: bool) -> Result<Recheck, Fault> {
        self.baseline = Some(self.witness_base().await?);
        let evidence = self
            .check_tree(tree, &[receipt.coverage.commands(), receipt.checks.clone()].concat(), Extent::Whole)
            .await?;
        let gate = self.gate_record(&evidence).await?;
        if !gate.passed {
            return Ok(Recheck { gate, journey: None, results: None });
        }
        let coverage = receipt.coverage.clone();
        let journey_run = Check::Journey { tree: tree.clone(), steps: coverage.steps.clone(), is_whole: true };
        let journey = if receipt.has_journey() { Some(self.check(&journey_run).await?) } else { None };
        let journey_ran = journey.as_ref().map(|journey| journey.record);
        let green =
            Green { gate: evidence, journey, coverage, is_agreed: false, is_amended: false, checks: Vec::new() };
        let examined = self.check(&Check::TestAudit(green)).await?.record;
        let mutation =
            if mutates && !receipt.results.mutation.is_empty() { Some(self.mutate(tree, &gate).await?) } else { None };
        let records = self.services.store.records([examined].into_iter().chain(journey_ran).collect()).await?;
        let results = records.test_audit(examined).map(|test_audit| Results::new(test_audit, mutation.as_ref()));
        Ok(Recheck { gate, journey: journey_ran.and_then(|record| records.journey_run(record)).cloned(), results })
    }
}
