//! What was typed into a retry's form, carried through a login or a refusal so that it need not be typed again.

use agent_build_core::BuildId;
use agent_build_core::money::Usd;

/// Sent, and not acted on.
pub struct Unsent {
    pub build: BuildId,
    pub guidance: String,
    pub budget: Option<Usd>,
}

impl Unsent {
    /// From a request to `path` with the body `form`, if that is an action on a build.
    pub fn of(path: &str, form: &[u8]) -> Option<Self> {
        let field =
            |wanted: &str| url::form_urlencoded::parse(form).find(|(name, _)| name == wanted).map(|(_, text)| text);
        Some(Self {
            build: build_at(path)?,
            guidance: field("guidance").unwrap_or_default().into(),
            budget: field("budget").and_then(|typed| Usd::try_from(typed.parse::<f64>().ok()?).ok()),
        })
    }
}

pub fn build_at(path: &str) -> Option<BuildId> {
    path.strip_prefix("/builds/")?.split('/').next()?.parse().ok().map(BuildId)
}
