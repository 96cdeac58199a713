//! An agent's commands run as they are written, and are redacted where they are shown.

use crate::operator::visitor::Visitor;
use crate::plans::support::*;

/// Passes only while the password is there.
const COMMAND: &str = "echo postgres://app:app@localhost/test | grep -q 'app:app'";
const PASSWORD: &str = "app:app@";
const SHOWN: &str = "postgres://app:[redacted]@localhost/test";

fn names_test(command: &str) -> Act {
    delivers(GOOD_EDIT).with("tests", json!([{"criterion": "AC1", "path": "test.sh", "command": command}]))
}

#[tokio::test]
async fn a_tests_command_and_a_repro_run_as_written_and_are_shown_redacted() {
    let world = World::new().await;
    let finding = json!({"severity": "minor", "path": "greet.sh", "problem": "Slow", "repro": format!("! {COMMAND}")});
    world.agents.script("implementer", [names_test(COMMAND)]);
    world.agents.script("reviewer", [approves().with("findings", json!([finding]))]);

    let issue = world.build_issue().await;

    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
    let (body, visitor) = (world.pull_request().body, Visitor::logged_in(&world).await);
    assert_has(&body, SHOWN);
    let mut pages = String::new();
    for step in 1..=world.stored("SELECT MAX(id) FROM spans").await {
        pages += &visitor.get(&format!("/builds/1/steps/{step}")).await.text();
    }
    assert_has(&pages, &format!("! echo {SHOWN} | grep -q 'app:app' failed"));
    for shown in [body, pages, visitor.get("/builds/1").await.text(), world.history(&issue), world.log()] {
        assert_lacks(&shown, PASSWORD);
    }
}

#[tokio::test]
async fn a_tasks_check_runs_as_written() {
    let world = shop("").await;
    world.agents.script("planner", [proposes([task_with("1", json!({"check": COMMAND}))])]);
    world.agents.script("reviewer", [approves()]);
    world.agents.script("pm", [reports(json!({"criteria": ["The basket has a total"], "too_large": true}))]);

    let ran = world.run_spec("# Add a basket").await;

    assert_has(&turn_for(&world, "1").prompt, COMMAND);
    assert_lacks(ran.assert_approved(1).report(), PASSWORD);
    assert_lacks(&ran.output.stderr, PASSWORD);
}

#[tokio::test]
async fn a_command_that_holds_the_operators_secret_is_refused_and_never_stored() {
    let (world, secret) = (World::new().await, "mirror-7Hq2Lx9Vw4");
    world.set_env("MIRROR_TOKEN", secret).set("sandbox.env", json!(["MIRROR_TOKEN"]));
    world
        .agents
        .script("implementer", [names_test(&format!("test -n {secret}")), names_test("test -n \"$MIRROR_TOKEN\"")]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(&world.prompt_of("implementer", 1), "`tests.command` holds one of the operator's secrets");
    let files = world.path("data").read_dir().unwrap().filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    let stored: String = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    assert!(stored.contains("$MIRROR_TOKEN") && !stored.contains(secret));
    assert_lacks(&format!("{:?}", ran.output), secret);
}
