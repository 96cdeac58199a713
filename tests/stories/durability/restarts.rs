//! A deploy, a database that is away, and a build that kills its worker.

use rustix::process::Signal;
use serde_json::json;
use stand_ins::github::{Fault, GIT_PUSH, Hold};
use stand_ins::model::{self, Cli, Move};
use stand_ins::postgres::Postgres;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn sigterm_hands_the_build_back_and_an_interrupted_reviewer_resumes() {
    let (world, hold) = (World::new().await, model::Hold::new());
    let met =
        json!([{"id": "AC1", "met": true, "evidence": "Ran it."}, {"id": "AC2", "met": true, "evidence": "Ran it."}]);
    world.cast("reviewer", Cli::Claude).model.script(
        "reviewer",
        [
            vec![Move::shell("sh greet.sh Ada"), Move::Hang(hold.clone())],
            vec![Move::Report(json!({"verdict": "approve", "criteria": met}))],
        ],
    );
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    hold.reached().await;

    assert_eq!(world.stop_service(Signal::TERM).await, Some(0));
    assert_eq!(number(&world, None, "SELECT COUNT(*) FROM builds WHERE place = 'queued'").await, 1);
    world.serve().await;
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
    assert_eq!(world.agents.order(), ["implementer"]);
    assert_eq!(world.model.turns("reviewer").iter().map(|turn| turn.resumed).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test(flavor = "multi_thread")]
async fn without_its_database_the_service_answers_503_and_then_carries_on() {
    let (world, pause, mut postgres) = (World::new().await, Pause::new(), Postgres::start());
    world.set("database_url", json!(postgres.url())).agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause)]);
    let (running, refused) = (world.open_issue(TITLE, SPEC).await, world.open_issue("Another", SPEC).await);
    world.label(&running).await;
    pause.reached().await;

    postgres.stop();
    pause.release();
    let delivery = world.maintainer().labels(&refused, "agent-build").withheld();
    assert_eq!(delivery.send().await, Some(503));
    assert_eq!(reqwest::get(format!("{}/readyz", world.serve().await)).await.unwrap().status(), 503);
    postgres.resume();

    assert_eq!(delivery.send().await, Some(202));
    world.settled(&running).await;
    world.settled(&refused).await;
    assert_eq!(world.github.pull_requests(REPO).len(), 2);
    assert_eq!(world.agents.turns("implementer").len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_build_that_keeps_killing_its_worker_is_escalated_and_its_neighbour_is_not() {
    let world = World::new().await;
    let (for_ever, neighbours) = (Pause::new(), Pause::new());
    let (held, also_held) = (for_ever.clone(), neighbours.clone());
    world.agents.on("implementer", move |asked| {
        delivers(GOOD_EDIT).paused(if asked.prompt.contains("Poison") { &held } else { &also_held })
    });
    let turns = |poison: bool| {
        world.agents.turns("implementer").iter().filter(|asked| asked.prompt.contains("Poison") == poison).count()
    };
    let (poison, neighbour) = (world.open_issue("Poison", SPEC).await, world.open_issue(TITLE, SPEC).await);
    world.label(&poison).await;
    world.label(&neighbour).await;

    for death in 1..=4 {
        eventually("the poison's turn", || {
            (turns(true) >= death && (death > 2 || turns(false) >= death)).then_some(())
        })
        .await;
        world.stop_service(Signal::KILL).await;
        if death == 2 {
            neighbours.release();
        }
        world.serve().await;
    }

    world.settled(&poison).await;
    world.settled(&neighbour).await;
    assert_has(&world.escalation(&poison), "The worker died 4 times in a row");
    assert_eq!((turns(true), world.pull_request().title.as_str()), (4, TITLE));
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_crash_the_interrupted_build_goes_before_those_that_wait() {
    let (world, pause) = (World::new().await, Pause::new());
    world.set("concurrency", json!(1)).agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause)]);
    let (first, second) = (world.open_issue("First", SPEC).await, world.open_issue("Second", SPEC).await);
    world.label(&first).await;
    pause.reached().await;
    world.label(&second).await;
    eventually("a sign of life", || world.github.labels(&second).contains(&"in-progress".into()).then_some(())).await;

    world.stop_service(Signal::KILL).await;
    pause.release();
    world.serve().await;
    world.settled(&second).await;

    let titles: Vec<String> = world.github.pull_requests(REPO).into_iter().map(|pull| pull.title).collect();
    assert_eq!(titles, ["First", "Second"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_label_added_while_the_last_build_was_down_at_its_very_end_starts_a_new_one() {
    let (world, hold) = (World::new().await, Hold::new());
    let issue = world.open_issue(TITLE, SPEC).await;
    world.github.intercept("DELETE", LABEL, 1, Fault::pass());
    world.github.intercept("DELETE", LABEL, 1, Fault::hold_after(&hold));
    world.label(&issue).await;
    hold.reached().await;
    world.stop_service(Signal::KILL).await;
    hold.discard().await;

    world.serve().await;
    world.label(&issue).await;

    eventually("a second pull request", || (world.github.pull_requests(REPO).len() == 2).then_some(())).await;
    world.settled(&issue).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outage_that_never_ends_is_escalated_with_its_cause() {
    let (world, hold) = (World::new().await, Hold::new());
    let issue = world.open_issue(TITLE, SPEC).await;
    world.github.intercept("POST", GIT_PUSH, 1, Fault::hold_before(&hold));
    world.github.intercept("POST", GIT_PUSH, 100, Fault::before(502));
    world.label(&issue).await;
    hold.reached().await;

    number(&world, None, "UPDATE builds SET stuck_since = unixepoch() - 7 * 3600 RETURNING id").await;
    hold.discard().await;

    world.settled(&issue).await;
    assert_has(&world.escalation(&issue), "kept failing for 6 hours");
    assert_has(&world.escalation(&issue), "502");
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}
