//! Claude Code in print mode, with a stream of JSON events.

use std::path::Path;

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::mpsc::Sender;

use super::environment::INSTRUCTIONS_FILE;
use super::lines::Line;
use super::notices::NoticeSender;
use super::{Agent, AgentRequest, Launch, Notice, Pipes, Reply, environment, lines, text};

pub struct Claude;

const FLAGS: [&str; 9] = [
    "--print",
    "--output-format=stream-json",
    "--verbose",
    // These three shut out the settings, hooks, MCP servers and skills of the repository and of HOME.
    "--setting-sources=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--dangerously-skip-permissions",
    // Otherwise the commit and the folder come before our instructions, and no two builds share a cache.
    "--exclude-dynamic-system-prompt-sections",
    "--tools=Bash,Read,Edit,Write,Grep,Glob",
];

const SWITCHES: [&str; 10] = [
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY",
    // A command that runs out of time is ended, not left running in the background.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    // Otherwise the session is written some time after the first call, and a turn cut off before that cannot resume.
    "CLAUDE_CODE_EAGER_FLUSH",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
    // Without it, Claude Code will not skip permissions as root.
    "IS_SANDBOX",
];

/// Read whatever `--setting-sources` says, so an earlier turn could set variables through it. While it exists,
/// `.claude.json` is not read.
const STATE_FILE: &str = ".claude/.config.json";

#[async_trait]
impl Agent for Claude {
    fn launch(&self, request: &AgentRequest) -> Launch {
        let mut args = Vec::from(FLAGS.map(String::from));
        args.push(format!("--json-schema={}", without_dialect(&request.schema)));
        args.push(format!("--append-system-prompt-file={}", environment::in_home(request, INSTRUCTIONS_FILE)));
        args.extend(request.model.iter().map(|model| format!("--model={model}")));
        args.extend(request.effort.map(|effort| format!("--effort={effort}")));
        args.extend(environment::session_uuid(request).map(|id| format!("--resume={id}")));

        let timeout = request.shell_timeout.as_millis().to_string();
        let mut env = environment::variables([
            ("ANTHROPIC_BASE_URL", &environment::anthropic_url(request)),
            ("ANTHROPIC_API_KEY", &request.token),
            ("BASH_DEFAULT_TIMEOUT_MS", &timeout),
            ("BASH_MAX_TIMEOUT_MS", &timeout),
            ("CLAUDE_CODE_MAX_RETRIES", "3"),
        ]);
        env.extend(environment::variables(SWITCHES.map(|name| (name, "1"))));
        let instructions = request.prompt.instructions.clone();
        Launch { args, env, files: vec![(STATE_FILE.into(), "{}".into()), (INSTRUCTIONS_FILE.into(), instructions)] }
    }

    async fn converse(&self, request: &AgentRequest, pipes: Pipes, notices: Sender<Notice>) -> Reply {
        let notices = NoticeSender(notices);
        let mut events = Events::new(&request.work_dir, &notices);
        lines::exchange(pipes.stdin, pipes.stdout, &request.prompt.message, |line| events.read(line)).await;
        events.reply()
    }
}

/// Claude Code's validator knows only some drafts by name.
fn without_dialect(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.shift_remove("$schema");
    }
    schema
}

struct Events<'a> {
    work_dir: &'a Path,
    notices: &'a NoticeSender,
    report: Option<Result<Value, String>>,
    cost_usd: Option<f64>,
}

impl<'a> Events<'a> {
    fn new(work_dir: &'a Path, notices: &'a NoticeSender) -> Self {
        Self { work_dir, notices, report: None, cost_usd: None }
    }

    fn read(&mut self, line: Line) {
        let Some(event) = line.json() else { return };
        match (event["type"].as_str(), event["subtype"].as_str()) {
            (Some("system"), Some("init")) => self.notices.session(event["session_id"].as_str().unwrap_or_default()),
            (Some("system"), Some("api_retry")) => self.notices.activity("Retrying the model call"),
            (Some("assistant"), _) => {
                event["message"]["content"].as_array().into_iter().flatten().for_each(|block| self.show(block));
            }
            (Some("result"), _) => self.finish(&event),
            _ => {}
        }
    }

