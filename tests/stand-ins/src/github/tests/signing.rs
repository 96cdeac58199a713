use serde_json::json;

use super::transport::{changed_clone, push, run};
use super::{SHOP, each, shop};
use crate::github::Branches;

const COMMITS: &str = "/repos/acme/shop/git/commits";

#[tokio::test]
async fn a_branch_that_needs_signatures_takes_a_commit_that_github_made() {
    let (github, _, client) = shop().await;
    github.require_signatures(SHOP, Branches::All);
    let clone = changed_clone(&github, &client, b"");
    let git = |arguments: &[&str]| run(clone.path(), arguments).unwrap().trim().to_owned();
    let commit = json!({"message": "Add data", "tree": git(&["rev-parse", "HEAD^{tree}"]), "parents": [git(&["rev-parse", "HEAD^"])]});

    let error = push(clone.path(), "agent/1").unwrap_err();
    assert!(error.contains("GH013") && error.contains("verified signatures"), "{error}");
    assert_eq!(client.post(COMMITS, commit.clone()).await.status, 422);

    git(&["push", "origin", "HEAD:refs/agent-build/1"]);
    let made = client.post(COMMITS, commit.clone()).await.json;
    let id = made["sha"].as_str().unwrap();
    git(&["fetch", "origin", id]);
    git(&["push", "origin", &format!("{id}:refs/heads/agent/1"), ":refs/agent-build/1"]);

    assert!(made["verification"]["verified"] == true && github.is_signed(SHOP, "agent/1"));
    assert_eq!(github.git(SHOP, &["for-each-ref", "refs/agent-build"]), "");
    assert_eq!(client.get(&format!("{COMMITS}/{id}")).await.json["tree"]["sha"], commit["tree"]);
    assert!(run(clone.path(), &["push", "--force", "origin", "HEAD:agent/1"]).unwrap_err().contains("GH013"));

    let mut authored = commit.clone();
    authored["author"] = json!({"name": "maintainer", "email": "maintainer@example.com"});
    assert_eq!(client.post(COMMITS, authored).await.json["verification"]["verified"], false);
    github.disable_signing();
    assert_eq!(client.post(COMMITS, commit).await.json["verification"]["verified"], false);
}

#[tokio::test]
async fn a_rule_on_the_default_branch_leaves_the_others_free() {
    let (github, _, client) = shop().await;
    github.require_signatures(SHOP, Branches::Default);

    push(changed_clone(&github, &client, b"").path(), "agent/1").unwrap();

    for (branch, rules) in [("main", json!(["required_signatures"])), ("agent/1", json!([])), ("agent%2F1", json!([]))]
    {
        assert_eq!(each(&client.get(&format!("/repos/acme/shop/rules/branches/{branch}")).await.json, "type"), rules);
    }
}
