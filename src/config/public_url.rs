//! The address at which GitHub and people reach the service.

use std::fmt;

use agent_build_core::text::quoted;
use serde::{Deserialize, Serialize};
use url::{Host, ParseError, Url};

use crate::proxy::is_private;

const LONGEST_NAME: usize = 253;
const LONGEST_LABEL: usize = 63;

/// A scheme, a host and a port, with no final slash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl(String);

/// Each follows the address's name in a sentence.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadAddress {
    #[error("must start with the scheme https:// or http://")]
    Scheme,
    #[error("has a port that is not a number from 1 to 65535")]
    Port,
    #[error("has a host that cannot exist, {}: a host's name has only letters, digits, hyphens and single dots", quoted(.0))]
    Host(String),
    #[error("must have no user name or password")]
    Credentials,
    #[error("must have nothing but a scheme, a host and a port: no path")]
    Path,
}

impl PublicUrl {
    /// People leave the scheme out.
    pub fn as_typed(text: &str) -> Result<Self, BadAddress> {
        let text = text.trim();
        let (first, rest) = text.split_at(text.find([':', ';', '/']).unwrap_or(text.len()));
        let is_scheme_meant = rest.contains("//") || ["http", "https"].contains(&first.to_lowercase().as_str());
        if is_scheme_meant { text.to_owned() } else { format!("https://{text}") }.try_into()
    }

    /// By the GitHub at `git_url`. An Enterprise Server may well be on the same private network.
    pub fn is_reachable_from(&self, git_url: &str) -> bool {
        let host = |url: &str| Some(Url::parse(url).ok()?.host()?.to_owned());
        let is_private = match host(&self.0) {
            Some(Host::Domain(name)) => !name.contains('.') || name.ends_with(".localhost") || name.ends_with(".local"),
            Some(Host::Ipv4(address)) => is_private(address.into()),
            Some(Host::Ipv6(address)) => is_private(address.into()),
            None => true,
        };
        !is_private || host(git_url) != Some(Host::Domain("github.com".into()))
    }
}

impl TryFrom<String> for PublicUrl {
    type Error = BadAddress;

    fn try_from(text: String) -> Result<Self, BadAddress> {
        let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
        // A second scheme would be read as a host with an empty port.
        if !["http", "https"].contains(&scheme.to_lowercase().as_str()) || rest.contains("://") {
            return Err(BadAddress::Scheme);
        }
        let url = Url::parse(text.trim()).map_err(|error| match error {
            ParseError::InvalidPort => BadAddress::Port,
            _ => BadAddress::Host(rest.trim_start_matches('/').split('/').next().unwrap_or_default().into()),
        })?;
        let origin = url.origin().ascii_serialization();
        match url.domain() {
            _ if !url.username().is_empty() || url.password().is_some() => Err(BadAddress::Credentials),
            Some(name) if !is_host_name(name) => Err(BadAddress::Host(name.into())),
            _ if url.port() == Some(0) => Err(BadAddress::Port),
            _ if url.as_str() != format!("{origin}/") => Err(BadAddress::Path),
            _ => Ok(Self(origin)),
        }
    }
}

/// A URL allows more in a host than DNS does. Private networks have names with underscores.
fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=LONGEST_LABEL).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            && label.trim_matches('-') == label
    };
    name.len() <= LONGEST_NAME && name.strip_suffix('.').unwrap_or(name).split('.').all(is_label)
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_taken_as_it_was_meant_or_refused_for_its_real_mistake() {
        let host = |name: &str| Err(BadAddress::Host(name.into()));
        for (typed, read) in [
            (" Builds.Example.com ", Ok("https://builds.example.com")),
            ("example.com:8443", Ok("https://example.com:8443")),
            ("HTTP://[2001:db8::1]:80/", Ok("http://[2001:db8::1]")),
            ("bücher.example", Ok("https://xn--bcher-kva.example")),
            ("http://host:5785l", Err(BadAddress::Port)),
            ("example.com:70000", Err(BadAddress::Port)),
            ("https://example.com:0", Err(BadAddress::Port)),
            ("http//host", Err(BadAddress::Scheme)),
            ("https;//example.com", Err(BadAddress::Scheme)),
            ("htps://example.com", Err(BadAddress::Scheme)),
            ("https://https://example.com", Err(BadAddress::Scheme)),
            ("https://a,example.com", host("a,example.com")),
            ("https://a..example.com", host("a..example.com")),
            ("https://-a.example.com", host("-a.example.com")),
            ("https://a example.com/", host("a example.com")),
            ("https://300.1.1.1", host("300.1.1.1")),
            ("me@example.com", Err(BadAddress::Credentials)),
            ("example.com/webhook", Err(BadAddress::Path)),
        ] {
            assert_eq!(PublicUrl::as_typed(typed), read.map(|url| PublicUrl(url.into())), "{typed}");
        }
    }
}
