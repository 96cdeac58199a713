//! Ends the builds that are cancelled while they wait in the queue. That takes no agent and no gate, so it waits for no
//! slot. The build's job stays in the queue, and finishes the work should this process die.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use agent_build_core::BuildId;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::github::App;
use crate::services::Services;
use crate::store::{BuildRow, Store, WorkerName};

const POLL: Duration = Duration::from_millis(500);
/// Each may wait for GitHub, so none waits for another.
const AT_ONCE: usize = 32;

pub async fn keep_winding_up(services: Arc<Services>, app: App, shutdown: CancellationToken) {
    let mut running: HashMap<BuildId, JoinHandle<()>> = HashMap::new();
    while let Some(cancelled) = shutdown.run_until_cancelled(next_cancelled(&services.store)).await {
        running.retain(|_, task| !task.is_finished());
        for row in cancelled {
            if running.len() < AT_ONCE && !running.contains_key(&row.id) {
                let (id, hand_back) = (row.id, shutdown.child_token());
                running.insert(id, tokio::spawn(wind_up(services.clone(), app.clone(), row, hand_back)));
            }
        }
    }
    for task in running.into_values() {
        task.await.ok();
    }
}

async fn next_cancelled(store: &Store) -> Vec<BuildRow> {
    tokio::time::sleep(POLL).await;
    let queued = store.lookup().queued_with_input().await;
    let queued = queued.inspect_err(|error| tracing::warn!("cancelled builds are left to the queue: {error:#}"));
    queued.into_iter().flatten().filter(|row| row.build.ending().is_some()).collect()
}

async fn wind_up(services: Arc<Services>, app: App, row: BuildRow, hand_back: CancellationToken) {
    let work = super::work(services.clone(), app, row.wake, WorkerName::fresh(), hand_back.clone());
    let worked = tokio::select! {
        worked = Box::pin(work) => worked,
        never = watch_for_more_work(&services.store, row.id, &hand_back) => match never {},
    };
    if let Err(error) = worked {
        tracing::warn!(build = row.id.0, "a cancelled build is left to the queue: {error:#}");
    }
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
