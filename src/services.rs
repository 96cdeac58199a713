//! What all builds of a process share.

use std::sync::Arc;

use agent_build_core::Diagnosis;
use anyhow::{Context, Result};
use tokio::sync::{Mutex, OnceCell};

use crate::config::{Secrets, Settings};
use crate::git::Mirror;
use crate::github::{App, WriteLog};
use crate::lock::{Lock, use_marker};
use crate::proxy::Prices;
use crate::sandbox::Machine;
use crate::store::Store;

const LEAST_FREE_BYTES: u64 = 16 * 1024 * 1024;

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

    /// What fails on a full disk says nothing about the code, so a build waits for room instead.
    pub fn ensure_room(&self) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.settings.data_dir)?;
        if disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES {
            return Err(std::io::Error::from(rustix::io::Errno::NOSPC)).context("`data_dir` is full");
        }
        Ok(())
    }

    pub fn write_log(&self) -> Arc<dyn WriteLog> {
        Arc::new(self.store.clone())
    }

    pub fn app(&self) -> Result<App> {
        App::new(&self.settings.github, self.write_log())
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.redactor.redact(text)
    }
}
