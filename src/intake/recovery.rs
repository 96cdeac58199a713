//! Finds what no webhook told us: in GitHub's record of failed deliveries, and by a sweep of issues and pull requests.
//! What it finds is stored as a delivery, and meets the same checks as any other.

use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;

use super::sweep::sweep;
use super::sweep_queue::SweepQueue;
use super::{Intake, IntakeError};
use crate::github::{ApiError, Event};
use crate::store::StoreError;

const WITH_WEBHOOKS: Duration = Duration::from_secs(300);
const WITHOUT_WEBHOOKS: Duration = Duration::from_secs(30);
const AFTER_OUTAGE: Duration = Duration::from_secs(60);

/// A newer label is left to its webhook, which has the text as it was when labelled.
pub(super) const WEBHOOK_GRACE: Duration = Duration::from_secs(15);

const DELIVERIES_KEPT: Duration = Duration::from_secs(3 * 24 * 3600);

/// A delivery or a comment is listed a while after its time, and the clocks differ.
pub(super) const OVERLAP: Duration = Duration::from_secs(600);

/// What one pass has seen.
#[derive(Default)]
pub(super) struct Pass {
    has_unripe_label: bool,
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

pub async fn keep_recovering(intake: &Intake) {
    let (mut since, mut sweep_queue) = (Timestamp::now() - DELIVERIES_KEPT, SweepQueue::default());
    for passes in 0_u64.. {
        let (mut pass, started) = (Pass::default(), Timestamp::now());
        if intake.settings.webhooks && pass.note("past deliveries", recover_deliveries(intake, since).await).is_some() {
            since = started - OVERLAP;
        }
        let swept = sweep(intake, &mut sweep_queue, &mut pass).boxed().await;
        pass.note("the App's installations", swept);
        if passes == 0 {
            tracing::info!("checked for missed events, and will every {} s", interval(intake).as_secs());
        }
        let sooner = [
            (pass.has_unripe_label, WEBHOOK_GRACE),
            (pass.met_outage, AFTER_OUTAGE),
            (pass.is_cut_short, Duration::ZERO),
        ];
        let sooner = sooner.into_iter().filter_map(|(applies, wait)| applies.then_some(wait));
        tokio::time::timeout(sooner.fold(interval(intake), Duration::min), intake.installed.notified()).await.ok();
    }
}

async fn recover_deliveries(intake: &Intake, since: Timestamp) -> Result<(), IntakeError> {
    for attempt in intake.app.failed_deliveries(since).await? {
        if intake.store.deliveries().has(&attempt.guid).await? {
            continue;
        }
        match intake.app.delivered_event(&attempt, &intake.settings).await {
            Ok(Some(event)) => recovered(intake, &attempt.guid, &event).await?,
            // It has expired since it was listed.
            Ok(None) | Err(ApiError::Refused { .. }) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

pub async fn recovered(intake: &Intake, guid: &str, event: &Event) -> Result<(), IntakeError> {
    intake.store.deliveries().receive(guid, event).await?;
    intake.arrived.notify_one();
    Ok(())
}
