//! `sandbox.tool_channel`.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::proxy::HostPattern;

const CONDA_FORGE: &str = "conda-forge";

/// conda-forge, or the address of a mirror of it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Channel(Option<Url>);

impl Channel {
    pub fn mirror(&self) -> Option<HostPattern> {
        let url = self.0.as_ref()?;
        format!("{}:{}", url.host_str()?, url.port_or_known_default()?).parse().ok()
    }
}

impl TryFrom<String> for Channel {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().eq_ignore_ascii_case(CONDA_FORGE) {
            return Ok(Self(None));
        }
        let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected `conda-forge`, or a mirror's address that starts with https:// or http://")?;
        // The address is named on issues, and in the files of each tool, which repository code reads.
        let has_secret = !url.username().is_empty()
            || url.password().is_some()
            || url.query().is_some()
            || url.path().starts_with("/t/");
        if has_secret { Err("expected an address with no password or token") } else { Ok(Self(Some(url))) }
    }
}

impl From<Channel> for String {
    fn from(channel: Channel) -> Self {
        channel.to_string()
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_ref().map_or(CONDA_FORGE, Url::as_str))
    }
}
