//! The pages on which a person creates the App from a manifest, and installs it.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::GitHub;
use super::app::{self, Manifest};
use super::reply::Reply;
use super::server::{Request, Shared};
use super::state::State;
use super::webhooks::{Event, Notice};

const LONGEST_NAME: usize = 34;

/// What a browser has posted.
#[derive(Clone, Debug)]
pub struct Registration {
    pub organization: Option<String>,
    pub manifest: Value,
    state: String,
    /// Set from the person's confirmation until it is redeemed.
    pub(super) code: Option<String>,
}

pub async fn answer(shared: &Arc<Shared>, request: &Request) -> Option<Reply> {
    let path: Vec<&str> = request.uri.path().split('/').skip(1).collect();
    let reply = match (request.method.as_str(), &path[..]) {
        ("POST", ["settings", "apps", "new"]) => propose(&mut shared.state(), request, None),
        ("POST", ["organizations", name, "settings", "apps", "new"]) => {
            propose(&mut shared.state(), request, Some(name))
        }
        ("POST", ["settings", "apps"]) => confirm(&mut shared.state()),
        ("GET", ["apps", app::SLUG, "installations", "new"]) => Ok(page("Install", request.uri.path())),
        ("POST", ["apps", app::SLUG, "installations", "new"]) => {
            install(shared, app::OWNER).await;
            let next = shared.state().registration.as_ref().map(|it| it.manifest["setup_url"].clone());
            let next = next.as_ref().and_then(Value::as_str).unwrap_or("/");
            Ok(Reply::found(&format!("{next}?installation_id=1&setup_action=install")))
        }
        _ => return None,
    };
    Some(reply.unwrap_or_else(|problem| {
        shared.violation(request, problem);
        Reply::bytes(422, "text/plain", problem)
    }))
}

fn page(button: &str, action: &str) -> Reply {
    let html = format!(
        "<!doctype html><title>GitHub stand-in</title><link rel=icon href=data:,>\
         <form method=post action={action}><button>{button}</button></form>"
    );
    Reply::bytes(200, "text/html; charset=utf-8", html)
}

fn fields(encoded: &[u8]) -> HashMap<String, String> {
    url::form_urlencoded::parse(encoded).into_owned().collect()
}

fn propose(state: &mut State, request: &Request, organization: Option<&str>) -> Result<Reply, &'static str> {
    let text = fields(&request.body).remove("manifest").ok_or("there is no manifest")?;
    let manifest: Value = serde_json::from_str(&text).map_err(|_| "the manifest is not JSON")?;
    let asked: Manifest = serde_json::from_str(&text).map_err(|_| "the manifest asks for nothing")?;
    let is_url = |value: &Value| value.as_str().is_some_and(|text| url::Url::parse(text).is_ok());
    if ![&manifest["url"], &manifest["redirect_url"], &manifest["hook_attributes"]["url"]].into_iter().all(is_url) {
        return Err("the manifest lacks an address");
    }
    if manifest["name"].as_str().is_none_or(|name| name.len() > LONGEST_NAME) {
        return Err("the manifest's name is missing or too long");
    }
    let usual = app::manifest();
    if (&asked.default_permissions, &asked.default_events) != (&usual.default_permissions, &usual.default_events) {
        return Err("the manifest differs from app-manifest.yml");
    }
    let given = fields(request.uri.query().unwrap_or_default().as_bytes()).remove("state").unwrap_or_default();
    state.registration =
        Some(Registration { organization: organization.map(Into::into), manifest, state: given, code: None });
    Ok(page("Create GitHub App", "/settings/apps"))
}

fn confirm(state: &mut State) -> Result<Reply, &'static str> {
    let registration = state.registration.as_mut().ok_or("no App was proposed")?;
    let code = registration.code.insert(uuid::Uuid::new_v4().simple().to_string());
    let (hook, back) = (&registration.manifest["hook_attributes"], &registration.manifest["redirect_url"]);
    state.webhook_url = hook["url"].as_str().filter(|_| hook["active"] != false).map(Into::into);
    Ok(Reply::found(&format!("{}?code={code}&state={}", back.as_str().unwrap_or_default(), registration.state)))
}

fn install(shared: &Arc<Shared>, owner: &str) -> Event {
    let mut state = shared.state();
    state.standings.remove(owner);
    let payload = json!({
        "action": "created",
        "installation": state.installation_json(owner),
        "sender": state.user_json(state.account(owner)),
    });
    Event { shared: shared.clone(), notices: vec![Notice { event: "installation", payload }] }
}

impl GitHub {
    /// The last that a browser has posted.
    pub fn registration(&self) -> Option<Registration> {
        self.shared.state().registration.clone()
    }

    /// On all of the owner's repositories.
    pub fn install(&self, owner: &str) -> Event {
        install(&self.shared, owner)
    }
}
