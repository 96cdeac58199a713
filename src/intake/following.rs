//! Our open pull requests: their reviews, their checks, their end, and a base that moves under them.

mod checks;
mod reviews;
mod threads;

use agent_build_analysis::brief::RepoRef;
use agent_build_analysis::config::Update;
use agent_build_core::{Cancel, CommitId, Input, PullStatus, Trigger, UpdateCause};

use super::{Intake, IntakeError};
use crate::github::{AccessLoss, ApiError, PullRequest};
use crate::store::BuildRow;

/// Which of a repository's pull requests an event may concern.
pub(super) enum Concerning<'a> {
    All,
    Number(u64),
    Head(&'a CommitId),
    Base(&'a str),
}

impl Concerning<'_> {
    fn includes(&self, row: &BuildRow) -> bool {
        let (build, pull) = (&row.build, row.build.pull());
        match self {
            Self::All => pull.is_some(),
            Self::Number(number) => pull.is_some_and(|pull| pull.opened.number == *number),
            Self::Head(commit) => {
                let foreign = pull.and_then(|pull| pull.notices().foreign_head.as_ref());
                let ours = build.branch().pushed().map(|pushed| &pushed.head);
                [foreign, ours, build.branch().unpushed()].contains(&Some(commit))
            }
            Self::Base(branch) => {
                (pull.is_some() || row.is_delivering())
                    && row.base.as_ref().is_some_and(|base| base.branch.as_deref() == Some(branch))
            }
        }
    }
}

pub async fn follow(intake: &Intake, repository: &RepoRef, which: Concerning<'_>) -> Result<(), IntakeError> {
    let (mut concerned, others): (Vec<BuildRow>, Vec<BuildRow>) = intake
        .store
        .lookup()
        .followed_builds(&repository.key())
        .await?
        .into_iter()
        .partition(|one| which.includes(one));
    let is_updating = concerned.iter().chain(&others).any(|row| row.build.is_updating());
    let waits_its_turn = matches!(which, Concerning::Base(_));
    let is_in_flux = !matches!(which, Concerning::All) && concerned.iter().any(BuildRow::is_delivering);
    if is_in_flux || (is_updating && waits_its_turn && !concerned.is_empty()) {
        return Err(IntakeError::Busy);
    }
    // So that one pull request that is left in conflict does not take every turn.
    concerned.sort_by_key(|row| row.build.pull().map(|pull| pull.unasked_updates()));
    let (mut due, mut unfinished) = (Vec::new(), None);
    for (index, row) in concerned.iter_mut().enumerate().filter(|(_, row)| !row.is_delivering()) {
        if matches!(which, Concerning::All) {
            intake.app.installation(repository.installation).await.wait_to_sweep().await;
        }
        match look_at_pull(intake, row).await {
            Ok(Some(state)) if state.mergeable.is_none() => {
                unfinished = unfinished.or(waits_its_turn.then_some(IntakeError::NotYet));
            }
            Ok(Some(state)) => due.extend(wanted_update(intake, row, &state).await?.map(|trigger| (index, trigger))),
            Ok(None) => {}
            Err(error) => unfinished = Some(error),
        }
    }
    // A conflict costs model calls, so each move of the base pays for one; the next waits for the next move.
    let is_billed = |base| {
        concerned.iter().chain(&others).filter_map(|row| row.build.pull()).any(|pull| pull.was_updated_for(base))
    };
    let mut affordable = Vec::new();
    for (index, trigger) in &due {
        if !matches!(trigger, Trigger::Update { cause: UpdateCause::Conflict(base), .. } if is_billed(base)) {
            affordable.push((*index, trigger.clone()));
        }
    }
    let has_more = affordable.len() > 1;
    if let Some((index, trigger)) = affordable.into_iter().next()
        && !is_updating
        && unfinished.is_none()
    {
        intake.send(&mut concerned[index], Input::FollowUp(trigger)).await?;
        unfinished = (has_more && waits_its_turn).then_some(IntakeError::Busy);
    }
    unfinished.map_or(Ok(()), Err)
}

/// `None` when it is not open.
async fn look_at_pull(intake: &Intake, row: &mut BuildRow) -> Result<Option<PullRequest>, IntakeError> {
    let (Some(at), Some(pull), Some(pushed)) = (row.request.issue(), row.build.pull(), row.build.branch().pushed())
    else {
        return Ok(None);
    };
    let (issue, number, ours) = (intake.app.issue(at).await, pull.opened.number, pushed.head.clone());
    let state = match issue.repo.pulls().pull_request(number).await {
        Err(ApiError::Lost(AccessLoss::Uninstalled)) => {
            return intake.send(row, Input::Cancel(Cancel::PullClosed)).await.map(|()| None);
        }
        Err(ApiError::Lost(_)) => return Ok(None),
        state => state?,
    };
    if !state.is_open() {
        let is_at_our_head = state.head.sha == ours;
        let cancel = if state.merged { Cancel::PullMerged { is_at_our_head } } else { Cancel::PullClosed };
        return intake.send(row, Input::Cancel(cancel)).await.map(|()| None);
    }
    let state = if state.head.sha == ours { state } else { issue.repo.pulls().with_present_head(state).await? };
    reviews::take_up_reviews(intake, row, &issue, number).await?;
    let (head, conflicts) = (state.head.sha.clone(), state.mergeable.map(|is_clean| !is_clean));
    checks::look_at_checks(intake, row, &issue, PullStatus::new(ours, head, conflicts)).await?;
    Ok(Some(state))
}

async fn wanted_update(intake: &Intake, row: &BuildRow, state: &PullRequest) -> Result<Option<Trigger>, IntakeError> {
    let (Some(at), Some(base)) = (row.request.issue(), &row.base) else { return Ok(None) };
    let (conflicts, branch) = (state.mergeable == Some(false), &state.base.name);
    match base.config.update.unwrap_or_default() {
        Update::OnRequest => return Ok(None),
        Update::Conflict if !conflicts => return Ok(None),
        Update::Conflict | Update::Always => {}
    }
    let head = intake.app.issue(at).await.repo.ci().head_of(branch).await?;
    let key = format!("update-{head}");
    let is_due = (conflicts || head != base.commit)
        && row.build.pull().is_some_and(|pull| !(pull.has_heard(&key) || pull.waits_for_person()));
    Ok(is_due.then_some(Trigger::Update {
        key,
        cause: if conflicts { UpdateCause::Conflict(head) } else { UpdateCause::Moved },
    }))
}
