//! A build that an issue asked for.

mod transfer;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};

use self::transfer::transfer_fault;
use super::Host;
use crate::build::{Cancel, CommitId, Input, Stop, Trouble};
use crate::git::{Author, Mirror, Remote};
use crate::github::{ApiError, Issue};
use crate::report::{self, View};
use crate::store::{Hold, StoreError, Stored};
use crate::worker::{Fault, Services};

pub struct GitHubHost<'a> {
    services: &'a Services,
    issue: Issue,
    hold: Hold,
    key: String,
    labelled: OnceCell<()>,
    shown: Mutex<String>,
    /// Room for a progress edit was granted, and no edit has used it yet.
    has_room: AtomicBool,
    /// An earlier worker's comment, or one that seemed to fail, may land after we have looked for it.
    may_have_duplicates: AtomicBool,
    /// An earlier worker may have taken the labels off already.
    had_ended: bool,
}

#[derive(Debug, thiserror::Error)]
enum Unwritten {
    #[error(transparent)]
    GitHub(#[from] ApiError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Unwritten> for Fault {
    fn from(unwritten: Unwritten) -> Self {
        match unwritten {
            Unwritten::GitHub(error) => error.into(),
            Unwritten::Store(error) => error.into(),
        }
    }
}

impl<'a> GitHubHost<'a> {
    pub fn new(services: &'a Services, issue: Issue, stored: &Stored) -> Self {
        Self {
            services,
            issue,
            hold: stored.hold,
            key: stored.key.clone(),
            labelled: OnceCell::new(),
            shown: Mutex::default(),
            has_room: AtomicBool::new(false),
            may_have_duplicates: AtomicBool::new(stored.hold.epoch > 1),
            had_ended: stored.build.next().is_none(),
        }
    }

    fn postable(&self, markdown: &str) -> String {
        report::fit(self.services.redact(markdown))
    }

    /// The issue, for one write, as long as the build is ours.
    async fn held(&self) -> Result<&Issue, StoreError> {
        self.services.store.check(self.hold).await?;
        Ok(&self.issue)
    }

    /// The same for a write that creates content, once GitHub's limits have room for it.
    async fn paced(&self) -> Result<&Issue, StoreError> {
        self.issue.wait_to_write().await;
        self.held().await
    }

    async fn add_comment(&self, body: &str) -> Result<u64, Unwritten> {
        let added = self.paced().await?.add_comment(body).await;
        self.may_have_duplicates.fetch_or(added.is_err(), Relaxed);
        Ok(added?)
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
        if edit(store.history_comment(self.hold.id).await?).await?.is_none() {
            let found = self.issue.find_comments(&report::marker("history", &self.key)).await?;
            let id = match edit(found.first().copied()).await? {
                Some(id) => id,
                None => self.add_comment(&body).await?,
            };
            store.keep_history_comment(self.hold, id).await?;
        }
        *shown = body;
        Ok(())
    }

    async fn show_progress(&self, view: &View) -> Result<(), Unwritten> {
        let settings = &self.services.settings;
        let label = || async { Ok::<_, Unwritten>(self.paced().await?.add_label(&settings.progress_label).await?) };
        self.labelled.get_or_try_init(label).await?;
        self.show_history(view).await?;
        Ok(self.issue.check_owner(view.request.origin.name(), settings.allow.as_deref()).await?)
    }

    async fn show_ending(&self, view: &View) -> Result<(), Fault> {
        self.show_history(view).await?;
        if self.may_have_duplicates.load(Relaxed) {
            self.held().await?;
            self.delete_duplicates(view).await?;
        }
        Ok(())
    }

    async fn post_check_run(&self, view: &View, commit: &CommitId) -> Result<(), Unwritten> {
        if let Some(mut run) = report::check_run(view)
            && !self.issue.has_check_run(commit, &self.key).await?
        {
            run.summary = self.postable(&run.summary);
            run.annotations.iter_mut().for_each(|one| one.message = self.services.redact(&one.message));
            self.paced().await?.add_check_run(commit, &self.key, &run).await?;
        }
        Ok(())
    }

    /// Whether the label that is there now asks for a new build.
    async fn is_labelled_anew(&self, view: &View) -> Result<bool, Fault> {
        if view.build.stop() == Some(&Stop::Cancelled(Cancel::LabelRemoved)) {
            return Ok(true);
        }
        let Some(at) = view.request.issue().filter(|_| self.had_ended) else { return Ok(false) };
        let Some(labelling) = self.issue.labelling(&self.services.settings.label).await? else { return Ok(false) };
        Ok(!self.services.store.is_answered(&labelling.key(at), at, labelling.at.as_second()).await?)
    }

    /// Returns the history comment that is left.
    async fn delete_duplicates(&self, view: &View) -> Result<Option<u64>, Fault> {
        if view.build.stop().is_some() {
            self.leave_one("stop").await?;
        }
        self.leave_one("history").await
    }

