//! One start of a sandbox on a space: what it is given, and how it is launched.

mod image_root;
mod isolation;
mod trust;

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use agent_build_analysis::config::Service;
use agent_build_analysis::environment::spelled_out;
use agent_build_analysis::gate::{Phase, Run};
use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpSocket, UnixListener};

use super::environment::Variables;
use super::job::{Command, JOB_FILE, ResourceLimits, SERVICE_START, SandboxJob, ShimCopy, SocketPath, Work};
use super::process::{Ended, Process};
use super::{Sandbox, Space, environment, inside, mounts};
use crate::proxy::{Egress, ModelAccess, Proxy, Traffic};

pub const ROOT: &str = "/sandbox";
const CONTROL: &str = "/run/agent-build/control";
const OBJECTS: &str = "/run/agent-build/objects";
const INIT: &str = "/run/agent-build/init";
const SHIMS: &str = "/run/agent-build/shims";
const UPLOADS: &str = "/run/agent-build/uploads";
const WRITTEN: &str = "/run/agent-build/written";
const PROXY_PORT: u16 = 61999;
const OWN_SCRIPT_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const MB: u64 = 1024 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    Stop,
    KeepGoing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Streams {
    Piped,
    /// The controller's own, for a person at a terminal.
    Inherited,
}

pub struct Entry<'a> {
    sandbox: &'a Sandbox,
    space: &'a Space,
    control: TempDir,
    /// Only our own scripts may write to `control`, and they need fewer mounts.
    is_own_script: bool,
    port: u16,
    /// For a sandbox that shares the machine's network.
    reserved_port: Option<TcpSocket>,
    env: Variables,
    files: Vec<(PathBuf, Vec<u8>)>,
    services: Vec<Service>,
    read_only: Vec<PathBuf>,
    shims: Vec<ShimCopy>,
    hidden: &'static [&'static str],
    uploads: Option<PathBuf>,
    /// What our own script gets to read as `$WRITTEN`.
    written: Option<PathBuf>,
    network: Option<(Egress, Option<ModelAccess>)>,
}

impl Sandbox {
    /// A sandbox with no network at all, until it is given one.
    pub fn enter<'a>(&'a self, space: &'a Space) -> Result<Entry<'a>> {
        std::fs::create_dir_all(&self.scratch)?;
        let reserved_port = (!self.has_fixed_path()).then(reserve_port).transpose()?;
        let shims = if self.has_fixed_path() && self.additions.image.is_none() { &self.machine.shims[..] } else { &[] };
        let copy = |(index, place): (usize, &PathBuf)| ShimCopy {
            original: Path::new(SHIMS).join(index.to_string()),
            place: place.clone(),
        };
        let mut entry = Entry {
            sandbox: self,
            space,
            control: tempfile::tempdir_in(&self.scratch)?,
            is_own_script: false,
            port: match &reserved_port {
                Some(socket) => socket.local_addr()?.port(),
                None => PROXY_PORT,
            },
            reserved_port,
            env: Variables::new(),
            files: Vec::new(),
            services: Vec::new(),
            read_only: [self.settings.read_only.as_slice(), &self.settings.files].concat(),
            shims: shims.iter().enumerate().map(copy).collect(),
            hidden: &[],
            uploads: None,
            written: space.beneath().map(|_| space.root()),
            network: None,
        };
        entry.env = self.variables(&entry.home());
        // Tools look for such a file in their own HOME, not in the operator's.
        let secrets = mounts::real_paths(&self.machine.secrets);
        let is_passed =
            |file: &&PathBuf| file.canonicalize().is_ok_and(|real| real.is_file() && !secrets.contains(&real));
        for file in self.settings.files.iter().filter(is_passed) {
            if let Some(place) = std::env::home_dir().and_then(|home| file.strip_prefix(home).ok()) {
                entry.files.push((entry.home().join(place), std::fs::read(file)?));
            }
        }
        Ok(entry)
    }

