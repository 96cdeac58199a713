//! What several kinds of agent are started with.

use std::path::Path;

use uuid::Uuid;

use super::AgentRequest;

/// Below HOME. opencode puts its path into the system prompt, so it must be the same in every turn.
pub const INSTRUCTIONS_FILE: &str = ".agent-build/instructions.md";

pub fn variables<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
}

pub fn anthropic_url(request: &AgentRequest) -> String {
    format!("{}/anthropic", request.proxy_url)
}

pub fn openai_url(request: &AgentRequest) -> String {
    format!("{}/openai/v1", request.proxy_url)
}

/// The variables by which both providers' SDKs find the proxy.
pub fn providers(request: &AgentRequest) -> Vec<(String, String)> {
    variables([
        ("ANTHROPIC_BASE_URL", &anthropic_url(request)),
        ("ANTHROPIC_API_KEY", &request.token),
        ("OPENAI_BASE_URL", &openai_url(request)),
        ("OPENAI_API_KEY", &request.token),
    ])
}

/// The session to resume, for a program whose ids are UUIDs. Anything else could pass for a flag or start a
/// session of that name, so it becomes an id that no session has.
pub fn session_uuid(request: &AgentRequest) -> Option<Uuid> {
    request.session.as_deref().map(|id| Uuid::try_parse(id).unwrap_or(Uuid::nil()))
}

pub fn in_home(request: &AgentRequest, path: impl AsRef<Path>) -> String {
    request.home.join(path).to_string_lossy().into_owned()
}
