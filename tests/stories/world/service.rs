//! A running `agent-build serve`.

use std::net::SocketAddr;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio::net::TcpSocket;
use tokio::process::{Child, Command};

use super::{World, eventually};

pub struct Service {
    child: Child,
    log: Arc<Mutex<String>>,
    pub url: String,
}

impl Service {
    pub async fn start(mut command: Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let log = Arc::new(Mutex::new(String::new()));
        tokio::spawn(copy_lines(child.stdout.take().unwrap(), log.clone()));
        tokio::spawn(copy_lines(child.stderr.take().unwrap(), log.clone()));
        let url = eventually("the service to listen", || {
            let log = log.lock().unwrap();
            assert!(!log.contains("error: "), "the service did not start: {log}");
            if log.contains("waiting for builds") || log.contains("waiting for `serve`") {
                return Some(String::new());
            }
            Some(log.split_once("listening on ")?.1.split(['\n', '"']).next()?.to_owned())
        });
        Self { url: url.await, child, log }
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Returns its exit code, unless the signal ended it.
    pub async fn stop(mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        self.child.wait().await.unwrap().code()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_raw(self.pid() as i32).unwrap(), signal).unwrap();
    }

    pub fn pid(&self) -> u32 {
        self.child.id().unwrap()
    }
}

async fn copy_lines(stream: impl AsyncRead + Unpin, log: Arc<Mutex<String>>) {
    let mut lines = BufReader::new(stream).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        log.lock().unwrap().push_str(&format!("{line}\n"));
    }
}

/// Bound and not listening, it refuses connections and keeps the port from other stories, but not from a service.
fn reserve(address: SocketAddr) -> Option<TcpSocket> {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind(address).ok().map(|()| socket)
}

impl World {
    /// Starts `serve`, unless it is running, and points GitHub's webhooks at it. Returns its URL.
    pub async fn serve(&self) -> String {
        if let Some(service) = &*self.service.lock().unwrap() {
            return service.url.clone();
        }
        let is_first_start = !self.path("published").exists();
        self.publish();
        let url = self.adopt(Service::start(self.command(&["serve"])).await);
        // Or the service's own look for missed events could meet what a story has prepared for a build.
        if is_first_start {
            eventually("the first sweep", || self.log().contains("checked for missed events").then_some(())).await;
        }
        url
    }

    /// Takes `service` as this world's `serve`.
    pub fn adopt(&self, service: Service) -> String {
        let url = service.url.clone();
        self.github.deliver_to(&format!("{url}/webhook"));
        *self.service.lock().unwrap() = Some(service);
        url
    }

    pub async fn stop_service(&self, signal: Signal) -> Option<i32> {
        let service = self.service.lock().unwrap().take().unwrap();
        let address = service.url.trim_start_matches("http://").parse();
        let code = service.stop(signal).await;
        *self.last_port.lock().unwrap() = address.ok().and_then(reserve);
        code
    }

    pub fn signal_service(&self, signal: Signal) {
        self.service.lock().unwrap().as_ref().unwrap().signal(signal);
    }

    /// A `worker` that shares no disk with any other.
    pub async fn worker(&self, name: &str) -> Service {
        let mut command = self.command(&["worker"]);
        command.env("AGENT_BUILD_DATA_DIR", self.path(name));
        Service::start(command).await
    }

    pub fn log(&self) -> String {
        self.service.lock().unwrap().as_ref().unwrap().log()
    }
}
