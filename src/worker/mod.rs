//! The one driver, shared by `run` and `serve`, and the effects that it performs for the core.

mod account;
mod base;
mod check;
mod deliver;
mod driver;
mod fault;
mod host;
mod launch;
mod site;
mod snapshot;
mod turn;
mod workshop;

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use base::read_base;
pub use driver::drive;
pub use fault::Fault;
pub use host::{Host, LocalHost};
pub use site::{Code, Site};

use self::host::GitHubHost;
use crate::build::Trouble;
use crate::config::{Secrets, Settings};
use crate::git::Mirror;
use crate::github::App;
use crate::proxy::Prices;
use crate::sandbox::Machine;
use crate::store::{Store, StoreError, Wake};

/// What all builds of a process share.
pub struct Services {
    pub settings: Settings,
    pub secrets: Secrets,
    pub store: Store,
    prices: Prices,
    machine: OnceCell<Arc<Machine>>,
}

impl Services {
    pub async fn start(settings: Settings, secrets: Secrets) -> Result<Self> {
        let prices = Prices::new(settings.prices.clone())?;
        let store = Store::open(&settings.data_dir, settings.database_url.as_deref()).await?;
        Ok(Self { settings, secrets, store, prices, machine: OnceCell::new() })
    }

    /// A failure is not remembered, so mending the machine needs no restart.
    pub async fn machine(&self) -> Result<Arc<Machine>, Trouble> {
        let dir = self.settings.data_dir.join("scratch");
        let probe = || Machine::probe(&self.settings.sandbox, self.secrets.paths.clone(), &dir);
        self.machine.get_or_try_init(probe).await.cloned()
    }

    pub async fn mirror(&self, repository: &str) -> Result<Mirror> {
        Mirror::open(self.settings.data_dir.join("mirrors").join(format!("{repository}.git"))).await
    }

    fn redact(&self, text: &str) -> String {
        self.secrets.redactor.redact(text)
    }
}

/// Takes a queued build as far as it can go, and hands it back if it is not over.
pub async fn work(services: Arc<Services>, app: App, wake: Wake, shutdown: CancellationToken) -> Result<()> {
    let Some(stored) = services.store.claim(wake).await? else { return Ok(()) };
    let Some(issue) = stored.request.issue().cloned() else { return Ok(()) };
    let span = tracing::info_span!("build", build = %wake.build, repository = issue.repository, issue = issue.number);
    let hold = stored.hold;
    let host = GitHubHost::new(&services, app.issue(&issue).await, &stored);
    match drive(&services, &host, stored, &shutdown).instrument(span.clone()).await {
        Ok((_, Some(until))) => Ok(services.store.rest(hold, until).await?),
        Ok((_, None)) => Ok(()),
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Fenced)) => {
            span.in_scope(|| tracing::warn!("{error}"));
            Ok(())
        }
        Err(error) => Err(error),
    }
}
