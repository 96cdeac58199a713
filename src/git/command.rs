//! One run of git.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::AccessToken;

const DEADLINE: Duration = Duration::from_secs(30 * 60);

/// A service that is started from a git hook inherits these, and they would send git elsewhere.
const REDIRECTS: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"];

const SETTINGS: [&str; 8] = [
    "core.quotePath=false",
    "core.hooksPath=/dev/null",
    "core.fsync=committed,reference",
    "credential.helper=",
    "gc.auto=0",
    "maintenance.auto=false",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
];

/// How git says that the server does not know the token, or shows it nothing. It asks for a name after a 401.
const TOKEN_REFUSALS: [&str; 6] =
    ["' not found", "Authentication failed", "could not read Username", "error: 401", "error: 403", "error: 404"];

#[derive(Debug, thiserror::Error)]
#[error("git {verb} failed: {output}")]
pub struct GitError {
    verb: String,
    pub output: String,
    /// `None` where git did not start, or did not end by itself.
    pub(super) code: Option<i32>,
}

pub struct Remote {
    pub url: String,
    pub token: Option<AccessToken>,
}

impl Remote {
    pub(super) fn is_folder(&self) -> bool {
        self.url.starts_with('/')
    }
}

pub(super) struct Git {
    command: Command,
    verb: String,
    input: Vec<u8>,
    allows_no: bool,
    token: Option<AccessToken>,
}

impl Git {
    /// In a person's checkout, with their configuration.
    pub fn in_checkout(dir: &Path, args: &[&str]) -> Self {
        let mut command = Command::new("git");
        for name in REDIRECTS {
            command.env_remove(name);
        }
        command.env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C").stdin(Stdio::piped()).arg("-C").arg(dir);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args);
        let verb = args.first().copied().unwrap_or_default().into();
        Self { command, verb, input: Vec::new(), allows_no: false, token: None }
    }

    /// In a mirror, where nobody's configuration may change what is committed or where it is pushed.
    pub fn in_mirror(dir: &Path, args: &[&str]) -> Self {
        Self::in_checkout(dir, args)
            .env("GIT_DIR", dir)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// The token goes by the environment, where other accounts cannot read it as they can an argument.
    pub fn signed_in(mut self, remote: &Remote) -> Self {
        let Some(token) = &remote.token else {
            // A local checkout may belong to another account, which its user has told git to trust.
            self.command.env_remove("GIT_CONFIG_GLOBAL").env_remove("GIT_CONFIG_NOSYSTEM");
            return self;
        };
        let basic = BASE64_STANDARD.encode(format!("x-access-token:{}", token.secret.expose_secret()));
        self.token = Some(token.clone());
        self.env("GIT_CONFIG_COUNT", "1")
            .env("GIT_CONFIG_KEY_0", "http.extraHeader")
            .env("GIT_CONFIG_VALUE_0", format!("Authorization: Basic {basic}"))
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// For commands whose exit code 1 is an answer.
    pub fn allowing_no(self) -> Self {
        Self { allows_no: true, ..self }
    }

    pub fn input_file(mut self, file: &Path) -> std::io::Result<Self> {
        self.command.stdin(std::fs::File::open(file)?);
        Ok(self)
    }

    /// At most `limit` bytes of the output, and whether there was more.
    pub async fn head(mut self, limit: u64) -> std::io::Result<(Vec<u8>, bool)> {
        let mut child = self.command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
        let mut output = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(limit).read_to_end(&mut output).await?;
        }
        let cut = output.len() as u64 == limit;
        if !cut && !child.wait().await?.success() {
            return Err(std::io::Error::other(format!("git {} failed", self.verb)));
        }
        Ok((output, cut))
    }

    pub async fn bytes(self) -> Result<Vec<u8>, GitError> {
        let Self { mut command, verb, input, allows_no, token } = self;
        // Its own process group keeps a terminal's Ctrl-C from cutting git off half way.
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).process_group(0);
        let mut run = || output_of(command.spawn(), &verb, &input, allows_no);
        match token {
            Some(token) => token.patiently(run, |error: &GitError| error.says(&TOKEN_REFUSALS)).await,
            None => run().await,
        }
    }

    pub async fn text(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes().await?).trim_end_matches('\n').into())
    }
}

impl GitError {
    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.output.contains(phrase))
    }

    pub(super) fn in_sandbox(output: String) -> Self {
        Self { verb: "in the sandbox".into(), output, code: None }
    }

    pub(super) fn lost(id: &str) -> Self {
        Self { verb: "cat-file".into(), output: format!("the mirror lacks the object {id}"), code: None }
    }
}

async fn output_of(
    started: std::io::Result<Child>,
    verb: &str,
    input: &[u8],
    allows_no: bool,
) -> Result<Vec<u8>, GitError> {
    let failed = |output: String| GitError { verb: verb.into(), output, code: None };
    let mut child = started.map_err(|error| failed(format!("cannot start git: {error}")))?;
    let stdin = child.stdin.take();
    let feed = async { stdin?.write_all(input).await.ok() };
    let ending = Box::pin(async { tokio::join!(feed, child.wait_with_output()) });
    let (_, output) = tokio::time::timeout(DEADLINE, ending).await.map_err(|_| failed("it ran out of time".into()))?;
    let output = output.map_err(|error| failed(error.to_string()))?;
    if output.status.success() || (allows_no && output.status.code() == Some(1) && output.stderr.is_empty()) {
        Ok(output.stdout)
    } else {
        Err(GitError { code: output.status.code(), ..failed(String::from_utf8_lossy(&output.stderr).trim().into()) })
    }
}

/// The fields of output that `-z` asked for.
pub(super) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}
