//! What may pass between an agent and a provider.

use std::time::Duration;

use axum::body::Body;
use http::{Method, StatusCode};
use serde_json::json;
use tokio::net::TcpListener;

use super::answers::{Wire, event};
use super::rig::*;
use crate::proxy::*;

#[tokio::test]
async fn the_provider_gets_the_real_key_and_only_the_headers_that_it_needs() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let mut request = model_call("/anthropic/v1/messages?beta=true&other=1");
    for (name, value) in [("anthropic-beta", "x"), ("accept-encoding", "gzip"), ("cookie", "a"), ("authorization", "b")]
    {
        request.headers_mut().insert(name, value.parse().unwrap());
    }
    let pending = rig.send(request).await;
    ledger.answer(true).await;

    let received = provider.next().await;
    let headers = &received.head.headers;
    assert_eq!(received.head.uri, "/v1/messages?beta=true");
    assert_eq!(
        [&headers["x-api-key"], &headers["anthropic-beta"], &headers["accept-encoding"]],
        [KEY, "x", "identity"]
    );
    assert!(!headers.contains_key("cookie") && !headers.contains_key("authorization"));
    received.answer(([("request-id", "1"), ("anthropic-organization-id", "2")], "{}"));

    let headers = Reply::of(pending).await.headers;
    assert!(headers.contains_key("request-id") && !headers.contains_key("anthropic-organization-id"));
}

#[tokio::test]
async fn a_bearer_token_is_accepted_and_bearer_credentials_are_sent_as_such() {
    let mut provider = Server::start().await;
    let anthropic =
        Upstream { credential: Credential::Bearer(KEY.into()), ..upstream(Provider::Anthropic, provider.address) };
    let (rig, mut ledger) = agent_rig(vec![anthropic, upstream(Provider::OpenAi, provider.address)]);
    for wire in Wire::ALL {
        let mut request = model_call(wire.path());
        request.headers_mut().clear();
        request.headers_mut().insert("authorization", format!("Bearer {TOKEN}").parse().unwrap());
        rig.send(request).await;
        ledger.answer(true).await;
        let received = provider.next().await;
        assert_eq!(received.head.headers["authorization"], format!("Bearer {KEY}"));
        received.answer("{}");
        ledger.spent().await;
    }
}

#[tokio::test]
async fn a_wrong_token_and_the_rest_of_the_api_get_nowhere() {
    let (rig, ledger, provider) = agent_world().await;
    for token in ["", "token-of-another-turn", &TOKEN[1..]] {
        let mut request = model_call(Wire::Messages.path());
        request.headers_mut().insert("x-api-key", token.parse().unwrap());
        assert_eq!(rig.ask(request).await.status, 401);
    }
    for path in ["/anthropic/v1/messages/batches", "/anthropic/v1/messages/../files", "/openai/v1/responses/", "/"] {
        assert_eq!(rig.ask(model_call(path)).await.status, 404, "{path}");
    }
    let mut request = model_call(Wire::Chat.path());
    *request.method_mut() = Method::GET;
    assert_eq!(rig.ask(request).await.status, 404);

    assert_eq!(rig.proxy.finish().await, Traffic::default());
    assert!(provider.is_untouched() && ledger.is_empty());
}

#[tokio::test]
async fn a_gate_may_not_call_a_model() {
    let rig = Rig::start(&[], closed(), None);
    assert_eq!(rig.ask(model_call(Wire::Messages.path())).await.status, 403);
}

#[tokio::test]
async fn a_provider_without_a_key_is_trouble() {
    let (rig, _ledger) = agent_rig(Vec::new());
    assert_eq!(rig.ask(model_call(Wire::Responses.path())).await.status, 403);
    assert_eq!(rig.proxy.finish().await.diagnosis, Some(CallFailure::NoKey(Provider::OpenAi)));
}

#[tokio::test]
async fn an_unfit_or_oversized_request_is_refused_before_the_budget_is_asked() {
    let (rig, ledger, provider) = agent_world().await;
    let with_body = |body: String| model_call(Wire::Responses.path()).map(|_| Body::from(body));
    assert_eq!(rig.ask(with_body(" ".repeat(32 * 1024 * 1024 + 1))).await.status, 413);

    let reply = rig.ask(with_body(json!({"model": "m", "tools": [{"type": "web_search"}]}).to_string())).await;
    assert!(reply.status == 400 && reply.text.contains("`web_search` is not allowed"), "{}", reply.text);
    assert!(matches!(rig.proxy.finish().await.diagnosis, Some(CallFailure::Refused { status: 400, .. })));
    assert!(provider.is_untouched() && ledger.is_empty());
}

