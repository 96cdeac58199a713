//! A build that an issue asked for.

mod opening;
mod pull;
mod signing;
mod transfer;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use async_trait::async_trait;
use tokio::sync::Mutex;

use self::transfer::transfer_fault;
use super::Host;
use crate::brief::{IssueRef, Request};
use crate::build::{Build, Cancel, Choice, CommitId, Input, Opened, Pull, Stop, Trouble};
use crate::git::{Author, Mirror, Remote};
use crate::github::{ApiError, Event, Happening, Issue};
use crate::report::{self, View};
use crate::spec;
use crate::store::{Hold, StoreError, Stored};
use crate::worker::{Fault, Services};

pub struct GitHubHost<'a> {
    services: &'a Services,
    issue: Issue,
    hold: Hold,
    key: String,
    is_labelled: AtomicBool,
    shown: Mutex<String>,
    /// Room for a progress edit was granted, and no edit has used it yet.
    has_room: AtomicBool,
    /// An earlier worker's write, or one that seemed to fail, may land after we have looked for it.
    may_have_duplicates: AtomicBool,
    /// Or may have, or an earlier worker may have.
    has_posted_check_run: AtomicBool,
    /// The label that asked for the build, if one did, may have come off already.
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
            is_labelled: AtomicBool::new(false),
            shown: Mutex::default(),
            has_room: AtomicBool::new(false),
            may_have_duplicates: AtomicBool::new(stored.hold.epoch > 1),
            has_posted_check_run: AtomicBool::new(stored.hold.epoch > 1),
            had_ended: stored.build.has_ended() || !stored.request.is_held_by_label(&stored.build),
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
            let found = match self.may_have_duplicates.load(Relaxed) {
                true => self.issue.find_comments(&report::marker("history", &self.key)).await?,
                false => Vec::new(),
            };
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
        if !self.is_labelled.load(Relaxed) {
            self.paced().await?.add_label(&settings.progress_label).await?;
            self.is_labelled.store(true, Relaxed);
        }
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

    /// Tells the comments of one errand or retry from those of the others.
    fn errand_key(&self, view: &View) -> String {
        match view.build.earlier().len() {
            0 => self.key.clone(),
            earlier => format!("{}-{}", self.key, earlier + 1),
        }
    }

    /// The pick is admitted like any other request.
    async fn hand_on(&self, view: &View, number: u64) -> Result<(), StoreError> {
        let (Some(at), Some(item)) =
            (view.request.issue(), view.request.backlog.iter().find(|item| item.number == number))
        else {
            return Ok(());
        };
        let happening =
            Happening::Chosen { title: item.title.clone(), body: item.body.clone(), options: view.request.options };
        let event = Event { issue: IssueRef { number, ..at.clone() }, sender: None, happening };
        self.services.store.receive(&format!("chosen-{}", self.key), &event).await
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
            self.leave_one(&report::marker("stop", &self.errand_key(view))).await?;
        }
        self.leave_one(&report::marker("history", &self.key)).await
    }

    /// Leaves one comment of a kind, the stored one or else the oldest, and returns it.
    async fn leave_one(&self, marker: &str) -> Result<Option<u64>, Fault> {
        let found = self.issue.find_comments(marker).await?;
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
            if active.is_none_or(|active| active.id == self.hold.id) {
                self.issue.remove_label(&self.services.settings.progress_label).await?;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Host for GitHubHost<'_> {
    async fn screen(&self, request: &Request, minds_rivals: bool) -> Result<Vec<String>, Fault> {
        if !request.backlog.is_empty() {
            return Ok(Vec::new());
        }
        let blockers = self.issue.open_blockers(&spec::blockers(&request.body)).await?;
        let rivals = if minds_rivals && blockers.is_empty() { self.issue.rivals().await? } else { Vec::new() };
        if rivals.is_empty() { Ok(blockers) } else { Err(Fault::Stop(Stop::Rivals(rivals))) }
    }

    async fn fetch_base(&self, mirror: &Mirror) -> Result<(CommitId, Option<String>), Fault> {
        let branch = self.issue.default_branch().await?;
        let empty = || Trouble::new("The repository is empty.", "Push a first commit to its default branch.");
        Ok((self.fetch_branch(mirror, &branch).await?.ok_or_else(empty)?, Some(branch)))
    }

    async fn target_of(&self, pull: Option<&Pull>) -> Result<Option<String>, Fault> {
        let Some(pull) = pull else { return Ok(None) };
        Ok(Some(self.issue.pull_request(pull.opened.number).await?.base.name))
    }

    async fn fetch_branch(&self, mirror: &Mirror, name: &str) -> Result<Option<CommitId>, Fault> {
        match mirror.fetch(&self.issue.proven_remote().await?, &format!("refs/heads/{name}")).await? {
            Ok(commit) => Ok(Some(commit)),
            Err(error) if error.output.contains("couldn't find remote ref") => Ok(None),
            Err(error) => Err(transfer_fault(error, "The repository cannot be fetched.")),
        }
    }

    async fn remote(&self) -> Result<Remote, Fault> {
        Ok(self.issue.remote().await?)
    }

    async fn author(&self) -> Result<Author, Fault> {
        Ok(self.issue.author().await?)
    }

    async fn rendered_images(&self, pull: Option<u64>) -> Result<Vec<String>, Fault> {
        match self.issue.rendered_images(pull).await {
            Err(ApiError::Refused { .. } | ApiError::TooLong) => Ok(Vec::new()),
            images => Ok(images?),
        }
    }

    async fn requires_signatures(&self, branch: &str) -> Result<bool, Fault> {
        Ok(self.issue.requires_signatures(branch).await?)
    }

    async fn sign(&self, mirror: &Mirror, tip: &CommitId, head: &CommitId) -> Result<CommitId, Fault> {
        self.signed(mirror, tip, head).await
    }

    async fn push(&self, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, Fault> {
        let pushed = mirror.publish(&self.held().await?.remote().await?, commit, wanted).await;
        pushed.map_err(|error| transfer_fault(error, "GitHub refused the push."))
    }

    async fn advance(
        &self,
        mirror: &Mirror,
        commit: &CommitId,
        (branch, from): (&str, &CommitId),
        build: &Build,
    ) -> Result<bool, Fault> {
        if build.stop().is_some() && self.issue.find_pull_request(branch, &commit.0).await?.is_some() {
            let problem =
                "Someone has opened a pull request from the branch, and one takes only what is green and approved.";
            return Err(Fault::Stop(Stop::Undeliverable(Trouble::new(problem, "A retry still has the work."))));
        }
        if let Some(pull) = build.pull() {
            let state = self.issue.pull_request(pull.opened.number).await?;
            if !state.is_open() {
                return Err(Fault::Stop(Stop::Cancelled(if state.merged {
                    Cancel::PullMerged
                } else {
                    Cancel::PullClosed
                })));
            }
        }
        let advanced = mirror.advance(&self.held().await?.remote().await?, commit, branch, from).await;
        advanced.map_err(|error| transfer_fault(error, "GitHub refused the push."))
    }

    async fn deliver(&self, view: &View) -> Result<Option<Opened>, Fault> {
        let pushed = view.build.branch().pushed().ok_or_else(|| anyhow::anyhow!("there is no branch"))?;
        self.post_check_run(view, pushed).await?;
        let Some(pull) = view.build.pull() else { return self.open(view, pushed).await.map(Some) };
        self.refresh(view, pull.opened.number).await?;
        self.answer(view, pull).await?;
        Ok(None)
    }

    async fn show_notices(&self, view: &View) -> Result<(), Fault> {
        let Some(pull) = view.build.pull() else { return Ok(()) };
        Ok(self.warn(view, pull).await?)
    }

    async fn announce_stop(&self, view: &View) -> Result<(), Fault> {
        match (view.build.stop(), view.build.pull()) {
            // Whoever cancels needs no notification; the history comment says where the work is.
            (Some(Stop::Cancelled(_)), _) => return Ok(()),
            (_, Some(pull)) => return Ok(self.answer(view, pull).await?),
            (Some(Stop::Chose(Choice { item: Some(number), .. })), _) => self.hand_on(view, *number).await?,
            _ => {}
        }
        let marker = report::marker("stop", &self.errand_key(view));
        if self.issue.find_comments(&marker).await?.is_empty() {
            let body = format!("{marker}\n{}", self.postable(&report::escalation(view)));
            self.add_comment(&body).await?;
        }
        Ok(())
    }

    async fn show(&self, view: &View) -> Result<(), Fault> {
        let (trigger, progress) = (&self.services.settings.label, &self.services.settings.progress_label);
        // A pick from the backlog is not about this issue.
        if !view.request.backlog.is_empty() || (view.build.has_ended() && view.build.next().is_some()) {
            return Ok(());
        }
        if !view.build.has_ended() {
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
            self.is_labelled.store(false, Relaxed);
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
