//! The first process of a sandbox. It bridges to the proxy, starts services and runs the job.
//! When it ends, the kernel ends everything that is left.

mod bridge;
mod children;
mod disk;
mod output;
mod reports;
mod watchdog;

use std::io::Write;
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::time::{Duration, Instant};

use agent_build_analysis::config::Service;
use agent_build_analysis::gate::{Exit, Phase, Run};
use anyhow::{Context, Result};
use rustix::process::{DumpableBehavior, Resource, Rlimit};

use self::children::Children;
use super::job::{Command, JOB_FILE, SERVICE_START, SandboxJob, ShimCopy, Work};

pub const COMMAND: &str = "sandbox-init";

/// The exit code of an attached program that a limit ended, as a shell gives it for SIGKILL.
const KILLED: u8 = 137;
const MAX_SHIM_BYTES: u64 = 16 * 1024;

pub fn main(control: &Path) -> Result<ExitCode> {
    // Keeps our standard output, which carries the results, out of the children's reach through /proc.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    let job: SandboxJob = serde_json::from_slice(&std::fs::read(control.join(JOB_FILE))?)?;
    let exactly = |limit| Rlimit { current: Some(limit), maximum: Some(limit) };
    rustix::process::setrlimit(Resource::Core, exactly(0))?;
    if let Some(limits) = job.limits {
        // A backstop between the watchdog's looks. It fails only where the machine's own limit is lower.
        rustix::process::setrlimit(Resource::Nproc, exactly(limits.processes.saturating_mul(2))).ok();
    }
    for (path, content) in &job.files {
        replace_file(path, content).with_context(|| format!("cannot write {}", path.display()))?;
    }
    for ShimCopy { original, place } in &job.shims {
        copy_shims(original, place).with_context(|| format!("cannot copy {}", place.display()))?;
    }
    if let Some(port) = job.bridge {
        bridge::start(port, control)?;
    }
    let mut children = Children::new(&job);
    let mut failed_service = None;
    for service in &job.services {
        failed_service = start_service(&mut children, service)?;
        if failed_service.is_some() {
            break;
        }
    }
    match (&job.work, failed_service) {
        (Work::Script { .. }, Some(failure)) => print(&failure),
        (Work::Script { commands, keep_going }, None) => script(&mut children, commands, *keep_going),
        // An agent may be the one to mend the service, so it starts all the same.
        (Work::Attached(argv), failure) => {
            if let Some(run) = failure {
                eprintln!("The service `{}` {}:\n{}", run.command, run.exit, run.output);
            }
            attached(&mut children, argv)
        }
    }
}

fn replace_file(path: &Path, content: &[u8]) -> std::io::Result<()> {
    path.parent().map(std::fs::create_dir_all).transpose()?;
    // An earlier turn may have left a link or a read-only file here.
    std::fs::remove_file(path).ok();
    std::fs::write(path, content)
}

/// Scripts are copied, since some managers rewrite them in place. Anything else is linked.
fn copy_shims(original: &Path, place: &Path) -> std::io::Result<()> {
    for entry in std::fs::read_dir(original)? {
        let entry = entry?;
        // A hidden file is the lock of a rehash that is under way outside.
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let (from, to) = (entry.path(), place.join(entry.file_name()));
        let is_script = entry.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_SHIM_BYTES);
        if !is_script || std::fs::copy(&from, &to).is_err() {
            std::os::unix::fs::symlink(from.read_link().unwrap_or(from), to)?;
        }
    }
    Ok(())
}

fn print(run: &Run) -> Result<ExitCode> {
    writeln!(std::io::stdout(), "{}", serde_json::to_string(run)?)?;
    Ok(ExitCode::SUCCESS)
}

fn script(children: &mut Children, commands: &[Command], keep_going: bool) -> Result<ExitCode> {
    for command in commands {
        let started = Instant::now();
        let shell = children.start(command)?;
        let exit = children.wait(shell.pid, command.timeout).unwrap_or(Exit::TimedOut);
        let run = shell.into_run(command.phase, exit, started);
        print(&run)?;
        if !(run.passed() || keep_going && matches!(exit, Exit::Code(_))) {
            break;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn attached(children: &mut Children, argv: &[String]) -> Result<ExitCode> {
    let (program, args) = argv.split_first().context("no program to run")?;
    let child = children.command(program).args(args).stdin(Stdio::inherit()).spawn();
    let pid = child.with_context(|| format!("cannot start {program}"))?.id();
    match children.wait(pid, Duration::MAX).unwrap_or(Exit::TimedOut) {
        Exit::Code(code) => Ok(ExitCode::from(u8::try_from(code).unwrap_or(u8::MAX))),
        exit => {
            eprintln!("The sandbox {exit}.");
            Ok(ExitCode::from(KILLED))
        }
    }
}

/// A service may stay in the foreground or put itself in the background. Returns its failure.
fn start_service(children: &mut Children, service: &Service) -> Result<Option<Run>> {
    let started = Instant::now();
    let shell = children.shell(&service.run)?;
    let failure = loop {
        let ended = children.wait(shell.pid, Duration::from_millis(100));
        if let Some(exit) = ended.filter(|exit| *exit != Exit::Code(0)) {
            break exit;
        }
        let Some(ready) = &service.ready else { return Ok(None) };
        let probe = children.shell(ready)?;
        match children.wait(probe.pid, SERVICE_START.saturating_sub(started.elapsed())) {
            Some(Exit::Code(0)) => return Ok(None),
            Some(exit @ Exit::Code(126 | 127)) => return Ok(Some(probe.into_run(Phase::Service, exit, started))),
            _ if started.elapsed() >= SERVICE_START => break Exit::TimedOut,
            _ => std::thread::sleep(Duration::from_millis(50)),
        }
    };
    Ok(Some(shell.into_run(Phase::Service, failure, started)))
}
