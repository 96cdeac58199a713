//! The parts of the protocol that opencode does not use, against a small agent.

use std::time::Duration;

use agent_build_core::Role;
use serde_json::json;
use tokio::io::{AsyncWriteExt, DuplexStream, duplex};

use super::*;
use crate::agent::lines::Lines;

struct Peer {
    input: Lines<DuplexStream>,
    output: DuplexStream,
}

impl Peer {
    async fn hear(&mut self) -> Value {
        self.input.next().await.unwrap().json().unwrap()
    }

    async fn say(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.output.write_all(format!("a log line\n{message}\n").as_bytes()).await.unwrap();
    }

    async fn update(&mut self, update: Value) {
        self.say(json!({"method": "session/update", "params": {"sessionId": "s", "update": update}})).await;
    }

    async fn chunk(&mut self, text: &str) {
        self.update(json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}})).await;
    }

    async fn cost(&mut self, amount: f64) {
        let cost = json!({"amount": amount, "currency": "USD"});
        self.update(json!({"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": cost})).await;
    }

    /// Returns the id of the request.
    async fn expect(&mut self, method: &str) -> Value {
        let request = self.hear().await;
        assert_eq!(request["method"], method);
        request["id"].clone()
    }

    async fn greet(&mut self, capabilities: Value) {
        let id = self.expect("initialize").await;
        self.say(json!({"id": id, "result": {"protocolVersion": 1, "agentCapabilities": capabilities}})).await;
    }
}

async fn resume_with(agent: impl AsyncFnOnce(Peer)) -> (Reply, Vec<Notice>) {
    let request = AgentRequest {
        role: Role::Implementer,
        round: 2,
        prompt: crate::agent::prompt::Prompt { message: "Go on.".into(), ..Default::default() },
        schema: json!({"type": "object"}),
        session: Some("s".into()),
        model: None,
        effort: None,
        proxy_url: String::new(),
        token: String::new(),
        shell_timeout: Duration::ZERO,
        work_dir: "/tree".into(),
        home: "/home".into(),
    };
    let ((stdin, input), (output, stdout)) = (duplex(4_096), duplex(4_096));
    let (sender, mut receiver) = tokio::sync::mpsc::channel(crate::agent::NOTICES_WAITING);
    let peer = Peer { input: Lines::new(input), output };
    let (reply, ()) = tokio::join!(converse(&request, stdin, stdout, NoticeSender(sender)), agent(peer));
    (reply, std::iter::from_fn(|| receiver.try_recv().ok()).collect())
}

#[tokio::test]
async fn a_loaded_session_counts_only_the_new_turn() {
    let (reply, notices) = resume_with(async |mut agent| {
        agent.greet(json!({"loadSession": true})).await;
        let id = agent.expect("session/load").await;
        agent.chunk(r#"{"round": 1}"#).await;
        agent.update(json!({"sessionUpdate": "tool_call", "toolCallId": "t", "title": "Old work"})).await;
        agent.cost(1.0).await;
        agent.say(json!({"id": id, "result": {}})).await;

        let id = agent.expect("session/prompt").await;
        agent.chunk("Nothing ").await;
        agent.chunk("to add.").await;
        agent.cost(1.5).await;
        agent.say(json!({"id": id, "result": {"stopReason": "end_turn"}})).await;
    })
    .await;

    assert_eq!((reply.report, reply.cost_usd), (Err(text::no_report("Nothing to add.")), Some(0.5)));
    assert_eq!(notices, [Notice::Session("s".into())]);
}

#[tokio::test]
async fn permission_is_granted_and_other_requests_are_refused() {
    let (reply, _) = resume_with(async |mut agent| {
        agent.greet(json!({"sessionCapabilities": {"resume": {}}})).await;
        let id = agent.expect("session/resume").await;
        agent.say(json!({"id": id, "result": {}})).await;
        let id = agent.expect("session/prompt").await;

        let options = ["reject_once", "allow_once"].map(|kind| json!({"optionId": kind, "name": kind, "kind": kind}));
        let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": options});
        agent.say(json!({"id": 1, "method": "session/request_permission", "params": params})).await;
        assert_eq!(agent.hear().await["result"]["outcome"]["optionId"], "allow_once");

        let params = json!({"sessionId": "s", "path": "/tree/a"});
        agent.say(json!({"id": 2, "method": "fs/read_text_file", "params": params})).await;
        assert_eq!(agent.hear().await["error"]["code"], -32601);

        agent.chunk(r#"{"round": 2}"#).await;
        agent.say(json!({"id": id, "result": {"stopReason": "end_turn"}})).await;
    })
    .await;

    assert_eq!(reply.report, Ok(json!({"round": 2})));
}

#[tokio::test]
async fn an_agent_that_cannot_resume_has_lost_its_session() {
    let (reply, notices) = resume_with(async |mut agent| agent.greet(json!({})).await).await;

    assert_eq!(reply.report, Err("the agent cannot resume sessions".into()));
    assert_eq!(notices, []);
}

#[tokio::test]
async fn an_agent_that_exits_ends_the_turn() {
    let (reply, _) = resume_with(async |mut agent| drop(agent.hear().await)).await;

    assert_eq!(reply.report, Err("the agent could not start: its output ended".into()));
}
