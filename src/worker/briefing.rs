//! Gathers what a turn's prompt shows.

use super::workshop::Workshop;
use super::{Fault, Site};
use crate::agent::prompt::{self, Material};
use crate::build::{Build, Job, TreeId, Turn};
use crate::proof::Records;

const MAX_DIFF_BYTES: u64 = 300 * 1024;

impl Workshop<'_> {
    pub async fn prompt(&self, site: &Site<'_>, build: &Build, turn: &Turn) -> Result<String, Fault> {
        let store = &self.services.store;
        let records: Records = store.records(turn.job.records()).await?;
        let diff = async |from: &TreeId, to: &TreeId| site.mirror.diff(from, to, MAX_DIFF_BYTES).await;
        let (diff, news) = match &turn.job {
            Job::Review { proof, since, .. } => {
                let delivered =
                    build.branch().footing().filter(|on| build.pull().is_some() && on.tree != *proof.tree());
                let news = match since.as_ref().or(delivered.map(|footing| &footing.tree)) {
                    Some(since) => Some(diff(since, proof.tree()).await?),
                    None => None,
                };
                (Some(diff(&site.base.tree, proof.tree()).await?), news)
            }
            Job::Agree { start, agreed: None, trial, .. } => (Some(diff(start, &trial.tree).await?), None),
            Job::Agree { start, agreed: Some(agreed), trial, coverage } => {
                let before = site.cross(&site.compare(start, agreed).await?, coverage).await?.tree;
                let now = site.cross(&site.compare(start, &trial.tree).await?, coverage).await?.tree;
                (Some(diff(start, &now).await?), Some(diff(&before, &now).await?))
            }
            _ => (None, None),
        };
        let material = Material {
            request: &self.request,
            base: &site.base,
            build,
            rules: &site.rules,
            turn,
            baseline: site.baseline.as_ref(),
            records: &records,
            diff,
            news,
            uploads: site.base.uploads.listed(&site.sandbox.uploads_inside()),
            blocked_hosts: &store.blocked_hosts(self.hold.id).await?,
        };
        Ok(prompt::render(&material).map_err(anyhow::Error::from)?)
    }
}
