//! Work in sandboxes that belongs to no build.

use std::path::Path;
use std::process::ExitCode;

use agent_build_core::Stop;
use anyhow::{Result, anyhow};

use super::asked_to_stop;
use crate::sandbox::{Space, remove_tree};
use crate::services::Services;
use crate::step_error::StepError;

/// What a shell gives for SIGINT.
const INTERRUPTED: u8 = 130;

/// Gives `work` a directory that is removed afterwards, even when it is interrupted.
pub async fn in_scratch(
    services: &Services,
    work: impl AsyncFnOnce(&Path) -> Result<ExitCode, StepError>,
) -> Result<ExitCode> {
    let scratch = Space::temporary(&services.settings.data_dir.join("scratch"))?;
    let stop = asked_to_stop()?;
    let worked = tokio::select! {
        worked = work(scratch.dir()) => worked,
        () = stop => Ok(ExitCode::from(INTERRUPTED)),
    };
    // Dropping it would only start the removal, which our exit cuts short.
    if let Err(error) = tokio::task::block_in_place(|| remove_tree(scratch.dir())) {
        tracing::warn!("cannot remove {}: {error}", scratch.dir().display());
    }
    worked.map_err(|step_error| match step_error.for_people() {
        StepError::Stop(Stop::Environment(diagnosis)) => {
            anyhow!("{} {}\n{}", diagnosis.problem, diagnosis.remedy, diagnosis.output.unwrap_or_default())
        }
        StepError::Stop(Stop::NoGate) => anyhow!("no command that tests this repository was found"),
        StepError::Stop(Stop::Config { problem }) | StepError::Later { why: problem, .. } => anyhow!(problem),
        step_error => anyhow!("{step_error:?}"),
    })
}
