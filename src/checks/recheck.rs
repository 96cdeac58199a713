//! Runs a receipt's checks again, trusting no stored record.

use agent_build_analysis::gate::GateRecord;
use agent_build_analysis::proof::{AuditResults, Receipt, Recheck};
use agent_build_core::{Check, Extent, Green, TreeId};

use super::{CheckRunner, mutation, settle};
use crate::checks;
use crate::step_error::StepError;

/// The runner's gate must be the receipt's.
pub async fn recheck(
    mut runner: CheckRunner<'_>,
    receipt: &Receipt,
    tree: &TreeId,
    mutates: bool,
) -> Result<Recheck, StepError> {
    runner.baseline = Some(witness_base(&mut runner).await?);
    let tests = [receipt.coverage.commands(), receipt.checks.clone()].concat();
    let evidence = checks::run(&mut runner, &Check::Gate { tree: tree.clone(), tests, extent: Extent::Whole }).await?;
    let gate = runner.gate_record(&evidence).await?;
    if !gate.passed {
        return Ok(Recheck { gate, journey: None, results: None });
    }
    let coverage = receipt.coverage.clone();
    let journey_run = Check::Journey { tree: tree.clone(), steps: coverage.steps.clone(), is_whole: true };
    let journey = if receipt.has_journey() { Some(checks::run(&mut runner, &journey_run).await?) } else { None };
    let journey_ran = journey.as_ref().map(|journey| journey.record);
    let green = Green { gate: evidence, journey, coverage, is_agreed: false, is_amended: false, checks: Vec::new() };
    let examined = checks::run(&mut runner, &Check::TestAudit(green)).await?.record;
    let mutation = if mutates && !receipt.results.mutation.is_empty() {
        Some(mutation::mutate(&runner, &gate).await?)
    } else {
        None
    };
    let records = runner.services.store.records().get_all([examined].into_iter().chain(journey_ran).collect()).await?;
    let results = records.test_audit(examined).map(|test_audit| AuditResults::new(test_audit, mutation.as_ref()));
    Ok(Recheck { gate, journey: journey_ran.and_then(|record| records.journey_run(record)).cloned(), results })
}

/// The gate on the base, trusting no stored record.
pub async fn witness_base(runner: &mut CheckRunner<'_>) -> Result<GateRecord, StepError> {
    runner.witness.get_or_insert_with(|| uuid::Uuid::new_v4().to_string());
    let baseline = settle::settle(runner).await?;
    runner.gate_record(&baseline).await
}
