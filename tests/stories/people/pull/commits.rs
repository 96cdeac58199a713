//! People's commits on our branch.

use insta::assert_snapshot;

use super::*;

#[tokio::test]
async fn a_persons_commit_makes_the_receipt_stale_until_the_branch_is_checked_again() {
    let world = World::new().await;
    let (_, pull) = opened(&world).await;

    let theirs = world.maintainer().pushes(REPO, BRANCH, &[("README.md", "Give a name.\n")], "Add a README").await;
    let red = world.github.ci(REPO, BRANCH, "lint").fails("README.md has no title", &[]);
    assert_eq!(after(&world, red).await, NOBODY, "their commit is theirs to fix");
    after(&world, world.github.ci(REPO, BRANCH, "lint").passes()).await;
    assert_snapshot!("stale", warnings(&world.pull_request()));

    assert_eq!(command(&world, &pull, "update").await, ["reviewer"]);

    let now = world.pull_request();
    assert_eq!((&now.head_sha, &*warnings(&now)), (&theirs, ""));
    assert_has(&last_turn(&world, "reviewer").prompt, "It touches:\n\n```\nREADME.md\n```");
    assert_receipt_covers_the_head(&world);
}

#[tokio::test]
async fn peoples_commits_are_built_on_even_on_a_protected_path_or_in_the_middle_of_a_follow_up() {
    let (world, pause) = (World::new().await, Pause::new());
    let (_, pull) = opened(&world).await;
    let settings = (".github/agent-build.yml", "gate: exit 1\n");
    let first = world.maintainer().pushes(REPO, BRANCH, &[settings], "Change the gate").await;
    world.agents.script("implementer", [answers_both().after("cat .github/agent-build.yml")]);
    world.agents.script("reviewer", [approves().paused(&pause), approves()]);

    let review = requests_two_changes(&world).await;
    pause.reached().await;
    let second = world.maintainer().pushes(REPO, BRANCH, &[("README.md", "Give a name.\n")], "Add a README").await;
    let turns = after(&world, async { pause.release() }).await;

    assert_eq!(turns, ["reviewer"], "the joined tree is reviewed, and the work is not done twice");
    assert_has(&last_turn(&world, "implementer").printed, settings.1);
    assert_eq!(subjects(&world), [TITLE, "Change the gate", "Add a README", "Address the review"]);
    assert!(has_commit(&world, BRANCH, &first) && has_commit(&world, BRANCH, &second));
    assert_eq!(warnings(&world.pull_request()), "");
    assert_receipt_covers_the_head(&world);
    assert_has(&only(replies(&world, &review).remove(0)), "it is a name");
    assert_eq!(answers(&world, &pull).len(), 1);
}

#[tokio::test]
async fn a_commit_that_a_person_amended_away_is_not_brought_back() {
    let (world, pause) = (World::new().await, Pause::new());
    let (_, pull) = opened(&world).await;
    world
        .agents
        .script("implementer", [answers_both().paused(&pause), delivers(&format!("cat greet.sh; {RESOLUTION}"))]);

    requests_two_changes(&world).await;
    pause.reached().await;
    let theirs = world.maintainer().force_pushes(REPO, BRANCH, &[RIVAL_GREETING], "Greet warmly").await;
    let turns = after(&world, async { pause.release() }).await;

    assert_eq!(turns, ["reviewer", "implementer", "reviewer"]);
    assert_has(&last_turn(&world, "implementer").printed, "<<<<<<<");
    assert!(has_commit(&world, BRANCH, &theirs) && !has_commit(&world, BRANCH, &pull.head_sha));
    assert_receipt_covers_the_head(&world);
}
