//! Tries all that a build needs, with no model, and says how to mend what fails.

mod agents;
mod app;
mod base;
mod environment;
mod repository;

use std::path::Path;

use agent_build_analysis::brief::{Checkout, Origin};
use agent_build_analysis::config::{REPOSITORY_CONFIG, RepoConfig};
use agent_build_core::{Diagnosis, Stop};
use serde::Serialize;

pub use self::agents::check_machine;
use crate::github::ApiError;
use crate::services::Services;
use crate::step_error::StepError;

pub struct Doctor<'a> {
    pub services: &'a Services,
    pub scratch: &'a Path,
    pub subject: Subject,
    /// Repository settings to try in place of the committed ones: their file's name, and what came of reading it.
    pub draft: Option<(String, Result<RepoConfig, String>)>,
}

pub enum Subject {
    Service,
    Repository {
        owner: String,
        name: String,
    },
    /// The App plays no part in this.
    Checkout(Checkout),
}

#[derive(Debug, Clone, Serialize)]
pub struct Observation {
    pub check: &'static str,
    pub result: Grade,
    pub text: String,
    pub remedy: Option<String>,
    pub output: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Ok,
    Warning,
    Failed,
    /// It needs something that has failed.
    Skipped,
}

/// Takes each finding as it is made, since the gate may take long.
pub type Tell<'a> = &'a mut (dyn FnMut(Observation) + Send);

impl Doctor<'_> {
    pub async fn run(&self, tell: Tell<'_>) {
        let name = match &self.subject {
            Subject::Service => String::new(),
            Subject::Repository { owner, name } => format!("{owner}/{name}"),
            Subject::Checkout(checkout) => checkout.name.clone(),
        };
        check_machine(self.services, &name, self.scratch, tell).await;
        if let Subject::Checkout(checkout) = &self.subject {
            return self.check_base(&Origin::Local(checkout.clone()), checkout, tell).await;
        }
        let app = app::check(self.services, tell).await;
        let Subject::Repository { owner, name } = &self.subject else { return };
        let Some(app) = app else {
            return tell(Observation::skipped("repository", "It cannot be reached without the App."));
        };
        if let Some(at) = repository::check(self.services, &app, (owner, name), tell).await {
            // The rehearsal is that of a build for no issue.
            self.check_base(&Origin::Issue(at.issue(0)), &app.repo(&at).await, tell).await;
        }
    }
}

impl Observation {
    fn ok(check: &'static str, text: impl Into<String>) -> Self {
        Self { check, result: Grade::Ok, text: text.into(), remedy: None, output: None }
    }

    fn skipped(check: &'static str, text: &str) -> Self {
        Self { result: Grade::Skipped, ..Self::ok(check, text) }
    }

    fn warning(check: &'static str, text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { result: Grade::Warning, remedy: Some(remedy.into()), ..Self::ok(check, text) }
    }

    fn failed(check: &'static str, text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { result: Grade::Failed, ..Self::warning(check, text, remedy) }
    }

    fn with_output(self, output: impl Into<Option<String>>) -> Self {
        Self { output: output.into().filter(|output| !output.trim().is_empty()), ..self }
    }

    fn of_refusal(check: &'static str, error: ApiError) -> Self {
        Self::of_error(check, error.into())
    }

    fn of_error(check: &'static str, error: StepError) -> Self {
        match error.for_people() {
            StepError::Stop(Stop::Environment(diagnosis) | Stop::Undeliverable(diagnosis)) => {
                let Diagnosis { problem, remedy, output } = diagnosis;
                Self::failed(check, problem, remedy).with_output(output)
            }
            StepError::Stop(Stop::Config { problem }) => {
                Self::failed(check, problem, "Correct the file. `--repo-config FILE` tries one before it is committed.")
            }
            StepError::Stop(Stop::NoGate) => Self::failed(
                check,
                "No command that tests this repository was found.",
                format!("Commit `{REPOSITORY_CONFIG}`, with a line such as `gate: make test`."),
            ),
            StepError::Later { why, .. } => Self::failed(
                check,
                why,
                "Check this machine's network, `github.api_url` and `github.git_url`, and try again.",
            ),
            error => Self::failed(check, format!("{error:?}"), "Check `data_dir` and `database_url`."),
        }
    }
}
