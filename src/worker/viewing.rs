//! What people are shown of a build. None of it needs a lease on the build.

use std::sync::Arc;

use agent_build_analysis::brief::{Base, Request};
use agent_build_core::{Build, BuildId};
use agent_build_report::View;

use super::{Fault, Services};
use crate::github::App;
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

impl Services {
    pub async fn view(
        &self,
        id: BuildId,
        request: Request,
        base: Option<Arc<Base>>,
        build: Build,
    ) -> Result<View, StoreError> {
        let uploads = self.store.uploads(id).await?;
        Ok(View {
            sent: uploads
                .iter()
                .filter(|one| one.sent_bytes > 0)
                .map(|one| (one.host.clone(), one.sent_bytes))
                .collect(),
            refused_uploads: uploads.into_iter().filter(|one| one.refused > 0).map(|one| one.host).collect(),
            records: self.store.records(build.records()).await?,
            totals: self.store.stage_totals(id).await?,
            blocked_hosts: self.store.blocked_hosts(id).await?,
            most_budget: self.settings.policy(request.origin.name()).budget.max_build_usd.unwrap_or_default(),
            label: self.settings.label.clone(),
            page: self.settings.public_url.as_ref().map(|url| format!("{url}/builds/{id}")),
            request,
            base,
            build,
        })
    }

    /// The newest work against its base. It may have been done on another machine.
    pub async fn patch(&self, app: &App, row: &BuildRow) -> Result<Patch, Fault> {
        let branch = row.build.branch();
        let trees = branch.branch_base().map(|branch_base| &branch_base.base).zip(branch.latest());
        let Some((base, work)) = trees.filter(|(base, work)| base != work) else { return Ok(Patch::None) };
        let (mirror, _in_use) = self.mirror(&row.request.origin.key()).await?;
        if !mirror.has(&work.0).await {
            if let Some(issue) = row.request.issue() {
                let (remote, head) = (app.issue(issue).await.remote().await?, branch.pushed().map(|it| &it.head));
                for commit in row.base.iter().map(|base| &base.commit).chain(head) {
                    mirror.fetch(&remote, &commit.0).await?.ok();
                }
            }
            self.unpack_all(row.id, &mirror).await.ok();
        }
        let patch = mirror.diff(base, work, MAX_PATCH_BYTES).await;
        Ok(patch.map_or(Patch::Gone, |(text, is_cut)| Patch::Found { text: self.redact(&text), is_cut }))
    }
}
