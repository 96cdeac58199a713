//! The ways in which an effect can fail to give its outcome.

use std::time::Duration;

use agent_build_core::{Diagnosis, Stop};

use crate::git::Outage;
use crate::github::ApiError;
use crate::store::StoreError;

#[derive(Debug)]
pub enum StepError {
    /// Trying again will not help.
    Stop(Stop),
    /// The base has no gate, or one that cannot run for a reason that another environment might mend.
    BaseCannotRun {
        cause: Stop,
        /// The command, if it is set-up that failed.
        failed_setup: Option<String>,
    },
    /// A push would have to take a commit off the branch, and may not.
    HeadStays(Diagnosis),
    /// Something outside is down for now.
    Later { why: String, retry_after: Option<Duration> },
    /// Nothing can be recorded, so the build stays as it was stored.
    Store(StoreError),
    /// The person left a question open, so the step is asked for again at the next start.
    Left,
}

impl StepError {
    /// For where no other environment will be tried.
    pub fn for_people(self) -> Self {
        if let Self::BaseCannotRun { cause, .. } = self { Self::Stop(cause) } else { self }
    }

    /// Why GitHub refused a write, if that is what it is.
    pub fn refusal(&mut self) -> Option<&mut Diagnosis> {
        match self {
            Self::Stop(Stop::Undeliverable(diagnosis)) | Self::HeadStays(diagnosis) => Some(diagnosis),
            _ => None,
        }
    }
}

impl From<StoreError> for StepError {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl From<ApiError> for StepError {
    fn from(error: ApiError) -> Self {
        match error {
            ApiError::Passing { retry_after, .. } => Self::Later { why: error.to_string(), retry_after },
            ApiError::Refused { .. } | ApiError::Lost(_) | ApiError::TooLong(_) => {
                Self::Stop(Stop::Undeliverable(error.diagnosis()))
            }
        }
    }
}

impl From<Diagnosis> for StepError {
    fn from(diagnosis: Diagnosis) -> Self {
        Self::Stop(Stop::Environment(diagnosis))
    }
}

/// Other programs say so only in words.
pub fn is_disk_full(error: &anyhow::Error) -> bool {
    format!("{error:#}").contains("No space left on device")
}

impl From<anyhow::Error> for StepError {
    fn from(error: anyhow::Error) -> Self {
        let why = format!("{error:#}");
        if is_disk_full(&error) || error.is::<Outage>() {
            return Self::Later { why, retry_after: Some(Duration::from_secs(30)) };
        }
        let remedy = "The operator should check the machine that runs agent-build, and its log.";
        Diagnosis::new("agent-build itself failed at this step.", remedy).with_output(why).into()
    }
}
