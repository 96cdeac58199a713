//! Crashes, restarts, several machines and stored formats.

mod attachments;
mod backups;
mod crashes;
mod damage;
mod disk;
mod fleet;
mod formats;
mod machines;
mod restarts;
mod unreadable;

use sqlx::{Connection, PgConnection};
use stand_ins::github::Issue;

use crate::world::*;

const COMMENTS: &str = "/repos/{owner}/{repo}/issues/{issue_number}/comments";
const COMMENT: &str = "/repos/{owner}/{repo}/issues/comments/{comment_id}";
const LABELS: &str = "/repos/{owner}/{repo}/issues/{issue_number}/labels";
const LABEL: &str = "/repos/{owner}/{repo}/issues/{issue_number}/labels/{name}";
const PULLS: &str = "/repos/{owner}/{repo}/pulls";
const TOKENS: &str = "/app/installations/{installation_id}/access_tokens";

const UNSETTLED: &str = "SELECT COUNT(*) FROM builds WHERE settled_at IS NULL";

/// Its agents answer by the round, so a turn that is repeated answers as before.
async fn two_round_world() -> World {
    let world = World::new().await;
    world.agents.on("reviewer", |asked| {
        if asked.round == 1 { objects(&["A name with a space is cut off"]) } else { approves() }
    });
    world
}

/// A count from the environment, for the long runs that docs/operations.md reports.
fn scale(variable: &str, usual: usize) -> usize {
    std::env::var(variable).map_or(usual, |count| count.parse().unwrap())
}

/// A number from the service's database: PostgreSQL at `url`, or else the world's SQLite file.
async fn number(world: &World, url: Option<&str>, select: &'static str) -> i64 {
    let query = async || match url {
        Some(url) => sqlx::query_scalar(select).fetch_one(&mut PgConnection::connect(url).await?).await,
        None => sqlx::query_scalar(select).fetch_one(&mut world.database().await).await,
    };
    query().await.unwrap()
}

async fn until_number(world: &World, url: Option<&str>, select: &'static str, wanted: impl Fn(i64) -> bool) {
    for _ in 0..1200 {
        if wanted(number(world, url, select).await) {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("gave up waiting on {select}");
}

/// One branch, one pull request, one comment and no label of ours.
#[track_caller]
fn assert_delivered_once(world: &World, issue: &Issue) {
    let pull_request = world.pull_request();
    assert_eq!(world.github.branches(REPO), [pull_request.head.as_str(), "main"]);
    assert_has(&only(world.github.bot_comments(issue)).body, &pull_request.url);
    assert_eq!(world.github.labels(issue), Vec::<String>::new());
}
