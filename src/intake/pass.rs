//! One look for missed events: how often there is one, and what it has seen.

use std::time::Duration;

use super::{Intake, IntakeError};
use crate::github::{ApiError, Event};
use crate::store::StoreError;

const WITH_WEBHOOKS: Duration = Duration::from_secs(300);
const WITHOUT_WEBHOOKS: Duration = Duration::from_secs(30);

/// A newer label is left to its webhook, which has the text as it was when labelled.
pub(super) const WEBHOOK_GRACE: Duration = Duration::from_secs(15);

/// A delivery or a comment is listed a while after its time, and the clocks differ.
pub(super) const OVERLAP: Duration = Duration::from_secs(600);

/// What one pass has seen.
#[derive(Default)]
pub(super) struct Pass {
    pub has_unripe_label: bool,
    pub met_outage: bool,
    /// It ran out of time, so the next goes on at once.
    pub is_cut_short: bool,
}

impl Pass {
    /// One failure does not end a pass.
    pub fn note<T>(&mut self, what: &str, result: Result<T, impl Into<IntakeError>>) -> Option<T> {
        match result.map_err(Into::into) {
            Ok(value) => return Some(value),
            Err(IntakeError::Busy | IntakeError::NotYet) => self.has_unripe_label = true,
            Err(IntakeError::GitHub(error)) => {
                self.met_outage |= matches!(error, ApiError::Passing { .. });
                tracing::warn!("cannot check {what} for missed events. {}", error.explained());
            }
            Err(IntakeError::Store(error @ StoreError::Unreadable { .. })) => tracing::warn!("{what}: {error}"),
            Err(IntakeError::Store(error)) => {
                self.met_outage = true;
                tracing::warn!("cannot check {what} for missed events: {error}");
            }
        }
        None
    }
}

pub fn interval(intake: &Intake) -> Duration {
    let default = if intake.settings.webhooks { WITH_WEBHOOKS } else { WITHOUT_WEBHOOKS };
    intake.settings.sweep_interval.map_or(default, |interval| interval.0)
}

pub async fn recovered(intake: &Intake, guid: &str, event: &Event) -> Result<(), IntakeError> {
    intake.store.deliveries().receive(guid, event).await?;
    intake.arrived.notify_one();
    Ok(())
}
