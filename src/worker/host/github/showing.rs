//! The history comment and the labels, kept in line with the build.

use std::sync::atomic::Ordering::Relaxed;

use agent_build_core::{Cancel, Input, Stop};
use agent_build_report as report;
use agent_build_report::View;

use super::{GitHubHost, Unwritten};
use crate::github::ApiError;
use crate::step_error::StepError;

impl GitHubHost<'_> {
    pub(super) async fn show_build(&self, view: &View) -> Result<(), StepError> {
        let (trigger_label, progress) = (&self.services.settings.label, &self.services.settings.progress_label);
        // A pick from the backlog is not about this issue.
        if view.request.is_pick() || (view.build.has_ended() && view.build.next().is_some()) {
            return Ok(());
        }
        if !view.build.has_ended() {
            let shown = self.show_progress(view).await;
            // Work that cannot be delivered is not paid for.
            if let (Err(Unwritten::GitHub(loss @ ApiError::Lost(_))), None) = (&shown, view.build.ending()) {
                tracing::error!("the build is cancelled. {}", loss.explained());
                self.held().await?;
                self.services.store.lookup().append_input(self.lease.id, &Input::Cancel(Cancel::AccessLost)).await?;
            }
            return Ok(shown?);
        }
        // The labels come off even when comments are refused, as they are on a locked issue.
        let shown = self.show_ending(view).await;
        if matches!(shown, Ok(()) | Err(StepError::Stop(_))) {
            self.is_labelled.store(false, Relaxed);
            self.held().await?.remove_label(progress).await?;
            if !self.is_labelled_anew(view).await? {
                self.held().await?.remove_label(trigger_label).await?;
            }
            if let Some(former) = view.request.label.as_ref().filter(|label| !label.eq_ignore_ascii_case(trigger_label))
            {
                self.held().await?.remove_label(former).await?;
            }
        }
        shown
    }

    fn history(&self, view: &View) -> String {
        format!("{}\n{}", report::marker("history", &self.key), self.postable(&report::history(view)))
    }

    async fn show_history(&self, view: &View) -> Result<(), Unwritten> {
        let body = self.history(view);
        let mut shown = self.shown.lock().await;
        if *shown == body {
            return Ok(());
        }
        self.has_room.store(false, Relaxed);
        let store = &self.services.store;
        let edit = async |comment: Option<u64>| match comment {
            Some(id) => Ok::<_, Unwritten>(self.paced().await?.edit_comment(id, &body).await?.then_some(id)),
            None => Ok(None),
        };
        if edit(store.builds().history_comment(self.lease.id).await?).await?.is_none() {
            let found = match self.may_have_duplicates.load(Relaxed) {
                true => self.issue.find_comments(&report::marker("history", &self.key)).await?,
                false => Vec::new(),
            };
            let id = match edit(found.first().copied()).await? {
                Some(id) => id,
                None => self.add_comment(&body).await?,
            };
            store.builds().keep_history_comment(self.lease, id).await?;
        }
        *shown = body;
        Ok(())
    }

    async fn show_progress(&self, view: &View) -> Result<(), Unwritten> {
        let settings = &self.services.settings;
        if !self.is_labelled.load(Relaxed) {
            self.paced().await?.add_label(&settings.progress_label).await?;
            self.is_labelled.store(true, Relaxed);
        }
        self.show_history(view).await?;
        Ok(self.issue.repo.check_owner(view.request.origin.name(), settings.allow.as_deref()).await?)
    }

    async fn show_ending(&self, view: &View) -> Result<(), StepError> {
        self.show_history(view).await?;
        if self.may_have_duplicates.load(Relaxed) {
            self.held().await?;
            self.delete_duplicates(view).await?;
        }
        Ok(())
    }

    /// Whether the label that is there now asks for a new build.
    async fn is_labelled_anew(&self, view: &View) -> Result<bool, StepError> {
        if view.build.stop() == Some(&Stop::Cancelled(Cancel::LabelRemoved)) {
            return Ok(true);
        }
        if !self.had_ended {
            return Ok(false);
        }
        let Some(at) = view.request.issue() else { return Ok(false) };
        let Some(labelling) = self.issue.labelling(&self.services.settings.label).await? else { return Ok(false) };
        Ok(!self.services.store.deliveries().is_answered(&labelling.key(at), at, labelling.at.as_second()).await?)
    }

    /// Returns the history comment that is left.
    async fn delete_duplicates(&self, view: &View) -> Result<Option<u64>, StepError> {
        if view.build.stop().is_some() {
            self.leave_one(&report::marker("stop", &self.trigger_key(view))).await?;
        }
        self.leave_one(&report::marker("history", &self.key)).await
    }

    /// Leaves one comment of a kind, the stored one or else the oldest, and returns it.
    async fn leave_one(&self, marker: &str) -> Result<Option<u64>, StepError> {
        let found = self.issue.find_comments(marker).await?;
        let stored = self.services.store.builds().history_comment(self.lease.id).await?;
        let kept = stored.filter(|id| found.contains(id)).or(found.first().copied());
        for id in found.into_iter().filter(|id| Some(*id) != kept) {
            self.issue.delete_comment(id).await?;
        }
        Ok(kept)
    }

    /// Undoes what this worker may have written after the build passed to another. `view` is the build as stored now.
    pub async fn tidy(&self, view: &View) -> Result<(), StepError> {
        if view.request.change.is_some() {
            return Ok(());
        }
        if let Some(id) = self.delete_duplicates(view).await? {
            self.issue.repo.wait_to_write().await;
            self.issue.edit_comment(id, &self.history(view)).await?;
        }
        if let (None, Some(at)) = (view.build.next(), view.request.issue()) {
            // A later build of the same issue keeps its label.
            let active =
                self.services.store.lookup().active_build(&at.repository_key(), &at.number.to_string()).await?;
            if active.is_none_or(|active| active.id == self.lease.id) {
                self.issue.remove_label(&self.services.settings.progress_label).await?;
            }
        }
        Ok(())
    }
}
