use serde_json::{Value, json};

use super::{CLIENT, COMMENTS, LABELS, PULLS, SHOP, shop};
use crate::github::routes::ROUTES;
use crate::github::{Role, openapi};

#[tokio::test]
async fn accounts_repositories_and_issues_are_read_back() {
    let (github, _, client) = shop().await;

    let bot = client.get("/users/agent-build%5Bbot%5D").await.json;
    assert_eq!((&bot["id"], &bot["type"]), (&json!(github.bot_id()), &json!("Bot")));
    assert!(url::Url::parse(bot["gists_url"].as_str().unwrap()).is_ok());
    assert_eq!(client.get("/api/v3/repos/ACME/shop").await.json["default_branch"], "main");
    let issue = client.get("/repos/acme/shop/issues/1").await.json;
    assert_eq!((&issue["title"], &issue["body"]), (&json!("Add slugify"), &Value::Null));
    assert_eq!(client.get("/repos/acme/shop/issues/2").await.status, 404);
}

#[tokio::test]
async fn roles_are_reported_as_the_four_permissions() {
    let (github, _, client) = shop().await;
    let path = "/repos/acme/shop/collaborators/reader/permission";
    assert_eq!(client.get(path).await.status, 404);

    for (role, permission) in
        [(Role::Admin, "admin"), (Role::Maintain, "write"), (Role::Triage, "read"), (Role::None, "none")]
    {
        github.set_permission(SHOP, "reader", role);
        assert_eq!(client.get(path).await.json["permission"], permission);
    }
}

#[tokio::test]
async fn comments_keep_their_edits_and_their_size_limit() {
    let (github, issue, client) = shop().await;
    let id = client.post(COMMENTS, json!({"body": "First"})).await.json["id"].clone();
    let path = format!("/repos/acme/shop/issues/comments/{id}");

    assert_eq!(client.call("PATCH", &path, json!({"body": "x".repeat(65_536)})).await.status, 200);
    assert_eq!(client.call("PATCH", &path, json!({"body": "x".repeat(65_537)})).await.status, 422);
    assert_eq!(client.post(COMMENTS, json!({"body": " "})).await.status, 422);

    let [comment] = &github.bot_comments(&issue)[..] else { panic!("not one comment") };
    assert_eq!((comment.body.len(), &comment.earlier_bodies), (65_536, &vec!["First".to_owned()]));
    github.user("maintainer").deletes_comment(&issue, comment.id).await;
    assert_eq!(client.call("PATCH", &path, json!({"body": "Again"})).await.status, 404);
}

#[tokio::test]
async fn lists_come_in_linked_pages() {
    let (github, issue, client) = shop().await;
    for number in 0..101 {
        github.ghost().comments(&issue, &number.to_string()).await;
    }
    assert_eq!(client.get(COMMENTS).await.json.as_array().unwrap().len(), 30);

    let first = client.get(&format!("/api/v3{COMMENTS}?per_page=500")).await;
    assert_eq!(first.json.as_array().unwrap().len(), 100);
    let (next, _) = first.headers["link"].to_str().unwrap().split_once(">; rel=\"next\"").unwrap();
    let next = next.strip_prefix(&format!("<{}", github.api_url())).unwrap();
    assert!(next.starts_with("/api/v3/"));

    let last = client.get(next).await;
    assert_eq!((&last.json[0]["body"], &last.json[0]["user"]), (&json!("100"), &Value::Null));
    assert!(!last.headers["link"].to_str().unwrap().contains("next"));
}

#[tokio::test]
async fn labels_ignore_case_and_an_absent_one_is_not_found() {
    let (github, issue, client) = shop().await;
    github.user("maintainer").labels(&issue, "Agent/Build me").await;

    client.post(LABELS, json!({"labels": ["agent/build me", "in-progress"]})).await;
    assert_eq!(github.labels(&issue), ["Agent/Build me", "in-progress"]);
    assert_eq!(client.get("/repos/acme/shop/issues/1").await.json["labels"][1]["name"], "in-progress");

    let path = format!("{LABELS}/AGENT%2FBUILD%20ME");
    assert_eq!(client.call("DELETE", &path, Value::Null).await.status, 200);
    assert_eq!(client.call("DELETE", &path, Value::Null).await.status, 404);
    assert_eq!(github.labels(&issue), ["in-progress"]);
}

