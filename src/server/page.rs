//! HTML from the templates in `pages/`, which escape every value. A page holds its own style and script, and may load
//! and run nothing else.

use std::sync::LazyLock;

use agent_build_report as report;
use axum::response::{Html, IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{StatusCode, header};
use jiff::Timestamp;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Value};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::markdown;
use crate::store::now;

const STYLE: &str = include_str!("pages/style.css");
const SCRIPT: &str = include_str!("pages/script.js");

const TEMPLATES: [(&str, &str); 13] = [
    ("layout.html", include_str!("pages/layout.html")),
    ("parts.html", include_str!("pages/parts.html")),
    ("problem.html", include_str!("pages/problem.html")),
    ("setup.html", include_str!("pages/setup.html")),
    ("handover.html", include_str!("pages/handover.html")),
    ("login.html", include_str!("pages/login.html")),
    ("builds.html", include_str!("pages/builds.html")),
    ("one_build.html", include_str!("pages/one_build.html")),
    ("overview.html", include_str!("pages/overview.html")),
    ("unreadable.html", include_str!("pages/unreadable.html")),
    ("step.html", include_str!("pages/step.html")),
    ("diff.html", include_str!("pages/diff.html")),
    ("retro.html", include_str!("pages/retro.html")),
];

static PAGES: LazyLock<Result<Environment, minijinja::Error>> = LazyLock::new(|| {
    let mut pages = Environment::new();
    pages.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    pages.add_global("style", Value::from_safe_string(STYLE.into()));
    pages.add_global("script", Value::from_safe_string(SCRIPT.into()));
    pages.add_filter("markdown", |text: &str| Value::from_safe_string(markdown::to_html(text)));
    pages.add_filter("duration", report::duration);
    pages.add_filter("dollars", |dollars: f64| {
        agent_build_core::money::Usd::try_from(dollars).unwrap_or_default().to_string()
    });
    pages.add_filter("time", |second: i64, format: &str| {
        Timestamp::from_second(second).unwrap_or_default().strftime(format).to_string()
    });
    pages.add_filter("query", |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>());
    pages.add_filter("ago", ago);
    TEMPLATES.into_iter().try_for_each(|(name, source)| pages.add_template(name, source)).map(|()| pages)
});

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; \
         connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
});

pub struct Page(pub &'static str, pub serde_json::Value);

/// Why a request is not served, for the person who made it.
pub struct PageError(pub StatusCode, pub String);

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let render = || -> anyhow::Result<String> {
            let pages = PAGES.as_ref().map_err(|error| anyhow::anyhow!("{error}"))?;
            Ok(pages.get_template(self.0)?.render(Serde(&self.1))?)
        };
        let headers = [
            (header::CONTENT_SECURITY_POLICY, POLICY.as_str()),
            (header::CACHE_CONTROL, "no-store"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            // The set-up page's address is a secret.
            (header::REFERRER_POLICY, "strict-origin"),
        ];
        match render() {
            Ok(html) => (headers, Html(html)).into_response(),
            Err(error) => {
                tracing::error!("a page cannot be made: {error:#}");
                StatusCode::INTERNAL_SERVER_ERROR.into_response()
            }
        }
    }
}

impl IntoResponse for PageError {
    fn into_response(self) -> Response {
        (self.0, Page("problem.html", json!({"title": self.0.canonical_reason(), "problem": self.1}))).into_response()
    }
}

/// The cause goes only to the log, which is redacted.
impl<E: Into<anyhow::Error>> From<E> for PageError {
    fn from(error: E) -> Self {
        tracing::error!("a request failed: {:#}", error.into());
        Self(StatusCode::INTERNAL_SERVER_ERROR, "That failed. The service's log says why.".into())
    }
}

fn ago(second: i64) -> String {
    match now().saturating_sub(second) / 60 {
        ..1 => "just now".into(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
