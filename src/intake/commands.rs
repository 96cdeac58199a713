//! Writers' commands, and their plain answers to our questions.

use agent_build_analysis::brief::{IssueRef, digest};
use agent_build_analysis::spec;
use agent_build_analysis::spec::{Command, CommandError, Verb};
use agent_build_core::money::Spend;
use agent_build_core::{Cancel, Feedback, Input, Retry, Stop, Trigger, UpdateCause};
use agent_build_report as report;
use agent_build_report::{Refusal, Reply};
use futures_util::FutureExt;

use super::admission::start_on_command;
use super::backlog::offer_backlog;
use super::discussion::has_asked;
use super::given_command::GivenCommand;
use super::ordering::is_called_off;
use super::{Intake, IntakeError, LEASE_SECONDS, admission, changes, discussion, others_pulls};
use crate::github::{CommentEvent, Event, Issue};
use crate::store::{BuildRow, Within};

/// How far our clock may be ahead of GitHub's.
const CLOCK_SLACK_SECONDS: i64 = 60;

type Answer = Result<Option<Reply>, IntakeError>;

/// A comment is answered once, however often and by whichever way it reaches us.
pub async fn commented(
    intake: &Intake,
    guid: &str,
    event: &Event,
    comment_event: &CommentEvent,
) -> Result<(), IntakeError> {
    let (at, key) = (&event.issue, comment_event.key(&event.issue));
    let ours = match comment_event.is_on_pull {
        true => intake.store.lookup().build_of_pull(&at.repository_key(), at.number).await?,
        false => None,
    };
    // That of the issue, or a fix of someone's pull request.
    let row = match ours {
        None => intake.store.lookup().latest_build(&at.repository_key(), &at.number.to_string()).await?,
        ours => ours,
    };
    let command = spec::command(&comment_event.body);
    if command.is_none() && !row.as_ref().is_some_and(has_asked) {
        return Ok(());
    }
    // Boxed, as are the steps below: unoptimised, nested futures of this size overflow the stack.
    let answer = answer_comment(intake, &key, at, comment_event, command, row).boxed();
    if guid == key {
        return answer.await;
    }
    if intake.store.deliveries().take_as(guid, &key, LEASE_SECONDS).await? {
        intake.see_through(&key, 1, answer).boxed().await?;
    }
    Ok(())
}

async fn answer_comment(
    intake: &Intake,
    guid: &str,
    at: &IssueRef,
    comment_event: &CommentEvent,
    command: Option<Result<Command, CommandError>>,
    row: Option<BuildRow>,
) -> Result<(), IntakeError> {
    if row.as_ref().is_some_and(BuildRow::is_winding_up) {
        return Err(IntakeError::Busy);
    }
    let (conversation, is_plain) = (intake.app.issue(at).await, command.is_none());
    let marker = report::marker("reply", &digest(&comment_event.id));
    let text = |reply: &Reply| intake.redactor.redact(&report::reply(reply, &intake.settings.label));
    let refusal = admission::refusal_of(intake, &conversation, Some(&comment_event.author.login)).await?;
    if is_plain && (refusal.is_some() || !discussion::is_an_answer(intake, &conversation, comment_event).await?) {
        return Ok(());
    }
    if let Some(refusal) = refusal {
        let reply = if matches!(refusal, Refusal::NotAllowed) { Reply::Refused(refusal) } else { Reply::NotAWriter };
        // Anyone can cause this, so it takes only the room that builds can spare.
        if conversation.repo.take_spare_room().await {
            react(&conversation, comment_event, "confused").await;
        }
        return Ok(conversation.notify_once(&marker, &text(&reply)).await?);
    }
    let command = command.unwrap_or_else(|| Ok(Command::plain(Verb::Retry, &comment_event.body)));
    if has_room_to_react(&conversation).await {
        react(&conversation, comment_event, if command.is_ok() { "eyes" } else { "confused" }).await;
    }
    let reply = match command {
        Ok(command) => {
            obey(intake, &GivenCommand { guid, comment_event, conversation: &conversation, command, is_plain }, row)
                .boxed()
                .await?
        }
        Err(mistake) => Some(Reply::CommandError(mistake)),
    };
    if let Some(reply) = reply
        && conversation.find_comments(&marker).await?.is_empty()
    {
        conversation.repo.wait_to_write().await;
        conversation.add_comment(&format!("{marker}\n{}", text(&reply))).await?;
    }
    Ok(())
}

