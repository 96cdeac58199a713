//! One held build, with all that its effects need.

use std::path::PathBuf;

use anyhow::Context;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::{Fault, Host, Services, Site, read_base};
use crate::brief::{Base, Request};
use crate::build::{Build, Check, Evidence, GitStep, Outcome, Publish, Step};
use crate::config::Policy;
use crate::git::Mirror;
use crate::lock::Lock;
use crate::report::View;
use crate::sandbox::remove_tree;
use crate::store::{Hold, StoreError, Stored};

pub struct Workshop<'a> {
    pub services: &'a Services,
    pub host: &'a dyn Host,
    pub hold: Hold,
    pub request: Request,
    pub policy: Policy,
    /// The build's own directory on this machine.
    pub dir: PathBuf,
    pub base: OnceCell<Base>,
    mirror: OnceCell<(Mirror, Lock)>,
}

impl<'a> Workshop<'a> {
    pub fn open(services: &'a Services, host: &'a dyn Host, stored: Stored) -> (Self, Build) {
        let Stored { hold, key, request, base, build, .. } = stored;
        let (policy, dir) =
            (services.settings.policy(request.origin.name()), services.settings.data_dir.join("builds").join(key));
        (
            Self {
                services,
                host,
                hold,
                request,
                policy,
                dir,
                base: OnceCell::new_with(base),
                mirror: OnceCell::new(),
            },
            build,
        )
    }

    /// An agent's turn ends early at `interrupt`, with its work kept; a check is given up, and gives `None`.
    pub async fn perform(
        &self,
        build: &Build,
        step: &Step,
        interrupt: &CancellationToken,
    ) -> Result<Option<Outcome>, Fault> {
        Ok(Some(match step {
            Step::Git(GitStep::ReadBase) => {
                let base = self.base.get_or_try_init(|| self.freeze_base()).await?;
                Outcome::Base { tree: base.tree.clone(), limits: base.config.limits() }
            }
            Step::Git(GitStep::Commit { tree, concerns }) => {
                let head = self.commit(tree, concerns).await?;
                self.keep_objects(self.mirror().await?, &head.0).await?;
                Outcome::Committed(head)
            }
            Step::Agent(turn) => {
                let site = self.site(build).await?;
                let outcome = self.take_turn(&site, build, turn, interrupt).await;
                self.services.store.add_blocked_hosts(self.hold.id, &site.blocked_hosts()).await?;
                outcome?
            }
            Step::Check(check) => {
                let site = self.site(build).await?;
                let Some(evidence) = interrupt.run_until_cancelled(self.check(&site, build, check)).await else {
                    return Ok(None);
                };
                self.services.store.add_blocked_hosts(self.hold.id, &site.blocked_hosts()).await?;
                Outcome::Checked(evidence?)
            }
            Step::Publish(Publish::Branch(commit)) => {
                Outcome::Pushed { branch: self.host.push(self.mirror().await?, commit, &self.request.branch()).await? }
            }
            Step::Publish(Publish::PullRequest) => {
                Outcome::Published { url: self.host.open_pull_request(&self.view(build).await?).await? }
            }
            Step::Publish(Publish::Stop) => {
                self.host.announce_stop(&self.view(build).await?).await?;
                Outcome::Published { url: None }
            }
            Step::Wait(_) => Outcome::Woke,
        }))
    }

    async fn check(&self, site: &Site<'_>, build: &Build, check: &Check) -> Result<Evidence, Fault> {
        let round = build.attempt().map_or(1, |attempt| attempt.round());
        let span = self.services.store.open_span(self.hold.id, check.stage(), round).await?;
        let started = std::time::Instant::now();
        let evidence = site.check(check).await;
        self.services.store.close_span(span, started.elapsed(), "").await?;
        evidence
    }

    async fn freeze_base(&self) -> Result<Base, Fault> {
        let base = read_base(self.host, self.mirror().await?, &self.policy).await?;
        self.services.store.freeze_base(self.hold, &base).await?;
        Ok(base)
    }

    pub fn base(&self) -> anyhow::Result<&Base> {
        self.base.get().context("the build has no base")
    }

    /// With all of the build's objects in it.
    pub async fn mirror(&self) -> Result<&Mirror, Fault> {
        let open = || async {
            let (mirror, in_use) = self.services.mirror(&self.request.origin.key()).await?;
            self.restore_objects(&mirror).await.map(|()| (mirror, in_use))
        };
        Ok(&self.mirror.get_or_try_init(open).await?.0)
    }

    async fn site(&self, build: &Build) -> Result<Site<'_>, Fault> {
        self.mirror().await?;
        let scratch = self.dir.join("scratch").join(self.hold.epoch.to_string());
        let mut site = Site::new(self.services, &self.request.origin, self.base()?, scratch).await?;
        site.ensure_room()?;
        if let Some(baseline) = build.attempt().and_then(|attempt| attempt.baseline()) {
            site.baseline = Some(site.gate_record(baseline).await?);
        }
        Ok(site)
    }

    pub async fn view(&self, build: &Build) -> Result<View, StoreError> {
        let store = &self.services.store;
        Ok(View {
            request: self.request.clone(),
            base: self.base.get().cloned(),
            build: build.clone(),
            records: store.records(build.records()).await?,
            totals: store.stage_totals(self.hold.id).await?,
            blocked_hosts: store.blocked_hosts(self.hold.id).await?,
            label: self.services.settings.label.clone(),
        })
    }

    /// `part` is relative to the build's directory.
    pub async fn clear(&self, part: &str) {
        let dir = self.dir.join(part);
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || remove_tree(&dir)).await {
            tracing::warn!("cannot remove the build's files: {error}");
        }
    }
}
