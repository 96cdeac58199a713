//! Findings' commands, and what the next reviewer is told.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::support::*;
use crate::world::*;

fn finding(severity: &str, problem: &str, repro: &str) -> Value {
    json!({"severity": severity, "path": "greet.sh", "problem": problem, "repro": repro})
}

#[tokio::test]
async fn each_findings_command_is_run_on_this_tree_and_the_next() {
    let world = World::new().await;
    let findings = json!([
        finding("blocking", "There is no usage text", "grep -q Usage greet.sh"),
        finding("blocking", "A second name is dropped", "sh greet.sh Ada Bo | grep Bo"),
        finding("blocking", "It prints nothing", "sh greet.sh | grep Hello"),
        finding("minor", "It is not linted", "no-such-linter greet.sh"),
    ]);
    world.agents.script("implementer", [delivers(GOOD_EDIT), delivers("echo '# Usage: greet.sh NAME' >> greet.sh")]);
    world.agents.script("reviewer", [objects(&[]).with("findings", findings), approves()]);

    let ran = world.run().await;

    assert_snapshot!(steady(under(ran.assert_approved(2).report(), "### Rounds")));
    let result_for = |role, id| {
        let prompt = world.prompt_of(role, 1);
        under(&prompt, id).split_once("on the latest tree, and it ").unwrap().1.lines().next().unwrap().to_owned()
    };
    assert_eq!(["### F1", "### F3"].map(|id| result_for("implementer", id)), ["did not pass.", "passed."]);
    assert_eq!(["### F1", "### F2"].map(|id| result_for("reviewer", id)), ["passed.", "did not pass."]);
    assert_eq!(flags(&ran.json), ["still_reproduces", "untested_change", "criterion_untested"]);
    assert_has(ran.report(), "The reviewer dropped F2, but its command still fails");
}

#[tokio::test]
async fn a_findings_command_changes_nothing_that_is_delivered() {
    let world = World::new().await;
    let findings = json!([finding("minor", "It can be removed", "rm greet.sh; touch left-behind; false")]);
    world.agents.script("reviewer", [approves().with("findings", findings)]);

    let ran = world.run().await;

    assert_has(&steady(ran.assert_approved(1).report()), "It failed on `TREE`.");
    assert_eq!(world.changed_on(ran.branch()), ["M greet.sh"]);
}

#[tokio::test]
async fn from_round_two_the_reviewer_also_gets_what_changed_since_the_last_review() {
    let world = World::new().await;
    let news = "## What changed since the last review";
    world.agents.script("implementer", [delivers(GOOD_EDIT), delivers("echo 'Give a name.' > README.md")]);
    world.agents.script("reviewer", [objects(&["It is not documented"]), approves()]);

    world.run().await.assert_approved(2);

    assert_lacks(&world.prompt_of("reviewer", 0), news);
    let prompt = world.prompt_of("reviewer", 1);
    assert_has(under(&prompt, news), "+Give a name.");
    assert_lacks(under(&prompt, news), "greet.sh");
    for part in ["+Give a name.", "+++ b/greet.sh"] {
        assert_has(under(&prompt, "## The whole change"), part);
    }
}
