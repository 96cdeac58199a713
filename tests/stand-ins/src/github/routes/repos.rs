//! A repository, its labels, and who may write to it.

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
