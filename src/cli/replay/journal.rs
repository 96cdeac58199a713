//! Names one replay until it is whole, so that the same command finds its builds again. The store has all the rest.

use std::path::PathBuf;

use agent_build_analysis::brief::{Checkout, digest};
use agent_build_core::Role;
use anyhow::{Context, Result};
use serde::Serialize;

use crate::config::Policy;
use crate::lock::Lock;
use crate::services::Services;

pub struct Journal {
    pub run: String,
    pub is_resumed: bool,
    file: PathBuf,
    _alone: Lock,
}

impl Journal {
    /// Other arguments or other agents are another replay. A HEAD that has moved is not.
    pub fn open(services: &Services, checkout: &Checkout, arguments: impl Serialize, policy: &Policy) -> Result<Self> {
        let name = digest(&(&checkout.dir, arguments, Role::ALL.map(|role| policy.agent(role))));
        let data_dir = &services.settings.data_dir;
        let alone = Lock::try_acquire(&data_dir.join("runs").join(&name))?.context("this replay is running already")?;
        let file = data_dir.join("replays").join(name);
        let earlier = std::fs::read_to_string(&file).ok().filter(|run| !run.is_empty());
        let (is_resumed, run) = (earlier.is_some(), earlier.unwrap_or_else(|| uuid::Uuid::new_v4().to_string()));
        if !is_resumed {
            std::fs::create_dir_all(data_dir.join("replays"))?;
            std::fs::write(&file, &run)?;
            std::fs::File::open(&file)?.sync_all()?;
        }
        Ok(Self { run, is_resumed, file, _alone: alone })
    }

    pub fn finish(self) -> Result<()> {
        Ok(std::fs::remove_file(self.file)?)
    }
}
