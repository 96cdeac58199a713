//! What opencode needs in order to use the proxy and nothing else. Other ACP agents ignore it.
//!
//! No setting stops opencode from importing a work tree's plugins (in `.opencode/`, or listed in `opencode.json`),
//! or from attaching a subfolder's AGENTS.md when it reads a file there.

use std::path::PathBuf;

use serde_json::{Value, json};
use uuid::Uuid;

use crate::agent::environment::INSTRUCTIONS_FILE;
use crate::agent::{AgentRequest, Launch, environment};

const SWITCHES: [&str; 8] = [
    "OPENCODE_DISABLE_AUTOUPDATE",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_DEFAULT_PLUGINS",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_DISABLE_LSP_DOWNLOAD",
    "OPENCODE_DISABLE_MODELS_FETCH",
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_PURE",
];

/// The client, among those built into opencode, for any other provider's models.
const CHAT_COMPLETIONS: &str = "@ai-sdk/openai-compatible";

/// Whether the agent that gives this name has the instructions from its settings.
pub fn is_named(name: &str) -> bool {
    name.eq_ignore_ascii_case("opencode")
}

pub fn launch(request: &AgentRequest) -> Launch {
    // opencode loads whole folders of settings and code, so each turn gets one that no earlier turn could name.
    let folder = PathBuf::from(format!(".agent-build/config-{}", Uuid::new_v4().simple()));
    let path = environment::in_home(request, &folder);
    let mut env = environment::variables([
        ("XDG_CONFIG_HOME", &path),
        // The only way to keep it from loading `~/.opencode`.
        ("OPENCODE_TEST_HOME", &path),
        // Stored logins can name settings to fetch.
        ("OPENCODE_AUTH_CONTENT", "{}"),
        ("OPENCODE_CONFIG_CONTENT", &config(request).to_string()),
        ("OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS", &request.shell_timeout.as_millis().to_string()),
    ]);
    env.extend(environment::variables(SWITCHES.map(|name| (name, "1"))));

    // Unless its plugin package looks installed, opencode downloads it at every start.
    let lock = json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}});
    let files = vec![
        (folder.join("opencode/package-lock.json"), lock.to_string()),
        (folder.join("opencode/node_modules/.keep"), String::new()),
        (INSTRUCTIONS_FILE.into(), request.prompt.instructions.clone()),
    ];
    Launch { args: Vec::new(), env, files }
}

fn config(request: &AgentRequest) -> Value {
    let model = request.model.as_deref().map(provider_and_name);
    let provider = model.map_or("anthropic", |(provider, _)| provider);
    let options = |url: String| json!({"options": {"baseURL": url, "apiKey": "{env:ANTHROPIC_API_KEY}"}});
    let mut config = json!({
        "enabled_providers": [provider],
        "provider": {
            "anthropic": options(environment::anthropic_url(request) + "/v1"),
            "openai": options(environment::openai_url(request)),
        },
        "permission": {
            "*": "allow",
            "question": "deny", "skill": "deny", "task": "deny", "webfetch": "deny", "websearch": "deny",
        },
        "agent": {"title": {"disable": true}},
        "instructions": [environment::in_home(request, INSTRUCTIONS_FILE)],
        "autoupdate": false,
        "formatter": false,
        "lsp": false,
        "share": "disabled",
        "snapshot": false,
    });
    if let Some((provider, name)) = model {
        config["model"] = json!(format!("{provider}/{name}"));
        // For a model that is not on its own list, opencode offers no choice of effort, and takes it from here.
        let mut entry = match (request.effort, provider) {
            (None, _) => json!({}),
            (Some(effort), "anthropic") => json!({"options": {"effort": effort}}),
            (Some(effort), "openai") => json!({"options": {"reasoningEffort": effort, "forceReasoning": true}}),
            (Some(effort), _) => json!({"options": {"reasoningEffort": effort}}),
        };
        if !matches!(provider, "anthropic" | "openai") {
            config["provider"][provider] = options(environment::openai_url(request));
            entry["provider"] = json!({"npm": CHAT_COMPLETIONS});
        }
        // Naming it lets opencode use a model that is newer than its own list.
        config["provider"][provider]["models"] = json!({name: entry});
    }
    config
}

fn provider_and_name(model: &str) -> (&str, &str) {
    model.split_once('/').unwrap_or((if model.starts_with("claude") { "anthropic" } else { "openai" }, model))
}
