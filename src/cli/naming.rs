//! How people name a build on the command line.

use agent_build_core::BuildId;
use anyhow::{Context, Result};

use crate::github::Numbered;
use crate::store::Store;

/// By its id, or as the latest build of an issue.
pub async fn find(store: &Store, name: &str) -> Result<BuildId> {
    if let Ok(id) = name.parse() {
        store.lookup().is_settled(BuildId(id)).await?.with_context(|| format!("there is no build {id}"))?;
        return Ok(BuildId(id));
    }
    let short = name.split_once('#').filter(|(repository, _)| repository.split('/').count() == 2);
    let short = short.and_then(|(repository, number)| Some((repository.to_owned(), number.parse().ok()?)));
    let linked = || Numbered::parse(name, "issues").and_then(|issue| Some((issue.repository?, issue.number)));
    let (repository, number) =
        short.or_else(linked).context("name a build by its id, or its issue as OWNER/NAME#12 or by its URL")?;
    let latest = store.lookup().latest_build_by_name(&repository, number).await?;
    latest.with_context(|| format!("there is no build of {repository}#{number}"))
}
