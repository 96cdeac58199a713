//! A change in the checkout.

use agent_build_analysis::brief::{Checkout, GivenChange, Origin, Request, digest};
use agent_build_core::CommitId;
use agent_build_report::View;
use anyhow::{Result, ensure};

use super::Args;
use crate::cli::foreground::{Foreground, Place};
use crate::cli::keep_token_out;
use crate::git;
use crate::git::{Remote, Revisions};
use crate::services::Services;
use crate::worker::Verbosity;

/// With the commit that it is measured from.
pub async fn prove(args: &Args, services: &Services) -> Result<(View, Option<CommitId>)> {
    ensure!(args.head.is_none(), "--head is for a pull request; give the commit as REV");
    let checkout = git::local::inspect(&args.repo).await?;
    keep_token_out(services, &checkout.name)?;
    let revisions = Revisions(&checkout);
    let commit = revisions.commit_named(&args.rev).await?;
    let base = match &args.base {
        Some(base) => revisions.commit_named(base).await?,
        None => revisions.base_of(&commit).await?,
    };
    if commit == checkout.head && revisions.has_edits().await {
        eprintln!("Edits that are not committed are no part of what is proved.");
    }
    eprintln!("Proving {commit} against {base}");

    let subject = revisions.subject_of(&commit).await;
    let checkout = Checkout { head: base.clone(), ..checkout };
    let origin = Origin::Local(checkout.clone());
    let (mirror, _in_use) = services.mirror(&origin.key()).await?;
    let here = Remote { url: checkout.dir.to_string_lossy().into(), token: None };
    let tree = mirror.tree_of(&mirror.fetch(&here, &commit.0).await??).await?;
    let request = Request::to_prove(origin, &subject, GivenChange { commit, tree });

    let place = Place::Checkout { checkout: &checkout, terminal: None, verbosity: Verbosity::Usual };
    Ok((Foreground { services, place }.drive(&request, &digest(&request)).await?.view, Some(base)))
}