#[tokio::test]
async fn a_pull_request_needs_new_commits_and_opens_once() {
    let (github, _, client) = shop().await;
    let tip = github.commit(SHOP, "agent/1", &[("src/slug.rs", "")]);
    github.git(SHOP, &["branch", "agent/idle", "main"]);
    let open = async |title: &str, head: &str, base: &str| {
        client.post(PULLS, json!({"title": title, "head": head, "base": base, "body": "Closes #1"})).await
    };

    let opened = open("Add", "acme:agent/1", "main").await.json;
    assert_eq!((&opened["number"], &opened["head"]["sha"]), (&json!(2), &json!(tip)));
    for (title, head, base, reason) in [
        ("Add", "agent/1", "main", "already exists"),
        ("Add", "agent/idle", "main", "No commits between"),
        ("Add", "agent/none", "main", "\"head\""),
        ("Add", "agent/1", "none", "\"base\""),
        (&"x".repeat(257), "agent/1", "main", "title is too long"),
    ] {
        let refused = open(title, head, base).await;
        assert!(refused.status == 422 && refused.json["errors"].to_string().contains(reason), "{}", refused.json);
    }

    client.call("PATCH", &format!("{PULLS}/2"), json!({"body": "Edited"})).await;
    let [pull] = &github.pull_requests(SHOP)[..] else { panic!("not one pull request") };
    assert_eq!((&*pull.body, &*pull.head, &*pull.base, pull.state), ("Edited", "agent/1", "main", "open"));
    assert!(client.get("/repos/acme/shop/issues/2").await.json["pull_request"].is_object());

    github.user("maintainer").closes(&pull.issue).await;
    for (query, found) in [("head=acme:agent/1", 0), ("head=acme:agent/1&state=all", 1), ("head=acme:x&state=all", 0)] {
        assert_eq!(client.get(&format!("{PULLS}?{query}")).await.json.as_array().unwrap().len(), found, "{query}");
    }
    assert_eq!(open("Add", "agent/1", "main").await.status, 201);
    assert_eq!(client.call("PATCH", &format!("{PULLS}/2"), json!({"state": "open"})).await.status, 422);
}

#[tokio::test]
async fn a_call_that_the_app_should_never_make_is_a_violation() {
    let (github, issue, client) = shop().await;
    let theirs = github.user("reader").comments(&issue, "Mine").await;
    let theirs = format!("/repos/acme/shop/issues/comments/{}", theirs.0);

    for (method, path, body, problem) in [
        ("GET", "/repos/acme/shop/hooks", Value::Null, "unknown route"),
        ("PUT", "/repos/acme/shop/pulls/2/merge", Value::Null, "never merge"),
        ("POST", "/repos/acme/shop/pulls/2/reviews", json!({"event": "APPROVE"}), "never merge or approve"),
        (
            "POST",
            "/graphql",
            json!({"query": "mutation { enablePullRequestAutoMerge(input: {}) { x } }"}),
            "never merge",
        ),
        ("POST", "/graphql", json!({"query": "{ licenses { name } }"}), "unknown field licenses"),
        ("POST", "/graphql", json!({"query": "{ repository(owner: $owner) { id } }"}), "$owner"),
        ("POST", "/graphql", json!({"query": "query Open { repository("}), "cannot be read"),
        ("GET", "/repos/acme/shop/issues/one", Value::Null, "issue_number"),
        ("GET", "/repos/acme/shop/pulls?state=merged", Value::Null, "state"),
        ("GET", "/repos/acme/shop/pulls?perpage=1", Value::Null, "unknown query parameter"),
        ("POST", COMMENTS, Value::Null, "the body is missing"),
        ("POST", COMMENTS, json!({"body": 1}), "/body"),
        ("POST", COMMENTS, json!({"body": "Hello", "bdoy": ""}), "bdoy"),
        ("PATCH", &theirs, json!({"body": "Ours"}), "a comment by reader"),
    ] {
        client.call(method, path, body).await;
        let violations = github.take_violations();
        assert!(violations.len() == 1 && violations[0].contains(problem), "{method} {path}: {violations:?}");
    }
    assert_eq!(github.bot_comments(&issue), []);
}

#[tokio::test]
async fn a_user_agent_and_an_api_version_are_required() {
    let (github, ..) = shop().await;
    for (name, value, status) in [("x-github-api-version", "2022-11-28", 403), ("user-agent", "test", 400)] {
        let answer = CLIENT.get(format!("{}/users/acme", github.api_url())).header(name, value).send().await.unwrap();
        assert_eq!(answer.status(), status);
        assert_eq!(github.take_violations().len(), 1);
    }
}

#[tokio::test]
#[should_panic(expected = "GET /octocat: unknown route")]
async fn a_violation_fails_the_test_when_github_is_dropped() {
    let (_github, _, client) = shop().await;
    client.get("/octocat").await;
}

#[tokio::test]
async fn a_reply_that_breaks_the_description_is_a_violation() {
    let (github, _, client) = shop().await;
    github.shared.state().urls.web = "not a URL".to_owned();

    client.get("/repos/acme/shop/issues/1").await;

    assert!(github.take_violations().iter().any(|it| it.contains("reply is wrong at '/html_url'")));
}

#[test]
fn null_is_accepted_only_where_the_description_allows_it() {
    let operation = openapi::rest().operation("GET", "/repos/{owner}/{repo}/issues/{issue_number}");
    assert_eq!(operation.finish_reply(200, &mut json!({"user": null, "body": null})), [""; 0]);
    assert_eq!(operation.finish_reply(200, &mut json!({"title": null})).len(), 1);
    assert_eq!(operation.finish_reply(201, &mut json!({})).len(), 1);
}

#[test]
fn every_route_is_one_that_github_describes() {
    for route in ROUTES {
        let takes_body = openapi::rest().operation(route.method, route.template).body.is_some();
        let sends = matches!(route.method, "POST" | "PUT" | "PATCH") && !route.template.ends_with("conversions");
        assert_eq!(takes_body, sends, "{}", route.template);
    }
}