    fn show(&self, block: &Value) {
        let subject = ["command", "file_path", "pattern"].iter().find_map(|key| block["input"][key].as_str());
        if let (Some(tool), Some(subject)) = (block["name"].as_str(), subject) {
            self.notices.activity(&format!("{tool} {}", text::relative(subject, self.work_dir)));
        }
    }

    /// There can be several results. The costs add up, and a later one without a report does not undo the report.
    fn finish(&mut self, result: &Value) {
        // `total_cost_usd` would count the session's earlier turns again.
        let by_model = result["model_usage_since_last_result"].as_object().into_iter().flatten();
        for cost in by_model.filter_map(|(_, usage)| usage["costUSD"].as_f64()).filter(|cost| *cost >= 0.0) {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
        let report = report_of(result);
        if report.is_ok() || !matches!(self.report, Some(Ok(_))) {
            self.report = Some(report);
        }
    }

    fn reply(self) -> Reply {
        let report = self.report.unwrap_or_else(|| Err("Claude Code ended before it gave a result".into()));
        Reply { report, cost_usd: self.cost_usd }
    }
}

/// Only `is_error` tells failure from success: the subtype is `success` after an API error too.
fn report_of(result: &Value) -> Result<Value, String> {
    let said = result["result"].as_str().unwrap_or_default();
    if result["is_error"] == false {
        return Some(&result["structured_output"])
            .filter(|report| !report.is_null())
            .cloned()
            .ok_or_else(|| text::no_report(said));
    }
    let errors: Vec<&str> = result["errors"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    let errors = errors.join("; ");
    let subtype = result["subtype"].as_str().unwrap_or("no cause given");
    let cause = [said, &errors].into_iter().find(|cause| !cause.is_empty()).unwrap_or(subtype);
    Err(format!("Claude Code failed: {}", text::quote(cause)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::notices::collect;
    use super::*;

    fn after(output: &[Value]) -> (Reply, Vec<Notice>) {
        collect(|notices| {
            let mut events = Events::new(Path::new("/tree"), notices);
            output.iter().for_each(|event| events.read(Line::Text(event.to_string())));
            events.reply()
        })
    }

    fn success(report: Value) -> Value {
        json!({
            "type": "result", "is_error": false, "result": "Done.", "structured_output": report,
            "total_cost_usd": 9.0, "model_usage_since_last_result": {"a": {"costUSD": 0.25}, "b": {"costUSD": 0.5}},
        })
    }

    #[test]
    fn a_turn_gives_its_session_its_activity_its_report_and_its_own_cost() {
        let edit = json!({"type": "tool_use", "name": "Edit", "input": {"file_path": "/tree/src/lib.rs"}});
        let (reply, notices) = after(&[
            json!("not an event"),
            json!({"type": "system", "subtype": "init", "session_id": "s"}),
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Hm."}, edit]}}),
            success(json!({"a": 1})),
            success(Value::Null),
        ]);

        assert_eq!(notices, [Notice::Session("s".into()), Notice::Activity("Edit src/lib.rs".into())]);
        assert_eq!((reply.report, reply.cost_usd), (Ok(json!({"a": 1})), Some(1.5)));
    }

    #[test]
    fn success_without_a_report_is_a_failure() {
        assert_eq!(after(&[success(Value::Null)]).0.report, Err(text::no_report("Done.")));
    }

    #[test]
    fn an_api_error_is_a_failure_whatever_its_subtype() {
        let result = json!({"type": "result", "subtype": "success", "is_error": true, "result": "API Error: 529"});

        assert_eq!(after(&[result]).0.report, Err("Claude Code failed: API Error: 529".into()));
    }

    #[test]
    fn a_lost_session_is_not_announced() {
        let result =
            json!({"type": "result", "is_error": true, "session_id": "s", "errors": ["No conversation found"]});

        let (reply, notices) = after(&[result]);

        assert_eq!(reply.report, Err("Claude Code failed: No conversation found".into()));
        assert_eq!(notices, []);
    }
}
