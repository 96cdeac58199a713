//! The App itself, its tokens, and accounts.

use serde_json::json;

use super::{Input, Outcome};
use crate::github::app::{self, Level, Permissions};
use crate::github::auth::Grant;
use crate::github::reply::Reply;
use crate::github::state::State;

pub fn get_app(state: &mut State, _: &Input) -> Outcome {
    let app = json!({
        "id": app::ID,
        "client_id": app::CLIENT_ID,
        "slug": app::SLUG,
        "name": app::SLUG,
        "owner": state.user_json(state.account(app::OWNER)),
        "html_url": format!("{}/apps/{}", state.urls.web, app::SLUG),
        "permissions": app::manifest().default_permissions,
        "events": app::manifest().default_events,
    });
    Ok(Reply::json(200, app))
}

pub fn get_user(state: &mut State, input: &Input) -> Outcome {
    let account = state.find_account(input.text("username")).ok_or_else(Reply::not_found)?;
    Ok(Reply::json(200, state.user_json(account)))
}

pub fn create_token(state: &mut State, input: &Input) -> Outcome {
    let installation = input.number("installation_id")?;
    let mut owners = state.repos.iter().map(|repo| state.account(&repo.owner));
    let owner =
        owners.find(|owner| owner.installation_id() == installation).ok_or_else(Reply::not_found)?.login.clone();
    let grant =
        Grant { repository_ids: repository_ids(state, input, &owner)?, permissions: permissions(input)?, owner };
    let (token, expires_at) = state.mint(grant.clone());
    let reply = json!({
        "token": token,
        "expires_at": expires_at,
        "permissions": grant.permissions,
        "repository_selection": if grant.repository_ids.is_some() { "selected" } else { "all" },
    });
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

fn permissions(input: &Input) -> Result<Permissions, Reply> {
    let granted = &app::manifest().default_permissions;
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
