//! On the pull request: reviews, red checks, a base that moves, and people's commits.

mod base;
mod check_runs;
mod checks;
mod commits;
mod journey;
mod lag;
mod limits;
mod others;
mod recovery;
mod reviews;
mod threads;

use std::time::{Duration, Instant};

use serde_json::json;
use sqlx::{Connection, SqliteConnection};
use stand_ins::github::{Issue, PullRequest, Review, ReviewState};

use crate::world::*;

const BRANCH: &str = "agent/1-greet-people-by-name";
const PULL_COMMENTS: &str = "/repos/{}/{}/issues/{}/comments";

/// The base's own change to the line that the usual work changes.
const RIVAL_GREETING: (&str, &str) = ("greet.sh", "#!/bin/sh\necho \"Hello!\"\n");
const RESOLUTION: &str = r#"printf '#!/bin/sh\necho "Hello${1:+, $1}!"\n' > greet.sh"#;

/// The usual issue, built into a pull request.
async fn opened(world: &World) -> (Issue, PullRequest) {
    let issue = world.build_issue().await;
    idle(world).await;
    (issue, world.pull_request())
}

async fn number(world: &World, select: &'static str) -> i64 {
    let file = format!("sqlite:{}", world.path("data/agent-build.db").display());
    sqlx::query_scalar(select).fetch_one(&mut SqliteConnection::connect(&file).await.unwrap()).await.unwrap()
}

/// Waits until every webhook is handled and no build has work, so that what has not happened never will.
async fn idle(world: &World) {
    let unfinished = "SELECT (SELECT COUNT(*) FROM deliveries WHERE due_at IS NOT NULL)
                           + (SELECT COUNT(*) FROM builds WHERE settled_at IS NULL)";
    let started = Instant::now();
    loop {
        let sent = world.github.attempts().len();
        if number(world, unfinished).await == 0 {
            world.github.settle().await;
            if world.github.attempts().len() == sent {
                return;
            }
        }
        assert!(started.elapsed() < Duration::from_secs(180), "gave up waiting for the service to be idle");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Someone acts, and the service does all that follows from it. Returns the roles that took turns meanwhile.
async fn after(world: &World, act: impl IntoFuture) -> Vec<String> {
    let before = world.agents.order().len();
    act.await;
    idle(world).await;
    world.agents.order().split_off(before)
}

const ONE_ROUND: [&str; 2] = ["implementer", "reviewer"];
const NOBODY: [&str; 0] = [];

async fn command(world: &World, pull: &PullRequest, words: &str) -> Vec<String> {
    after(world, world.maintainer().comments(&pull.issue, &format!("/agent-build {words}"))).await
}

async fn base_gets(world: &World, file: (&str, &str)) -> Vec<String> {
    after(world, world.maintainer().pushes(REPO, "main", &[file], "Move the base")).await
}

/// A review with a thread on each of the usual work's first two changed lines.
async fn requests_two_changes(world: &World) -> Review {
    let threads = [("greet.sh", 2, "Say what the argument is."), ("greet.sh", 3, "Use Python for this.")];
    world.maintainer().reviews(&world.pull_request(), ReviewState::ChangesRequested, "Nearly there.", &threads).await
}

fn does(summary: &str, shell: &str) -> Act {
    delivers(shell).with("summary", json!(summary))
}

/// Does what the first of the two threads asks, and declines the second.
fn answers_both() -> Act {
    does("The argument is explained.", "echo '# $1 is a name' >> greet.sh").with(
        "replies",
        json!([
            {"thread": "T1", "reply": "A comment now says that it is a name."},
            {"thread": "T2", "reply": "Not done: the shop has no Python."},
        ]),
    )
}

fn last_turn(world: &World, role: &str) -> Asked {
    world.agents.turns(role).pop().unwrap()
}

fn on_branch(world: &World, path: &str) -> String {
    world.github.file(REPO, BRANCH, path).unwrap_or_else(|| panic!("the branch has no {path}"))
}

/// The subjects of the branch's own commits, oldest first.
fn subjects(world: &World) -> Vec<String> {
    let log = world.github.git(REPO, &["log", "--reverse", "--format=%s", &format!("main..{BRANCH}")]);
    log.lines().map(String::from).collect()
}

fn has_commit(world: &World, branch: &str, commit: &str) -> bool {
    world.github.git(REPO, &["rev-list", &format!("{branch}..{commit}")]).is_empty()
}

#[track_caller]
fn assert_receipt_covers_the_head(world: &World) {
    let tree = world.github.git(REPO, &["rev-parse", "--short=12", &format!("{BRANCH}^{{tree}}")]);
    assert_has(&world.pull_request().body, &format!("this branch's tree, `{tree}`"));
}

fn posted(text: &str) -> String {
    regex::Regex::new(r"\b[0-9a-f]{10}\b").unwrap().replace_all(&steady(text), "COMMIT").into()
}

/// Our comments on the pull request.
fn answers(world: &World, pull: &PullRequest) -> Vec<String> {
    world.comments(&pull.issue, "answer").iter().map(|body| posted(body)).collect()
}

/// Our replies in each thread that `review` opened.
fn replies(world: &World, review: &Review) -> Vec<Vec<String>> {
    let pull = world.pull_request();
    let ours = |first| world.github.replies(&pull, first).into_iter().filter(|reply| reply.author == pull.author);
    review.comments.iter().map(|first| ours(first.id).map(|reply| posted(&reply.body)).collect()).collect()
}

/// The warnings at the top of the body.
fn warnings(pull: &PullRequest) -> String {
    let (_, rest) = pull.body.split_once("<!-- agent-build:notices -->").unwrap();
    posted(rest.split_once("<!-- agent-build:report -->").unwrap().0.trim())
}

/// The first sentence of the receipt, on the gate and the review.
fn verdict(pull: &PullRequest) -> String {
    posted(pull.body.lines().find(|line| line.starts_with("**The gate is")).unwrap())
}
