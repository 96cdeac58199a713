//! Runs the tests that were red without the change each by itself, since one may have brought the others down.

use agent_build_analysis::config::GateEntry;
use agent_build_analysis::environment::{ScriptStep, steps};
use agent_build_analysis::gate::results::CaseIndex;
use agent_build_analysis::gate::{Exit, Run, results};
use agent_build_analysis::proof::{ChangedTest, OnBase};

use super::GreenChange;
use crate::git::environment_files;
use crate::step_error::StepError;

/// Each costs a start of the runner.
const MAX_TESTS: usize = 25;
/// Each may cost the whole time that a command is given.
const MAX_AFTER_HANG: usize = 4;

/// `runs` are the gate's on the base's code with the change's tests. A test that passes alone there is green.
pub async fn take_out(change: &GreenChange<'_>, runs: &[Run], tests: &mut [ChangedTest]) -> Result<(), StepError> {
    let (runner, tree) = (change.runner, &change.crossed.tree);
    let has_hung = runs.iter().any(|run| run.exit == Exit::TimedOut);
    let is_doubtful =
        |test: &&mut ChangedTest| matches!(test.on_base, OnBase::Fails | OnBase::TimesOut) && test.name.is_some();
    let mut red: Vec<&mut ChangedTest> = tests.iter_mut().filter(is_doubtful).collect();
    if red.len() < 2 {
        return Ok(());
    }
    let unchecked = red.split_off(red.len().min(if has_hung { MAX_AFTER_HANG } else { MAX_TESTS }));
    let files = environment_files(&runner.mirror, tree).await?;
    let (mut builds, mut alone) = (Vec::new(), Vec::new());
    let mut red: Vec<Option<&mut ChangedTest>> = red.into_iter().map(Some).collect();
    for run in &change.gate.runs {
        let (index, steps) =
            (CaseIndex::new(std::slice::from_ref(run)), steps(&run.command, run.dir.as_deref(), &files));
        builds.extend(steps.iter().filter(|step| step.only_builds).map(|step| entry(step, step.run.clone())));
        for slot in &mut red {
            let Some(ChangedTest { path, name: Some(name), .. }) = slot.as_deref() else { continue };
            let command = steps.iter().find_map(|step| Some(entry(step, results::only_test(&step.run, name)?)));
            if let Some(command) = command
                && !index.verdicts(path, name).is_empty()
            {
                alone.extend(slot.take().map(|test| (test, command)));
            }
        }
    }
    // A hang ends its sandbox, so each test then needs one of its own.
    for batch in alone.chunks_mut(if has_hung { 1 } else { MAX_TESTS }) {
        let entries: Vec<GateEntry> = builds.iter().chain(batch.iter().map(|(_, entry)| entry)).cloned().collect();
        let (_, runs) = runner.run_all(tree, &entries, Some(&change.gate)).await?;
        for ((test, _), run) in batch.iter_mut().zip(runs.chunks(1).skip(builds.len())) {
            test.on_base =
                OnBase::alone(run, &test.path, test.name.as_deref().unwrap_or_default()).unwrap_or(test.on_base);
        }
    }
    // Where some were seen to fall with a neighbour, so may the rest.
    if alone.iter().any(|(test, _)| test.on_base == OnBase::Passes) {
        unchecked.into_iter().for_each(|test| test.on_base = OnBase::Unknown);
    }
    Ok(())
}

fn entry(step: &ScriptStep, run: String) -> GateEntry {
    GateEntry { dir: step.dir.clone(), ..run.into() }
}
