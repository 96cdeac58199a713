//! `run --publish`: a labelled issue, built as the App would build it, with a token and no service.

use std::process::ExitCode;

use agent_build_analysis::brief::{Mode, Request};
use anyhow::{Context, Result, ensure};

use super::conclusion::conclude;
use super::{Args, issue};
use crate::cli::foreground::{Foreground, Place};
use crate::cli::{keep_token_out, on_github};
use crate::github::Personal;
use crate::intake::{Intake, request_of_label};
use crate::services::Services;
use crate::worker::janitor;

pub async fn main(args: &Args, services: &Services) -> Result<ExitCode> {
    let numbered = args.spec.as_deref().map(issue::named_by).transpose()?.flatten();
    let numbered = numbered.context("--publish takes an issue's URL or number")?;
    let repository = on_github::repository_of(services, &numbered, &args.repo).await?;
    keep_token_out(services, &repository)?;
    let failure = || format!("cannot build {repository}#{}", numbered.number);
    let github = Personal::new(&services.settings.github, &repository)?;
    let (app, repo) = github.as_app(&services.settings.github, services.write_log()).await.with_context(failure)?;
    let is_pull_request = github.issue(numbered.number).await.with_context(failure)?.is_pull_request();
    ensure!(!is_pull_request, "{}: it is a pull request", failure());

    let (intake, at) = (Intake::new(services, app.clone()), repo.issue(numbered.number));
    let Some((request, labelling)) = request_of_label(&intake, &at).await.with_context(failure)? else {
        eprintln!("No build was started. A comment on the issue says why.");
        return Ok(ExitCode::FAILURE);
    };
    let request = Request { mode: Some(Mode::OneOff), options: args.options(), ..request };
    let driven = Foreground { services, place: Place::Issue(&app) }.drive(&request, &labelling).await?;
    janitor::tidy(services).await;
    conclude(&driven, None, services, args.json)
}
