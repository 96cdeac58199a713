//! A build on a person's checkout, with its progress on standard error.

mod interview;
mod screen;

use agent_build_analysis::brief::Checkout;
use agent_build_core::{Build, CommitId, Diagnosis, Finding, Opened, Ruling, Stop};
use agent_build_report::View;
use async_trait::async_trait;
use tokio::sync::Mutex;

pub use self::interview::Interview;
use self::screen::Screen;
pub use self::screen::Verbosity;
use super::{Host, Repository};
use crate::git;
use crate::git::{Author, Mirror};
use crate::step_error::StepError;

pub struct LocalHost<'a> {
    checkout: Checkout,
    /// Where the code is from, if not from the checkout.
    repository: Option<&'a dyn Repository>,
    /// A question holds it, so that no progress is drawn over a prompt.
    screen: Mutex<Screen>,
    interview: Option<Interview<'a>>,
}

impl<'a> LocalHost<'a> {
    pub fn new(checkout: Checkout) -> Self {
        Self { checkout, repository: None, screen: Mutex::new(Screen::new(Verbosity::Usual)), interview: None }
    }

    pub fn with_repository(self, repository: &'a dyn Repository) -> Self {
        Self { repository: Some(repository), ..self }
    }

    pub fn with_verbosity(self, verbosity: Verbosity) -> Self {
        Self { screen: Mutex::new(Screen::new(verbosity)), ..self }
    }

    pub fn with_interview(self, interview: Option<Interview<'a>>) -> Self {
        Self { interview, ..self }
    }

    fn interview(&self) -> Option<&Interview<'a>> {
        self.interview.as_ref().filter(|interview| !interview.terminal.is_dismissed())
    }
}

#[async_trait]
impl Host for LocalHost<'_> {
    fn repository(&self) -> &dyn Repository {
        self.repository.unwrap_or(&self.checkout)
    }

    async fn author(&self) -> Result<Author, StepError> {
        Ok(Author::local())
    }

    async fn push(&self, mirror: &Mirror, commit: &CommitId, wanted: &str) -> Result<String, StepError> {
        git::local::add_branch(&self.checkout.dir, mirror, commit, wanted).await.map_err(|error| {
            let diagnosis = Diagnosis::new(
                "The branch cannot be created in the checkout.",
                "Deal with the cause that git gives above.",
            );
            StepError::Stop(Stop::Undeliverable(diagnosis.with_output(error.output)))
        })
    }

    async fn advance(&self, _: &Mirror, _: &CommitId, _: (&str, &CommitId), _: &Build) -> Result<bool, StepError> {
        Ok(false)
    }

    async fn deliver(&self, view: &View) -> Result<Option<Opened>, StepError> {
        if let Some((receipt, head)) = view.receipt().zip(view.build.branch().pushed().map(|pushed| &pushed.head))
            && let Err(error) = git::local::add_note(&self.checkout.dir, head, &receipt.to_comment(str::to_owned)).await
        {
            tracing::warn!("the branch has no receipt for `verify`: {error}");
        }
        Ok(None)
    }

    async fn rule(&self, view: &View, finding: &Finding, unmet: &[String]) -> Result<Option<Ruling>, StepError> {
        let Some(interview) = self.interview() else { return Ok(None) };
        let mut screen = self.screen.lock().await;
        screen.make_room(view);
        let ruling = interview.ruling(view, finding, unmet).await?;
        if ruling.is_none() {
            screen.show(view);
        }
        Ok(ruling)
    }

    async fn announce_stop(&self, view: &View) -> Result<(), StepError> {
        let Some(interview) = self.interview() else { return Ok(()) };
        let mut screen = self.screen.lock().await;
        screen.make_room(view);
        interview.ask_about_stop(view).await
    }

    async fn show(&self, view: &View) -> Result<(), StepError> {
        if let Ok(mut screen) = self.screen.try_lock() {
            screen.show(view);
        }
        Ok(())
    }

    fn activity(&self, line: &str) {
        if let Ok(screen) = self.screen.try_lock() {
            screen.activity(line);
        }
    }
}
