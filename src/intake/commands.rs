//! Writers' commands, and their plain answers to our questions.

use super::{Intake, Unfinished};
use crate::brief::{IssueRef, digest};
use crate::build::{Cancel, Errand, Feedback, Input, Options, Retry, Stop, UpdateCause};
use crate::github::{ApiError, Issue, Said};
use crate::money::Spend;
use crate::report::{self, Refusal, Reply};
use crate::spec::{self, Command, Verb};
use crate::store::{Known, Within};

/// A writer's command, where it was given.
pub(super) struct Order<'a> {
    /// The delivery that brought it.
    pub guid: &'a str,
    pub said: &'a Said,
    /// The issue or pull request that it is a comment on.
    pub conversation: Issue,
    pub command: Command,
    /// Whether it is only a reply, with no command in it.
    pub is_plain: bool,
}

type Answer = Result<Option<Reply>, Unfinished>;

impl Order<'_> {
    pub fn options(&self) -> Options {
        Options { tests_first: self.command.tests_first, budget: self.command.budget }
    }

    fn key(&self) -> String {
        format!("comment-{}", self.said.id)
    }
}

impl Intake {
    pub(super) async fn commented(&self, guid: &str, at: &IssueRef, said: &Said) -> Result<(), Unfinished> {
        let known = match said.is_on_pull {
            true => self.store.build_of_pull(&at.repository_key(), at.number).await?,
            false => self.store.latest_build(&at.repository_key(), &at.number.to_string()).await?,
        };
        let has_asked = known.as_ref().is_some_and(|known| matches!(known.build.stop(), Some(Stop::NeedsSpec { .. })));
        let (command, is_plain) = match spec::command(&said.body) {
            Some(command) => (command, false),
            None if has_asked => (Ok(Command::plain(Verb::Retry, &said.body)), true),
            None => return Ok(()),
        };
        if known.as_ref().is_some_and(Known::is_winding_up) {
            return Err(Unfinished::Busy);
        }
        let conversation = self.app.issue(at).await;
        let reply = match (self.refusal_of(&conversation, Some(&said.author.login)).await?, command) {
            (Some(_), _) if is_plain => return Ok(()),
            (Some(Refusal::NotAllowed), _) => Some(Reply::Refused(Refusal::NotAllowed)),
            (Some(_), _) => Some(Reply::NotAWriter),
            (None, Err(mistake)) => Some(Reply::Mistake(mistake)),
            (None, Ok(command)) => {
                conversation.wait_to_write().await;
                react(&conversation, said, "eyes").await?;
                let order = Order { guid, said, conversation, command, is_plain };
                let reply = self.obey(&order, known).await?;
                return self.reply(&order.conversation, said, reply).await;
            }
        };
        // Anyone can cause this, so it takes only the room that builds can spare.
        if conversation.take_spare_room().await {
            react(&conversation, said, "confused").await?;
        }
        self.reply(&conversation, said, reply).await
    }

    async fn reply(&self, conversation: &Issue, said: &Said, reply: Option<Reply>) -> Result<(), Unfinished> {
        let Some(reply) = reply else { return Ok(()) };
        let marker = report::marker("reply", &digest(&said.id));
        Ok(conversation
            .notify_once(&marker, &self.redactor.redact(&report::reply(&reply, &self.settings.label)))
            .await?)
    }

