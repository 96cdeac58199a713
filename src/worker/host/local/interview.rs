//! What the App would post and wait for, asked at the terminal instead.

use agent_build_core::{Comment, Finding, Input, Options, Retry, Ruling, Stop};
use agent_build_report::{View, terminal};
use tokio_util::sync::CancellationToken;

use crate::step_error::StepError;
use crate::store::{Lease, Store};
use crate::worker::Terminal;

/// Prompts put it after "the maintainer".
const AUTHOR: &str = "at the terminal";

pub struct Interview<'a> {
    pub terminal: &'a Terminal,
    pub store: &'a Store,
    pub lease: Lease,
    /// Cancelled by Ctrl-C at a prompt.
    pub leave: &'a CancellationToken,
}

impl Interview<'_> {
    /// An answer becomes a retry, which the driver takes as soon as the stop is recorded.
    pub async fn ask_about_stop(&self, view: &View) -> Result<(), StepError> {
        let words = match view.build.stop() {
            Some(Stop::NeedsSpec { questions }) => self.answers(questions).await,
            Some(Stop::NeedsApproval) => self.go_ahead(view).await,
            _ => None,
        };
        let Some(words) = words else { return self.unanswered() };
        let comment = |body| Comment { author: AUTHOR.into(), body, confirmed_by: None };
        let retry = Retry {
            key: format!("terminal-{}", view.build.earlier().len()),
            guidance: words.into_iter().map(comment).collect(),
            options: Options::default(),
        };
        self.store.lookup().append_input(self.lease.id, &Input::Retry(retry)).await?;
        Ok(())
    }

    /// After Ctrl-C the step stays undone, so that the next run asks again.
    fn unanswered(&self) -> Result<(), StepError> {
        if self.leave.is_cancelled() { Err(StepError::Left) } else { Ok(()) }
    }

    async fn answers(&self, questions: &[String]) -> Option<Vec<String>> {
        if questions.is_empty() {
            self.terminal.say(terminal::NO_CRITERIA);
            return self.terminal.ask(">").await.filter(|answer| !answer.is_empty()).map(|answer| vec![answer]);
        }
        self.terminal.say(&terminal::questions(questions.len()));
        let mut answers = Vec::new();
        for (number, question) in (1..).zip(questions) {
            let question = terminal::line(question);
            let Some(answer) = self.terminal.ask(&format!("\n{number}. {question}\n>")).await else { break };
            if !answer.is_empty() {
                answers.push(format!("> {question}\n\n{answer}"));
            }
        }
        Some(answers).filter(|answers| !answers.is_empty())
    }

    /// A go-ahead is a retry with no words.
    async fn go_ahead(&self, view: &View) -> Option<Vec<String>> {
        self.terminal.say(&terminal::criteria(view.build.spec()));
        let answer = self.terminal.ask("Build to these? Answer yes, or no, or say what should change. [y/N]").await?;
        match answer.to_lowercase().as_str() {
            "" | "n" | "no" => None,
            "y" | "yes" => Some(Vec::new()),
            _ => Some(vec![answer]),
        }
    }

    pub async fn ruling(&self, view: &View, finding: &Finding, unmet: &[String]) -> Result<Option<Ruling>, StepError> {
        self.terminal.say(&terminal::dispute(view, finding, unmet));
        let question = format!("Uphold {}, overrule it, or leave it to the judge agent? [u/o/J]", finding.id);
        let upheld = match self.terminal.choose(&question, &["uphold", "overrule", "judge"]).await {
            Some("uphold") => true,
            Some("overrule") => false,
            _ => return self.unanswered().map(|()| None),
        };
        let reason = self.terminal.ask("Your reason, for the report and the agents (optional):").await;
        let reason = reason.filter(|reason| !reason.is_empty()).unwrap_or_else(|| "No reason was given.".into());
        Ok(Some(Ruling { upheld, is_by_person: true, reason }))
    }
}
