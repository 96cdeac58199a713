//! A running sandbox. Dropping it kills everything inside.

use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::TcpSocket;
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use super::Capture;
use crate::proxy::{Proxy, Traffic};

/// How long the last of standard error may take to arrive.
const GRACE: Duration = Duration::from_secs(2);

pub struct Process {
    child: Child,
    group: Group,
    stderr: JoinHandle<String>,
    proxy: Option<Proxy>,
    control: TempDir,
    _reserved_port: Option<TcpSocket>,
}

pub struct Ended {
    pub stderr: String,
    pub traffic: Traffic,
    pub control: TempDir,
}

struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(group) = self.0 {
            kill_process_group(group, Signal::KILL).ok();
        }
    }
}

impl Process {
    pub(super) fn new(
        mut child: Child,
        proxy: Option<Proxy>,
        control: TempDir,
        reserved_port: Option<TcpSocket>,
    ) -> Self {
        let group = Group(child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));
        let mut pipe = child.stderr.take();
        let stderr = tokio::spawn(async move {
            let (mut capture, mut buffer) = (Capture::default(), vec![0; 64 * 1024]);
            while let Some(pipe) = &mut pipe
                && let Ok(length @ 1..) = pipe.read(&mut buffer).await
            {
                capture.push(&buffer[..length]);
            }
            capture.text()
        });
        Self { child, group, stderr, proxy, control, _reserved_port: reserved_port }
    }

    pub fn pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.child.stdin.take().zip(self.child.stdout.take())
    }

    pub async fn wait(&mut self) -> std::io::Result<ExitStatus> {
        let status = self.child.wait().await;
        // Without a PID namespace, this is what ends its children.
        self.group = Group(None);
        status
    }

    /// Kills whatever still runs, and closes the proxy.
    pub async fn end(mut self) -> Ended {
        drop(self.group);
        self.child.kill().await.ok();
        let stderr = tokio::time::timeout(GRACE, self.stderr).await.ok().and_then(Result::ok).unwrap_or_default();
        let traffic = match self.proxy {
            Some(proxy) => proxy.finish().await,
            None => Traffic::default(),
        };
        Ended { stderr, traffic, control: self.control }
    }
}
