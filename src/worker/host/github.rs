//! A build that an issue asked for.

use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{Mutex, OnceCell};

use super::Host;
use crate::build::{Cancel, CommitId, Stop, Trouble};
use crate::git::{Author, GitError, Mirror};
use crate::github::Issue;
use crate::report::{self, View};
use crate::store::{Hold, Stored};
use crate::worker::{Fault, Services};

pub struct GitHubHost<'a> {
    services: &'a Services,
    issue: Issue,
    hold: Hold,
    key: String,
    labelled: OnceCell<()>,
    shown: Mutex<String>,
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
        }
    }

    fn postable(&self, markdown: &str) -> String {
        report::fit(self.services.redact(markdown))
    }

    /// The issue, for one write, as long as the build is ours.
    async fn held(&self) -> Result<&Issue, Fault> {
        self.services.store.check(self.hold).await?;
        Ok(&self.issue)
    }

    fn history(&self, view: &View) -> String {
        format!("{}\n{}", report::marker("history", &self.key), self.postable(&report::history(view)))
    }

    async fn show_history(&self, view: &View) -> Result<(), Fault> {
        let body = self.history(view);
        let mut shown = self.shown.lock().await;
        if *shown == body {
            return Ok(());
        }
        let store = &self.services.store;
        let edit = async |comment: Option<u64>| match comment {
            Some(id) => Ok::<_, Fault>(self.held().await?.edit_comment(id, &body).await?.then_some(id)),
            None => Ok(None),
        };
        if edit(store.history_comment(self.hold.id).await?).await?.is_none() {
            let found = self.issue.find_comments(&report::marker("history", &self.key)).await?;
            let id = match edit(found.first().copied()).await? {
                Some(id) => id,
                None => self.held().await?.add_comment(&body).await?,
            };
            store.keep_history_comment(self.hold, id).await?;
        }
        *shown = body;
        Ok(())
    }

    /// Leaves one comment of a kind, the stored one or else the oldest, and returns it.
    async fn delete_duplicates(&self, kind: &str) -> Result<Option<u64>, Fault> {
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
        if let Some(id) = self.delete_duplicates("history").await? {
            self.issue.edit_comment(id, &self.history(view)).await?;
        }
        if view.build.stop().is_some() {
            self.delete_duplicates("stop").await?;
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

    async fn remote(&self) -> Result<crate::git::Remote, Fault> {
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
        if let Some(url) = self.issue.find_pull_request(branch, &commit.0).await? {
            return Ok(Some(url));
        }
        let title = self.services.redact(&report::pull_request_title(view));
        Ok(Some(
            self.held()
                .await?
                .open_pull_request(branch, base, &title, &self.postable(&report::pull_request(view)))
                .await?,
        ))
    }

    async fn announce_stop(&self, view: &View) -> Result<(), Fault> {
        // Whoever cancels needs no notification; the history comment says where the work is.
        if matches!(view.build.stop(), Some(Stop::Cancelled(_))) {
            return Ok(());
        }
        let marker = report::marker("stop", &self.key);
        if self.issue.find_comments(&marker).await?.is_empty() {
            let body = format!("{marker}\n{}", self.postable(&report::escalation(view)));
            self.held().await?.add_comment(&body).await?;
        }
        Ok(())
    }

    async fn show(&self, view: &View) -> Result<(), Fault> {
        let (trigger, progress) = (&self.services.settings.label, &self.services.settings.progress_label);
        if view.build.next().is_some() {
            self.labelled
                .get_or_try_init(|| async { Ok::<_, Fault>(self.held().await?.add_label(progress).await?) })
                .await?;
            return self.show_history(view).await;
        }
        // The labels come off even when comments are refused, as they are on a locked issue.
        let mut shown = self.show_history(view).await;
        if shown.is_ok() && self.hold.epoch > 1 {
            shown = self.delete_duplicates("history").await.map(drop);
        }
        if matches!(shown, Ok(()) | Err(Fault::Stop(_))) {
            self.held().await?.remove_label(progress).await?;
            // If a person took it off, any that is there now asks for a new build.
            if view.build.stop() != Some(&Stop::Cancelled(Cancel::LabelRemoved)) {
                self.held().await?.remove_label(trigger).await?;
            }
        }
        shown
    }

    fn activity(&self, line: &str) {
        tracing::debug!("{line}");
    }
}

/// Git gives every failure the same exit code, so only its words tell a refusal from an outage.
fn transfer_fault(error: GitError, problem: &str) -> Fault {
    let said = |words: &str| error.output.contains(words);
    let remedy = if said("workflows") && said("permission") {
        "The change touches `.github/workflows/`, which this App may not write. Make that part by hand."
    } else if said("GH006") || said("GH013") || said("protected branch") || said("rule") || said("hook declined") {
        "Let the App create branches under `agent/`: change the rule below, or add the App to its bypass list."
    } else if said("error: 403") || said("not found") || said("archived") {
        "Check that the App may write the contents of this repository, and that it is not archived."
    } else if said("[remote rejected]") && !said("already exists") && !said("Internal Server Error") {
        "Deal with the cause that GitHub gives below."
    } else {
        return Fault::Later {
            why: error.to_string(),
            retry_after: said("error: 429").then_some(Duration::from_secs(60)),
        };
    };
    Fault::Stop(Stop::Undeliverable(Trouble::new(problem, remedy).with_output(error.output)))
}
