//! What a merged commit was asked to do: the issue that it closed, or else its own message.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use agent_build_analysis::brief::Checkout;
use agent_build_analysis::replay::{Message, closed_issues};
use anyhow::Result;

use crate::cli::on_github;
use crate::github::{ApiError, Personal};
use crate::services::Services;

pub struct Requests<'a> {
    services: &'a Services,
    github: Option<Personal>,
    /// So that each commit does not wait for it anew.
    is_unreachable: AtomicBool,
}

pub struct Asked {
    pub issue: Option<u64>,
    pub title: String,
    pub body: String,
}

impl<'a> Requests<'a> {
    pub async fn new(services: &'a Services, checkout: &Checkout) -> Result<Self> {
        let origin = on_github::origin(services, checkout).await;
        let github = origin.map(|repository| Personal::new(&services.settings.github, repository)).transpose()?;
        Ok(Self { services, github, is_unreachable: AtomicBool::new(false) })
    }

    pub async fn of(&self, message: &str) -> Asked {
        let message = Message::new(message);
        let issue = self.issue_of(&message).await.unwrap_or_else(|error| {
            self.is_unreachable.store(matches!(error, ApiError::Passing { .. }), Relaxed);
            eprintln!("{:#}. The message is the request.", on_github::unreadable(self.services, "its issue", &error));
            None
        });
        let Asked { issue, title, body } =
            issue.unwrap_or(Asked { issue: None, title: message.title, body: message.text });
        Asked { issue, title: self.services.redact(&title), body: self.services.redact(&body) }
    }

    /// Its comments are left out, since they may be from after the fix.
    async fn issue_of(&self, message: &Message) -> Result<Option<Asked>, ApiError> {
        let Some(github) = &self.github else { return Ok(None) };
        if self.is_unreachable.load(Relaxed) {
            return Ok(None);
        }
        let mut numbers = closed_issues(&message.text);
        if let (true, Some(pull)) = (numbers.is_empty(), message.pull) {
            numbers = closed_issues(&github.issue(pull).await?.body.unwrap_or_default());
        }
        let Some(&number) = numbers.first() else { return Ok(None) };
        let issue = github.issue(number).await?;
        if issue.is_pull_request() {
            return Ok(None);
        }
        Ok(Some(Asked { issue: Some(number), title: issue.title, body: issue.body.unwrap_or_default() }))
    }
}
