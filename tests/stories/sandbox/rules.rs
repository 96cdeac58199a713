//! A tree that breaks a rule goes back like a red gate, and is never pushed.

use serde_json::json;

use super::probe::dummy_token;
use crate::world::*;

const ADDS_A_WORKFLOW: &str = "mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml";

/// The implementer breaks a rule and then undoes that. Returns what it is told in between.
async fn told_after(world: &World, breach: &str) -> String {
    let undo = "git clean -fdq; git checkout -q .";
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(breach), delivers(undo).after(GOOD_EDIT)]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_eq!(world.agents.order(), ["implementer", "implementer", "reviewer"]);
    assert_eq!(world.git(&["log", "--format=", "--name-only", &format!("main..{}", ran.branch())]), "greet.sh");
    world.implementer_prompt(1)
}

#[tokio::test]
async fn the_github_folder_is_protected_by_default_and_a_change_cannot_lift_that() {
    let world = World::new().await;

    let told = told_after(&world, &format!("{ADDS_A_WORKFLOW}; echo 'protected: []' >> .github/agent-build.yml")).await;

    assert_has(&told, ".github/agent-build.yml is protected\n.github/workflows/ci.yml is protected");
}

#[tokio::test]
async fn a_protected_file_cannot_be_moved_removed_or_made_executable() {
    let world = World::new().await;
    world.commit(&[("legal/a", "a"), ("legal/b", "b"), ("legal/c", "c")]);
    world.configure("gate: sh test.sh\nprotected: [legal]");

    let told = told_after(&world, "mv legal/a a; rm legal/b; chmod +x legal/c").await;

    assert_has(&told, "legal/a is protected\nlegal/b is protected\nlegal/c is protected");
}

#[tokio::test]
async fn a_change_outside_the_scope_goes_back() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nscope: [greet.sh]");

    let told = told_after(&world, "echo true > test.sh").await;

    assert_has(&told, "test.sh is outside the scope");
    assert_lacks(&told, "greet.sh is outside");
}

#[tokio::test]
async fn an_oversized_file_goes_back() {
    let world = World::new().await;

    assert_has(&told_after(&world, "head -c 6M /dev/zero > dump.bin").await, "dump.bin is larger than 5 MB");
}

#[tokio::test]
async fn an_added_secret_goes_back_without_being_repeated() {
    let world = World::new().await;
    world.set_env("MIRROR_TOKEN", "mirror-7Hq2Lx9Vw4").set("sandbox.env", json!(["MIRROR_TOKEN"]));
    let token = dummy_token();
    let adds = format!("echo '# {token}' >> test.sh; echo $MIRROR_TOKEN > mirror.txt; touch key-$MIRROR_TOKEN");

    let told = told_after(&world, &adds).await;

    assert_has(&told, "test.sh adds a GitHub token on line 7");
    assert_has(&told, "mirror.txt adds one of the operator's secrets on line 1");
    assert_has(&told, "key-[redacted] has one of the operator's secrets in its name");
    assert_lacks(&told, &token);
}

#[tokio::test]
async fn a_secret_that_the_base_already_has_may_stay_or_move() {
    let world = World::new().await;
    world.commit(&[("stays.txt", &format!("a {}\n", dummy_token())), ("moves.txt", &format!("b {}\n", dummy_token()))]);
    world.agents.script("implementer", [delivers(GOOD_EDIT).after("echo more >> stays.txt; mv moves.txt moved.txt")]);

    world.run().await.assert_approved(1);

    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn a_third_breach_escalates_and_nothing_is_pushed() {
    let breaches = [
        (ADDS_A_WORKFLOW.into(), "`.github/workflows/ci.yml` is protected"),
        (format!("echo {} > key.txt", dummy_token()), "`key.txt` adds a GitHub token on line 1"),
        ("head -c 6M /dev/zero > dump.bin".into(), "`dump.bin` is larger than 5 MB"),
        ("touch other.md".into(), "`other.md` is outside the scope"),
    ];
    let world = World::new().await;
    world.configure("gate: sh test.sh\nscope: ['*.sh', '*.txt', '*.bin']");
    for (breach, explained) in breaches {
        world.agents.script("implementer", [delivers(GOOD_EDIT).after(&breach)]);

        let escalation = world.escalation(&world.build_issue().await);

        assert_has(&escalation, explained);
        assert_has(&escalation, "were not pushed");
    }
    assert_eq!(world.agents.order(), ["implementer"; 12]);
    assert_eq!(world.github.branches(REPO), ["main"]);
}

#[tokio::test]
async fn a_breach_is_not_pushed_when_the_build_stops_for_another_reason() {
    let blocked = delivers(GOOD_EDIT).with("status", json!("blocked"));
    for (act, reason) in [(blocked, "blocked"), (says_nothing(), "agent_failed")] {
        let world = World::new().await;
        world.agents.script("implementer", [act.after(ADDS_A_WORKFLOW)]);

        let ran = world.run().await;

        assert_has(ran.assert_stopped(reason).report(), "were not pushed");
        assert_eq!(world.git(&["branch", "--format=%(refname:short)"]), "main");
    }
}

#[tokio::test]
async fn a_breach_in_a_later_round_keeps_only_the_earlier_work() {
    let world = World::new().await;
    world.agents.script("implementer", [delivers(GOOD_EDIT), delivers(ADDS_A_WORKFLOW)]);
    world.agents.script("reviewer", [objects(&["Nothing runs the test"])]);

    let ran = world.run().await;

    assert_has(ran.assert_stopped("gate_red").report(), "were not pushed");
    assert_eq!(world.git(&["log", "--format=", "--name-only", &format!("main..{}", ran.branch())]), "greet.sh");
}
