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

use super::discussion::writers_comments;
use super::given_command::GivenCommand;
use super::ordering::is_called_off;
use super::sub_issues::{Vouched, sub_issue_plan};
use super::{Intake, IntakeError, LEASE_SECONDS};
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

/// `None` when the label is off.
pub async fn look_at(intake: &Intake, at: &IssueRef) -> Result<Option<Labelled>, IntakeError> {
    let issue = intake.app.issue(at).await;
    let state = issue.state().await?;
    if !state.has_label(&intake.settings.label) {
        return Ok(None);
    }
    let labelling = match issue.labelling(&intake.settings.label).await? {
        Some(labelling) => labelling,
        None if Timestamp::now().duration_since(state.updated_at) < HISTORY_LAG => return Err(IntakeError::Busy),
        // Renaming another label puts this one on, with nobody to answer for it.
        None => Labelling { id: 0, by: None, at: state.updated_at, is_retitled_since: false },
    };
    let key = labelling.key(at);
    Ok(Some(Labelled { issue, state, labelling, key }))
}

pub async fn labelled(intake: &Intake, guid: &str, event: &Event) -> Result<(), IntakeError> {
    let at = &event.issue;
    if let Some(active) = intake.store.lookup().active_build(&at.repository_key(), &at.number.to_string()).await? {
        return if active.is_winding_up() { Err(IntakeError::Busy) } else { absorb_label(intake, at, &active).await };
    }
    let Some(found) = look_at(intake, at).await? else { return Ok(()) };
    if guid == found.key {
        return answer(intake, guid, &found, event).await;
    }
    if guid == found.left_on_key() {
        found.issue.remove_label(&intake.settings.progress_label).await?;
        return refuse(intake, &found.issue, guid, LEFT_ON).await;
    }
    if !intake.store.deliveries().is_answered(&found.key, at, found.labelling.at.as_second()).await?
        && intake.store.deliveries().take_as(guid, &found.key, LEASE_SECONDS).await?
    {
        intake.see_through(&found.key, 1, answer(intake, guid, &found, event)).await?;
    }
    Ok(())
}

/// A label that is added while a command's build runs asks for that build, and not for another after it.
pub async fn absorb_label(intake: &Intake, at: &IssueRef, active: &BuildRow) -> Result<(), IntakeError> {
    let BuildRow { request, build, .. } = active;
    if request.is_held_by_label(build) || *build.trigger() != Trigger::Request || active.is_winding_up() {
        return Ok(());
    }
    let Some(Labelled { key, .. }) = look_at(intake, at).await? else { return Ok(()) };
    Ok(intake.store.deliveries().note_answered(&key).await?)
}

async fn answer(intake: &Intake, guid: &str, found: &Labelled, event: &Event) -> Result<(), IntakeError> {
    let (issue, key) = (&found.issue, found.key.as_str());
    let refusal = refusal_of(intake, issue, found.labelling.by.as_ref().map(|user| &user.login)).await?;
    if let Some(refusal) = refusal.or((!found.state.is_open()).then_some(Refusal::Closed)) {
        tracing::info!("nothing starts: {refusal:?}");
        return refuse(intake, issue, key, &report::refusal(&refusal, &intake.settings.label)).await;
    }
    let Some(text) = found.text(event).await? else {
        tracing::info!("nothing starts: the issue was edited after it was labelled");
        return refuse(intake, issue, key, EDITED).await;
    };
    let vouched = Vouched::At(found.labelling.at);
    admit_or_refuse(intake, Asked { issue, state: &found.state, key, guid, text, options: None, vouched }).await
}

pub async fn start_on_command(intake: &Intake, given: &GivenCommand<'_>) -> Result<Option<Reply>, IntakeError> {
    let (issue, state) = (given.conversation, given.conversation.state().await?);
    let text = match &given.comment_event.issue_text {
        _ if !state.is_open() => return Ok(Some(Reply::IssueIsClosed)),
        Some(words) => (words.title.as_str(), words.body.as_str()),
        None if issue.is_edited_since(given.comment_event.at).await? => return Ok(Some(Reply::EditedSince)),
        None => (state.title.as_str(), state.body.as_deref().unwrap_or_default()),
    };
    let (options, vouched) = (Some(given.options()), Vouched::At(given.comment_event.at));
    Ok(admit(intake, Asked { issue, state: &state, key: given.guid, guid: given.guid, text, options, vouched })
        .await?
        .map(Reply::Refused))
}

