//! Spares a build's quick steps a look at thousands of programs each. A change of tools in the moment since the last
//! look goes unseen until the next look, as one does that comes while a step runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use agent_build_analysis::brief::digest;
use anyhow::Result;
use tokio::sync::Mutex;

use super::Machine;
use crate::sandbox::Sandbox;

const GOOD_FOR: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct LastLook(Mutex<Option<Look>>);

struct Look {
    began: Instant,
    /// They name more tools and variables.
    settings: String,
    machine: Arc<Machine>,
    tools: String,
}

impl LastLook {
    /// Gives `sandbox` the toolchains of a recent look, so that installing one needs no restart. Returns their name.
    pub async fn refresh(&self, sandbox: &mut Sandbox) -> Result<String> {
        let (mut last, settings) = (self.0.lock().await, digest(&sandbox.settings));
        let look = match last.take() {
            Some(look) if look.began.elapsed() < GOOD_FOR && look.settings == settings => look,
            _ => {
                let (began, mut sandbox) = (Instant::now(), sandbox.clone());
                let look_around = move || {
                    sandbox.machine = sandbox.machine.refreshed();
                    Look { began, settings, tools: sandbox.tools(), machine: sandbox.machine }
                };
                tokio::task::spawn_blocking(look_around).await?
            }
        };
        sandbox.machine = look.machine.clone();
        Ok(last.insert(look).tools.clone())
    }
}
