use serde_json::json;

use super::transport::{changed_clone, push, run};
use super::{CLIENT, Client, LABELS, PULL, PULLS, SHOP, open_pull, shop};
use crate::github::{GitHub, Role};

pub fn person(github: &GitHub, login: &str, role: Role) -> Client {
    github.set_permission(SHOP, login, role);
    Client { root: github.api_url(), token: github.user(login).token() }
}

#[tokio::test]
async fn a_personal_token_has_the_rights_of_its_owner() {
    let (github, ..) = shop().await;
    let (writer, reader) = (person(&github, "maintainer", Role::Write), person(&github, "reader", Role::Read));

    push(changed_clone(&github, &writer, b"").path(), "topic").unwrap();
    let opened = writer.post(PULLS, json!({"title": "Add", "head": "topic", "base": "main"})).await;
    assert_eq!(opened.json["user"]["login"], "maintainer");
    assert_eq!(reader.get("/user").await.json["login"], "reader");

    assert!(push(changed_clone(&github, &reader, b"").path(), "other").unwrap_err().contains("403"));
    assert_eq!(reader.get(PULL).await.status, 200);
    assert_eq!(reader.call("PATCH", PULL, json!({"title": "Mine"})).await.status, 403);
    assert_eq!(reader.post(LABELS, json!({"labels": ["bug"]})).await.status, 403);
    assert_eq!(person(&github, "stranger", Role::None).get(PULL).await.status, 404);
    assert_eq!(github.needed_permissions(), [].into());
}

#[tokio::test]
async fn anyone_reads_a_public_pull_request_whose_ref_follows_the_branch() {
    let (github, _, client) = shop().await;
    open_pull(&github, &client).await;
    let read = async || {
        let request = CLIENT.get(format!("{}{PULL}", github.api_url())).header("user-agent", "test");
        request.header("x-github-api-version", "2022-11-28").send().await.unwrap().status()
    };
    assert_eq!(read().await, 404);

    github.make_public(SHOP);
    let tip = github.commit(SHOP, "agent/1", &[("more", "")]);

    assert_eq!(read().await, 200);
    let url = format!("{}/{SHOP}.git", github.git_url());
    assert!(run(&std::env::temp_dir(), &["ls-remote", &url, "refs/pull/2/head"]).unwrap().starts_with(&tip));
}
