//! `deploy/up --demo`.

// Cargo builds no other package's program for a test, so the demo's code is compiled in.
#[path = "../../stand-ins/src/bin/demo/tour/mod.rs"]
mod tour;

use std::future::{pending, ready};
use std::path::Path;

use super::read;
use crate::world::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_agent-build");

async fn demo(program: &str, interrupted: impl Future<Output = ()>) -> (anyhow::Result<()>, String) {
    let mut shown = Vec::new();
    let ended = tour::give(Path::new(program), &mut shown, interrupted).await;
    (ended, String::from_utf8(shown).unwrap())
}

#[tokio::test]
async fn the_demo_shows_two_rounds_and_the_pull_request_that_the_readme_quotes() {
    let (ended, shown) = demo(PROGRAM, pending()).await;

    assert!(ended.is_ok(), "{ended:?}\n{shown}");
    assert_has(&shown, "GitHub is a stand-in on this machine, and the model is scripted");
    assert_has(&shown, "Round 2 of 3: reviewing");
    assert_has(&shown, "## ✅ Pull request opened");
    assert_has(&shown, "Add slugify");
    let readme = read("README.md");
    let quoted: Vec<&str> = readme.lines().filter_map(|line| line.strip_prefix("> ")).collect();
    assert!(quoted.len() > 10);
    for line in quoted {
        assert_has(&steady(&shown), &steady(line));
    }
}

#[tokio::test]
async fn the_demo_fails_when_the_service_does() {
    let (ended, shown) = demo("false", pending()).await;

    assert_has(&ended.unwrap_err().to_string(), "the service ended with exit status: 1");
    assert_lacks(&shown, "Pull request");
}

#[tokio::test]
async fn an_interrupted_demo_claims_no_result() {
    let (ended, shown) = demo(PROGRAM, ready(())).await;

    assert_has(&ended.unwrap_err().to_string(), "interrupted");
    assert_lacks(&shown, "Pull request");
}
