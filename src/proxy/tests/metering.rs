//! Every call is asked for and paid for, however it ends.

use axum::body::Body;
use http_body_util::BodyExt;

use super::answers::{MODEL, Wire};
use super::rig::*;
use crate::proxy::*;

fn exact() -> Call {
    Call { model: MODEL.to_owned(), usage: USAGE, hour_writes: 0, estimated: false }
}

async fn next_chunk(body: &mut Body) -> bytes::Bytes {
    body.frame().await.unwrap().unwrap().into_data().unwrap()
}

#[tokio::test]
async fn a_stream_passes_event_by_event_and_is_paid_for_before_its_last_event_arrives() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    for wire in Wire::ALL {
        let pending = rig.send(model_call(wire.path())).await;
        ledger.answer(true).await;
        let stream = provider.next().await.stream();
        let mut body = pending.await.unwrap().into_body();
        for event in wire.events("text", USAGE) {
            assert!(ledger.is_empty());
            stream.send(event.clone()).unwrap();
            assert_eq!(next_chunk(&mut body).await, event);
        }
        assert!(!ledger.is_empty());
        assert_eq!(ledger.spent().await, exact());
    }
    assert_eq!(rig.proxy.finish().await, Traffic { was_answered: true, ..Traffic::default() });
    assert!(ledger.is_empty());
}

#[tokio::test]
async fn a_whole_answer_is_paid_for_before_it_ends() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    for wire in Wire::ALL {
        let pending = rig.send(model_call(wire.path())).await;
        ledger.answer(true).await;
        provider.next().await.answer(wire.whole("text", USAGE));
        assert_eq!(Reply::of(pending).await.text, wire.whole("text", USAGE));
        assert!(!ledger.is_empty());
        assert_eq!(ledger.spent().await, exact());
    }
}

#[tokio::test]
async fn counting_tokens_is_free() {
    let (rig, ledger, mut provider) = agent_world().await;
    let pending = rig.send(model_call("/anthropic/v1/messages/count_tokens")).await;
    provider.next().await.answer(r#"{"input_tokens":5}"#);
    assert_eq!(Reply::of(pending).await.text, r#"{"input_tokens":5}"#);
    rig.proxy.finish().await;
    assert!(ledger.is_empty());
}

#[tokio::test]
async fn a_spent_budget_stops_each_client_in_its_own_terms_and_is_no_trouble() {
    let (rig, mut ledger, provider) = agent_world().await;
    for (wire, status, kind) in [(Wire::Messages, 402, "billing_error"), (Wire::Responses, 429, "insufficient_quota")] {
        let pending = rig.send(model_call(wire.path())).await;
        ledger.answer(false).await;
        let reply = Reply::of(pending).await;
        assert!(reply.status == status && reply.text.contains(kind), "{}", reply.text);
        assert_eq!(reply.headers["x-should-retry"], "false");
    }
    drop(ledger);
    assert_eq!(rig.ask(model_call(Wire::Messages.path())).await.status, 402);
    assert_eq!(rig.proxy.finish().await.diagnosis, None);
    assert!(provider.is_untouched());
}

#[tokio::test]
async fn a_fifth_call_is_not_asked_for_until_one_of_four_is_paid_for() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let (mut clients, mut in_flight) = (Vec::new(), Vec::new());
    for _ in 0..5 {
        clients.push(rig.send(model_call(Wire::Messages.path())).await);
    }
    for _ in 0..4 {
        ledger.answer(true).await;
        in_flight.push(provider.next().await);
    }
    in_flight.remove(0).answer(Wire::Messages.whole("", USAGE));
    assert_eq!(ledger.spent().await, exact());
    ledger.answer(false).await;
}

#[tokio::test]
async fn finishing_waits_for_the_true_usage_of_a_call_whose_client_has_gone() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let pending = rig.send(model_call(Wire::Responses.path())).await;
    ledger.answer(true).await;
    let stream = provider.next().await.stream();
    let body = pending.await.unwrap().into_body();

    let finishing = tokio::spawn(rig.proxy.finish());
    assert!(body.collect().await.is_err());
    stream.send(Wire::Responses.events("text", USAGE).concat()).unwrap();
    assert_eq!(finishing.await.unwrap().diagnosis, None);
    assert_eq!(ledger.spent().await, exact());
}

#[tokio::test]
async fn abandoned_calls_that_never_report_are_estimated_after_the_grace_period() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let unanswered = rig.send(model_call(Wire::Responses.path())).await;
    ledger.answer(true).await;
    let _silent = provider.next().await;

    let pending = rig.send(model_call(Wire::Messages.path())).await;
    ledger.answer(true).await;
    let stream = provider.next().await.stream();
    stream.send(Wire::Messages.events(&"x".repeat(400), USAGE)[..2].concat()).unwrap();
    drop(pending.await.unwrap());
    unanswered.abort();

    let mut calls = [ledger.spent().await, ledger.spent().await];
    calls.sort_by_key(|call| call.usage.total());
    let unseen =
        Call { model: "asked".to_owned(), usage: Usage { input: 5, ..Usage::default() }, estimated: true, ..exact() };
    assert_eq!(calls, [unseen, Call { usage: Usage { output: 100, ..USAGE }, estimated: true, ..exact() }]);
    stream.closed().await;
}

#[tokio::test]
async fn a_compressed_answer_is_withheld_and_estimated() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let pending = rig.send(model_call(Wire::Messages.path())).await;
    ledger.answer(true).await;
    provider.next().await.answer(([("content-encoding", "gzip")], "unreadable"));
    assert_eq!(Reply::of(pending).await.status, 502);
    assert!(ledger.spent().await.estimated);
}

#[tokio::test]
async fn dropping_the_proxy_cuts_a_call_off_on_both_sides() {
    let (rig, mut ledger, mut provider) = agent_world().await;
    let pending = rig.send(model_call(Wire::Messages.path())).await;
    ledger.answer(true).await;
    let stream = provider.next().await.stream();
    let body = pending.await.unwrap().into_body();

    drop(rig);
    stream.closed().await;
    assert!(body.collect().await.is_err());
    assert!(ledger.is_empty());
}
