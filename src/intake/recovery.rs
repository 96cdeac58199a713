//! Finds what no webhook told us: in GitHub's record of failed deliveries, and by a sweep of issues and pull requests.
//! What it finds is stored as a delivery, and meets the same checks as any other.

use std::time::Duration;

use futures_util::FutureExt;
use jiff::Timestamp;

use super::pass::{OVERLAP, Pass, WEBHOOK_GRACE, interval, recovered};
use super::sweep::sweep;
use super::sweep_queue::SweepQueue;
use super::{Intake, IntakeError};
use crate::github::ApiError;

const AFTER_OUTAGE: Duration = Duration::from_secs(60);

const DELIVERIES_KEPT: Duration = Duration::from_secs(3 * 24 * 3600);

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
