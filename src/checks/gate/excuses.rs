//! What the base excuses in a change's run: its own failures, and its own flakes.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::gate::{Allowance, Excuse, GateRecord, Run, is_flaky_in, results};
use agent_build_analysis::proof::weakened;
use agent_build_core::TreeId;

use crate::checks::{CheckRunner, Code};
use crate::sandbox::OnFailure;
use crate::step_error::StepError;

/// How often the base is run again, to see whether it has a flake that a change showed.
pub const BASE_SAMPLES: usize = 3;

/// The base's failures count only for a command whose tests are its last step, as `tree` defines it.
pub async fn allowance<'a>(
    runner: &'a CheckRunner<'_>,
    baseline: Option<&GateRecord>,
    tree: &TreeId,
) -> Result<Allowance<'a>, StepError> {
    let mut on_base = baseline.map(GateRecord::steady_failures).unwrap_or_default();
    if !on_base.is_empty() {
        let commands: Vec<_> = on_base.iter().map(|run| (run.dir.clone(), run.command.clone())).collect();
        let mut wanted = weakened::wanted_files(&commands);
        let folders: Vec<String> =
            wanted.iter().filter_map(|path| path.strip_suffix("package.json")).map(String::from).collect();
        wanted.extend(folders.iter().flat_map(|dir| weakened::MOCHA_SETTINGS.map(|name| format!("{dir}{name}"))));
        let files = runner.texts(tree, wanted).await?;
        on_base.retain(|run| weakened::ends_with_tests(run.dir.as_deref(), &results::thorough(&run.command), &files));
    }
    Ok(Allowance { known_failures: &runner.base.gate.known_failures, on_base })
}

/// Takes the excuse from each of `runs` that failed and then passed, unless the base flakes in the same way.
pub async fn refuse_new_flakes(
    runner: &CheckRunner<'_>,
    runs: &mut [Run],
    allowance: &Allowance<'_>,
) -> Result<(), StepError> {
    let earlier = runner.baseline.iter().flat_map(|baseline| baseline.runs.iter().chain(&baseline.reruns));
    let mut samples: Vec<Run> = earlier.cloned().collect();
    let mut taken = 0;
    for run in runs.iter_mut().filter(|run| run.excuse == Some(Excuse::Flaky)) {
        loop {
            let own: Vec<Run> = samples.iter().filter(|sample| sample.is_same_command(run)).cloned().collect();
            if is_flaky_in(&own, &allowance.new_failures(run)) {
                break;
            }
            if taken == BASE_SAMPLES {
                run.excuse = None;
                break;
            }
            samples.extend(sample_base(runner).await?);
            taken += 1;
        }
    }
    Ok(())
}

async fn sample_base(runner: &CheckRunner<'_>) -> Result<Vec<Run>, StepError> {
    let entries: &[GateEntry] = &runner.base.gate.entries;
    let commands = entries.iter().map(|entry| runner.gate_command(entry, OnFailure::KeepGoing)).collect();
    let (mut ran, _) = runner.run_clean(&runner.base.tree, commands, Code::Base, OnFailure::KeepGoing).await?;
    Ok(ran.take_runs_of(entries))
}
