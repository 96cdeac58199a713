//! A finding that is disputed and restated goes to a judge, whose ruling is final.

use insta::assert_snapshot;
use serde_json::json;

use super::support::{disputes, rules, second_unmet};
use crate::world::*;

const SPACES: &str = "A name with a space is cut off";
const DASHES: &str = "A name with a dash is dropped";
const EVIDENCE: &str = "`sh greet.sh 'Ada L'` prints `Hello, Ada L`.";

/// The implementer disputes F1 in round two, and in round three both disputes it and edits.
async fn disputed(reviews: impl IntoIterator<Item = Act>) -> World {
    let world = World::new().await;
    let last = disputes("F1", "I still disagree.").after("echo '# quoted' >> greet.sh");
    world.agents.script("implementer", [delivers(GOOD_EDIT), disputes("F1", EVIDENCE), last]);
    world.agents.script("reviewer", reviews);
    world
}

#[tokio::test]
async fn overruling_the_last_blocker_approves_and_the_report_says_who_did() {
    let world = disputed([objects(&[SPACES])]).await;
    world.agents.script("judge", [rules("overruled", "The reviewer left the name unquoted.").after("touch by-judge")]);

    let ran = world.run().await;

    ran.assert_approved(2);
    assert_eq!(world.agents.order(), ["implementer", "reviewer", "implementer", "reviewer", "judge"]);
    assert_eq!(world.changed_on(ran.branch()), ["M greet.sh"]);
    assert_snapshot!(steady(ran.report()));
}

#[tokio::test]
async fn the_judge_sees_one_finding_and_both_sides_and_the_other_blocker_stands() {
    let world = disputed([objects(&[SPACES, DASHES]), objects(&[SPACES, DASHES]), objects(&[SPACES])]).await;
    world.agents.script("judge", [rules("overruled", "It works when quoted.")]);

    let ran = world.run().await;

    ran.assert_approved(3);
    let judge = only(world.agents.turns("judge"));
    assert_eq!(judge.session, None);
    assert_snapshot!(judge.prompt[judge.prompt.find("# The request").unwrap()..]);
    assert_has(&world.prompt_of("implementer", 2), DASHES);
    assert_lacks(&world.prompt_of("implementer", 2), SPACES);
    assert_has(ran.report(), "the reviewer held only what a judge had overruled");
}

#[tokio::test]
async fn an_upheld_finding_goes_back_with_the_ruling_and_is_then_fixed() {
    let world = disputed([objects(&[SPACES]), objects(&[SPACES]), approves()]).await;
    world.agents.script("judge", [rules("upheld", "Two unquoted words lose the second.")]);

    let ran = world.run().await;

    ran.assert_approved(3);
    assert_has(&world.prompt_of("implementer", 2), "Two unquoted words lose the second.");
    assert_has(ran.report(), "Upheld by the judge: Two unquoted words lose the second.\n  - Fixed in round 3.");
}

#[tokio::test]
async fn an_upheld_finding_cannot_be_disputed_again() {
    let world = disputed([objects(&[SPACES])]).await;
    world.agents.script("judge", [rules("upheld", "Two unquoted words lose the second."), rules("overruled", "No.")]);

    let ran = world.run().await;

    ran.assert_stopped("no_progress");
    assert_eq!(world.agents.turns("judge").len(), 1);
    assert_has(ran.report(), &format!("Disputed: {EVIDENCE}\n  - Upheld by the judge: Two unquoted words"));
}

#[tokio::test]
async fn no_judge_is_needed_when_the_next_reviewer_drops_the_finding() {
    let world = disputed([objects(&[SPACES]), approves()]).await;

    let ran = world.run().await;

    ran.assert_approved(2);
    assert!(world.agents.turns("judge").is_empty());
    assert_has(ran.report(), "Dropped: the reviewer of round 2 did not find it.");
}

#[tokio::test]
async fn a_dispute_without_evidence_or_of_an_unknown_finding_is_refused() {
    for (dispute, why) in [
        (disputes("F1", " "), "the dispute of F1 needs `evidence`"),
        (disputes("F9", EVIDENCE), r#"`disputes` has "F9", which is not the id of a finding. The ids are F1."#),
    ] {
        let world = World::new().await;
        world.agents.script("implementer", [delivers(GOOD_EDIT), dispute]).script("reviewer", [objects(&[SPACES])]);

        world.run().await.assert_stopped("agent_failed");

        assert_eq!(world.agents.order(), ["implementer", "reviewer", "implementer", "implementer"]);
        assert_has(&world.prompt_of("implementer", 2), why);
    }
}

#[tokio::test]
async fn the_judge_of_the_last_blocker_is_told_which_criteria_rest_on_it() {
    let world = disputed([objects(&[SPACES]).with("criteria", second_unmet())]).await;
    world.agents.script("judge", [rules("overruled", "There is no stray comma.")]);

    let ran = world.run().await;

    ran.assert_approved(2);
    assert_has(&world.prompt_of("judge", 0), "AC2: `sh greet.sh` printed a stray comma.");
    assert_has(ran.report(), "**The reviewer did not approve it**");
    assert_has(ran.report(), "| AC2 | With no name it prints `Hello` | ❌ |");
}

#[tokio::test]
async fn a_judge_that_gives_no_ruling_approves_nothing() {
    let world = disputed([objects(&[SPACES])]).await;
    world.agents.script("judge", [reports(json!({"ruling": "both have a point", "reason": ""}))]);

    world.run().await.assert_stopped("agent_failed");

    assert_eq!(world.agents.turns("judge").len(), 2);
}

#[tokio::test]
async fn a_new_blocker_that_borrows_an_overruled_id_still_blocks() {
    let own_numbering =
        json!([{"id": "F1", "severity": "blocking", "path": "greet.sh", "problem": "It deletes files"}]);
    let last = objects(&[]).with("findings", own_numbering);
    let world = disputed([objects(&[SPACES, DASHES]), objects(&[SPACES, DASHES]), last]).await;
    world.agents.script("judge", [rules("overruled", "The reviewer left the name unquoted.")]);

    let ran = world.run().await;

    assert_has(ran.assert_stopped("max_rounds").report(), "**F3** (blocking, `greet.sh`) It deletes files");
}
