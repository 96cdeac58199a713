//! A running `agent-build serve`.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::{World, eventually};

pub struct Service {
    child: Child,
    log: Arc<Mutex<String>>,
    url: String,
}

impl Service {
    async fn start(world: &World, command: &str) -> Self {
        let mut child = world.command(&[command]).stderr(Stdio::piped()).spawn().unwrap();
        let log = Arc::new(Mutex::new(String::new()));
        let (mut lines, written) = (BufReader::new(child.stderr.take().unwrap()).lines(), log.clone());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                written.lock().unwrap().push_str(&format!("{line}\n"));
            }
        });
        let url = eventually("the service to listen", || {
            let log = log.lock().unwrap();
            assert!(!log.contains("error: "), "the service did not start: {log}");
            Some(log.split_once("listening on ")?.1.lines().next()?.to_owned())
        });
        Self { url: url.await, child, log }
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Returns its exit code, unless the signal ended it.
    async fn stop(mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_raw(self.child.id().unwrap() as i32).unwrap(), signal).unwrap();
        self.child.wait().await.unwrap().code()
    }
}

impl World {
    /// Starts `serve`, unless it is running, and points GitHub's webhooks at it. Returns its URL.
    pub async fn serve(&self) -> String {
        if let Some(service) = &*self.service.lock().unwrap() {
            return service.url.clone();
        }
        self.publish();
        let service = Service::start(self, "serve").await;
        let url = service.url.clone();
        self.github.deliver_to(&format!("{url}/webhook"));
        *self.service.lock().unwrap() = Some(service);
        url
    }

    pub async fn stop_service(&self, signal: Signal) -> Option<i32> {
        let service = self.service.lock().unwrap().take().unwrap();
        service.stop(signal).await
    }

    pub fn log(&self) -> String {
        self.service.lock().unwrap().as_ref().unwrap().log()
    }
}
