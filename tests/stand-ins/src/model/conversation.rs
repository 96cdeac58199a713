//! A request, reduced to what both dialects have in common.

use serde_json::Value;

const ROLE_LINE: &str = "# Role: ";

#[derive(Debug, Default)]
pub struct Conversation {
    /// The agent's name for its session, when it gives one.
    pub session: Option<String>,
    pub system: String,
    pub tools: Vec<String>,
    /// Whether the final message must be JSON and nothing else.
    pub wants_json: bool,
    /// Every prompt that starts with a role line, oldest first.
    pub prompts: Vec<String>,
    /// The model's replies since the latest prompt.
    pub replies: usize,
    pub tool_results: Vec<String>,
}

impl Conversation {
    /// Agents put text of their own beside ours, in other blocks or above it in the same one.
    pub fn user_said(&mut self, text: &str) {
        let start = if text.starts_with(ROLE_LINE) { Some(0) } else { text.find("\n# Role: ").map(|at| at + 1) };
        if let Some(start) = start {
            self.prompts.push(text[start..].to_owned());
            self.replies = 0;
            self.tool_results.clear();
        }
    }

    pub fn prompt(&self) -> &str {
        self.prompts.last().map_or("", String::as_str)
    }

    pub fn role(&self) -> Option<&str> {
        Some(self.prompt().lines().next()?.strip_prefix(ROLE_LINE)?.trim())
    }

    pub fn offers(&self, tool: &str) -> bool {
        self.tools.iter().any(|name| name == tool)
    }

    pub fn asks_for_a_title(&self) -> bool {
        self.tools.is_empty() && self.system.contains("title generator")
    }
}

/// The items of an array; anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The texts of content that is either a string or a list of blocks.
pub fn texts(content: &Value) -> Vec<&str> {
    content.as_str().into_iter().chain(items(content).iter().filter_map(|block| block["text"].as_str())).collect()
}
