//! Comments on issues and pull requests, and reactions to them.

use serde_json::{Value, json};

use super::{Input, LONGEST_BODY, Outcome};
use crate::github::comments::Reaction;
use crate::github::reply::Reply;
use crate::github::state::{CommentId, State, ThreadKey};

pub fn get(state: &mut State, input: &Input) -> Outcome {
    let (key, place) = find(state, input)?;
    Ok(Reply::json(200, state.comment_json(key, &state.thread(key).comments[place])))
}

/// `direction` counts only beside `sort`.
pub fn list_of_repo(state: &mut State, input: &Input) -> Outcome {
    let (repo, sort) = (input.repo(), input.query("sort"));
    let mut found: Vec<_> = (state.repo(repo).threads.iter())
        .flat_map(|(&number, thread)| thread.comments.iter().map(move |comment| (ThreadKey { repo, number }, comment)))
        .filter(|(_, comment)| comment.updated_at >= input.since())
        .collect();
    found.sort_by_key(|(_, comment)| ((sort == Some("updated")).then_some(comment.updated_at), comment.id.0));
    if sort.is_some() && input.query("direction") == Some("desc") {
        found.reverse();
    }
    Ok(input.page(state, &found, |(key, comment)| state.comment_json(*key, comment)))
}

pub fn list(state: &mut State, input: &Input) -> Outcome {
    let key = input.thread(state, "issue_number")?;
    let comments: Vec<_> =
        state.thread(key).comments.iter().filter(|comment| comment.updated_at >= input.since()).collect();
    Ok(input.page(state, &comments, |comment| state.comment_json(key, comment)))
}

pub fn create(state: &mut State, input: &Input) -> Outcome {
    let key = input.thread(state, "issue_number")?;
    check_unlocked(state, key)?;
    let (comment, notice) = state.add_comment(key, input.sender(), comment_body(input)?);
    state.outbox.push(notice);
    Ok(Reply::json(201, state.comment_json(key, &comment)))
}

pub fn edit(state: &mut State, input: &Input) -> Outcome {
    let (key, place) = find(state, input)?;
    input.needs_to_own(state, &state.thread(key).comments[place].author.login)?;
    check_unlocked(state, key)?;
    let (comment, notice) = state.edit_comment(key, place, input.sender(), comment_body(input)?);
    state.outbox.push(notice);
    // GitHub allows it, but only a forged marker would lead the App there.
    if comment.author.login != input.sender() {
        state.violations.push(format!("the App edited a comment by {}", comment.author.login));
    }
    Ok(Reply::json(200, state.comment_json(key, &comment)))
}

pub fn delete(state: &mut State, input: &Input) -> Outcome {
    let (key, place) = find(state, input)?;
    input.needs_to_own(state, &state.thread(key).comments[place].author.login)?;
    let comment = state.thread_mut(key).comments.remove(place);
    state.outbox.push(state.comment_notice(key, "deleted", input.sender(), &comment));
    if comment.author.login != input.sender() {
        state.violations.push(format!("the App deleted a comment by {}", comment.author.login));
    }
    Ok(Reply::bytes(204, "text/plain", ""))
}

pub fn check_unlocked(state: &State, key: ThreadKey) -> Result<(), Reply> {
    if state.thread(key).locked {
        return Err(Reply::error(403, "Unable to create comment because issue is locked."));
    }
    Ok(())
}

fn comment_body(input: &Input) -> Result<&str, Reply> {
    let body = input.limited("IssueComment", "body", LONGEST_BODY)?;
    body.filter(|body| !body.trim().is_empty())
        .ok_or_else(|| Reply::unprocessable("IssueComment", "body cannot be blank"))
}

pub fn react(state: &mut State, input: &Input) -> Outcome {
    let (key, place) = find(state, input)?;
    check_unlocked(state, key)?;
    let (reaction, is_new) =
        state.react(key, place, input.sender(), input.body["content"].as_str().unwrap_or_default());
    Ok(Reply::json(if is_new { 201 } else { 200 }, reaction_json(state, &reaction)))
}

pub fn reactions(state: &mut State, input: &Input) -> Outcome {
    let (key, place) = find(state, input)?;
    let reactions = state.thread(key).comments[place].reactions.iter();
    let found: Vec<_> =
        reactions.filter(|it| input.query("content").is_none_or(|wanted| wanted == it.content)).collect();
    Ok(input.page(state, &found, |reaction| reaction_json(state, reaction)))
}

fn reaction_json(state: &State, Reaction { id, author, content, created_at }: &Reaction) -> Value {
    json!({"id": id, "user": state.author_json(state.account(author)), "content": content, "created_at": created_at})
}

fn find(state: &State, input: &Input) -> Result<(ThreadKey, usize), Reply> {
    state.find_comment(input.repo(), CommentId(input.number("comment_id")?)).ok_or_else(Reply::not_found)
}
