//! What the controller hands to the first process of a sandbox.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_build_analysis::config::Service;
use agent_build_analysis::gate::Phase;
use serde::{Deserialize, Serialize};

pub const JOB_FILE: &str = "job.json";

/// How long a service may take to become ready.
pub const SERVICE_START: Duration = Duration::from_secs(60);

/// A folder of shims that gets a writable copy.
#[derive(Serialize, Deserialize)]
pub struct ShimCopy {
    /// Where the machine's folder is mounted.
    pub original: PathBuf,
    pub place: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct SandboxJob {
    pub repo: PathBuf,
    pub env: BTreeMap<String, String>,
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub shims: Vec<ShimCopy>,
    /// The loopback port to bridge to the proxy's socket.
    pub bridge: Option<u16>,
    pub services: Vec<Service>,
    pub limits: Option<ResourceLimits>,
    pub work: Work,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ResourceLimits {
    pub memory_bytes: u64,
    pub disk_bytes: u64,
    pub processes: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    /// Prints one [`agent_build_analysis::gate::Run`] a line. The commands cannot write to that stream.
    Script { commands: Vec<Command>, keep_going: bool },
    /// One program, on the sandbox's own standard streams.
    Attached(Vec<String>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    pub phase: Phase,
    pub run: String,
    pub dir: Option<String>,
    pub timeout: Duration,
    /// Globs of JUnit reports beside the usual places, from `dir`.
    pub reports: Vec<String>,
}

impl Command {
    /// One in the repository's root, whose output is not read for tests.
    pub fn setup(run: &str, timeout: Duration) -> Self {
        Self { phase: Phase::Setup, run: run.into(), dir: None, timeout, reports: Vec::new() }
    }
}

/// The proxy's socket in a directory, by a path that fits a socket address however deep the directory is.
pub struct SocketPath(File);

impl SocketPath {
    pub fn within(dir: &Path) -> io::Result<Self> {
        File::open(dir).map(Self)
    }

    pub fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}/proxy.sock", self.0.as_raw_fd()).into()
    }
}
