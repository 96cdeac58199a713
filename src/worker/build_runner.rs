//! One held build, with all that its effects share.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use agent_build_analysis::brief::{Base, Confinement, Mode, Request, SubmodulesAndLfs};
use agent_build_core::{Build, Diagnosis};
use agent_build_report::View;
use anyhow::Context;
use tokio::sync::OnceCell;

use super::base::find_base;
use super::objects::unpack_all;
use super::{Host, viewing};
use crate::checks::CheckRunner;
use crate::checks::runner::prepared::PIN;
use crate::config::Policy;
use crate::git::{Mirror, packs, submodules_and_lfs};
use crate::lock::Lock;
use crate::sandbox::{LastLook, remove_tree};
use crate::services::Services;
use crate::step_error::StepError;
use crate::store::{Lease, StoreError, Stored};

pub struct BuildRunner<'a> {
    pub services: &'a Services,
    pub host: &'a dyn Host,
    pub lease: Lease,
    pub request: Request,
    pub policy: Policy,
    /// The build's own directory on this machine.
    pub dir: PathBuf,
    base: Mutex<Option<Arc<Base>>>,
    mirror: OnceCell<(Mirror, Lock)>,
    last_look: LastLook,
    /// The generation of the mirror that has the build's objects.
    restored_to: tokio::sync::Mutex<Option<String>>,
}

impl<'a> BuildRunner<'a> {
    pub fn open(services: &'a Services, host: &'a dyn Host, stored: Stored) -> (Self, Build) {
        let Stored { lease, key, request, base, build, .. } = stored;
        let policy = services.settings.policy(request.origin.name());
        let policy = if request.mode == Some(Mode::Replay) { policy.for_replay() } else { policy };
        let dir = services.settings.data_dir.join("builds").join(key);
        (
            Self {
                services,
                host,
                lease,
                request,
                policy,
                dir,
                base: Mutex::new(base.map(Arc::new)),
                mirror: OnceCell::new(),
                last_look: LastLook::default(),
                restored_to: Default::default(),
            },
            build,
        )
    }

    pub fn frozen_base(&self) -> Option<Arc<Base>> {
        self.base.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// It is stored together with the outcome of the step.
    pub fn adopt_base(&self, base: Base) {
        *self.base.lock().unwrap_or_else(PoisonError::into_inner) = Some(base.into());
    }

    pub fn base(&self) -> anyhow::Result<Arc<Base>> {
        self.frozen_base().context("the build has no base")
    }

    /// With all of the build's objects in it.
    pub async fn mirror(&self) -> Result<&Mirror, StepError> {
        let repository = self.request.origin.key();
        let (mirror, _) = self.mirror.get_or_try_init(|| self.services.mirror(&repository)).await?;
        let mut restored_to = self.restored_to.lock().await;
        if restored_to.as_ref() != Some(&mirror.generation()) {
            mirror.make_if_missing().await?;
            let generation = mirror.generation();
            self.restore_objects(mirror).await?;
            *restored_to = Some(generation);
        }
        Ok(mirror)
    }

    /// Whether the mirror that had them has been replaced by this one.
    pub async fn has_lost_its_objects(&self, mirror: &Mirror) -> bool {
        self.restored_to.lock().await.as_ref().is_some_and(|generation| *generation != mirror.generation())
    }

    /// Brings the base and the build's own objects into a mirror that may never have seen them.
    async fn restore_objects(&self, mirror: &Mirror) -> Result<(), StepError> {
        if let Some(change) = &self.request.change
            && !packs::has(mirror, &change.commit.0).await
        {
            self.host.repository().fetch_commit(mirror, &change.commit).await?;
        }
        let Some(base) = self.frozen_base() else { return Ok(()) };
        if !(packs::has(mirror, &base.commit.0).await && unpack_all(self.services, self.lease.id, mirror).await.is_ok())
        {
            find_base(self.host.repository(), mirror, &self.policy, Some(&base)).await?;
            if !packs::has(mirror, &base.commit.0).await {
                let problem =
                    format!("The commit that this build started from, {}, is no longer on the base.", base.commit);
                return Err(
                    Diagnosis::new(problem, "The base's history was rewritten, so this build cannot go on.").into()
                );
            }
            unpack_all(self.services, self.lease.id, mirror).await?;
        }
        if base.submodules_and_lfs != SubmodulesAndLfs::default() {
            submodules_and_lfs::attach(mirror, &self.host.repository().remote().await?, &base.tree).await?;
        }
        Ok(())
    }

    /// The build as it was stored before the present step.
    pub async fn stored_build(&self) -> Result<Build, StepError> {
        Ok(self.services.store.lookup().build(self.lease.id).await?.context("the build is not stored")?.build)
    }

    pub async fn check_runner_on(&self, base: Arc<Base>) -> Result<CheckRunner<'_>, StepError> {
        self.mirror().await?;
        let scratch = self.dir.join("scratch").join(self.lease.epoch.to_string());
        let mut check_runner =
            CheckRunner::with_look(self.services, &self.request.origin, base, scratch, &self.last_look).await?;
        self.services.ensure_room()?;
        check_runner.given = self.request.change.clone();
        let is_forks = check_runner.base.confinement == Confinement::Fork;
        check_runner.witness = is_forks.then(|| format!("the fork of build {}", self.lease.id));
        // No agent can move a submodule, so on GitHub it is worth a call only for a person's change.
        if self.request.change.is_some() || self.request.issue().is_none() {
            check_runner.submodules_from = Some(self.host.repository().remote().await?);
        }
        check_runner.pin = Some(self.dir.join(PIN));
        Ok(check_runner)
    }

    pub async fn check_runner(&self, build: &Build) -> Result<CheckRunner<'_>, StepError> {
        let mut check_runner = self.check_runner_on(self.base()?).await?;
        check_runner.attempt = self.attempt_name(build);
        check_runner.branch_base = build.branch().branch_base().cloned();
        if let Some(baseline) = build.attempt().and_then(|attempt| attempt.baseline) {
            check_runner.baseline = Some(check_runner.gate_record(baseline).await?);
        }
        Ok(check_runner)
    }

    pub fn attempt_name(&self, build: &Build) -> String {
        format!("{}.{}", self.lease.id, build.earlier().len())
    }

    pub async fn view(&self, build: &Build) -> Result<View, StoreError> {
        viewing::view(self.services, self.lease.id, self.request.clone(), self.frozen_base(), build.clone()).await
    }

    /// `part` is relative to the build's directory.
    pub async fn clear(&self, part: &str) {
        let dir = self.dir.join(part);
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || remove_tree(&dir)).await {
            tracing::warn!("cannot remove the build's files: {error}");
        }
    }
}
