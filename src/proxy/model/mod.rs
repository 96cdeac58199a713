//! Model calls. The sandbox holds only a token for its turn; the real key is added here, and every call is metered.

mod endpoint;
mod exchange;
mod failure;
mod gateway;
mod headers;
mod meter;
mod probe;
mod redact;
mod sse;
mod vet;

use std::fmt;

pub(super) use gateway::{Gateway, answer};
pub use headers::ExtraHeaders;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{mpsc, oneshot, watch};
use url::Url;

use super::Usage;

/// The limit on a request's body, and on as much of an answer as is kept at once to meter it.
const MAX_BODY_BYTES: usize = 32 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    OpenAi,
}

impl Provider {
    /// The environment variable that holds its key.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::OpenAi => "OPENAI_API_KEY",
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Anthropic => "Anthropic",
            Self::OpenAi => "OpenAI",
        })
    }
}

#[derive(Clone, Debug)]
pub enum Credential {
    /// Sent as the provider's own SDK sends a key.
    ApiKey(SecretString),
    Bearer(SecretString),
    /// One of the operator's extra headers carries it.
    InHeaders,
}

impl Credential {
    fn secret(&self) -> Option<&str> {
        match self {
            Self::ApiKey(secret) | Self::Bearer(secret) => Some(secret.expose_secret().trim()),
            Self::InHeaders => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Upstream {
    pub provider: Provider,
    /// With or without a final `/v1`.
    pub base_url: Url,
    pub credential: Credential,
    pub headers: ExtraHeaders,
    /// Whether it knows `anthropic/claude-opus-5-6` only as `claude-opus-5-6`. A gateway may route by that prefix.
    pub wants_bare_names: bool,
}

impl Upstream {
    fn secrets(&self) -> impl Iterator<Item = &str> {
        self.credential.secret().into_iter().chain(self.headers.secrets.iter().map(ExposeSecret::expose_secret))
    }
}

pub struct ModelAccess {
    /// What the agent must present as its key.
    pub token: String,
    pub upstreams: Vec<Upstream>,
    pub meter: mpsc::Sender<Metering>,
}

#[derive(Debug)]
pub enum Metering {
    /// Asked before each call. No answer means no.
    MaySpend(Question),
    /// A call has ended, and its tab is final. Sent before the client sees the end of the answer, so it precedes
    /// that client's next `MaySpend`.
    Spent(Call),
}

#[derive(Debug)]
pub struct Question {
    /// What the call has used so far: an estimate at first, and `None` if it turns out to cost nothing.
    pub tab: watch::Receiver<Option<Call>>,
    /// Whether every model costs money where the call goes.
    pub is_on_paid_host: bool,
    answer: oneshot::Sender<Decision>,
}

#[derive(Debug)]
enum Decision {
    Allowed,
    OutOfBudget,
    Unpriced,
}

impl Question {
    /// Fails when the client has gone, in which case the call is not made.
    pub fn send(self, may_spend: bool) -> Result<(), bool> {
        self.answer.send(if may_spend { Decision::Allowed } else { Decision::OutOfBudget }).map_err(|_| may_spend)
    }

    pub fn refuse_as_unpriced(self) {
        self.answer.send(Decision::Unpriced).ok();
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// As the provider named it, else as it was asked for.
    pub model: String,
    pub usage: Usage,
    /// The cache writes that went to the one-hour cache, which costs more.
    pub hour_writes: u64,
    /// Some of the usage was not reported, and comes from counting bytes.
    pub estimated: bool,
}

/// Model names reach the ledger and reports, so they are kept short and plain.
fn is_model_name(name: &str) -> bool {
    (1..=200).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/@+[]".contains(&byte))
}
