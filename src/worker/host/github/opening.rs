//! Opens the pull request in the way that the repository's `pull_request` settings ask.

use agent_build_analysis::config::PullSettings;
use agent_build_core::{Opened, Pushed};
use agent_build_report as report;
use agent_build_report::{Body, View};

use super::{GitHubHost, Unwritten};
use crate::git::REFUSAL_PAUSES;
use crate::github::ApiError;
use crate::step_error::StepError;

#[derive(Clone, Copy)]
enum Wish {
    Label,
    Reviewer,
}

impl GitHubHost<'_> {
    /// As a draft if that is wanted and possible. The body does not claim such a draft, so we never mark it ready.
    pub(super) async fn create(&self, view: &View, pushed: &Pushed, body: Body) -> Result<Opened, StepError> {
        let base = view.base.as_ref().and_then(|base| base.branch.as_deref()).unwrap_or_default();
        let title = self.services.redact(&report::pull_request_title(view));
        let (mut is_draft, mut body) = (settings(view).draft || view.rests_on_gate_edit(), body);
        let mut pauses = REFUSAL_PAUSES.into_iter();
        loop {
            match self
                .paced()
                .await?
                .repo
                .pulls()
                .open_pull_request(&pushed.branch, base, &title, &body.text(), is_draft)
                .await
            {
                Err(error) if is_draft && error.says("Draft pull requests are not supported") => {
                    (is_draft, body) = (false, body.without_drafts());
                }
                // An earlier try landed after we looked. The next one finds it.
                Err(error) if error.says("already exists") => {
                    return Err(StepError::Later { why: error.to_string(), retry_after: None });
                }
                Err(error) if error.misses_the_push() => tokio::time::sleep(pauses.next().ok_or(error)?).await,
                opened => return Ok(opened?),
            }
        }
    }

    /// Adds the labels and the reviewers, and says in one comment which of them GitHub refused.
    pub(super) async fn triage(&self, view: &View, number: u64) -> Result<(), Unwritten> {
        let PullSettings { labels, reviewers, .. } = settings(view);
        let labels = self.refused_among(Wish::Label, number, &labels).await?;
        let reviewers = self.refused_among(Wish::Reviewer, number, &reviewers).await?;
        let Some(text) = report::unmet_settings(&labels, &reviewers) else { return Ok(()) };
        let (conversation, marker) = (self.issue.repo.issue(number), report::marker("settings", &self.key));
        if conversation.find_comments(&marker).await?.is_empty() {
            self.paced().await?;
            let added = conversation.add_comment(&format!("{marker}\n{}", self.postable(&text))).await;
            super::pull::unless_refused(&text, added.map(drop).map_err(Unwritten::from))?;
        }
        Ok(())
    }

    /// Asks for all at once, and if that is refused, for each alone. Returns the names that fail, with GitHub's reason.
    async fn refused_among(
        &self,
        wish: Wish,
        number: u64,
        names: &[String],
    ) -> Result<Vec<(String, String)>, Unwritten> {
        let mut refused = Vec::new();
        if names.is_empty() || (names.len() > 1 && self.refusal(wish, number, names).await?.is_none()) {
            return Ok(refused);
        }
        for name in names {
            refused
                .extend(self.refusal(wish, number, std::slice::from_ref(name)).await?.map(|why| (name.clone(), why)));
        }
        Ok(refused)
    }

    async fn refusal(&self, wish: Wish, number: u64, names: &[String]) -> Result<Option<String>, Unwritten> {
        let issue = self.paced().await?;
        let answer = match wish {
            Wish::Label => issue.repo.pulls().label_pull_request(number, names).await,
            Wish::Reviewer => issue.repo.pulls().request_reviews(number, names).await,
        };
        match answer {
            Err(ApiError::Refused { message, .. }) => Ok(Some(message)),
            answer => Ok(answer.map(|()| None)?),
        }
    }
}

fn settings(view: &View) -> PullSettings {
    view.base.as_ref().and_then(|base| base.config.pull_request.clone()).unwrap_or_default()
}
