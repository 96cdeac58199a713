//! Keeps what people ask of one issue in the order in which they asked.
//!
//! A delivery that has to be tried again holds back the later ones. One that GitHub sends late cannot do that, so
//! whatever would start work first looks for a later `cancel`.

use agent_build_analysis::spec;
use agent_build_analysis::spec::{Command, Verb};

use super::discussion::Writers;
use super::{Intake, IntakeError};
use crate::github::{ApiError, Event, EventKind, Issue, IssueComment, User};

/// `Busy` while an earlier label or comment on the same issue is unfinished.
pub async fn wait_for_turn(intake: &Intake, guid: &str, event: &Event) -> Result<(), IntakeError> {
    if !is_request(event) {
        return Ok(());
    }
    let place = |event: &Event| (event.issue.repository_id, event.issue.number);
    let mut earlier: Vec<Event> = intake.store.deliveries().unfinished_events_before(guid).await?;
    earlier.retain(|other| place(other) == place(event) && is_request(other));
    for other in &earlier {
        // The refusal of a stranger may wait long for spare room, and must not keep a writer from cancelling.
        let stranger = asker(other).filter(|user| asker(event).is_none_or(|own| own.login != user.login));
        match stranger {
            Some(user) if !intake.app.issue(&event.issue).await.repo.can_write(&user.login).await? => {}
            _ => return Err(IntakeError::Busy),
        }
    }
    Ok(())
}

/// The other events only make us look at how things are now, so their order is of no account.
fn is_request(event: &Event) -> bool {
    match &event.kind {
        EventKind::Labelled { .. } | EventKind::Found | EventKind::Chosen { .. } => true,
        // A question or a typo changes nothing, and its reply may be what cannot be posted.
        EventKind::Commented(comment_event) => !matches!(
            spec::command(&comment_event.body),
            Some(Ok(Command { verb: Verb::Status | Verb::Help, .. }) | Err(_))
        ),
        _ => false,
    }
}

fn asker(event: &Event) -> Option<&User> {
    match &event.kind {
        EventKind::Commented(comment_event) => Some(&comment_event.author),
        _ => event.sender.as_ref(),
    }
}

/// Whether one of the `comments` that came later is a writer's `cancel`.
pub(super) async fn is_called_off(
    issue: &Issue,
    comments: &[IssueComment],
    is_later: impl Fn(&IssueComment) -> bool,
) -> Result<bool, ApiError> {
    let mut writers = Writers::of(issue);
    for comment in comments {
        if is_later(comment)
            && matches!(comment.body.as_deref().and_then(spec::command), Some(Ok(Command { verb: Verb::Cancel, .. })))
            && !comment.is_edited()
            && writers.among(comment.user.as_ref()).await?.is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}
