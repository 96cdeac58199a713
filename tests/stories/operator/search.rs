//! Finding builds in a real browser, the words for their states, and the retro's counts of them.

use serde_json::json;
use stand_ins::postgres::Postgres;

use super::browser::Browser;
use super::visitor::Visitor;
use super::*;

#[tokio::test]
async fn builds_are_found_by_issue_title_repository_and_state_and_the_retro_counts_the_same() {
    let world = World::new().await;
    let edit = |name| delivers(&format!("{GOOD_EDIT}; echo '# {name}' >> greet.sh"));
    let stop = gives_up("No way.");
    world.configure("update: on_request\ngate: sh test.sh\n");
    world.agents.script("implementer", [edit(1), edit(2), stop.clone(), edit(3), stop]);
    let mut issues = Vec::new();
    for title in ["Ärger mit 100% Rabatt", "Unwanted greeting", "Second try"] {
        issues.push(world.build(title, SPEC).await);
    }
    let operator = Visitor::logged_in(&world).await;
    ended(&world, "3").await;
    operator.press("/builds/3/retry", &[]).await;
    ended(&world, "3").await;
    for title in ["Dismissed greeting", "Given up"] {
        issues.push(world.build(title, SPEC).await);
    }
    ended(&world, "5").await;
    let pulls = world.github.pull_requests(REPO);
    world.maintainer().merges(&pulls[0]).await;
    world.maintainer().closes(&pulls[1].issue).await;
    operator.press("/builds/4/dismiss", &[]).await;
    world.maintainer().closes(&issues[4]).await;
    world
        .stored(
            "SELECT COUNT(*) FROM builds HAVING SUM(may_go_on = 0) = 2 AND SUM(needs_person) = 0 AND COUNT(settled_at) = 5
                 AND NOT EXISTS (SELECT 1 FROM deliveries WHERE due_at IS NOT NULL)",
        )
        .await;
    let (url, browser) = (world.serve().await, Browser::start(&world.path("browser")).await);
    browser.open(&url).await;
    browser.log_in(&world).await;
    let found = async || browser.texts("#found .what > a").await;

    assert_eq!(browser.texts(".badge").await, ["In review", "Closed", "Dismissed", "Closed", "Merged"]);
    browser.sees("Its pull request was merged").await;
    browser.sees("Its issue was closed").await;
    browser.look_at("states").await;
    browser.fill("q", "GREETING unw").await;
    browser.click("Find").await;
    browser.sees("Found 1").await;
    assert_eq!(found().await, ["Unwanted greeting"]);
    let third = issues[2].number;
    for (query, titles) in [
        (format!("q={third}"), &["Second try"][..]),
        (format!("q=Acme/Shop%23{third}"), &["Second try"]),
        (format!("q=https://github.com/acme/shop/issues/{third}"), &["Second try"]),
        ("q=ärger+100%25".into(), &["Ärger mit 100% Rabatt"]),
        ("q=10".into(), &[]),
        ("q=_".into(), &[]),
        ("q=acme/shop&state=closed".into(), &["Given up", "Unwanted greeting"]),
        ("q=acme/blog".into(), &[]),
    ] {
        browser.open(&format!("{url}/?{query}")).await;
        assert_eq!(found().await, titles, "{query}");
    }

    browser.open(&format!("{url}/retro")).await;
    assert_eq!(browser.texts("tr:has(a)").await, ["In review\t1", "Merged\t1", "Closed\t2", "Dismissed\t1"]);
    assert_has(&operator.get("/retro").await.text(), "3 approved, 2 stopped, 0 cancelled");
    browser.click("Closed").await;
    browser.sees("Found 2").await;

    browser.click("Given up").await;
    browser.sees("The issue is closed").await;
    assert_eq!(browser.texts("main button").await, [""; 0]);
    world.maintainer().reopens(&issues[4]).await;
    browser.sees("Retry from the kept work").await;
}

#[tokio::test]
async fn on_postgresql_too() {
    let (world, postgres) = (World::new().await, Postgres::start());
    world.set("database_url", json!(postgres.url())).agents.script("implementer", [gives_up("No way.")]);
    world.build("Ärger mit 100%", SPEC).await;
    ended(&world, "1").await;
    let operator = Visitor::logged_in(&world).await;

    for (query, count) in [("q=äRGER+%25+%231&state=stopped&since=1d", 1), ("q=%5C", 0), ("state=merged", 0)] {
        assert_has(&operator.get(&format!("/?{query}")).await.text(), &format!("Found {count}"));
    }
    assert_eq!(operator.get("/?state=lost").await.status, 400);
    assert_has(&operator.get("/retro").await.text(), "0 approved, 1 stopped, 0 cancelled");
}
