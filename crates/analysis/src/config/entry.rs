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
    /// It does not run for a change that stays within these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paths_ignore: Option<Globs>,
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

impl GateEntry {
    /// Whether its filters let a change of these paths through.
    pub fn is_for(&self, changed: &[String]) -> bool {
        let is_named = |path: &String| self.paths.as_ref().is_none_or(|globs| globs.matches(path));
        let is_ignored = |path: &String| self.paths_ignore.as_ref().is_some_and(|globs| globs.matches(path));
        (self.paths.is_none() && self.paths_ignore.is_none())
            || changed.iter().any(|path| is_named(path) && !is_ignored(path))
    }
}

impl From<String> for GateEntry {
    fn from(run: String) -> Self {
        Self { run, dir: None, paths: None, paths_ignore: None, timeout: None, reports: None, last: false }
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
