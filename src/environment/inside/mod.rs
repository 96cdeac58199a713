//! `agent-build download`, which runs in a sandbox and prints its answer as one line.

mod conda;
mod layers;
mod oci;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use agent_build_analysis::environment::{Need, ToolRequest, Version};
use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::sandbox::remove_tree;

pub const COMMAND: &str = "download";

#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    Tool { request: ToolRequest, channel: String },
    Image { reference: String },
}

#[derive(Serialize, Deserialize)]
pub struct DownloadJob {
    pub order: Order,
    pub into: PathBuf,
    /// Where other sandboxes will see a tool.
    pub seen_at: PathBuf,
    pub scratch: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Fetched {
    /// A tool's version, or an image's digest.
    pub version: String,
    /// Names all its packages or layers.
    pub contents: String,
    /// An image's variables.
    pub env: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub enum Failure {
    NoSuchVersion {
        newest: Option<String>,
    },
    /// The operator's settings forbid it. These hosts were refused.
    Closed(Vec<String>),
    Unreachable(String),
    Other(String),
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::Other(format!("{error:#}"))
    }
}

impl Order {
    pub fn name(&self) -> &str {
        match self {
            Self::Tool { request, .. } => &request.name,
            Self::Image { reference } => reference,
        }
    }

    /// What it asks for, in whichever version.
    pub fn subject(&self) -> (&str, Option<&str>) {
        (self.name(), if let Self::Tool { channel, .. } = self { Some(channel) } else { None })
    }

    /// Whether what an `earlier` order for the same subject has `fetched` will do. What was fetched for another range
    /// does not, or a repository's version would depend on which others were built before it.
    pub fn is_met_by(&self, earlier: &Self, fetched: &Fetched) -> bool {
        let (Self::Tool { request, .. }, Self::Tool { request: earlier, .. }) = (self, earlier) else { return true };
        request.version == earlier.version
            && (request.need != Need::Firm || request.takes(Version::parse(&fetched.version).as_ref()))
    }
}

pub async fn main(job: &str) -> Result<ExitCode> {
    let job: DownloadJob = serde_json::from_str(job)?;
    std::fs::create_dir_all(&job.scratch)?;
    let answer = match &job.order {
        Order::Tool { request, channel } => conda::install(request, channel, &job).await,
        Order::Image { reference } => oci::pull(reference, &job).await.map_err(Failure::from),
    };
    remove_tree(&job.scratch)?;
    println!("\n{}", serde_json::to_string(&answer)?);
    Ok(ExitCode::SUCCESS)
}
