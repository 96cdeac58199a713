//! Who may start a build, and what it is frozen to.
//!
//! What counts is the labelling that put the label there now, whichever event made us look.

use agent_build_analysis::brief::{IssueRef, Origin, Request, digest};
use agent_build_analysis::spec::plan;
use agent_build_core::{Options, Trigger};
use agent_build_report as report;
use agent_build_report::{Refusal, Reply};
use anyhow::Context;
use backon::{ConstantBuilder, Retryable};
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
    match vet(intake, found, event).await? {
        Some(request) => admit(intake, &found.issue, &request, &found.key, guid).await,
        None => Ok(()),
    }
}

/// What the label on an issue asks for, and a name for that one labelling. For a build that no service takes up.
/// `None` when it is refused, which the issue is told.
pub async fn request_of_label(intake: &Intake, at: &IssueRef) -> anyhow::Result<Option<(Request, String)>> {
    let look = || look_at(intake, at);
    let pauses = ConstantBuilder::new().with_max_times(HISTORY_LAG.as_secs().unsigned_abs() as usize);
    let found = look.retry(pauses).when(|error| matches!(error, IntakeError::Busy)).await?;
    let found = found.with_context(|| format!("it does not have the label `{}`", intake.settings.label))?;
    let event = Event { issue: at.clone(), sender: None, kind: EventKind::Found };
    Ok(vet(intake, &found, &event).await?.map(|request| (request, found.key)))
}

/// `None` when it is refused, which the issue is told.
async fn vet(intake: &Intake, found: &Labelled, event: &Event) -> Result<Option<Request>, IntakeError> {
    let (issue, key) = (&found.issue, found.key.as_str());
    let refusal = refusal_of(intake, issue, found.labelling.by.as_ref().map(|user| &user.login)).await?;
    if let Some(refusal) = refusal.or((!found.state.is_open()).then_some(Refusal::Closed)) {
        tracing::info!("nothing starts: {refusal:?}");
        return refuse(intake, issue, key, &report::refusal(&refusal, &intake.settings.label)).await.map(|()| None);
    }
    let Some(text) = found.text(event).await? else {
        tracing::info!("nothing starts: the issue was edited after it was labelled");
        return refuse(intake, issue, key, EDITED).await.map(|()| None);
    };
    let vouched = Vouched::At(found.labelling.at);
    request_or_refuse(intake, Asked { issue, state: &found.state, text, options: None, vouched }, key).await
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
    match request_for(intake, Asked { issue, state: &state, text, options, vouched }).await? {
        Ok(request) => admit(intake, issue, &request, given.guid, given.guid).await.map(|()| None),
        Err(refusal) => Ok(Some(Reply::Refused(refusal))),
    }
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
    match request_or_refuse(intake, Asked { issue, state, text, options: Some(options), vouched }, key).await? {
        Some(request) => admit(intake, issue, &request, key, key).await,
        None => Ok(()),
    }
}

async fn request_or_refuse(intake: &Intake, asked: Asked<'_>, key: &str) -> Result<Option<Request>, IntakeError> {
    let issue = asked.issue;
    match request_for(intake, asked).await? {
        Ok(request) => Ok(Some(request)),
        Err(refusal) => {
            refuse(intake, issue, key, &report::refusal(&refusal, &intake.settings.label)).await.map(|()| None)
        }
    }
}

async fn request_for(intake: &Intake, asked: Asked<'_>) -> Result<Result<Request, Refusal>, IntakeError> {
    let Asked { issue, state, text: (title, body), options, vouched } = asked;
    let at = issue.place().await;
    let comments = issue.comments().await?;
    if let (None, Vouched::At(labelled)) = (options, vouched)
        && is_called_off(issue, &comments, |comment| comment.created_at > labelled).await?
    {
        return Ok(Err(Refusal::CalledOff));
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
                return Ok(Err(refusal));
            }
        }
    }
    Ok(Ok(request))
}

/// `key` is the delivery that asks for it, and `guid` the one that told of it.
pub(super) async fn admit(
    intake: &Intake,
    issue: &Issue,
    request: &Request,
    key: &str,
    guid: &str,
) -> Result<(), IntakeError> {
    let subject = issue.place().await.number.to_string();
    let new = NewBuild { request, subject: &subject, delivery: Some(key), told_by: Some(guid) };
    if let Some(build) = intake.store.builds().admit(new).await? {
        tracing::info!(build = build.0, "admitted");
        acknowledge_wait(intake, issue, request).await?;
    }
    Ok(())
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
