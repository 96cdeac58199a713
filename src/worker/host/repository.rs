//! Where code is fetched from.

use async_trait::async_trait;

use super::transfer::transfer_fault;
use crate::brief::Checkout;
use crate::build::{CommitId, Trouble};
use crate::git::{Mirror, Remote};
use crate::github::Issue;
use crate::worker::Fault;

#[async_trait]
pub trait Repository: Send + Sync {
    /// Brings the default branch, or a checkout's HEAD, into the mirror. Returns its commit, and the branch's name.
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), Fault>;

    /// `None` when there is no such branch.
    async fn fetch_branch(&self, mirror: &Mirror, name: &str) -> Result<Option<CommitId>, Fault>;

    /// Where its submodules and Git LFS files are to be had.
    async fn remote(&self) -> Result<Remote, Fault>;
}

#[async_trait]
impl Repository for Issue {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), Fault> {
        let branch = self.default_branch().await?;
        let empty = || Trouble::new("The repository is empty.", "Push a first commit to its default branch.");
        Ok((self.fetch_branch(mirror, &branch).await?.ok_or_else(empty)?, Some(branch)))
    }

    async fn fetch_branch(&self, mirror: &Mirror, name: &str) -> Result<Option<CommitId>, Fault> {
        match mirror.fetch(&self.proven_remote().await?, &format!("refs/heads/{name}")).await? {
            Ok(commit) => Ok(Some(commit)),
            Err(error) if error.output.contains("couldn't find remote ref") => Ok(None),
            Err(error) => Err(transfer_fault(error, "The repository cannot be fetched.")),
        }
    }

    async fn remote(&self) -> Result<Remote, Fault> {
        Ok(Issue::remote(self).await?)
    }
}

#[async_trait]
impl Repository for Checkout {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), Fault> {
        let remote = self.remote().await?;
        Ok((mirror.fetch(&remote, &self.head.0).await?.map_err(anyhow::Error::from)?, None))
    }

    /// A branch in the checkout is the person's as soon as it is made, so later work gets another.
    async fn fetch_branch(&self, _: &Mirror, _: &str) -> Result<Option<CommitId>, Fault> {
        Ok(None)
    }

    async fn remote(&self) -> Result<Remote, Fault> {
        Ok(Remote { url: self.dir.to_string_lossy().into(), token: None })
    }
}
