//! The repository's `pull_request` key.

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::values::List;

/// Each may cost a call.
const MAX_NAMES: usize = 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PullSettings {
    pub draft: bool,
    #[serde(deserialize_with = "names")]
    #[schemars(with = "List<String>")]
    pub labels: Vec<String>,
    #[serde(deserialize_with = "names")]
    #[schemars(with = "List<String>")]
    pub reviewers: Vec<String>,
    /// Sign the commits even where no rule that the App can read asks for it.
    pub signed: bool,
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let names = Option::<List<String>>::deserialize(deserializer)?.map(|list| list.0).unwrap_or_default();
    if names.len() <= MAX_NAMES { Ok(names) } else { Err(D::Error::custom(format!("expected at most {MAX_NAMES}"))) }
}
