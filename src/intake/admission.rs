//! Who may start a build, and what it is frozen to.

use std::collections::HashMap;

use super::{Intake, Unfinished};
use crate::brief::{Comment, IssueRef, Origin, Request, digest};
use crate::build::{Cancel, Input};
use crate::github::{ApiError, Event, Happening, Issue, User};
use crate::report::{self, Refusal};
use crate::store::NewBuild;

/// The newest comments that fit are given to agents.
const MAX_COMMENT_BYTES: usize = 128 * 1024;

impl Intake {
    pub(super) async fn handle(&self, guid: &str, event: Event) -> Result<(), Unfinished> {
        if self.app.is_us(event.sender.as_ref()).await? {
            return Ok(());
        }
        let subject = event.issue.number.to_string();
        let active = self.store.active_build(&event.issue.repository_key(), &subject).await?;
        let issue = self.app.issue(&event.issue).await;
        let label = &self.settings.label;
        match (event.happening, active) {
            (Happening::Labelled { .. }, Some(active)) if active.is_ending => Err(Unfinished::Busy),
            (Happening::Labelled { title, body }, None) => {
                let state = issue.state().await?;
                if !state.has_label(label) {
                    return Ok(());
                }
                if let Some(refusal) =
                    self.refusal(&issue, &event.issue, event.sender.as_ref(), state.is_open()).await?
                {
                    tracing::info!("nothing starts: {refusal:?}");
                    issue
                        .comment_once(&report::marker("refusal", &digest(&guid)), &report::refusal(&refusal, label))
                        .await?;
                    return Ok(issue.remove_label(label).await?);
                }
                let request = Request::new(Origin::Issue(event.issue), &title, &body, writers_comments(&issue).await?);
                if let Some(build) =
                    self.store.admit(NewBuild { request: &request, subject: &subject, delivery: Some(guid) }).await?
                {
                    tracing::info!(%build, "admitted");
                }
                Ok(())
            }
            (Happening::Unlabelled | Happening::Closed, Some(active)) if !active.is_ending => {
                let state = issue.state().await?;
                let cancel = match (state.is_open(), state.has_label(label)) {
                    (true, true) => return Ok(()),
                    (true, false) => Cancel::LabelRemoved,
                    (false, _) => Cancel::IssueClosed,
                };
                Ok(self.store.append_input(active.wake.build, &Input::Cancel(cancel)).await?)
            }
            _ => Ok(()),
        }
    }

    async fn refusal(
        &self,
        issue: &Issue,
        at: &IssueRef,
        sender: Option<&User>,
        is_open: bool,
    ) -> Result<Option<Refusal>, ApiError> {
        if !self.allows(&at.repository).await? {
            return Ok(Some(Refusal::NotAllowed));
        }
        let login = sender.map(|user| user.login.clone());
        match &login {
            Some(login) if issue.can_write(login).await? => Ok((!is_open).then_some(Refusal::Closed)),
            _ => Ok(Some(Refusal::NotAWriter(login))),
        }
    }

    async fn allows(&self, repository: &str) -> Result<bool, ApiError> {
        let owner = repository.split('/').next().unwrap_or_default();
        let names = |entry: &String| {
            entry == "*"
                || entry.eq_ignore_ascii_case(repository)
                || entry.trim_end_matches("/*").eq_ignore_ascii_case(owner)
        };
        Ok(match &self.settings.allow {
            Some(entries) => entries.iter().any(names),
            None => self.app.identity().await?.owner.iter().flat_map(|owner| &owner.login).any(names),
        })
    }
}

async fn writers_comments(issue: &Issue) -> Result<Vec<Comment>, ApiError> {
    let mut writers: HashMap<String, bool> = HashMap::new();
    let (mut kept, mut bytes) = (Vec::new(), 0);
    for comment in issue.comments().await?.into_iter().rev() {
        let (Some(user), Some(body)) = (comment.user.filter(|user| !user.is_bot()), comment.body) else { continue };
        let is_writer = match writers.get(&user.login) {
            Some(known) => *known,
            None => issue.can_write(&user.login).await?,
        };
        writers.insert(user.login.clone(), is_writer);
        if is_writer {
            bytes += body.len();
            if bytes > MAX_COMMENT_BYTES {
                break;
            }
            kept.push(Comment { author: user.login, body });
        }
    }
    kept.reverse();
    Ok(kept)
}