#[tokio::test]
async fn an_echoed_key_reaches_neither_the_sandbox_nor_the_report() {
    for status in [StatusCode::UNAUTHORIZED, StatusCode::OK] {
        let (rig, mut ledger, mut provider) = agent_world().await;
        let pending = rig.send(model_call(Wire::Chat.path())).await;
        ledger.answer(true).await;
        let error = json!({"error": {"message": format!("wrong key {KEY}")}}).to_string();
        provider.next().await.answer((status, [("x-request-id", KEY)], error));

        let reply = Reply::of(pending).await;
        assert_eq!(reply.status, status.as_u16());
        assert_eq!(reply.text, r#"{"error":{"message":"wrong key [redacted]"}}"#);
        assert!(!reply.headers.contains_key("x-request-id"));
        let diagnosis = rig.proxy.finish().await.diagnosis;
        let Some(CallFailure::Refused { message, .. } | CallFailure::Passing { message, .. }) = diagnosis else {
            panic!()
        };
        assert_eq!(message, "wrong key [redacted]");
    }
}

#[tokio::test]
async fn a_redirect_is_neither_followed_nor_shown() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let elsewhere = Server::start().await;
    let pending = rig.send(model_call(Wire::Messages.path())).await;
    ledger.answer(true).await;
    provider
        .next()
        .await
        .answer((StatusCode::TEMPORARY_REDIRECT, [("location", format!("http://{}", elsewhere.address))]));
    assert!(!Reply::of(pending).await.headers.contains_key("location"));
    assert!(elsewhere.is_untouched());
}

#[tokio::test]
async fn trouble_is_the_state_of_the_last_call_and_an_error_costs_nothing() {
    let limited =
        Some(CallFailure::Passing { status: 429, message: "{}".into(), retry_after: Some(Duration::from_secs(7)) });
    for (statuses, diagnosis) in [([200, 429], limited), ([429, 200], None)] {
        let (rig, mut ledger, mut provider) = agent_world().await;
        for status in statuses {
            let pending = rig.send(model_call(Wire::Messages.path())).await;
            ledger.answer(true).await;
            provider.next().await.answer((StatusCode::from_u16(status).unwrap(), [("retry-after", "7")], "{}"));
            assert_eq!(Reply::of(pending).await.status, status);
            if status == 200 {
                ledger.spent().await;
            }
        }
        assert_eq!(rig.proxy.finish().await.diagnosis, diagnosis);
        assert!(ledger.is_empty());
    }
}

#[tokio::test]
async fn overload_inside_a_stream_passes_and_its_input_is_still_paid_for() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let pending = rig.send(model_call(Wire::Messages.path())).await;
    ledger.answer(true).await;
    let overload = event(json!({"type": "error", "error": {"type": "overloaded_error"}}));
    provider.next().await.answer(Wire::Messages.events("", USAGE).remove(0) + &overload);

    assert!(Reply::of(pending).await.text.ends_with(&overload));
    assert_eq!(ledger.spent().await.usage, Usage { output: 1, ..USAGE });
    assert!(matches!(rig.proxy.finish().await.diagnosis, Some(CallFailure::Passing { retry_after: None, .. })));
}

#[tokio::test]
async fn a_provider_that_hangs_up_is_unreachable_and_may_still_charge() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (rig, mut ledger) = agent_rig(vec![upstream(Provider::Anthropic, listener.local_addr().unwrap())]);
    let pending = rig.send(model_call(Wire::Messages.path())).await;
    ledger.answer(true).await;
    drop(listener.accept().await.unwrap());

    assert_eq!(Reply::of(pending).await.status, 502);
    assert!(matches!(rig.proxy.finish().await.diagnosis, Some(CallFailure::Unreachable(_))));
    assert!(ledger.spent().await.estimated);
}

#[tokio::test]
async fn a_request_that_the_agent_cuts_off_leaves_the_diagnosis_as_it_was() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    let (rig, ledger) = agent_rig(Vec::new());
    assert_eq!(rig.ask(model_call(Wire::Responses.path())).await.status, 403);
    let (mut agent, path) = (rig.connect().await, Wire::Messages.path());

    let start = format!("POST {path} HTTP/1.1\r\nhost: proxy\r\nx-api-key: {TOKEN}\r\ncontent-length: 100\r\n\r\n{{");
    agent.write_all(start.as_bytes()).await.unwrap();
    agent.shutdown().await.unwrap();
    let mut reply = String::new();
    agent.read_to_string(&mut reply).await.unwrap();

    assert!(reply.contains("cut off"), "{reply}");
    assert_eq!(rig.proxy.finish().await.diagnosis, Some(CallFailure::NoKey(Provider::OpenAi)));
    assert!(ledger.is_empty());
}
