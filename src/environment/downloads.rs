//! The tools and images that all builds share. Each is fetched by this program in a sandbox of its own, where no
//! repository's code runs, and is read-only from then on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use agent_build_analysis::brief::digest;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::inside::{self, DownloadJob, Failure, Fetched, Order};
use crate::lock::{Lock, use_marker};
use crate::proxy::{Egress, HostPattern, PublicHosts};
use crate::sandbox::{Command, OnFailure, READY, Sandbox, Space, first_undamaged, remove_tree};

/// In `data_dir`.
pub const FOLDER: &str = "downloads";
/// In the download's HOME.
const CONTENT: &str = "content";

pub struct Downloads<'a> {
    pub dir: PathBuf,
    /// With only the machine's own tools.
    pub sandbox: &'a Sandbox,
}

pub struct Download {
    pub folder: PathBuf,
    pub fetched: Fetched,
    pub held: Lock,
}

#[derive(Serialize, Deserialize)]
struct Ready {
    order: Order,
    fetched: Fetched,
}

impl Download {
    /// The tool's prefix, or the image's root.
    pub fn content(&self) -> PathBuf {
        content_of(&self.folder)
    }
}

fn content_of(folder: &Path) -> PathBuf {
    Space::home_at(folder).join(CONTENT)
}

/// Keeps it from being pruned, unless that has happened or it is damaged.
pub async fn hold(sandbox: &Sandbox, folder: &Path) -> Result<Option<Lock>> {
    let held = Lock::share(&use_marker(folder)).await?;
    // With no bubblewrap nothing is read-only, and tools write beside their own files.
    let is_whole = folder.join(READY).exists() && (!sandbox.has_fixed_path() || sandbox.is_intact(folder).await?);
    Ok(is_whole.then_some(held))
}

impl Downloads<'_> {
    /// One that an earlier order has brought, or else a new one. `mirror` is a host that may have a private address.
    pub async fn get(&self, order: Order, mirror: Option<HostPattern>) -> Result<Result<Download, Failure>> {
        // A tool has its path compiled in, and that differs without bubblewrap.
        // An image from a host that is open to one repository is not for another.
        let settings = &self.sandbox.settings;
        let hosts = matches!(order, Order::Image { .. }).then_some((&settings.allow_hosts, settings.public_network));
        let kind = digest(&(order.subject(), self.sandbox.has_fixed_path(), hosts));
        let _alone = Lock::acquire(&self.dir.join(format!("{kind}.lock"))).await?;
        let folders = self.dir.read_dir()?.flatten().map(|entry| entry.path());
        let read =
            |folder: PathBuf| Some((serde_json::from_slice(&std::fs::read(folder.join(READY)).ok()?).ok()?, folder));
        let is_of_kind =
            |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&kind));
        let mut known: Vec<(Ready, PathBuf)> = folders.filter(is_of_kind).filter_map(read).collect();
        known.sort_by(|(_, one), (_, other)| one.cmp(other));
        for (Ready { order: earlier, fetched }, folder) in known {
            if order.is_met_by(&earlier, &fetched)
                && let Some(held) = hold(self.sandbox, &folder).await?
            {
                return Ok(Ok(Download { folder, fetched, held }));
            }
        }
        let folder = first_undamaged(&self.dir.join(format!("{kind}-{}", digest(&order))));
        let held = Lock::share(&use_marker(&folder)).await?;
        remove_tree(&folder)?;
        let fetched = match self.fetch(&order, &folder, mirror).await? {
            Ok(fetched) => fetched,
            Err(failure) => return Ok(remove_tree(&folder).map(|()| Err(failure))?),
        };
        self.sandbox.take_inventory(&folder).await?;
        // What is marked as whole must be so after a power cut too.
        rustix::fs::syncfs(std::fs::File::open(&folder)?)?;
        std::fs::write(folder.join(READY), serde_json::to_vec(&Ready { order, fetched: fetched.clone() })?)?;
        Ok(Ok(Download { folder, fetched, held }))
    }

    async fn fetch(
        &self,
        order: &Order,
        folder: &Path,
        mirror: Option<HostPattern>,
    ) -> Result<Result<Fetched, Failure>> {
        let (space, settings) = (Space::at(folder.into())?, &self.sandbox.settings);
        let mut egress = Egress::new(settings.allow_hosts.clone(), PublicHosts::Only(BTreeSet::new()));
        if settings.public_network {
            egress.public = PublicHosts::Any;
            egress.listed.extend(mirror);
        }
        // A registry on the machine's loopback is beyond the proxy too.
        let no_exceptions = ["NO_PROXY", "no_proxy"].map(|name| (name.into(), String::new()));
        let entry = self.sandbox.enter(&space)?.network(egress, None).env(no_exceptions);
        let job = DownloadJob {
            order: order.clone(),
            into: entry.home().join(CONTENT),
            seen_at: self.sandbox.tool_place(order.name(), &content_of(folder)),
            scratch: entry.repo().join("scratch"),
        };
        let run =
            shlex::try_join([&*entry.own_program().to_string_lossy(), inside::COMMAND, &serde_json::to_string(&job)?])?;
        let timeout = settings.command_timeout.0;
        let command = Command::setup(&run, timeout);
        tracing::info!("downloading {}", order.name());
        let (mut runs, traffic) = entry.script(vec![command], OnFailure::Stop).await?;
        let run = runs.pop().context("nothing ran")?;
        let answer = run.output.lines().last().and_then(|line| serde_json::from_str(line).ok());
        Ok(match answer.unwrap_or_else(|| Err(Failure::Other(format!("It {}.\n{}", run.exit, run.output)))) {
            Err(_) if !traffic.blocked.is_empty() => Err(Failure::Closed(traffic.blocked.into_iter().collect())),
            Err(Failure::Other(words)) if words.contains("No space left on device") => anyhow::bail!(words),
            answer => answer,
        })
    }
}
