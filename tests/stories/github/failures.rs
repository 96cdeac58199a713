//! Calls that fail, before or after their write lands.

use stand_ins::github::{Fault, GIT_PUSH, GIT_REFS, Hold};

use super::*;

#[tokio::test]
async fn tokens_that_die_in_mid_build_are_renewed_for_the_api_and_for_git() {
    let (world, hold) = (serving().await, Hold::new());
    let (issue, pause) = mid_build(&world).await;
    world.github.intercept("GET", GIT_REFS, 1, Fault::hold_after(&hold));

    world.github.expire_tokens();
    pause.release();
    hold.reached().await;
    world.github.expire_tokens();
    hold.release().await;
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
    let refused: Vec<_> = world.github.calls().into_iter().filter(|call| call.status == 401).collect();
    assert!(refused.iter().any(|call| call.target.contains(".git/")), "{refused:#?}");
    assert!(refused.iter().any(|call| call.method == "PATCH"), "{refused:#?}");
}

#[tokio::test]
async fn every_write_that_lands_and_answers_with_a_server_error_is_made_once() {
    let world = serving().await;
    let writes = [("POST", LABELS), ("POST", COMMENTS), ("POST", GIT_PUSH), ("POST", PULLS), ("DELETE", ONE_LABEL)];
    for (method, route) in writes {
        world.github.intercept(method, route, 1, Fault::after(502));
    }
    world.github.intercept("PATCH", COMMENT, 3, Fault::after(504));

    let issue = build_in(&world, REPO).await;

    assert_delivered_once(&world, &issue);
    for route in [COMMENTS, GIT_PUSH, PULLS] {
        assert_eq!(world.github.statuses("POST", route), [502], "{route}");
    }
}

#[tokio::test]
async fn a_stop_and_a_refusal_that_land_and_answer_with_a_server_error_are_posted_once() {
    let world = serving().await;
    world.agents.script("implementer", [reports(json!({"status": "blocked", "summary": "There is no key."}))]);
    world.github.intercept("POST", COMMENTS, 3, Fault::after(500));
    let refused = unheard_issue(&world, REPO);

    world.github.user("reader").labels(&refused, LABEL).await;
    world.settled(&refused).await;
    assert_refused_once(&world, &refused);
    let stopped = build_in(&world, REPO).await;

    assert_has(&world.escalation(&stopped), "There is no key.");
    assert_eq!(world.github.statuses("POST", COMMENTS), [500; 3]);
}

#[tokio::test]
async fn a_comment_that_times_out_and_lands_after_its_repeat_is_deleted_at_the_end() {
    let (world, hold) = (serving().await, Hold::new());
    world.github.intercept("POST", COMMENTS, 1, Fault::hold_before(&hold));
    let (issue, pause) = mid_build(&world).await;

    hold.release().await;
    assert_eq!(world.comments(&issue, "history").len(), 2);
    pause.release();
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
}

#[tokio::test]
async fn a_pull_request_that_already_exists_is_taken_as_ours() {
    let world = serving().await;
    world.github.intercept(
        "POST",
        PULLS,
        1,
        Fault::after(422).message("A pull request already exists for acme:agent."),
    );

    let issue = build_in(&world, REPO).await;

    assert_delivered_once(&world, &issue);
    assert_has(&world.history(&issue), &world.pull_request().url);
}

#[tokio::test]
async fn a_deleted_history_comment_is_written_anew() {
    let world = serving().await;
    let (issue, pause) = mid_build(&world).await;

    world.maintainer().deletes_comment(&issue, only(world.github.bot_comments(&issue)).id).await;
    pause.release();
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
}

#[tokio::test]
async fn long_lists_and_deleted_accounts_hide_neither_the_labelling_nor_our_comment() {
    let world = serving().await;
    let (ghost, maintainer) = (world.github.ghost(), world.maintainer());
    let issue = ghost.opens_issue(REPO, TITLE, SPEC).await;
    for number in 0..110 {
        ghost.comments(&issue, &format!("Me too, {number}.")).await;
        drop(if number % 2 == 0 { ghost.labels(&issue, LABEL) } else { maintainer.unlabels(&issue, LABEL) });
    }
    world.github.intercept("POST", COMMENTS, 1, Fault::after(502));

    world.label(&issue).await;
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
    assert_lacks(&world.agents.turns("implementer")[0].prompt, "Me too");
}
