//! Where a build's code comes from, and where its results go.

mod github;
mod local;
mod replay;
mod repository;
mod terminal;
mod transfer;

use agent_build_analysis::brief::Request;
use agent_build_core::money::Usd;
use agent_build_core::{Build, CommitId, Finding, Opened, Pull, Ruling};
use agent_build_report::View;
use async_trait::async_trait;
pub use github::GitHubHost;
pub use local::{Interview, LocalHost, Verbosity};
pub use replay::ReplayHost;
pub use repository::Repository;
pub use terminal::Terminal;
pub use transfer::WORKFLOW_REFUSAL;

use crate::git::{Author, Mirror};
use crate::step_error::StepError;

/// Every method may be cut off and called again, and does its work once.
#[async_trait]
pub trait Host: Send + Sync {
    fn repository(&self) -> &dyn Repository;

    /// What is left for this build of a budget that it shares. Past that it rests, and can go on when there is more.
    fn allowance(&self) -> Option<Usd> {
        None
    }

    /// The open issues that block the request.
    async fn screen(&self, _request: &Request, _minds_rivals: bool) -> Result<Vec<String>, StepError> {
        Ok(Vec::new())
    }

    /// Whether the request goes ahead of `pause_on_red_base`.
    async fn may_start_on_red(&self) -> Result<bool, StepError> {
        Ok(true)
    }

    /// The names of the repository's own checks that are red at the first of `commits`.
    async fn failing_checks(&self, _commits: &[CommitId], _are_due: bool) -> Result<Vec<String>, StepError> {
        Ok(Vec::new())
    }

    /// Makes sure that people can say which issue fixes the base.
    async fn offer_fix_label(&self) -> Result<(), StepError> {
        Ok(())
    }

    /// The branch that the pull request is to be merged into.
    async fn target_of(&self, _pull: Option<&Pull>) -> Result<Option<String>, StepError> {
        Ok(None)
    }

    async fn author(&self) -> Result<Author, StepError>;

    /// The addresses of the images on the issue and on its pull request, signed where they are private.
    async fn rendered_images(&self, _pull: Option<u64>) -> Result<Vec<String>, StepError> {
        Ok(Vec::new())
    }

    async fn requires_signatures(&self, _branch: &str) -> Result<bool, StepError> {
        Ok(false)
    }

    /// Makes the commits from `tip` to `head` again with signatures, where there is a way to. Returns the new head.
    async fn sign(&self, _mirror: &Mirror, _tip: &CommitId, head: &CommitId) -> Result<CommitId, StepError> {
        Ok(head.clone())
    }

    /// Returns the branch's name, which is `wanted` unless that was taken.
    async fn push(&self, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, StepError>;

    /// Moves our branch on from the given head. False when someone else has moved it since.
    async fn advance(
        &self,
        mirror: &Mirror,
        commit: &CommitId,
        onto: (&str, &CommitId),
        build: &Build,
    ) -> Result<bool, StepError>;

    /// Opens the pull request, where there is such a thing, or brings it up to date.
    async fn deliver(&self, view: &View) -> Result<Option<Opened>, StepError>;

    async fn show_notices(&self, _view: &View) -> Result<(), StepError> {
        Ok(())
    }

    /// A person's ruling on a disputed finding, on which the `unmet` criteria rest. `None` leaves it to the judge.
    async fn rule(&self, _view: &View, _finding: &Finding, _unmet: &[String]) -> Result<Option<Ruling>, StepError> {
        Ok(None)
    }

    async fn announce_stop(&self, view: &View) -> Result<(), StepError>;

    /// Has the pick from a backlog built, where whoever asked for it does not do that.
    async fn announce_pick(&self, _view: &View) -> Result<(), StepError> {
        Ok(())
    }

    /// Makes what people see match the build. Views in between may be skipped.
    async fn show(&self, view: &View) -> Result<(), StepError>;

    /// Waits until progress may be shown again. The first and the last view never wait.
    async fn ready_to_show(&self) {}

    /// What an agent is doing at this moment.
    fn activity(&self, line: &str);
}
