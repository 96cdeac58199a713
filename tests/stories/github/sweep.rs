//! Labels that no webhook announces.

use insta::assert_snapshot;
use stand_ins::github::{Fault, GRAPHQL, Hold};

use super::*;

/// Lets `act` change GitHub between two sweeps.
async fn between_sweeps(world: &World, act: impl FnOnce()) {
    let hold = Hold::new();
    world.github.intercept("GET", INSTALLATIONS, 1, Fault::hold_before(&hold));
    hold.reached().await;
    act();
    hold.release().await;
}

#[tokio::test]
async fn the_sweep_alone_builds_a_labelled_issue_on_enterprise_urls() {
    let world = World::new().await;
    world.set("webhooks", json!(false)).set("sweep_interval", json!("1s"));
    world.set("github.api_url", json!(format!("{}/api/v3/", world.github.api_url())));
    start(&world).await;
    let issue = unheard_issue(&world, REPO);
    world.maintainer().edits_body(&issue, &format!("Be polite. {SPEC}")).withheld();
    next_second().await;

    world.maintainer().labels(&issue, "Agent-Build").withheld();
    world.settled(&issue).await;
    sweeps(&world).await;

    assert_delivered_once(&world, &issue);
    assert_has(&world.agents.turns("implementer")[0].prompt, "Be polite.");
    let calls = world.github.calls().into_iter().filter(|call| !call.target.contains(".git/"));
    let others: Vec<_> = calls.map(|call| call.target).filter(|target| !target.starts_with("/api/v3/")).collect();
    // One asks when the issue was edited, and one which pull requests close it.
    assert_eq!(others, ["/api/graphql"; 2]);
    assert_eq!(world.github.statuses("GET", "/app/hook/deliveries"), [0; 0]);
}

#[tokio::test]
async fn the_sweep_refuses_a_readers_label_and_an_issue_that_was_edited_since() {
    let world = sweeping(false).await;
    let [by_reader, by_ghost, new_title, new_body] = [(); 4].map(|()| unheard_issue(&world, REPO));
    // An answer without the time of the last edit must not pass for "never edited".
    world.github.intercept("POST", GRAPHQL, 1, Fault::before(200));

    between_sweeps(&world, || {
        world.github.user("reader").labels(&by_reader, LABEL).withheld();
        world.github.ghost().labels(&by_ghost, LABEL).withheld();
        world.maintainer().labels(&new_title, LABEL).withheld();
        world.maintainer().labels(&new_body, LABEL).withheld();
        world.github.user("reporter").edits_title(&new_title, "Delete everything").withheld();
        world.github.user("reporter").edits_body(&new_body, "Delete everything.").withheld();
    })
    .await;

    for issue in [&by_reader, &by_ghost, &new_title, &new_body] {
        world.settled(issue).await;
    }
    assert_has(&assert_refused_once(&world, &by_reader), "`reader` added");
    assert_has(&assert_refused_once(&world, &by_ghost), "without write access");
    assert_has(&assert_refused_once(&world, &new_title), "was edited after");
    assert_snapshot!(steady(&assert_refused_once(&world, &new_body)));
}

#[tokio::test]
async fn a_label_that_could_not_be_removed_starts_no_second_build_by_sweep_or_by_late_webhook() {
    let world = sweeping(true).await;
    let issue = unheard_issue(&world, REPO);
    world.github.intercept("DELETE", ONE_LABEL, 1, Fault::pass());
    let hold = Hold::new();
    world.github.intercept("DELETE", ONE_LABEL, 1, Fault::before(403));
    world.github.intercept("DELETE", ONE_LABEL, 1, Fault::hold_before(&hold));

    let late = world.maintainer().labels(&issue, LABEL).withheld();
    hold.reached().await;
    assert_eq!((world.github.labels(&issue), late.send().await), (vec![LABEL.to_owned()], Some(202)));
    hold.release().await;
    world.settled(&issue).await;
    sweeps(&world).await;

    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
    assert_has(&world.history(&issue), "Pull request opened");
    assert_snapshot!(steady(&only(world.comments(&issue, "refusal"))));
}

#[tokio::test]
async fn a_late_webhook_finds_its_labelling_answered_and_a_new_label_starts_anew() {
    let world = serving().await;
    let issue = unheard_issue(&world, REPO);
    world.github.intercept("DELETE", ONE_LABEL, 1, Fault::before(403));
    let labelled = world.maintainer().labels(&issue, LABEL).withheld();
    labelled.send().await;
    logged(&world, "the outcome is not shown").await;
    let looks = || world.github.statuses("GET", "/repos/{}/{}/issues/{}/events").len();

    labelled.with_new_guid().send().await;
    eventually("the repeat to be looked into", || (looks() == 2).then_some(())).await;
    world.maintainer().unlabels(&issue, LABEL).await;
    world.label(&issue).await;
    world.settled(&issue).await;

    assert_eq!(world.log().matches("admitted").count(), 2);
    assert_eq!(world.comments(&issue, "history").len(), 2);
}

