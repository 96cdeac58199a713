//! A build's state in words.

use serde_json::{Value, json};

use crate::store::ListedState;

pub fn words(state: ListedState) -> &'static str {
    match state {
        ListedState::Question => "Has a question",
        ListedState::Stopped => "Stopped",
        ListedState::Paused => "Paused",
        ListedState::Queued => "Queued",
        ListedState::Running => "Running",
        ListedState::Waiting => "Waiting",
        ListedState::InReview => "In review",
        ListedState::Merged => "Merged",
        ListedState::Closed => "Closed",
        ListedState::Cancelled => "Cancelled",
        ListedState::Dismissed => "Dismissed",
        ListedState::Superseded => "Superseded",
        ListedState::Done => "Done",
    }
}

/// For the macro `badge`, and for links to a search.
pub fn described(state: ListedState) -> Value {
    json!({"name": state, "words": words(state)})
}
