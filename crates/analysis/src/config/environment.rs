//! `tools` and `image`.

use std::collections::BTreeMap;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, quoted};
use serde::{Deserialize, Serialize};

use crate::environment::Range;

const MAX_TOOLS: usize = 32;

static PACKAGE: Pattern = pattern!(r"^[a-z0-9_][a-z0-9_.-]{0,63}$");
static REFERENCE: Pattern = pattern!(r"^[A-Za-z0-9][A-Za-z0-9._/:@-]{0,400}$");

/// Each tool with its range of versions, which is empty for any.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Option<String>>")]
pub struct Tools(pub BTreeMap<String, String>);

impl Tools {
    pub fn new(written: BTreeMap<String, String>) -> Result<Self, String> {
        if written.len() > MAX_TOOLS {
            return Err(format!("expected at most {MAX_TOOLS} tools"));
        }
        let checked = |(name, version): (String, String)| {
            let name = name.trim().to_lowercase();
            match Range::parse(&version) {
                _ if !PACKAGE.is_match(&name) => Err(format!("{} is not the name of a package", quoted(&name))),
                Some(range) => Ok((name, if range.is_any() { String::new() } else { version.trim().into() })),
                None => {
                    Err(format!("{} is not a version; write one such as `3.12`, `>=20` or `any`", quoted(&version)))
                }
            }
        };
        written.into_iter().map(checked).collect::<Result<_, _>>().map(Self)
    }
}

impl TryFrom<BTreeMap<String, Option<String>>> for Tools {
    type Error = String;

    fn try_from(written: BTreeMap<String, Option<String>>) -> Result<Self, String> {
        Self::new(written.into_iter().map(|(name, version)| (name, version.unwrap_or_default())).collect())
    }
}

/// An OCI image's reference, or `none`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ImageName(String);

impl ImageName {
    pub fn reference(&self) -> Option<&str> {
        Some(self.0.as_str()).filter(|name| !among(&name.to_lowercase(), "none off false no"))
    }
}

impl TryFrom<String> for ImageName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = text.trim();
        if REFERENCE.is_match(name) && !name.contains("://") {
            Ok(Self(name.into()))
        } else {
            Err("expected an image such as `debian:13`, or `none`".into())
        }
    }
}
