//! Ends the builds that are cancelled while they wait in the queue. That takes no agent and no gate, so it waits for no
//! slot. The build's job stays in the queue, and finishes the work should this process die.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use agent_build_core::BuildId;
use anyhow::Result;
use tokio_util::sync::CancellationToken;

use crate::github::App;
use crate::services::Services;
use crate::store::{Store, WorkerName};

const POLL: Duration = Duration::from_millis(500);

pub async fn keep_winding_up(services: Arc<Services>, app: App, shutdown: CancellationToken) {
    while shutdown.run_until_cancelled(tokio::time::sleep(POLL)).await.is_some() {
        if let Err(error) = wind_up(&services, &app, &shutdown).await {
            tracing::warn!("a cancelled build is left to the queue: {error:#}");
        }
    }
}

async fn wind_up(services: &Arc<Services>, app: &App, shutdown: &CancellationToken) -> Result<()> {
    let Some(queued) = shutdown.run_until_cancelled(services.store.lookup().queued_with_input()).await else {
        return Ok(());
    };
    for row in queued?.into_iter().filter(|row| row.build.ending().is_some()) {
        let hand_back = shutdown.child_token();
        let work = super::work(services.clone(), app.clone(), row.wake, WorkerName::fresh(), hand_back.clone());
        tokio::select! {
            worked = Box::pin(work) => worked?,
            never = watch_for_more_work(&services.store, row.id, &hand_back) => match never {},
        }
    }
    Ok(())
}

/// A retry may come meanwhile, and has to wait for a slot like any other.
async fn watch_for_more_work(store: &Store, id: BuildId, hand_back: &CancellationToken) -> Infallible {
    loop {
        tokio::time::sleep(POLL).await;
        if matches!(store.lookup().build(id).await, Ok(Some(row)) if row.build.ending().is_none()) {
            hand_back.cancel();
        }
    }
}
