//! Who may start a build, and what it is frozen to.
//!
//! What counts is the labelling that put the label there now, whichever event made us look.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::{Intake, LEASE_SECONDS, Unfinished};
use crate::brief::{Comment, IssueRef, Origin, Request, digest};
use crate::github::{ApiError, Event, Happening, Issue, IssueState, Labelling, User};
use crate::report::{self, Refusal};
use crate::store::NewBuild;

/// The newest comments that fit are given to agents.
const MAX_COMMENT_BYTES: usize = 128 * 1024;

/// How far an issue's history may trail its labels.
const HISTORY_LAG: SignedDuration = SignedDuration::from_mins(1);

const EDITED: &str = "**No build was started:** the title or text of this issue was edited after the label was added, \
                      so it may not be what was asked for. Read it again, then add the label again.\n";
const LEFT_ON: &str = "**No build is running:** this label was acted on earlier, but GitHub did not let the App take it \
                       off then, and any progress shown above may be out of date. The service's log has the cause. To \
                       start a new build, add the label again.\n";

/// An issue that has the trigger label.
pub(super) struct Labelled {
    issue: Issue,
    state: IssueState,
    pub labelling: Labelling,
    /// Names the labelling among the deliveries.
    pub key: String,
}

impl Labelled {
    pub fn left_on_key(&self) -> String {
        format!("{}-left-on", self.key)
    }

    /// The title and body as they were when labelled, if that can be known.
    async fn text<'a>(&'a self, event: &'a Event) -> Result<Option<(&'a str, &'a str)>, ApiError> {
        let login = |user: &Option<User>| user.as_ref().map(|user| user.login.clone());
        let delivered = match &event.happening {
            Happening::Labelled { title, body } if login(&event.sender) == login(&self.labelling.by) => {
                Some((title.as_str(), body.as_str()))
            }
            _ => None,
        };
        let present = Some((self.state.title.as_str(), self.state.body.as_deref().unwrap_or_default()));
        if delivered == present || self.labelling.is_retitled_since {
            return Ok(delivered);
        }
        // Times are whole seconds, so an edit in the same second may have come after.
        let is_edited = self.issue.last_edit().await?.is_some_and(|edit| edit >= self.labelling.at);
        Ok(if is_edited { delivered } else { present })
    }
}

impl Intake {
    /// `None` when the label is off.
    pub(super) async fn look_at(&self, at: &IssueRef) -> Result<Option<Labelled>, Unfinished> {
        let issue = self.app.issue(at).await;
        let state = issue.state().await?;
        if !state.has_label(&self.settings.label) {
            return Ok(None);
        }
        let labelling = match issue.labelling(&self.settings.label).await? {
            Some(labelling) => labelling,
            None if Timestamp::now().duration_since(state.updated_at) < HISTORY_LAG => return Err(Unfinished::Busy),
            // Renaming another label puts this one on, with nobody to answer for it.
            None => Labelling { id: 0, by: None, at: state.updated_at, is_retitled_since: false },
        };
        let key = labelling.key(at);
        Ok(Some(Labelled { issue, state, labelling, key }))
    }

    pub(super) async fn labelled(&self, guid: &str, event: &Event) -> Result<(), Unfinished> {
        let at = &event.issue;
        if let Some(active) = self.store.active_build(&at.repository_key(), &at.number.to_string()).await? {
            return if active.is_ending { Err(Unfinished::Busy) } else { Ok(()) };
        }
        let Some(found) = self.look_at(at).await? else { return Ok(()) };
        if guid == found.key {
            return self.answer(&found, event).await;
        }
        if guid == found.left_on_key() {
            found.issue.remove_label(&self.settings.progress_label).await?;
            return self.refuse(&found.issue, guid, LEFT_ON).await;
        }
        if !self.store.is_answered(&found.key, at, found.labelling.at.as_second()).await?
            && self.store.receive_and_take(&found.key, event, LEASE_SECONDS).await?
        {
            self.see_through(&found.key, 1, self.answer(&found, event)).await?;
        }
        Ok(())
    }

    async fn answer(&self, found: &Labelled, event: &Event) -> Result<(), Unfinished> {
        let (issue, key) = (&found.issue, found.key.as_str());
        let at = issue.place().await;
        if let Some(refusal) = self.refusal(found, &at).await? {
            tracing::info!("nothing starts: {refusal:?}");
            return self.refuse(issue, key, &report::refusal(&refusal, &self.settings.label)).await;
        }
        let Some((title, body)) = found.text(event).await? else {
            tracing::info!("nothing starts: the issue was edited after it was labelled");
            return self.refuse(issue, key, EDITED).await;
        };
        let subject = at.number.to_string();
        let request = Request::new(Origin::Issue(at), title, body, writers_comments(issue).await?);
        if let Some(build) =
            self.store.admit(NewBuild { request: &request, subject: &subject, delivery: Some(key) }).await?
        {
            tracing::info!(%build, "admitted");
            self.acknowledge_wait(issue, &request).await?;
        }
        Ok(())
    }

    /// A build that must wait for a worker would show no sign of life until then.
    async fn acknowledge_wait(&self, issue: &Issue, request: &Request) -> Result<(), Unfinished> {
        let (Some(at), label) = (request.issue(), &self.settings.progress_label) else { return Ok(()) };
        let room = self.settings.concurrency.min(self.settings.builds_per_repository).get() as u64;
        if self.store.count_active_builds().await? <= room || !issue.take_spare_room().await {
            return Ok(());
        }
        // The worker adds it too, so a failure here is no loss; but it may also have finished meanwhile.
        issue.add_label(label).await.ok();
        if self.store.active_build(&at.repository_key(), &at.number.to_string()).await?.is_none_or(|now| now.is_ending)
        {
            issue.remove_label(label).await.ok();
        }
        Ok(())
    }

    async fn refusal(&self, found: &Labelled, at: &IssueRef) -> Result<Option<Refusal>, ApiError> {
        if !self.app.allow_list(self.settings.allow.as_deref()).await?.has(&at.repository) {
            return Ok(Some(Refusal::NotAllowed));
        }
        let login = found.labelling.by.as_ref().map(|user| user.login.clone());
        match &login {
            Some(login) if found.issue.can_write(login).await? => {
                Ok((!found.state.is_open()).then_some(Refusal::Closed))
            }
            _ => Ok(Some(Refusal::NotAWriter(login))),
        }
    }

    /// The label comes off even when the comment is refused, as it is on a locked issue.
    async fn refuse(&self, issue: &Issue, key: &str, text: &str) -> Result<(), Unfinished> {
        let told = issue.notify_once(&report::marker("refusal", &digest(&key)), text).await;
        if !matches!(told, Err(ApiError::Passing { .. })) {
            issue.remove_label(&self.settings.label).await?;
        }
        Ok(told?)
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
