//! The journey, on a clean copy with the application started.

use agent_build_analysis::config::Journey;
use agent_build_analysis::gate::{Allowance, Exit, Phase, Run, is_flaky_in, results};
use agent_build_analysis::proof::{JourneyRun, Record, StepResult};
use agent_build_core::TreeId;
use anyhow::anyhow;

use super::gate::excuses::BASE_SAMPLES;
use super::runner::Ran;
use super::runner::commands::Scene;
use super::{CheckRunner, Code, Made};
use crate::sandbox::{OnFailure, Space};
use crate::step_error::StepError;

const STEP_VARIABLE: &str = "JOURNEY_STEP";

/// A failure is tried once more, and never for the failed tests alone: a step may pass alone and not in its place.
pub async fn check(runner: &CheckRunner<'_>, tree: &TreeId, steps: &[String], is_whole: bool) -> Made {
    let journey = runner.base.gate.journey.as_ref().ok_or_else(|| anyhow!("there is no journey"))?;
    let (mut journey_run, mut is_reusable) = try_journey(runner, journey, tree, steps, is_whole).await?;
    let has_run =
        journey_run.run.phase == Phase::Gate && matches!(journey_run.run.exit, Exit::Code(1..=125) | Exit::TimedOut);
    if !journey_run.passed() && has_run && journey_run.missing().is_empty() {
        let second = try_journey(runner, journey, tree, steps, is_whole).await?;
        if second.0.passed() {
            // Where the flake is new, the same tree must not get another chance.
            (journey_run, is_reusable) =
                if flakes_on_base(runner, journey, &journey_run.run).await? { second } else { (journey_run, true) };
            journey_run.is_flaky = true;
        }
    }
    if is_whole && has_run && !journey_run.passed() && journey.step.is_some() {
        // The output does not say where it failed, so each step is asked.
        for step in journey_run.steps.iter_mut().filter(|step| step.result == StepResult::Unnamed) {
            if !try_journey(runner, journey, tree, std::slice::from_ref(&step.name), false).await?.0.passed() {
                step.result = StepResult::Failed;
            }
        }
    }
    Ok((Record::Journey(journey_run), is_reusable))
}

async fn flakes_on_base(runner: &CheckRunner<'_>, journey: &Journey, failed: &Run) -> Result<bool, StepError> {
    let failures = Allowance::known(&runner.base.gate.known_failures).new_failures(failed);
    let mut samples: Vec<Run> = runner.baseline.iter().filter_map(|baseline| baseline.journey.clone()).collect();
    for _ in 0..BASE_SAMPLES {
        samples.push(run_journey(runner, journey, &runner.base.tree, None, Code::Base).await?.0);
        if is_flaky_in(&samples, &failures) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Also returns whether the result may be reused.
pub async fn try_journey(
    runner: &CheckRunner<'_>,
    journey: &Journey,
    tree: &TreeId,
    steps: &[String],
    is_whole: bool,
) -> Result<(JourneyRun, bool), StepError> {
    let only = if is_whole { None } else { steps.first() };
    let (run, ran, space) = run_journey(runner, journey, tree, only, Code::Agents).await?;
    let on_base = runner.baseline.as_ref().and_then(|baseline| baseline.journey.as_ref());
    let on_base = if is_whole || journey.step.is_none() { on_base.map(|run| &run.tests) } else { None };
    let as_on_base = |path: &String| runner.baseline.as_ref().is_some_and(|base| base.excuses_journeys_edit(path));
    let (rewritten, edited) = runner.work_tree(&space).survey(tree).await?.edited.into_keys().partition(as_on_base);
    Ok((JourneyRun { edited, rewritten, ..JourneyRun::new(run, steps, is_whole, on_base) }, ran.is_reusable()))
}

/// The first run is the journey's, or that of what kept it from starting.
pub async fn run_journey(
    runner: &CheckRunner<'_>,
    journey: &Journey,
    tree: &TreeId,
    step: Option<&String>,
    code: Code,
) -> Result<(Run, Ran, Space), StepError> {
    let mut entry = journey.entry(step.is_none());
    let command = runner.command(&entry, results::verbose(&entry.run));
    let env = step.map(|step| (STEP_VARIABLE.into(), step.clone())).into_iter().collect();
    let scene = Scene { code, app: journey.app(), env };
    let (mut ran, space) = runner.run_clean(tree, vec![command], scene, OnFailure::Stop).await?;
    if let Some(step) = step.and_then(|step| shlex::try_quote(step).ok()) {
        entry.run = format!("export {STEP_VARIABLE}={step}; {}", entry.run);
    }
    let allowance = Allowance::known(&runner.base.gate.known_failures);
    let own = ran.take_runs_of(&[entry]).into_iter().map(|run| Run { excuse: allowance.excuse(&run), ..run });
    ran.runs.extend(own);
    Ok((ran.runs.last().cloned().ok_or_else(|| anyhow!("nothing ran"))?, ran, space))
}