/// A command does not wait for GitHub's limit on writes, since it may be one that stops the spending.
async fn has_room_to_react(conversation: &Issue) -> bool {
    tokio::select! {
        () = conversation.repo.wait_to_write() => true,
        () = conversation.repo.until_writes_are_used_up() => false,
    }
}

async fn obey(intake: &Intake, given: &GivenCommand<'_>, row: Option<BuildRow>) -> Answer {
    let Command { verb, resets, budget, .. } = given.command;
    let limit = intake.settings.policy(&given.conversation.place().await.repository).budget.max_build_usd;
    if let Some(limit) = limit.filter(|limit| budget.is_some_and(|asked| asked > *limit)) {
        return Ok(Some(Reply::OverLimit(limit)));
    }
    if matches!(verb, Verb::Build | Verb::Plan | Verb::Retry | Verb::Fix | Verb::Prove | Verb::Update | Verb::Next) {
        let comments = given.conversation.comments().await?;
        if is_called_off(given.conversation, &comments, |comment| comment.id > given.comment_event.id).await? {
            return Ok(Some(Reply::CalledOff));
        }
    }
    let verb = match (verb, &row) {
        (Verb::Plan, Some(BuildRow { build, .. })) if build.has_retried(&given.key()) => return Ok(None),
        (Verb::Plan, Some(BuildRow { build, .. })) if build.stop().is_some() && build.pull().is_none() => Verb::Retry,
        (Verb::Plan, _) => Verb::Build,
        _ => verb,
    };
    let at = given.conversation.place().await;
    let is_on_theirs = given.comment_event.is_on_pull
        && row.as_ref().and_then(|row| row.request.issue()).is_none_or(|asked_on| asked_on.number == at.number);
    let row = match row {
        row if matches!(verb, Verb::Cancel | Verb::Status) && row.as_ref().is_none_or(|row| row.is_settled) => {
            others_pulls::active_proof(intake, &at).await?.or(row)
        }
        row => row,
    };
    match (verb, row) {
        (Verb::Help, _) => Ok(Some(Reply::Help)),
        (Verb::Next, _) => offer_backlog(intake, given).boxed().await,
        (Verb::Prove, _) if given.comment_event.is_on_pull => others_pulls::prove(intake, given).boxed().await,
        (Verb::Prove, _) => Ok(Some(Reply::NotAPull)),
        (Verb::Fix, row) if is_on_theirs && row.as_ref().is_none_or(is_over) => {
            others_pulls::fix(intake, given).boxed().await
        }
        (Verb::Build, Some(row)) if awaits_go_ahead(&row) && !resets => retry(intake, given, row).boxed().await,
        (Verb::Build | Verb::Retry, _) if given.comment_event.is_on_pull && (resets || verb == Verb::Build) => {
            Ok(Some(Reply::NotOnAPull))
        }
        (Verb::Retry, Some(row)) if !resets => retry(intake, given, row).boxed().await,
        (Verb::Build | Verb::Retry, Some(mut row)) if resets && !row.is_settled => {
            intake.send(&mut row, Input::Cancel(Cancel::Interrupted)).await?;
            Err(IntakeError::Busy)
        }
        (Verb::Build, Some(row)) if !row.is_settled => Ok(Some(is_under_way(&row))),
        (Verb::Build | Verb::Retry, _) if !given.comment_event.is_on_pull => {
            start_on_command(intake, given).boxed().await
        }
        (_, None) => Ok(Some(Reply::NoBuild { is_on_pull: given.comment_event.is_on_pull })),
        (Verb::Status, Some(row)) => {
            let spend: Spend = intake.store.ledger().spent(Within::Build(row.id)).await?;
            Ok(Some(Reply::Status(Box::new(row.build), spend)))
        }
        // It was delivered late, and meant earlier work.
        (Verb::Cancel | Verb::Pause, Some(row))
            if given.comment_event.at.as_second() + CLOCK_SLACK_SECONDS < row.roused_at =>
        {
            Ok(None)
        }
        (Verb::Fix | Verb::Update, Some(row)) => follow_up(intake, given, row).boxed().await,
        (Verb::Cancel, Some(mut row)) if row.build.stop().is_some_and(Stop::is_a_question) => {
            tell(intake, &mut row, Input::Cancel(Cancel::Interrupted)).await
        }
        (_, Some(row)) if row.build.stop().is_some() => Ok(Some(Reply::HasStopped)),
        (_, Some(row)) if row.build.has_ended() => Ok(Some(Reply::NotRunning)),
        (Verb::Resume, Some(row)) if !row.build.is_paused() => Ok(Some(Reply::NotPaused)),
        (verb, Some(mut row)) => {
            let input = match verb {
                Verb::Pause => Input::Pause,
                Verb::Resume => Input::Resume,
                _ => Input::Cancel(Cancel::Interrupted),
            };
            tell(intake, &mut row, input).await
        }
    }
}

