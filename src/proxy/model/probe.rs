//! Tries a key on the provider's list of models, which costs nothing.

use std::time::Duration;

use anyhow::Result;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};

use super::{Provider, Upstream, endpoint, headers};
use crate::proxy::Network;

const TIMEOUT: Duration = Duration::from_secs(15);

impl Upstream {
    pub async fn try_key(&self) -> Result<StatusCode> {
        let version = (HeaderName::from_static("anthropic-version"), HeaderValue::from_static("2023-06-01"));
        let asked = HeaderMap::from_iter((self.provider == Provider::Anthropic).then_some(version));
        let request = Network::from_env()?.client().get(endpoint::versioned(self.provider, &self.base_url, "models"));
        let answer = request.headers(headers::to_provider(&asked, self)?).timeout(TIMEOUT).send().await;
        Ok(answer.map_err(reqwest::Error::without_url)?.status())
    }
}
