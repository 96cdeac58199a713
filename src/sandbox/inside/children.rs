//! Starts processes and reaps them, orphans too, as the first process of a PID namespace must.

use std::collections::HashMap;
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{WaitOptions, wait};

use super::watchdog::Watchdog;
use crate::gate::{Exit, Phase, Run};
use crate::sandbox::Capture;
use crate::sandbox::job::Job;

const LONGEST_NAP: Duration = Duration::from_millis(10);

/// Output still in the pipe is worth waiting for; a background process that holds the pipe is not.
const OUTPUT_GRACE: Duration = Duration::from_millis(500);

pub struct Children<'a> {
    job: &'a Job,
    watchdog: Option<Watchdog>,
    ours: HashMap<u32, Option<Exit>>,
}

pub struct Shell {
    pub pid: u32,
    line: String,
    dir: Option<String>,
    output: Arc<Mutex<Capture>>,
    closed: mpsc::Receiver<()>,
}

impl<'a> Children<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, watchdog: job.limits.map(Watchdog::new), ours: HashMap::new() }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.job.env).current_dir(&self.job.repo).stdin(Stdio::null());
        command
    }

    /// A failure anywhere in a pipeline or a script of several lines is a failure.
    pub fn shell(&mut self, line: &str, dir: Option<&str>) -> Result<Shell> {
        let (mut reader, writer) = std::io::pipe()?;
        let script = match dir {
            Some(dir) => format!("cd -- {}\n{line}", shlex::try_quote(dir)?),
            None => line.to_owned(),
        };
        let mut command = self.command("/bin/bash");
        command.args(["--norc", "-e", "-o", "pipefail", "-c", &script]).stdout(writer.try_clone()?).stderr(writer);
        let pid = command.spawn().context("cannot start /bin/bash")?.id();
        self.ours.insert(pid, None);

        let output = Arc::new(Mutex::new(Capture::default()));
        let (open, closed) = mpsc::channel();
        let capture = output.clone();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                capture.lock().unwrap_or_else(PoisonError::into_inner).push(&buffer[..length]);
            }
            drop(open);
        });
        Ok(Shell { pid, line: line.into(), dir: dir.map(String::from), output, closed })
    }

    /// `None` when the process is still running after `patience`.
    pub fn wait(&mut self, pid: u32, patience: Duration) -> Option<Exit> {
        self.ours.entry(pid).or_default();
        let started = Instant::now();
        loop {
            while let Ok(Some((ended, status))) = wait(WaitOptions::NOHANG) {
                let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                if let Some(slot) = self.ours.get_mut(&ended.as_raw_nonzero().get().unsigned_abs()) {
                    *slot = code.map(Exit::Code);
                }
            }
            let exit = self.ours.get(&pid).copied().flatten().or_else(|| self.watchdog.as_mut()?.look());
            if exit.is_some() || started.elapsed() >= patience {
                return exit;
            }
            std::thread::sleep((started.elapsed() / 20).clamp(Duration::from_micros(500), LONGEST_NAP));
        }
    }
}

impl Shell {
    pub fn into_run(self, phase: Phase, exit: Exit, started: Instant) -> Run {
        let millis = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        self.closed.recv_timeout(OUTPUT_GRACE).ok();
        let output = self.output.lock().unwrap_or_else(PoisonError::into_inner).text();
        Run { phase, command: self.line, dir: self.dir, exit, millis, output, tests: Default::default(), excuse: None }
    }
}
