//! The one GraphQL query that the App may make. No description of GitHub's checks it.

use serde_json::{Value, json};

use super::app::Level;
use super::reply::Reply;
use super::server::{Request, Shared};

pub const GRAPHQL: &str = "/graphql";

const LAST_EDIT: &str = "query($owner:String!,$name:String!,$number:Int!)\
                         {repository(owner:$owner,name:$name){issue(number:$number){lastEditedAt}}}";

/// On Enterprise Server it is beside `/api/v3`, not under it.
pub fn is_asked(request: &Request) -> bool {
    request.method == "POST" && matches!(request.uri.path(), GRAPHQL | "/api/graphql")
}

pub fn answer(shared: &Shared, request: &Request) -> Reply {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    if body["query"].as_str().unwrap_or_default().replace(' ', "") != LAST_EDIT {
        shared.violation(request, "unknown query");
        return failed("PARSE", "The query is unknown");
    }
    let mut state = shared.state();
    let Some(grant) = request.credentials(&["bearer", "token"]).and_then(|token| state.grant(token)) else {
        return Reply::error(401, "Bad credentials");
    };
    if !state.permits(&grant, "issues", Level::Read) {
        return failed("FORBIDDEN", "Resource not accessible by integration");
    }
    let text = |name| body["variables"][name].as_str().unwrap_or_default();
    let repo = state.find_repo(&format!("{}/{}", text("owner"), text("name")));
    let found = repo.filter(|repo| grant.reaches(state.repo(*repo))).zip(body["variables"]["number"].as_u64());
    let Some(key) = found.and_then(|(repo, number)| state.find_thread(repo, number)) else {
        return failed("NOT_FOUND", "Could not resolve to an Issue");
    };
    Reply::json(200, json!({"data": {"repository": {"issue": {"lastEditedAt": state.thread(key).body_edited_at}}}}))
}

fn failed(kind: &str, message: &str) -> Reply {
    Reply::json(200, json!({"data": {"repository": null}, "errors": [{"type": kind, "message": message}]}))
}
