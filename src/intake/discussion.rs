//! The comments that agents are given: writers', and a reporter's once a writer has confirmed them.

use std::collections::HashMap;

use agent_build_analysis::spec;
use agent_build_analysis::spec::Verb;
use agent_build_core::{Comment, Stop};

use super::given_command::GivenCommand;
use super::{Intake, IntakeError};
use crate::github::{ApiError, CommentEvent, Issue, IssueComment, IssueState, User};
use crate::store::BuildRow;

/// The newest comments that fit are given to agents.
pub const MAX_COMMENT_BYTES: usize = 128 * 1024;

/// Asks GitHub once about each person.
pub struct Writers<'a> {
    issue: &'a Issue,
    row: HashMap<String, bool>,
}

impl<'a> Writers<'a> {
    pub fn of(issue: &'a Issue) -> Self {
        Self { issue, row: HashMap::new() }
    }

    /// The login, if it is that of a person with write access.
    pub async fn among(&mut self, user: Option<&User>) -> Result<Option<String>, ApiError> {
        let Some(User { login, .. }) = user.filter(|user| !user.is_bot()) else { return Ok(None) };
        let is_writer = match self.row.get(login) {
            Some(row) => *row,
            None => self.issue.repo.can_write(login).await?,
        };
        self.row.insert(login.clone(), is_writer);
        Ok(is_writer.then(|| login.clone()))
    }
}

pub async fn writers_comments(issue: &Issue, comments: &[IssueComment]) -> Result<Vec<Comment>, ApiError> {
    readable(issue, comments, |_| None).await
}

pub fn unheard(row: &BuildRow, mut comments: Vec<Comment>) -> Vec<Comment> {
    let heard = || row.request.comments.iter().chain(row.build.discussion());
    comments.retain(|new| !heard().any(|old| (&old.author, &old.body) == (&new.author, &new.body)));
    comments
}

/// `vouch` gives the writer who has confirmed someone else's comment.
async fn readable(
    issue: &Issue,
    comments: &[IssueComment],
    vouch: impl Fn(&IssueComment) -> Option<String>,
) -> Result<Vec<Comment>, ApiError> {
    let (mut writers, mut kept, mut bytes) = (Writers::of(issue), Vec::new(), 0);
    for comment in comments.iter().rev() {
        let (Some(user), Some(body)) = (&comment.user, comment.body.as_deref().and_then(words)) else { continue };
        let confirmed_by = match writers.among(Some(user)).await? {
            Some(_) => None,
            None if vouch(comment).is_none() => continue,
            None => vouch(comment),
        };
        bytes += body.len();
        if bytes > MAX_COMMENT_BYTES {
            break;
        }
        kept.push(Comment { author: user.login.clone(), body, confirmed_by });
    }
    kept.reverse();
    Ok(kept)
}

/// What a comment says about the work, without the command in it.
pub fn words(body: &str) -> Option<String> {
    // With a person's token in the App's place, our own comments are a writer's.
    if agent_build_report::is_marked(body) {
        return None;
    }
    let text = match spec::command(body) {
        None => spec::visible(body),
        Some(Ok(command)) if matches!(command.verb, Verb::Build | Verb::Plan | Verb::Retry | Verb::Fix) => command.text,
        Some(Ok(_)) => return None,
        // Whoever mends a typo repeats the command, and not the answer above it.
        Some(Err(_)) => {
            let is_command = |line: &&str| spec::command(line).is_some();
            spec::visible(body).lines().filter(|line| !is_command(line)).collect::<Vec<_>>().join("\n")
        }
    };
    Some(text).filter(|text| !text.trim().is_empty())
}

/// The places of our own comments of these kinds.
async fn ours(intake: &Intake, comments: &[IssueComment], kinds: &[&str]) -> Result<Vec<usize>, ApiError> {
    let mut places = Vec::new();
    for (place, comment) in comments.iter().enumerate() {
        let is_marked = |body: &String| kinds.iter().any(|kind| agent_build_report::has_marker(body, kind));
        if comment.body.as_ref().is_some_and(is_marked) && intake.app.is_us(comment.user.as_ref()).await? {
            places.push(place);
        }
    }
    Ok(places)
}

/// Whether a plain comment can be an answer: it says something, after our questions, on an open issue.
pub async fn is_an_answer(intake: &Intake, issue: &Issue, comment_event: &CommentEvent) -> Result<bool, ApiError> {
    let mut later = issue.comments().await?;
    later.retain(|comment| comment.id > comment_event.id);
    Ok(words(&comment_event.body).is_some()
        && ours(intake, &later, &["stop"]).await?.is_empty()
        && issue.state().await?.is_open())
}

/// What was said before the order and has not reached the build, and the order's own words.
pub async fn guidance(
    intake: &Intake,
    given: &GivenCommand<'_>,
    row: &BuildRow,
    state: &IssueState,
) -> Result<Vec<Comment>, IntakeError> {
    let GivenCommand { conversation, comment_event, .. } = given;
    let mut comments = conversation.comments().await?;
    comments.retain(|comment| comment.id < comment_event.id);
    let stops = ours(intake, &comments, &["stop", "answer"]).await?;
    // Once there is a pull request, older talk is about other triggers.
    let since = row.build.pull().map_or(0, |_| stops.last().map_or(comments.len(), |place| place + 1));
    // Only our questions tell a writer that a command confirms the reporter's answers.
    let confirms = has_asked(row) && !given.is_plain;
    let first_stop =
        if confirms { stops.first().and_then(|place| comments.get(*place)).map(|stop| stop.id) } else { None };
    let login = |user: &Option<User>| user.as_ref().filter(|user| !user.is_bot()).map(|user| user.login.clone());
    // Only what the writer could have read counts. Times are whole seconds, so an edit in the same one does not.
    let vouch = |comment: &IssueComment| {
        let is_as_read = !comment.is_edited() || comment.updated_at < comment_event.at;
        let is_reporters = login(&state.user).is_some() && login(&comment.user) == login(&state.user);
        (first_stop.is_some_and(|stop| stop < comment.id) && is_reporters && is_as_read)
            .then(|| comment_event.author.login.clone())
    };
    let mut guidance = unheard(row, readable(conversation, &comments[since..], vouch).await?);
    let own = |body| Comment { author: comment_event.author.login.clone(), body, confirmed_by: None };
    guidance.extend(words(&comment_event.body).map(own));
    Ok(guidance)
}

pub(super) fn has_asked(row: &BuildRow) -> bool {
    matches!(row.build.stop(), Some(Stop::NeedsSpec { .. }))
}
