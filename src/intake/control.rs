//! What the operator asks of a build, from the command line or the dashboard.

use agent_build_core::money::Usd;
use agent_build_core::{BuildId, Cancel, Comment, Ending, Input, Options, Retry, Stop};

use super::MAX_COMMENT_BYTES;
use super::discussion::{unheard, writers_comments};
use crate::github::{ApiError, App};
use crate::store::{BuildRow, Store, StoreError};

const OPERATOR: &str = "operator";

/// All but the last are for the operator to read.
#[derive(Debug, thiserror::Error)]
pub enum ControlError {
    #[error("there is no build {0}")]
    Unknown(BuildId),
    #[error("it is not running")]
    NotRunning,
    #[error("it cannot be read")]
    Unreadable,
    #[error("it has not stopped")]
    NotStopped,
    #[error("it was started by `agent-build run`; run that again")]
    Local,
    #[error("it only picked an issue; comment `/agent-build next` to pick again")]
    Pick,
    #[error("its issue or its pull request is closed")]
    Closed,
    #[error("it has gone on since this page was loaded")]
    MovedOn,
    #[error("its issue has a newer build")]
    Superseded,
    #[error("the guidance is longer than {MAX_COMMENT_BYTES} bytes")]
    TooLong,
    #[error("its issue must be read first, and that failed. {}", without_promise(.0))]
    GitHub(#[from] ApiError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Nothing is stored of a request that fails, so nothing tries it again.
fn without_promise(error: &ApiError) -> String {
    match error {
        ApiError::Passing { .. } => format!("{} Ask again once GitHub answers.", error.diagnosis().problem),
        _ => error.explained(),
    }
}

pub async fn find(store: &Store, id: BuildId) -> Result<BuildRow, ControlError> {
    match store.lookup().build(id).await {
        Err(StoreError::Unreadable { .. }) => Err(ControlError::Unreadable),
        row => row?.ok_or(ControlError::Unknown(id)),
    }
}

/// Whether [`cancel`] would do anything.
pub fn may_cancel(row: &BuildRow) -> bool {
    let build = &row.build;
    build.ending().is_none()
        || (build.has_ended() && is_on_an_issue(row) && build.stop().is_some_and(Stop::is_a_question))
}

pub async fn cancel(store: &Store, id: BuildId) -> Result<(), ControlError> {
    match find(store, id).await {
        Ok(row) if may_cancel(&row) => send(store, id, Input::Cancel(Cancel::Interrupted)).await,
        Ok(_) => Err(ControlError::NotRunning),
        Err(ControlError::Unreadable) => {
            store.quarantine().cancel_build(id).await?.then_some(()).ok_or(ControlError::NotRunning)
        }
        Err(refusal) => Err(refusal),
    }
}

/// `budget` holds only up to `max_build_usd`.
pub async fn retry(
    store: &Store,
    app: &App,
    id: BuildId,
    guidance: &str,
    budget: Option<Usd>,
) -> Result<(), ControlError> {
    let row = find(store, id).await?;
    let at = why_no_retry(&row).map_or(row.request.issue().ok_or(ControlError::Local), Err)?;
    if guidance.len() > MAX_COMMENT_BYTES {
        return Err(ControlError::TooLong);
    }
    if store.lookup().successor(id).await?.is_some() {
        return Err(ControlError::Superseded);
    }
    let issue = app.issue(at).await;
    let state = issue.state().await?;
    if !state.is_open() {
        store.lists().note_closed(at).await?;
        return Err(ControlError::Closed);
    }
    // Once there is a pull request, talk on the issue is about other triggers.
    let said = if row.build.pull().is_none() {
        unheard(&row, writers_comments(&issue, &issue.comments().await?).await?)
    } else {
        Vec::new()
    };
    let comment = Comment { author: OPERATOR.into(), body: guidance.trim().into(), confirmed_by: None };
    let retry = Retry {
        key: retry_key(row.build.earlier().len()),
        guidance: said.into_iter().chain(Some(comment).filter(|comment| !comment.body.is_empty())).collect(),
        options: Options { budget, ..Options::default() },
    };
    send(store, id, Input::Retry(retry)).await?;
    let is_edited = !row.request.has_text(&state.title, state.body.as_deref().unwrap_or_default());
    if is_edited && row.build.pull().is_none() { send(store, id, Input::Edited).await } else { Ok(()) }
}

/// Two requests that cross get one key, so that only one counts.
fn retry_key(attempt: usize) -> String {
    format!("{OPERATOR}-{attempt}")
}

/// Whether the operator has retried the build after that attempt, and with this very guidance.
pub fn was_retried(row: &BuildRow, attempt: usize, guidance: &str) -> bool {
    let is_same = |comment: &Comment| comment.author == OPERATOR && comment.body == guidance.trim();
    row.build.has_retried(&retry_key(attempt))
        && (guidance.trim().is_empty() || row.build.discussion().iter().any(is_same))
}

fn is_on_an_issue(row: &BuildRow) -> bool {
    row.request.issue().is_some()
}

/// What can be told without asking GitHub.
pub fn why_no_retry(row: &BuildRow) -> Option<ControlError> {
    match row.build.ending() {
        None | Some(Ending::Approved(_)) => Some(ControlError::NotStopped),
        _ if !row.build.has_ended() => Some(ControlError::NotStopped),
        _ if !is_on_an_issue(row) => Some(ControlError::Local),
        _ if row.request.is_pick() => Some(ControlError::Pick),
        _ => (!row.build.may_go_on()).then_some(ControlError::Closed),
    }
}

async fn send(store: &Store, id: BuildId, input: Input) -> Result<(), ControlError> {
    if store.lookup().append_input(id, &input).await? { Ok(()) } else { Err(ControlError::Superseded) }
}
