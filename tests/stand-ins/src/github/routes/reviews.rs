//! Reading reviews, replying in their threads, and asking for one. The App submits none.

use serde_json::Value;

use super::{Input, LONGEST_BODY, Outcome};
use crate::github::reply::Reply;
use crate::github::reviews::{Review, ReviewState};
use crate::github::state::{CommentId, Role, State, ThreadKey};

const RESOURCE: &str = "PullRequestReviewComment";

pub fn list(state: &mut State, input: &Input) -> Outcome {
    let key = input.pull(state)?;
    Ok(input.page(state, &state.pull(key).reviews, |review| state.review_json(key, review)))
}

pub fn get(state: &mut State, input: &Input) -> Outcome {
    let (key, review) = find(state, input)?;
    Ok(Reply::json(200, state.review_json(key, review)))
}

pub fn comments_of_review(state: &mut State, input: &Input) -> Outcome {
    let (key, review) = find(state, input)?;
    Ok(input.page(state, &review.comments, |comment| state.short_review_comment_json(key, comment)))
}

pub fn comments(state: &mut State, input: &Input) -> Outcome {
    let key = input.pull(state)?;
    let mut comments: Vec<_> = state.review_comments(key).filter(|it| it.created_at >= input.since()).collect();
    if input.query("sort").is_some() && input.query("direction") == Some("desc") {
        comments.reverse();
    }
    Ok(input.page(state, &comments, |comment| state.review_comment_json(key, comment)))
}

pub fn reply(state: &mut State, input: &Input) -> Outcome {
    let (key, to) = (input.pull(state)?, CommentId(input.number("comment_id")?));
    state.review_comments(key).find(|comment| comment.id == to).ok_or_else(Reply::not_found)?;
    super::comments::check_unlocked(state, key)?;
    let body = input.limited(RESOURCE, "body", LONGEST_BODY)?.filter(|body| !body.trim().is_empty());
    let body = body.ok_or_else(|| Reply::invalid(RESOURCE, "body", "missing_field"))?;
    let mut review = state.new_review(key, input.sender(), ReviewState::Commented, "");
    let reply =
        state.new_reply(key, &review, to, body).ok_or_else(|| Reply::invalid(RESOURCE, "in_reply_to", "invalid"))?;
    review.comments.push(reply.clone());
    let notices = state.submit_review(key, &review);
    state.outbox.extend(notices);
    Ok(Reply::json(201, state.review_comment_json(key, &reply)))
}

/// One name that is refused refuses them all.
pub fn request(state: &mut State, input: &Input) -> Outcome {
    let key = input.pull(state)?;
    input.needs_role(state, Role::triages)?;
    let names = |field| input.body[field].as_array().into_iter().flatten().filter_map(Value::as_str);
    let repo = state.repo(key.repo);
    let person = |login| state.find_account(login).filter(|account| repo.role(account) != Role::None).cloned();
    let team = |slug| repo.teams.iter().find(|team| team.is(slug)).cloned();
    if names("reviewers").any(|login| login.eq_ignore_ascii_case(&state.thread(key).author.login)) {
        return Err(Reply::error(422, "Review cannot be requested from pull request author."));
    }
    let people: Option<Vec<_>> = names("reviewers").map(person).collect();
    let teams: Option<Vec<_>> = names("team_reviewers").map(team).collect();
    let refusal = || Reply::error(422, "Reviews may only be requested from collaborators.");
    let (people, teams) = people.zip(teams).ok_or_else(refusal)?;

    for account in people {
        if !state.pull(key).reviewers.contains(&account.login) {
            state.pull_mut(key).reviewers.push(account.login.clone());
            let notice = state.thread_notice(key, "review_requested", input.sender());
            state.outbox.push(notice.with("requested_reviewer", state.user_json(&account)));
        }
    }
    for team in teams {
        if !state.pull(key).teams.iter().any(|asked| asked.id == team.id) {
            state.pull_mut(key).teams.push(team.clone());
            let notice = state.thread_notice(key, "review_requested", input.sender());
            state.outbox.push(notice.with("requested_team", team.json()));
        }
    }
    Ok(Reply::json(201, state.pull_json(key)))
}

fn find<'a>(state: &'a State, input: &Input) -> Result<(ThreadKey, &'a Review), Reply> {
    let (key, id) = (input.pull(state)?, input.number("review_id")?);
    Ok((key, state.pull(key).reviews.iter().find(|review| review.id == id).ok_or_else(Reply::not_found)?))
}
