//! Who may start a build, and what it is frozen to.
//!
//! What counts is the labelling that put the label there now, whichever event made us look.

use agent_build_analysis::brief::{IssueRef, Origin, Request, digest};
use agent_build_analysis::spec::plan;
use agent_build_core::{Options, Trigger};
use agent_build_report as report;
use agent_build_report::{Refusal, Reply};
use futures_util::FutureExt;
use jiff::{SignedDuration, Timestamp};

use super::commands::Order;
use super::discussion::writers_comments;
use super::order::is_called_off;
use super::sub_issues::Vouched;
use super::{Intake, LEASE_SECONDS, Unfinished};
use crate::github::{ApiError, Event, EventKind, Issue, IssueState, Labelling, User};
use crate::store::{BuildRow, NewBuild};

/// How far an issue's history may trail its labels.
const HISTORY_LAG: SignedDuration = SignedDuration::from_mins(1);

const EDITED: &str = "**No build was started:** the title or text of this issue was edited after the label was added, \
                      so it may not be what was asked for. Read it again, then add the label again.\n";
const LEFT_ON: &str = "**No build is running:** this label was acted on earlier, but the App could not take it \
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

/// An issue that is to be built.
struct Asked<'a> {
    issue: &'a Issue,
    state: &'a IssueState,
    /// The delivery that asks for it.
    key: &'a str,
    /// The delivery that told of it.
    guid: &'a str,
    /// Its title and body, as they were when it was asked for.
    text: (&'a str, &'a str),
    /// Only a label comes with none.
    options: Option<Options>,
    vouched: Vouched,
}

impl Labelled {
    pub fn left_on_key(&self) -> String {
        format!("{}-left-on", self.key)
    }

    /// The title and body as they were when labelled, if that can be known.
    async fn text<'a>(&'a self, event: &'a Event) -> Result<Option<(&'a str, &'a str)>, ApiError> {
        let login = |user: &Option<User>| user.as_ref().map(|user| user.login.clone());
        let delivered = match &event.kind {
            EventKind::Labelled { title, body } if login(&event.sender) == login(&self.labelling.by) => {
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
            return if active.is_winding_up() { Err(Unfinished::Busy) } else { self.absorb_label(at, &active).await };
        }
        let Some(found) = self.look_at(at).await? else { return Ok(()) };
        if guid == found.key {
            return self.answer(guid, &found, event).await;
        }
        if guid == found.left_on_key() {
            found.issue.remove_label(&self.settings.progress_label).await?;
            return self.refuse(&found.issue, guid, LEFT_ON).await;
        }
        if !self.store.is_answered(&found.key, at, found.labelling.at.as_second()).await?
            && self.store.take_as(guid, &found.key, LEASE_SECONDS).await?
        {
            self.see_through(&found.key, 1, self.answer(guid, &found, event)).await?;
        }
        Ok(())
    }

    /// A label that is added while a command's build runs asks for that build, and not for another after it.
    pub(super) async fn absorb_label(&self, at: &IssueRef, active: &BuildRow) -> Result<(), Unfinished> {
        let BuildRow { request, build, .. } = active;
        if request.is_held_by_label(build) || *build.trigger() != Trigger::Request || active.is_winding_up() {
            return Ok(());
        }
        let Some(Labelled { key, .. }) = self.look_at(at).await? else { return Ok(()) };
        Ok(self.store.note_answered(&key).await?)
    }

    async fn answer(&self, guid: &str, found: &Labelled, event: &Event) -> Result<(), Unfinished> {
        let (issue, key) = (&found.issue, found.key.as_str());
        let refusal = self.refusal_of(issue, found.labelling.by.as_ref().map(|user| &user.login)).await?;
        if let Some(refusal) = refusal.or((!found.state.is_open()).then_some(Refusal::Closed)) {
            tracing::info!("nothing starts: {refusal:?}");
            return self.refuse(issue, key, &report::refusal(&refusal, &self.settings.label)).await;
        }
        let Some(text) = found.text(event).await? else {
            tracing::info!("nothing starts: the issue was edited after it was labelled");
            return self.refuse(issue, key, EDITED).await;
        };
        let vouched = Vouched::At(found.labelling.at);
        self.admit_or_refuse(Asked { issue, state: &found.state, key, guid, text, options: None, vouched }).await
    }

