//! Who may come in.

use agent_build_analysis::secrets::equal_in_constant_time;
use agent_build_core::money::Usd;
use axum::body::{Body, to_bytes};
use axum::extract::{Form, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use http::{HeaderMap, StatusCode, header};
use serde::Deserialize;
use serde_json::json;

use super::guidance::{Unsent, build_at};
use super::{METRICS, Shared, build};
use crate::server::page::{Page, PageError};
use crate::server::session::{Guess, Session, Sessions};
use crate::server::{Server, session};

const MAX_FORM_BYTES: usize = 1024 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LoginForm {
    password: String,
    next: String,
    /// Of a retry that came when the login had run out.
    guidance: String,
    budget: Option<Usd>,
}

/// A request needs a session, and one that changes anything needs that session's token in its form too.
pub async fn guard(State(server): Shared, request: Request, next: Next) -> Result<Response, PageError> {
    let session = server.sessions.find(request.headers());
    if session.is_none() && request.uri().path() == METRICS {
        let token = bearer(request.headers()).zip(server.services.settings.dashboard.metrics_token.as_deref());
        if token.is_some_and(|(given, token)| equal_in_constant_time(given, token)) {
            return Ok(next.run(request).await);
        }
        let refusal = "give `dashboard.metrics_token` as a bearer token\n";
        return Ok((StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response());
    }
    let (mut head, body) = request.into_parts();
    let too_large = |_| PageError(StatusCode::PAYLOAD_TOO_LARGE, "A form holds at most 1 MiB.".into());
    let body = to_bytes(body, MAX_FORM_BYTES).await.map_err(too_large)?;
    let unsent = if head.method.is_safe() { None } else { Unsent::of(head.uri.path(), &body) };
    let Some(session) = session else {
        let login = match (unsent, head.uri.path_and_query()) {
            (Some(Unsent { build, guidance, budget }), _) => {
                LoginForm { guidance, budget, ..LoginForm::to(&format!("/builds/{build}")) }
            }
            (None, Some(wanted)) if head.method.is_safe() => LoginForm::to(wanted.as_str()),
            _ => LoginForm::to("/"),
        };
        return Ok(login.page(StatusCode::UNAUTHORIZED, None));
    };
    let has_token = url::form_urlencoded::parse(&body)
        .any(|(name, value)| name == "csrf" && equal_in_constant_time(&value, &session.csrf));
    if !(head.method.is_safe() || has_token) {
        let why = "Nothing was done: that form is from an earlier login. Press its button again.";
        let Some(unsent) = unsent else { return Err(PageError(StatusCode::FORBIDDEN, why.into())) };
        return Ok((StatusCode::FORBIDDEN, build::with_notice(&server, &session, unsent, why).await?).into_response());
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
    let login = LoginForm { next: Some(attempt.next.as_str()).filter(is_ours).unwrap_or("/").into(), ..attempt };
    match server.sessions.judge(&login.password) {
        Guess::Right => {
            let (cookie, session) = server.sessions.open(session::origin(&headers));
            ([(header::SET_COOKIE, cookie)], login.destination(&server, &session).await).into_response()
        }
        Guess::Wrong => {
            tracing::warn!("someone gave a wrong password for the dashboard");
            login.page(StatusCode::UNAUTHORIZED, Some("That is not the password."))
        }
        Guess::TooMany => login.page(StatusCode::TOO_MANY_REQUESTS, Some("There were too many tries. Wait a minute.")),
    }
}

pub async fn log_out(headers: HeaderMap) -> impl IntoResponse {
    ([(header::SET_COOKIE, Sessions::close(session::origin(&headers)))], Redirect::to("/"))
}

impl LoginForm {
    fn to(next: &str) -> Self {
        Self { next: next.into(), ..Self::default() }
    }

    fn page(&self, status: StatusCode, mistake: Option<&str>) -> Response {
        let values = json!({"next": self.next, "guidance": self.guidance, "budget": self.budget, "mistake": mistake});
        (status, Page("login.html", values)).into_response()
    }

    async fn destination(self, server: &Server, session: &Session) -> Response {
        match build_at(&self.next) {
            Some(build) if !self.guidance.is_empty() || self.budget.is_some() => {
                let notice = "The build was not retried, since your login had run out. What you typed is kept below.";
                build::with_notice(
                    server,
                    session,
                    Unsent { build, guidance: self.guidance, budget: self.budget },
                    notice,
                )
                .await
                .into_response()
            }
            _ => Redirect::to(&self.next).into_response(),
        }
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
