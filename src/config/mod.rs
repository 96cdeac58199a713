//! The operator's settings and secrets.

mod agents;
mod channel;
mod kept;
mod keys;
mod load;
mod operator;
mod overrides;
mod public_url;
mod schema;

pub use agents::{AgentKind, AgentSettings};
pub use kept::{KeptApp, SecretsDir};
pub use load::{PERSONAL_TOKENS, Secrets, file, load};
pub use operator::{GitHubSettings, LogFormat, Policy, SandboxKind, SandboxSettings, Settings};
pub use public_url::PublicUrl;
pub use schema::operator_schema;
