use serde_json::{Value, json};

use super::transport::{changed_clone, push, run};
use super::{PULL, PULLS, SHOP, heard, listen, names, open_pull, shop};
use crate::github::{ReviewState, Role};

#[tokio::test]
async fn mergeable_is_unknown_at_the_first_read_after_either_branch_moves() {
    let (github, _, client) = shop().await;
    open_pull(&github, &client).await;
    let read = async || {
        let pull = client.get(PULL).await.json;
        json!([pull["mergeable"], pull["mergeable_state"]])
    };
    assert_eq!([read().await, read().await], [json!([null, "unknown"]), json!([true, "clean"])]);

    github.ci(SHOP, "agent/1", "test").fails("", &[]).await;
    assert_eq!(read().await, json!([true, "unstable"]));

    github.user("maintainer").pushes(SHOP, "main", &[("slug.rs", "rival\n")], "Add a rival").await;
    assert_eq!([read().await, read().await], [json!([null, "unknown"]), json!([false, "dirty"])]);
}

#[tokio::test]
async fn a_pull_request_follows_peoples_pushes_and_closes_with_its_branch() {
    let (github, _, client) = shop().await;
    let (pull, maintainer) = (open_pull(&github, &client).await, github.user("maintainer"));

    let (first, sent) = maintainer.pushes(SHOP, "agent/1", &[("more", "")], "Add more").all_withheld();
    assert_eq!(names(&sent), ["push", "pull_request.synchronize", "check_suite.requested"]);
    assert_eq!(sent[0].payload()["commits"][0]["id"], first);
    assert_eq!(sent[1].payload()["before"], pull.head_sha);

    let (second, forced) = maintainer.force_pushes(SHOP, "agent/1", &[], "Reword").withheld();
    assert_eq!(forced.payload()["forced"], true);
    assert_eq!(names(&maintainer.deletes_branch(SHOP, "agent/1").all_withheld()), ["push", "pull_request.closed"]);
    assert_eq!(github.branches(SHOP), ["main"]);
    assert_eq!(github.git(SHOP, &["rev-parse", "refs/pull/2/head"]), second);
    assert!(!github.pull_requests(SHOP)[0].merged);
}

#[tokio::test]
async fn the_apps_pushes_are_announced_and_a_forced_one_is_a_violation() {
    let (github, _, client) = shop().await;
    listen(&github, &["push", "pull_request"]).await;
    let clone = changed_clone(&github, &client, b"");
    push(clone.path(), "agent/1").unwrap();
    client.post(PULLS, json!({"title": "Add", "head": "agent/1", "base": "main"})).await;
    github.assert_clean();

    run(clone.path(), &["commit", "--amend", "-m", "Reword"]).unwrap();
    run(clone.path(), &["push", "--force", "origin", "HEAD:agent/1"]).unwrap();

    assert_eq!((heard(&github, "push").await, heard(&github, "pull_request.synchronize").await), (2, 1));
    let violations = github.take_violations();
    assert!(violations.len() == 1 && violations[0].contains("force-pushed refs/heads/agent/1"), "{violations:?}");
}

#[tokio::test]
async fn a_merge_closes_the_named_issues_only_on_the_default_branch() {
    let (github, issue, client) = shop().await;
    let (pull, maintainer) = (open_pull(&github, &client).await, github.user("maintainer"));
    github.commit(SHOP, "release", &[("version", "1")]);
    let backport = maintainer.opens_pull_request(SHOP, "agent/1", "release", "Backport", "Fixes #1").await;

    maintainer.squashes(&backport).all_withheld();
    assert!(github.is_open(&issue) && github.file(SHOP, "release", "slug.rs").is_some());

    let sent = maintainer.merges(&pull).all_withheld();
    assert_eq!(names(&sent), ["pull_request.closed", "issues.closed", "push", "check_suite.requested"]);
    assert_eq!(sent[0].payload()["pull_request"]["merged"], true);
    assert_eq!(github.git(SHOP, &["rev-parse", "main^2"]), pull.head_sha);
    assert_eq!(client.get(PULL).await.json["merged_by"]["login"], "maintainer");
    assert_eq!(client.call("PATCH", PULL, json!({"state": "open"})).await.status, 422);

    maintainer.reopens(&issue).await;
    maintainer.pushes(SHOP, "main", &[], "Quote `fixes #1`, and prefix #1").await;
    assert!(github.is_open(&issue));
    maintainer.pushes(SHOP, "main", &[], "Tidy\n\nResolves: acme/shop#1.").await;
    assert!(!github.is_open(&issue));
}

#[tokio::test]
async fn a_pull_request_becomes_a_draft_where_drafts_exist() {
    let (github, _, client) = shop().await;
    open_pull(&github, &client).await;
    listen(&github, &["pull_request"]).await;
    let id = client.get(PULL).await.json["node_id"].clone();
    let mutate = async |name: &str| {
        let query = format!(
            "mutation Set($id: ID!) {{ it: {name}(input: {{pullRequestId: $id}}) {{ pullRequest {{ isDraft }} }} }}"
        );
        client.post("/graphql", json!({"query": query, "variables": {"id": id}})).await.json
    };

    assert_eq!(mutate("convertPullRequestToDraft").await["data"]["it"]["pullRequest"]["isDraft"], true);
    assert_eq!(mutate("markPullRequestReadyForReview").await["data"]["it"]["pullRequest"]["isDraft"], false);
    assert_eq!(heard(&github, "pull_request.ready_for_review").await, 1);

    github.disable_drafts(SHOP);
    assert_eq!(mutate("convertPullRequestToDraft").await["errors"][0]["type"], "UNPROCESSABLE");
    github.commit(SHOP, "agent/2", &[("new", "")]);
    let refused = client.post(PULLS, json!({"title": "Add", "head": "agent/2", "base": "main", "draft": true})).await;
    assert!(refused.status == 422 && refused.json["message"].to_string().contains("Draft"));
}

#[tokio::test]
async fn only_collaborators_and_their_teams_are_asked_for_a_review() {
    let (github, _, client) = shop().await;
    open_pull(&github, &client).await;
    listen(&github, &["pull_request"]).await;
    github.set_permission(SHOP, "reader", Role::Read);
    github.add_team(SHOP, "core");
    let ask = async |body: Value| client.post(&format!("{PULL}/requested_reviewers"), body).await.status;

    assert_eq!(ask(json!({"reviewers": ["reader", "maintainer"]})).await, 422);
    assert_eq!(ask(json!({"team_reviewers": ["other"]})).await, 422);
    assert_eq!(ask(json!({"reviewers": ["reader"], "team_reviewers": ["core"]})).await, 201);

    let pull = github.pull_requests(SHOP).remove(0);
    assert_eq!([&pull.reviewers, &pull.team_reviewers], [&["reader"], &["core"]]);
    assert_eq!(heard(&github, "pull_request.review_requested").await, 2);

    // Each of these payloads has a schema of its own for the people and teams that were asked.
    let maintainer = github.user("maintainer");
    maintainer.labels(&pull.issue, "bug").withheld();
    maintainer.edits_title(&pull.issue, "Other").withheld();
    maintainer.pushes(SHOP, "agent/1", &[], "Touch").all_withheld();
    maintainer.reviews(&pull, ReviewState::Approved, "", &[("slug.rs", 1, "Good")]).all_withheld();
    maintainer.marks_draft(&pull).withheld();
    maintainer.marks_ready(&pull).withheld();
    maintainer.merges(&pull).all_withheld();
}
