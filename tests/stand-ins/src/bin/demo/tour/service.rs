//! `agent-build serve`, in a temporary folder, with an environment that holds no real key.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use serde_json::json;
use stand_ins::github::GitHub;
use stand_ins::model::{Cli, ModelApi, cli_path};
use tempfile::TempDir;
use tokio::process::{Child, Command};

const LOG: &str = "service.log";

pub struct Service {
    child: Child,
    dir: TempDir,
}

impl Service {
    pub fn start(program: &Path, github: &GitHub, model: &ModelApi) -> Result<Self> {
        let dir = TempDir::with_prefix("agent-build-demo-")?;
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
            "agents": {"default": {"base_url": model.url()}},
            "sandbox": {"public_network": false},
            // So that a slow machine tries every mutant too, and shows the receipt that the README quotes.
            "repositories": {super::REPO: {"mutation": {"timeout": "5m"}}},
        });
        let config = dir.path().join("config.yml");
        fs::write(&config, settings.to_string())?;
        fs::write(dir.path().join("app.pem"), github.private_key_pem())?;

        // As under deploy/up, `claude` is the pinned one because its folder leads PATH.
        let pinned = cli_path(Cli::Claude).parent().map(PathBuf::from);
        let inherited = env::var_os("PATH").unwrap_or_default();
        let mut command = Command::new(program);
        command.env_clear().env("PATH", env::join_paths(pinned.into_iter().chain(env::split_paths(&inherited)))?);
        command.envs(env::var_os("HOME").map(|home| ("HOME", home))).env("ANTHROPIC_API_KEY", model.key());
        command.arg("serve").arg("--config").arg(config).kill_on_drop(true);
        command.stdin(Stdio::null()).stderr(File::create(dir.path().join(LOG))?);
        // Ctrl-C is for the demo, which then stops the service and cleans up.
        let child = command.process_group(0).spawn().with_context(|| format!("cannot start {}", program.display()))?;
        Ok(Self { child, dir })
    }

    fn log(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(self.dir.path().join(LOG))?).into())
    }

    /// `None` until it listens.
    pub fn url(&self) -> Result<Option<String>> {
        let log = self.log()?;
        Ok(log.split_once("listening on ").and_then(|(_, rest)| rest.split_once('\n')).map(|(url, _)| url.into()))
    }

    pub fn check_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => bail!("the service ended with {status}"),
            None => Ok(()),
        }
    }

    /// Removes its files, and returns its log.
    pub async fn stop(mut self) -> Result<String> {
        self.child.kill().await?;
        let log = self.log()?;
        // An overlay leaves folders that not even their owner may enter.
        Command::new("chmod").args(["-Rf", "u+rwX"]).arg(self.dir.path()).status().await?;
        self.dir.close().context("cannot remove the demo's files")?;
        Ok(log)
    }
}
