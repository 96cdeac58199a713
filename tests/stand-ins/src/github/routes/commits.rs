//! Commits made through the API, and the rules for branches.

use serde_json::{Value, json};

use super::{Input, Outcome};
use crate::github::commits::{Commit, Identity, SIGNATURE};
use crate::github::reply::Reply;
use crate::github::state::{RepoKey, State, now};

pub fn rules(state: &mut State, input: &Input) -> Outcome {
    let repo = state.repo(input.repo());
    let signatures = repo.needs_signatures(input.text("branch")).then_some("required_signatures");
    let rules: Vec<_> = repo.rulesets.iter().map(|(rule, _)| rule.as_str()).chain(signatures).enumerate().collect();
    Ok(input.page(state, &rules, |(id, rule)| {
        json!({"type": rule, "ruleset_source_type": "Repository", "ruleset_source": repo.full_name(), "ruleset_id": id})
    }))
}

pub fn ruleset(state: &mut State, input: &Input) -> Outcome {
    let id = input.number("ruleset_id")?;
    let (rule, is_bypassed) = state.repo(input.repo()).rulesets.get(id as usize).ok_or_else(Reply::not_found)?;
    let bypass = if *is_bypassed { "always" } else { "never" };
    Ok(Reply::json(200, json!({"id": id, "name": rule, "enforcement": "active", "current_user_can_bypass": bypass})))
}

/// GitHub signs only for an App, and only a commit with no author, committer or signature of the caller's.
pub fn create(state: &mut State, input: &Input) -> Outcome {
    let (body, git) = (&input.body, &state.repo(input.repo()).git);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (tree, parents) = (text(&body["tree"]), body["parents"].as_array().into_iter().flatten().map(text));
    let parents: Vec<_> = parents.collect();
    if !git.holds("tree", &tree) {
        return Err(Reply::error(422, "Tree SHA does not exist"));
    }
    if !parents.iter().all(|parent| git.holds("commit", parent)) {
        return Err(Reply::error(422, "Parent SHA does not exist or is not a commit object"));
    }
    let is_plain = ["author", "committer", "signature"].iter().all(|field| body[field].is_null());
    let signed = is_plain && input.caller.is_app() && !state.lacks_signing;
    let author = identity(&body["author"], Identity::of(state.account(input.sender())));
    let committer = if signed { Identity::github() } else { identity(&body["committer"], author.clone()) };
    let commit = Commit { tree, parents, author, committer, message: text(&body["message"]) };
    let id = git.write_commit(&commit, signed).map_err(|error| Reply::error(422, &error.to_string()))?;
    Ok(Reply::json(201, commit_json(state, input.repo(), &id)))
}

pub fn get(state: &mut State, input: &Input) -> Outcome {
    let id = Some(input.text("commit_sha")).filter(|id| state.repo(input.repo()).git.holds("commit", id));
    Ok(Reply::json(200, commit_json(state, input.repo(), id.ok_or_else(Reply::not_found)?)))
}

fn identity(given: &Value, default: Identity) -> Identity {
    Identity {
        name: given["name"].as_str().map_or(default.name, Into::into),
        email: given["email"].as_str().map_or(default.email, Into::into),
        date: given["date"].as_str().and_then(|date| date.parse().ok()).unwrap_or(default.date),
    }
}

fn commit_json(state: &State, repo: RepoKey, id: &str) -> Value {
    let git = &state.repo(repo).git;
    let ((_, commit), signed) = (git.log(&["-1", id]).remove(0), git.is_signed(id));
    json!({
        "sha": id,
        "tree": {"sha": commit.tree},
        "parents": commit.parents.iter().map(|parent| json!({"sha": parent})).collect::<Value>(),
        "author": commit.author,
        "committer": commit.committer,
        "message": commit.message,
        "verification": {
            "verified": signed,
            "reason": if signed { "valid" } else { "unsigned" },
            "signature": signed.then_some(SIGNATURE),
            "verified_at": signed.then(now),
        },
        "url": format!("{}/git/commits/{id}", state.api_url(repo)),
        "html_url": format!("{}/commit/{id}", state.web_url(repo)),
    })
}
