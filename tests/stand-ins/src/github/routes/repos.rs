//! A repository, its labels, and who may write to it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{Input, Outcome};
use crate::github::caller::Caller;
use crate::github::reply::Reply;
use crate::github::state::{Label, Role, State};

pub fn get(state: &mut State, input: &Input) -> Outcome {
    Ok(Reply::json(200, state.repo_json(input.repo())))
}

pub fn list(state: &mut State, input: &Input) -> Outcome {
    let Caller::App(grant) = &input.caller else { return Err(Reply::error(403, "An installation token is needed")) };
    let repos = state.reached_repos(grant);
    let page = input.page(state, &repos, |repo| state.repo_json(*repo));
    Ok(page.inside(json!({"total_count": repos.len()}), "repositories"))
}

pub fn activity(state: &mut State, input: &Input) -> Outcome {
    let pushes = state.repo(input.repo()).pushes.iter().enumerate().rev();
    let pushes: Vec<_> =
        pushes.filter(|(_, (_, push))| input.query("ref").is_none_or(|name| push.name == name)).collect();
    let listed = pushes.iter().take(input.page_size()).map(|(id, (time, push))| {
        json!({
            "id": id, "ref": push.name, "before": push.before, "after": push.after, "timestamp": time,
            "activity_type": "push", "actor": null,
        })
    });
    Ok(Reply::json(200, listed.collect()))
}

pub fn file(state: &mut State, input: &Input) -> Outcome {
    let (repo, path) = (state.repo(input.repo()), input.text("path"));
    let object = format!("{}:{path}", input.query("ref").unwrap_or(&repo.default_branch));
    let text = repo.git.run(&["cat-file", "blob", &object]).map_err(|_| Reply::not_found())?;
    let lines: Vec<String> = text.as_bytes().chunks(45).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
    let url = state.web_url(input.repo());
    let file = json!({
        "type": "file", "encoding": "base64", "size": text.len(), "name": path.rsplit('/').next(), "path": path,
        "content": lines.concat(), "sha": repo.git.run(&["rev-parse", &object]).ok(), "url": url, "git_url": null,
        "html_url": null, "download_url": null, "_links": {"git": null, "html": null, "self": url},
    });
    Ok(Reply::json(200, file))
}

pub fn create_label(state: &mut State, input: &Input) -> Outcome {
    input.limited("Label", "description", 100)?;
    let name = input.limited("Label", "name", 50)?.unwrap_or_default();
    if state.repo(input.repo()).labels.iter().any(|label| label.is(name)) {
        return Err(Reply::invalid("Label", "name", "already_exists"));
    }
    let label = Label { id: state.next_id(), name: name.to_owned() };
    state.repo_mut(input.repo()).labels.push(label.clone());
    Ok(Reply::json(201, state.label_json(input.repo(), &label)))
}

pub fn label(state: &mut State, input: &Input) -> Outcome {
    let label = state.repo(input.repo()).labels.iter().find(|label| label.is(input.text("name")));
    Ok(Reply::json(200, state.label_json(input.repo(), label.ok_or_else(Reply::not_found)?)))
}

pub fn permission(state: &mut State, input: &Input) -> Outcome {
    input.needs_role(state, Role::writes)?;
    let account = state.find_account(input.text("username")).ok_or_else(Reply::not_found)?;
    let role = state.repo(input.repo()).role(account);
    let permission = match role {
        Role::Maintain => Role::Write,
        Role::Triage => Role::Read,
        role => role,
    };
    let mut user = state.user_json(account);
    user["role_name"] = json!(role);
    Ok(Reply::json(200, json!({"permission": permission, "role_name": role, "user": user})))
}
