use serde_json::json;

use super::{COMMENTS, PULLS, SHOP, app, installation, mint, shop};
use crate::github::Level;

#[tokio::test]
async fn a_jwt_must_be_signed_current_and_short_lived() {
    let (github, _, client) = shop().await;

    let found = app(&github, -60, 540).get("/app").await.json;
    assert_eq!((&found["slug"], &found["owner"]["login"]), (&json!("agent-build"), &json!("acme")));
    for (issued, expires) in [(300, 540), (-600, -1), (-60, 3600)] {
        assert_eq!(app(&github, issued, expires).get("/app").await.status, 401);
    }
    let mut unsigned = app(&github, -60, 540);
    unsigned.token.replace_range(unsigned.token.len() - 20..unsigned.token.len() - 10, "AAAAAAAAAA");
    assert_eq!(unsigned.get("/app").await.status, 401);
    assert_eq!(client.get("/app").await.status, 401);
    assert_eq!(app(&github, -60, 540).get("/users/acme").await.status, 401);
}

#[tokio::test]
async fn a_token_is_long_and_works_until_it_expires() {
    let (github, _, client) = shop().await;
    assert!(client.token.len() > 500 && ['.', '-', '_'].iter().all(|mark| client.token.contains(*mark)));
    assert_eq!(client.get(COMMENTS).await.status, 200);

    github.expire_tokens();

    assert_eq!(client.get(COMMENTS).await.status, 401);
    assert_eq!(installation(&github, json!({})).await.get(COMMENTS).await.status, 200);
}

#[tokio::test]
async fn a_token_reaches_only_its_repositories_and_permissions() {
    let (github, _, full) = shop().await;
    github.create_repo("acme/other", "main", &[]);
    github.create_repo("stranger/site", "main", &[]);
    let narrowing = json!({"repository_ids": [github.repo_id(SHOP)], "permissions": {"issues": "read"}});
    let narrow = installation(&github, narrowing).await;

    assert_eq!(narrow.get("/repos/acme/shop").await.status, 200);
    assert_eq!(narrow.get("/repos/acme/other").await.status, 404);
    assert_eq!(full.get("/repos/stranger/site").await.status, 404);
    let refused = narrow.post(COMMENTS, json!({"body": "Hello"})).await;
    assert_eq!(refused.status, 403);
    assert_eq!(refused.headers["x-accepted-github-permissions"], "issues=write");
    assert_eq!(narrow.get(COMMENTS).await.status, 200);
    assert_eq!(github.needed_permissions(), [("issues".into(), Level::Write), ("metadata".into(), Level::Read)].into());

    assert_eq!(mint(&github, json!({"permissions": {"administration": "write"}})).await.status, 422);
    assert_eq!(mint(&github, json!({"repository_ids": [github.repo_id("stranger/site")]})).await.status, 422);
    let blind = installation(&github, json!({"permissions": {"pull_requests": "write"}})).await;
    let refused = blind.post(PULLS, json!({"title": "Add", "head": "agent/1", "base": "main"})).await;
    assert_eq!(refused.json["errors"][0]["message"], "not all refs are readable");
}
