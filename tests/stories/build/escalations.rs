//! A stop is a new comment that says why and what to do. The work is pushed, and no pull request opens.

use insta::assert_snapshot;
use serde_json::json;

use super::support::{BAD_EDIT, BRANCH};
use crate::world::*;

/// Builds the usual issue to a stop that leaves `branches`, and gives the comment.
async fn escalation(world: &World, branches: &[&str]) -> String {
    let issue = world.build_issue().await;
    assert_eq!(world.github.pull_requests(REPO), []);
    assert_eq!(world.github.branches(REPO), branches);
    let [history, stop] = &world.github.bot_comments(&issue)[..] else { panic!("not two comments") };
    assert_has(&history.body, "## 🛑 Stopped: ");
    assert_eq!(stop.earlier_bodies, [""; 0]);
    steady(&stop.body)
}

#[tokio::test]
async fn a_blocked_implementer() {
    let world = World::new().await;
    let blocked =
        json!({"status": "blocked", "summary": "Names come from the accounts service, which has no test double."});
    world.agents.script("implementer", [reports(blocked).after(GOOD_EDIT)]);

    assert_snapshot!(escalation(&world, &[BRANCH, "main"]).await);
    assert_eq!(world.agents.order(), ["implementer"]);
    assert_has(&world.github.file(REPO, BRANCH, "greet.sh").unwrap(), "${1:+, $1}");
}

#[tokio::test]
async fn an_empty_diff() {
    let world = World::new().await;
    world.agents.script("implementer", [delivers("").with("summary", json!("It already works."))]);

    assert_snapshot!(escalation(&world, &["main"]).await);
}

#[tokio::test]
async fn a_third_red_gate() {
    let world = World::new().await;
    world.agents.on("implementer", |asked| delivers(&format!("{BAD_EDIT}; echo 'echo {}' >> greet.sh", asked.nth + 1)));

    assert_snapshot!(escalation(&world, &[BRANCH, "main"]).await);
    assert_eq!(world.agents.order(), ["implementer"; 3]);
    assert_eq!(world.github.file(REPO, BRANCH, "greet.sh").unwrap(), "echo Goodbye\necho 3\n");
}

#[tokio::test]
async fn a_round_without_progress() {
    let world = World::new().await;
    world.agents.script("reviewer", [objects(&["A name with a space is cut off"])]);

    assert_snapshot!(escalation(&world, &[BRANCH, "main"]).await);
}

#[tokio::test]
async fn three_rounds_without_approval() {
    let world = World::new().await;
    let last = json!([{
        "severity": "blocking", "path": "greet.sh", "line": 2, "problem": "No name leaves a comma",
        "evidence": "It printed `Hello,`.", "repro": "sh greet.sh",
    }]);
    let last = objects(&[]).with("findings", last).with("criteria", super::support::second_unmet());
    world.agents.script("reviewer", [objects(&["A space cuts the name"]), objects(&["A dash drops it"]), last]);

    assert_snapshot!(escalation(&world, &[BRANCH, "main"]).await);
    assert_eq!(world.agents.order().len(), 6);
    assert_has(&world.github.file(REPO, BRANCH, "greet.sh").unwrap(), "# round 3");
}

#[tokio::test]
async fn a_reviewer_that_twice_gives_no_report() {
    let world = World::new().await;
    world.agents.script("reviewer", [says_nothing(), says_nothing(), approves()]);

    assert_snapshot!(escalation(&world, &[BRANCH, "main"]).await);
    assert_eq!(world.agents.order(), ["implementer", "reviewer", "reviewer"]);
}

#[tokio::test]
async fn a_broken_config() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nmax_rounds: 5\n");

    assert_snapshot!(escalation(&world, &["main"]).await);
    world.assert_nothing_built();
}
