//! Setting up, and seeing what builds do: the dashboard, the commands and `doctor`.

mod actions;
mod browser;
mod commands;
mod dashboard;
mod doctor;
mod journey;
mod retro;
mod search;
mod setup;
pub mod visitor;

use serde_json::{Value, json};
use stand_ins::github::Issue;

use crate::world::*;

/// Starts `serve` with no App, and with none installed. Gives its URL and the link that it prints.
async fn serve_without_app(world: &World) -> (String, String) {
    world.publish();
    world.github.uninstall("acme");
    for key in ["app_id", "private_key_file", "webhook_secret"] {
        world.set(&format!("github.{key}"), Value::Null);
    }
    let url = world.adopt(Service::start(world.command(&["serve"])).await);
    let link = |log: String| log.split_whitespace().find(|word| word.contains("/setup?token=")).map(String::from);
    (url, eventually("the link", || link(world.log())).await)
}

fn secret(world: &World, name: &str) -> String {
    std::fs::read_to_string(world.path("data/secrets").join(name)).unwrap().trim().into()
}

/// The usual issue, with its build held in the implementer's first turn.
async fn held_build(world: &World) -> (Issue, Pause) {
    let pause = Pause::new();
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause), delivers(GOOD_EDIT)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;
    (issue, pause)
}

fn gives_up(summary: &str) -> Act {
    reports(json!({"status": "blocked", "summary": summary}))
}

async fn json_of(world: &World, args: &[&str]) -> Value {
    let output = world.cli(&[args, &["--json"]].concat()).await;
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}"))
}

/// Waits until no worker has anything to do for the build, and gives its status.
async fn ended(world: &World, build: &str) -> Value {
    assert_eq!(world.cli(&["logs", build, "--follow"]).await.code, 0);
    json_of(world, &["status", build]).await["builds"][0].clone()
}
