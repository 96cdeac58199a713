//! Codex's `exec` command, with a stream of JSON events.

mod skills;
mod strict;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::mpsc::Sender;
use uuid::Uuid;

use super::lines::Line;
use super::notices::NoticeSender;
use super::{Agent, AgentRequest, Launch, Notice, Pipes, Reply, environment, lines, text};

pub struct Codex;

const CODEX_HOME: &str = ".codex";
const SCHEMA_FILE: &str = "report-schema.json";
const TOKEN_VARIABLE: &str = "AGENT_BUILD_MODEL_TOKEN";

/// Codex loads these from its home whatever its settings say, and an earlier turn may have written them.
const EMPTIED_FILES: [&str; 3] = [".env", "AGENTS.md", "AGENTS.override.md"];

#[async_trait]
impl Agent for Codex {
    fn launch(&self, request: &AgentRequest) -> Launch {
        let in_codex_home = |name: &str| Path::new(CODEX_HOME).join(name);
        let mut args: Vec<String> = vec![
            "exec".into(),
            "--json".into(),
            "--dangerously-bypass-approvals-and-sandbox".into(),
            "--ignore-rules".into(),
            "--skip-git-repo-check".into(),
            format!("--cd={}", request.work_dir.display()),
            format!("--output-schema={}", environment::in_home(request, in_codex_home(SCHEMA_FILE))),
        ];
        args.extend(request.model.iter().map(|model| format!("--model={model}")));
        args.extend(environment::session_uuid(request).into_iter().flat_map(|id| ["resume".into(), id.to_string()]));
        args.push("-".into());

        let mut files: Vec<(PathBuf, String)> = vec![
            (in_codex_home("config.toml"), config(request).to_string()),
            (in_codex_home(SCHEMA_FILE), strict::schema(&request.schema).to_string()),
        ];
        files.extend(EMPTIED_FILES.map(|name| (in_codex_home(name), String::new())));

        let home = environment::in_home(request, CODEX_HOME);
        Launch { args, env: environment::variables([("CODEX_HOME", &home), (TOKEN_VARIABLE, &request.token)]), files }
    }

    async fn converse(&self, request: &AgentRequest, pipes: Pipes, notices: Sender<Notice>) -> Reply {
        let notices = NoticeSender(notices);
        let mut events = Events::new(environment::session_uuid(request), &request.work_dir, &notices);
        lines::exchange(pipes.stdin, pipes.stdout, &request.prompt.message, |line| events.read(line)).await;
        Reply { report: events.report(), cost_usd: None }
    }
}

/// It trusts no project, which keeps a repository's `.codex` folder out.
fn config(request: &AgentRequest) -> toml::Table {
    let base_url = environment::openai_url(request);
    let mentioned_skills = skills::turned_off(&request.prompt.whole);
    let instructions = request.prompt.instructions.as_str();
    // Codex never ends a command. This is how long it may wait for one at a time.
    let shell_timeout = i64::try_from(request.shell_timeout.as_millis()).unwrap_or(i64::MAX);
    let mut config = toml::toml! {
        model_provider = "proxy"
        developer_instructions = instructions
        approval_policy = "never"
        check_for_update_on_startup = false
        web_search = "disabled"
        project_doc_max_bytes = 0
        background_terminal_max_timeout = shell_timeout
        // A login shell would reset PATH.
        allow_login_shell = false

        [skills]
        include_instructions = false
        bundled.enabled = false
        config = mentioned_skills

        [tools]
        experimental_request_user_input.enabled = false

        [agents]
        enabled = false

        [analytics]
        enabled = false

        [feedback]
        enabled = false

        [features]
        apps = false
        browser_use = false
        computer_use = false
        daemon_auto_start = false
        goals = false
        hooks = false
        image_generation = false
        plugins = false
        shell_snapshot = false
        unbounded_connection_retries = false

        [model_providers.proxy]
        name = "proxy"
        base_url = base_url
        env_key = TOKEN_VARIABLE
        wire_api = "responses"
        request_max_retries = 1
        stream_max_retries = 2
    };
    config.extend(request.effort.map(|effort| ("model_reasoning_effort".to_owned(), toml::Value::from(effort))));
    config
}

