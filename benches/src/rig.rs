//! The program under measure, with a GitHub stand-in, instant agents and an environment that holds no real key.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use stand_ins::github::{GitHub, Issue, Role};
use tempfile::TempDir;
use tokio::process::{Child, Command};

use crate::figures::millis_since;
use crate::wire::{Wire, request};

pub const SPEC: &str = "## Acceptance criteria\n\n- `greet.sh Ada` prints `Hello, Ada`\n";
/// It differs each time, or the gate's stored result would be reused.
pub const EDIT: &str = r#"printf '#!/bin/sh\necho "Hello${1:+, $1}" # %s\n' "$RANDOM$RANDOM$$" > greet.sh"#;
pub const DELIVERS: &str = r#"echo '{"report": {"status": "delivered", "summary": "Done."}}'"#;
pub const APPROVES: &str =
    r#"echo '{"report": {"verdict": "approve", "criteria": [{"id": "AC1", "met": true, "evidence": "Ran it."}]}}'"#;

const INHERITED: [&str; 6] =
    ["PATH", "HOME", "RUSTUP_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO"];
const PATIENCE: Duration = Duration::from_secs(1800);

pub struct Rig {
    pub github: GitHub,
    pub settings: Value,
    program: PathBuf,
    dir: TempDir,
}

/// A server that we have started.
pub struct Server {
    pub address: String,
    pub millis_to_ready: f64,
    child: Child,
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn agent(script: &str) -> Value {
    json!({"kind": "command", "command": ["bash", "-c", format!("cat > /dev/null; {script}")]})
}

pub fn clean_command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// Its standard output. It must succeed.
pub async fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().await?;
    let [out, error] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    ensure!(output.status.success(), "{:?} failed: {out}{error}", command.as_std().get_args());
    Ok(out)
}

pub async fn shell(dir: &Path, script: &str) -> Result<String> {
    output_of(clean_command("bash").args(["-ec", script]).current_dir(dir)).await
}

pub async fn until(pause: Duration, mut is_so: impl FnMut() -> bool) -> Result<()> {
    let start = Instant::now();
    while !is_so() {
        ensure!(start.elapsed() < PATIENCE, "gave up waiting");
        tokio::time::sleep(pause).await;
    }
    Ok(())
}

/// `field` is `VmRSS`, or `VmHWM` for the most that it has been.
pub fn mebibytes(process: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().nth(1)?;
    Some(value.parse::<f64>().ok()? / 1024.0)
}

