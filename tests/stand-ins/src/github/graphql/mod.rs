//! The corner of GitHub's GraphQL API that the App may use. No description of GitHub's checks it.

mod parse;
mod resolve;

use resolve::{Failure, Resolver};
use serde_json::{Value, json};

use super::reply::Reply;
use super::server::{Request, Shared};

pub const GRAPHQL: &str = "/graphql";

/// On Enterprise Server it is beside `/api/v3`, not under it.
pub fn is_asked(request: &Request) -> bool {
    request.method == "POST" && matches!(request.uri.path(), GRAPHQL | "/api/graphql")
}

pub fn answer(shared: &Shared, request: &Request) -> Reply {
    let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
    let invalid = |problem: &str| {
        shared.violation(request, problem);
        Reply::json(200, json!({"errors": [{"message": problem}]}))
    };
    let document = match parse::document(body["query"].as_str().unwrap_or_default(), &body["variables"]) {
        Ok(document) => document,
        Err(problem) => return invalid(&problem),
    };
    let outcome = {
        let mut state = shared.state();
        let Some(caller) = request.credentials(&["bearer", "token"]).and_then(|token| state.caller(token)) else {
            return Reply::error(401, "Bad credentials");
        };
        if state.is_suspended(&caller) {
            return Reply::suspended();
        }
        Resolver { state: &mut state, caller }.run(&document)
    };
    match outcome {
        Ok(data) => Reply::json(200, json!({"data": data})),
        Err(Failure::Invalid(problem)) => invalid(&problem),
        Err(Failure::Refused(kind, message)) => {
            let data: Value = document.fields.iter().map(|field| (&field.alias, Value::Null)).collect();
            Reply::json(200, json!({"data": data, "errors": [{"type": kind, "message": message}]}))
        }
    }
}