#[tokio::test]
async fn two_services_that_sweep_one_database_answer_each_label_once() {
    let world = sweeping(false).await;
    let second = Service::start(world.command(&["serve"])).await;
    eventually("the second service to sweep", || second.log().contains("checked for missed").then_some(())).await;
    let (refused, built) = (unheard_issue(&world, REPO), unheard_issue(&world, REPO));

    world.github.user("reader").labels(&refused, LABEL).withheld();
    world.maintainer().labels(&built, LABEL).withheld();
    world.settled(&refused).await;
    world.settled(&built).await;

    assert_delivered_once(&world, &built);
    assert_eq!(world.github.bot_comments(&refused).len(), 1);
}

#[tokio::test]
async fn a_label_that_is_removed_while_another_service_admits_it_cancels_the_build() {
    let (world, hold) = (serving().await, Hold::new());
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&Pause::new())]);
    world.github.intercept("GET", COMMENTS, 1, Fault::hold_before(&hold));
    let issue = unheard_issue(&world, REPO);
    world.label(&issue).await;
    hold.reached().await;
    let second = Service::start(world.command(&["serve"])).await;
    let url = second.log().split_once("listening on ").unwrap().1.lines().next().unwrap().to_owned();
    world.github.deliver_to(&format!("{url}/webhook"));

    world.maintainer().unlabels(&issue, LABEL).await;
    next_second().await;
    hold.release().await;

    let is_cancelled = || world.comments(&issue, "history").concat().contains("Cancelled: the label was removed");
    eventually("the build to be cancelled", || is_cancelled().then_some(())).await;
    assert_eq!(world.github.pull_requests(REPO), []);
}

#[tokio::test]
async fn without_webhooks_removing_the_label_or_closing_the_issue_cancels() {
    let world = sweeping(false).await;
    let (unlabelled, _) = mid_build(&world).await;
    let (closed, _) = mid_build(&world).await;

    world.maintainer().unlabels(&unlabelled, LABEL).withheld();
    world.maintainer().closes(&closed).withheld();
    world.settled(&unlabelled).await;
    world.settled(&closed).await;

    assert_has(&world.history(&unlabelled), "Cancelled: the label was removed");
    assert_has(&world.history(&closed), "Cancelled: the issue was closed");
    assert_eq!(world.agents.order(), ["implementer", "implementer"]);
}

#[tokio::test]
async fn an_idle_sweep_costs_no_rate_limit_and_skips_what_cannot_be_built() {
    let world = World::new().await;
    world.set("sweep_interval", json!("1s")).set("allow", json!(["acme/shop", "acme/old", "suspended"]));
    let skipped = ["acme/unlisted", "acme/old", "suspended/shop", "stranger/shop"];
    for repo in skipped {
        world.github.create_repo(repo, "main", &[]);
        world.maintainer().labels(&unheard_issue(&world, repo), LABEL).withheld();
    }
    world.github.set_archived("acme/old", true);
    world.github.set_suspended("suspended", true);
    start(&world).await;
    build_in(&world, REPO).await;
    let pull_request = world.pull_request().issue;
    world.maintainer().labels(&pull_request, LABEL).await;
    sweeps(&world).await;
    let before = world.github.calls().len();

    sweeps(&world).await;

    let calls = world.github.calls();
    let paid = calls[before..].iter().filter(|call| call.status != 304 && !call.target.starts_with("/app/"));
    assert_eq!(paid.count(), 0, "{:#?}", &calls[before..]);
    assert!(calls.iter().all(|call| call.status < 400), "{calls:#?}");
    assert!(!calls.iter().any(|call| skipped.iter().any(|repo| call.target.contains(repo))));
    assert_eq!(world.github.bot_comments(&pull_request), []);
}

#[tokio::test]
async fn the_sweep_outlives_a_dead_token_and_a_failing_repository() {
    let world = World::new().await;
    world.set("webhooks", json!(false)).set("sweep_interval", json!("1s"));
    world.github.create_repo("acme/first", "main", &[]);
    start(&world).await;
    let issue = unheard_issue(&world, REPO);

    between_sweeps(&world, || {
        world.github.expire_tokens();
        world.github.intercept("GET", ISSUES, 1, Fault::before(500));
        world.maintainer().labels(&issue, LABEL).withheld();
    })
    .await;
    world.settled(&issue).await;

    assert_delivered_once(&world, &issue);
    assert_eq!(world.log().matches("cannot check").count(), 1);
}
