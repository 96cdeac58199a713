//! Blockers, and pull requests that got there first.

use super::*;

#[tokio::test]
async fn an_issue_starts_when_the_last_of_its_linked_and_named_blockers_closes() {
    let world = World::new().await;
    let (linked, named) = (world.open_issue("Linked", "").await, world.open_issue("Named", "").await);
    let done = world.open_issue("Done", "").await;
    world.maintainer().closes(&done).await;
    let body = format!("Blocked by #3, #4, #99 and https://github.com/{REPO}/issues/2.\n\n{SPEC}");
    let issue = world.open_issue(TITLE, &body).await;
    world.maintainer().marks_blocked(&issue, &linked).await;

    world.label(&issue).await;
    assert_snapshot!("blocked", shown(&world, &issue, "blocked by #1, #2.").await);
    world.maintainer().closes(&named).await;
    shown(&world, &issue, "blocked by #1.").await;
    assert_snapshot!(
        "while_blocked",
        ask(&world, &issue, "/agent-build status").await + &ask(&world, &issue, "/agent-build build").await
    );
    assert_no_agent_ran(&world);

    world.maintainer().pushes(REPO, "main", &[("groundwork", "laid\n")], "Lay the groundwork").await;
    world.maintainer().closes(&linked).await;
    delivered(&world, &issue).await;

    assert_eq!(world.github.file(REPO, &world.pull_request().head, "groundwork").unwrap(), "laid\n");
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn on_a_server_without_dependencies_a_named_pull_request_blocks_until_it_is_merged() {
    let world = World::new().await;
    world.serve().await;
    world.github.disable_dependencies();
    world.github.commit(REPO, "groundwork", &[("groundwork", "laid\n")]);
    let pull = world.maintainer().opens_pull_request(REPO, "groundwork", "main", "Lay the groundwork", "").await;
    let body = format!("**Blocked by**: #1\n\n{SPEC}");
    let (issue, withdrawn) = (world.open_issue(TITLE, &body).await, world.open_issue(TITLE, &body).await);
    for issue in [&issue, &withdrawn] {
        world.label(issue).await;
        shown(&world, issue, "blocked by #1").await;
    }

    world.maintainer().unlabels(&withdrawn, "agent-build").await;
    shown(&world, &withdrawn, "Cancelled: the label was removed").await;
    assert_no_agent_ran(&world);
    world.maintainer().merges(&pull).await;
    delivered(&world, &issue).await;

    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn an_open_pull_request_that_closes_the_issue_is_not_rivalled_unless_a_writer_says_so() {
    let world = World::new().await;
    world.agents.script("pm", [reports(json!({"questions": ["In what way?"]})), shapes("No name is no error")]);
    let (issue, contributor) = (world.open_issue(TITLE, VAGUE).await, world.github.user("contributor"));
    let open = async |branch: &str, body: &str| {
        world.github.commit(REPO, branch, &[("notes", branch)]);
        contributor.opens_pull_request(REPO, branch, "main", "Greet", body).await
    };
    contributor.closes(&open("abandoned", "Fixes #1").await.issue).await;
    open("related", "See #1").await;
    world.label(&issue).await;
    assert_has(&stopped(&world, &issue, 1).await, "In what way?");

    open("rival", "Fixes #1").await;
    say(&world, &issue, "By name.").await;
    assert_snapshot!("rival", stopped(&world, &issue, 2).await);
    say(&world, &issue, "I will look at that one first.").await;
    ask(&world, &issue, "/agent-build status").await;
    assert_eq!(world.agents.order(), ["pm"]);

    say(&world, &issue, "/agent-build build").await;
    delivered(&world, &issue).await;
    assert_has(&last_turn(&world, "pm").prompt, "By name.");
    assert_eq!(world.github.pull_requests(REPO).len(), 4);
}
