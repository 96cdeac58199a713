//! Which reviews of a pull request start a follow-up.

use agent_build_analysis::spec;
use agent_build_analysis::spec::{Command, Verb};
use agent_build_core::{Feedback, Input, Pull, Trigger};

use super::threads::threads_of;
use crate::github::{ApiError, Issue, PullReview};
use crate::intake::discussion::Writers;
use crate::intake::ordering::is_called_off;
use crate::intake::{Intake, IntakeError};
use crate::store::BuildRow;

pub async fn take_up_reviews(
    intake: &Intake,
    row: &mut BuildRow,
    issue: &Issue,
    number: u64,
) -> Result<(), IntakeError> {
    let (reviews, mut writers) = (issue.repo.pulls().reviews(number).await?, Writers::of(issue));
    let login = |review: &PullReview| review.user.as_ref().map(|user| user.login.clone());
    let is_remark = |review: &PullReview| {
        matches!(review.state.as_str(), "COMMENTED" | "APPROVED")
            && review.user.as_ref().is_some_and(|user| !user.is_bot())
    };
    let inline =
        if reviews.iter().any(is_remark) { issue.repo.pulls().review_comments(number).await? } else { Vec::new() };
    let has_inline_fix = |review: &PullReview| {
        let mut own = inline.iter().filter(|comment| comment.pull_request_review_id == Some(review.id));
        own.any(|comment| matches!(spec::command(&comment.body), Some(Ok(Command { verb: Verb::Fix, .. }))))
    };
    for (index, review) in reviews.iter().enumerate() {
        let (key, body) = (format!("review-{}", review.id), review.body.as_deref().unwrap_or_default());
        let is_withdrawn =
            reviews[index..].iter().any(|later| later.state == "APPROVED" && login(later) == login(review));
        let (text, is_command) = match (review.state.as_str(), spec::command(body)) {
            ("CHANGES_REQUESTED" | "COMMENTED" | "APPROVED", Some(Ok(Command { verb: Verb::Fix, text, .. }))) => {
                (text, true)
            }
            ("CHANGES_REQUESTED", _) => (spec::visible(body), false),
            ("COMMENTED" | "APPROVED", _) if has_inline_fix(review) => (spec::visible(body), true),
            _ => continue,
        };
        let is_due = |pull: &Pull| !pull.has_heard(&key) && (is_command || pull.takes_reviews());
        if (is_withdrawn && !is_command) || !row.build.pull().is_some_and(is_due) {
            continue;
        }
        if let Some(author) = writers.among(review.user.as_ref()).await?
            && !is_cancelled_since(&issue.repo.issue(number), review).await?
        {
            let threads = threads_of(review, &issue.repo.pulls().review_comments(number).await?, &mut writers).await?;
            intake
                .send(row, Input::FollowUp(Trigger::Feedback(Feedback { key, author, text, threads, is_command })))
                .await?;
        }
    }
    Ok(())
}

async fn is_cancelled_since(conversation: &Issue, review: &PullReview) -> Result<bool, ApiError> {
    let comments = conversation.comments().await?;
    is_called_off(conversation, &comments, |comment| review.submitted_at.is_some_and(|time| comment.created_at > time))
        .await
}
