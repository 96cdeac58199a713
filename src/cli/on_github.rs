//! Which repository on GitHub a number or a URL is about.

use std::path::Path;

use agent_build_analysis::brief::Checkout;
use agent_build_report::terminal;
use anyhow::{Context, Result, ensure};

use crate::git;
use crate::github::{ApiError, Numbered, Personal, is_same_site};
use crate::services::Services;

/// `owner/name` of the checkout's `origin`, if that is on the configured GitHub.
pub async fn origin<'a>(services: &Services, checkout: &'a Checkout) -> Option<&'a str> {
    let urls = git::local::origin_urls(&checkout.dir).await;
    if urls.iter().any(|url| is_same_site(url, &services.settings.github.git_url)) {
        checkout.on_github()
    } else {
        None
    }
}

/// A bare number is one of the `origin` of the checkout at `dir`. A URL needs no checkout.
pub async fn repository_of(services: &Services, numbered: &Numbered, dir: &Path) -> Result<String> {
    let site = &services.settings.github.git_url;
    ensure!(
        numbered.url.as_ref().is_none_or(|url| is_same_site(url, site)),
        "that is not on {site}; for another GitHub, set `github.git_url` and `github.api_url`"
    );
    if let Some(repository) = &numbered.repository {
        return Ok(repository.clone());
    }
    let checkout = git::local::inspect(dir).await?;
    let repository = origin(services, &checkout).await.map(String::from);
    repository.with_context(|| format!("the checkout has no `origin` on {site}; give the URL of #{}", numbered.number))
}

/// `name` is that of an issue or a pull request.
pub fn unreadable(services: &Services, name: &str, error: &ApiError) -> anyhow::Error {
    let hint = match (error, Personal::token_variable()) {
        (_, None) => " (a private repository needs GH_TOKEN)".into(),
        (ApiError::Refused { .. }, Some(variable)) => format!(" with {variable}"),
        _ => String::new(),
    };
    anyhow::anyhow!("cannot read {name}{hint}: {}", terminal::line(&services.redact(&error.to_string())))
}
