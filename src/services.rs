//! What all builds of a process share.

use std::sync::Arc;

use agent_build_core::Diagnosis;
use anyhow::Result;
use tokio::sync::{Mutex, OnceCell};

use crate::config::{Secrets, Settings};
use crate::git::Mirror;
use crate::lock::{Lock, use_marker};
use crate::proxy::Prices;
use crate::sandbox::Machine;
use crate::store::Store;

pub struct Services {
    pub settings: Settings,
    pub secrets: Secrets,
    pub store: Store,
    pub prices: Prices,
    machine: OnceCell<Arc<Machine>>,
    /// Builds whose workers died take their next step one at a time, so that only the one at fault is blamed.
    pub probation: Arc<Mutex<()>>,
}

impl Services {
    pub async fn start(settings: Settings, secrets: Secrets) -> Result<Self> {
        let prices = Prices::new(settings.prices.clone())?;
        let store =
            Store::open(&settings.data_dir, settings.database_url.as_deref(), settings.builds_per_repository).await?;
        Ok(Self { settings, secrets, store, prices, machine: OnceCell::new(), probation: Arc::default() })
    }

    /// A failure is not remembered, so mending the machine needs no restart.
    pub async fn machine(&self) -> Result<Arc<Machine>, Diagnosis> {
        let dir = self.settings.data_dir.join("scratch");
        let probe = || Machine::probe(&self.settings.sandbox, self.secrets.paths.clone(), &dir);
        self.machine.get_or_try_init(probe).await.cloned()
    }

    /// The mirror is not pruned while the lock is held.
    pub async fn mirror(&self, repository: &str) -> Result<(Mirror, Lock)> {
        let dir = self.settings.data_dir.join("mirrors").join(format!("{repository}.git"));
        let in_use = Lock::share(&use_marker(&dir)).await?;
        Ok((Mirror::open(dir).await?, in_use))
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.redactor.redact(text)
    }
}
