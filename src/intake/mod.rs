//! Turns stored deliveries into builds, and into inputs for them. An event only says where to look.

mod admission;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::config::Settings;
use crate::github::{ApiError, App, Event};
use crate::store::{Delivery, Store, StoreError};

const POLL: Duration = Duration::from_secs(1);
const LONGEST_DELAY_SECONDS: u64 = 300;

pub struct Intake {
    pub settings: Settings,
    pub store: Store,
    pub app: App,
    pub arrived: Arc<Notify>,
}

#[derive(Debug, thiserror::Error)]
enum Unfinished {
    #[error("the issue's last build is still ending")]
    Busy,
    #[error(transparent)]
    GitHub(#[from] ApiError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Intake {
    pub async fn run(&self, shutdown: CancellationToken) {
        while !shutdown.is_cancelled() {
            match self.take_one().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!("{error}"),
            }
            shutdown.run_until_cancelled(tokio::time::timeout(POLL, self.arrived.notified())).await;
        }
    }

    async fn take_one(&self) -> Result<bool, StoreError> {
        let Some(Delivery { guid, event, tries }) = self.store.take_delivery::<Event>().await? else {
            return Ok(false);
        };
        let span = tracing::info_span!(
            "delivery",
            delivery = guid,
            repository = event.issue.repository,
            issue = event.issue.number
        );
        match self.handle(&guid, event).instrument(span.clone()).await {
            Ok(()) => self.store.finish_delivery(&guid).await?,
            Err(Unfinished::Busy) => self.store.defer_delivery(&guid, 1).await?,
            Err(Unfinished::GitHub(ApiError::Passing { why, retry_after })) => {
                let backoff = 2_u64.saturating_pow(tries - 1).min(LONGEST_DELAY_SECONDS);
                let seconds = retry_after.map_or(backoff, |wait| wait.as_secs() + 1);
                span.in_scope(|| tracing::warn!("GitHub is not available ({why}); trying again in {seconds} s"));
                self.store.defer_delivery(&guid, seconds).await?;
            }
            Err(Unfinished::GitHub(refusal)) => {
                span.in_scope(|| tracing::error!("nothing starts. {refusal}. {}", refusal.trouble().remedy));
                self.store.finish_delivery(&guid).await?;
            }
            Err(Unfinished::Store(error)) => return Err(error),
        }
        Ok(true)
    }
}
