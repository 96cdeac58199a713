//! Issues, their comments and their labels.

use jiff::Timestamp;

use super::{Input, LONGEST_BODY, Outcome};
use crate::github::reply::Reply;
use crate::github::state::{CommentId, Role, State, ThreadKey};

const LONGEST_LABEL: usize = 50;

pub fn get(state: &mut State, input: &Input) -> Outcome {
    Ok(Reply::json(200, state.issue_json(input.thread(state, "issue_number")?)))
}

/// Pull requests are listed too, as on GitHub.
pub fn list(state: &mut State, input: &Input) -> Outcome {
    let (repo, wanted_state) = (input.repo(), input.query("state").unwrap_or("open"));
    let names: Vec<_> = input.query("labels").into_iter().flat_map(|names| names.split(',')).collect();
    let mut found: Vec<_> = (state.repo(repo).threads.iter())
        .filter(|(_, thread)| wanted_state == "all" || wanted_state == thread.state())
        .filter(|(_, thread)| names.iter().all(|name| thread.labels.iter().any(|label| label.is(name))))
        .map(|(&number, _)| ThreadKey { repo, number })
        .collect();
    if input.query("direction") != Some("asc") {
        found.reverse();
    }
    Ok(input.page(state, &found, |key| state.issue_json(*key)))
}

pub fn events(state: &mut State, input: &Input) -> Outcome {
    let key = input.thread(state, "issue_number")?;
    Ok(input.page(state, &state.thread(key).events, Clone::clone))
}

pub fn comments(state: &mut State, input: &Input) -> Outcome {
    let key = input.thread(state, "issue_number")?;
    let since = input.query("since").and_then(|since| since.parse().ok()).unwrap_or(Timestamp::MIN);
    let comments: Vec<_> = state.thread(key).comments.iter().filter(|comment| comment.updated_at >= since).collect();
    Ok(input.page(state, &comments, |comment| state.comment_json(key, comment)))
}

pub fn comment(state: &mut State, input: &Input) -> Outcome {
    let key = input.thread(state, "issue_number")?;
    check_unlocked(state, key)?;
    let (comment, notice) = state.add_comment(key, input.sender(), comment_body(input)?);
    state.outbox.push(notice);
    Ok(Reply::json(201, state.comment_json(key, &comment)))
}

pub fn edit_comment(state: &mut State, input: &Input) -> Outcome {
    let id = CommentId(input.number("comment_id")?);
    let (key, place) = state.find_comment(input.repo(), id).ok_or_else(Reply::not_found)?;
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

pub fn delete_comment(state: &mut State, input: &Input) -> Outcome {
    let id = CommentId(input.number("comment_id")?);
    let (key, place) = state.find_comment(input.repo(), id).ok_or_else(Reply::not_found)?;
    input.needs_to_own(state, &state.thread(key).comments[place].author.login)?;
    let comment = state.thread_mut(key).comments.remove(place);
    state.outbox.push(state.comment_notice(key, "deleted", input.sender(), &comment));
    if comment.author.login != input.sender() {
        state.violations.push(format!("the App deleted a comment by {}", comment.author.login));
    }
    Ok(Reply::bytes(204, "text/plain", ""))
}

fn check_unlocked(state: &State, key: ThreadKey) -> Result<(), Reply> {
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

pub fn add_labels(state: &mut State, input: &Input) -> Outcome {
    let key = input.thread(state, "issue_number")?;
    input.needs_role(state, Role::triages)?;
    let labels = input.body["labels"].as_array().into_iter().flatten();
    let names: Vec<_> = labels.filter_map(|label| label.as_str().or(label["name"].as_str())).collect();
    if names.is_empty() || names.iter().any(|name| name.trim().is_empty() || name.chars().count() > LONGEST_LABEL) {
        return Err(Reply::invalid("Label", "name", "invalid"));
    }
    for name in names {
        let notice = state.add_label(key, input.sender(), name);
        state.outbox.extend(notice);
    }
    Ok(Reply::json(200, state.labels_json(key)))
}

pub fn remove_label(state: &mut State, input: &Input) -> Outcome {
    let key = input.thread(state, "issue_number")?;
    input.needs_role(state, Role::triages)?;
    let notice = state.remove_label(key, input.sender(), input.text("name"));
    state.outbox.push(notice.ok_or_else(|| Reply::error(404, "Label does not exist"))?);
    Ok(Reply::json(200, state.labels_json(key)))
}
