//! The dashboard's guards, and its pages as text.

use reqwest::Method;
use serde_json::json;
use stand_ins::postgres::Postgres;

use super::visitor::{Seen, Visitor};
use super::*;

const PAGES: [&str; 6] = ["/", "/builds/1", "/builds/1/diff", "/builds/1/steps/2", "/retro", "/metrics"];

#[tokio::test]
async fn everything_needs_a_login_and_every_action_the_logins_own_token() {
    let world = World::new().await;
    let (issue, _pause) = held_build(&world).await;
    let (operator, other_login) = (Visitor::logged_in(&world).await, Visitor::logged_in(&world).await);
    let stranger = Visitor::of(&world.serve().await);
    let mut forger = operator.clone();
    forger.cookie = forger.cookie.replacen('=', "=9", 1);

    for path in PAGES.into_iter().chain(["/installed", "/absent"]) {
        for visitor in [&stranger, &forger] {
            let seen = visitor.get(path).await;
            assert_eq!((seen.status, seen.html.contains(TITLE)), (401, false), "{path}");
        }
    }
    let token = other_login.get("/").await.attribute(r#"name="csrf" value"#);
    for path in ["/builds/1/cancel", "/builds/1/retry", "/builds/1/dismiss", "/logout"] {
        assert_eq!(stranger.post(path, &[("csrf", &token)]).await.status, 401);
        assert_eq!(operator.post(path, &[]).await.status, 403);
        assert_eq!(operator.post(path, &[("csrf", &token)]).await.status, 403);
        assert_eq!(operator.get(path).await.status, 405);
    }
    assert_eq!(json_of(&world, &["status", "1"]).await["builds"][0]["status"], "running");
    for (path, status) in
        PAGES.map(|path| (path, 200)).into_iter().chain([("/builds/2", 404), ("/builds/1/steps/9", 404)])
    {
        assert_eq!(operator.get(path).await.status, status, "{path}");
    }

    assert_eq!(operator.press("/builds/1/cancel", &[]).await.location(), "/builds/1");
    world.settled(&issue).await;
    assert_lacks(&world.history(&issue), "dashboard");
    assert_eq!(operator.with_cookie_of(&operator.press("/logout", &[]).await).get("/").await.status, 401);
}

#[tokio::test]
async fn a_login_leads_back_to_our_own_pages_only_and_guessing_is_slowed_down() {
    let world = World::new().await;
    world.set("dashboard.password", json!("correct horse"));
    let visitor = Visitor::of(&world.serve().await);
    let log_in = async |password, next| visitor.post("/login", &[("password", password), ("next", next)]).await;

    assert_eq!(visitor.get("/retro?since=30d").await.attribute(r#"name="next" value"#), "/retro?since=30d");
    for (next, led) in [
        ("/retro?since=30d", "/retro?since=30d"),
        ("//example.com", "/"),
        ("/\\example.com", "/"),
        ("https://example.com", "/"),
    ] {
        assert_eq!(log_in("correct horse", next).await.location(), led);
    }
    let behind_tls = visitor.request(Method::POST, "/login").header("origin", "https://example.com");
    let behind_tls =
        behind_tls.header("content-type", "application/x-www-form-urlencoded").body("password=correct+horse");
    assert_has(Seen::of(behind_tls).await.header("set-cookie"), "HttpOnly; SameSite=Lax; Secure");
    let mut statuses = Vec::new();
    for _ in 0..30 {
        statuses.push(log_in("battery staple", "/").await.status);
    }
    assert_eq!((statuses[0], statuses.contains(&429), statuses.contains(&303)), (401, true, false));
    assert!(!world.path("data/secrets/dashboard-password").exists());
}

#[tokio::test]
async fn others_words_stay_text_and_secrets_stay_out_on_every_page() {
    const MARKUP: &str = "</pre></title><marquee onstart='x'>[a](javascript:x)";
    let world = World::new().await;
    let key = world.model.key();
    world.configure(&format!("gate: |\n  sh test.sh; echo \"{MARKUP}\"\nmax_rounds: 1\n"));
    let edit = format!("{GOOD_EDIT}; echo \"# {MARKUP}\" | tee -a greet.sh > '<marquee>.txt'");
    world.agents.script("implementer", [delivers(&edit)]).script("reviewer", [objects(&[MARKUP])]);
    let body = format!("## Acceptance criteria\n- It prints `{MARKUP}`\n- It hides {key}\n");
    world.build(&format!("{MARKUP} {key}"), &body).await;
    let operator = Visitor::logged_in(&world).await;

    for (path, times) in [("/", 1), ("/builds/1", 6), ("/builds/1/diff", 4), ("/builds/1/steps/1", 4)] {
        let seen = operator.get(path).await;
        assert!(seen.text().matches("<marquee onstart='x'>").count() >= times, "{path}: {}", seen.text());
        for live in ["<marquee", "href=\"javascript", key] {
            assert_lacks(&seen.html, live);
        }
        assert_has(seen.header("content-security-policy"), "default-src 'none'");
    }
}

#[tokio::test]
async fn what_needs_a_person_comes_first_until_it_is_retried_or_dismissed() {
    let world = World::new().await;
    world.agents.script("implementer", [gives_up("Which greeting?"), gives_up("No way."), delivers(GOOD_EDIT)]);
    for title in ["Asks", "Hopeless", "Fine"] {
        world.build(title, SPEC).await;
    }
    ended(&world, "3").await;
    let operator = Visitor::logged_in(&world).await;
    let list = async || steady(&operator.get("/").await.text()).replace("1 min ago", "just now");

    let before = list().await;
    let page = operator.get("/builds/1").await.text();
    assert_eq!(operator.press("/builds/2/dismiss", &[]).await.status, 303);
    assert_eq!(operator.press("/builds/1/retry", &[("guidance", "Say Hello.\r\nBe brief.")]).await.status, 303);
    assert_eq!(ended(&world, "1").await["status"], "approved");

    for part in ["Which greeting?", "What to do next", "Retry from the kept work"] {
        assert_has(&page, part);
    }
    assert_has(&world.agents.turns("implementer")[3].prompt, "Say Hello.\nBe brief.");
    insta::assert_snapshot!(format!("{before}\n\n{}", list().await));
    assert_has(&operator.get("/?shelf=in_review&before=3").await.text(), "In review 2 In review Asks");
    assert_eq!(operator.press("/builds/3/retry", &[]).await.status, 409);
}

#[tokio::test]
async fn without_webhooks_too_a_closed_issue_needs_nobody() {
    let world = World::new().await;
    world.set("sweep_interval", json!("1s")).agents.script("implementer", [gives_up("No way.")]);
    let issue = world.build_issue().await;
    ended(&world, "1").await;
    let operator = Visitor::logged_in(&world).await;
    assert_has(&operator.get("/").await.text(), "Needs a person 1");

    drop(world.maintainer().closes(&issue).withheld());

    let sweeps = || world.github.statuses("GET", "/app/installations").len();
    let before = sweeps();
    eventually("a whole sweep", || (sweeps() >= before + 2).then_some(())).await;
    assert_lacks(&operator.get("/").await.text(), "Needs a person");
}

#[tokio::test]
async fn a_build_that_ran_out_of_money_is_retried_with_more_and_its_wait_is_in_the_retro() {
    let world = World::new().await;
    world.set("budget", json!({"build_usd": 1, "max_build_usd": 5}));
    world.agents.script("implementer", [delivers(GOOD_EDIT).costing(2.0)]);
    world.build_issue().await;
    assert_eq!(ended(&world, "1").await["reason"], "budget");
    let operator = Visitor::logged_in(&world).await;
    sqlx::query("UPDATE changes SET at = at - 30 * 3600").execute(&mut world.database().await).await.unwrap();

    let most = operator.get("/builds/1").await.attribute(r#"step="any" value"#);
    let old_login = operator.post("/builds/1/retry", &[("csrf", "old"), ("budget", "2.5")]).await;
    assert_has(&old_login.html, r#"value="2.5" required"#);
    operator.press("/builds/1/retry", &[("budget", &most)]).await;

    assert_eq!(ended(&world, "1").await["status"], "approved");
    for (since, hours) in [("7d", 30.0), ("24h", 24.0)] {
        let waited =
            json_of(&world, &["retro", "--since", since]).await["time"]["waiting_for_people_ms"].as_f64().unwrap();
        assert_eq!((waited / 3.6e6).round(), hours);
    }
}

#[tokio::test]
async fn metrics_need_their_token_and_count_deliveries_builds_and_money() {
    let world = World::new().await;
    world.agents.script("implementer", [gives_up("No way.").costing(0.25)]);
    world.build_issue().await;
    ended(&world, "1").await;
    let visitor = Visitor::of(&world.serve().await);
    let with = async |path, token: &str| Seen::of(visitor.request(Method::GET, path).bearer_auth(token)).await;
    let token = secret(&world, "metrics-token");

    let metrics = with("/metrics", &token).await.html;

    for line in [
        r#"agent_build_builds{status="escalated",reason="blocked"} 1"#,
        r#"agent_build_deliveries_total{code="202"} "#,
        "agent_build_builds_needing_person 1",
        "agent_build_builds_queued 0",
        "agent_build_cost_today_usd 0.25",
        "agent_build_cost_usd_total 0.25",
    ] {
        assert_has(&metrics, line);
    }
    let manual = std::fs::read_to_string(fixture("../docs/dashboard.md")).unwrap();
    for name in metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert_has(&manual, &format!("`{name}"));
    }
    assert_eq!(
        [with("/metrics", &secret(&world, "dashboard-password")).await.status, with("/", &token).await.status],
        [401, 401]
    );
}

#[tokio::test]
async fn on_postgresql_a_machine_that_did_not_build_shows_the_work_too() {
    let (world, postgres) = (World::new().await, Postgres::start());
    world.set("database_url", json!(postgres.url())).set("secrets_dir", json!("data/secrets"));
    let pause = Pause::new();
    world.agents.script("reviewer", [approves().costing(0.5).paused(&pause)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;
    let operator = Visitor::logged_in(&world).await;
    world.set("data_dir", json!("elsewhere"));
    let second = Service::start(world.command(&["serve"])).await;
    let page = async |path| operator.get(&format!("{}{path}", second.url)).await.text();

    assert_has(&page("/builds/1/diff").await, "+echo \"Hello${1:+, $1}\"");
    assert_has(&page("/").await, "In progress 1 Running Greet people by name");
    pause.release();
    ended(&world, "1").await;

    assert_has(&page("/builds/1").await, "Pull request opened");
    assert_has(&page("/retro").await, "Spend $0.50");
    assert_has(&page("/metrics").await, r#"agent_build_builds{status="approved",reason=""} 1"#);
}

#[tokio::test]
async fn unreadable_rows_are_shown_as_text_and_can_be_cancelled() {
    let world = World::new().await;
    world.build_issue().await;
    ended(&world, "1").await;
    let damage = r#"UPDATE builds SET state = '{"state": "<b>odd</b>"}';
                    INSERT INTO deliveries (guid, event, received_at, due_at) VALUES ('odd', '[', unixepoch(), 0)"#;
    sqlx::query(damage).execute(&mut world.database().await).await.unwrap();
    world.stored("SELECT 1 FROM unreadable_rows").await;
    let visitor = Visitor::logged_in(&world).await;

    let (list, page) = (visitor.get("/").await.text(), visitor.get("/builds/1").await.text());
    let build = visitor.press("/builds/1/cancel", &[]).await;
    let delivery = visitor.press("/unreadable/cancel", &[("name", "delivery-odd")]).await;

    assert_has(&list, "It cannot be read: its state is damaged (unknown variant `<b>odd</b>`");
    assert_has(&list, "delivery-odd cannot be read");
    assert_has(&page, "Cancel the build");
    assert_eq!((build.location(), delivery.location()), ("/builds/1", "/"));
    assert_has(&visitor.get("/builds/1").await.text(), "Cancelled It cannot be read");
    assert_lacks(&visitor.get("/").await.text(), "delivery-odd");
}