struct Events<'a> {
    resuming: Option<Uuid>,
    work_dir: &'a Path,
    notices: &'a NoticeSender,
    last_message: String,
    /// An `error` event may be a mere warning, so it counts only when the turn has no ending.
    last_error: Option<String>,
    ending: Option<Result<(), String>>,
}

impl<'a> Events<'a> {
    fn new(resuming: Option<Uuid>, work_dir: &'a Path, notices: &'a NoticeSender) -> Self {
        Self { resuming, work_dir, notices, last_message: String::new(), last_error: None, ending: None }
    }

    fn read(&mut self, line: Line) {
        if self.ending.is_some() {
            return;
        }
        let Some(event) = line.json() else { return };
        let item = &event["item"];
        match (string(&event["type"]), string(&item["type"])) {
            ("thread.started", _) => self.open(string(&event["thread_id"])),
            ("item.started", "command_execution") => {
                self.notices.activity(&format!("Run {}", string(&item["command"])))
            }
            ("item.completed", "file_change") => {
                for change in item["changes"].as_array().into_iter().flatten() {
                    self.notices.activity(&format!("Edit {}", text::relative(string(&change["path"]), self.work_dir)));
                }
            }
            ("item.completed", "agent_message") => self.last_message = string(&item["text"]).to_owned(),
            ("error", _) => self.last_error = Some(text::quote(string(&event["message"]))),
            ("turn.completed", _) => self.ending = Some(Ok(())),
            ("turn.failed", _) => self.ending = Some(Err(text::quote(string(&event["error"]["message"])))),
            _ => {}
        }
    }

    fn open(&mut self, thread: &str) {
        if self.resuming.is_some_and(|wanted| Uuid::try_parse(thread) != Ok(wanted)) {
            self.ending = Some(Err("it started a new session instead of resuming".into()));
        } else {
            self.notices.session(thread);
        }
    }

    fn report(self) -> Result<Value, String> {
        match self.ending.or(self.last_error.map(Err)) {
            Some(Ok(())) => text::report_in(&self.last_message),
            Some(Err(cause)) => Err(format!("Codex failed: {cause}")),
            None => Err("Codex ended before it finished the turn".into()),
        }
    }
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::notices::collect;
    use super::*;

    const THREAD: Uuid = Uuid::from_u128(7);

    fn after(resuming: Option<Uuid>, ending: Value) -> (Result<Value, String>, Vec<Notice>) {
        let output = [
            json!({"type": "thread.started", "thread_id": THREAD.to_string()}),
            json!({"type": "error", "message": "Reconnecting"}),
            json!({"type": "item.completed", "item": {"type": "file_change", "changes": [{"path": "/tree/a.rs"}]}}),
            json!({"type": "item.completed", "item": {"type": "agent_message", "text": "{\"a\": 1}"}}),
            ending,
        ];
        collect(|notices| {
            let mut events = Events::new(resuming, Path::new("/tree"), notices);
            output.iter().for_each(|event| events.read(Line::Text(event.to_string())));
            events.report()
        })
    }

    #[test]
    fn a_completed_turn_gives_its_last_message_despite_warnings() {
        let (report, notices) = after(Some(THREAD), json!({"type": "turn.completed"}));

        assert_eq!(report, Ok(json!({"a": 1})));
        assert_eq!(notices, [Notice::Session(THREAD.to_string()), Notice::Activity("Edit a.rs".into())]);
    }

    #[test]
    fn a_turn_that_does_not_complete_has_no_report() {
        let failed = json!({"type": "turn.failed", "error": {"message": "Quota exceeded"}});

        assert_eq!(after(None, failed).0, Err("Codex failed: Quota exceeded".into()));
        assert_eq!(after(None, Value::Null).0, Err("Codex failed: Reconnecting".into()));
    }

    #[test]
    fn another_thread_than_the_one_to_resume_is_a_lost_session() {
        let (report, notices) = after(Some(Uuid::nil()), json!({"type": "turn.completed"}));

        assert!(report.is_err());
        assert_eq!(notices, []);
    }
}
