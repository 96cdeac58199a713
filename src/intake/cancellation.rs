//! A build that is no longer wanted.

use super::{Intake, Unfinished};
use crate::brief::IssueRef;
use crate::build::{Cancel, Input};
use crate::github::ApiError;

impl Intake {
    /// Cancels the issue's build, unless the issue is open and labelled after all.
    pub(super) async fn withdrawn(&self, at: &IssueRef) -> Result<(), Unfinished> {
        // Asked first, so that an admission which ends in between is seen as a build.
        let is_being_admitted = self.is_being_admitted(at).await?;
        let build = match self.store.active_build(&at.repository_key(), &at.number.to_string()).await? {
            Some(active) if !active.is_ending => active.wake.build,
            None if is_being_admitted => return Err(Unfinished::Busy),
            _ => return Ok(()),
        };
        let cancel = match self.app.issue(at).await.state().await {
            Ok(state) if !state.is_open() => Cancel::IssueClosed,
            Ok(state) if !state.has_label(&self.settings.label) => Cancel::LabelRemoved,
            Ok(_) => return Ok(()),
            Err(loss @ ApiError::Lost(_)) => {
                tracing::error!(%build, "the build is cancelled. {}", loss.explained());
                Cancel::AccessLost
            }
            Err(error) => return Err(error.into()),
        };
        Ok(self.store.append_input(build, &Input::Cancel(cancel)).await?)
    }
}
