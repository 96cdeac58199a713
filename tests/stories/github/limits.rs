//! GitHub's rate limits: sitting them out, and staying under them.

use stand_ins::github::Fault;

use super::*;

#[tokio::test]
async fn rate_limits_are_sat_out_at_admission_and_at_delivery() {
    let world = serving().await;
    let secondary = Fault::before(403).message("You have exceeded a secondary rate limit.").header("retry-after", "1");
    let primary = Fault::before(403).header("x-ratelimit-remaining", "0").header("x-ratelimit-reset", "1");
    world.github.intercept("GET", ISSUE, 1, Fault::before(429).header("retry-after", "1"));
    world.github.intercept("POST", COMMENTS, 1, primary);
    world.github.intercept("POST", PULLS, 1, secondary);

    let issue = build_in(&world, REPO).await;

    assert_delivered_once(&world, &issue);
    assert_eq!(world.github.statuses("POST", PULLS), [403, 201]);
}

#[tokio::test]
async fn no_build_of_an_installation_calls_while_a_rate_limit_is_in_force() {
    let world = serving().await;
    world.github.intercept("GET", ISSUE, 1, Fault::before(429).header("retry-after", "900"));
    world.label(&unheard_issue(&world, REPO)).await;
    logged(&world, "trying again in 901 s").await;
    let before = world.github.calls().len();

    world.label(&unheard_issue(&world, REPO)).await;
    logged(&world, "a rate limit is in force").await;

    assert_eq!(world.github.calls().len(), before);
}

#[tokio::test]
async fn a_one_round_build_shows_its_steps_in_at_most_25_calls() {
    let world = serving().await;
    let before = world.github.calls().len();

    let (issue, pause) = mid_build(&world).await;
    pause.release();
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
    let calls: Vec<_> =
        world.github.calls().into_iter().skip(before).filter(|it| !it.target.contains(".git/")).collect();
    assert!(calls.len() <= 25, "{calls:#?}");
}

#[tokio::test]
async fn when_no_room_is_spare_progress_is_skipped_and_the_outcome_is_still_shown() {
    let world = serving().await;
    // Refusals draw on the same room as progress edits, and thirty use it up.
    let refused: Vec<_> = (0..30).map(|_| unheard_issue(&world, REPO)).collect();
    for issue in &refused {
        world.github.user("reader").labels(issue, LABEL).await;
    }
    for issue in &refused {
        world.settled(issue).await;
    }
    let started = std::time::Instant::now();
    world.agents.script("reviewer", [objects(&["It is too slow"]), objects(&["A name is cut off"]), approves()]);

    let issue = build_in(&world, REPO).await;

    let history = only(world.github.bot_comments(&issue));
    assert_has(&history.body, "Pull request opened");
    assert_has(&history.body, "A name is cut off");
    // It has eleven steps to show. Room for one edit comes every 20 s, also while the refusals are made.
    let edits = history.earlier_bodies.len() as u64;
    assert!(edits <= 4 + started.elapsed().as_secs() / 20, "{edits} edits");
}
