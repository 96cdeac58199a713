//! Any program as an agent: one JSON object in, and one on the last line out.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::mpsc::Sender;

use super::lines::{Line, MAX_LINE_BYTES};
use super::notices::NoticeSender;
use super::{Agent, AgentRequest, Launch, Notice, Pipes, Reply, environment, lines, text};

pub struct Command;

#[derive(Deserialize)]
struct LastLine {
    report: Option<Value>,
    session: Option<String>,
    cost_usd: Option<f64>,
}

/// An earlier line, by which a turn that is cut off can still be resumed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Announcement {
    session: String,
}

#[async_trait]
impl Agent for Command {
    fn launch(&self, request: &AgentRequest) -> Launch {
        Launch { env: environment::providers(request), ..Launch::default() }
    }

    async fn converse(&self, request: &AgentRequest, pipes: Pipes, notices: Sender<Notice>) -> Reply {
        let AgentRequest { role, round, prompt, schema, session, model, effort, shell_timeout, .. } = request;
        let input = json!({
            "role": role, "round": round, "schema": schema, "session": session,
            "prompt": prompt.whole, "instructions": prompt.instructions, "message": prompt.message,
            "model": model, "effort": effort, "shell_timeout_ms": shell_timeout.as_millis(),
        });
        let (notices, mut session, mut last) = (NoticeSender(notices), session.clone(), None);
        let read = |line: Line| {
            if let Some(announced) = announced_session(&line) {
                notices.session(session.insert(announced));
            }
            last = Some(line);
        };
        lines::exchange(pipes.stdin, pipes.stdout, &format!("{input}\n"), read).await;
        reply(last, session.as_deref(), &notices)
    }
}

fn announced_session(line: &Line) -> Option<String> {
    serde_json::from_value(line.json()?).ok().map(|Announcement { session }| session)
}

fn reply(last: Option<Line>, given_session: Option<&str>, notices: &NoticeSender) -> Reply {
    let last = match parse(last) {
        Ok(last) => last,
        Err(why) => return Reply { report: Err(why), cost_usd: None },
    };
    if let Some(session) = last.session.as_deref().filter(|id| !id.is_empty()).or(given_session) {
        notices.session(session);
    }
    Reply {
        report: last.report.ok_or_else(|| "the agent's last line has no `report`".to_owned()),
        cost_usd: last.cost_usd.filter(|cost| *cost >= 0.0),
    }
}

fn parse(last: Option<Line>) -> Result<LastLine, String> {
    let line = match last {
        Some(Line::Text(line)) => line,
        Some(Line::TooLong) => return Err(format!("the agent's last line is past {} MB", MAX_LINE_BYTES >> 20)),
        None => return Err("the agent printed nothing".into()),
    };
    let object: Map<String, Value> = serde_json::from_str(&line)
        .map_err(|_| format!("the agent's last line is not a JSON object: {}", text::quote(&line)))?;
    serde_path_to_error::deserialize(Value::Object(object))
        .map_err(|error| format!("the agent's last line is wrong at {}", text::quote(&error.to_string())))
}

#[cfg(test)]
mod tests {
    use super::super::notices::collect;
    use super::*;

    fn after(line: &str, given_session: Option<&str>) -> (Reply, Vec<Notice>) {
        collect(|notices| reply(Some(Line::Text(line.into())), given_session, notices))
    }

    #[test]
    fn the_last_line_gives_the_report_the_session_and_the_cost() {
        let (reply, notices) = after(r#"{"report": {"a": 1}, "session": "new", "cost_usd": 0.5, "x": 0}"#, Some("old"));

        assert_eq!((reply.report, reply.cost_usd), (Ok(json!({"a": 1})), Some(0.5)));
        assert_eq!(notices, [Notice::Session("new".into())]);
    }

    #[test]
    fn the_given_session_stays_open_only_after_a_well_formed_line() {
        assert_eq!(after(r#"{"report": {}}"#, Some("old")).1, [Notice::Session("old".into())]);
        assert_eq!(after("no such session", Some("old")).1, []);
    }

    #[test]
    fn only_a_line_with_nothing_but_a_session_announces_one() {
        let announced = |line: &str| announced_session(&Line::Text(line.into()));

        assert_eq!(announced(r#"{"session": "new"}"#).as_deref(), Some("new"));
        assert_eq!(announced(r#"{"role": "implementer", "session": "old"}"#), None);
    }

    #[test]
    fn a_cost_counts_without_a_report_but_never_below_zero() {
        assert_eq!(after(r#"{"cost_usd": 2}"#, None).0.cost_usd, Some(2.0));
        assert_eq!(after(r#"{"report": {}, "cost_usd": -2}"#, None).0.cost_usd, None);
    }

    #[test]
    fn a_bad_last_line_is_explained() {
        for (line, cause) in [
            ("[{}, null, null]", "is not a JSON object: [{}, null, null]"),
            (r#"{"status": "delivered"}"#, "has no `report`"),
            (r#"{"report": {}, "cost_usd": "1"}"#, "is wrong at cost_usd: invalid type"),
        ] {
            let why = after(line, None).0.report.unwrap_err();
            assert!(why.contains(cause), "{why}");
        }
    }
}
