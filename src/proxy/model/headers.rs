//! The headers that cross the proxy in a model call. All others are dropped.

use agent_build_analysis::secrets::equal_in_constant_time;
use http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, InvalidHeaderValue};
use http::{HeaderMap, HeaderName, HeaderValue};
use secrecy::SecretString;

use super::{Credential, Provider, Upstream};

const API_KEY: HeaderName = HeaderName::from_static("x-api-key");

/// They choose the API's version and dialect, or keep a session on one cache.
const TO_PROVIDER: [&str; 15] = [
    "accept",
    "anthropic-beta",
    "anthropic-version",
    "openai-beta",
    "originator",
    "session-id",
    "thread-id",
    "user-agent",
    "x-app",
    "x-claude-code-session-id",
    "x-session-affinity",
    "x-session-id",
    "x-codex-beta-features",
    "x-codex-turn-state",
    "x-openai-internal-codex-responses-lite",
];

const TO_CLIENT: [&str; 7] = [
    "content-type",
    "request-id",
    "retry-after",
    "retry-after-ms",
    "x-codex-turn-state",
    "x-request-id",
    "x-should-retry",
];

/// What the operator adds to every call.
#[derive(Clone, Debug, Default)]
pub struct ExtraHeaders {
    pub values: HeaderMap,
    /// The parts of them that no sandbox may see.
    pub secrets: Vec<SecretString>,
}

pub fn presents_token(headers: &HeaderMap, token: &str) -> bool {
    let text = |name| headers.get(name).and_then(|value: &HeaderValue| value.to_str().ok());
    let bearer = text(AUTHORIZATION)
        .and_then(|value| value.split_once(' '))
        .and_then(|(scheme, value)| scheme.eq_ignore_ascii_case("bearer").then_some(value));
    !token.is_empty() && [text(API_KEY), bearer].into_iter().flatten().any(|given| equal_in_constant_time(given, token))
}

pub fn to_provider(from_client: &HeaderMap, upstream: &Upstream) -> Result<HeaderMap, InvalidHeaderValue> {
    let mut headers = keep(from_client, |name, _| TO_PROVIDER.contains(&name));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));

    if let Some(secret) = upstream.credential.secret() {
        let (name, mut value) = match (upstream.provider, &upstream.credential) {
            (Provider::Anthropic, Credential::ApiKey(_)) => (API_KEY, HeaderValue::try_from(secret)?),
            _ => (AUTHORIZATION, HeaderValue::try_from(format!("Bearer {secret}"))?),
        };
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    for (name, value) in &upstream.headers.values {
        // The agent's requests depend on the betas that it names itself.
        if name != "anthropic-beta" {
            headers.remove(name);
        }
        headers.append(name, value.clone());
    }
    Ok(headers)
}

pub fn to_client(from_provider: &HeaderMap, shows_key: impl Fn(&[u8]) -> bool) -> HeaderMap {
    keep(from_provider, |name, value| TO_CLIENT.contains(&name) && !shows_key(value.as_bytes()))
}

fn keep(headers: &HeaderMap, wanted: impl Fn(&str, &HeaderValue) -> bool) -> HeaderMap {
    let kept = headers.iter().filter(|(name, value)| wanted(name.as_str(), value));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
