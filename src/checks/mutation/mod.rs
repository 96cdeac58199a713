//! Tries wrong versions of the changed lines on clean copies, which it changes in place.

mod custom;
mod own;
mod test_copy;

use agent_build_analysis::config::Mutation;
use agent_build_analysis::gate::GateRecord;
use agent_build_analysis::proof::mutation::{
    Completeness, CustomJob, Edit, MutationRecord, SecretPlaces, ToolRun, Written, is_mutable,
};
use agent_build_analysis::proof::{Record, untested};
use agent_build_core::Evidence;

use super::{CheckRunner, Made, reading};
use crate::git::hunks;
use crate::step_error::StepError;

pub async fn check(runner: &CheckRunner<'_>, gate: &Evidence) -> Made {
    let record = mutate(runner, &runner.gate_record(gate).await?).await?;
    let is_reusable = record.is_reusable();
    Ok((Record::Mutation(record), is_reusable))
}

/// `gate` is a green record. Tests or a tool that cannot be run are a result, not a fault.
pub async fn mutate(runner: &CheckRunner<'_>, gate: &GateRecord) -> Result<MutationRecord, StepError> {
    let setting = runner.base.config.mutation.clone().unwrap_or_default();
    let written = written_code(runner, gate, &setting).await?;
    let secrets = SecretPlaces::new(&written, |text| runner.services.redact(text) != text);
    let changed = reading::mutants(runner, written).await?;
    let longest = runner.sandbox.settings.command_timeout.0;
    let mut run = match &setting {
        _ if changed.sources.is_empty() && changed.left_out.is_empty() => None,
        Mutation::Custom { command, report, .. } => {
            let job = CustomJob::new(command, report, changed);
            Some(custom::run(runner, &gate.tree, &job, setting.limit(longest)).await?)
        }
        _ => Some(Box::pin(own::run(runner, gate, &changed, &setting)).await?),
    };
    if let Some(run) = &mut run {
        run.survivors.iter_mut().for_each(|survivor| secrets.hide_in(survivor));
        redact(runner, run);
    }
    Ok(MutationRecord { tree: gate.tree.clone(), runs: run.into_iter().collect() })
}

async fn written_code(runner: &CheckRunner<'_>, gate: &GateRecord, setting: &Mutation) -> anyhow::Result<Vec<Written>> {
    if *setting == Mutation::Off {
        return Ok(Vec::new());
    }
    let mut written = hunks::written(&runner.mirror, &runner.base.tree, &gate.tree, is_mutable).await?;
    if written.iter().any(|file| !untested::is_aside(&file.path)) {
        written.retain(|file| !untested::is_aside(&file.path));
    }
    Ok(written)
}

fn redact(runner: &CheckRunner<'_>, run: &mut ToolRun) {
    let mut texts = Vec::new();
    if let Completeness::Failed { output } = &mut run.extent {
        texts.push(output);
    }
    for survivor in &mut run.survivors {
        texts.push(&mut survivor.change);
        texts.extend(survivor.edit.iter_mut().flat_map(|Edit { before, after }| [before, after]));
    }
    texts.into_iter().for_each(|text| *text = runner.services.redact(text));
}
