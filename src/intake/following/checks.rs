//! Which checks of a pull request count, and the fix that red ones call for.

use agent_build_analysis::config::CheckNames;
use agent_build_analysis::spec;
use agent_build_core::{CHECK_PATIENCE_SECONDS, CommitId, Input, PullStatus, Trigger};
use jiff::{SignedDuration, Timestamp};

use crate::github::{ApiError, CheckState, Checks, CiCheck, Issue};
use crate::intake::{Intake, IntakeError};
use crate::store::BuildRow;

const MAX_EXPLAINED: usize = 5;

/// Gives the build `pull_status`, with what the checks of its head say.
pub async fn look_at_checks(
    intake: &Intake,
    row: &mut BuildRow,
    issue: &Issue,
    pull_status: PullStatus,
) -> Result<(), IntakeError> {
    let mut checks = match issue.repo.ci().checks(&pull_status.head.0).await {
        Err(refusal @ ApiError::Refused { .. }) => {
            tracing::warn!("the pull request's checks cannot be read. {}", refusal.explained());
            return intake.send(row, Input::Seen(pull_status)).await;
        }
        checks => checks?,
    };
    let ignored = row.base.as_ref().and_then(|base| base.config.ignore_checks.clone()).unwrap_or_default();
    let ignored_ids = ids(intake, checks.iter().filter(|check| ignored.has_any(check.names())));
    checks.retain(|check| !ignored.has_any(check.names()));

    let (inherited, red) = split_off_inherited(row, issue, checks.failed()).await?;
    let noted = row.build.pull().map(|pull| pull.notices().clone()).unwrap_or_default();
    let mut red_on_base_too = ids(intake, inherited);
    // One that runs again keeps its place, or each edit of the body that starts it would call for another.
    red_on_base_too.extend(noted.red_on_base_too.into_iter().filter(|id| is_undecided(&checks, id)));
    red_on_base_too.sort();
    red_on_base_too.dedup();

    let now = Timestamp::now();
    let is_running = checks.is_running_since(now - SignedDuration::from_secs(CHECK_PATIENCE_SECONDS));
    let needs_no_wait = |id: &String| ignored_ids.contains(id) || is_settled(&checks, &ignored, id);
    let commit = (pull_status.head == pull_status.ours && !is_running).then(|| pull_status.ours.clone());
    let pull_status = PullStatus {
        red: Some(ids(intake, red.iter().copied())),
        red_on_base_too,
        settled: noted.red.into_iter().filter(needs_no_wait).collect(),
        is_running,
        at: now.as_second(),
        ..pull_status
    };
    intake.send(row, Input::Seen(pull_status)).await?;
    match commit {
        Some(commit) if !red.is_empty() => ask_for_fix(intake, row, issue, commit, &red).await,
        _ => Ok(()),
    }
}

async fn ask_for_fix(
    intake: &Intake,
    row: &mut BuildRow,
    issue: &Issue,
    commit: CommitId,
    red: &[&CiCheck],
) -> Result<(), IntakeError> {
    let fix = |failures| Input::FollowUp(Trigger::RedChecks { commit: commit.clone(), failures });
    if !row.build.heeds(&fix(Vec::new())) {
        return Ok(());
    }
    let mut failures = Vec::new();
    for check in red.iter().take(MAX_EXPLAINED) {
        let mut failure = issue.repo.ci().explain(check).await?;
        failure.detail = spec::without_invisible(&intake.redactor.redact(&failure.detail));
        failures.push(failure);
    }
    intake.send(row, fix(failures)).await
}

fn ids<'a>(intake: &Intake, checks: impl IntoIterator<Item = &'a CiCheck>) -> Vec<String> {
    checks.into_iter().map(|check| intake.redactor.redact(&check.id)).collect()
}

fn is_undecided(checks: &Checks, id: &str) -> bool {
    checks.states_of(id).iter().any(|state| !state.is_decided())
}

/// Whether a check that was red needs no more waiting for.
fn is_settled(checks: &Checks, ignored: &CheckNames, id: &str) -> bool {
    let states = checks.states_of(id);
    let has_passed = !states.is_empty() && states.iter().all(|state| *state == CheckState::Passed);
    has_passed || states.contains(&CheckState::Failed) || ignored.has_any(CiCheck::names_in(id))
}

/// The checks that fail on the base too, and the others. The base's head decides, or while the check has no result
/// there, the commit that the work stands on.
async fn split_off_inherited<'a>(
    row: &BuildRow,
    issue: &Issue,
    failed: Vec<&'a CiCheck>,
) -> Result<(Vec<&'a CiCheck>, Vec<&'a CiCheck>), ApiError> {
    let mut on_base = Vec::new();
    if let Some(base) = row.base.as_ref()
        && !failed.is_empty()
    {
        for at in base.branch.iter().chain([&base.commit.0]) {
            on_base.push(issue.repo.ci().checks(at).await?);
        }
    }
    Ok(failed.into_iter().partition(|check| {
        let mut states = on_base.iter().map(|checks| checks.states_of(&check.id));
        let deciding = states.find(|states| states.iter().any(|state| state.is_decided()));
        // A job that fails only for one event, such as a nightly run, excuses nothing.
        deciding.is_some_and(|states| !states.contains(&CheckState::Passed))
    }))
}
