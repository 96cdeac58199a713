//! An issue as the spec. It is only read.

use std::path::Path;

use agent_build_analysis::brief::{Origin, Request};
use agent_build_analysis::spec::plan;
use agent_build_core::Comment;
use agent_build_report as report;
use anyhow::{Context, Result, bail, ensure};

use super::runner::Runner;
use crate::cli::on_github;
use crate::github::{ApiError, Numbered, Personal, is_same_site};
use crate::intake::{MAX_COMMENT_BYTES, plan_of, words};

/// `None` when `spec` is to be read as a file.
pub fn named_by(spec: &Path) -> Result<Option<Numbered>> {
    if spec.is_file() {
        return Ok(None);
    }
    let Some(text) = spec.to_str() else { return Ok(None) };
    let numbered = Numbered::parse(text, "issues");
    if numbered.is_none() && Numbered::parse(text, "pull").is_some() {
        bail!("that is a pull request's URL; give an issue's");
    }
    let is_url = text.starts_with("https://") || text.starts_with("http://");
    ensure!(numbered.is_some() || !is_url, "that URL is not an issue's, which ends in /OWNER/NAME/issues/NUMBER");
    Ok(numbered)
}

/// With the issue's number, if it is one of `origin`. Its sub-issues are the plan, unless it has another.
pub async fn read(runner: &Runner<'_>, numbered: &Numbered, has_plan: bool) -> Result<(Request, Option<u64>)> {
    let Runner { services, checkout, .. } = *runner;
    let (settings, number) = (&services.settings.github, numbered.number);
    let site = &settings.git_url;
    ensure!(
        numbered.url.as_ref().is_none_or(|url| is_same_site(url, site)),
        "that issue is not on {site}; for another GitHub, set `github.git_url` and `github.api_url`"
    );
    let origin = on_github::origin(services, checkout).await;
    let repository = numbered.repository.as_deref().or(origin).with_context(|| {
        format!("there is no file {number}, and the checkout has no `origin` on {site}; give the issue's URL")
    })?;
    let (github, name) = (Personal::new(settings, repository)?, format!("{repository}#{number}"));
    let unreadable = |error: ApiError| on_github::unreadable(services, &name, &error);
    let issue = github.issue(number).await.map_err(unreadable)?;
    ensure!(!issue.is_pull_request(), "{name} is a pull request; give an issue");
    let comments = newest_words(github.writers_comments(number).await.map_err(unreadable)?);

    // A token that someone has pasted there is not for agents.
    let redact = |text: &str| services.secrets.redactor.redact(text);
    let comments = comments.into_iter().map(|comment| Comment { body: redact(&comment.body), ..comment }).collect();
    let (title, body) = (redact(&issue.title), redact(issue.body.as_deref().unwrap_or_default()));
    let mut request = Request::new(Origin::Local(checkout.clone()), &title, &body, comments);
    if !has_plan && plan::named_in(&request.body) == Ok(None) {
        let family = github.family(&issue.links).await.map_err(unreadable)?;
        request.plan = plan_of(&family, &services.secrets.redactor).map_err(|cause| {
            anyhow::anyhow!("the sub-issues of {name} cannot be built as a plan. {}", report::terminal::line(&cause))
        })?;
    }
    runner.say(&report::terminal::issue(&name, &request));
    Ok((request, origin.is_some_and(|origin| origin.eq_ignore_ascii_case(repository)).then_some(number)))
}

/// As much as the App would give to agents, oldest first.
fn newest_words(comments: Vec<Comment>) -> Vec<Comment> {
    let said =
        comments.into_iter().rev().filter_map(|comment| Some(Comment { body: words(&comment.body)?, ..comment }));
    let mut bytes = 0;
    let fits = |comment: &Comment| {
        bytes += comment.body.len();
        bytes <= MAX_COMMENT_BYTES
    };
    let mut kept: Vec<Comment> = said.take_while(fits).collect();
    kept.reverse();
    kept
}
