//! Tries all that a build needs, with no model, and says how to mend what fails.

mod agents;
mod app;
mod base;
mod repository;

use std::path::Path;

use agent_build_analysis::brief::{Checkout, Origin};
use agent_build_analysis::config::{REPOSITORY_CONFIG, RepoConfig};
use agent_build_core::{Stop, Trouble};
use serde::Serialize;

pub use self::agents::check_machine;
use crate::github::ApiError;
use crate::worker::{Fault, Services};

pub struct Exam<'a> {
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
pub struct Finding {
    pub check: &'static str,
    pub result: Verdict,
    pub text: String,
    pub remedy: Option<String>,
    pub output: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
    /// It needs something that has failed.
    Skipped,
}

/// Takes each finding as it is made, since the gate may take long.
pub type Tell<'a> = &'a mut (dyn FnMut(Finding) + Send);

impl Exam<'_> {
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
        let app = app::check(&self.services.settings, tell).await;
        let Subject::Repository { owner, name } = &self.subject else { return };
        let Some(app) = app else {
            return tell(Finding::skipped("repository", "It cannot be reached without the App."));
        };
        if let Some(at) = repository::check(self.services, &app, (owner, name), tell).await {
            self.check_base(&Origin::Issue(at.clone()), &app.issue(&at).await, tell).await;
        }
    }
}

impl Finding {
    fn ok(check: &'static str, text: impl Into<String>) -> Self {
        Self { check, result: Verdict::Ok, text: text.into(), remedy: None, output: None }
    }

    fn skipped(check: &'static str, text: &str) -> Self {
        Self { result: Verdict::Skipped, ..Self::ok(check, text) }
    }

    fn warning(check: &'static str, text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { result: Verdict::Warning, remedy: Some(remedy.into()), ..Self::ok(check, text) }
    }

    fn failed(check: &'static str, text: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { result: Verdict::Failed, ..Self::warning(check, text, remedy) }
    }

    fn with_output(self, output: impl Into<Option<String>>) -> Self {
        Self { output: output.into().filter(|output| !output.trim().is_empty()), ..self }
    }

    fn of_refusal(check: &'static str, error: ApiError) -> Self {
        Self::of_fault(check, error.into())
    }

    fn of_fault(check: &'static str, fault: Fault) -> Self {
        match fault {
            Fault::Stop(Stop::Environment(trouble) | Stop::Undeliverable(trouble)) => {
                let Trouble { problem, remedy, output } = trouble;
                Self::failed(check, problem, remedy).with_output(output)
            }
            Fault::Stop(Stop::Config { problem }) => {
                Self::failed(check, problem, "Correct the file. `--repo-config FILE` tries one before it is committed.")
            }
            Fault::Stop(Stop::NoGate) => Self::failed(
                check,
                "No command that tests this repository was found.",
                format!("Commit `{REPOSITORY_CONFIG}`, with a line such as `gate: make test`."),
            ),
            Fault::Later { why, .. } => Self::failed(
                check,
                why,
                "Check this machine's network, `github.api_url` and `github.git_url`, and try again.",
            ),
            fault => Self::failed(check, format!("{fault:?}"), "Check `data_dir` and `database_url`."),
        }
    }
}
