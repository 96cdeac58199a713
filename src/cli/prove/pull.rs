//! A pull request on GitHub. It is only read.

use agent_build_analysis::brief::{Checkout, Origin, Request, digest};
use agent_build_core::CommitId;
use agent_build_report::{View, terminal};
use anyhow::{Result, ensure};

use super::Args;
use crate::cli::foreground::{Foreground, Place};
use crate::cli::{keep_token_out, on_github};
use crate::git;
use crate::github::{Numbered, Personal};
use crate::services::Services;

/// Git shortens a commit's id to no fewer digits than this.
const SHORTEST_ID: usize = 7;

/// Digits alone are a pull request's number, unless they are a branch, a tag or a commit of the checkout.
pub async fn named_by(args: &Args) -> Option<Numbered> {
    let numbered = Numbered::parse(&args.rev, "pull")?;
    let is_commit_id = args.rev.len() >= SHORTEST_ID && git::local::find_commit(&args.repo, &args.rev).await.is_some();
    let is_revision = is_commit_id || git::local::has_ref(&args.repo, &args.rev).await;
    (!is_revision).then_some(numbered)
}

/// With the commit that it is measured from, if it came that far.
pub async fn prove(args: &Args, services: &Services, numbered: &Numbered) -> Result<(View, Option<CommitId>)> {
    ensure!(args.base.is_none(), "a pull request is measured from its own target; leave --base out");
    let repository = on_github::repository_of(services, numbered, &args.repo).await?;
    keep_token_out(services, &repository)?;
    let github = Personal::new(&services.settings.github, &repository)?;
    let name = format!("{repository}#{}", numbered.number);
    let unreadable = |error| on_github::unreadable(services, &name, &error);
    let pull = github.pull_request(numbered.number).await.map_err(unreadable)?;
    let change = github.change(args.head.as_ref().unwrap_or(&pull.head.sha)).await.map_err(unreadable)?;
    eprintln!("Proving {} at {}", terminal::line(&name), change.commit);

    // Nothing is at that path. It names the repository's caches, wherever the command is run from.
    let dir = services.settings.data_dir.join("on-github").join(digest(&github.remote().url.to_lowercase()));
    let checkout = Checkout { dir, head: pull.base.sha.clone(), name: repository };
    let request = Request::to_prove(Origin::Local(checkout.clone()), &services.redact(&pull.title), change);
    let request = Request { pull: Some(pull.given()), ..request };
    let place = Place::PullRequest { checkout: &checkout, github: &github };
    let view = Foreground { services, place }.drive(&request, &digest(&request)).await?.view;
    let base = view.base.as_ref().map(|base| base.commit.clone());
    Ok((view, base))
}
