//! The one driver, shared by `run` and `serve`, and the effects that it performs for the core.

mod account;
mod artifacts;
mod audit;
mod base;
mod briefing;
mod build_runner;
mod check;
mod check_runner;
mod commits;
mod conventions;
mod crossing;
mod deliver;
mod driver;
mod fault;
mod gate;
mod host;
mod insights;
mod janitor;
mod journey;
mod launch;
mod mutation;
mod plan;
mod prepared;
mod proof;
mod recheck;
mod red_base;
mod rehearsal;
mod sessions;
mod snapshot;
mod sync;
mod turn;
mod uploads;
mod viewing;

use std::sync::Arc;

use agent_build_core::Trouble;
use anyhow::Result;
pub use base::{Source, describe_base, read_base};
pub use check_runner::{CheckRunner, Code};
pub use driver::drive;
pub use fault::Fault;
pub use host::{Host, Interview, LocalHost, Repository, Terminal, Verbosity};
pub use plan::read_plan_at;
use tokio::sync::{Mutex, OnceCell};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
pub use viewing::Patch;

use self::build_runner::BuildRunner;
use self::host::GitHubHost;
use crate::config::{Secrets, Settings};
use crate::git::Mirror;
use crate::github::App;
use crate::lock::Lock;
use crate::proxy::Prices;
use crate::sandbox::Machine;
use crate::store::{Lease, Store, StoreError, Wake};

/// What all builds of a process share.
pub struct Services {
    pub settings: Settings,
    pub secrets: Secrets,
    pub store: Store,
    pub prices: Prices,
    machine: OnceCell<Arc<Machine>>,
    /// Builds whose workers died take their next step one at a time, so that only the one at fault is blamed.
    probation: Arc<Mutex<()>>,
}

impl Services {
    pub async fn start(settings: Settings, secrets: Secrets) -> Result<Self> {
        let prices = Prices::new(settings.prices.clone())?;
        let store =
            Store::open(&settings.data_dir, settings.database_url.as_deref(), settings.builds_per_repository).await?;
        Ok(Self { settings, secrets, store, prices, machine: OnceCell::new(), probation: Arc::default() })
    }

    /// A failure is not remembered, so mending the machine needs no restart.
    pub async fn machine(&self) -> Result<Arc<Machine>, Trouble> {
        let dir = self.settings.data_dir.join("scratch");
        let probe = || Machine::probe(&self.settings.sandbox, self.secrets.paths.clone(), &dir);
        self.machine.get_or_try_init(probe).await.cloned()
    }

    /// The mirror is not pruned while the lock is held.
    pub async fn mirror(&self, repository: &str) -> Result<(Mirror, Lock)> {
        let dir = self.settings.data_dir.join("mirrors").join(format!("{repository}.git"));
        let in_use = Lock::share(&janitor::use_marker(&dir)).await?;
        Ok((Mirror::open(dir).await?, in_use))
    }

    fn redact(&self, text: &str) -> String {
        self.secrets.redactor.redact(text)
    }
}

/// Takes a queued build as far as it can go, and hands it back if it is not over.
pub async fn work(services: Arc<Services>, app: App, wake: Wake, shutdown: CancellationToken) -> Result<()> {
    let Some(lease) = services.store.claim(wake).await? else { return Ok(()) };
    match work_on(&services, app, wake, lease, shutdown).await {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Unreadable { .. })) => {
            tracing::error!(build = wake.build.0, "{error}");
            Ok(services.store.put_aside(lease).await?)
        }
        worked => worked,
    }
}

async fn work_on(services: &Services, app: App, wake: Wake, lease: Lease, shutdown: CancellationToken) -> Result<()> {
    let store = &services.store;
    let stored = store.load(lease).await?;
    store.take_back(&stored).await?;
    let Some(issue) = stored.request.issue().cloned() else { return Ok(()) };
    let (delivery, repository) = (stored.delivery.as_deref(), &issue.repository);
    let span = tracing::info_span!("build", delivery, repository, issue = issue.number, build = wake.build.0);
    span.in_scope(|| tracing::info!("taken up"));
    let host = GitHubHost::new(services, app.issue(&issue).await, &stored);
    let held = async {
        if let (_, Some(until)) = drive(services, &host, stored, &shutdown).await? {
            store.rest(lease, until).await?;
        }
        Ok(())
    };
    let worked: Result<()> = tokio::select! {
        worked = held.instrument(span.clone()) => worked,
        never = store.keep_pulse(lease) => match never {},
    };
    match worked {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Fenced)) => {
            if let Err(fault) = tidy_up(services, &host, lease).await {
                span.in_scope(|| tracing::warn!("a stray comment may be left: {fault:?}"));
            }
            span.in_scope(|| tracing::warn!("gave the build up: {error}"));
            Ok(store.watch_over(wake).await?)
        }
        worked => worked,
    }
}

/// A write that was on its way when this worker stalled may have landed since. Nothing fences the tidying itself,
/// so it is repeated until the build has stood still through it.
async fn tidy_up(services: &Services, host: &GitHubHost<'_>, lease: Lease) -> Result<(), Fault> {
    let mut tidied = None;
    loop {
        let (shop, build) = BuildRunner::open(services, host, services.store.load(lease).await?);
        if tidied.as_ref() == Some(&build) {
            return Ok(());
        }
        host.tidy(&shop.view(&build).await?).await?;
        tidied = Some(build);
    }
}