async fn retry(intake: &Intake, given: &GivenCommand<'_>, mut row: BuildRow) -> Answer {
    let build = &row.build;
    match build.pull() {
        _ if build.has_retried(&given.key()) => return Ok(None),
        _ if !build.has_ended() => return Ok(Some(is_under_way(&row))),
        Some(pull) if !pull.is_open() => return Ok(Some(Reply::PullIsClosed)),
        _ if build.stop().is_none() && given.command.text.is_empty() => return Ok(Some(Reply::NothingToRetry)),
        _ if build.stop().is_none() => return follow_up(intake, given, row).boxed().await,
        _ => {}
    }
    let state = given.conversation.state().await?;
    if !state.is_open() {
        return Ok(Some(Reply::IssueIsClosed));
    }
    let retry = Retry {
        key: given.key(),
        guidance: discussion::guidance(intake, given, &row, &state).boxed().await?,
        options: given.options(),
    };
    let goes_ahead = given.command.verb != Verb::Retry && awaits_go_ahead(&row);
    let input = if goes_ahead { Input::GoAhead(retry) } else { Input::Retry(retry) };
    let reply = tell(intake, &mut row, input).await?;
    if reply.is_none() && !given.comment_event.is_on_pull {
        changes::note_edit(intake, &mut row, &state).await?;
    }
    Ok(reply)
}

async fn follow_up(intake: &Intake, given: &GivenCommand<'_>, mut row: BuildRow) -> Answer {
    let (key, text) = (given.key(), given.command.text.clone());
    let trigger = match row.build.pull() {
        None => return Ok(Some(Reply::NoPull)),
        Some(pull) if !pull.is_open() => return Ok(Some(Reply::PullIsClosed)),
        Some(pull) if pull.has_heard(&key) => return Ok(None),
        _ if given.command.verb == Verb::Update => Trigger::Update { key, cause: UpdateCause::Command },
        _ if text.is_empty() => return Ok(Some(Reply::FixWhat)),
        _ => {
            let author = given.comment_event.author.login.clone();
            Trigger::Feedback(Feedback { key, author, text, threads: Vec::new(), is_command: true })
        }
    };
    let input = Input::FollowUp(trigger);
    if row.build.heeds(&input) { tell(intake, &mut row, input).await } else { Ok(Some(Reply::QueueIsFull)) }
}

async fn tell(intake: &Intake, row: &mut BuildRow, input: Input) -> Answer {
    match intake.send(row, input).await {
        Err(IntakeError::NotYet) => Ok(Some(Reply::IsRunning)),
        sent => sent.map(|()| None),
    }
}

/// Whether it is at rest, with no open pull request that could take a follow-up.
fn is_over(row: &BuildRow) -> bool {
    row.is_settled && row.build.pull().is_none_or(|pull| !pull.is_open())
}

fn awaits_go_ahead(row: &BuildRow) -> bool {
    matches!(row.build.stop(), Some(Stop::NeedsApproval | Stop::Rivals(_)))
}

fn is_under_way(row: &BuildRow) -> Reply {
    match row.build.obstacle() {
        _ if row.build.is_paused() => Reply::IsPaused,
        Some(obstacle) => Reply::IsBlocked(obstacle.clone()),
        None => Reply::IsRunning,
    }
}

async fn react(conversation: &Issue, comment_event: &CommentEvent, content: &str) {
    if let Err(error) = conversation.react(comment_event.id, content).await {
        tracing::warn!("a command has no reaction. {}", error.explained());
    }
}
