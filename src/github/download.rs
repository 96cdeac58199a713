//! Files that GitHub hands out by a redirect to a signed address.

use std::collections::VecDeque;

use http::{Method, header};
use secrecy::ExposeSecret;

use super::ci::Ci;
use super::transport::{API_VERSION, name_of_call};
use super::{Answer, ApiError};

impl Ci<'_> {
    /// The last `bytes` of what an API route leads to. The token goes to the API alone.
    pub(super) async fn download_end(self, path: &str, bytes: usize) -> Answer<Vec<u8>> {
        let (shared, (place, token)) = (&self.repo.app.0, self.repo.repository.access(&self.repo.app).await?);
        let get = |url: &str| shared.connections.get(url).header(header::USER_AGENT, "agent-build");
        let path = format!("/repos/{}{path}", place.name);
        let call = name_of_call(&Method::GET, &path);
        // Its address is signed, so it stays out of the log.
        let failed =
            |error: reqwest::Error| ApiError::passing(format!("`{call}` got no answer: {}", error.without_url()));
        let ask = || async {
            let asked = get(&format!("{}{path}", shared.api_url)).header("x-github-api-version", API_VERSION);
            let mut response = asked.bearer_auth(token.secret.expose_secret()).send().await.map_err(failed)?;
            if let Some(location) = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok()) {
                response = get(location).send().await.map_err(failed)?;
            }
            if !response.status().is_success() {
                let now = jiff::Timestamp::now().as_second();
                return Err(ApiError::from_reply(&call, response.status(), response.headers(), &[], now));
            }
            Ok(response)
        };
        let mut response = token.patiently(ask, ApiError::is_unauthorized).await?;
        let mut end = VecDeque::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            end.extend(&chunk[..]);
            end.drain(..end.len().saturating_sub(bytes));
        }
        Ok(end.into())
    }
}
