use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use bytes::Bytes;
use serde_json::{Value, json};

use super::{LABELS, PULLS, SHOP, shop};
use crate::github::GitHub;
use crate::github::webhooks::{Notice, sign};

pub type Received = Arc<Mutex<Vec<(HeaderMap, Bytes)>>>;

/// A receiver that answers 202 to a good signature and 401 to any other.
pub async fn receive(github: &GitHub) -> Received {
    let received = Received::default();
    let (kept, secret) = (received.clone(), github.webhook_secret().to_owned());
    let webhook = move |headers: HeaderMap, body: Bytes| async move {
        let signed = headers.get("x-hub-signature-256").is_some_and(|header| *header == sign(&secret, &body));
        kept.lock().unwrap().push((headers, body));
        if signed { StatusCode::ACCEPTED } else { StatusCode::UNAUTHORIZED }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    github.deliver_to(&format!("http://{}/webhook", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(webhook)).into_future());
    received
}

#[test]
fn the_signature_matches_githubs_test_vector() {
    let expected = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    assert_eq!(sign("It's a Secret to Everybody", b"Hello, World!"), expected);
}

#[tokio::test]
async fn label_changes_are_delivered_whoever_makes_them() {
    let (github, issue, client) = shop().await;
    let received = receive(&github).await;

    assert_eq!(github.user("maintainer").labels(&issue, "agent-build").await, Some(202));
    assert_eq!(github.user("maintainer").labels(&issue, "agent-build").await, None);
    client.post(LABELS, json!({"labels": ["in-progress"]})).await;
    github.settle().await;

    let received = received.lock().unwrap();
    assert_eq!(received.len(), 2);
    for ((headers, body), (sender, label)) in
        received.iter().zip([("maintainer", "agent-build"), ("agent-build[bot]", "in-progress")])
    {
        let payload: Value = serde_json::from_slice(body).unwrap();
        assert!(headers["x-github-event"] == "issues" && payload["action"] == "labeled");
        assert!(payload["sender"]["login"] == sender && payload["label"]["name"] == label);
        assert_eq!(payload["installation"]["id"], github.installation_id("acme"));
    }
}

#[tokio::test]
async fn an_event_outside_the_manifest_is_not_sent() {
    let (github, ..) = shop().await;
    let received = receive(&github).await;

    let notices = vec![Notice { event: "star", payload: json!({"action": "created"}) }];
    assert_eq!(crate::github::Event { shared: github.shared.clone(), notices }.await, None);

    assert!(received.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_withheld_delivery_is_sent_late_again_or_altered() {
    let (github, issue, _) = shop().await;
    let received = receive(&github).await;
    let delivery = github.user("maintainer").labels(&issue, "agent-build").withheld();
    github.user("maintainer").edits_title(&issue, "Later").withheld();

    assert_eq!(delivery.send().await, Some(202));
    assert_eq!(delivery.form_encoded().send().await, Some(202));
    assert_eq!(delivery.signed_with("another secret").send().await, Some(401));
    assert_eq!(delivery.with_signature(None).send().await, Some(401));

    let received = received.lock().unwrap();
    assert!(received.iter().all(|(headers, _)| headers["x-github-delivery"] == delivery.guid()));
    let (name, form) = url::form_urlencoded::parse(&received[1].1).next().unwrap();
    assert_eq!((&*name, form.as_bytes()), ("payload", &received[0].1[..]));
    assert_eq!(github.attempts()[0].payload["issue"]["title"], "Add slugify");
}

#[tokio::test]
async fn every_action_has_a_payload_that_fits_its_schema() {
    let (github, _, client) = shop().await;
    github.commit(SHOP, "agent/1", &[("new", "")]);
    client.post(PULLS, json!({"title": "Add", "head": "agent/1", "base": "main"})).await;
    let pull = github.pull_requests(SHOP).remove(0).issue;

    for person in [github.user("reader"), github.user("helper[bot]"), github.ghost()] {
        let (issue, _) = person.opens_issue(SHOP, "Title", "Body").withheld();
        for thread in [&issue, &pull] {
            let (comment, _) = person.comments(thread, "Hello").withheld();
            for event in [
                person.edits_body(thread, &format!("Edited for #{}", issue.number)),
                person.labels(thread, "bug"),
                person.assigns(thread, "maintainer"),
                person.edits_comment(thread, comment, "Edited"),
                person.deletes_comment(thread, comment),
                person.closes(thread),
                person.reopens(thread),
                person.unlabels(thread, "bug"),
            ] {
                event.withheld();
            }
        }
    }
    github.assert_clean();
}

#[tokio::test]
async fn a_payload_that_breaks_its_schema_is_a_violation() {
    let (github, issue, _) = shop().await;
    let mut event = github.user("maintainer").labels(&issue, "bug");
    event.notices[0].payload["label"] = json!({"name": 1});

    event.withheld();

    assert!(github.take_violations()[0].contains("issues-labeled is wrong at '/label/name'"));
}
