//! One call to GitHub. octocrab signs and sends; the types and the retries are ours.

use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use http::{HeaderName, HeaderValue, Method, StatusCode, header};
use http_body_util::BodyExt;
use jsonwebtoken::EncodingKey;
use octocrab::Octocrab;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{Answer, ApiError};

pub const API_VERSION: &str = "2022-11-28";
const TIMEOUT: Duration = Duration::from_secs(30);
pub const PAGE_SIZE: usize = 100;
pub const MAX_PAGES: usize = 100;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone)]
pub struct Reply {
    call: String,
    body: Bytes,
    etag: Option<HeaderValue>,
    /// Only its query is used, so that no token goes to an address that a reply names.
    pub next: Option<Url>,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Answer<T> {
        serde_json::from_slice(&self.body)
            .map_err(|error| ApiError::passing(format!("its reply to `{}` cannot be read: {error}", self.call)))
    }
}

/// A redirect would turn a write into a read, so a moved repository is looked up by its id instead.
pub fn connections() -> reqwest::Result<reqwest::Client> {
    crate::http_client::builder().redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT).build()
}

/// `app` is the App's id and key, for a client that signs as the App.
pub fn client(base: &str, connections: reqwest::Client, app: Option<(u64, EncodingKey)>) -> anyhow::Result<Octocrab> {
    let builder = Octocrab::builder()
        .base_uri(base.trim_end_matches('/'))
        .ok()
        .context("`github.api_url` is not a URL")?
        .add_header(header::USER_AGENT, concat!("agent-build/", env!("CARGO_PKG_VERSION")).into())
        .add_header(HeaderName::from_static("x-github-api-version"), API_VERSION.into());
    let builder = app.into_iter().fold(builder, |builder, (id, key)| builder.app(id.into(), key));
    Ok(builder.build_with_reqwest(connections)?)
}

/// `earlier` is the last reply to the same call. When it still holds, the call costs nothing of the rate limit.
pub async fn send(
    client: &Octocrab,
    method: Method,
    path: &str,
    body: Option<&Value>,
    earlier: Option<Reply>,
) -> Answer<Reply> {
    send_accepting("application/vnd.github+json", client, method, path, body, earlier).await
}

pub async fn send_accepting(
    media_type: &str,
    client: &Octocrab,
    method: Method,
    path: &str,
    body: Option<&Value>,
    earlier: Option<Reply>,
) -> Answer<Reply> {
    let call = name_of_call(&method, path);
    let unanswered = |error: octocrab::Error| ApiError::passing(format!("`{call}` got no answer: {error}"));
    let mut head = http::Request::builder().method(method).uri(path).header(header::ACCEPT, media_type);
    if let Some(etag) = earlier.as_ref().and_then(|earlier| earlier.etag.as_ref()) {
        head = head.header(header::IF_NONE_MATCH, etag);
    }
    let request = client.build_request(head, body).map_err(ApiError::passing)?;
    let (head, body) = client.execute(request).await.map_err(unanswered)?.into_parts();
    let body = body.collect().await.map_err(unanswered)?.to_bytes();
    if let Some(earlier) = earlier
        && head.status == StatusCode::NOT_MODIFIED
    {
        return Ok(earlier);
    }
    if !head.status.is_success() {
        return Err(ApiError::from_reply(&call, head.status, &head.headers, &body, jiff::Timestamp::now().as_second()));
    }
    let links = head.headers.get(header::LINK).and_then(|links| links.to_str().ok()).unwrap_or_default();
    let next = links.split('<').find(|link| link.contains(r#"rel="next""#));
    let next = next.and_then(|link| link.split_once('>')?.0.parse().ok());
    Ok(Reply { call, body, etag: head.headers.get(header::ETAG).cloned(), next })
}

/// For errors. The code in a manifest's path can be traded for the App's key, so it is left out.
pub fn name_of_call(method: &Method, path: &str) -> String {
    let path = if path.starts_with("/app-manifests/") { "/app-manifests/CODE/conversions" } else { path };
    format!("{method} {}", path.split('?').next().unwrap_or_default())
}

/// Every item of a list. `page` is given the query of one page, and tells whether another may follow.
pub async fn all_pages<T, F>(page: impl Fn(String) -> F) -> Answer<Vec<T>>
where
    F: Future<Output = Answer<(Vec<T>, bool)>>,
{
    let mut items = Vec::new();
    for number in 1..=MAX_PAGES {
        let (more, has_next) = page(format!("per_page={PAGE_SIZE}&page={number}")).await?;
        items.extend(more);
        if !has_next {
            return Ok(items);
        }
    }
    Err(ApiError::TooLong(PAGE_SIZE * MAX_PAGES))
}

/// For one segment of a path, or one value of a query.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A page that has not changed may have got a successor, so a kept `Link` header cannot tell.
pub fn with_has_next<T>(items: Vec<T>) -> (Vec<T>, bool) {
    let is_full = items.len() == PAGE_SIZE;
    (items, is_full)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_named_without_its_query_and_without_a_manifests_code() {
        assert_eq!(name_of_call(&Method::GET, "/repos/acme/shop/pulls?page=2"), "GET /repos/acme/shop/pulls");
        assert_eq!(
            name_of_call(&Method::POST, "/app-manifests/a1b2/conversions"),
            "POST /app-manifests/CODE/conversions"
        );
    }
}
