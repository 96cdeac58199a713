//! A step that fails may have met a damaged mirror. Git's words do not tell, so the mirror itself is looked at.

use std::time::Duration;

use agent_build_core::Stop;
use tokio_util::sync::CancellationToken;

use super::build_runner::BuildRunner;
use crate::step_error::StepError;

/// A look reads the whole repository, and an outage fails a step twice a minute.
const LOOK_DURING_OUTAGE: Duration = Duration::from_secs(10 * 60);

/// Whether the step is worth another try, since its mirror has been replaced, here or by another build.
pub async fn has_new_mirror(runner: &BuildRunner<'_>, error: &StepError, interrupt: &CancellationToken) -> bool {
    let not_within = match error {
        StepError::Later { .. } => LOOK_DURING_OUTAGE,
        StepError::Stop(Stop::Environment(_) | Stop::Undeliverable(_)) | StepError::BaseCannotRun { .. } => {
            Duration::ZERO
        }
        _ => return false,
    };
    interrupt.run_until_cancelled(replace_if_damaged(runner, not_within)).await.unwrap_or(false)
}

/// A mirror that was found sound `not_within` this time is not looked at again.
pub async fn replace_if_damaged(runner: &BuildRunner<'_>, not_within: Duration) -> bool {
    let replace = async {
        let (mirror, _in_use) = runner.services.mirror(&runner.request.origin.key()).await?;
        if runner.has_lost_its_objects(&mirror).await {
            return anyhow::Ok(true);
        }
        if mirror.was_checked_within(not_within) {
            return Ok(false);
        }
        let damage = mirror.put_aside_if_damaged(&runner.services.settings.data_dir.join("scratch")).await?;
        let Some(cause) = damage else { return Ok(false) };
        tracing::warn!("the mirror of {} is damaged, and is made again: {cause}", runner.request.origin.name());
        Ok(true)
    };
    replace.await.unwrap_or_else(|error| {
        tracing::warn!("the mirror cannot be looked at: {error:#}");
        false
    })
}
