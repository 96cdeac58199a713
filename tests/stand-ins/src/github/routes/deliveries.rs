//! The record of webhook deliveries. Each attempt is a row.

use serde_json::{Value, json};

use super::{Input, Outcome};
use crate::github::reply::Reply;
use crate::github::state::State;

/// Ids are odd and past 2^53, so none survives being read as a float.
fn id(place: usize) -> u64 {
    (1 << 53) + 1 + 2 * place as u64
}

/// Like GitHub's, it has characters that must be escaped.
fn cursor(place: usize) -> String {
    format!("v1+{}=", id(place))
}

fn attempt_json(state: &State, place: usize) -> Value {
    let attempt = &state.attempts[place];
    json!({
        "id": id(place),
        "guid": attempt.guid,
        "delivered_at": attempt.at,
        "redelivery": state.attempts[..place].iter().any(|earlier| earlier.guid == attempt.guid),
        "status_code": attempt.status.unwrap_or(0),
        "event": attempt.event,
        "action": attempt.payload["action"].as_str(),
    })
}

pub fn list(state: &mut State, input: &Input) -> Outcome {
    let mut end = state.attempts.len();
    if let Some(given) = input.query("cursor") {
        end = (0..end).find(|place| cursor(*place) == given).ok_or_else(|| Reply::error(400, "Invalid cursor"))?;
    }
    let start = end.saturating_sub(input.page_size());
    let reply = Reply::json(200, (start..end).rev().map(|place| attempt_json(state, place)).collect());
    let query = url::form_urlencoded::Serializer::new(String::new()).append_pair("cursor", &cursor(start)).finish();
    let link = format!("<{}{}?{query}>; rel=\"next\"", input.root, input.path);
    Ok(if start == 0 { reply } else { reply.header("link", &link) })
}

pub fn get(state: &mut State, input: &Input) -> Outcome {
    let wanted = input.number("delivery_id")?;
    let place = (0..state.attempts.len()).find(|place| id(*place) == wanted).ok_or_else(Reply::not_found)?;
    let mut delivery = attempt_json(state, place);
    delivery["request"] = json!({"payload": state.attempts[place].payload.as_object()});
    Ok(Reply::json(200, delivery))
}
