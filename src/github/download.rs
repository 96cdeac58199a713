//! Files that GitHub hands out by a redirect to a signed address.

use std::collections::VecDeque;

use http::header;
use secrecy::ExposeSecret;

use super::transport::API_VERSION;
use super::{Answer, ApiError, Issue};

impl Issue {
    /// The last `bytes` of what an API route leads to. The token goes to the API alone.
    pub(super) async fn download_end(&self, path: &str, bytes: usize) -> Answer<Vec<u8>> {
        let (shared, (place, token)) = (&self.app.0, self.repository.access(&self.app).await?);
        let get = |url: &str| shared.connections.get(url).header(header::USER_AGENT, "agent-build");
        // Its address is signed, so it stays out of the log.
        let failed = |error: reqwest::Error| ApiError::passing(error.without_url());
        let url = format!("{}/repos/{}{path}", shared.api_url, place.name);
        let asked = get(&url).header("x-github-api-version", API_VERSION).bearer_auth(token.expose_secret());
        let mut response = asked.send().await.map_err(failed)?;
        if let Some(location) = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok()) {
            response = get(location).send().await.map_err(failed)?;
        }
        if !response.status().is_success() {
            return Err(ApiError::from_reply(
                response.status(),
                response.headers(),
                &[],
                jiff::Timestamp::now().as_second(),
            ));
        }
        let mut end = VecDeque::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            end.extend(&chunk[..]);
            end.drain(..end.len().saturating_sub(bytes));
        }
        Ok(end.into())
    }
}
