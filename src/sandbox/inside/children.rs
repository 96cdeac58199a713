//! Starts processes and reaps them, orphans too, as the first process of a PID namespace must.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use agent_build_analysis::gate::results::Reader;
use agent_build_analysis::gate::{Exit, Phase, Run};
use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, WaitOptions, pidfd_open, wait};

use super::reports::Reports;
use super::watchdog::Watchdog;
use crate::sandbox::job::SandboxJob;
use crate::sandbox::{Capture, environment, job};

/// How long an orphan may wait to be reaped.
const NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

/// Output still in the pipe is worth waiting for; a background process that holds the pipe is not.
const OUTPUT_GRACE: Duration = Duration::from_millis(500);
/// A pipe holds one piece. Before it come the piece being read and the word of the one before.
const LAST_PIECES: usize = 4;

pub struct Children<'a> {
    job: &'a SandboxJob,
    watchdog: Option<Watchdog>,
    ours: HashMap<u32, Option<Exit>>,
}

pub struct Shell {
    pub pid: u32,
    line: String,
    dir: Option<String>,
    output: Arc<Mutex<Output>>,
    /// Gets a message for each piece of output, and is disconnected at its end.
    progress: mpsc::Receiver<()>,
    /// For a gate command: where it runs, and its reports.
    reports: Option<(PathBuf, Reports)>,
}

struct Output {
    capture: Capture,
    tests: Option<Reader>,
}

impl<'a> Children<'a> {
    pub fn new(job: &'a SandboxJob) -> Self {
        Self { job, watchdog: job.limits.map(Watchdog::new), ours: HashMap::new() }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.job.env).current_dir(&self.job.repo).stdin(Stdio::null());
        command
    }

    pub fn shell(&mut self, line: &str) -> Result<Shell> {
        self.spawn(line, None, None)
    }

    pub fn start(&mut self, command: &job::Command) -> Result<Shell> {
        let reports = (command.phase == Phase::Gate).then(|| {
            let dir = self.job.repo.join(command.dir.as_deref().unwrap_or(""));
            let dir = dir.canonicalize().unwrap_or(dir);
            let reports = Reports::watch(&dir, &command.run, &command.reports);
            (dir, reports)
        });
        self.spawn(&command.run, command.dir.as_deref(), reports)
    }

    /// A failure anywhere in a pipeline or a script of several lines is a failure.
    fn spawn(&mut self, line: &str, dir: Option<&str>, reports: Option<(PathBuf, Reports)>) -> Result<Shell> {
        let (mut reader, writer) = std::io::pipe()?;
        let script = match dir {
            Some(dir) => format!("cd -- {}\n{line}", shlex::try_quote(dir)?),
            None => line.to_owned(),
        };
        let mut command = self.command("/bin/bash");
        command.args(["--norc", "-e", "-o", "pipefail", "-c", &script]).stdout(writer.try_clone()?).stderr(writer);
        if reports.is_some() {
            command.envs(environment::naming_tests(&self.job.env));
        }
        let pid = command.spawn().context("cannot start /bin/bash")?.id();
        self.ours.insert(pid, None);

        let tests = reports.is_some().then(Reader::default);
        let output = Arc::new(Mutex::new(Output { capture: Capture::default(), tests }));
        let (progress, heard) = mpsc::sync_channel(1);
        let shared = output.clone();
        std::thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let mut output = shared.lock().unwrap_or_else(PoisonError::into_inner);
                output.capture.push(&buffer[..length]);
                if let Some(tests) = &mut output.tests {
                    tests.push(&buffer[..length]);
                }
                progress.try_send(()).ok();
            }
        });
        Ok(Shell { pid, line: line.into(), dir: dir.map(String::from), output, progress: heard, reports })
    }

    /// `None` when the process is still running after `patience`.
    pub fn wait(&mut self, pid: u32, patience: Duration) -> Option<Exit> {
        self.ours.entry(pid).or_default();
        let started = Instant::now();
        // It becomes readable when the process ends. Where the kernel gives none, each nap lasts to its end.
        let handle = Pid::from_raw(pid.cast_signed()).and_then(|pid| pidfd_open(pid, PidfdFlags::empty()).ok());
        let mut ending = Vec::from_iter(handle.iter().map(|handle| PollFd::new(handle, PollFlags::IN)));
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
            poll(&mut ending, Some(&NAP)).ok();
        }
    }
}

impl Shell {
    pub fn into_run(self, phase: Phase, exit: Exit, started: Instant) -> Run {
        let millis = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        for _ in 0..LAST_PIECES {
            if self.progress.recv_timeout(OUTPUT_GRACE).is_err() {
                // The reader may be busy with a piece rather than waiting for one.
                drop(self.output.lock());
                if self.progress.try_recv().is_err() {
                    break;
                }
            }
        }
        let (output, reader) = {
            let mut output = self.output.lock().unwrap_or_else(PoisonError::into_inner);
            (output.capture.text(), output.tests.take())
        };
        let finish = |(reader, (dir, reports)): (Reader, (PathBuf, Reports))| {
            reader.finish(&self.line, &dir.to_string_lossy(), exit == Exit::TimedOut, reports.written())
        };
        let tests = reader.zip(self.reports).map(finish).unwrap_or_default();
        Run { phase, command: self.line, dir: self.dir, exit, millis, output, tests, excuse: None }
    }
}
