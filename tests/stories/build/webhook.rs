//! What `POST /webhook` takes and refuses, and the manifest that asks GitHub for it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::world::*;

const GITHUBS_LIMIT: usize = 25 * 1024 * 1024;

/// Payloads that GitHub really sent, each with the name of its event.
fn real_payloads() -> Vec<(String, Value)> {
    let file = fixture("../tests/tools/node_modules/@octokit/webhooks-examples/api.github.com/index.json");
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let payloads = |event: &Value| {
        let name = event["name"].as_str().unwrap();
        event["examples"].as_array().unwrap().iter().map(|payload| (name.into(), payload.clone())).collect::<Vec<_>>()
    };
    events.iter().flat_map(payloads).collect()
}

/// The same payload, as if the maintainer had caused it on our first issue with our label.
fn made_ours(world: &World, mut payload: Value) -> String {
    payload["installation"] = json!({"id": world.github.installation_id("acme")});
    for (pointer, value) in [
        ("/repository/id", json!(world.github.repo_id(REPO))),
        ("/repository/full_name", json!(REPO)),
        ("/issue/number", json!(1)),
        ("/pull_request/head/ref", json!("agent/1-greet")),
        ("/label/name", json!("agent-build")),
        ("/sender/login", json!("maintainer")),
    ] {
        if let Some(slot) = payload.pointer_mut(pointer) {
            *slot = value;
        }
    }
    payload.to_string()
}

#[tokio::test]
async fn a_wrong_signature_is_401_and_the_same_delivery_signed_well_is_still_taken() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;
    let delivery = world.maintainer().labels(&issue, "agent-build").withheld();

    assert_eq!(delivery.signed_with("another secret").send().await, Some(401));
    for header in [None, Some(""), Some("sha256="), Some("sha256=not-hex"), Some("sha1=0123456789abcdef")] {
        assert_eq!(delivery.with_signature(header).send().await, Some(401), "{header:?}");
    }
    world.deliveries_handled().await;
    world.assert_nothing_built();
    assert_eq!(world.github.bot_comments(&issue), []);

    assert_eq!(delivery.send().await, Some(202));
    world.settled(&issue).await;
    assert_eq!(world.pull_request().title, TITLE);
}

#[tokio::test]
async fn a_body_past_25_mb_is_413_and_a_large_one_is_taken() {
    let world = World::new().await;
    let url = format!("{}/webhook", world.serve().await);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let unsigned = async |bytes| client.post(&url).body(vec![b' '; bytes]).send().await.unwrap().status();

    assert_eq!(unsigned(GITHUBS_LIMIT + 1).await, 413);
    assert_eq!(unsigned(GITHUBS_LIMIT).await, 401);
    let large = json!({"padding": "x".repeat(3 * 1024 * 1024)});
    assert_eq!(world.github.delivery("release", large.to_string()).send().await, Some(200));
}

#[tokio::test]
async fn unknown_events_and_actions_are_ignored_and_a_broken_payload_is_400() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;
    let labelled = world.maintainer().labels(&issue, "agent-build").withheld();

    assert_eq!(world.github.delivery("not_yet_invented", labelled.payload().to_string()).send().await, Some(200));
    assert_eq!(labelled.edited(|payload| payload["action"] = json!("not_yet_invented")).send().await, Some(200));
    assert_eq!(labelled.edited(|payload| payload["issue"] = json!(7)).send().await, Some(400));
    assert_eq!(world.github.delivery("issues", "{\"action\": ").send().await, Some(400));

    world.deliveries_handled().await;
    world.assert_nothing_built();
}

#[tokio::test]
async fn a_form_encoded_delivery_builds_with_its_text_intact() {
    let world = World::new().await;
    let title = "Greet Zoë & co + 100%";
    let issue = world.open_issue(title, SPEC).await;

    let delivery = world.maintainer().labels(&issue, "agent-build").withheld();
    assert_eq!(delivery.form_encoded().send().await, Some(202));

    world.settled(&issue).await;
    assert_eq!(world.pull_request().title, title);
}

#[tokio::test]
async fn every_real_payload_is_accepted_and_starts_nothing() {
    let world = World::new().await;
    world.serve().await;
    let payloads = real_payloads();
    assert!(payloads.len() > 200);

    for (event, payload) in payloads {
        let status = world.github.delivery(&event, payload.to_string()).send().await;
        assert!(matches!(status, Some(200 | 202)), "{event}.{}: {status:?}", payload["action"]);
    }

    world.deliveries_handled().await;
    world.assert_nothing_built();
}

#[tokio::test]
async fn the_manifest_asks_for_exactly_the_events_that_are_acted_on() {
    let world = World::new().await;
    world.open_issue(TITLE, SPEC).await;

    let mut stored = BTreeSet::new();
    // GitHub sends an App the events of its installations unasked.
    for (event, payload) in real_payloads().into_iter().filter(|(event, _)| !event.starts_with("installation")) {
        if world.github.delivery(&event, made_ours(&world, payload)).send().await == Some(202) {
            stored.insert(event);
        }
    }

    let manifest: Value = serde_saphyr::from_str(include_str!("../../../app-manifest.yml")).unwrap();
    assert_eq!(stored, serde_json::from_value::<BTreeSet<String>>(manifest["default_events"].clone()).unwrap());
}

#[tokio::test]
async fn a_real_labeled_payload_builds_and_needs_exactly_the_manifests_permissions() {
    let world = World::new().await;
    world.agents.script("pm", [super::support::shapes(&["It greets by name", "It greets without one"])]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.maintainer().labels(&issue, "agent-build").withheld();
    let is_labelling = |(event, payload): &(String, Value)| event == "issues" && payload["action"] == "labeled";
    let (event, payload) = real_payloads().into_iter().find(is_labelling).unwrap();

    assert_eq!(world.github.delivery(&event, made_ours(&world, payload)).send().await, Some(202));

    world.settled(&issue).await;
    assert_has(&world.pull_request().body, "Closes #1");
    // Only a failed job has the App read logs and statuses.
    world.github.ci(REPO, &world.pull_request().head, "lint").fails("SC2086 in greet.sh", &[]).await;
    eventually("a fix to begin", || (world.agents.turns("implementer").len() == 2).then_some(())).await;
    assert_eq!(world.github.needed_permissions(), world.github.granted_permissions());
}
