//! A base that moves, before the pull request opens and after.

use insta::assert_snapshot;
use stand_ins::github::{Fault, GIT_PUSH, Hold};

use super::*;

const ELSEWHERE: (&str, &str) = ("NEWS.md", "The shop is open.\n");

/// Builds the usual issue, and commits `file` to the base during the first review. Returns the turns after that.
async fn moved_in_review(
    world: &World,
    file: (&str, &str),
    later: impl IntoIterator<Item = Act>,
) -> (Issue, Vec<String>) {
    let pause = Pause::new();
    world.agents.script("reviewer", [approves().paused(&pause), approves()]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;
    world.agents.script("implementer", later);
    world.github.commit(REPO, "main", &[file]);
    let turns = after(world, async { pause.release() }).await;
    (issue, turns)
}

fn resolves() -> Act {
    does("Both the name and the exclamation mark are kept.", &format!("cat greet.sh; {RESOLUTION}"))
}

/// Two pull requests that change the same line.
async fn siblings(world: &World) -> [Issue; 2] {
    let issues = [world.build_issue().await, world.build("Greet guests too", SPEC).await];
    idle(world).await;
    issues
}

fn are_up_to_date(world: &World) -> Vec<bool> {
    world.github.pull_requests(REPO).iter().map(|pull| has_commit(world, &pull.head, "main")).collect()
}

#[tokio::test]
async fn before_opening_the_approval_is_carried_over_a_clean_merge_with_the_same_patch() {
    let world = World::new().await;

    let (_, turns) = moved_in_review(&world, ELSEWHERE, [says_nothing()]).await;

    assert_eq!(turns, NOBODY);
    assert!(has_commit(&world, BRANCH, "main"));
    assert_eq!(subjects(&world), [TITLE]);
    assert_receipt_covers_the_head(&world);
    assert_snapshot!("carried", verdict(&world.pull_request()));
}

#[tokio::test]
async fn before_opening_a_patch_that_the_merge_changed_is_reviewed_again() {
    let world = World::new().await;
    world.agents.script("implementer", [delivers(&format!("{GOOD_EDIT}; echo 'The shop is open.' > NEWS.md"))]);

    let (_, turns) = moved_in_review(&world, ELSEWHERE, [says_nothing()]).await;

    assert_eq!(turns, ["reviewer"]);
    assert_has(&verdict(&world.pull_request()), "a fresh reviewer approved it");
    assert_receipt_covers_the_head(&world);
}

#[tokio::test]
async fn before_opening_a_clean_merge_that_turns_the_gate_red_goes_back_to_the_implementer() {
    let world = World::new().await;
    let stricter = ("test.sh", "sh greet.sh Ada | grep -v 'Ada$' || { echo 'A name needs a mark'; exit 1; }\n");

    let (_, turns) = moved_in_review(&world, stricter, [delivers(RESOLUTION)]).await;

    assert_eq!(turns, ONE_ROUND);
    assert_has(&last_turn(&world, "implementer").prompt, "A name needs a mark");
    assert_has(&verdict(&world.pull_request()), "a fresh reviewer approved it");
}

#[tokio::test]
async fn before_opening_conflict_markers_are_never_pushed_and_a_retry_resolves_them() {
    let world = World::new().await;

    let (issue, turns) = moved_in_review(&world, RIVAL_GREETING, [does("It looks fine to me.", "")]).await;

    assert_eq!(turns, ["implementer"; 3]);
    assert_has(&world.agents.turns("implementer")[1].prompt, "The work conflicts with newer commits");
    assert_eq!(world.github.pull_requests(REPO), []);
    assert_lacks(&on_branch(&world, "greet.sh"), "<<<<<<<");
    assert_snapshot!("markers_left_in", posted(&world.escalation(&issue)));

    world.agents.script("implementer", [resolves()]);
    assert_eq!(after(&world, world.maintainer().comments(&issue, "/agent-build retry")).await, ONE_ROUND);

    assert_has(&last_turn(&world, "implementer").printed, "<<<<<<<");
    assert!(has_commit(&world, BRANCH, "main"));
    assert_receipt_covers_the_head(&world);
}

#[tokio::test]
async fn by_default_only_a_conflict_brings_the_base_in() {
    let world = World::new().await;
    let (_, turns) = moved_in_review(&world, RIVAL_GREETING, [resolves()]).await;
    assert_eq!((turns, subjects(&world)), (ONE_ROUND.map(String::from).into(), vec![TITLE.to_owned()]));
    let pull = world.pull_request();

    assert_eq!(base_gets(&world, ELSEWHERE).await, NOBODY);
    assert_eq!(world.pull_request(), pull);

    world.agents.script(
        "implementer",
        [does("It has both marks.", &format!("cat greet.sh; {}", RESOLUTION.replace("}!", "}!!")))],
    );
    assert_eq!(base_gets(&world, ("greet.sh", "#!/bin/sh\necho \"Hello!!\"\n")).await, ONE_ROUND);

    assert_has(&last_turn(&world, "implementer").printed, "<<<<<<<");
    assert!(has_commit(&world, BRANCH, "main") && has_commit(&world, BRANCH, &pull.head_sha));
    assert_eq!(subjects(&world), [TITLE, "Merge branch 'main'"]);
    assert_eq!(warnings(&world.pull_request()), "");
    assert_receipt_covers_the_head(&world);
    assert_snapshot!("answer_to_a_conflict", only(answers(&world, &pull)));
}

#[tokio::test]
async fn on_request_the_base_is_brought_in_only_by_the_command() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nupdate: on_request\n");
    let (_, pull) = opened(&world).await;

    assert_eq!(command(&world, &pull, "update").await, NOBODY);
    assert_eq!(world.pull_request().head_sha, pull.head_sha);

    base_gets(&world, ELSEWHERE).await;
    assert_eq!(command(&world, &pull, "update").await, NOBODY);
    assert!(has_commit(&world, BRANCH, "main"));
    assert_snapshot!("answers_to_updates", answers(&world, &pull).join("\n"));

    let head = world.pull_request().head_sha;
    assert_eq!(base_gets(&world, RIVAL_GREETING).await, NOBODY);
    assert_snapshot!("conflict", warnings(&world.pull_request()));

    world.agents.script("implementer", [delivers("")]);
    assert_eq!(command(&world, &pull, "update").await, ["implementer"; 3]);
    assert_eq!(world.pull_request().head_sha, head);
    assert_snapshot!("update_with_markers_left_in", answers(&world, &pull).pop().unwrap());

    world.agents.script("implementer", [resolves()]);
    assert_eq!(command(&world, &pull, "retry").await, ONE_ROUND);
    assert!(has_commit(&world, BRANCH, "main"));
    assert_eq!(warnings(&world.pull_request()), "");
}

