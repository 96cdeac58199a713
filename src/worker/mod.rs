//! The one driver, shared by `run` and `serve`, and the effects that it performs for the core.

mod account;
mod artifacts;
mod base;
mod briefing;
mod build_runner;
mod check_step;
mod commits;
mod conventions;
mod deliver;
mod driver;
mod effects;
mod given_pull;
mod host;
mod insights;
pub mod janitor;
mod launch;
mod objects;
mod plan;
mod red_base;
pub mod rehearsal;
mod repair;
mod sessions;
mod snapshot;
mod source;
mod sync;
mod turn;
mod uploads;
pub mod viewing;
mod wind_up;

use std::sync::Arc;

use anyhow::Result;
use backon::Retryable;
pub use base::{describe_base, read_base};
pub use driver::drive;
pub use host::{GitHubHost, Host, Interview, LocalHost, ReplayHost, Repository, Terminal, Verbosity};
pub use plan::read_plan_at;
pub use source::Source;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
pub use viewing::Patch;
pub use wind_up::keep_winding_up;

use self::build_runner::BuildRunner;
use crate::github::App;
use crate::services::Services;
use crate::step_error::StepError;
use crate::store::{Lease, StoreError, Wake, WorkerName};

/// Takes a queued build as far as it can go, and hands it back if it is not over.
pub async fn work(
    services: Arc<Services>,
    app: App,
    wake: Wake,
    worker: WorkerName,
    shutdown: CancellationToken,
) -> Result<()> {
    let Some(lease) = services.store.leases().claim(wake, &worker).await? else { return Ok(()) };
    match work_on(&services, app, wake, lease, shutdown).await {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Unreadable { .. })) => {
            tracing::error!(build = wake.build.0, "{error}");
            Ok(services.store.quarantine().put_aside(lease).await?)
        }
        worked => worked,
    }
}

async fn work_on(services: &Services, app: App, wake: Wake, lease: Lease, shutdown: CancellationToken) -> Result<()> {
    let store = &services.store;
    let stored = store.builds().load(lease).await?;
    store.quarantine().take_back(stored.lease, &stored.build).await?;
    let Some(issue) = stored.request.issue().cloned() else { return Ok(()) };
    let (delivery, repository) = (stored.delivery.as_deref(), &issue.repository);
    let span = tracing::info_span!("build", delivery, repository, issue = issue.number, build = wake.build.0);
    span.in_scope(|| tracing::info!("taken up"));
    let host = GitHubHost::new(services, app.issue(&issue).await, &stored);
    let held = async {
        if let (_, Some(until)) = drive(services, &host, stored, &shutdown).await? {
            store.leases().rest(lease, until).await?;
        }
        Ok(())
    };
    let worked: Result<()> = held.instrument(span.clone()).await;
    match worked {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Fenced)) => {
            let tidy = (|| tidy_up(services, &host, lease)).retry(driver::short_outage());
            let may_pass_soon = |error: &StepError| {
                matches!(error, StepError::Later { retry_after: None, .. }) && !shutdown.is_cancelled()
            };
            if let Err(step_error) = tidy.when(may_pass_soon).await {
                span.in_scope(|| tracing::warn!("a stray comment may be left: {step_error:?}"));
            }
            span.in_scope(|| tracing::warn!("gave the build up: {error}"));
            Ok(store.leases().watch_over(wake).await?)
        }
        worked => worked,
    }
}

/// A write that was on its way when this worker stalled may have landed since. Nothing fences the tidying itself,
/// so it is repeated until the build has stood still through it.
async fn tidy_up(services: &Services, host: &GitHubHost<'_>, lease: Lease) -> Result<(), StepError> {
    let mut tidied = None;
    loop {
        let (runner, build) = BuildRunner::open(services, host, services.store.builds().load(lease).await?);
        if tidied.as_ref() == Some(&build) {
            return Ok(());
        }
        host.tidy(&runner.view(&build).await?).await?;
        tidied = Some(build);
    }
}
