//! Where a build's code comes from, and where its results go.

mod github;
mod local;

use async_trait::async_trait;

pub use github::GitHubHost;
pub use local::LocalHost;

use super::Fault;
use crate::build::CommitId;
use crate::git::{Author, Mirror, Remote};
use crate::report::View;

/// Every method may be cut off and called again, and does its work once.
#[async_trait]
pub trait Host: Send + Sync {
    /// Brings the base into the mirror. Returns its commit, and its branch where it has one.
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), Fault>;

    /// Where the repository's submodules and Git LFS files are to be had.
    async fn remote(&self) -> Result<Remote, Fault>;

    async fn author(&self) -> Result<Author, Fault>;

    /// Returns the branch's name, which is `wanted` unless that was taken.
    async fn push(&self, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, Fault>;

    /// Returns its URL, where there is such a thing.
    async fn open_pull_request(&self, view: &View) -> Result<Option<String>, Fault>;

    async fn announce_stop(&self, view: &View) -> Result<(), Fault>;

    /// Makes what people see match the build. Views in between may be skipped.
    async fn show(&self, view: &View) -> Result<(), Fault>;

    /// Waits until progress may be shown again. The first and the last view never wait.
    async fn ready_to_show(&self) {}

    /// What an agent is doing at this moment.
    fn activity(&self, line: &str);
}
