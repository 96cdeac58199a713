//! The implementer's turns, the gate between them, and the limits on both.

use serde_json::{Value, json};

use super::support::{BAD_EDIT, STAMPED_GATE, stamp};
use crate::world::*;

fn partial(shell: &str) -> Act {
    delivers(shell).with("status", json!("partial")).with("remaining", json!("Handle a missing name."))
}

#[tokio::test]
async fn the_implementer_keeps_its_session_and_tree_and_gets_blocking_findings_verbatim() {
    let world = World::new().await;
    let problem = "`greet.sh \"Ada L\"` drops <all> after the space & *more*,\nsee @maintainer in #12";
    let findings = json!([
        {"severity": "minor", "path": "test.sh", "problem": "The message could be kinder"},
        {"severity": "blocking", "path": "greet.sh", "line": 2, "problem": problem, "evidence": "It printed Ada.", "repro": "sh greet.sh 'Ada L'"},
    ]);
    world.agents.script("reviewer", [objects(&[]).with("findings", findings), approves()]);
    world.agents.script("implementer", [delivers(GOOD_EDIT), delivers("cat greet.sh; echo >> greet.sh")]);

    let ran = world.run().await;

    ran.assert_approved(2);
    let [first, second] = &world.agents.turns("implementer")[..] else { panic!("not two turns") };
    assert_eq!((first.round, first.session.as_deref()), (1, None));
    assert_eq!((second.round, second.session.as_deref()), (2, Some("the-session")));
    assert_has(&second.printed, "${1:+, $1}");
    for part in ["### F1", problem, "greet.sh:2", "It printed Ada.", "sh greet.sh 'Ada L'"] {
        assert_has(&second.prompt, part);
    }
    assert_lacks(&second.prompt, "kinder");
    assert_has(ran.report(), "**F2** (minor, `test.sh`) The message could be kinder");
}

#[tokio::test]
async fn partial_goes_back_once_with_what_remains_and_then_on_to_review() {
    let world = World::new().await;
    world.agents.script("implementer", [partial(""), partial(GOOD_EDIT)]);

    world.run().await.assert_approved(1);

    assert_eq!(world.agents.order(), ["implementer", "implementer", "reviewer"]);
    assert_has(&world.prompt_of("implementer", 1), "Handle a missing name.");
}

#[tokio::test]
async fn an_empty_diff_is_no_success_whatever_was_touched_or_committed() {
    let world = World::new().await;
    world.agents.script("implementer", [delivers("touch greet.sh; mkdir empty; git commit --allow-empty -m Done")]);

    let ran = world.run().await;

    ran.assert_stopped("no_changes");
    assert_eq!((&ran.json["branch"], world.agents.order()), (&Value::Null, vec!["implementer".into()]));
}

#[tokio::test]
async fn two_red_gates_in_each_round_go_back_with_their_output_and_cost_no_round() {
    let world = World::new().await;
    world.agents.on("implementer", |asked| match asked.nth % 3 {
        2 => delivers(&format!("{GOOD_EDIT}; echo '# {}' >> greet.sh", asked.nth)),
        _ => delivers(&format!("echo 'echo Wrong {}' > greet.sh", asked.nth)),
    });
    world.agents.script("reviewer", [objects(&["A name with a space is cut off"]), approves()]);

    let ran = world.run().await;

    ran.assert_approved(2);
    let turns = world.agents.turns("implementer");
    assert_eq!(turns.iter().map(|turn| turn.round).collect::<Vec<_>>(), [1, 1, 1, 2, 2, 2]);
    assert_has(&turns[2].prompt, "expected Hello, got: Wrong 1");
    assert_lacks(&turns[3].prompt, "expected Hello");
    assert_has(&turns[4].prompt, "A name with a space is cut off");
    assert_eq!(ran.report().matches("gate green after 2 red runs").count(), 2);
}

#[tokio::test]
async fn a_tree_is_gated_once_within_a_build_and_across_builds() {
    let world = World::new().await;
    world.configure(STAMPED_GATE);
    world.agents.script("implementer", [delivers(BAD_EDIT), delivers(BAD_EDIT), delivers(GOOD_EDIT)]);

    world.run().await.assert_approved(1);
    world.run_spec(&format!("# Another request\n\n{SPEC}")).await.assert_approved(1);

    let (red, green) = (stamp(&world.prompt_of("implementer", 1)), stamp(&world.prompt_of("reviewer", 0)));
    assert_eq!(stamp(&world.prompt_of("implementer", 2)), red);
    assert_eq!(stamp(&world.prompt_of("reviewer", 1)), green);
    assert_ne!(red, green);
}

#[tokio::test]
async fn the_same_blocker_again_stops_at_once_whether_known_by_id_or_by_wording() {
    let by_id = json!({"id": "F1", "severity": "blocking", "path": "greet.sh", "problem": "Still cut off"});
    let by_wording =
        json!({"severity": "blocking", "path": "./greet.sh", "problem": "a name with a space  is cut off."});
    for again in [by_id, by_wording] {
        let world = World::new().await;
        let restates = objects(&[]).with("findings", json!([again]));
        world.agents.script("reviewer", [objects(&["A name with a space is cut off"]), restates, approves()]);

        let ran = world.run().await;

        ran.assert_stopped("no_progress");
        assert_eq!((&ran.json["rounds"], world.agents.order().len()), (&json!(2), 4));
        assert_lacks(ran.report(), "**F2**");
    }
}

#[tokio::test]
async fn fixing_one_of_two_blockers_is_progress() {
    let world = World::new().await;
    let (spaces, dashes) = ("A name with a space is cut off", "A name with a dash is dropped");
    world.agents.script("reviewer", [objects(&[spaces, dashes]), objects(&[dashes]), approves()]);

    let ran = world.run().await;

    ran.assert_approved(3);
    assert_has(ran.report(), &format!("{spaces}\n  - Fixed in round 2.\n- **F2** (blocking, `greet.sh`) {dashes}"));
    assert_lacks(&world.prompt_of("implementer", 2), spaces);
}

#[tokio::test]
async fn a_repository_may_allow_fewer_rounds() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nmax_rounds: 1\n");
    world.agents.script("reviewer", [objects(&["A name with a space is cut off"]), approves()]);

    world.run().await.assert_stopped("max_rounds");

    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn work_that_came_without_a_report_is_there_for_the_second_try() {
    let world = World::new().await;
    world.agents.script("implementer", [says_nothing().after(GOOD_EDIT), delivers("")]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(&world.prompt_of("implementer", 1), "gave no usable report");
    assert_eq!(world.changed_on(ran.branch()), ["M greet.sh"]);
}
