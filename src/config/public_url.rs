use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

/// A scheme, a host and a port, with no final slash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl(String);

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("expected an address that starts with https:// or http://")?;
        let origin = url.origin().ascii_serialization();
        let is_bare = url.as_str() == format!("{origin}/");
        is_bare.then_some(Self(origin)).ok_or("expected nothing but a scheme, a host and a port: no path")
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
