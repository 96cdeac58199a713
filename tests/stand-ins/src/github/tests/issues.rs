use serde_json::{Value, json};

use super::people::person;
use super::{CLIENT, SHOP, each, open_pull, shop};
use crate::github::{ATTACHMENT, Fault, Role};

const ISSUES: &str = "/repos/acme/shop/issues";

#[tokio::test]
async fn comments_are_listed_across_threads_and_take_each_reaction_once() {
    let (github, issue, client) = shop().await;
    let (pull, reader) = (open_pull(&github, &client).await, github.user("reader"));
    reader.comments(&pull.issue, "First").await;
    let id = reader.comments(&issue, "Second").await;
    let comment = format!("{ISSUES}/comments/{}", id.0);
    let react = async || client.post(&format!("{comment}/reactions"), json!({"content": "eyes"})).await.status;

    reader.reacts(&issue, id, "eyes");
    assert_eq!([react().await, react().await], [201, 200]);

    assert_eq!(each(&client.get(&format!("{comment}/reactions")).await.json, "content"), json!(["eyes", "eyes"]));
    assert_eq!(github.reactions(&issue, id)[1].author, "agent-build[bot]");
    assert_eq!(client.get(&comment).await.json["body"], "Second");
    for (since, bodies) in [("2020", json!(["First", "Second"])), ("2999", json!([]))] {
        let listed = client.get(&format!("{ISSUES}/comments?since={since}-01-01T00:00:00Z")).await.json;
        assert_eq!(each(&listed, "body"), bodies);
    }
}

#[tokio::test]
async fn issues_have_assignees_and_blockers() {
    let (github, issue, client) = shop().await;
    let maintainer = github.user("maintainer");
    let blocker = maintainer.opens_issue(SHOP, "First", "").await;
    maintainer.assigns(&blocker, "maintainer").await;
    maintainer.comments(&issue, "Later").await;
    maintainer.marks_blocked(&issue, &blocker).withheld();

    for (query, numbers) in [("", json!([2, 1])), ("sort=comments", json!([1, 2])), ("assignee=none", json!([1]))] {
        assert_eq!(each(&client.get(&format!("{ISSUES}?{query}")).await.json, "number"), numbers, "{query}");
    }
    let blockers = format!("{ISSUES}/1/dependencies/blocked_by");
    maintainer.closes(&blocker).await;
    assert_eq!(each(&client.get(&blockers).await.json, "state"), json!(["closed"]));
    maintainer.unmarks_blocked(&issue, &blocker).withheld();
    assert_eq!(client.get(&blockers).await.json, json!([]));
    github.disable_dependencies();
    assert_eq!(client.get(&blockers).await.status, 404);
}

#[tokio::test]
async fn sub_issues_are_listed_in_their_order_and_counted_on_their_parent() {
    let (github, issue, client) = shop().await;
    let maintainer = github.user("maintainer");
    let (early, late) =
        (maintainer.opens_issue(SHOP, "Early", "").await, maintainer.opens_issue(SHOP, "Late", "").await);
    maintainer.adds_sub_issue(&issue, &late);
    maintainer.adds_sub_issue(&issue, &early);
    maintainer.closes(&early).await;

    let (parent, list) = (format!("{ISSUES}/1"), format!("{ISSUES}/1/sub_issues"));
    assert_eq!(each(&client.get(&list).await.json, "title"), json!(["Late", "Early"]));
    let summary = json!({"total": 2, "completed": 1, "percent_completed": 50});
    assert_eq!(client.get(&parent).await.json["sub_issues_summary"], summary);
    github.disable_dependencies();
    assert_eq!(client.get(&list).await.status, 404);
    assert_eq!(client.get(&parent).await.json.get("sub_issues_summary"), None);
}

#[tokio::test]
async fn an_issue_knows_the_pull_requests_that_would_close_it() {
    let (github, _, client) = shop().await;
    open_pull(&github, &client).await;
    let maintainer = github.user("maintainer");
    for (branch, body) in [("mention", "See #1"), ("dropped", "fixes #1")] {
        maintainer.pushes(SHOP, branch, &[], branch).await;
        maintainer.opens_pull_request(SHOP, branch, "main", "Rival", body).withheld();
    }
    maintainer.deletes_branch(SHOP, "dropped").await;
    let query = r#"query($closed: Boolean) { repository(owner: "acme", name: "shop") { issue(number: 1) {
        pulls: closedByPullRequestsReferences(first: 5, includeClosedPrs: $closed) { nodes { state author { login } } } } } }"#;
    let ask = async |closed: bool| -> Value {
        let answer = client.post("/graphql", json!({"query": query, "variables": {"closed": closed}})).await;
        answer.json["data"]["repository"]["issue"]["pulls"]["nodes"].clone()
    };

    assert_eq!(ask(false).await, json!([{"state": "OPEN", "author": {"login": "agent-build"}}]));
    assert_eq!(each(&ask(true).await, "state"), json!(["OPEN", "CLOSED"]));
}

#[tokio::test]
async fn the_app_reaches_a_private_image_only_through_the_rendered_body() {
    let (github, issue, client) = shop().await;
    let reader = github.user("reader");
    let (image, file) = (reader.attaches("shot.png", "pixels"), reader.attaches("crash log.txt", "trace"));
    reader.edits_body(&issue, &format!("![Shot]({image})\n[Log]({file})")).await;
    let get = async |url: &str, token: &str| CLIENT.get(url).bearer_auth(token).send().await.unwrap();
    assert_eq!([get(&image, &client.token).await.status(), get(&file, &client.token).await.status()], [404, 404]);
    assert_eq!(get(&file, &person(&github, "reader", Role::Read).token).await.status(), 302);

    let request =
        CLIENT.get(format!("{}{ISSUES}/1", client.root)).bearer_auth(&client.token).header("user-agent", "test");
    let request =
        request.header("x-github-api-version", "2022-11-28").header("accept", "application/vnd.github.full+json");
    let rendered: Value = request.send().await.unwrap().json().await.unwrap();
    let html = rendered["body_html"].as_str().unwrap();
    let signed = html.split_once("src=\"").unwrap().1.split('"').next().unwrap();
    assert!(signed.contains(image.rsplit('/').next().unwrap()) && html.contains(&file), "{html}");
    assert_eq!(get(signed, "").await.text().await.unwrap(), "pixels");
    github.expire_downloads();
    assert_eq!(get(signed, "").await.status(), 403);

    github.make_public(SHOP);
    github.intercept("GET", ATTACHMENT, 1, Fault::before(503));
    assert_eq!(get(&file, "").await.status(), 503);
    let moved = get(&file, "").await;
    assert_eq!(get(moved.headers()["location"].to_str().unwrap(), "").await.text().await.unwrap(), "trace");
}
