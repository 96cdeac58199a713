//! Workers on one PostgreSQL that share no disk.

use rustix::process::Signal;
use serde_json::json;
use stand_ins::github::{Fault, GIT_PUSH, Hold, Role};
use stand_ins::model::{self, Cli, Move};
use stand_ins::postgres::Postgres;

use super::*;
use crate::operator::visitor::Visitor;

#[tokio::test(flavor = "multi_thread")]
async fn another_machine_takes_over_mid_turn_with_the_tree_and_the_session() {
    let (world, hold, postgres) = (World::new().await, model::Hold::new(), Postgres::start());
    let url = postgres.url();
    world.set("database_url", json!(url)).cast("implementer", Cli::Claude).model.script(
        "implementer",
        [
            vec![Move::shell(GOOD_EDIT), Move::Hang(hold.clone())],
            vec![Move::Report(json!({"status": "delivered", "summary": "Done."}))],
        ],
    );
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    hold.reached().await;
    // An empty pack and its tree's id come to less than this.
    until_number(
        &world,
        Some(&url),
        "SELECT COUNT(*) FROM keepsakes WHERE (name = 'draft' AND LENGTH(content) > 100) OR name LIKE 'files:%'",
        |n| n == 2,
    )
    .await;

    world.stop_service(Signal::KILL).await;
    let _worker = world.worker("second").await;
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
    assert_has(&world.github.file(REPO, &world.pull_request().head, "greet.sh").unwrap(), "${1:+, $1}");
    assert_eq!(world.model.turns("implementer").iter().map(|turn| turn.resumed).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_that_stalls_in_a_write_and_wakes_after_its_build_moved_leaves_no_trace() {
    let stall_at = async |(method, route): (&str, &str)| {
        let (world, hold, postgres) = (two_round_world().await, Hold::new(), Postgres::start());
        world.set("database_url", json!(postgres.url()));
        let issue = world.open_issue(TITLE, SPEC).await;
        world.github.intercept(method, route, 1, Fault::hold_before(&hold));
        world.label(&issue).await;
        hold.reached().await;
        world.signal_service(Signal::STOP);
        let _worker = world.worker("second").await;
        world.settled(&issue).await;
        until_number(&world, Some(&postgres.url()), UNSETTLED, |count| count == 0).await;
        let head = || world.github.git(REPO, &["rev-parse", &world.pull_request().head]);
        // Not the turns that the agents count: one that was launched before the stall may first be heard after it.
        let launches = || postgres.run("psql", &["--command", "SELECT COUNT(role) FROM spans"]);
        let before = (head(), launches());

        hold.release().await;
        world.signal_service(Signal::CONT);

        eventually("the stalled worker to give up", || world.log().contains("gave the build up").then_some(())).await;
        assert_delivered_once(&world, &issue);
        assert_eq!((head(), launches()), before);
    };
    let writes = [("POST", LABELS), ("POST", COMMENTS), ("PATCH", COMMENT), ("POST", GIT_PUSH), ("POST", PULLS)];
    futures_util::future::join_all(writes.map(stall_at)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_busy_repository_keeps_to_its_limit_across_workers_and_starves_no_other() {
    let (world, pause, postgres) = (World::new().await, Pause::new(), Postgres::start());
    world.set("database_url", json!(postgres.url())).set("builds_per_repository", json!(2));
    let held = pause.clone();
    world.agents.on("implementer", move |asked| {
        if asked.prompt.contains("Busy") { delivers(GOOD_EDIT).paused(&held) } else { delivers(GOOD_EDIT) }
    });
    world.serve().await;
    let _worker = world.worker("second").await;
    world.github.create_repo_from_dir("acme/quiet", "main", fixture("repositories/shop"));
    world.github.set_permission("acme/quiet", "maintainer", Role::Write);
    let mut busy = Vec::new();
    for _ in 0..5 {
        busy.push(world.open_issue("Busy", SPEC).await);
        world.label(busy.last().unwrap()).await;
    }
    let quiet = world.maintainer().opens_issue("acme/quiet", TITLE, SPEC).await;
    world.label(&quiet).await;

    world.settled(&quiet).await;
    let started = || world.agents.turns("implementer").iter().filter(|asked| asked.prompt.contains("Busy")).count();
    assert_eq!(eventually("the busy repository's builds", || Some(started()).filter(|count| *count >= 2)).await, 2);
    pause.release();
    for issue in &busy {
        world.settled(issue).await;
    }
    assert_eq!(world.github.pull_requests(REPO).len(), 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_one_machine_spent_counts_against_the_day_cap_on_another() {
    let (world, postgres) = (World::new().await, Postgres::start());
    world.set("database_url", json!(postgres.url())).set("budget.day_usd", json!(1));
    world.agents.script("reviewer", [approves().costing(1.0)]);
    world.run().await.assert_approved(1);

    world.set("data_dir", json!("second")).run().await.assert_stopped("quota");

    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn workers_share_one_allowance_of_writes_and_a_build_that_waits_for_it_says_so() {
    let (world, postgres) = (World::new().await, Postgres::start());
    world.set("database_url", json!(postgres.url()));
    world.build_issue().await;
    until_number(&world, Some(&postgres.url()), UNSETTLED, |count| count == 0).await;
    // Other workers have used up this minute's writes, 25 seconds ago.
    let use_up = "INSERT INTO github_writes SELECT (SELECT MAX(installation) FROM github_writes),
                      EXTRACT(EPOCH FROM NOW()) * 1000 - 25000 FROM generate_series(1, 75)";
    postgres.run("psql", &["--command", use_up]);
    let issue = world.open_issue(TITLE, SPEC).await;

    world.label(&issue).await;
    until_number(&world, Some(&postgres.url()), "SELECT COUNT(paced_epoch) FROM builds", |count| count == 1).await;

    let (status, operator) = (world.cli(&["status", "2"]).await.stdout, Visitor::logged_in(&world).await);
    assert_has(&status, "Waiting for GitHub's limit on writes");
    assert_has(&operator.get("/?state=waiting").await.text(), "about 95 builds an hour");
    assert!(world.github.bot_comments(&issue).is_empty());
    world.settled(&issue).await;
    assert_has(&world.history(&issue), "Pull request opened");
}
