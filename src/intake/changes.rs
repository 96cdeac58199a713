//! What becomes of an issue under its build: it is withdrawn, edited, or freed of a blocker.

use super::{Intake, Unfinished};
use crate::brief::IssueRef;
use crate::build::{Cancel, Errand, Input};
use crate::github::{ApiError, Issue, IssueState};
use crate::store::Known;

impl Intake {
    /// Cancels the issue's build, unless it is still wanted after all.
    pub(super) async fn look_at_issue(&self, at: &IssueRef) -> Result<(), Unfinished> {
        // Asked first, so that an admission which ends in between is seen as a build.
        let is_being_admitted = self.is_being_admitted(at).await?;
        let mut known = match self.store.active_build(&at.repository_key(), &at.number.to_string()).await? {
            Some(known) if known.build.ending().is_none() => known,
            None if is_being_admitted => return Err(Unfinished::Busy),
            _ => return Ok(()),
        };
        let issue = self.app.issue(at).await;
        let cancel = match issue.state().await {
            // A follow-up is the pull request's business, unless the issue is closed while it runs.
            Ok(state)
                if !state.is_open()
                    && (*known.build.errand() == Errand::Request || state.is_closed_since(known.roused_at)) =>
            {
                Cancel::IssueClosed
            }
            Ok(state) if known.request.is_held_by_label(&known.build) && !state.has_label(&self.settings.label) => {
                Cancel::LabelRemoved
            }
            Ok(state) => {
                self.note_edit(&mut known, &state).await?;
                return self.look_at_blockers(&mut known, &issue).await;
            }
            Err(loss @ ApiError::Lost(_)) => {
                tracing::error!(build = known.id.0, "the build is cancelled. {}", loss.explained());
                Cancel::AccessLost
            }
            Err(error) => return Err(error.into()),
        };
        self.send(&mut known, Input::Cancel(cancel)).await
    }

    /// Nobody need act on a stopped build whose issue is closed or gone.
    pub(super) async fn look_at_stopped(&self, at: &IssueRef) -> Result<(), Unfinished> {
        match self.app.issue(at).await.state().await {
            Ok(state) if state.is_open() => Ok(()),
            Ok(_) | Err(ApiError::Lost(_)) => {
                Ok(self.store.dismiss(&at.repository_key(), &at.number.to_string()).await?)
            }
            Err(error) => Err(error.into()),
        }
    }

    pub(super) async fn note_edit(&self, known: &mut Known, state: &IssueState) -> Result<(), Unfinished> {
        let is_same = known.request.has_text(&state.title, state.body.as_deref().unwrap_or_default());
        if is_same { Ok(()) } else { self.send(known, Input::Edited).await }
    }

    async fn look_at_blockers(&self, known: &mut Known, issue: &Issue) -> Result<(), Unfinished> {
        match known.build.blockers() {
            Some(blockers) if issue.open_blockers(&known.request).await? != blockers => {
                self.send(known, Input::LookAgain).await
            }
            _ => Ok(()),
        }
    }

    /// Wakes the builds that wait for this issue or pull request.
    pub(super) async fn unblock(&self, closed: &IssueRef) -> Result<(), Unfinished> {
        let ending = format!("#{}", closed.number);
        for mut known in self.store.resting_builds().await? {
            if known.build.blockers().is_some_and(|blockers| blockers.iter().any(|name| name.ends_with(&ending))) {
                self.send(&mut known, Input::LookAgain).await?;
            }
        }
        Ok(())
    }
}
