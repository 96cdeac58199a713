//! The comments that agents are given: writers', and a reporter's once a writer has confirmed them.

use std::collections::HashMap;

use super::commands::Order;
use super::{Intake, Unfinished};
use crate::build::Comment;
use crate::github::{ApiError, Issue, IssueComment, IssueState, User};
use crate::spec::{self, Verb};

/// The newest comments that fit are given to agents.
pub const MAX_COMMENT_BYTES: usize = 128 * 1024;

/// Asks GitHub once about each person.
pub struct Writers<'a> {
    issue: &'a Issue,
    known: HashMap<String, bool>,
}

impl<'a> Writers<'a> {
    pub fn of(issue: &'a Issue) -> Self {
        Self { issue, known: HashMap::new() }
    }

    /// The login, if it is that of a person with write access.
    pub async fn among(&mut self, user: Option<&User>) -> Result<Option<String>, ApiError> {
        let Some(User { login, .. }) = user.filter(|user| !user.is_bot()) else { return Ok(None) };
        let is_writer = match self.known.get(login) {
            Some(known) => *known,
            None => self.issue.can_write(login).await?,
        };
        self.known.insert(login.clone(), is_writer);
        Ok(is_writer.then(|| login.clone()))
    }
}

pub async fn writers_comments(issue: &Issue) -> Result<Vec<Comment>, ApiError> {
    readable(issue, &issue.comments().await?, |_| None).await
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
    let text = match spec::command(body) {
        None => spec::visible(body),
        Some(Ok(command)) if matches!(command.verb, Verb::Build | Verb::Retry | Verb::Fix) => command.text,
        Some(_) => return None,
    };
    Some(text).filter(|text| !text.trim().is_empty())
}

impl Intake {
    /// What was said between our last stop and the order, and the order's own words.
    pub(super) async fn guidance(&self, order: &Order<'_>, state: &IssueState) -> Result<Vec<Comment>, Unfinished> {
        let Order { conversation, said, .. } = order;
        let mut comments = conversation.comments().await?;
        comments.retain(|comment| comment.id < said.id);
        let mut since = comments.len();
        for (index, comment) in comments.iter().enumerate().rev() {
            let is_stop = |body: &String| ["stop", "answer"].iter().any(|kind| crate::report::has_marker(body, kind));
            if comment.body.as_ref().is_some_and(is_stop) && self.app.is_us(comment.user.as_ref()).await? {
                since = index + 1;
                break;
            }
        }
        let login = |user: &Option<User>| user.as_ref().filter(|user| !user.is_bot()).map(|user| user.login.clone());
        // Only what the writer could have read counts. Times are whole seconds, so an edit in the same one does not.
        let vouch = |comment: &IssueComment| {
            let is_as_read = comment.updated_at == comment.created_at || comment.updated_at < said.at;
            let is_reporters = login(&state.user).is_some() && login(&comment.user) == login(&state.user);
            (!order.is_plain && is_reporters && is_as_read).then(|| said.author.login.clone())
        };
        let mut guidance = readable(conversation, &comments[since..], vouch).await?;
        let own = |body| Comment { author: said.author.login.clone(), body, confirmed_by: None };
        guidance.extend(words(&said.body).map(own));
        Ok(guidance)
    }
}
