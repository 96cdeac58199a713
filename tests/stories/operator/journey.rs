//! A new user, in a real browser: from the printed link to a pull request.

use serde_json::json;
use stand_ins::model::{Cli, Hold, Move, Usage};

use super::browser::Browser;
use super::*;

const ENTER: &str = "\u{e007}";

#[tokio::test]
async fn from_the_link_to_a_build_that_is_watched_and_another_that_is_cancelled() {
    let (world, reading, editing) = (World::new().await, Hold::new(), Hold::new());
    let delivered = Move::Report(json!({"status": "delivered", "summary": "The greeting takes a name."}));
    let bill = Move::Bill(Usage { input: 9_000, output: 1_200, cache_read: 41_000, cache_write: 0 });
    let first = vec![
        bill.clone(),
        Move::shell("cat greet.sh test.sh"),
        Move::Hang(reading.clone()),
        Move::shell(r#"printf '#!/bin/sh\necho "Hello, $1"\n' > greet.sh"#),
        Move::shell("sh greet.sh Ada"),
        delivered.clone(),
    ];
    let tries =
        ["sh greet.sh", GOOD_EDIT, "sh greet.sh && sh greet.sh Ada", "sh test.sh", "git diff --stat"].map(Move::shell);
    let second = [bill].into_iter().chain(tries).chain([Move::Hang(editing.clone()), delivered]).collect();
    world.cast("implementer", Cli::Claude).set("sweep_interval", json!("1s"));
    world.model.script("implementer", [first, second]);
    world.agents.script("reviewer", [objects(&["With no name it prints `Hello, ` with a comma."]), approves()]);
    let (url, link) = serve_without_app(&world).await;
    let browser = Browser::start(&world.path("browser")).await;
    let label = async |title| {
        let issue = world.github.user("reporter").opens_issue(REPO, title, SPEC).await;
        // Polling sees only the present text, so it must be older than the label.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        assert_eq!(world.maintainer().labels(&issue, "agent-build").await, None, "no webhook is sent");
        issue
    };

    browser.open(&link).await;
    browser.look_at("setup").await;
    browser.fill("public_url", &format!("http://host:5785l{ENTER}")).await;
    browser.sees("has a port that is not a number").await;
    browser.fill("public_url", "").await;
    browser.tab_to("organization").await;
    browser.type_keys(&format!("https://github.com/orgs/acme/people{ENTER}")).await;
    browser.click("Create GitHub App").await;
    browser.click("Install").await;
    browser.sees("Ready for the first build").await;
    browser.look_at("first").await;
    assert_eq!(world.github.registration().unwrap().manifest["hook_attributes"]["active"], false);
    assert_eq!(world.github.registration().unwrap().organization.unwrap(), "acme");
    eventually("the labels", || (world.github.label_names(REPO).len() == 2).then_some(())).await;

    let issue = label(TITLE).await;
    browser.sees(TITLE).await;
    browser.click(TITLE).await;
    browser.sees("cat greet.sh test.sh").await;
    browser.run("window.isSamePage = true").await;
    browser.tab_to("Cancel the build").await;
    reading.release();
    browser.sees("git diff --stat").await;
    browser.look_at("live").await;
    assert_eq!(browser.run("return document.activeElement.innerText").await, "Cancel the build");
    editing.release();
    browser.sees("Pull request opened").await;
    assert_eq!(browser.run("return window.isSamePage").await, true);
    browser.sees("Fixed in round 2").await;
    browser.look_at("build").await;
    world.settled(&issue).await;
    assert_has(&world.history(&issue), &world.pull_request().url);
    browser.click("gate").await;
    browser.sees("1 test passed").await;
    browser.look_at("step").await;
    browser.click("Diff").await;
    browser.sees("+echo \"Hello${1:+, $1}\"").await;
    browser.look_at("diff").await;

    let gives_up =
        Move::Report(json!({"status": "blocked", "summary": "The issue does not say which languages are wanted."}));
    world.model.script("implementer", [vec![gives_up], vec![Move::shell("ls"), Move::Hang(Hold::new())]]);
    world.settled(&label("Greet people in their language").await).await;
    let unwanted = label("Say goodbye too").await;
    browser.click("Builds").await;
    browser.sees("implementing").await;
    browser.look_at("builds").await;
    browser.click("Say goodbye too").await;
    browser.sees("ls\n").await;
    browser.tab_to("Cancel the build").await;
    browser.type_keys(ENTER).await;
    browser.sees("Retry from the kept work").await;
    world.settled(&unwanted).await;
    assert_has(&world.history(&unwanted), "Cancelled");
    browser.click("Retro").await;
    browser.sees("Builds that were cancelled").await;
    browser.look_at("retro").await;

    browser.click("Log out").await;
    browser.sees("Log in").await;
    browser.open(&format!("{url}/builds/2")).await;
    browser.look_at("login").await;
    browser.type_keys(&format!("{}{ENTER}", secret(&world, "dashboard-password"))).await;
    browser.sees("which languages are wanted").await;
    browser.look_at("stopped").await;
    browser.open(&link).await;
    browser.sees("there is no set-up page").await;
}
