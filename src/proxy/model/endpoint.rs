//! The few endpoints of the providers' APIs that a sandbox can reach.

use http::{Method, Uri};
use url::Url;

use super::Provider;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    Messages,
    CountTokens,
    Responses,
    ChatCompletions,
}

impl Endpoint {
    pub fn of(method: &Method, uri: &Uri) -> Option<Self> {
        match (method, uri.path()) {
            (&Method::POST, "/anthropic/v1/messages") => Some(Self::Messages),
            (&Method::POST, "/anthropic/v1/messages/count_tokens") => Some(Self::CountTokens),
            (&Method::POST, "/openai/v1/responses") => Some(Self::Responses),
            (&Method::POST, "/openai/v1/chat/completions") => Some(Self::ChatCompletions),
            _ => None,
        }
    }

    pub fn provider(self) -> Provider {
        match self {
            Self::Messages | Self::CountTokens => Provider::Anthropic,
            Self::Responses | Self::ChatCompletions => Provider::OpenAi,
        }
    }

    pub fn is_metered(self) -> bool {
        self != Self::CountTokens
    }

    /// Of the client's own URL only `beta=true` is carried over.
    pub fn url(self, base: &Url, asked: &Uri) -> Url {
        let path = match self {
            Self::Messages => "messages",
            Self::CountTokens => "messages/count_tokens",
            Self::Responses => "responses",
            Self::ChatCompletions => "chat/completions",
        };
        let mut url = versioned(self.provider(), base, path);
        if asked.query().is_some_and(|query| query.split('&').any(|pair| pair == "beta=true")) {
            url.query_pairs_mut().append_pair("beta", "true");
        }
        url
    }
}

pub fn versioned(provider: Provider, base: &Url, path: &str) -> Url {
    let prefix = base.path().trim_end_matches('/');
    // Services that imitate OpenAI put their own version in the base, as in `/api/v4` or `/v1beta/openai`.
    let is_versioned = prefix.ends_with("/v1") || provider == Provider::OpenAi && has_version(prefix);
    let mut url = base.clone();
    url.set_path(&format!("{prefix}{}/{path}", if is_versioned { "" } else { "/v1" }));
    url
}

fn has_version(path: &str) -> bool {
    path.split('/').any(|segment| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_url_works_with_or_without_its_version() {
        for (endpoint, base, expected) in [
            (Endpoint::Messages, "", "/v1/messages"),
            (Endpoint::Messages, "/v1/", "/v1/messages"),
            (Endpoint::CountTokens, "/v1/team/anthropic", "/v1/team/anthropic/v1/messages/count_tokens"),
            (Endpoint::Responses, "/v1", "/v1/responses"),
            (Endpoint::Responses, "/openai/?api-version=2", "/openai/v1/responses?api-version=2"),
            (Endpoint::ChatCompletions, "/v1beta/openai/", "/v1beta/openai/chat/completions"),
        ] {
            let base = Url::parse(&format!("https://models.test{base}")).unwrap();
            assert_eq!(endpoint.url(&base, &Uri::from_static("/")).as_str(), format!("https://models.test{expected}"));
        }
    }
}
