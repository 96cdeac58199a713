//! Starts processes and reaps them, orphans too, as the first process of a PID namespace must.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use agent_build_analysis::gate::results::Reader;
use agent_build_analysis::gate::{Exit, Phase, Run};
use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, WaitOptions, pidfd_open, wait};

use super::output::Output;
use super::reports::Reports;
use super::watchdog::Watchdog;
use crate::sandbox::job::SandboxJob;
use crate::sandbox::{environment, job};

/// How long an orphan may wait to be reaped.
const NAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

pub struct Children<'a> {
    job: &'a SandboxJob,
    watchdog: Option<Watchdog>,
    ours: HashMap<u32, Option<Exit>>,
}

pub struct Shell {
    pub pid: u32,
    line: String,
    dir: Option<String>,
    output: Output,
    /// For a gate command: where it runs, and its reports.
    reports: Option<(PathBuf, Reports)>,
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
        let (reader, writer) = std::io::pipe()?;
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

        let output = Output::start(reader, reports.is_some().then(Reader::default));
        Ok(Shell { pid, line: line.into(), dir: dir.map(String::from), output, reports })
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
        let (output, reader) = self.output.finish();
        let finish = |(reader, (dir, reports)): (Reader, (PathBuf, Reports))| {
            reader.finish(&self.line, &dir.to_string_lossy(), exit == Exit::TimedOut, reports.written())
        };
        let tests = reader.zip(self.reports).map(finish).unwrap_or_default();
        Run { phase, command: self.line, dir: self.dir, exit, millis, output, tests, excuse: None }
    }
}