    /// Leaves one comment of a kind, the stored one or else the oldest, and returns it.
    async fn leave_one(&self, kind: &str) -> Result<Option<u64>, Fault> {
        let found = self.issue.find_comments(&report::marker(kind, &self.key)).await?;
        let stored = self.services.store.history_comment(self.hold.id).await?;
        let kept = stored.filter(|id| found.contains(id)).or(found.first().copied());
        for id in found.into_iter().filter(|id| Some(*id) != kept) {
            self.issue.delete_comment(id).await?;
        }
        Ok(kept)
    }

    /// Undoes what this worker may have written after the build passed to another. `view` is the build as stored now.
    pub async fn tidy(&self, view: &View) -> Result<(), Fault> {
        if let Some(id) = self.delete_duplicates(view).await? {
            self.issue.wait_to_write().await;
            self.issue.edit_comment(id, &self.history(view)).await?;
        }
        if let (None, Some(at)) = (view.build.next(), view.request.issue()) {
            // A later build of the same issue keeps its label.
            let active = self.services.store.active_build(&at.repository_key(), &at.number.to_string()).await?;
            if active.is_none_or(|active| active.wake.build == self.hold.id) {
                self.issue.remove_label(&self.services.settings.progress_label).await?;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Host for GitHubHost<'_> {
    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), Fault> {
        let branch = self.issue.default_branch().await?;
        match mirror.fetch(&self.issue.remote().await?, &format!("refs/heads/{branch}")).await? {
            Ok(commit) => Ok((commit, Some(branch))),
            Err(error) if error.output.contains("couldn't find remote ref") => {
                Err(Trouble::new("The repository is empty.", "Push a first commit to its default branch.").into())
            }
            Err(error) => Err(transfer_fault(error, "The repository cannot be fetched.")),
        }
    }

    async fn remote(&self) -> Result<Remote, Fault> {
        Ok(self.issue.remote().await?)
    }

    async fn author(&self) -> Result<Author, Fault> {
        Ok(self.issue.author().await?)
    }

    async fn push(&self, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, Fault> {
        let pushed = mirror.publish(&self.held().await?.remote().await?, commit, wanted).await;
        pushed.map_err(|error| transfer_fault(error, "GitHub refused the push."))
    }

    async fn open_pull_request(&self, view: &View) -> Result<Option<String>, Fault> {
        let base = view.base.as_ref().and_then(|base| base.branch.as_deref());
        let ((branch, commit), base) =
            view.build.pushed().zip(base).ok_or_else(|| anyhow::anyhow!("there is no branch"))?;
        match self.post_check_run(view, commit).await {
            // The pull request says all that the check run would.
            Err(Unwritten::GitHub(refusal @ ApiError::Refused { .. })) => {
                tracing::warn!("there is no check run. {}", refusal.explained());
            }
            posted => posted?,
        }
        if let Some(url) = self.issue.find_pull_request(branch, &commit.0).await? {
            return Ok(Some(url));
        }
        let title = self.services.redact(&report::pull_request_title(view));
        let body = report::pull_request_body(view, |text| self.services.redact(text));
        match self.paced().await?.open_pull_request(branch, base, &title, &body).await {
            // An earlier try landed after we looked. The next one finds it.
            Err(error) if error.says("already exists") => {
                Err(Fault::Later { why: error.to_string(), retry_after: None })
            }
            opened => Ok(Some(opened?)),
        }
    }

    async fn announce_stop(&self, view: &View) -> Result<(), Fault> {
        // Whoever cancels needs no notification; the history comment says where the work is.
        if matches!(view.build.stop(), Some(Stop::Cancelled(_))) {
            return Ok(());
        }
        let marker = report::marker("stop", &self.key);
        if self.issue.find_comments(&marker).await?.is_empty() {
            let body = format!("{marker}\n{}", self.postable(&report::escalation(view)));
            self.add_comment(&body).await?;
        }
        Ok(())
    }

    async fn show(&self, view: &View) -> Result<(), Fault> {
        let (trigger, progress) = (&self.services.settings.label, &self.services.settings.progress_label);
        if view.build.next().is_some() {
            let shown = self.show_progress(view).await;
            // Work that cannot be delivered is not paid for.
            if let (Err(Unwritten::GitHub(loss @ ApiError::Lost(_))), None) = (&shown, view.build.ending()) {
                tracing::error!("the build is cancelled. {}", loss.explained());
                self.held().await?;
                self.services.store.append_input(self.hold.id, &Input::Cancel(Cancel::AccessLost)).await?;
            }
            return Ok(shown?);
        }
        // The labels come off even when comments are refused, as they are on a locked issue.
        let shown = self.show_ending(view).await;
        if matches!(shown, Ok(()) | Err(Fault::Stop(_))) {
            self.held().await?.remove_label(progress).await?;
            if !self.is_labelled_anew(view).await? {
                self.held().await?.remove_label(trigger).await?;
            }
        }
        shown
    }

    async fn ready_to_show(&self) {
        if !self.has_room.load(Relaxed) {
            self.issue.wait_for_spare_room().await;
            self.has_room.store(true, Relaxed);
        }
    }

    fn activity(&self, line: &str) {
        tracing::debug!("{line}");
    }
}
