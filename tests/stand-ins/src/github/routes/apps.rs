//! The App itself, its tokens, and accounts.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Input, Outcome};
use crate::github::app::{self, Level, Permissions};
use crate::github::auth::Grant;
use crate::github::caller::Caller;
use crate::github::reply::Reply;
use crate::github::state::State;

fn app_json(state: &State) -> Value {
    json!({
        "id": app::ID,
        "client_id": app::CLIENT_ID,
        "slug": app::SLUG,
        "name": app::SLUG,
        "owner": state.user_json(state.account(app::OWNER)),
        "html_url": format!("{}/apps/{}", state.urls.web, app::SLUG),
        "permissions": app::manifest().default_permissions,
        "events": state.events(),
    })
}

pub fn get_app(state: &mut State, _: &Input) -> Outcome {
    Ok(Reply::json(200, app_json(state)))
}

pub fn convert_manifest(state: &mut State, input: &Input) -> Outcome {
    let code = state.registration.as_mut().and_then(|it| it.code.take_if(|code| code == input.text("code")));
    let mut app = code.map(|_| app_json(state)).ok_or_else(Reply::not_found)?;
    app["client_secret"] = "unused".into();
    app["pem"] = app::key().private_pem.as_str().into();
    app["webhook_secret"] = state.webhook_secret.as_str().into();
    Ok(Reply::json(201, app))
}

/// It does not turn a webhook on. One that is on keeps its secret here, so a request to change that is refused.
pub fn configure_webhook(state: &mut State, input: &Input) -> Outcome {
    if state.webhook_url.is_some() {
        if input.body["secret"] != state.webhook_secret.as_str() {
            return Err(Reply::error(422, "The stand-in signs with one secret"));
        }
        state.webhook_url = input.body["url"].as_str().map(Into::into);
    }
    Ok(Reply::json(200, json!({"url": input.body["url"], "content_type": "json", "secret": "********"})))
}

pub fn get_user(state: &mut State, input: &Input) -> Outcome {
    let account = state.find_account(input.text("username")).ok_or_else(Reply::not_found)?;
    Ok(Reply::json(200, state.user_json(account)))
}

pub fn get_own_user(state: &mut State, input: &Input) -> Outcome {
    let Caller::Person(account) = &input.caller else { return Err(Reply::forbidden(&input.caller)) };
    Ok(Reply::json(200, state.user_json(account)))
}

/// The accounts on which the App is installed.
fn owners(state: &State) -> Vec<String> {
    let owners: BTreeSet<_> = state.repos.iter().map(|repo| repo.owner.clone()).collect();
    owners.into_iter().filter(|owner| !state.standing(owner).removed).collect()
}

pub fn installations(state: &mut State, input: &Input) -> Outcome {
    Ok(input.page(state, &owners(state), |owner| state.installation_json(owner)))
}

pub fn installation_of_repo(state: &mut State, input: &Input) -> Outcome {
    let repo = state.find_repo(&format!("{}/{}", input.text("owner"), input.text("repo")));
    let owner = repo.map(|repo| &state.repo(repo).owner).filter(|owner| !state.standing(owner).removed);
    Ok(Reply::json(200, state.installation_json(owner.ok_or_else(Reply::not_found)?)))
}

pub fn create_token(state: &mut State, input: &Input) -> Outcome {
    let installation = input.number("installation_id")?;
    let owner = owners(state).into_iter().find(|owner| state.account(owner).installation_id() == installation);
    let owner = owner.ok_or_else(Reply::not_found)?;
    let standing = state.standing(&owner);
    if standing.suspended {
        return Err(Reply::suspended());
    }
    let permissions = permissions(input, &standing.permissions)?;
    let grant = Grant { repository_ids: repository_ids(state, input, &owner)?, permissions, owner };
    let (token, expires_at) = state.mint(grant.clone());
    let mut reply = json!({
        "token": token,
        "expires_at": expires_at,
        "permissions": grant.permissions,
        "repository_selection": if grant.repository_ids.is_some() { "selected" } else { "all" },
    });
    if grant.repository_ids.is_some() {
        reply["repositories"] = state.reached_repos(&grant).into_iter().map(|repo| state.repo_json(repo)).collect();
    }
    Ok(Reply::json(201, reply))
}

fn repository_ids(state: &State, input: &Input, owner: &str) -> Result<Option<Vec<u64>>, Reply> {
    let asked = ["repository_ids", "repositories"].iter().filter_map(|field| input.body[field].as_array()).flatten();
    let ids = asked.map(|id_or_name| {
        let mut owned = state.repos.iter().filter(|repo| repo.owner == owner);
        owned.find(|repo| *id_or_name == repo.id || *id_or_name == repo.name.as_str()).map(|repo| repo.id)
    });
    let ids: Option<Vec<_>> = ids.collect();
    let ids = ids.ok_or_else(|| Reply::error(422, "A repository does not exist or is not in this installation"))?;
    Ok(Some(ids).filter(|ids| !ids.is_empty()))
}

fn permissions(input: &Input, granted: &Permissions) -> Result<Permissions, Reply> {
    let mut asked: Permissions = serde_json::from_value(input.body["permissions"].clone()).unwrap_or_default();
    if asked.is_empty() {
        return Ok(granted.clone());
    }
    if !asked.iter().all(|(permission, level)| app::allows(granted, permission, *level)) {
        return Err(Reply::error(422, "The permissions requested are not granted to this installation"));
    }
    // It comes with any other repository permission.
    asked.insert("metadata".to_owned(), Level::Read);
    Ok(asked)
}
