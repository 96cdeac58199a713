//! Pull requests that are not ours: proving any, and fixing one whose branch is in the repository.

use agent_build_analysis::brief::{IssueRef, Origin, Request};
use agent_build_analysis::config::RepoConfig;
use agent_build_core::{Cancel, CommitId, Input};
use agent_build_report::Reply;

use super::discussion::Writers;
use super::given_command::GivenCommand;
use super::{Intake, IntakeError, admission};
use crate::github::{Event, Issue, PullRequest};
use crate::store::{BuildRow, NewBuild};

type Answer = Result<Option<Reply>, IntakeError>;

/// Apart from the pull request's own number, under which a fix of it may be running.
fn proof_subject(at: &IssueRef) -> String {
    format!("proof-{}", at.number)
}

pub async fn active_proof(intake: &Intake, at: &IssueRef) -> Result<Option<BuildRow>, IntakeError> {
    Ok(intake.store.lookup().active_build(&at.repository_key(), &proof_subject(at)).await?)
}

/// A writer vouches for the code that they could see, so a later push is no part of what runs.
pub async fn prove(intake: &Intake, given: &GivenCommand<'_>) -> Answer {
    let (conversation, pulls) = (given.conversation, given.conversation.repo.pulls());
    let pull = pulls.pull_request(conversation.place().await.number).await?;
    if !pull.is_open() {
        return Ok(Some(Reply::TheirPullIsClosed));
    }
    let pull = if pull.given().is_fork { pull } else { pulls.with_present_head(pull).await? };
    match pulls.head_at(&pull, given.comment_event.at).await? {
        Some(head) => start_proof(intake, conversation, &pull, &head, given.guid).await,
        None => Ok(Some(Reply::PushedSince)),
    }
}

/// With `prove_pull_requests`, a writer's push is as good as their command.
pub async fn pushed(intake: &Intake, guid: &str, event: &Event, head: &CommitId) -> Result<(), IntakeError> {
    let conversation = intake.app.issue(&event.issue).await;
    let by_operator = intake.settings.policy(&event.issue.repository).config.prove_pull_requests;
    let pusher = event.sender.as_ref().filter(|user| !user.is_bot()).map(|user| &user.login);
    if by_operator == Some(false) || admission::refusal_of(intake, &conversation, pusher).await?.is_some() {
        return Ok(());
    }
    let pull = conversation.repo.pulls().pull_request(event.issue.number).await?;
    if !pull.is_open() || !(by_operator == Some(true) || is_wanted_by_target(&conversation, &pull).await?) {
        return Ok(());
    }
    // A writer can push to a stranger's fork, or reopen a stranger's pull request.
    if pull.given().is_fork && Writers::of(&conversation).among(pull.user.as_ref()).await?.is_none() {
        return Ok(());
    }
    // Either a later push has its own event, or the API has yet to see this one.
    if pull.head.sha != *head {
        return Err(IntakeError::NotYet);
    }
    start_proof(intake, &conversation, &pull, head, guid).await.map(drop)
}

async fn is_wanted_by_target(conversation: &Issue, pull: &PullRequest) -> Result<bool, IntakeError> {
    let repo = &conversation.repo;
    let mut file = repo.settings_file(&pull.base.name).await?;
    if file.is_none() {
        let default = repo.described().await?.default_branch;
        file = if default == pull.base.name { None } else { repo.settings_file(&default).await? };
    }
    let config = file.and_then(|bytes| RepoConfig::parse("", &bytes).ok());
    Ok(config.is_some_and(|config| config.prove_pull_requests == Some(true)))
}

/// A proof of another commit gives way.
async fn start_proof(intake: &Intake, conversation: &Issue, pull: &PullRequest, head: &CommitId, guid: &str) -> Answer {
    let at = conversation.place().await;
    if let Some(mut row) = active_proof(intake, &at).await? {
        if row.build.ending().is_none() && row.request.change.as_ref().is_some_and(|change| change.commit == *head) {
            return Ok(Some(Reply::IsProving));
        }
        intake.send(&mut row, Input::Cancel(Cancel::Interrupted)).await?;
        return Err(IntakeError::Busy);
    }
    let (subject, change) = (proof_subject(&at), conversation.repo.pulls().change(head).await?);
    let request = Request { pull: Some(pull.given()), ..Request::to_prove(Origin::Issue(at), &pull.title, change) };
    let new = NewBuild { request: &request, subject: &subject, delivery: Some(guid), told_by: Some(guid) };
    intake.store.builds().admit(new).await?;
    Ok(None)
}

pub async fn fix(intake: &Intake, given: &GivenCommand<'_>) -> Answer {
    let at = given.conversation.place().await;
    let pull = given.conversation.repo.pulls().pull_request(at.number).await?;
    match pull.given() {
        _ if !pull.is_open() => Ok(Some(Reply::TheirPullIsClosed)),
        pull if pull.is_fork => Ok(Some(Reply::IsAFork)),
        _ if given.command.text.is_empty() => Ok(Some(Reply::FixWhat)),
        pull => {
            let request = Request::to_fix(Origin::Issue(at), pull, &given.command.text);
            admission::admit(intake, given.conversation, &request, given.guid, given.guid).await.map(|()| None)
        }
    }
}
