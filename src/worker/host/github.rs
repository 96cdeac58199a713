//! A build that an issue asked for.

mod opening;
mod proof;
mod pull;
mod showing;
mod signing;

use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use agent_build_analysis::brief::{IssueRef, Request};
use agent_build_core::{Build, Cancel, CommitId, Diagnosis, Opened, Pull, Stop};
use agent_build_report as report;
use agent_build_report::View;
use async_trait::async_trait;
use futures_util::FutureExt;
use tokio::sync::Mutex;

use super::transfer::transfer_error;
use super::{Host, Repository};
use crate::git::{Author, Mirror, rewrite};
use crate::github::{ApiError, Event, EventKind, Issue};
use crate::services::Services;
use crate::step_error::StepError;
use crate::store::{Lease, StoreError, Stored};

const HEAD_STAYS: &str = "The head of the stopped build's branch cannot be replaced.";

pub struct GitHubHost<'a> {
    services: &'a Services,
    issue: Issue,
    lease: Lease,
    key: String,
    is_labelled: AtomicBool,
    shown: Mutex<String>,
    /// Room for a progress edit was granted, and no edit has used it yet.
    has_room: AtomicBool,
    /// An earlier worker's write, or one that seemed to fail, may land after we have looked for it.
    may_have_duplicates: AtomicBool,
    /// Once a try has been made, here or by an earlier worker.
    may_have_check_run: AtomicBool,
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

impl From<Unwritten> for StepError {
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
            lease: stored.lease,
            key: stored.key.clone(),
            is_labelled: AtomicBool::new(false),
            shown: Mutex::default(),
            has_room: AtomicBool::new(false),
            may_have_duplicates: AtomicBool::new(stored.lease.epoch > 1),
            may_have_check_run: AtomicBool::new(stored.lease.epoch > 1),
            had_ended: stored.build.has_ended() || !stored.request.is_held_by_label(&stored.build),
        }
    }

    fn postable(&self, markdown: &str) -> String {
        report::fit(self.services.redact(markdown))
    }

    /// The issue, for one write, as long as the build is ours.
    async fn held(&self) -> Result<&Issue, StoreError> {
        self.services.store.leases().check(self.lease).await?;
        Ok(&self.issue)
    }

    /// The issue's client for a write that creates content, once GitHub's limits have room for it.
    async fn paced(&self) -> Result<&Issue, StoreError> {
        let (leases, repo) = (self.services.store.leases(), &self.issue.repo);
        let mut room = pin!(repo.wait_to_write());
        let is_paced = tokio::select! {
            () = &mut room => false,
            () = repo.until_writes_are_used_up() => true,
        };
        if is_paced {
            // Together, since a wait that is not polled would hold up every write behind it.
            tokio::try_join!(leases.note_paced(self.lease, true), room.map(Ok))?;
            leases.note_paced(self.lease, false).await?;
        }
        self.held().await
    }

    async fn add_comment(&self, body: &str) -> Result<u64, Unwritten> {
        let added = self.paced().await?.add_comment(body).await;
        self.may_have_duplicates.fetch_or(added.is_err(), Relaxed);
        Ok(added?)
    }

    /// Tells the comments of one trigger or retry from those of the others.
    fn trigger_key(&self, view: &View) -> String {
        match view.build.earlier().len() {
            0 => self.key.clone(),
            earlier => format!("{}-{}", self.key, earlier + 1),
        }
    }

    async fn post_ending(&self, view: &View, text: &str) -> Result<(), StepError> {
        let marker = report::marker("stop", &self.trigger_key(view));
        if self.issue.find_comments(&marker).await?.is_empty() {
            self.add_comment(&format!("{marker}\n{}", self.postable(text))).await?;
        }
        Ok(())
    }

    /// The pick is admitted like any other request.
    async fn hand_on(&self, view: &View, number: u64) -> Result<(), StoreError> {
        let (Some(at), Some(item)) =
            (view.request.issue(), view.request.backlog.iter().find(|item| item.number == number))
        else {
            return Ok(());
        };
        let kind =
            EventKind::Chosen { title: item.title.clone(), body: item.body.clone(), options: view.request.options };
        let event = Event { issue: IssueRef { number, ..at.clone() }, sender: None, kind };
        self.services.store.deliveries().receive(&format!("chosen-{}", self.key), &event).await
    }
}

