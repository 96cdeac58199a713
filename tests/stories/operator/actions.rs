//! The dashboard's buttons in a real browser, pressed twice, late, or while GitHub is away.

use serde_json::json;
use stand_ins::github::Fault;

use super::browser::Browser;
use super::visitor::Visitor;
use super::*;

const ISSUE: &str = "/repos/{}/{}/issues/{}";
const RETRY: &str = "Retry from the kept work";

async fn browser_at(world: &World, path: &str) -> (Browser, String) {
    let (url, browser) = (world.serve().await, Browser::start(&world.path("browser")).await);
    browser.open(&format!("{url}{path}")).await;
    browser.log_in(world).await;
    (browser, url)
}

#[tokio::test]
async fn with_every_worker_busy_a_cancel_and_a_retry_show_at_once_and_a_double_click_is_harmless() {
    let world = World::new().await;
    world.set("concurrency", json!(1)).agents.script("implementer", [gives_up("Which greeting?")]);
    world.build("Stopped", SPEC).await;
    let (_, pause) = held_build(&world).await;
    let queued = world.open_issue("Queued", SPEC).await;
    world.label(&queued).await;
    world.stored("SELECT id FROM builds WHERE id = 3").await;
    let (browser, url) = browser_at(&world, "/builds/3").await;
    browser.sees("Waiting for a worker").await;

    browser.freeze().await;
    browser.double_click("cancel").await;
    assert_eq!(browser.texts(".badge, #notice, #cancel").await, ["Cancelled"]);
    world.settled(&queued).await;
    assert_has(&world.history(&queued), "Cancelled");
    ended(&world, "3").await;

    browser.open(&format!("{url}/builds/1")).await;
    browser.fill("guidance", "Say Hello.").await;
    browser.freeze().await;
    browser.double_click("retry").await;
    assert_eq!(browser.texts(".badge, #notice, #retry, #given pre").await, ["Queued", "Say Hello."]);
    browser.open(&url).await;
    assert_eq!(browser.texts("#needs_person, #active .badge").await, ["Running", "Queued"]);

    pause.release();
    assert_eq!(ended(&world, "1").await["status"], "approved");
    assert_eq!(world.agents.turns("implementer").len(), 3);
}

#[tokio::test]
async fn guidance_outlasts_an_outage_and_a_login_and_an_old_tab_touches_only_its_own_build() {
    let world = World::new().await;
    world.agents.script("implementer", [gives_up("No way.")]);
    let issue = world.build_issue().await;
    ended(&world, "1").await;
    let (browser, url) = browser_at(&world, "/builds/1").await;
    let guidance = "Try <b>harder</b>.\nBe brief.";

    world.github.intercept("GET", ISSUE, 1, Fault::before(503));
    browser.fill("guidance", guidance).await;
    browser.click(RETRY).await;
    browser.sees("The build was not retried").await;
    browser.look_at("refused").await;
    let notice = only(browser.texts("#notice").await);
    assert_has(&notice, "503");
    assert_has(&notice, "Ask again once GitHub answers.");
    assert_lacks(&only(browser.texts("main").await), "will be tried again");
    assert_has(&only(browser.texts("#github").await), "GitHub is not available");
    assert_eq!(browser.texts("#guidance").await, [guidance]);

    browser.client.delete_all_cookies().await.unwrap();
    browser.click(RETRY).await;
    browser.sees("The guidance that you typed is kept").await;
    browser.log_in(&world).await;
    assert_eq!(browser.texts("#guidance").await, [guidance]);
    browser.click(RETRY).await;
    browser.sees("Guidance that the agents were given").await;
    ended(&world, "1").await;
    assert_has(&world.agents.turns("implementer")[1].prompt, guidance);

    browser.open(&format!("{url}/builds/1")).await;
    assert_eq!(browser.texts("#github, #dismiss").await, ["Dismiss"]);
    browser.freeze().await;
    world.label(&issue).await;
    world.stored("SELECT id FROM builds WHERE id = 2 AND settled_at IS NOT NULL").await;
    browser.click("Dismiss").await;
    browser.sees("See build 2").await;
    assert_eq!(browser.texts(".badge, main button").await, ["Superseded"]);
    browser.open(&url).await;
    assert_eq!(browser.texts("#needs_person #build-2 .badge").await, ["Stopped"]);
}

#[tokio::test]
async fn a_stale_form_retries_no_later_attempt_and_keeps_what_was_typed() {
    let world = World::new().await;
    world.agents.script("implementer", [gives_up("No way.")]);
    world.build_issue().await;
    ended(&world, "1").await;
    let operator = Visitor::logged_in(&world).await;
    let retry = async |guidance| operator.press("/builds/1/retry", &[("attempt", "0"), ("guidance", guidance)]).await;
    retry("First.").await;
    ended(&world, "1").await;

    let (again, other) = (retry("First.").await, retry("Second.").await);
    let old_login = operator.post("/builds/1/retry", &[("csrf", "old"), ("guidance", "Third.")]).await;

    assert_eq!((again.status, other.status, old_login.status), (303, 409, 403));
    assert_has(&other.text(), "it has gone on since this page was loaded");
    assert_has(&other.html, "Second.</textarea>");
    assert_has(&old_login.html, "Third.</textarea>");
    assert_eq!(world.agents.turns("implementer").len(), 2);
}

#[tokio::test]
async fn when_github_refuses_the_app_the_pages_give_the_cause_and_the_remedy() {
    let world = World::new().await;
    world.set("github.app_id", json!(world.github.app_id() + 1));

    let (browser, _) = browser_at(&world, "/").await;

    browser.sees("GitHub refuses the App, so nothing is built. GitHub answered 401").await;
    assert_has(&only(browser.texts("#github").await), "Check github.app_id");
    assert_lacks(&only(browser.texts("main").await), "Ready for the first build");
    browser.click("Retro").await;
    browser.sees("GitHub refuses the App").await;
}

#[tokio::test]
async fn a_renamed_file_and_a_coloured_log_are_readable() {
    let world = World::new().await;
    world.commit(&[("plain.txt", "Some words\n")]);
    let mut agent = world.agents.settings();
    let script = format!(r"printf '\033[1;31mAlarm\033[0m\n' >&2; {}", agent["command"][2].as_str().unwrap());
    agent["command"][2] = json!(script);
    world.set("agents.default", agent);
    world
        .agents
        .script("implementer", [delivers(&format!("{GOOD_EDIT}; git mv plain.txt naïve.txt; echo a > 'a\"b'"))]);
    world.build_issue().await;
    let operator = Visitor::logged_in(&world).await;

    let (diff, page) = (operator.get("/builds/1/diff").await, operator.get("/builds/1").await);

    assert_has(&diff.html, "<code>naïve.txt</code>");
    assert_has(&diff.text(), r#" a\"b +1 "#);
    assert_lacks(&diff.html, r"\303");
    assert_has(&page.html, "<pre>Alarm");
}