#[tokio::test]
async fn with_always_siblings_are_updated_one_at_a_time_and_a_move_pays_for_one_conflict() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nupdate: always\n");
    let (issues, hold) = (siblings(&world).await, Hold::new());
    world.github.intercept("POST", GIT_PUSH, 1, Fault::hold_before(&hold));

    world.maintainer().pushes(REPO, "main", &[ELSEWHERE], "Move the base").await;
    hold.reached().await;
    assert_eq!(issues.each_ref().map(|issue| world.github.labels(issue).len()), [1, 0]);
    after(&world, hold.release()).await;

    assert_eq!((are_up_to_date(&world), world.agents.order().len()), (vec![true, true], 4));
    for pull in world.github.pull_requests(REPO) {
        assert_has(&verdict(&pull), "The approval is carried");
        assert_eq!(world.github.bot_comments(&pull.issue), []);
    }

    world.agents.script("implementer", [resolves()]);
    assert_eq!(base_gets(&world, RIVAL_GREETING).await, ONE_ROUND);
    assert_eq!(are_up_to_date(&world), [true, false]);
    let sibling = world.github.pull_requests(REPO).remove(1);
    assert_has(&warnings(&sibling), "`/agent-build update`");
    let remark = world.maintainer().reviews(&sibling, ReviewState::Commented, "It can wait.", &[]);
    assert_eq!(after(&world, remark).await, NOBODY);

    assert_eq!(base_gets(&world, ("NEWS.md", "The shop is closed.\n")).await, ONE_ROUND);
    assert_eq!(are_up_to_date(&world), [true, true]);
}
