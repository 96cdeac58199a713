//! Whose label starts a build, what it is frozen to, and what ends it.

use insta::assert_snapshot;
use serde_json::json;
use stand_ins::github::{Issue, Role};

use super::support::BRANCH;
use crate::world::*;

/// A build whose implementer has edited the tree and not yet reported.
async fn under_way(world: &World) -> (Issue, Pause) {
    let pause = Pause::new();
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;
    (issue, pause)
}

#[tokio::test]
async fn the_label_counts_in_any_letter_case_and_other_labels_stay() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;

    world.maintainer().labels(&issue, "bug").await;
    assert_eq!(world.maintainer().labels(&issue, "Agent-Build").await, Some(202));

    world.settled(&issue).await;
    assert_eq!(world.pull_request().head, BRANCH);
    assert_eq!(world.github.labels(&issue), ["bug"]);
}

#[tokio::test]
async fn only_the_configured_label_starts_a_build() {
    let world = World::new().await;
    world.set("label", json!("robot: build/now"));
    let issue = world.open_issue(TITLE, SPEC).await;

    assert_eq!(world.maintainer().labels(&issue, "agent-build").await, Some(200));
    assert_eq!(world.maintainer().labels(&issue, "Robot: build/now").await, Some(202));

    eventually("our labels to come off", || (world.github.labels(&issue) == ["agent-build"]).then_some(())).await;
    assert_eq!(world.pull_request().head, BRANCH);
}

#[tokio::test]
async fn another_label_on_an_issue_that_has_ours_starts_nothing() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;
    world.github.user("reader").labels(&issue, "agent-build").withheld();

    assert_eq!(world.maintainer().labels(&issue, "bug").await, Some(200));

    world.deliveries_handled().await;
    world.assert_nothing_built();
}

#[tokio::test]
async fn people_without_write_access_are_told_why_nothing_starts() {
    let world = World::new().await;
    world.serve().await;
    for (login, role) in [("triager", Role::Triage), ("reader", Role::Read), ("outsider", Role::None)] {
        world.github.set_permission(REPO, login, role);
        let issue = world.open_issue(TITLE, SPEC).await;

        world.github.user(login).labels(&issue, "agent-build").await;

        assert_has(&world.refusal_on(&issue).await, &format!("`{login}` added the `agent-build` label without write"));
    }
}

#[tokio::test]
async fn a_closed_issue_is_not_built() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;
    world.maintainer().closes(&issue).await;

    world.label(&issue).await;

    assert_has(&world.refusal_on(&issue).await, "this issue is closed. Reopen it");
}

#[tokio::test]
async fn a_repository_off_the_allow_list_is_told_so() {
    let world = World::new().await;
    world.set("allow", json!(["acme/shop-admin", "acme-labs"]));
    let issue = world.open_issue(TITLE, SPEC).await;

    world.label(&issue).await;

    assert_has(&world.refusal_on(&issue).await, "not on the allow-list");
}

#[tokio::test]
async fn without_an_allow_list_only_the_apps_owner_is_served() {
    let world = World::new().await;
    world.serve().await;
    world.github.create_repo("elsewhere/shop", "main", &[("Makefile", "test:\n\ttrue\n")]);
    world.github.set_permission("elsewhere/shop", "maintainer", Role::Admin);
    let issue = world.maintainer().opens_issue("elsewhere/shop", TITLE, SPEC).await;

    world.label(&issue).await;

    assert_has(&world.refusal_on(&issue).await, "not on the allow-list");
}

#[tokio::test]
async fn a_running_build_is_shown_and_a_second_delivery_starts_no_other() {
    let world = World::new().await;
    world.set("allow", json!(["ACME/Shop"]));
    let (issue, pause) = under_way(&world).await;
    let shown = || world.comments(&issue, "history").pop().filter(|history| history.contains("implementing"));
    assert_snapshot!(steady(&eventually("the stage to be shown", shown).await));
    assert_eq!(world.github.labels(&issue), ["agent-build", "in-progress"]);

    let first = world.github.attempts().into_iter().find(|attempt| attempt.payload["action"] == "labeled").unwrap();
    assert_eq!(world.github.delivery("issues", first.payload.to_string()).send().await, Some(202));
    world.deliveries_handled().await;
    pause.release();

    world.settled(&issue).await;
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
    assert_eq!((world.github.bot_comments(&issue).len(), world.github.pull_requests(REPO).len()), (1, 1));
}

#[tokio::test]
async fn the_title_and_body_are_those_that_were_labelled() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;
    let labelled = world.maintainer().labels(&issue, "agent-build").withheld();
    let reporter = world.github.user("reporter");
    reporter.edits_title(&issue, "Swapped title").await;
    reporter.edits_body(&issue, "## Acceptance criteria\n\n- [ ] Swapped criterion\n").await;

    labelled.send().await;

    world.settled(&issue).await;
    let pull_request = world.pull_request();
    assert_eq!((&*pull_request.title, &*pull_request.head), (TITLE, BRANCH));
    for text in [world.prompt_of("implementer", 0), world.prompt_of("reviewer", 0), pull_request.body] {
        assert_has(&text, "With no name it prints `Hello`");
        assert_lacks(&text, "Swapped");
    }
}

#[tokio::test]
async fn labelling_again_after_a_stop_starts_anew_and_moves_no_branch() {
    let world = World::new().await;
    let blocked = delivers("echo notes > draft.txt").with("status", json!("blocked"));
    world.agents.script("implementer", [blocked, delivers(GOOD_EDIT)]);
    let issue = world.build_issue().await;
    let before = world.github.git(REPO, &["rev-parse", "main", BRANCH]);

    world.label(&issue).await;

    world.settled(&issue).await;
    let head = world.pull_request().head;
    assert_eq!(head, format!("{BRANCH}-2"));
    assert_eq!(world.github.file(REPO, &head, "draft.txt"), None);
    assert_eq!(world.github.git(REPO, &["rev-parse", "main", BRANCH]), before);
    assert_eq!(world.agents.turns("implementer")[1].session, None);
    assert_eq!((world.comments(&issue, "history").len(), world.comments(&issue, "stop").len()), (2, 1));
}

#[tokio::test]
async fn our_own_events_are_ignored() {
    let world = World::new().await;
    let issue = world.open_issue(TITLE, SPEC).await;

    world.github.user("agent-build[bot]").labels(&issue, "agent-build").await;

    world.deliveries_handled().await;
    world.assert_nothing_built();
    assert_eq!(world.github.bot_comments(&issue), []);
}

#[tokio::test]
async fn removing_the_label_cancels_and_keeps_the_work() {
    let world = World::new().await;
    let (issue, _pause) = under_way(&world).await;

    world.maintainer().unlabels(&issue, "agent-build").await;

    assert_cancelled(&world, &issue, "Cancelled: the label was removed").await;
}

#[tokio::test]
async fn closing_the_issue_cancels_and_keeps_the_work() {
    let world = World::new().await;
    let (issue, _pause) = under_way(&world).await;

    world.maintainer().closes(&issue).await;

    assert_cancelled(&world, &issue, "Cancelled: the issue was closed").await;
}

async fn assert_cancelled(world: &World, issue: &Issue, title: &str) {
    world.settled(issue).await;
    assert_has(&world.history(issue), title);
    assert_has(&world.history(issue), BRANCH);
    assert_has(&world.github.file(REPO, BRANCH, "greet.sh").unwrap(), "${1:+, $1}");
    assert_eq!(world.agents.order(), ["implementer"]);
    assert_eq!((world.github.bot_comments(issue).len(), world.github.pull_requests(REPO).len()), (1, 0));
}
