//! Gives a gate the tools and the image that it needs: the machine's where they fit, and else ones that are installed once
//! for all builds.

mod downloads;
mod image;
pub mod inside;
mod probes;
mod tools;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use agent_build_analysis::brief::digest;
use agent_build_analysis::environment::{Environment, ToolRequest, Toolchain};
use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::downloads::FOLDER;
use crate::lock::Lock;
use crate::sandbox::{Additions, Sandbox, Space};
use crate::step_error::StepError;

/// What one repository's sandboxes have on this machine.
#[derive(Default, Serialize, Deserialize)]
pub struct Provision {
    pub toolchain: Toolchain,
    /// The hosts of the registries that agents may read.
    pub registries: BTreeSet<String>,
    /// Names the very packages and layers that were downloaded.
    pub contents: Vec<String>,
    additions: Additions,
    /// The folders of the downloads, which are not pruned while they are held.
    folders: Vec<PathBuf>,
    #[serde(skip)]
    held: Vec<Lock>,
}

pub struct Provider<'a> {
    pub data_dir: &'a Path,
    pub repository: &'a str,
    /// Names the machine's own tools.
    pub machine: &'a str,
    pub environment: &'a Environment,
    /// The requests of a change, which take the place of the base's.
    pub restated: Vec<ToolRequest>,
}

impl Provider<'_> {
    /// Adds to `sandbox` what it lacks. `checkout` gives a copy of the base, since its version files steer the machine's
    /// version managers.
    pub async fn provide(
        &self,
        sandbox: &mut Sandbox,
        checkout: impl Future<Output = Result<Space>>,
    ) -> Result<Provision, StepError> {
        let (Environment { image, registries, .. }, tools) = (self.environment, self.tools());
        sandbox.additions = Additions::default();
        if tools.is_empty() && image.is_none() {
            return Ok(Provision::default());
        }
        // The janitor removes it after a day, so that what could not be had is tried again.
        let name = digest(&(self.machine, tools, image, registries, &sandbox.settings));
        let note = self.data_dir.join("bases").join(self.repository).join(format!("{name}.provision"));
        let _alone = Lock::acquire(&note.with_extension("lock")).await?;
        let mut provision = match Provision::read(sandbox, &note).await? {
            Some(known) => known,
            None => {
                let provision = self.find(sandbox, &checkout.await?).await?;
                std::fs::write(note, serde_json::to_vec(&provision).map_err(anyhow::Error::from)?)
                    .map_err(anyhow::Error::from)?;
                provision
            }
        };
        sandbox.additions = provision.additions.clone();
        provision.toolchain.restated.clone_from(&self.restated);
        Ok(provision)
    }

    fn tools(&self) -> Vec<ToolRequest> {
        self.environment.tools_with(&self.restated).cloned().collect()
    }

    async fn find(&self, sandbox: &mut Sandbox, base: &Space) -> Result<Provision, StepError> {
        let (Environment { image, registries, .. }, tools) = (self.environment, self.tools());
        let (mut provision, machine) = (Provision::default(), sandbox.clone());
        let downloads = downloads::Downloads { dir: self.data_dir.join(FOLDER), sandbox: &machine };
        provision.additions.needs = tools.iter().map(|tool| tool.name.clone()).collect();
        if let Some(image) = image {
            image::provide(&mut provision, image, &downloads).await?;
        }
        sandbox.additions = provision.additions.clone();
        for (request, found) in tools.iter().zip(probes::versions(sandbox, base, &tools).await?) {
            tools::provide(&mut provision, request, found, &downloads).await?;
        }
        sandbox.additions = provision.additions.clone();
        provision.registries = probes::registries(sandbox, base, registries).await?;
        Ok(provision)
    }
}

impl Provision {
    /// `None` when there is none, or one of its downloads has been pruned or damaged.
    async fn read(sandbox: &Sandbox, note: &Path) -> Result<Option<Self>> {
        let text = std::fs::read(note).unwrap_or_default();
        let Ok(mut provision) = serde_json::from_slice::<Self>(&text) else { return Ok(None) };
        for folder in &provision.folders {
            let Some(held) = downloads::hold(sandbox, folder).await? else { return Ok(None) };
            provision.held.push(held);
        }
        Ok(Some(provision))
    }

    fn keep(&mut self, download: downloads::Download) {
        self.contents.push(download.fetched.contents);
        self.folders.push(download.folder);
        self.held.push(download.held);
    }
}
