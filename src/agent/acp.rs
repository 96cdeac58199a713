//! Any agent that speaks the Agent Client Protocol on its standard input and output.

mod opencode;
mod options;
mod transport;
mod updates;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, ContentBlock, InitializeRequest, LoadSessionRequest, NewSessionRequest, PermissionOptionKind,
    PromptRequest, RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse, ResumeSessionRequest,
    SelectedPermissionOutcome, SessionConfigOption, SessionId, SessionNotification, StopReason, TextContent,
};
use agent_client_protocol::{
    Client, Error, JsonRpcRequest, UntypedMessage, is_incoming_transport_closed, on_receive_notification,
    on_receive_request,
};
use async_trait::async_trait;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::mpsc::Sender;

use self::updates::Updates;
use super::notices::NoticeSender;
use super::{Agent, AgentRequest, Launch, Notice, Pipes, Reply, environment, text};

type Connection = agent_client_protocol::v1::ConnectionTo<agent_client_protocol::Agent>;

pub struct Acp;

#[async_trait]
impl Agent for Acp {
    fn launch(&self, request: &AgentRequest) -> Launch {
        let mut launch = opencode::launch(request);
        launch.env.extend(environment::providers(request));
        launch
    }

    fn hidden(&self) -> &'static [&'static str] {
        &[".opencode", "opencode.json", "opencode.jsonc"]
    }

    async fn converse(&self, request: &AgentRequest, pipes: Pipes, notices: Sender<Notice>) -> Reply {
        converse(request, pipes.stdin, pipes.stdout, NoticeSender(notices)).await
    }
}

async fn converse(
    request: &AgentRequest,
    stdin: impl AsyncWrite + Unpin,
    stdout: impl AsyncRead + Unpin + Send + 'static,
    notices: NoticeSender,
) -> Reply {
    let updates = Updates::new(notices.clone(), request);
    let (transport, writer) = transport::over(stdin, stdout);
    let client = Client
        .v1()
        .on_receive_notification(
            async |message: UntypedMessage, _| {
                // Taken untyped, so that nothing unknown is kept for a later handler.
                if message.method == "session/update"
                    && let Ok(SessionNotification { update, .. }) = serde_json::from_value(message.params)
                {
                    updates.read(update);
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async |asked: RequestPermissionRequest, responder, _| responder.respond(grant(&asked)),
            on_receive_request!(),
        )
        .on_receive_request(
            async |_: UntypedMessage, responder, _| responder.respond_with_error(Error::method_not_found()),
            on_receive_request!(),
        )
        .connect_with(transport, async |agent| Ok(take_turn(&agent, request, &updates, &notices).await));
    let report = tokio::select! {
        ended = client => ended.unwrap_or_else(|error| Err(format!("the ACP connection failed: {}", cause(&error)))),
        never = writer => match never {},
    };
    Reply { report, cost_usd: updates.cost_usd() }
}

async fn take_turn(
    agent: &Connection,
    request: &AgentRequest,
    updates: &Updates,
    notices: &NoticeSender,
) -> Result<Value, String> {
    let hello = ask(agent, "start", InitializeRequest::new(ProtocolVersion::V1)).await?;
    if hello.protocol_version != ProtocolVersion::V1 {
        return Err(format!("the agent speaks ACP version {}, not 1", hello.protocol_version));
    }
    let (session, options) = open(agent, request, &hello.agent_capabilities).await?;
    notices.session(&session.0);
    options::choose(agent, &session, options.unwrap_or_default(), request, notices).await?;

    // The protocol has no place for a system prompt, or for an output schema.
    let has_instructions =
        request.session.is_some() || hello.agent_info.is_some_and(|agent| opencode::is_named(&agent.name));
    let prompt = format!(
        "{}\n\nEnd your final message with your report: one JSON object that follows this JSON Schema.\n\n{}\n",
        if has_instructions { &request.prompt.message } else { &request.prompt.whole },
        request.schema
    );
    updates.start_turn();
    let prompt = PromptRequest::new(session, vec![ContentBlock::Text(TextContent::new(prompt))]);
    let why = match ask(agent, "finish the turn", prompt).await?.stop_reason {
        StopReason::EndTurn => return text::report_in(&updates.final_message()),
        StopReason::MaxTokens => "it reached its token limit",
        StopReason::MaxTurnRequests => "it reached its limit of model calls",
        StopReason::Refusal => "the model refused",
        _ => "the turn was cancelled",
    };
    Err(format!("the agent stopped early: {why}"))
}

async fn open(
    agent: &Connection,
    request: &AgentRequest,
    can: &AgentCapabilities,
) -> Result<(SessionId, Option<Vec<SessionConfigOption>>), String> {
    let cwd = &request.work_dir;
    let Some(session) = request.session.clone().map(SessionId::new) else {
        let opened = ask(agent, "open a session", NewSessionRequest::new(cwd)).await?;
        return Ok((opened.session_id, opened.config_options));
    };
    let options = if can.session_capabilities.resume.is_some() {
        ask(agent, "resume its session", ResumeSessionRequest::new(session.clone(), cwd)).await?.config_options
    } else if can.load_session {
        ask(agent, "load its session", LoadSessionRequest::new(session.clone(), cwd)).await?.config_options
    } else {
        return Err("the agent cannot resume sessions".into());
    };
    Ok((session, options))
}

async fn ask<R: JsonRpcRequest>(agent: &Connection, to: &str, request: R) -> Result<R::Response, String> {
    let answer = agent.send_request(request).block_task().await;
    answer.map_err(|error| format!("the agent could not {to}: {}", cause(&error)))
}

fn cause(error: &Error) -> String {
    match &error.data {
        _ if is_incoming_transport_closed(error) => "its output ended".into(),
        Some(Value::String(detail)) => text::quote(&format!("{}: {detail}", error.message)),
        Some(data) => text::quote(&format!("{} {data}", error.message)),
        None => text::quote(&error.message),
    }
}

/// The sandbox is the boundary, so everything is allowed, though not for later turns if that can be helped.
fn grant(asked: &RequestPermissionRequest) -> RequestPermissionResponse {
    let offered = |kind| asked.options.iter().find(|option| option.kind == kind);
    RequestPermissionResponse::new(
        match offered(PermissionOptionKind::AllowOnce).or_else(|| offered(PermissionOptionKind::AllowAlways)) {
            Some(option) => {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
            }
            None => RequestPermissionOutcome::Cancelled,
        },
    )
}

#[cfg(test)]
mod tests;
