//! On the issue: answers, retries, commands, and what a build waits for.

mod backlog;
mod commands;
mod questions;
mod retries;
mod stopped_branch;
mod waiting;

use insta::assert_snapshot;
use serde_json::json;
use stand_ins::github::{CommentId, Issue, Person, Role};

use crate::world::*;

const BRANCH: &str = "agent/1-greet-people-by-name";
const VAGUE: &str = "The greeting feels cold. Could it be more personal?";

fn shapes(second: &str) -> Act {
    reports(json!({"criteria": ["A given name is greeted", second]}))
}

fn blocked(shell: &str) -> Act {
    reports(json!({"status": "blocked", "summary": "The wording is not decided."})).after(shell)
}

async fn say(world: &World, issue: &Issue, words: &str) -> CommentId {
    world.maintainer().comments(issue, words).await
}

/// The comment and what it was answered with, as a few lines of a conversation.
async fn exchange(world: &World, person: &Person, issue: &Issue, words: &str) -> String {
    let before = world.comments(issue, "reply").len();
    let comment = person.comments(issue, words).await;
    let reply = eventually("a reply", || world.comments(issue, "reply").get(before).cloned()).await;
    let reply = steady(reply.split_once('\n').unwrap().1);
    format!(">>> {words}  {:?}\n{reply}\n", reactions(world, issue, comment))
}

/// Comments are handled in order, so this also shows that earlier ones have been, unless their build was winding up.
async fn ask(world: &World, issue: &Issue, words: &str) -> String {
    exchange(world, &world.maintainer(), issue, words).await
}

fn reactions(world: &World, issue: &Issue, comment: CommentId) -> Vec<String> {
    world.github.reactions(issue, comment).into_iter().map(|reaction| reaction.content).collect()
}

/// Waits for the newest history comment to say `words`, and returns it.
async fn shown(world: &World, issue: &Issue, words: &str) -> String {
    let look = || world.comments(issue, "history").pop().filter(|history| history.contains(words));
    steady(&eventually(&format!("the history to say {words:?}"), look).await)
}

/// Waits for the issue's `nth` stop, from 1, and returns its comment.
async fn stopped(world: &World, issue: &Issue, nth: usize) -> String {
    let stop = eventually("the build to stop", || world.comments(issue, "stop").get(nth - 1).cloned()).await;
    world.settled(issue).await;
    steady(&stop)
}

async fn delivered(world: &World, issue: &Issue) -> String {
    shown(world, issue, "Pull request opened").await;
    world.settled(issue).await;
    shown(world, issue, "Pull request opened").await
}

#[track_caller]
fn last_turn(world: &World, role: &str) -> Asked {
    world.agents.turns(role).pop().unwrap()
}

#[track_caller]
fn assert_no_agent_ran(world: &World) {
    assert_eq!(world.agents.order(), [""; 0]);
}