#[async_trait]
impl Host for GitHubHost<'_> {
    fn repository(&self) -> &dyn Repository {
        &self.issue.repo
    }

    async fn screen(&self, request: &Request, minds_rivals: bool) -> Result<Vec<String>, StepError> {
        if !request.is_whole_issue() {
            return Ok(Vec::new());
        }
        let blockers = self.issue.open_blockers(request).await?;
        let rivals = if minds_rivals && blockers.is_empty() { self.issue.rivals().await? } else { Vec::new() };
        if rivals.is_empty() { Ok(blockers) } else { Err(StepError::Stop(Stop::Rivals(rivals))) }
    }

    async fn may_start_on_red(&self) -> Result<bool, StepError> {
        Ok(self.issue.state().await?.has_label(&self.services.settings.fix_label))
    }

    async fn failing_checks(&self, commits: &[CommitId], are_due: bool) -> Result<Vec<String>, StepError> {
        Ok(self
            .issue
            .repo
            .ci()
            .failing_checks(commits, are_due)
            .await?
            .iter()
            .map(|name| self.services.redact(name))
            .collect())
    }

    async fn offer_fix_label(&self) -> Result<(), StepError> {
        let (store, label) = (&self.services.store, &self.services.settings.fix_label);
        let repository = self.issue.place().await.repository_key();
        if !store.labels().created(&repository).await?.contains(label) {
            let meaning = "agent-build starts on this issue although the base is failing";
            match self.paced().await?.repo.create_label(label, "d93f0b", meaning).await {
                Ok(()) | Err(ApiError::Refused { .. }) => store.labels().note_created(&repository, label).await?,
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    async fn target_of(&self, pull: Option<&Pull>) -> Result<Option<String>, StepError> {
        let Some(pull) = pull else { return Ok(None) };
        Ok(Some(self.issue.repo.pulls().pull_request(pull.opened.number).await?.base.name))
    }

    async fn author(&self) -> Result<Author, StepError> {
        Ok(self.issue.repo.author().await?)
    }

    async fn rendered_images(&self, pull: Option<u64>) -> Result<Vec<String>, StepError> {
        match self.issue.rendered_images(pull).await {
            Err(ApiError::Refused { .. } | ApiError::TooLong(_)) => Ok(Vec::new()),
            images => Ok(images?),
        }
    }

    async fn requires_signatures(&self, branch: &str) -> Result<bool, StepError> {
        Ok(self.issue.repo.requires_signatures(branch).await?)
    }

    async fn sign(&self, mirror: &Mirror, tip: &CommitId, head: &CommitId) -> Result<CommitId, StepError> {
        self.signed(mirror, tip, head).await
    }

    async fn push(&self, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, StepError> {
        let pushed = mirror.publish(&self.held().await?.repo.remote().await?, commit, wanted).await;
        pushed.map_err(|error| transfer_error(error, "GitHub refused the push."))
    }

    async fn advance(
        &self,
        mirror: &Mirror,
        commit: &CommitId,
        (branch, from): (&str, &CommitId),
        build: &Build,
    ) -> Result<bool, StepError> {
        if build.stop().is_some() && self.issue.repo.pulls().find_pull_request(branch, &commit.0).await?.is_some() {
            let problem =
                "Someone has opened a pull request from the branch, and one takes only what is green and approved.";
            return Err(StepError::Stop(Stop::Undeliverable(Diagnosis::new(problem, "A retry still has the work."))));
        }
        if let Some(pull) = build.pull() {
            let state = self.issue.repo.pulls().pull_request(pull.opened.number).await?;
            if !state.is_open() {
                return Err(StepError::Stop(Stop::Cancelled(if state.merged {
                    Cancel::PullMerged { is_at_our_head: state.head.sha == *from }
                } else {
                    Cancel::PullClosed
                })));
            }
        }
        // The only commit that is ever taken off a branch is the marker that our own last push ended in.
        let lost = rewrite::commits_lost(mirror, from, commit).await?;
        let ours = build.branch().pushed().map(|pushed| &pushed.head);
        if lost.iter().any(|commit| Some(commit) != ours) {
            if self.issue.repo.fetch_branch(mirror, branch).await?.as_ref() != Some(from) {
                return Ok(false);
            }
            return Err(StepError::HeadStays(Diagnosis::new(
                HEAD_STAYS,
                "Start over with `/agent-build retry --reset`.",
            )));
        }
        let advanced = mirror.advance(&self.held().await?.repo.remote().await?, commit, branch, from).await;
        advanced.map_err(|error| match transfer_error(error, "GitHub refused the push.") {
            // A rule may forbid forced pushes.
            StepError::Stop(Stop::Undeliverable(diagnosis)) if !lost.is_empty() => {
                StepError::HeadStays(Diagnosis { problem: HEAD_STAYS.into(), ..diagnosis })
            }
            step_error => step_error,
        })
    }

    async fn deliver(&self, view: &View) -> Result<Option<Opened>, StepError> {
        if let Some(change) = &view.request.change {
            return Ok(self.post_check_run(view, &change.commit).await.map(|()| None)?);
        }
        let pushed = view.build.branch().pushed().ok_or_else(|| anyhow::anyhow!("there is no branch"))?;
        self.post_check_run(view, &pushed.head).await?;
        let Some(pull) = view.build.pull() else { return self.open(view, pushed).await.map(Some) };
        self.refresh(view, pull.opened.number).await?;
        self.answer(view, pull).await?;
        Ok(None)
    }

    async fn show_notices(&self, view: &View) -> Result<(), StepError> {
        let Some(pull) = view.build.pull() else { return Ok(()) };
        Ok(self.warn(view, pull).await?)
    }

    async fn announce_stop(&self, view: &View) -> Result<(), StepError> {
        match (view.build.stop(), &view.request.change, view.build.pull()) {
            // Whoever cancels needs no notification; the history comment says where the work is.
            (Some(Stop::Cancelled(_)), ..) => Ok(()),
            (_, Some(change), _) => Ok(self.post_check_run(view, &change.commit).await?),
            (.., Some(pull)) => Ok(self.answer(view, pull).await?),
            (.., None) => self.post_ending(view, &report::escalation(view)).await,
        }
    }

    async fn announce_pick(&self, view: &View) -> Result<(), StepError> {
        let Some(pick) = view.build.pick() else { return Ok(()) };
        self.hand_on(view, pick.item).await?;
        self.post_ending(view, &report::picked(view, pick)).await
    }

    async fn show(&self, view: &View) -> Result<(), StepError> {
        if view.request.change.is_some() { Ok(self.show_proof(view).await?) } else { self.show_build(view).await }
    }

    async fn ready_to_show(&self) {
        if !self.has_room.load(Relaxed) {
            self.issue.repo.wait_for_spare_room().await;
            self.has_room.store(true, Relaxed);
        }
    }

    fn activity(&self, line: &str) {
        tracing::debug!("{line}");
    }
}
