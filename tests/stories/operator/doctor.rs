//! `doctor`, on what is healthy and on what is not.

use serde_json::{Value, json};
use stand_ins::github::Level;
use stand_ins::model::Cli;

use super::*;

/// The checks that did not pass, each with its remedy.
async fn complaints(world: &World, args: &[&str]) -> Vec<String> {
    let output = world.cli(&[&["doctor", "--json"], args].concat()).await;
    let report: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}"));
    let checks = report["checks"].as_array().unwrap();
    let is_healthy = checks.iter().all(|check| check["result"] != "failed");
    assert_eq!((output.code, &report["ok"]), (i32::from(!is_healthy), &json!(is_healthy)));
    let line = |check: &Value| {
        assert!(check["result"] == "skipped" || check["remedy"].is_string(), "{check}");
        ["result", "check", "text", "remedy"].map(|key| check[key].as_str().unwrap_or_default()).join(" | ")
    };
    checks.iter().filter(|check| check["result"] != "ok").map(line).collect()
}

#[track_caller]
fn assert_complaints(found: &[String], expected: &[&str]) {
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    found.iter().zip(expected).for_each(|(found, part)| assert_has(found, part));
}

#[tokio::test]
async fn a_healthy_service_passes_with_no_model_call_and_no_write() {
    let world = World::new().await;
    world.cast("default", Cli::Claude).cast("reviewer", Cli::Codex).configure("setup: 'true'\ngate: sh test.sh\n");
    world.serve().await;
    world.github.add_ruleset(REPO, "creation", true);
    world.github.install("acme").await;
    let before = world.github.calls().len();

    let output = world.cli(&["doctor", &format!("{}/Acme/Shop.git", world.github.git_url())]).await;

    insta::assert_snapshot!(steady(&output.stdout));
    assert_eq!((output.code, world.model.calls().len()), (0, 0));
    let is_read = |route: &str| route.ends_with("access_tokens") || route.ends_with("git-upload-pack");
    assert!(world.github.calls()[before..].iter().all(|call| call.method == "GET" || is_read(&call.route)));
}

#[tokio::test]
async fn each_fault_is_named_with_its_remedy() {
    let world = World::new().await;
    world.set("agents.default", json!({"program": "no-claude"})).cast("reviewer", Cli::Codex);
    world.set_env("ANTHROPIC_API_KEY", "a-revoked-key").set_env("OPENAI_API_KEY", "");
    world.configure("gate: [sh test.sh, 'echo broken; false']\n");
    let issue = world.open_issue(TITLE, SPEC).await;
    world.github.lower_permission("acme", "checks", Level::Read);
    world.github.set_subscribed("push", false);
    world.github.add_ruleset(REPO, "creation", false);
    let comment = world.maintainer().comments(&issue, "Hello").withheld().1;
    assert_eq!(comment.signed_with("an old secret").send().await, Some(401));

    let output = world.cli(&["doctor", REPO]).await;

    insta::assert_snapshot!(steady(&output.stdout));
    assert_eq!(output.code, 1);
}

#[tokio::test]
async fn it_says_how_far_the_app_gets() {
    let world = World::new().await;
    world.publish();
    assert_complaints(&complaints(&world, &[]).await, &["warning | deliveries | GitHub has no record"]);
    world.github.deliver_to(&format!("http://{}/not-the-service", world.agents.address()));
    world.github.install("acme").await;
    assert_complaints(&complaints(&world, &[]).await, &["got 404"]);

    world.set("webhooks", json!(false));
    world.github.commit(REPO, "agent", &[("notes", "")]);
    world.set("allow", json!(["acme/blog"]));
    let in_the_way = ["failed | repository | acme/shop may not start", "warning | label", "Rename that branch"];
    assert_complaints(&complaints(&world, &[REPO]).await, &in_the_way);
    assert_complaints(&complaints(&world, &["acme/blog"]).await, &["is not installed on acme/blog"]);

    world.github.uninstall("acme");
    assert_complaints(&complaints(&world, &[]).await, &["/apps/agent-build/installations/new"]);

    world.set("github.app_id", json!(1));
    assert_complaints(&complaints(&world, &[REPO]).await, &["Check `github.app_id`", "skipped | repository"]);

    world.set("github.app_id", Value::Null).set("github.private_key_file", Value::Null);
    assert_complaints(&complaints(&world, &[]).await, &["There is no GitHub App yet"]);
    assert_complaints(&complaints(&world, &["--repo", "checkout"]).await, &[]);
    assert_eq!(world.cli(&["doctor", "shop"]).await.code, 2);
}

#[tokio::test]
async fn settings_are_tried_before_they_are_committed_in_place_of_the_committed_ones() {
    let world = World::new().await;
    world.configure("gaet: sh test.sh\n").set("webhooks", json!(false)).serve().await;
    let tried = async |yaml: &str, place: &[&str]| {
        std::fs::write(world.path("draft.yml"), yaml).unwrap();
        complaints(&world, &[place, &["--repo-config", "draft.yml"]].concat()).await
    };

    assert_complaints(&complaints(&world, &[REPO]).await, &["Did you mean `gate`?", "skipped | gate"]);
    assert_complaints(&tried("\u{feff}gate: sh test.sh\r\n", &[REPO]).await, &[]);
    let local = ["--repo", "checkout"];
    assert_complaints(&tried("Max-Rounds: 2\n", &local).await, &["draft.yml, line 1", "skipped"]);
    assert_complaints(&tried("max_rounds: 2\n", &local).await, &["No command that tests this repository"]);
    assert_complaints(
        &tried("gate: no-such-runner\n", &local).await,
        &["failed | gate | The gate command `no-such-runner`"],
    );
    let outside = format!("gate: test -e {}\n", world.path("app.pem").display());
    assert_complaints(&tried(&outside, &local).await, &["failed with exit code 1 on the base"]);
}
