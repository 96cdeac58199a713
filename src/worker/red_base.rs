//! `pause_on_red_base`: whether the base is failing, by its own CI or by the gate.

use std::sync::Arc;

use agent_build_analysis::brief::Base;
use agent_build_core::{Build, Check, RedBase};
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use super::check_step::run_check;
use crate::checks::gate::baseline::has_lasting_baseline;
use crate::git::history;
use crate::step_error::StepError;
use crate::store::now;

/// A commit whose checks have yet to end is as red as the one before it, this far back.
const COMMITS_ASKED: usize = 5;
/// How long its checks have to begin. It may have removed or renamed the one that was red.
const CHECKS_DUE_SECONDS: i64 = 1800;

/// How long a build waits with no news of its base. A gate that timed out, or was red on the network, may soon pass.
const PATIENCE_SECONDS: i64 = 24 * 3600;
const PATIENCE_WITH_CHANCE_SECONDS: i64 = 1800;

pub enum Health {
    Fit,
    Red(RedBase),
    Interrupted,
}

pub async fn look_at_base(
    runner: &BuildRunner<'_>,
    build: &Build,
    base: &Base,
    interrupt: &CancellationToken,
) -> Result<Health, StepError> {
    let is_minded = base.config.pause_on_red_base == Some(true) && runner.request.is_whole_issue();
    if !is_minded {
        return Ok(Health::Fit);
    }
    let Some(branch) = base.branch.clone() else { return Ok(Health::Fit) };
    if runner.host.may_start_on_red().await? {
        return Ok(Health::Fit);
    }
    let commits = history::lineage(runner.mirror().await?, &base.commit, COMMITS_ASKED).await?;
    let earlier = build.last_red_base().filter(|earlier| earlier.commits == commits);
    let checks_due = earlier.map_or(now() + CHECKS_DUE_SECONDS, |earlier| earlier.checks_due);
    let are_due = checks_due <= now();
    let (checks, mut commands) = (runner.host.failing_checks(&commits, are_due).await?, Vec::new());
    let mut until = if are_due { now() + PATIENCE_SECONDS } else { checks_due };
    if checks.is_empty() {
        // The baseline that follows finds this run's record, if it is green.
        let mut check_runner = runner.check_runner_on(Arc::new(base.clone())).await?;
        // All issues that wait for one base share its red run. A retry asks anew.
        check_runner.attempt = if build.earlier().is_empty() { "waiting".into() } else { runner.attempt_name(build) };
        match run_check(runner, &mut check_runner, build, &Check::Baseline, interrupt).await {
            Ok(Some(gate)) => {
                commands.extend(check_runner.gate_record(&gate).await?.failures().map(|run| run.command.clone()))
            }
            Ok(None) => return Ok(Health::Interrupted),
            // The baseline will say so, with all that it knows.
            Err(StepError::Stop(_) | StepError::BaseCannotRun { .. }) => {}
            Err(error) => return Err(error),
        }
        until = now()
            + if has_lasting_baseline(&check_runner).await? { PATIENCE_SECONDS } else { PATIENCE_WITH_CHANCE_SECONDS };
    }
    // The label may have come while the gate ran.
    if (checks.is_empty() && commands.is_empty()) || runner.host.may_start_on_red().await? {
        return Ok(Health::Fit);
    }
    runner.host.offer_fix_label().await?;
    Ok(Health::Red(RedBase {
        branch,
        commits,
        checks,
        commands,
        label: runner.services.settings.fix_label.clone(),
        checks_due,
        until,
    }))
}
