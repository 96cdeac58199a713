//! What ends follow-ups: the pull request's end, the budget, and too many reviews in a row.

use insta::assert_snapshot;

use super::*;

#[tokio::test]
async fn closing_or_merging_cancels_a_running_follow_up_and_frees_its_files() {
    let ends = async |is_merged: bool, title: &str| {
        let (world, pause) = (World::new().await, Pause::new());
        let (issue, pull) = opened(&world).await;
        let files = async || {
            let folders = std::fs::read_dir(world.path("data/builds")).unwrap().count();
            (folders, number(&world, "SELECT COUNT(*) FROM keepsakes").await > 0)
        };
        world.agents.script("implementer", [answers_both().paused(&pause)]);
        let review = requests_two_changes(&world).await;
        pause.reached().await;
        world.maintainer().comments(&pull.issue, "/agent-build fix and add a README").await;
        assert_eq!(files().await, (1, true));

        let end = if is_merged { world.maintainer().merges(&pull) } else { world.maintainer().closes(&pull.issue) };
        assert_eq!(after(&world, end).await, NOBODY);

        assert_eq!(files().await, (0, false));
        assert_has(&world.history(&issue), title);
        assert_eq!(world.github.labels(&issue), [""; 0]);
        assert_eq!(world.github.git(REPO, &["rev-parse", BRANCH]), pull.head_sha);
        assert_eq!((replies(&world, &review).concat(), answers(&world, &pull)), (vec![], vec![]));
        assert_eq!(command(&world, &pull, "retry").await, NOBODY);
        assert_has(&world.comments(&pull.issue, "reply").pop().unwrap(), "closed or merged");
    };
    tokio::join!(ends(false, "the pull request was closed"), ends(true, "the pull request was merged"));
}

#[tokio::test]
async fn follow_ups_spend_the_builds_own_budget() {
    let world = World::new().await;
    world.set("budget", json!({"build_usd": 1, "max_build_usd": 5}));
    world.agents.script("reviewer", [approves().costing(0.6)]);
    let (_, pull) = opened(&world).await;
    world.agents.script("implementer", [does("It has a README.", "echo 'Give a name.' > README.md").costing(0.6)]);

    assert_eq!(command(&world, &pull, "fix add a README").await, ["implementer"]);

    assert_eq!(world.pull_request(), pull);
    assert_snapshot!("budget_spent", only(answers(&world, &pull)));

    assert_eq!(command(&world, &pull, "retry --budget 3").await, ["reviewer"]);
    assert_eq!(on_branch(&world, "README.md"), "Give a name.\n");
}

#[tokio::test]
async fn after_ten_reviews_in_a_row_it_says_so_once_and_waits_for_a_command() {
    let world = World::new().await;
    let (_, pull) = opened(&world).await;
    world.agents.script("implementer", [does("It is so already.", "")]);
    let review = |nth| world.maintainer().reviews(&pull, ReviewState::ChangesRequested, &format!("Wish {nth}."), &[]);
    (1..12).for_each(|nth| drop(review(nth).withheld()));

    assert_eq!(after(&world, review(12)).await, ["implementer"; 10]);
    assert_eq!(after(&world, review(13)).await, NOBODY);

    let said = answers(&world, &pull);
    assert_eq!(said.len(), 11, "an answer to each review would keep another bot going");
    assert_snapshot!("too_many_reviews", said[10]);

    assert_eq!(command(&world, &pull, "retry").await, ["implementer"]);
    let next_look = world.maintainer().reviews(&pull, ReviewState::Commented, "That is all.", &[]);
    assert_eq!(after(&world, next_look).await, ["implementer"; 2]);
    for (turn, wish) in world.agents.turns("implementer")[11..].iter().zip(11..) {
        assert_has(&turn.prompt, &format!("Wish {wish}."));
    }
}
