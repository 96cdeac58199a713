//! What was typed into a retry's form, carried through a login or a refusal so that it need not be typed again.

use agent_build_core::BuildId;

/// Sent, and not acted on.
pub struct Unsent {
    pub build: BuildId,
    pub guidance: String,
}

impl Unsent {
    /// From a request to `path` with the body `form`, if that is an action on a build.
    pub fn of(path: &str, form: &[u8]) -> Option<Self> {
        let guidance = url::form_urlencoded::parse(form).find(|(name, _)| name == "guidance");
        Some(Self { build: build_at(path)?, guidance: guidance.map(|(_, text)| text.into()).unwrap_or_default() })
    }
}

pub fn build_at(path: &str) -> Option<BuildId> {
    path.strip_prefix("/builds/")?.split('/').next()?.parse().ok().map(BuildId)
}
