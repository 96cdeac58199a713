//! Tells a download from an upload. A host that the operator has not listed gets downloads only.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, EXPECT, HOST, UPGRADE};
use http::request::Parts;
use http::uri::Authority;
use http::{Method, Request};
use http_body_util::BodyExt;
use tokio::time::timeout;

use super::{Target, git_fetch};

/// Some servers take the method from one of these.
const METHOD_OVERRIDES: [&str; 3] = ["x-http-method", "x-http-method-override", "x-method-override"];
const DRAIN_TIMEOUT: Duration = Duration::from_secs(10);

/// Why something is no download.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RefusedUpload {
    #[error("this is not a GET, a HEAD or git's fetch")]
    Method,
    #[error("this is a push")]
    Push,
    #[error("this request has a body")]
    Body,
    #[error("this request asks for another protocol")]
    Upgrade,
    #[error("this request names another host")]
    OtherHost,
    #[error("this tunnel does not carry HTTP/1")]
    NotHttp,
}

/// Gives back the request to send, which can be sent twice. Nothing of a refused one has left by then.
pub async fn admit(target: &Target, request: Request<Body>) -> Result<Request<Bytes>, RefusedUpload> {
    let (mut head, body) = request.into_parts();
    if let Err(upload) = check(target, &head, &body) {
        drain(&head, body).await;
        return Err(upload);
    }
    if head.method != Method::POST {
        return Ok(Request::from_parts(head, Bytes::new()));
    }
    let commands = git_fetch::read(&head, body).await.ok_or(RefusedUpload::Method)?;
    for name in [CONTENT_ENCODING, CONTENT_LENGTH, EXPECT] {
        head.headers.remove(name);
    }
    Ok(Request::from_parts(head, commands))
}

fn check(target: &Target, head: &Parts, body: &Body) -> Result<(), RefusedUpload> {
    let is_read = matches!(head.method, Method::GET | Method::HEAD);
    let overrides_method = METHOD_OVERRIDES.iter().any(|name| head.headers.contains_key(*name));
    if overrides_method || !(is_read || git_fetch::is_announced(head)) {
        return Err(RefusedUpload::Method);
    }
    // Git shows the answer to this first step of a push, but not the answer to the push itself.
    if head.uri.query() == Some("service=git-receive-pack") {
        return Err(RefusedUpload::Push);
    }
    if is_read && !body.is_end_stream() {
        return Err(RefusedUpload::Body);
    }
    // Some clients offer HTTP/2 with every plain request, and do without it. The offer is not passed on.
    if head.headers.get_all(UPGRADE).iter().any(|protocol| protocol != "h2c") {
        return Err(RefusedUpload::Upgrade);
    }
    let in_headers = head.headers.get_all(HOST).iter().map(|host| Authority::try_from(host.as_bytes()).ok());
    let mut named = in_headers.chain(head.uri.authority().cloned().map(Some));
    if !named.all(|authority| authority.is_some_and(|authority| names(target, &authority))) {
        return Err(RefusedUpload::OtherHost);
    }
    Ok(())
}

fn names(target: &Target, authority: &Authority) -> bool {
    Target::new(authority.host(), authority.port_u16().unwrap_or(target.port)).as_ref() == Some(target)
}

/// Many clients read no answer until they have sent everything, and would see only a broken connection.
async fn drain(head: &Parts, mut body: Body) {
    if !head.headers.contains_key(EXPECT) {
        timeout(DRAIN_TIMEOUT, async { while let Some(Ok(_)) = body.frame().await {} }).await.ok();
    }
}