    pub(super) async fn start_on_command(&self, order: &Order<'_>) -> Result<Option<Reply>, Unfinished> {
        let (issue, state) = (order.conversation, order.conversation.state().await?);
        let text = match &order.comment_event.issue_text {
            _ if !state.is_open() => return Ok(Some(Reply::IssueIsClosed)),
            Some(words) => (words.title.as_str(), words.body.as_str()),
            None if issue.is_edited_since(order.comment_event.at).await? => return Ok(Some(Reply::EditedSince)),
            None => (state.title.as_str(), state.body.as_deref().unwrap_or_default()),
        };
        let (options, vouched) = (Some(order.options()), Vouched::At(order.comment_event.at));
        Ok(self
            .admit(Asked { issue, state: &state, key: order.guid, guid: order.guid, text, options, vouched })
            .await?
            .map(Reply::Refused))
    }

    /// The issue that `/agent-build next` picked.
    pub(super) async fn start_chosen(
        &self,
        key: &str,
        at: &IssueRef,
        text: (&str, &str),
        options: Options,
    ) -> Result<(), Unfinished> {
        let issue = &self.app.issue(at).await;
        let (state, vouched) = (&issue.state().await?, Vouched::ByAuthors);
        self.admit_or_refuse(Asked { issue, state, key, guid: key, text, options: Some(options), vouched }).await
    }

    async fn admit_or_refuse(&self, asked: Asked<'_>) -> Result<(), Unfinished> {
        let (issue, key) = (asked.issue, asked.key);
        let Some(refusal) = self.admit(asked).await? else { return Ok(()) };
        self.refuse(issue, key, &report::refusal(&refusal, &self.settings.label)).await
    }

    async fn admit(&self, asked: Asked<'_>) -> Result<Option<Refusal>, Unfinished> {
        let Asked { issue, state, key, guid, text: (title, body), options, vouched } = asked;
        let at = issue.place().await;
        let subject = at.number.to_string();
        let comments = issue.comments().await?;
        if let (None, Vouched::At(labelled)) = (options, vouched)
            && is_called_off(issue, &comments, |comment| comment.created_at > labelled).await?
        {
            return Ok(Some(Refusal::CalledOff));
        }
        let mut request = Request {
            is_labelled: options.is_none(),
            label: options.is_none().then(|| self.settings.label.clone()),
            options: options.unwrap_or_default(),
            ..Request::new(Origin::Issue(at), title, body, writers_comments(issue, &comments).await?)
        };
        if plan::named_in(&request.body) == Ok(None) {
            match self.sub_issue_plan(issue, &state.links, vouched).boxed().await? {
                Ok(plan) => request.plan = plan,
                Err(refusal) => {
                    tracing::info!("nothing starts: {refusal:?}");
                    return Ok(Some(refusal));
                }
            }
        }
        if let Some(build) = self
            .store
            .admit(NewBuild { request: &request, subject: &subject, delivery: Some(key), told_by: Some(guid) })
            .await?
        {
            tracing::info!(build = build.0, "admitted");
            self.acknowledge_wait(issue, &request).await?;
        }
        Ok(None)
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
        if self
            .store
            .active_build(&at.repository_key(), &at.number.to_string())
            .await?
            .is_none_or(|now| now.is_winding_up())
        {
            issue.remove_label(label).await.ok();
        }
        Ok(())
    }

    /// Why the person with this login may ask for nothing here.
    pub(super) async fn refusal_of(&self, issue: &Issue, login: Option<&String>) -> Result<Option<Refusal>, ApiError> {
        if !self.app.allow_list(self.settings.allow.as_deref()).await?.has(&issue.place().await.repository) {
            return Ok(Some(Refusal::NotAllowed));
        }
        match login {
            Some(login) if issue.can_write(login).await? => Ok(None),
            _ => Ok(Some(Refusal::NotAWriter(login.cloned()))),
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
