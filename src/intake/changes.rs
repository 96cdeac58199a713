//! What becomes of an issue under its build: it is withdrawn, edited, or freed of what held it up.

use agent_build_analysis::brief::IssueRef;
use agent_build_core::{Cancel, Input, RedBase, Trigger, WaitReason};

use super::{Intake, IntakeError};
use crate::github::{ApiError, Issue, IssueState};
use crate::store::{BuildRow, now};

/// Cancels the issue's build, unless it is still wanted after all.
pub async fn look_at_issue(intake: &Intake, at: &IssueRef) -> Result<(), IntakeError> {
    // Asked first, so that an admission which ends in between is seen as a build.
    let is_being_admitted = intake.is_being_admitted(at).await?;
    let mut row = match intake.store.lookup().active_build(&at.repository_key(), &at.number.to_string()).await? {
        Some(row) if row.build.ending().is_none() => row,
        None if is_being_admitted => return Err(IntakeError::Busy),
        _ => return Ok(()),
    };
    let issue = intake.app.issue(at).await;
    // When the trigger is changed, the label on GitHub may have been renamed with it, or not.
    let labels = [row.request.label(&intake.settings.label), &intake.settings.label];
    let cancel = match issue.state().await {
        // A follow-up is the pull request's business, unless the issue is closed while it runs.
        Ok(state)
            if !state.is_open()
                && (*row.build.trigger() == Trigger::Request || state.is_closed_since(row.roused_at)) =>
        {
            Cancel::IssueClosed
        }
        Ok(state) if row.request.is_held_by_label(&row.build) && !labels.iter().any(|it| state.has_label(it)) => {
            Cancel::LabelRemoved
        }
        Ok(state) => {
            note_edit(intake, &mut row, &state).await?;
            return look_at_obstacle(intake, &mut row, &issue, &state).await;
        }
        Err(loss @ ApiError::Lost(_)) => {
            tracing::error!(build = row.id.0, "the build is cancelled. {}", loss.explained());
            Cancel::AccessLost
        }
        Err(error) => return Err(error.into()),
    };
    intake.send(&mut row, Input::Cancel(cancel)).await
}

/// Nobody need act on a stopped build whose issue is closed or gone.
pub async fn look_at_stopped(intake: &Intake, at: &IssueRef) -> Result<(), IntakeError> {
    match intake.app.issue(at).await.state().await {
        Ok(state) if state.is_open() => Ok(()),
        Ok(_) | Err(ApiError::Lost(_)) => Ok(intake.store.lists().note_closed(at).await?),
        Err(error) => Err(error.into()),
    }
}

/// The builds of an issue that is open again can be retried again.
pub async fn look_at_closed(intake: &Intake, at: &IssueRef) -> Result<(), IntakeError> {
    if intake.store.lists().is_noted_closed(at).await? && intake.app.issue(at).await.state().await?.is_open() {
        intake.store.lists().note_open(at).await?;
    }
    Ok(())
}

pub async fn note_edit(intake: &Intake, row: &mut BuildRow, state: &IssueState) -> Result<(), IntakeError> {
    let is_same = row.request.has_text(&state.title, state.body.as_deref().unwrap_or_default());
    if is_same { Ok(()) } else { intake.send(row, Input::Edited).await }
}

async fn look_at_obstacle(
    intake: &Intake,
    row: &mut BuildRow,
    issue: &Issue,
    state: &IssueState,
) -> Result<(), IntakeError> {
    let has_changed = match row.build.obstacle() {
        Some(WaitReason::Issues(blockers)) => issue.open_blockers(&row.request).await? != *blockers,
        Some(WaitReason::RedBase(base)) => {
            state.has_label(&intake.settings.fix_label) || has_moved_on(intake, issue, base).await?
        }
        None => false,
    };
    if has_changed { intake.send(row, Input::LookAgain).await } else { Ok(()) }
}

async fn has_moved_on(intake: &Intake, issue: &Issue, base: &RedBase) -> Result<bool, ApiError> {
    match issue.repo.ci().head_of(&base.branch).await {
        Ok(head) if base.commits.first() == Some(&head) => {}
        // A branch that is gone may have been renamed.
        Ok(_) | Err(ApiError::Refused { .. }) => return Ok(true),
        Err(error) => return Err(error),
    }
    let failing = issue.repo.ci().failing_checks(&base.commits, base.checks_due <= now()).await?;
    Ok(!failing.iter().map(|name| intake.redactor.redact(name)).eq(base.checks.iter().cloned()))
}

/// Wakes the builds of a repository that wait for a base which an event `concerns`, if that has changed.
pub async fn release(intake: &Intake, at: &IssueRef, concerns: impl Fn(&RedBase) -> bool) -> Result<(), IntakeError> {
    let question = |base: &RedBase| (base.commits.clone(), base.checks.clone(), base.checks_due <= now());
    let mut asked: Option<(RedBase, bool)> = None;
    for mut row in intake.store.lookup().builds_on_red_base(&at.repository_key()).await? {
        let Some(WaitReason::RedBase(base)) = row.build.obstacle().cloned() else { continue };
        // Most wait for the very same thing.
        let has_changed = match asked.as_ref().filter(|(earlier, _)| question(earlier) == question(&base)) {
            Some((_, has_changed)) => *has_changed,
            None => concerns(&base) && has_moved_on(intake, &intake.app.issue(at).await, &base).await?,
        };
        asked = Some((base, has_changed));
        if has_changed {
            intake.send(&mut row, Input::LookAgain).await?;
        }
    }
    Ok(())
}

/// Wakes the builds that wait for this issue or pull request.
pub async fn unblock(intake: &Intake, closed: &IssueRef) -> Result<(), IntakeError> {
    let ending = format!("#{}", closed.number);
    for mut row in intake.store.lookup().resting_builds().await? {
        if matches!(row.build.obstacle(), Some(WaitReason::Issues(all)) if all.iter().any(|name| name.ends_with(&ending)))
        {
            intake.send(&mut row, Input::LookAgain).await?;
        }
    }
    Ok(())
}
