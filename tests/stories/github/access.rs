//! Repositories and issues that move or go, and access that is taken away.

use stand_ins::github::Level;

use super::*;

/// Waits for the build to end with `cause` in the log, before a reviewer was paid.
async fn assert_given_up(world: &World, cause: &str) {
    logged(world, &format!("the build is cancelled. {cause}")).await;
    logged(world, "status=Cancelled").await;
    assert_eq!(world.agents.order(), ["implementer"]);
}

/// `change` comes in the implementer's turn, and the gate after it never ends, so only a progress edit can notice.
async fn changed_in_mid_build(change: impl FnOnce(&World, &Issue)) -> (World, Issue) {
    let (world, pause) = (serving().await, Pause::new());
    world.agents.script("implementer", [delivers("echo 'sleep 600' > greet.sh").paused(&pause)]);
    let issue = unheard_issue(&world, REPO);
    world.label(&issue).await;
    pause.reached().await;
    eventually("the step to be shown", || world.history(&issue).contains("implementing").then_some(())).await;
    change(&world, &issue);
    pause.release();
    (world, issue)
}

#[tokio::test]
async fn a_build_follows_its_repository_through_a_rename_and_a_transfer() {
    let (world, review) = (World::new().await, Pause::new());
    world.set("allow", json!(["acme", "globex"])).agents.script("reviewer", [approves().paused(&review)]);
    start(&world).await;
    world.github.create_repo("acme/other", "main", &[]);
    let (issue, pause) = mid_build(&world).await;
    let at = |repo: &str| Issue { repo: repo.into(), ..issue };

    world.github.move_repo(REPO, "acme/store");
    pause.release();
    eventually("the review to be shown", || world.history(&at("acme/store")).contains("reviewing").then_some(())).await;
    world.github.move_repo("acme/store", "globex/store");
    review.release();
    world.settled(&at("globex/store")).await;

    assert_delivered_once(&world, &at("globex/store"));
}

#[tokio::test]
async fn a_transfer_to_an_owner_who_is_not_allowed_ends_the_build() {
    let (world, _) = changed_in_mid_build(|world, _| world.github.move_repo(REPO, "stranger/shop")).await;

    assert_given_up(&world, "The repository has moved to an owner that is not on the allow-list.").await;
    assert_eq!(world.github.pull_requests("stranger/shop"), []);
}

#[tokio::test]
async fn archiving_the_repository_ends_the_build() {
    let (world, _) = changed_in_mid_build(|world, _| world.github.set_archived(REPO, true)).await;

    assert_given_up(&world, "The repository is archived. Unarchive it").await;
    assert_eq!(world.github.branches(REPO), ["main"]);
}

#[tokio::test]
async fn removing_the_installation_ends_the_build() {
    let (world, _) = changed_in_mid_build(|world, _| world.github.uninstall("acme")).await;

    assert_given_up(&world, "The App is no longer installed on this repository").await;
}

#[tokio::test]
async fn an_issue_that_is_transferred_with_no_webhook_ends_the_build() {
    let (world, _) = changed_in_mid_build(|world, issue| {
        world.github.create_repo("acme/other", "main", &[]);
        world.maintainer().transfers_issue(issue, "acme/other").withheld();
    })
    .await;

    assert_given_up(&world, "The issue was deleted or transferred.").await;
    assert_eq!(world.github.pull_requests(REPO), []);
}

#[tokio::test]
async fn deleting_the_issue_stops_the_agent_in_mid_turn() {
    let world = serving().await;
    let (issue, _never_released) = mid_build(&world).await;

    assert_eq!(world.maintainer().deletes_issue(&issue).await, Some(202));

    assert_given_up(&world, "The issue was deleted or transferred.").await;
    assert_eq!(world.github.pull_requests(REPO), []);
}

#[tokio::test]
async fn a_suspension_ends_the_build_and_the_issue_is_told_when_it_is_lifted() {
    let world = sweeping(true).await;
    let (issue, _never_released) = mid_build(&world).await;

    world.github.set_suspended("acme", true);
    assert_given_up(&world, "The App's installation is suspended. Unsuspend it").await;
    logged(&world, "the outcome is not shown").await;
    sweeps(&world).await;
    world.github.set_suspended("acme", false);
    world.settled(&issue).await;

    assert_has(&only(world.comments(&issue, "refusal")), "No build is running");
    assert_eq!(world.agents.order(), ["implementer"]);
}

#[tokio::test]
async fn nothing_is_paid_for_on_a_locked_issue() {
    let world = serving().await;
    let issue = unheard_issue(&world, REPO);
    world.github.lock(&issue);

    world.label(&issue).await;
    world.settled(&issue).await;

    logged(&world, "Unlock the issue's conversation").await;
    assert_eq!(world.agents.order(), [""; 0]);
}

#[tokio::test]
async fn an_issue_that_is_locked_in_mid_build_still_gets_its_pull_request() {
    let world = serving().await;
    let (issue, pause) = mid_build(&world).await;

    world.github.lock(&issue);
    pause.release();
    world.settled(&issue).await;

    assert_has(&world.pull_request().body, "Closes #1");
}

#[tokio::test]
async fn a_missing_permission_is_named_on_the_issue() {
    let world = serving().await;

    world.github.lower_permission("acme", "pull_requests", Level::Read);
    let no_pull_request = world.escalation(&build_in(&world, REPO).await);
    world.github.lower_permission("acme", "contents", Level::Read);
    let no_push = world.escalation(&build_in(&world, REPO).await);

    assert_has(&no_pull_request, "Grant the App the permission `pull_requests=write`");
    assert_has(&no_pull_request, "The work is kept on the branch `agent/1-greet-people-by-name`");
    assert_has(&no_push, "the permission `contents: write`");
    assert_eq!(world.github.pull_requests(REPO), []);
}
