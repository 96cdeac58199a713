//! What a reviewer is given, and which of its verdicts count.

use insta::assert_snapshot;
use serde_json::json;

use super::support::second_unmet;
use crate::world::*;

#[tokio::test]
async fn a_fresh_reviewer_gets_the_whole_diff_and_nothing_that_the_implementer_said() {
    let world = World::new().await;
    let talkative = |shell: &str| {
        delivers(&format!("{shell}; git add -A; git commit -m 'PRIVATE commit'; echo PRIVATE | tee ~/notes /tmp/notes"))
            .with("summary", json!("PRIVATE summary"))
            .with("note", json!("PRIVATE note"))
            .with("commits", json!([{"message": "PRIVATE concern", "paths": ["."]}]))
    };
    let dispute = json!([{"finding": "F1", "evidence": "PRIVATE dispute"}]);
    let second = talkative("echo 'Give a name.' > README.md").with("disputes", dispute);
    world.agents.script("implementer", [talkative(GOOD_EDIT), second]);
    let looks_around = "git log --all --reflog; cat ~/notes /tmp/notes; sh greet.sh Ada";
    world.agents.script("reviewer", [objects(&["The option is not documented"]), approves().after(looks_around)]);

    world.run().await.assert_approved(2);

    let second = &world.agents.turns("reviewer")[1];
    assert_eq!((second.round, &second.session), (2, &None));
    assert_eq!(second.schema["required"], json!(["verdict"]));
    assert_has(&second.printed, "Hello, Ada");
    assert_lacks(&second.printed, "PRIVATE");
    assert_lacks(&second.prompt, "PRIVATE");
    assert_snapshot!(second.prompt[second.prompt.find("# The request").unwrap()..]);
}

#[tokio::test]
async fn whatever_a_reviewer_changes_is_thrown_away() {
    let world = World::new().await;
    let meddles = "ls . ~; echo 'exit 0' > test.sh; touch by-reviewer ~/by-reviewer";
    world.agents.script("reviewer", [objects(&["A name is cut off"]).after(meddles), approves().after(meddles)]);

    let ran = world.run().await;

    ran.assert_approved(2);
    assert_eq!(world.changed_on(ran.branch()), ["M greet.sh"]);
    assert_has(&world.agents.turns("reviewer")[1].printed, "greet.sh");
    assert_lacks(&world.agents.turns("reviewer")[1].printed, "by-reviewer");
}

#[tokio::test]
async fn approve_is_no_approval_with_a_blocker_or_a_criterion_that_is_not_met() {
    let with_blocker = objects(&["A name with a space is cut off"]).with("verdict", json!("approve"));
    let with_unmet = approves().with("criteria", second_unmet());
    for (verdict, sent_back) in [
        (with_blocker, "A name with a space is cut off"),
        (with_unmet, "AC2 is not met: With no name it prints `Hello`\nEvidence: `sh greet.sh` printed a stray comma."),
    ] {
        let world = World::new().await;
        world.agents.script("reviewer", [verdict, approves()]);

        world.run().await.assert_approved(2);

        assert_has(&world.prompt_of("implementer", 1), sent_back);
    }
}

#[tokio::test]
async fn minor_findings_are_shown_and_block_nothing() {
    let world = World::new().await;
    let minor =
        json!([{"severity": "minor", "path": "greet.sh", "problem": "printf is more portable", "mood": "calm"}]);
    world.agents.script("reviewer", [approves().with("findings", minor)]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "**F1** (minor, `greet.sh`) printf is more portable");
}

#[tokio::test]
async fn an_unusable_report_gets_one_more_try_that_is_told_why() {
    for (bad_turn, why) in [
        (says_nothing(), "printed nothing"),
        (approves().with("verdict", json!("looks good")), "verdict: unknown variant `looks good`"),
        (objects(&[]), "`request_changes` needs a blocking finding"),
    ] {
        let world = World::new().await;
        world.agents.script("reviewer", [bad_turn, approves()]);

        world.run().await.assert_approved(1);

        assert_eq!(world.agents.order(), ["implementer", "reviewer", "reviewer"]);
        assert_has(&world.prompt_of("reviewer", 1), why);
    }
}

#[tokio::test]
async fn a_diff_too_long_for_a_prompt_says_so_and_can_be_read_in_the_copy() {
    let world = World::new().await;
    world.agents.script("implementer", [delivers(GOOD_EDIT).after("seq 70000 > a-long-list.txt")]);
    world.agents.script("reviewer", [approves().after("git diff HEAD~ -- greet.sh")]);

    world.run().await.assert_approved(1);

    let review = only(world.agents.turns("reviewer"));
    assert_has(&review.prompt, "2 files changed");
    assert_has(&review.prompt, "+echo \"Hello${1:+, $1}\"");
    assert_has(&review.prompt, "too long to show in full. Read the rest with `git diff HEAD~ -- PATH`");
    assert_has(&review.printed, "+echo \"Hello${1:+, $1}\"");
}
