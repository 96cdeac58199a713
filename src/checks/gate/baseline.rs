//! The gate on the untouched base, and the faults there that no change could mend.

use std::collections::BTreeMap;

use agent_build_analysis::environment::cannot_run;
use agent_build_analysis::gate::{Allowance, Exit, GateRecord, Litter, Phase, Run};
use agent_build_analysis::proof::Record;
use agent_build_core::{Diagnosis, Evidence, Stop};

use super::passes::{PassOptions, Passes};
use super::{excuses, passes};
use crate::checks::journey::run_journey;
use crate::checks::{CheckRunner, Code, Made};
use crate::lock::Lock;
use crate::sandbox::OnFailure;
use crate::step_error::StepError;

const ATTACHMENT_REMEDY: &str = "Submodules must be public and on this repository's host, or else be fetched by `setup`. \
                                 For a local checkout, run `git submodule update --init` and `git lfs fetch` first.";
const NO_PASS_REMEDY: &str = "That is a broken environment more often than broken code: check `setup`, `env` and `services` \
                              in `.github/agent-build.yml`, with `agent-build shell`. If these tests are meant to be red, \
                              list them under `known_failures`; if the base does not compile, mend that first.";

pub async fn check_base(runner: &CheckRunner<'_>) -> Result<Evidence, StepError> {
    if runner.base.gate.entries.is_empty() {
        return Err(StepError::BaseCannotRun { cause: Stop::NoGate, failed_setup: None });
    }
    let (tree, bases) = (&runner.base.tree, runner.services.settings.data_dir.join("bases").join(&runner.repository));
    let _lock = Lock::acquire(&bases.join(format!("{}.lock", runner.key(tree, "baseline")))).await?;
    runner.recorded(tree, "baseline", run_baseline(runner)).await
}

pub async fn has_lasting_baseline(runner: &CheckRunner<'_>) -> Result<bool, StepError> {
    Ok(runner.find_record(&runner.key(&runner.base.tree, "baseline")).await?.is_some())
}

async fn run_baseline(runner: &CheckRunner<'_>) -> Made {
    let (tree, entries) = (&runner.base.tree, &runner.base.gate.entries);
    let allowance = Allowance::known(&runner.base.gate.known_failures);
    // Every command runs, so that one red test hides no missing tool.
    let terms = PassOptions { code: Code::Base, on_failure: OnFailure::KeepGoing, allowance: &allowance };
    let Passes { ran, reruns, mut litter, .. } = passes::run_gate(runner, tree, entries, &[], terms).await?;
    let left_out = left_out(runner, &ran.runs).await?;
    if !left_out.is_empty() {
        // A missing program would still be missing, since the tools are part of the key.
        let is_lasting = !ran.used_network && ran.runs.iter().all(|run| matches!(run.exit, Exit::Code(_)));
        return Ok((
            Record::Gate(Box::new(GateRecord { left_out, ..GateRecord::new(tree.clone(), ran.runs) })),
            is_lasting,
        ));
    }
    if let Some(diagnosis) = ran.runs.iter().find_map(broken_environment) {
        let failed_setup =
            ran.runs.iter().find(|run| run.phase == Phase::Setup && !run.passed()).map(|run| run.command.clone());
        return Err(StepError::BaseCannotRun { cause: Stop::Environment(diagnosis), failed_setup });
    }
    if let Some((failure, path)) =
        ran.runs.iter().find(|run| !run.passed()).zip(runner.base.submodules_and_lfs.missing.first())
    {
        let problem =
            format!("The gate is red on the base, and the submodule or Git LFS file `{path}` could not be fetched.");
        return Err(Diagnosis::new(problem, ATTACHMENT_REMEDY).with_output(&failure.output).into());
    }
    let fails_tests = |run: &&Run| {
        !run.passed() && run.tests.runner.is_some() && (run.tests.failed > 0 || !run.tests.problems.is_empty())
    };
    if let Some(run) = ran.runs.iter().find(fails_tests)
        && !runner.may_mend_base
        && ran.runs.iter().all(|run| run.tests.passed == 0 && !(run.tests.stopped_early && run.tests.failed > 0))
    {
        let problem = format!("No test passes on the untouched base: `{}` {}.", run.command, run.exit);
        let diagnosis = Diagnosis::new(problem, NO_PASS_REMEDY).with_output(run.account());
        return Err(StepError::BaseCannotRun { cause: Stop::Environment(diagnosis), failed_setup: None });
    }
    let (passed, mut is_reusable, mut hosts, mut journey) = (ran.passed(), ran.is_reusable(), ran.reached, None);
    hosts.extend(runner.provision.registries.iter().cloned());
    let mut journey_edited = BTreeMap::new();
    if let Some(own) = &runner.base.gate.journey {
        let (run, journey_ran, space) = run_journey(runner, own, tree, None, Code::Base).await?;
        // Where the gate is red too, the same fault may keep the application from starting.
        if let Some(diagnosis) = broken_environment(&run)
            && passed
        {
            return Err(Diagnosis {
                problem: format!("The journey cannot run: `{}` {} on the untouched base.", run.command, run.exit),
                ..diagnosis
            }
            .into());
        }
        let Litter { untracked, edited } = runner.work_tree(&space).survey(tree).await?;
        litter.extend(Litter { untracked, edited: BTreeMap::new() });
        journey_edited = edited;
        (is_reusable, journey) = (is_reusable && journey_ran.is_reusable(), Some(run));
        hosts.extend(journey_ran.reached);
    }
    let mut record = GateRecord {
        passed,
        litter,
        hosts,
        journey,
        journey_edited,
        reruns,
        toolchain: runner.provision.toolchain.clone(),
        ..GateRecord::new(tree.clone(), ran.runs)
    };
    let allowed = excuses::allowance(runner, Some(&record), tree).await?.on_base;
    record.inherited = allowed.iter().flat_map(|run| run.tests.failures()).map(ToString::to_string).collect();
    Ok((Record::Gate(Box::new(record)), is_reusable))
}

