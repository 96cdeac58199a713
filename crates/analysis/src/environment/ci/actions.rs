//! The published actions that set a toolchain up, or stand for a command.

use agent_build_core::text::{Pattern, among};
use serde_json::Value;

use super::expression::Context;
use crate::environment::any_word;
use crate::environment::files::scalar;

/// Each with its tool, and its input for the version.
const SET_UPS: [(&str, &str, &str); 12] = [
    ("actions/setup-python", "python", "python-version"),
    ("actions/setup-node", "node", "node-version"),
    ("actions/setup-go", "go", "go-version"),
    ("actions/setup-java", "java", "java-version"),
    ("ruby/setup-ruby", "ruby", "ruby-version"),
    ("astral-sh/setup-uv", "python", "python-version"),
    ("pdm-project/setup-pdm", "python", "python-version"),
    ("snok/install-poetry", "poetry", "version"),
    ("dtolnay/rust-toolchain", "rust", "toolchain"),
    ("actions-rs/toolchain", "rust", "toolchain"),
    ("actions-rust-lang/setup-rust-toolchain", "rust", "toolchain"),
    ("golangci/golangci-lint-action", "golangci-lint", "version"),
];

static CHECKS_NOTHING: Pattern = Pattern::new(|| {
    any_word(
        "checkout|setup|install|toolchain|cache|upload|download|codecov|coveralls|coverallsapp|labels?|labeler|release\
         |publish|deploy|login|comment|script|pre-commit|prek|harden|filter|metadata|init|autobuild|alls-green",
    )
});

/// A version that a job sets up, as it is written.
pub struct SetUp {
    pub tool: &'static str,
    pub version: String,
    pub source: String,
}

/// Without its version.
pub fn name(uses: &str) -> &str {
    uses.split('@').next().unwrap_or(uses)
}

pub fn may_check(name: &str) -> bool {
    !CHECKS_NOTHING.is_match(name)
}

pub fn set_ups(step: &Value, context: &Context, source: &str) -> Vec<SetUp> {
    let uses = step["uses"].as_str().unwrap_or_default();
    let Some((_, tool, input)) = SET_UPS.iter().find(|(action, ..)| action.eq_ignore_ascii_case(name(uses))) else {
        return Vec::new();
    };
    // This one takes the version as its tag.
    let tag = uses.strip_prefix("dtolnay/rust-toolchain@").map(String::from);
    let versions = scalar(&step["with"][input]).or(tag).and_then(|text| context.fill(&text)).unwrap_or_default();
    let versions = versions.lines().map(str::trim).filter(|version| !version.is_empty() && !version.contains("${{"));
    versions.map(|version| SetUp { tool, version: version.into(), source: source.into() }).collect()
}

/// What the action runs.
pub fn command(step: &Value, context: &Context) -> Option<String> {
    let input = |name: &str, default: &str| scalar(&step["with"][name]).unwrap_or_else(|| default.into());
    let command = match name(step["uses"].as_str()?).to_lowercase().as_str() {
        "actions-rs/cargo" => format!("cargo {} {}", input("command", ""), input("args", "")),
        "actions-rs/clippy-check" => format!("cargo clippy {}", input("args", "")),
        "golangci/golangci-lint-action" => format!("golangci-lint run {}", input("args", "")),
        "psf/black" => {
            format!("pip install black && black {} {}", input("options", "--check --diff"), input("src", "."))
        }
        ruff if among(ruff, "astral-sh/ruff-action chartboost/ruff-action") => {
            format!("pip install ruff && ruff {} {}", input("args", "check"), input("src", "."))
        }
        _ => return None,
    };
    context.fill(&command.replace('\n', " "))
}
