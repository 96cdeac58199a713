//! What the pull request gets: its body, its check run, its warnings, and the answers to a follow-up.

use std::sync::atomic::Ordering::Relaxed;

use agent_build_core::{CommitId, Opened, Pull, Pushed};
use agent_build_report as report;
use agent_build_report::{Body, View};

use super::{GitHubHost, Unwritten};
use crate::github::ApiError;
use crate::step_error::StepError;

impl GitHubHost<'_> {
    pub(super) async fn open(&self, view: &View, pushed: &Pushed) -> Result<Opened, StepError> {
        let redact = |text: &str| self.services.redact(text);
        let opened = match self.issue.repo.pulls().find_pull_request(&pushed.branch, &pushed.head.0).await? {
            Some(opened) if view.build.earlier().is_empty() => opened,
            // Someone may have opened it from the branch of an earlier attempt.
            Some(opened) => self.refresh(view, opened.number).await.map(|()| opened)?,
            None => {
                self.create(view, pushed, Body::new(view).with_template(view, redact).with_report(view, redact)).await?
            }
        };
        self.triage(view, opened.number).await?;
        Ok(opened)
    }

    pub(super) async fn post_check_run(&self, view: &View, head: &CommitId) -> Result<(), Unwritten> {
        let may_exist = self.may_have_check_run.swap(true, Relaxed);
        let post = async {
            if let Some(mut run) = report::check_run(view)
                && !(may_exist && self.issue.repo.ci().has_check_run(head, &self.key).await?)
            {
                run.summary = self.postable(&run.summary);
                run.annotations.iter_mut().for_each(|one| one.message = self.services.redact(&one.message));
                self.paced().await?.repo.ci().add_check_run(head, &self.key, &run).await?;
            }
            Ok(())
        };
        // The pull request says all that the check run would.
        unless_refused("there is no check run", post.await)
    }

    /// What people have written around our part of the body stays.
    pub(super) async fn refresh(&self, view: &View, number: u64) -> Result<(), Unwritten> {
        let state = self.issue.repo.pulls().pull_request(number).await?;
        let body = Body::read(state.body.as_deref().unwrap_or_default());
        // Only when it is news, so that a person's "ready for review" stands.
        if view.rests_on_gate_edit() && !body.tells_of_gate_edit() && !state.draft {
            let drafted = self.paced().await?.repo.pulls().set_draft(&state, true).await;
            unless_refused("the pull request is no draft", drafted.map(drop).map_err(Unwritten::from))?;
        }
        let rewritten =
            self.rewrite(number, &state.body, body.with_report(view, |text| self.services.redact(text))).await;
        unless_refused("the pull request's body is out of date", rewritten)
    }

    /// A pull request is a draft while its checks are red, unless a person has decided otherwise.
    /// The body remembers whether it was we who made it one.
    pub(super) async fn warn(&self, view: &View, pull: &Pull) -> Result<(), Unwritten> {
        let number = pull.opened.number;
        let mut state = self.issue.repo.pulls().pull_request(number).await?;
        let (body, is_red) = (Body::read(state.body.as_deref().unwrap_or_default()), !pull.notices().red.is_empty());
        let redact = |text: &str| self.services.redact(text);
        let mut is_our_draft =
            body.is_our_draft() && state.draft && !self.issue.repo.pulls().is_marked_draft(number).await?;
        if is_red && !state.draft && !self.issue.repo.pulls().is_marked_ready(number, &state).await? {
            // The claim comes first, so that a crash in between leaves no draft that nobody will undo.
            let claim = body.clone().with_notices(view, true, redact);
            self.rewrite(number, &state.body, claim.clone()).await?;
            state.body = Some(claim.text());
            is_our_draft = self.paced().await?.repo.pulls().set_draft(&state, true).await?;
        } else if !is_red && is_our_draft {
            // A draft for an edit of the gate is a person's to end.
            is_our_draft =
                !body.tells_of_gate_edit() && !self.paced().await?.repo.pulls().set_draft(&state, false).await?;
        }
        self.rewrite(number, &state.body, body.with_notices(view, is_our_draft, redact)).await
    }

    async fn rewrite(&self, number: u64, present: &Option<String>, body: Body) -> Result<(), Unwritten> {
        let text = body.text();
        if present.as_ref() != Some(&text) {
            self.paced().await?.repo.pulls().edit_pull_request(number, &text).await?;
        }
        Ok(())
    }

    /// A reply in each thread, and one comment for the whole.
    pub(super) async fn answer(&self, view: &View, pull: &Pull) -> Result<(), Unwritten> {
        let (number, threads) = (pull.opened.number, view.build.trigger().threads());
        let marker = report::marker("answer", &self.trigger_key(view));
        let answered = if threads.is_empty() {
            Vec::new()
        } else {
            self.issue.repo.pulls().answered_threads(number, &marker).await?
        };
        for (index, thread) in (1..).zip(threads).filter(|(_, thread)| !answered.contains(&thread.comment)) {
            let body = format!("{marker}\n{}", self.postable(&report::thread_reply(view, index)));
            let replied = self.paced().await?.repo.pulls().reply_in_thread(number, thread.comment, &body).await;
            unless_refused("a thread has no reply", replied.map_err(Unwritten::from))?;
        }
        let conversation = self.issue.repo.issue(number);
        if let Some(text) = report::follow_up(view)
            && conversation.find_comments(&marker).await?.is_empty()
        {
            self.paced().await?;
            let added = conversation.add_comment(&format!("{marker}\n{}", self.postable(&text))).await;
            unless_refused("the follow-up has no comment", added.map(drop).map_err(Unwritten::from))?;
        }
        Ok(())
    }
}

/// For a write without which the work is delivered all the same.
pub(super) fn unless_refused(what: &str, written: Result<(), Unwritten>) -> Result<(), Unwritten> {
    match written {
        Err(Unwritten::GitHub(refusal @ ApiError::Refused { .. })) => {
            tracing::warn!("{what}. {}", refusal.explained());
            Ok(())
        }
        written => written,
    }
}