    /// Where the files that people attached are laid out.
    pub fn uploads_outside(&self) -> PathBuf {
        self.scratch.join("uploads")
    }

    pub fn uploads_inside(&self) -> PathBuf {
        if self.has_fixed_path() { UPLOADS.into() } else { self.uploads_outside() }
    }
}

/// A free port that nobody else is given while this socket lives. It does not listen, so the bridge still can.
fn reserve_port() -> std::io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    Ok(socket)
}

impl Entry<'_> {
    fn inside(&self, fixed: &str, outside: &Path) -> PathBuf {
        if self.sandbox.has_fixed_path() { fixed.into() } else { outside.into() }
    }

    pub fn repo(&self) -> PathBuf {
        self.inside(ROOT, &self.space.root()).join("repo")
    }

    pub fn home(&self) -> PathBuf {
        self.inside(ROOT, &self.space.root()).join("home")
    }

    /// This program, as the commands see it.
    pub fn own_program(&self) -> PathBuf {
        self.inside(INIT, &self.sandbox.machine.init)
    }

    pub fn proxy_url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn env(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        self.env.extend(variables);
        self
    }

    /// Paths are relative to HOME.
    pub fn files(mut self, files: Vec<(PathBuf, String)>) -> Self {
        let home = self.home();
        self.files.extend(files.into_iter().map(|(path, text)| (home.join(path), text.into())));
        self
    }

    /// With the variables that only a gate's commands get.
    pub fn like_gate(self) -> Self {
        let added = environment::naming_tests(&self.env);
        self.env(added)
    }

    pub fn services(self, services: &[Service]) -> Self {
        Self { services: services.iter().map(spelled_out).collect(), ..self }
    }

    pub fn read_only(mut self, paths: Vec<PathBuf>) -> Self {
        self.read_only.extend(paths);
        self
    }

    /// For agents only. A test that read them would pass here and nowhere else.
    pub fn uploads(self, dir: Option<PathBuf>) -> Self {
        Self { uploads: dir, ..self }
    }

    /// For our own script, in place of this space's own upper part.
    pub fn written_in(self, copy: &Space) -> Self {
        Self { written: Some(copy.root()), ..self }
    }

    /// Names at the top of the work tree that appear empty.
    pub fn hide(self, names: &'static [&'static str]) -> Self {
        Self { hidden: names, ..self }
    }

    pub fn network(self, egress: Egress, model: Option<ModelAccess>) -> Self {
        let url = self.proxy_url();
        let for_java = environment::proxied_java(self.port);
        Self { network: Some((egress, model)), ..self }
            .env(environment::proxied(&url))
            .java_options(&for_java)
            .trusting_proxy()
    }

    /// Every JVM prints them as it starts, so only a project that needs one gets them.
    fn java_options(mut self, options: &str) -> Self {
        if self.sandbox.additions.needs("java") {
            let all = self.env.entry("JAVA_TOOL_OPTIONS".into()).or_default();
            *all = format!("{all} {options}").trim_start().into();
        }
        self
    }

    pub fn attach(self, argv: Vec<String>, streams: Streams) -> Result<Process> {
        self.start(Work::Attached(argv), streams)
    }

    pub async fn script(self, commands: Vec<Command>, on_failure: OnFailure) -> Result<(Vec<Run>, Traffic)> {
        let (runs, ended) = self.run(commands, on_failure).await?;
        Ok((runs, ended.traffic))
    }

    /// Runs a script of ours. It reads `inputs` from the directory `$IO`, and leaves its results there.
    pub async fn own_script(mut self, script: &str, inputs: &[(&str, &[u8])]) -> Result<TempDir> {
        for (name, content) in inputs {
            let file = self.control.path().join(name);
            file.parent().map(std::fs::create_dir_all).transpose()?;
            std::fs::write(file, content)?;
        }
        let places = [
            ("IO", self.inside(CONTROL, self.control.path())),
            ("OBJECTS", self.inside(OBJECTS, &self.sandbox.objects)),
            ("WRITTEN", self.written.as_ref().map(|dir| self.inside(WRITTEN, dir)).unwrap_or_default()),
        ];
        self.env = environment::trusted();
        self.env.extend(places.map(|(name, path)| (name.into(), path.to_string_lossy().into())));
        // Paths are bytes, and no program has to load a locale.
        self.env.insert("LC_ALL".into(), "C".into());
        // Links in HOME could steer these into `$IO`.
        self.files.clear();
        self.shims.clear();
        self.is_own_script = true;
        let command = Command {
            phase: Phase::Setup,
            run: script.into(),
            dir: None,
            timeout: OWN_SCRIPT_TIMEOUT,
            reports: Vec::new(),
        };
        let (runs, ended) = self.run(vec![command], OnFailure::Stop).await?;
        if let Some(run) = runs.iter().find(|run| !run.passed()) {
            bail!("a script of ours {}: {}", run.exit, run.output.trim());
        }
        Ok(ended.control)
    }

    /// The runs end with a failure, or else there is one for every command.
    async fn run(self, commands: Vec<Command>, on_failure: OnFailure) -> Result<(Vec<Run>, Ended)> {
        let expected = commands.len();
        let slack = self.services.iter().map(|_| SERVICE_START).sum::<Duration>() + Duration::from_secs(30);
        let deadline = commands.iter().map(|command| command.timeout).sum::<Duration>() + slack;
        let work = Work::Script { commands, keep_going: on_failure == OnFailure::KeepGoing };
        let mut process = self.start(work, Streams::Piped)?;
        let (_, mut stdout) = process.pipes().context("the sandbox has no output")?;
        let mut printed = String::new();
        let finished = async { stdout.read_to_string(&mut printed).await.and(process.wait().await) };
        let status = tokio::time::timeout(deadline, finished).await.context("the sandbox stopped answering")??;
        let ended = process.end().await;
        let runs: Vec<Run> = printed.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        if !status.success() || (runs.len() != expected && runs.iter().all(Run::passed)) {
            bail!("the sandbox failed ({status}): {}", ended.stderr.trim());
        }
        Ok((runs, ended))
    }

    fn start(mut self, work: Work, streams: Streams) -> Result<Process> {
        let Sandbox { machine, settings, .. } = self.sandbox;
        self.space.ensure_intact()?;
        let trust_stores = self.write_trust_stores()?;
        let mut command = match &machine.bubblewrap {
            Some(bubblewrap) => {
                let mut command = tokio::process::Command::new(&bubblewrap.program);
                command.args(self.isolation(bubblewrap, &trust_stores)?).arg(INIT);
                command
            }
            None => tokio::process::Command::new(&machine.init),
        };
        command.arg(inside::COMMAND).arg(self.inside(CONTROL, self.control.path()));
        command.env_clear().kill_on_drop(true);
        if streams == Streams::Piped {
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        }
        let limits = ResourceLimits {
            memory_bytes: settings.memory_mb.saturating_mul(MB),
            disk_bytes: settings.disk_mb.saturating_mul(MB),
            processes: settings.processes,
        };
        let job = SandboxJob {
            repo: self.repo(),
            env: self.env,
            files: self.files,
            shims: self.shims,
            bridge: self.network.is_some().then_some(self.port),
            services: self.services,
            limits: machine.bubblewrap.is_some().then_some(limits),
            work,
        };
        std::fs::write(self.control.path().join(JOB_FILE), serde_json::to_vec(&job)?)?;
        let listen = || UnixListener::bind(SocketPath::within(self.control.path())?.path());
        let proxy = match self.network.take() {
            Some((egress, model)) => Some(Proxy::start(listen()?, machine.network.clone(), egress, model)),
            None => None,
        };
        Ok(Process::new(command.spawn().context("cannot start the sandbox")?, proxy, self.control, self.reserved_port))
    }
}
