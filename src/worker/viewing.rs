//! What people are shown of a build. None of it needs a lease on the build.

use std::sync::Arc;

use agent_build_analysis::brief::{Base, Request};
use agent_build_core::{Build, BuildId};
use agent_build_report::View;

use super::objects;
use crate::git::packs;
use crate::github::App;
use crate::services::Services;
use crate::step_error::StepError;
use crate::store::{BuildRow, StoreError};

const MAX_PATCH_BYTES: u64 = 1024 * 1024;

pub enum Patch {
    /// Nothing is changed yet.
    None,
    /// Its objects were pruned, or are only on another machine.
    Gone,
    Found {
        text: String,
        is_cut: bool,
    },
}

pub async fn view(
    services: &Services,
    id: BuildId,
    request: Request,
    base: Option<Arc<Base>>,
    build: Build,
) -> Result<View, StoreError> {
    let uploads = services.store.traffic().uploads(id).await?;
    Ok(View {
        sent: uploads.iter().filter(|one| one.sent_bytes > 0).map(|one| (one.host.clone(), one.sent_bytes)).collect(),
        refused_uploads: uploads.into_iter().filter(|one| one.refused > 0).map(|one| one.host).collect(),
        records: services.store.records().get_all(build.records()).await?,
        totals: services.store.ledger().stage_totals(id).await?,
        blocked_hosts: services.store.traffic().blocked_hosts(id).await?,
        most_budget: services.settings.policy(request.origin.name()).budget.max_build_usd.unwrap_or_default(),
        label: services.settings.label.clone(),
        page: services.settings.public_url.as_ref().map(|url| format!("{url}/builds/{id}")),
        request,
        base,
        build,
    })
}

/// The newest work against its base. It may have been done on another machine.
pub async fn patch(services: &Services, app: &App, row: &BuildRow) -> Result<Patch, StepError> {
    let branch = row.build.branch();
    let trees = branch.branch_base().map(|branch_base| &branch_base.base).zip(branch.latest());
    let Some((base, work)) = trees.filter(|(base, work)| base != work) else { return Ok(Patch::None) };
    let (mirror, _in_use) = services.mirror(&row.request.origin.key()).await?;
    if !packs::has(&mirror, &work.0).await {
        if let Some(issue) = row.request.issue() {
            let (remote, head) = (app.issue(issue).await.repo.remote().await?, branch.pushed().map(|it| &it.head));
            for commit in row.base.iter().map(|base| &base.commit).chain(head) {
                mirror.fetch(&remote, &commit.0).await?.ok();
            }
        }
        objects::unpack_all(services, row.id, &mirror).await.ok();
    }
    let patch = mirror.diff(base, work, MAX_PATCH_BYTES).await;
    Ok(patch.map_or(Patch::Gone, |(text, is_cut)| Patch::Found { text: services.redact(&text), is_cut }))
}
