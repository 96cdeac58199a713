//! Everything around the binary: a repository, GitHub, the model API and a scripted agent.

mod admission;
mod checkout;
mod github;
mod puppet;
mod service;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};
use stand_ins::github::{GitHub, Role};
use stand_ins::model::{Cli, ModelApi, cli_path};
use tempfile::TempDir;
use tokio::net::TcpSocket;
use tokio::process::Command;

use self::admission::Admission;
pub use self::checkout::Ran;
pub use self::github::only;
pub use self::puppet::*;
pub use self::service::Service;

pub const REPO: &str = "acme/shop";
pub const TITLE: &str = "Greet people by name";
pub const SPEC: &str = "Customers like to hear their name.\n\n## Acceptance criteria\n\n\
                        - [ ] `greet.sh Ada` prints `Hello, Ada`\n- [ ] With no name it prints `Hello`\n";

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// The binary gets these of the test's environment, and nothing else: no real key can reach it.
const INHERITED: [&str; 8] = [
    "PATH",
    "HOME",
    "RUSTUP_HOME",
    "PYENV_ROOT",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "CARGO_HTTP_CAINFO",
];

pub struct World {
    service: Mutex<Option<Service>>,
    /// The port of a stopped service, to which webhooks still go.
    last_port: Mutex<Option<TcpSocket>>,
    pub github: GitHub,
    pub model: ModelApi,
    pub agents: Puppet,
    settings: Mutex<Value>,
    env: Mutex<Vec<(String, String)>>,
    dir: TempDir,
    _admission: Admission,
}

impl World {
    /// The `shop` repository, with agents that succeed in one round.
    pub async fn new() -> Self {
        Self::with_repository("shop").await
    }

    /// `name` is a folder of fixtures/repositories. It becomes a local checkout, and [`REPO`] once `serve` starts.
    pub async fn with_repository(name: &str) -> Self {
        let _admission = Admission::wait().await;
        let (github, model, agents) = (GitHub::start().await, ModelApi::start().await, Puppet::start().await);
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("app.pem"), github.private_key_pem()).unwrap();
        let settings = json!({
            "listen": "127.0.0.1:0",
            "data_dir": "data",
            "github": {
                "app_id": github.app_id(),
                "private_key_file": "app.pem",
                "webhook_secret": github.webhook_secret(),
                "api_url": github.api_url(),
                "git_url": github.git_url(),
            },
            "agents": {"default": agents.settings()},
            "sandbox": {"allow_hosts": [agents.address()]},
        });
        let env = [
            ("ANTHROPIC_API_KEY", model.key()),
            ("ANTHROPIC_BASE_URL", model.url()),
            ("OPENAI_API_KEY", model.key()),
            ("OPENAI_BASE_URL", model.url()),
        ];
        let env = Mutex::new(env.map(|(name, value)| (name.to_owned(), value.to_owned())).into());
        let world = Self {
            service: Mutex::default(),
            last_port: Mutex::default(),
            github,
            model,
            agents,
            settings: Mutex::new(settings),
            env,
            dir,
            _admission,
        };
        world.make_checkout(&fixture(&format!("repositories/{name}")));
        world
    }

    /// Sets one of the operator's settings, such as `budget.build_usd`, for every later start of the binary.
    pub fn set(&self, key: &str, value: Value) -> &Self {
        let mut settings = self.settings.lock().unwrap();
        *key.split('.').fold(&mut *settings, |slot, part| &mut slot[part]) = value;
        self
    }

    /// Adds to a list among the settings, such as `sandbox.allow_hosts`.
    pub fn add(&self, key: &str, item: Value) -> &Self {
        let mut settings = self.settings.lock().unwrap();
        let list = key.split('.').fold(&mut *settings, |slot, part| &mut slot[part]);
        *list = list.as_array().into_iter().flatten().cloned().chain([item]).collect();
        self
    }

    pub fn set_env(&self, name: &str, value: &str) -> &Self {
        self.env.lock().unwrap().push((name.into(), value.into()));
        self
    }

    /// A real CLI plays `role` (or `default`), against the scripted model API.
    pub fn cast(&self, role: &str, cli: Cli) -> &Self {
        let program = cli_path(cli);
        let settings = match cli {
            Cli::Claude => json!({"kind": "claude", "program": program}),
            Cli::Codex => json!({"kind": "codex", "program": program}),
            Cli::Opencode => {
                json!({"kind": "acp", "command": [program, "acp"], "model": "anthropic/claude-sonnet-4-5"})
            }
        };
        self.set(&format!("agents.{role}"), settings)
    }

    /// A path in this world's own temporary folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// The service's SQLite file.
    pub async fn database(&self) -> SqliteConnection {
        SqliteConnection::connect(&format!("sqlite:{}", self.path("data/agent-build.db").display())).await.unwrap()
    }

    /// Waits until `select` finds a number there.
    pub async fn stored(&self, select: &'static str) -> i64 {
        let (mut database, started) = (self.database().await, Instant::now());
        loop {
            if let Some(found) = sqlx::query_scalar(select).fetch_optional(&mut database).await.unwrap() {
                return found;
            }
            assert!(started.elapsed() < PATIENCE, "gave up waiting for {select}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// The binary, with this world's settings and environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let config = self.path("config.yml");
        let draft = tempfile::NamedTempFile::new_in(self.dir.path()).unwrap();
        serde_json::to_writer_pretty(&draft, &*self.settings.lock().unwrap()).unwrap();
        draft.persist(&config).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_agent-build"));
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        // Each start of Node would read them all, and the proxy has them from the other variable.
        if std::env::var_os("NODE_EXTRA_CA_CERTS") == std::env::var_os("SSL_CERT_FILE") {
            command.env_remove("NODE_EXTRA_CA_CERTS");
        }
        command.envs(self.env.lock().unwrap().clone()).current_dir(self.dir.path()).kill_on_drop(true);
        command.arg("--config").arg(config).args(args).stdin(std::process::Stdio::null());
        command
    }

    /// Puts the checkout's HEAD on GitHub, where `maintainer` may write.
    pub fn publish(&self) {
        let files = self.path("published");
        if !files.exists() {
            self.git(&["checkout-index", "--all", &format!("--prefix={}/", files.display())]);
            self.github.create_repo_from_dir(REPO, "main", files);
            self.github.set_permission(REPO, "maintainer", Role::Write);
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let service = self.service.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner).take();
        if std::thread::panicking() {
            eprintln!("--- the service's log ---\n{}", service.map(|service| service.log()).unwrap_or_default());
        } else {
            assert_eq!(self.model.violations(), Vec::<String>::new());
        }
    }
}

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(path)
}

/// Polls until `look` finds something.
pub async fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Posted text without what differs from run to run, for snapshots.
pub fn steady(text: &str) -> String {
    let varying = [
        (r"agent-build:receipt \S+", "agent-build:receipt RECEIPT"),
        (r"\b[0-9a-f]{32}\b", "KEY"),
        (r"`[0-9a-f]{12}`", "`TREE`"),
        (r"\b\d+(\.\d)? (s|min)\b", "TIME"),
        (r"\b\d+(\.\d+)? [kM]?B to\b", "SIZE to"),
        (r"`(make|node|python) [\d.]+`", "`$1 VERSION`"),
        (r"127\.0\.0\.\d+:\d+", "HOST"),
        (r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "WHEN"),
    ];
    let replace = |text: String, (pattern, word): (&str, &str)| {
        regex::Regex::new(pattern).unwrap().replace_all(&text, word).into()
    };
    varying.into_iter().fold(text.into(), replace)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{text}");
}
