//! Who may come in.

use agent_build_analysis::secrets::equal_in_constant_time;
use axum::body::{Body, to_bytes};
use axum::extract::{Form, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use http::uri::PathAndQuery;
use http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use serde_json::json;

use super::{METRICS, Shared};
use crate::server::page::{Page, PageError};
use crate::server::session;
use crate::server::session::{Guess, Sessions};

const MAX_FORM_BYTES: usize = 1024 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LoginForm {
    password: String,
    next: String,
}

/// A request needs a session, and one that changes anything needs that session's token in its form too.
pub async fn guard(State(server): Shared, request: Request, next: Next) -> Result<Response, PageError> {
    let Some(session) = server.sessions.find(request.headers()) else {
        if request.uri().path() != METRICS {
            let wanted = if request.method().is_safe() { request.uri().path_and_query() } else { None };
            return Ok(form(StatusCode::UNAUTHORIZED, wanted.map_or("/", PathAndQuery::as_str), None));
        }
        let token = bearer(request.headers()).zip(server.services.settings.dashboard.metrics_token.as_deref());
        if token.is_some_and(|(given, token)| equal_in_constant_time(given, token)) {
            return Ok(next.run(request).await);
        }
        let refusal = "give `dashboard.metrics_token` as a bearer token\n";
        return Ok((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response());
    };
    let (mut head, body) = request.into_parts();
    let too_large = |_| PageError(StatusCode::PAYLOAD_TOO_LARGE, "A form holds at most 1 MiB.".into());
    let body = to_bytes(body, MAX_FORM_BYTES).await.map_err(too_large)?;
    let has_token = url::form_urlencoded::parse(&body)
        .any(|(name, value)| name == "csrf" && equal_in_constant_time(&value, &session.csrf));
    if !(head.method.is_safe() || has_token) {
        let why = "Nothing was done: that form is not from this login. Go back, reload the page and try again.";
        return Err(PageError(StatusCode::FORBIDDEN, why.into()));
    }
    head.extensions.insert(session);
    Ok(next.run(Request::from_parts(head, Body::from(body))).await)
}

pub async fn log_in(State(server): Shared, headers: HeaderMap, Form(attempt): Form<LoginForm>) -> Response {
    // Browsers take `//host` and `/\host` for other sites.
    let is_ours = |path: &&str| {
        path.starts_with('/')
            && !path.starts_with("//")
            && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
    };
    let next = Some(attempt.next.as_str()).filter(is_ours).unwrap_or("/");
    match server.sessions.judge(&attempt.password) {
        Guess::Right => ([(header::SET_COOKIE, server.sessions.open(session::origin(&headers)))], Redirect::to(next))
            .into_response(),
        Guess::Wrong => {
            tracing::warn!("someone gave a wrong password for the dashboard");
            form(StatusCode::UNAUTHORIZED, next, Some("That is not the password."))
        }
        Guess::TooMany => form(StatusCode::TOO_MANY_REQUESTS, next, Some("There were too many tries. Wait a minute.")),
    }
}

pub async fn log_out(headers: HeaderMap) -> impl IntoResponse {
    ([(header::SET_COOKIE, Sessions::close(session::origin(&headers)))], Redirect::to("/"))
}

fn form(status: StatusCode, next: &str, mistake: Option<&str>) -> Response {
    (status, Page("login.html", json!({"next": next, "mistake": mistake}))).into_response()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
