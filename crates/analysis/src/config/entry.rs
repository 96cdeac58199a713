//! A command of the gate, and a service that runs beside it.

use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::values::{Globs, Timeout, command};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GateEntry {
    #[serde(deserialize_with = "command")]
    pub run: String,
    #[serde(default, deserialize_with = "inner_directory")]
    pub dir: Option<String>,
    pub paths: Option<Globs>,
    pub timeout: Option<Timeout>,
    /// JUnit XML files that it writes, outside the usual places.
    pub reports: Option<Globs>,
    #[serde(default, rename = "final")]
    pub last: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Service {
    #[serde(deserialize_with = "command")]
    pub run: String,
    pub ready: Option<String>,
}

impl From<String> for GateEntry {
    fn from(run: String) -> Self {
        Self { run, dir: None, paths: None, timeout: None, reports: None, last: false }
    }
}

impl From<String> for Service {
    fn from(run: String) -> Self {
        Self { run, ready: None }
    }
}

pub(super) fn inner_directory<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let dir = Option::<String>::deserialize(deserializer)?;
    let inside =
        |dir: &String| Path::new(dir).components().all(|c| matches!(c, Component::Normal(_) | Component::CurDir));
    if dir.iter().all(inside) { Ok(dir) } else { Err(D::Error::custom("expected a directory inside the repository")) }
}
