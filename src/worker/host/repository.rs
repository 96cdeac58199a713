//! Where code is fetched from.

use agent_build_analysis::brief::Checkout;
use agent_build_analysis::brief::upstream::Upstream;
use agent_build_core::{CommitId, Diagnosis};
use anyhow::Context;
use async_trait::async_trait;

use super::transfer::transfer_error;
use crate::git::{GitError, Mirror, Remote, local, merges};
use crate::github::{Personal, RepoClient};
use crate::step_error::StepError;
use crate::worker::Source;

#[async_trait]
pub trait Repository: Send + Sync {
    /// Brings the default branch, or a checkout's HEAD, into the mirror, with all tags. Returns its commit, and the
    /// branch's name.
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), StepError>;

    /// `None` when there is no such branch.
    async fn fetch_branch(&self, mirror: &Mirror, name: &str) -> Result<Option<CommitId>, StepError>;

    /// What the copies of a build on `source` are clones of.
    async fn upstream(&self, mirror: &Mirror, source: &Source) -> Result<Upstream, StepError>;

    /// Where its submodules and Git LFS files are to be had.
    async fn remote(&self) -> Result<Remote, StepError>;

    async fn fetch_commit(&self, mirror: &Mirror, commit: &CommitId) -> Result<(), StepError> {
        let fetched = mirror.fetch(&self.remote().await?, &commit.0).await?;
        fetched.map(drop).map_err(|error| transfer_error(error, "The change's commit cannot be fetched."))
    }
}

#[async_trait]
impl Repository for RepoClient {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), StepError> {
        let described = self.described().await?;
        if described.has_pull_requests == Some(false) {
            let remedy = "Turn them on in the repository's settings, under Features.";
            return Err(Diagnosis::new("The repository takes no pull requests.", remedy).into());
        }
        fetch_default(mirror, &self.proven_remote().await?, described.default_branch).await
    }

    async fn fetch_branch(&self, mirror: &Mirror, name: &str) -> Result<Option<CommitId>, StepError> {
        unless_absent(mirror.fetch(&self.proven_remote().await?, &format!("refs/heads/{name}")).await?)
    }

    async fn upstream(&self, mirror: &Mirror, source: &Source) -> Result<Upstream, StepError> {
        upstream_at(&self.proven_remote().await?.url, mirror, source).await
    }

    async fn remote(&self) -> Result<Remote, StepError> {
        Ok(RepoClient::remote(self).await?)
    }
}

#[async_trait]
impl Repository for Personal {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), StepError> {
        fetch_default(mirror, &Personal::remote(self), self.default_branch().await?).await
    }

    async fn fetch_branch(&self, mirror: &Mirror, name: &str) -> Result<Option<CommitId>, StepError> {
        unless_absent(mirror.fetch(&Personal::remote(self), &format!("refs/heads/{name}")).await?)
    }

    async fn upstream(&self, mirror: &Mirror, source: &Source) -> Result<Upstream, StepError> {
        upstream_at(&Personal::remote(self).url, mirror, source).await
    }

    async fn remote(&self) -> Result<Remote, StepError> {
        Ok(Personal::remote(self))
    }
}

async fn fetch_default(
    mirror: &Mirror,
    remote: &Remote,
    branch: String,
) -> Result<(CommitId, Option<String>), StepError> {
    let empty = || Diagnosis::new("The repository is empty.", "Push a first commit to its default branch.");
    let fetched = mirror.fetch_as_clone(remote, &format!("refs/heads/{branch}")).await?;
    Ok((unless_absent(fetched)?.ok_or_else(empty)?, Some(branch)))
}

async fn upstream_at(url: &str, mirror: &Mirror, source: &Source) -> Result<Upstream, StepError> {
    let default = source.default.as_ref().context("the default branch is not known")?;
    let fork =
        if source.is_default { None } else { merges::fork_point(mirror, &default.commit, &source.commit).await? };
    let mut upstream = Upstream::new(url, &default.name, fork.unwrap_or_else(|| source.commit.clone()));
    upstream.branches.extend(source.branch.clone().map(|name| (name, source.commit.clone())));
    Ok(upstream)
}

fn unless_absent(fetched: Result<CommitId, GitError>) -> Result<Option<CommitId>, StepError> {
    match fetched {
        Ok(commit) => Ok(Some(commit)),
        Err(error) if error.output.contains("couldn't find remote ref") => Ok(None),
        Err(error) => Err(transfer_error(error, "The repository cannot be fetched.")),
    }
}

#[async_trait]
impl Repository for Checkout {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), StepError> {
        let remote = self.remote().await?;
        Ok((mirror.fetch_as_clone(&remote, &self.head.0).await?.map_err(anyhow::Error::from)?, None))
    }

    /// A branch in the checkout is the person's as soon as it is made, so later work gets another.
    async fn fetch_branch(&self, _: &Mirror, _: &str) -> Result<Option<CommitId>, StepError> {
        Ok(None)
    }

    async fn upstream(&self, _: &Mirror, source: &Source) -> Result<Upstream, StepError> {
        Ok(local::upstream(&self.dir, &source.commit).await)
    }

    async fn remote(&self) -> Result<Remote, StepError> {
        Ok(Remote { url: self.dir.to_string_lossy().into(), token: None })
    }
}
