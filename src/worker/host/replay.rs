//! A build of a checkout's past. It fetches nothing that came after its base, and its work stays in its own mirror.

use agent_build_analysis::brief::Checkout;
use agent_build_analysis::brief::upstream::Upstream;
use agent_build_core::money::Usd;
use agent_build_core::{Build, CommitId, Opened};
use agent_build_report::View;
use async_trait::async_trait;

use super::{Host, LocalHost, Repository};
use crate::git::{Author, Mirror, Remote};
use crate::step_error::StepError;
use crate::worker::Source;

pub struct ReplayHost {
    /// The person's, with the base as its head.
    checkout: Checkout,
    allowance: Usd,
    screen: LocalHost<'static>,
}

impl ReplayHost {
    pub fn new(checkout: Checkout, allowance: Usd) -> Self {
        Self { screen: LocalHost::new(checkout.clone()), checkout, allowance }
    }
}

#[async_trait]
impl Repository for ReplayHost {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), StepError> {
        self.fetch_commit(mirror, &self.checkout.head).await?;
        Ok((self.checkout.head.clone(), None))
    }

    async fn fetch_branch(&self, _: &Mirror, _: &str) -> Result<Option<CommitId>, StepError> {
        Ok(None)
    }

    async fn upstream(&self, mirror: &Mirror, source: &Source) -> Result<Upstream, StepError> {
        self.checkout
            .upstream(mirror, source)
            .await
            .map(|it| Upstream::new("", &it.default_branch, source.commit.clone()))
    }

    async fn remote(&self) -> Result<Remote, StepError> {
        self.checkout.remote().await
    }
}

#[async_trait]
impl Host for ReplayHost {
    fn repository(&self) -> &dyn Repository {
        self
    }

    fn allowance(&self) -> Option<Usd> {
        Some(self.allowance)
    }

    async fn author(&self) -> Result<Author, StepError> {
        Ok(Author::local())
    }

    async fn push(&self, _: &Mirror, _: &CommitId, wanted: &str) -> Result<String, StepError> {
        Ok(wanted.into())
    }

    async fn advance(&self, _: &Mirror, _: &CommitId, _: (&str, &CommitId), _: &Build) -> Result<bool, StepError> {
        Ok(false)
    }

    async fn deliver(&self, _: &View) -> Result<Option<Opened>, StepError> {
        Ok(None)
    }

    async fn announce_stop(&self, _: &View) -> Result<(), StepError> {
        Ok(())
    }

    async fn show(&self, view: &View) -> Result<(), StepError> {
        self.screen.show(view).await
    }

    fn activity(&self, line: &str) {
        self.screen.activity(line);
    }
}
