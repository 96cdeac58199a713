use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

use super::{Client, SHOP, installation, shop};
use crate::github::{Fault, GIT_PUSH, GitHub, Hold, Level, git};

pub fn url(github: &GitHub, user: &str, client: &Client) -> String {
    format!("{}/{SHOP}.git", github.git_url().replace("://", &format!("://{user}:{}@", client.token)))
}

pub fn run(dir: &Path, arguments: &[&str]) -> Result<String, String> {
    git::output(git::command().env("GIT_TERMINAL_PROMPT", "0").current_dir(dir).args(arguments))
        .map_err(|error| error.to_string())
}

/// A clone with one new commit, which adds `content` as `data`.
pub fn changed_clone(github: &GitHub, client: &Client, content: &[u8]) -> TempDir {
    let clone = TempDir::new().unwrap();
    run(clone.path(), &["clone", &url(github, "x-access-token", client), "."]).unwrap();
    std::fs::write(clone.path().join("data"), content).unwrap();
    run(clone.path(), &["add", "data"]).unwrap();
    run(clone.path(), &["commit", "-m", "Add data"]).unwrap();
    clone
}

pub fn push(clone: &Path, branch: &str) -> Result<String, String> {
    run(clone, &["push", "origin", &format!("HEAD:refs/heads/{branch}")])
}

#[tokio::test]
async fn git_clones_with_a_gzipped_request_and_pushes_with_a_chunked_one() {
    let (github, _, client) = shop().await;
    // Git compresses a request above 1 KiB, and chunks one above 1 MiB.
    for number in 0..25 {
        let commit = github.git(SHOP, &["commit-tree", "main^{tree}", "-p", "main", "-m", &number.to_string()]);
        github.git(SHOP, &["branch", &format!("topic-{number}"), &commit]);
    }
    let mut noise = vec![0; 2 << 20];
    aws_lc_rs::rand::fill(&mut noise).unwrap();
    let clone = changed_clone(&github, &client, &noise);

    push(clone.path(), "agent/1").unwrap();

    assert_eq!(github.git(SHOP, &["cat-file", "-s", "agent/1:data"]), noise.len().to_string());
    assert_eq!(github.statuses("POST", GIT_PUSH), [200]);
    assert_eq!(github.needed_permissions(), [("contents".into(), Level::Write)].into());
}

#[tokio::test]
async fn git_needs_a_live_token_with_the_right_user_and_permission() {
    let (github, _, client) = shop().await;
    let reader = installation(&github, json!({"permissions": {"contents": "read"}})).await;
    let clone = changed_clone(&github, &reader, b"");
    let list = |url: &str| run(clone.path(), &["ls-remote", url]);

    assert!(push(clone.path(), "agent/1").unwrap_err().contains("403"));
    assert!(list(&format!("{}/{SHOP}.git", github.git_url())).unwrap_err().contains("Username"));
    assert!(list(&url(&github, "someone", &client)).unwrap_err().contains("Authentication failed"));
    github.expire_tokens();
    assert!(list(&url(&github, "x-access-token", &client)).unwrap_err().contains("Authentication failed"));
}

#[tokio::test]
async fn a_push_outside_the_apps_branches_is_declined_and_is_a_violation() {
    let (github, _, client) = shop().await;
    let clone = changed_clone(&github, &client, b"");

    push(clone.path(), "main").unwrap_err();

    assert_eq!(github.file(SHOP, "main", "data"), None);
    assert!(github.take_violations()[0].contains("a push to refs/heads/main"));
}

#[tokio::test]
async fn a_branch_rule_declines_a_push_with_its_reason() {
    let (github, _, client) = shop().await;
    let clone = changed_clone(&github, &client, b"");
    github.refuse_pushes(SHOP, "Commits must be signed.");

    let error = push(clone.path(), "agent/1").unwrap_err();
    assert!(["GH013", "Commits must be signed.", "[remote rejected]"].iter().all(|it| error.contains(it)), "{error}");
    assert_eq!(github.branches(SHOP), ["main"]);

    github.allow_pushes(SHOP);
    push(clone.path(), "agent/1").unwrap();
    assert_eq!(github.branches(SHOP), ["agent/1", "main"]);
}

#[tokio::test]
async fn a_push_can_fail_after_landing_or_be_held() {
    let (github, _, client) = shop().await;
    let clone = changed_clone(&github, &client, b"");
    let hold = Hold::new();
    github.intercept("POST", GIT_PUSH, 1, Fault::after(502));
    github.intercept("POST", GIT_PUSH, 1, Fault::hold_before(&hold));

    assert!(push(clone.path(), "agent/1").unwrap_err().contains("502"));
    let pushing = std::thread::spawn(move || push(clone.path(), "agent/2"));
    hold.reached().await;
    assert_eq!(github.branches(SHOP), ["agent/1", "main"]);

    hold.release().await;
    pushing.join().unwrap().unwrap();
    assert_eq!(github.branches(SHOP), ["agent/1", "agent/2", "main"]);
}

#[tokio::test]
async fn a_repository_is_made_from_a_directory_and_grows_by_commits() {
    let github = GitHub::start().await;
    let dir = TempDir::new().unwrap();
    std::fs::write(dir.path().join(".gitignore"), "litter\n").unwrap();
    std::fs::write(dir.path().join("litter"), "").unwrap();
    symlink(".gitignore", dir.path().join("link")).unwrap();

    github.create_repo_from_dir(SHOP, "release/1", dir.path());
    github.commit(SHOP, "topic", &[("docs/new.md", "New\n")]);

    let files = github.git(SHOP, &["ls-tree", "-r", "--format=%(objectmode) %(path)", "topic"]);
    assert_eq!(files, "100644 .gitignore\n100644 docs/new.md\n120000 link");
    assert_eq!(github.file(SHOP, "topic", "docs/new.md").as_deref(), Some("New\n"));
    assert_eq!(github.file(SHOP, "HEAD", "docs/new.md"), None);
}