pub fn free_address() -> Result<std::net::SocketAddr> {
    Ok(std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

impl Rig {
    pub async fn new(program: &Path) -> Result<Self> {
        let (github, dir) = (GitHub::start().await, TempDir::with_prefix("agent-build-bench-")?);
        // The figures are of our own work, and not of waiting for GitHub.
        github.set_lag(stand_ins::lag::Lag::NONE);
        fs::write(dir.path().join("app.pem"), github.private_key_pem())?;
        let settings = json!({
            "data_dir": "data",
            "allow": ["*"],
            "github": {
                "app_id": github.app_id(),
                "private_key_file": "app.pem",
                "webhook_secret": github.webhook_secret(),
                "api_url": github.api_url(),
                "git_url": github.git_url(),
            },
            "agents": {"default": agent(&format!("{EDIT}; {DELIVERS}")), "reviewer": agent(APPROVES)},
            "budget": {"launches_per_hour": 1_000_000, "build_usd": 1_000_000, "day_usd": 1_000_000},
        });
        Ok(Self { github, settings, program: program.into(), dir })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn command(&self, args: &[&str]) -> Result<Command> {
        fs::write(self.path("config.yml"), self.settings.to_string())?;
        let mut command = clean_command(&self.program);
        command.current_dir(self.dir.path()).args(["--config", "config.yml"]).args(args);
        Ok(command)
    }

    /// A checkout of these files, after `prepare` has run among them.
    pub async fn checkout(&self, files: &str, prepare: &str) -> Result<PathBuf> {
        let dir = self.path("checkout");
        output_of(Command::new("cp").arg("-rT").arg(project(files)).arg(&dir)).await?;
        let commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@localhost commit -qm Start";
        shell(&dir, &format!("{prepare}\n{commit}")).await.map(|_| dir)
    }

    pub fn add_repository(&self, name: &str, files: &Path) {
        self.github.create_repo_from_dir(name, "main", files);
        self.github.set_permission(name, "maintainer", Role::Write);
    }

    pub async fn serve(&self) -> Result<Server> {
        let (address, mut command) = (free_address()?.to_string(), self.command(&["serve"])?);
        command.env("AGENT_BUILD_LISTEN", &address).stderr(File::create(self.path("service.log"))?);
        let server = Server::start(command, address, "/readyz").await?;
        self.github.deliver_to(&format!("http://{}/webhook", server.address));
        Ok(server)
    }

    /// A `worker` with a `data_dir` of its own. It ends when it is dropped.
    pub async fn worker(&self, name: &str) -> Result<Child> {
        let (mut command, log) = (self.command(&["worker"])?, self.path(&format!("{name}.log")));
        let worker = command.env("AGENT_BUILD_DATA_DIR", self.path(name)).stderr(File::create(&log)?).spawn()?;
        let is_ready = || fs::read_to_string(&log).is_ok_and(|log| log.contains("waiting for builds"));
        until(Duration::from_millis(50), is_ready).await.map(|()| worker)
    }

    pub async fn logged(&self, words: &str, times: usize) -> Result<()> {
        let count = || fs::read_to_string(self.path("service.log")).unwrap_or_default().matches(words).count();
        until(Duration::from_millis(200), || count() >= times).await
    }

    pub fn open_issue(&self, repository: &str) -> Issue {
        self.github.user("maintainer").opens_issue(repository, "Greet people by name", SPEC).withheld().0
    }

    /// Milliseconds from the label to the pull request. It returns once the labels are off again.
    pub async fn build(&self, repository: &str) -> Result<f64> {
        let (issue, before) = (self.open_issue(repository), self.github.pull_requests(repository).len());
        let delivery = self.github.user("maintainer").labels(&issue, "agent-build").withheld();
        let (start, is_over) = (Instant::now(), || self.github.labels(&issue).is_empty());
        ensure!(delivery.send().await == Some(202), "the delivery was not taken");
        let is_opened = || self.github.pull_requests(repository).len() > before;
        until(Duration::from_millis(2), || is_opened() || is_over()).await?;
        let took = millis_since(start);
        until(Duration::from_millis(20), is_over).await?;
        ensure!(is_opened(), "no pull request: {:?}", self.github.bot_comments(&issue).pop());
        Ok(took)
    }

    /// The time of that build's first step of this stage. It must not have failed.
    pub async fn step_millis(&self, build: usize, stage: &str) -> Result<f64> {
        let log = output_of(&mut self.command(&["logs", &build.to_string(), "--json"])?).await?;
        let mut events = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let is_done = |event: &Value| event["outcome"] == "passed" || event["outcome"] == "reported";
        let end = events.find(|event| event["stage"] == stage && is_done(event));
        end.and_then(|end| end["ms"].as_f64()).with_context(|| format!("no step of {stage} ended well"))
    }

    pub async fn sqlite(&self, commands: &[&str]) -> Result<String> {
        output_of(Command::new("sqlite3").arg("-bail").arg(self.path("data/agent-build.db")).args(commands)).await
    }
}

impl Drop for Rig {
    /// An overlay leaves folders that not even their owner may enter.
    fn drop(&mut self) {
        std::process::Command::new("chmod").args(["-Rf", "u+rwX"]).arg(self.dir.path()).status().ok();
    }
}

impl Server {
    /// It is ready when `path` gives a success.
    pub async fn start(mut command: Command, address: String, path: &str) -> Result<Self> {
        let (start, ask) = (Instant::now(), request(&format!("GET {path}"), "", ""));
        let mut child = command.spawn()?;
        while async { Wire::connect(&address).await?.exchange(ask.as_bytes(), |_| ()).await }.await.is_err() {
            if let Some(status) = child.try_wait()? {
                bail!("the server ended with {status}");
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        Ok(Self { address, millis_to_ready: millis_since(start), child })
    }

    pub fn mebibytes(&self, field: &str) -> Result<f64> {
        self.child.id().and_then(|process| mebibytes(process, field)).context("the server has ended")
    }

    /// The time on a core so far: its own, and that of the programs it has waited for.
    pub fn core_millis(&self) -> Result<[f64; 2]> {
        const MILLIS_IN_TICK: f64 = 10.0;
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id().context("the server has ended")?))?;
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        let ticks: Vec<f64> = fields.skip(11).take(4).map(str::parse).collect::<Result<_, _>>()?;
        Ok([ticks[0] + ticks[1], ticks[2] + ticks[3]].map(|ticks| ticks * MILLIS_IN_TICK))
    }

    pub async fn stop(mut self) -> Result<()> {
        let process = self.child.id().context("the server has ended")?;
        output_of(Command::new("bash").args(["-c", &format!("kill {process}")])).await?;
        Ok(self.child.wait().await.map(drop)?)
    }
}
