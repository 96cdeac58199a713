//! Tests that come before their code must fail, and not by accident.

use serde::{Deserialize, Serialize};

use super::{JourneyRun, StepResult};
use crate::gate::results::Kind;
use crate::gate::{Exit, Phase, Run};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RedFirstCheck {
    pub runs: Vec<Run>,
    pub objections: Vec<Unfit>,
}

/// A path or a command, and what is wrong with it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unfit {
    pub subject: String,
    pub why: String,
}

impl RedFirstCheck {
    /// `other_code` changed although it is no test; `not_tests` were named as tests and are none.
    pub fn new(runs: Vec<Run>, other_code: Vec<String>, not_tests: Vec<String>) -> Self {
        let unfit = |why: &'static str| move |subject: String| Unfit { subject, why: why.into() };
        let objections = (other_code.into_iter().map(unfit("is not a test, and only tests may change at this stage")))
            .chain(not_tests.into_iter().map(unfit("is named as a test, but there is none at that path")))
            .chain(runs.iter().filter_map(|run| Some(unfit(unsound(run)?)(run.command.clone()))))
            .collect();
        Self { runs, objections }
    }

    /// The journey's steps must be red too. Once they `were_agreed`, it is enough that none passes: on older code,
    /// one may never be reached.
    pub fn add_journey_run(&mut self, journey_run: JourneyRun, were_agreed: bool) {
        let why = |result: StepResult| match result {
            _ if journey_run.is_good(result) => Some("passes the task's step without the change, so it proves nothing"),
            _ if were_agreed => None,
            _ if !journey_run.edited.is_empty() => Some("changes tracked files as it runs, which a step may not do"),
            StepResult::NotRun if journey_run.run.phase == Phase::Gate => {
                Some("runs no test that has the name of the task's step")
            }
            _ => unsound(&journey_run.run),
        };
        let why = journey_run.steps.iter().find_map(|step| why(step.result));
        self.objections.extend(why.map(|why| Unfit { subject: journey_run.run.command.clone(), why: why.into() }));
        self.runs.push(journey_run.run);
    }
}

/// A name that does not exist yet is a sound reason to fail, since the code may not be written; the checker weighs it.
fn unsound(run: &Run) -> Option<&'static str> {
    let has_syntax_error = match run.tests.runner {
        Some(_) => run.kinds().any(|kind| kind == Kind::Syntax),
        None => ["syntax error", "syntaxerror"].iter().any(|words| run.output.to_lowercase().contains(words)),
    };
    match (run.phase, run.exit) {
        (Phase::Setup | Phase::Service, _) => (!run.passed()).then_some("failed, so the tests could not run"),
        _ if has_syntax_error => Some("fails from a syntax error"),
        _ if run.ran_no_test() => Some("runs no test"),
        (_, Exit::Code(0)) => Some("passes without the change, so it proves nothing"),
        _ if run.could_not_start() => Some("cannot be started"),
        (_, Exit::Code(_)) => None,
        (_, Exit::TimedOut) => Some("ran out of time"),
        (_, Exit::OutOfMemory | Exit::OutOfDisk | Exit::TooManyProcesses) => Some("went past the sandbox's limits"),
    }
}