    async fn obey(&self, order: &Order<'_>, known: Option<Known>) -> Answer {
        let Command { verb, resets, budget, .. } = order.command;
        let limit = self.settings.policy(&order.conversation.place().await.repository).budget.max_build_usd;
        if let Some(limit) = limit.filter(|limit| budget.is_some_and(|asked| asked > *limit)) {
            return Ok(Some(Reply::OverLimit(limit)));
        }
        let awaits_go_ahead = |known: &Known| matches!(known.build.stop(), Some(Stop::NeedsApproval | Stop::Rivals(_)));
        match (verb, known) {
            (Verb::Help, _) => Ok(Some(Reply::Help)),
            (Verb::Next, _) => self.offer_backlog(order).await,
            (Verb::Build | Verb::Retry, _) if order.said.is_on_pull && (resets || verb == Verb::Build) => {
                Ok(Some(Reply::NotOnAPull))
            }
            (Verb::Build, Some(known)) if awaits_go_ahead(&known) && !resets => self.retry(order, known).await,
            (Verb::Retry, Some(known)) if !resets => self.retry(order, known).await,
            (Verb::Build | Verb::Retry, Some(known)) if !known.is_settled => Ok(Some(Reply::IsRunning)),
            (Verb::Build | Verb::Retry, _) if !order.said.is_on_pull => self.start_on_command(order).await,
            (_, None) => Ok(Some(Reply::NoBuild { is_on_pull: order.said.is_on_pull })),
            (Verb::Status, Some(known)) => {
                let spend: Spend = self.store.spent(Within::Build(known.id)).await?;
                Ok(Some(Reply::Status(Box::new(known.build), spend)))
            }
            (Verb::Fix | Verb::Update, Some(known)) => self.follow_up(order, known).await,
            (_, Some(known)) if known.build.has_ended() => Ok(Some(Reply::NotRunning)),
            (Verb::Resume, Some(known)) if !known.build.is_paused() => Ok(Some(Reply::NotPaused)),
            (verb, Some(mut known)) => {
                let input = match verb {
                    Verb::Pause => Input::Pause,
                    Verb::Resume => Input::Resume,
                    _ => Input::Cancel(Cancel::Interrupted),
                };
                self.tell(&mut known, input).await
            }
        }
    }

    async fn retry(&self, order: &Order<'_>, mut known: Known) -> Answer {
        let build = &known.build;
        match build.pull() {
            _ if build.has_retried(&order.key()) => return Ok(None),
            _ if !build.has_ended() => return Ok(Some(Reply::IsRunning)),
            Some(pull) if !pull.is_open() => return Ok(Some(Reply::PullIsClosed)),
            _ if build.stop().is_none() && order.command.text.is_empty() => return Ok(Some(Reply::NothingToRetry)),
            _ if build.stop().is_none() => return self.follow_up(order, known).await,
            _ => {}
        }
        let state = order.conversation.state().await?;
        if !state.is_open() {
            return Ok(Some(Reply::Refused(Refusal::Closed)));
        }
        let guidance = self.guidance(order, &state).await?;
        let retry = Input::Retry(Retry { key: order.key(), guidance, options: order.options() });
        let reply = self.tell(&mut known, retry).await?;
        if reply.is_none() && !order.said.is_on_pull {
            self.note_edit(&mut known, &state).await?;
        }
        Ok(reply)
    }

    async fn follow_up(&self, order: &Order<'_>, mut known: Known) -> Answer {
        let (key, text) = (order.key(), order.command.text.clone());
        let errand = match known.build.pull() {
            None => return Ok(Some(Reply::NoPull)),
            Some(pull) if !pull.is_open() => return Ok(Some(Reply::PullIsClosed)),
            Some(pull) if pull.has_heard(&key) => return Ok(None),
            _ if order.command.verb == Verb::Update => Errand::Update { key, cause: UpdateCause::Command },
            _ if text.is_empty() => return Ok(Some(Reply::FixWhat)),
            _ => {
                let author = order.said.author.login.clone();
                Errand::Feedback(Feedback { key, author, text, threads: Vec::new(), is_command: true })
            }
        };
        let input = Input::FollowUp(errand);
        if known.build.heeds(&input) { self.tell(&mut known, input).await } else { Ok(Some(Reply::QueueIsFull)) }
    }

    async fn tell(&self, known: &mut Known, input: Input) -> Answer {
        match self.send(known, input).await {
            Err(Unfinished::NotYet) => Ok(Some(Reply::IsRunning)),
            sent => sent.map(|()| None),
        }
    }
}

/// A command is obeyed even where reactions are refused.
async fn react(conversation: &Issue, said: &Said, content: &str) -> Result<(), ApiError> {
    match conversation.react(said.id, content).await {
        Err(ApiError::Refused { .. }) => Ok(()),
        reacted => reacted,
    }
}
