//! How to start each kind of agent program and talk to it. The sandbox starts the process.

mod acp;
mod claude;
mod codex;
mod command;
mod environment;
mod lines;
mod notices;
pub mod prompt;
pub mod reports;
mod text;

use std::path::PathBuf;
use std::time::Duration;

use agent_build_core::Role;
use async_trait::async_trait;
use serde_json::Value;
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::Sender;

pub use self::notices::NOTICES_WAITING;
use self::prompt::Prompt;
use crate::config::AgentKind;

/// One turn, as every kind of agent is asked for it.
#[derive(Debug, Clone)]
pub struct AgentRequest {
    pub role: Role,
    pub round: u8,
    pub prompt: Prompt,
    /// The JSON Schema of the report.
    pub schema: Value,
    /// The session to carry on, as the agent named it before.
    pub session: Option<String>,
    pub model: Option<String>,
    /// Such as `high`. With none, the program's own holds.
    pub effort: Option<&'static str>,
    /// The proxy, such as `http://127.0.0.1:41999`. It serves `/anthropic/v1/...` and `/openai/v1/...`.
    pub proxy_url: String,
    /// Stands for the model key, for this turn only.
    pub token: String,
    /// How long one of the agent's shell commands may take.
    pub shell_timeout: Duration,
    /// The work tree and HOME, as the agent sees them.
    pub work_dir: PathBuf,
    pub home: PathBuf,
}

/// What to add to the operator's program, and to the sandbox, to start a turn.
#[derive(Debug, Default)]
pub struct Launch {
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Written afresh before every turn; paths are relative to HOME.
    pub files: Vec<(PathBuf, String)>,
}

pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
}

/// What an agent lets us know while it works.
#[derive(Debug, Clone, PartialEq)]
pub enum Notice {
    /// The session that is now open. Sent early, so that a turn that is cut off can resume.
    Session(String),
    /// One line for a person who is watching, such as `Edit src/lib.rs`.
    Activity(String),
}

#[derive(Debug)]
pub struct Reply {
    /// The report, not yet validated, or why there is none.
    pub report: Result<Value, String>,
    /// What the agent says that the turn cost. It counts only when the proxy metered nothing.
    pub cost_usd: Option<f64>,
}

#[async_trait]
pub trait Agent: Send + Sync {
    fn launch(&self, request: &AgentRequest) -> Launch;

    /// Names at the top of the work tree that the program would load whatever it is told. The sandbox hides them.
    fn hidden(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns when the agent has said all that it will. The caller owns the deadline and the process.
    async fn converse(&self, request: &AgentRequest, pipes: Pipes, notices: Sender<Notice>) -> Reply;
}

pub fn of_kind(kind: AgentKind) -> &'static dyn Agent {
    match kind {
        AgentKind::Claude => &claude::Claude,
        AgentKind::Codex => &codex::Codex,
        AgentKind::Acp => &acp::Acp,
        AgentKind::Command => &command::Command,
    }
}
