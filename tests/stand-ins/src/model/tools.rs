//! Turns a move into a call of whichever tool the agent has for it.

use serde_json::{Value, json};

use super::conversation::Conversation;

#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    Text(String),
    Call {
        tool: &'static str,
        input: Value,
    },
    /// A tool whose input is free text, not JSON.
    CustomCall {
        tool: &'static str,
        input: String,
    },
}

pub fn shell(asked: &Conversation, command: &str) -> Option<Output> {
    let (tool, input) = if asked.offers("Bash") {
        ("Bash", json!({"command": command}))
    } else if asked.offers("bash") {
        ("bash", json!({"command": command, "description": "Run a command"}))
    } else if is_codex(asked) {
        ("exec_command", json!({"cmd": command, "yield_time_ms": 30_000}))
    } else {
        return None;
    };
    Some(Output::Call { tool, input })
}

pub fn write(asked: &Conversation, path: &str, content: &str) -> Option<Output> {
    let added: String = content.split_terminator('\n').flat_map(|line| ["+", line, "\n"]).collect();
    let patch = format!("*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch");
    if asked.offers("Write") {
        Some(Output::Call { tool: "Write", input: json!({"file_path": path, "content": content}) })
    } else if asked.offers("write") {
        Some(Output::Call { tool: "write", input: json!({"filePath": path, "content": content}) })
    } else if asked.offers("exec_command") && !asked.offers("apply_patch") {
        // For a model that it does not know, Codex takes patches through the shell tool.
        shell(asked, &format!("apply_patch <<'END_OF_PATCH'\n{patch}\nEND_OF_PATCH"))
    } else if is_codex(asked) {
        Some(Output::CustomCall { tool: "apply_patch", input: patch })
    } else {
        asked.offers("apply_patch").then(|| Output::Call { tool: "apply_patch", input: json!({"patchText": patch}) })
    }
}

pub fn report(asked: &Conversation, report: &Value) -> Output {
    if asked.offers("StructuredOutput") {
        Output::Call { tool: "StructuredOutput", input: report.clone() }
    } else if asked.wants_json {
        Output::Text(report.to_string())
    } else {
        Output::Text(format!("Here is my report.\n\n```json\n{report:#}\n```"))
    }
}

/// With its newer models Codex lists only `exec`, yet still takes direct calls of the tools behind it.
fn is_codex(asked: &Conversation) -> bool {
    asked.offers("exec_command") || asked.offers("exec")
}
