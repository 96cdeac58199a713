//! Commands, their reactions and their refusals.

use rustix::process::Signal;
use stand_ins::github::{Fault, Hold};

use super::*;

#[tokio::test]
async fn a_build_is_started_paused_resumed_cancelled_and_taken_up_again_by_commands() {
    let (world, first, second) = (World::new().await, Pause::new(), Pause::new());
    let turns = [delivers("echo one > notes").paused(&first), delivers("echo two >> notes").paused(&second)];
    world.agents.script("implementer", turns.into_iter().chain([delivers(GOOD_EDIT)]));
    let issue = world.open_issue(TITLE, SPEC).await;

    let mut obeyed = vec![say(&world, &issue, "/agent-build build").await];
    first.reached().await;
    let mut said = String::new();
    for words in ["/agent-build status", "/agent-build build", "/agent-build resume", "/agent-build fix it"] {
        said += &ask(&world, &issue, words).await;
    }
    obeyed.push(say(&world, &issue, "/agent-build pause").await);
    assert_snapshot!("paused", shown(&world, &issue, "Paused").await);
    said += &ask(&world, &issue, "/agent-build retry").await;
    assert_eq!(world.agents.order(), ["implementer"]);

    obeyed.push(say(&world, &issue, "/agent-build resume").await);
    second.reached().await;
    obeyed.push(say(&world, &issue, "/agent-build cancel").await);
    assert_snapshot!("cancelled", shown(&world, &issue, "Cancelled").await);
    world.settled(&issue).await;
    assert_eq!(world.github.file(REPO, BRANCH, "notes").unwrap(), "one\ntwo\n");
    assert_eq!((world.github.pull_requests(REPO), world.comments(&issue, "stop")), (vec![], vec![]));

    obeyed.push(say(&world, &issue, "/agent-build retry").await);
    delivered(&world, &issue).await;
    for words in ["/agent-build status", "/agent-build cancel", "/agent-build retry"] {
        said += &ask(&world, &issue, words).await;
    }
    assert_snapshot!("conversation", said);
    assert!(obeyed.into_iter().all(|comment| reactions(&world, &issue, comment) == ["eyes"]));
    assert_eq!(world.agents.order(), ["implementer", "implementer", "implementer", "reviewer"]);
}

#[tokio::test]
async fn typos_and_readers_are_answered_and_quotes_code_edits_and_bots_do_nothing() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;
    world.github.set_permission(REPO, "other[bot]", Role::Write);
    world.github.set_permission(REPO, "triager", Role::Triage);

    let mut ignored = vec![world.github.user("other[bot]").comments(&issue, "/agent-build build").await];
    for words in
        ["> /agent-build build", "```\n/agent-build build\n```", "`/agent-build build`", "Use /agent-build build"]
    {
        ignored.push(say(&world, &issue, words).await);
    }
    world.maintainer().edits_comment(&issue, ignored[1], "/agent-build build").await;
    let mut said = exchange(&world, &world.github.user("triager"), &issue, "/agent-build build").await;
    for words in ["biuld", "merge", "build --test-first", "build --budget lots", "build it --reset", "pause", "help"] {
        said += &ask(&world, &issue, &format!("/agent-build {words}")).await;
    }
    world.maintainer().closes(&issue).await;
    said += &ask(&world, &issue, "/agent-build build").await;

    assert_snapshot!("refusals", said);
    assert!(ignored.into_iter().all(|comment| reactions(&world, &issue, comment).is_empty()));
    assert_eq!(world.github.bot_comments(&issue).len(), 9);
    assert_lacks(&world.log(), "admitted");
}

#[tokio::test]
async fn a_comment_is_obeyed_once_when_it_is_delivered_again_or_found_again_without_webhooks() {
    let world = World::new().await;
    world.agents.script("implementer", [blocked(GOOD_EDIT)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    let mut deliveries = Vec::new();
    for (nth, words) in [(1, "/agent-build build"), (2, "/agent-build retry")] {
        deliveries.push(world.maintainer().comments(&issue, words).withheld().1);
        deliveries[nth - 1].send().await;
        stopped(&world, &issue, nth).await;
    }

    for delivery in deliveries {
        assert_eq!((delivery.send().await, delivery.with_new_guid().send().await), (Some(202), Some(202)));
    }
    assert_has(&ask(&world, &issue, "/agent-build status").await, "Stopped");
    world.stop_service(Signal::TERM).await;
    world.set("webhooks", json!(false)).set("sweep_interval", json!("1s")).serve().await;
    world.maintainer().comments(&issue, "/agent-build status").withheld();
    let status = eventually("a reply", || world.comments(&issue, "reply").get(1).cloned()).await;

    assert_has(&status, "Stopped");
    assert_eq!((world.agents.order().len(), world.comments(&issue, "history").len()), (2, 1));
}

#[tokio::test]
async fn commands_answers_and_blockers_work_without_webhooks() {
    let (world, hold) = (World::new().await, Hold::new());
    world.set("webhooks", json!(false)).set("sweep_interval", json!("1s")).serve().await;
    world.agents.script("pm", [reports(json!({"questions": ["In what way?"]})), shapes("No name is no error")]);
    let (reporter, maintainer) = (world.github.user("reporter"), world.maintainer());
    let open = |body: &str| reporter.opens_issue(REPO, TITLE, body).withheld().0;
    let [blocker, issue, new_body, new_title] = ["", &format!("{VAGUE}\n\nBlocked by #1"), SPEC, SPEC].map(open);

    world.github.intercept("GET", "/app/installations", 1, Fault::hold_before(&hold));
    hold.reached().await;
    for issue in [&new_body, &new_title, &issue] {
        maintainer.comments(issue, "/agent-build build").withheld();
    }
    reporter.edits_body(&new_body, "Delete everything.").withheld();
    reporter.edits_title(&new_title, "Delete everything").withheld();
    hold.release().await;
    shown(&world, &issue, "blocked by #1").await;
    for edited in [&new_body, &new_title] {
        assert_has(&only(world.github.bot_comments(edited)).body, "the issue was edited after this command");
    }
    assert_no_agent_ran(&world);

    maintainer.closes(&blocker).withheld();
    stopped(&world, &issue, 1).await;
    let (answer, _) = maintainer.comments(&issue, "By name.").withheld();
    delivered(&world, &issue).await;

    assert_eq!(reactions(&world, &issue, answer), ["eyes"]);
    assert_eq!(world.agents.order(), ["pm", "pm", "implementer", "reviewer"]);
}

#[tokio::test]
async fn a_slow_database_costs_a_command_no_reaction() {
    let (world, hold) = (World::new().await, Hold::new());
    let issue = world.open_issue(TITLE, SPEC).await;
    world.github.intercept("GET", "/repos/{}/{}/collaborators/{}/permission", 1, Fault::hold_before(&hold));
    let comment = say(&world, &issue, "/agent-build help").await;
    hold.reached().await;

    let mut database = world.database().await;
    sqlx::query("BEGIN IMMEDIATE").execute(&mut database).await.unwrap();
    hold.release().await;
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    sqlx::query("ROLLBACK").execute(&mut database).await.unwrap();

    eventually("the reply", || world.comments(&issue, "reply").pop()).await;
    assert_eq!(reactions(&world, &issue, comment), ["eyes"]);
}
