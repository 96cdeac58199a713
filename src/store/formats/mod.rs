//! The format of the JSON in the database. Each value names its own, since workers of two versions may share a database.

mod edit;
#[cfg(test)]
mod tests;
mod to_2;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// What a column of JSON holds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Column {
    State,
    Request,
    Base,
    Input,
    Record,
    Event,
}

/// Turns a value of one format into one of the next.
type Upgrade = fn(Column, &mut Value);

/// From format 1 on. A step that is released never changes.
const UPGRADES: &[Upgrade] = &[to_2::upgrade];

const FORMAT: usize = UPGRADES.len() + 1;

/// A decoder's words can quote a whole value.
const MAX_PROBLEM_BYTES: usize = 300;

/// Format 1 has the bare value.
#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: usize,
    value: T,
}

pub fn encode(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(&Envelope { format: FORMAT, value })
}

/// The error says why, for the operator.
pub fn decode<T: DeserializeOwned>(column: Column, text: &str) -> Result<T, String> {
    decode_after(UPGRADES, column, text)
}

fn decode_after<T: DeserializeOwned>(upgrades: &[Upgrade], column: Column, text: &str) -> Result<T, String> {
    let (format, text) = match serde_json::from_str::<Envelope<Option<&RawValue>>>(text) {
        Ok(Envelope { format, value }) => (format, value.map_or("", RawValue::get)),
        Err(_) => (1, text),
    };
    let Some(due) = upgrades.get(format.saturating_sub(1)..) else {
        return Err(format!("its {} has format {format}, written by a newer agent-build", column.name()));
    };
    let decoded = if due.is_empty() {
        serde_json::from_str(text)
    } else {
        serde_json::from_str(text).and_then(|value| serde_json::from_value(upgraded(due, column, value)))
    };
    decoded.map_err(|error| {
        let why = error.to_string();
        format!("its {} is damaged ({})", column.name(), &why[..why.floor_char_boundary(MAX_PROBLEM_BYTES)])
    })
}

fn upgraded(due: &[Upgrade], column: Column, mut value: Value) -> Value {
    for upgrade in due {
        upgrade(column, &mut value);
    }
    value
}

impl Column {
    fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Request => "request",
            Self::Base => "base",
            Self::Input => "input",
            Self::Record => "result",
            Self::Event => "event",
        }
    }
}