/// The issue that `/agent-build next` picked.
pub async fn start_chosen(
    intake: &Intake,
    key: &str,
    at: &IssueRef,
    text: (&str, &str),
    options: Options,
) -> Result<(), IntakeError> {
    let issue = &intake.app.issue(at).await;
    let (state, vouched) = (&issue.state().await?, Vouched::ByAuthors);
    admit_or_refuse(intake, Asked { issue, state, key, guid: key, text, options: Some(options), vouched }).await
}

async fn admit_or_refuse(intake: &Intake, asked: Asked<'_>) -> Result<(), IntakeError> {
    let (issue, key) = (asked.issue, asked.key);
    let Some(refusal) = admit(intake, asked).await? else { return Ok(()) };
    refuse(intake, issue, key, &report::refusal(&refusal, &intake.settings.label)).await
}

async fn admit(intake: &Intake, asked: Asked<'_>) -> Result<Option<Refusal>, IntakeError> {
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
        label: options.is_none().then(|| intake.settings.label.clone()),
        options: options.unwrap_or_default(),
        ..Request::new(Origin::Issue(at), title, body, writers_comments(issue, &comments).await?)
    };
    if plan::named_in(&request.body) == Ok(None) {
        match sub_issue_plan(intake, issue, &state.links, vouched).boxed().await? {
            Ok(plan) => request.plan = plan,
            Err(refusal) => {
                tracing::info!("nothing starts: {refusal:?}");
                return Ok(Some(refusal));
            }
        }
    }
    if let Some(build) = intake
        .store
        .builds()
        .admit(NewBuild { request: &request, subject: &subject, delivery: Some(key), told_by: Some(guid) })
        .await?
    {
        tracing::info!(build = build.0, "admitted");
        acknowledge_wait(intake, issue, &request).await?;
    }
    Ok(None)
}

/// A build that must wait for a worker would show no sign of life until then.
async fn acknowledge_wait(intake: &Intake, issue: &Issue, request: &Request) -> Result<(), IntakeError> {
    let (Some(at), label) = (request.issue(), &intake.settings.progress_label) else { return Ok(()) };
    let room = intake.settings.concurrency.min(intake.settings.builds_per_repository).get() as u64;
    if intake.store.builds().count_active_builds().await? <= room || !issue.repo.take_spare_room().await {
        return Ok(());
    }
    // The worker adds it too, so a failure here is no loss; but it may also have finished meanwhile.
    issue.add_label(label).await.ok();
    if intake
        .store
        .lookup()
        .active_build(&at.repository_key(), &at.number.to_string())
        .await?
        .is_none_or(|now| now.is_winding_up())
    {
        issue.remove_label(label).await.ok();
    }
    Ok(())
}

/// Why the person with this login may ask for nothing here.
pub async fn refusal_of(intake: &Intake, issue: &Issue, login: Option<&String>) -> Result<Option<Refusal>, ApiError> {
    if !intake.app.allow_list(intake.settings.allow.as_deref()).await?.has(&issue.place().await.repository) {
        return Ok(Some(Refusal::NotAllowed));
    }
    match login {
        Some(login) if issue.repo.can_write(login).await? => Ok(None),
        _ => Ok(Some(Refusal::NotAWriter(login.cloned()))),
    }
}

/// The label comes off even when the comment is refused, as it is on a locked issue.
async fn refuse(intake: &Intake, issue: &Issue, key: &str, text: &str) -> Result<(), IntakeError> {
    let told = issue.notify_once(&report::marker("refusal", &digest(&key)), text).await;
    if !matches!(told, Err(ApiError::Passing { .. })) {
        issue.remove_label(&intake.settings.label).await?;
    }
    Ok(told?)
}
