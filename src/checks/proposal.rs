//! Tries the environment that the `setup` agent proposes, and keeps one that holds.

use agent_build_analysis::brief::digest;
use agent_build_analysis::config::{REPOSITORY_CONFIG, RepoConfig};
use agent_build_analysis::environment::Sources;
use agent_build_analysis::gate::{Gate, GateRecord};
use agent_build_analysis::proof::{ProposalTrial, Record, untested};
use agent_build_core::{EnvironmentProposal, Evidence, Stop};

use super::CheckRunner;
use super::audit::notices_broken;
use super::gate::baseline::check_base;
use crate::git::environment_files;
use crate::step_error::StepError;

const MAX_BROKEN: usize = 2000;

fn key(runner: &CheckRunner<'_>, inputs: &str) -> String {
    digest(&("proposal", &runner.repository, inputs))
}

/// The gate of the proposal that held for these `inputs` before.
pub async fn kept(runner: &CheckRunner<'_>, inputs: &str) -> Result<Option<Gate>, StepError> {
    if inputs.is_empty() {
        return Ok(None);
    }
    let Some((_, Record::Proposal(trial))) = runner.services.store.records().find(&key(runner, inputs)).await? else {
        return Ok(None);
    };
    let mut gate = resolve(runner, &trial.proposal).await?.ok();
    gate.iter_mut().for_each(|gate| gate.environment.unrun_tests = Some(trial.unrun_tests.clone()));
    Ok(gate)
}

pub async fn check(runner: &mut CheckRunner<'_>, proposal: &EnvironmentProposal) -> Result<Evidence, StepError> {
    let (key, store) = (key(runner, &runner.base.gate.environment.inputs), &runner.services.store);
    let (unrun_tests, refusal) = match try_out(runner, proposal).await.map_err(StepError::for_people) {
        Ok(Ok(unrun_tests)) => (unrun_tests, None),
        Ok(Err(refusal)) => (Vec::new(), Some(refusal)),
        Err(StepError::Stop(Stop::Environment(why))) => {
            (Vec::new(), Some(format!("{}\n{}", why.problem, why.output.unwrap_or_default())))
        }
        Err(error) => return Err(error),
    };
    let passed = refusal.is_none();
    if passed {
        store.records().forget(&key).await?;
    }
    let refusal = refusal.map(|text| runner.services.redact(&text));
    let trial = Record::Proposal(ProposalTrial { proposal: proposal.clone(), refusal, unrun_tests });
    let record = store.records().add(passed.then_some(&key), &trial).await?;
    Ok(Evidence::new(runner.base.tree.clone(), record, passed))
}

async fn resolve(runner: &CheckRunner<'_>, proposal: &EnvironmentProposal) -> anyhow::Result<Result<Gate, String>> {
    let (base, files) = (&runner.base, environment_files(&runner.mirror, &runner.base.tree).await?);
    let of_plan = base.plan.as_ref().and_then(|plan| plan.check());
    let sources = Sources {
        config: &base.config,
        file: REPOSITORY_CONFIG,
        operators: &RepoConfig::default(),
        of_plan,
        files: &files,
    };
    Ok(sources.resolve_proposed(proposal))
}

/// The test files that were not seen to run, or else why it is refused.
async fn try_out(
    runner: &mut CheckRunner<'_>,
    proposal: &EnvironmentProposal,
) -> Result<Result<Vec<String>, String>, StepError> {
    match resolve(runner, proposal).await? {
        Ok(gate) => runner.adopt(gate).await?,
        Err(problem) => return Ok(Err(problem)),
    }
    let record = runner.gate_record(&check_base(runner).await?).await?;
    if let Some(refusal) = shortfall(&record) {
        return Ok(Err(refusal));
    }
    runner.baseline = Some(record.clone());
    let (sources, tests) = untested::sources_and_tests(&runner.mirror.paths(&runner.base.tree).await?);
    for (what, paths) in [("source", &sources), ("test", &tests)] {
        if !paths.is_empty() && !notices_broken(runner, &record, &paths[..paths.len().min(MAX_BROKEN)]).await? {
            return Ok(Err(format!("The gate stays green when every {what} file is broken, so it does not run them.")));
        }
    }
    if sources.is_empty() {
        return Ok(Err(
            "The repository has no source file that could be broken, to see whether the gate notices.".into()
        ));
    }
    Ok(Ok(untested::unrun(tests, &record)))
}

fn shortfall(record: &GateRecord) -> Option<String> {
    if let Some(run) = record.failures().find(|run| !record.inherits(run)) {
        return Some(format!("`{}` {} in a fresh copy of the base.\n{}", run.command, run.result(), run.account()));
    }
    record.runs.iter().all(|run| run.tests.passed == 0).then(|| {
        "No test was seen to pass. Have the runner print TAP, or write a JUnit XML file that the command names.".into()
    })
}