/// The runs of taken checks that no change could pass. Tests that fail by name beside others that pass block no change.
async fn left_out(runner: &CheckRunner<'_>, runs: &[Run]) -> Result<Vec<Run>, StepError> {
    let has_failed = |run: &&Run| runner.base.gate.may_leave_out(run) && !run.passed();
    let failed: Vec<Run> = runs.iter().filter(has_failed).cloned().collect();
    let record = GateRecord::new(runner.base.tree.clone(), failed);
    let allowed = excuses::allowance(runner, Some(&record), &runner.base.tree).await?.on_base;
    let is_allowed = |run: &Run| run.tests.passed > 0 && allowed.iter().any(|other| other.is_same_command(run));
    Ok(record.runs.into_iter().filter(|run| !is_allowed(run)).collect())
}

/// What is wrong, when a run on the untouched base failed for a reason that no change to the code can mend.
pub fn broken_environment(run: &Run) -> Option<Diagnosis> {
    let remedy = match run.exit {
        Exit::Code(0) => return None,
        Exit::Code(code) => cannot_run(Some(code), &run.output),
        Exit::OutOfMemory => Some("Raise the operator's `sandbox.memory_mb`.".into()),
        Exit::OutOfDisk => Some("Raise the operator's `sandbox.disk_mb`.".into()),
        Exit::TooManyProcesses => Some("Raise the operator's `sandbox.processes`.".into()),
        Exit::TimedOut if run.phase == Phase::Setup => {
            Some("Make it quicker, or raise the operator's `sandbox.command_timeout`.".into())
        }
        Exit::TimedOut => None,
    };
    let (what, remedy) = match (run.phase, remedy) {
        (Phase::Gate, remedy) => ("The gate command", remedy?),
        (Phase::Setup, remedy) => (
            "The set-up command",
            remedy.unwrap_or_else(|| {
                "Make it pass on a clean checkout, or set `setup` in `.github/agent-build.yml`.".into()
            }),
        ),
        (Phase::Service, remedy) => (
            "The service",
            remedy.unwrap_or_else(|| {
                "Make it start, as a user without privileges, and pass its `ready` check within a minute.".into()
            }),
        ),
    };
    let problem = format!("{what} `{}` {} on the untouched base.", run.command, run.exit);
    Some(Diagnosis::new(problem, remedy).with_output(&run.output))
}
