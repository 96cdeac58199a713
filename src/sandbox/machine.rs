//! What this machine offers for sandboxes, found out once.

mod last_look;
mod tools;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_build_core::Diagnosis;
use anyhow::Result;
use tokio::process::Command;

pub use self::last_look::LastLook;
use super::{Sandbox, Space, environment, mounts};
use crate::config::{SandboxKind, SandboxSettings};
use crate::proxy::Network;

const REMEDY: &str = "Install bubblewrap and allow it unprivileged user namespaces: docs/security.md says how for \
                      Debian, Ubuntu and Docker. `sandbox.kind: none` runs without isolation, for trusted code only.";

#[derive(Clone)]
pub struct Machine {
    /// This program, which is also the first process of every sandbox.
    pub(super) init: PathBuf,
    pub(super) bubblewrap: Option<Bubblewrap>,
    pub(super) read_only: BTreeSet<PathBuf>,
    pub(super) shims: Vec<PathBuf>,
    pub(super) secrets: Vec<PathBuf>,
    pub(super) network: Network,
}

#[derive(Clone)]
pub(super) struct Bubblewrap {
    pub program: PathBuf,
    /// Without overlays, a throwaway copy is a real copy: as safe, and slower.
    pub overlays: bool,
    pub sized_tmpfs: bool,
}

impl Machine {
    /// Starts a sandbox for real. One that cannot start is never replaced by something weaker.
    pub async fn probe(settings: &SandboxSettings, secrets: Vec<PathBuf>, dir: &Path) -> Result<Arc<Self>, Diagnosis> {
        let diagnosis = |error: anyhow::Error| {
            Diagnosis::new("The sandbox cannot start.", REMEDY).with_output(format!("{error:#}"))
        };
        let mut machine = Self::survey(settings.kind, secrets).await.map_err(diagnosis)?;
        let mut tried = machine.try_out(settings, dir).await;
        if let Some(bubblewrap) = machine.bubblewrap.as_mut().filter(|found| found.overlays && tried.is_err()) {
            bubblewrap.overlays = false;
            tried = machine.try_out(settings, dir).await;
        }
        tried.map(|()| Arc::new(machine)).map_err(diagnosis)
    }

    fn refreshed(&self) -> Arc<Self> {
        Arc::new(Self { read_only: toolchains(), shims: mounts::shims(), ..self.clone() })
    }

    async fn survey(kind: SandboxKind, secrets: Vec<PathBuf>) -> Result<Self> {
        let bubblewrap = match kind {
            SandboxKind::None => {
                tracing::warn!(
                    "`sandbox.kind` is `none`: agents and repository code can read and do all that this account can"
                );
                None
            }
            SandboxKind::Bubblewrap => {
                let program = which::which("bwrap").map_err(|_| anyhow::anyhow!("`bwrap` is not on PATH"))?;
                let help = Command::new(&program).arg("--help").output().await?;
                let help = String::from_utf8_lossy(&help.stdout);
                Some(Bubblewrap {
                    program,
                    overlays: help.contains("--overlay-src"),
                    sized_tmpfs: help.contains("--size"),
                })
            }
        };
        Ok(Self {
            init: std::env::current_exe()?,
            bubblewrap,
            read_only: toolchains(),
            shims: mounts::shims(),
            secrets,
            network: Network::from_env()?,
        })
    }

    async fn try_out(&self, settings: &SandboxSettings, dir: &Path) -> Result<()> {
        let scratch = Space::temporary(dir)?;
        let sandbox = Sandbox {
            machine: Arc::new(self.clone()),
            settings: settings.clone(),
            scratch: scratch.dir().into(),
            objects: scratch.root().join("repo"),
            additions: Default::default(),
        };
        let copy = sandbox.throwaway(&scratch).await?;
        sandbox.enter(&copy)?.own_script("git --version && touch probe", &[]).await.map(drop)
    }
}

fn toolchains() -> BTreeSet<PathBuf> {
    mounts::read_only(environment::locations().map(|(_, path)| path.into()))
}
