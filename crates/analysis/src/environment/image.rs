//! The OCI image that is a sandbox's root.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files::Files;
use crate::config::ImageName;

const DEV_CONTAINERS: [&str; 2] = [".devcontainer/devcontainer.json", ".devcontainer.json"];

/// A string, or else what JSON with comments has beyond JSON.
static EXTRAS: Pattern = pattern!(r#"(?s)("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/"#);
static LAST_COMMA: Pattern = pattern!(r#"("(?:[^"\\]|\\.)*")|,\s*([}\]])"#);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub reference: String,
    pub source: String,
    /// It is from `image` in the settings. A dev container's is done without where it cannot be had.
    pub is_firm: bool,
}

pub fn find(configured: Option<&ImageName>, settings: &str, files: &Files) -> Option<Image> {
    if let Some(name) = configured {
        return Some(Image { reference: name.reference()?.into(), source: settings.into(), is_firm: true });
    }
    DEV_CONTAINERS.into_iter().find_map(|file| {
        let without_comments = EXTRAS.replace_all(files.text(file), "$1");
        let container: Value = serde_json::from_str(&LAST_COMMA.replace_all(&without_comments, "$1$2")).ok()?;
        let name = ImageName::try_from(container["image"].as_str()?.to_owned()).ok()?;
        Some(Image { reference: name.reference()?.into(), source: file.into(), is_firm: false })
    })
}
