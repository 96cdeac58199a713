//! From no App to a working one.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};
use stand_ins::github::Fault;

use super::visitor::{Seen, Visitor};
use super::*;

const CONVERSIONS: &str = "/app-manifests/{}/conversions";
const NEW_LABELS: &str = "/repos/{}/{}/labels";

async fn answer(visitor: &Visitor, link: &str, fields: &[(&str, &str)]) -> Seen {
    let token = link.rsplit('=').next().unwrap();
    visitor.post("/setup", &[fields, &[("token", token)]].concat()).await
}

/// Does what the browser and the person do on GitHub. Gives the address that it sends them back to.
async fn confirm(world: &World, visitor: &Visitor, handover: &Seen) -> String {
    let manifest = handover.attribute(r#"name="manifest" value"#);
    assert_eq!(visitor.post(&handover.attribute("action"), &[("manifest", &manifest)]).await.status, 200);
    visitor.post(&format!("{}/settings/apps", world.github.git_url()), &[]).await.location().into()
}

async fn labels_appear(world: &World, repo: &str) {
    eventually("the labels", || (world.github.label_names(repo) == ["agent-build", "in-progress"]).then_some(())).await;
}

#[tokio::test]
async fn an_organizations_app_gets_webhooks_and_works_at_once_after_a_restart_and_for_a_waiting_worker() {
    let world = World::new().await;
    let (url, link) = serve_without_app(&world).await;
    let mut worker = world.command(&["worker"]);
    worker.env("AGENT_BUILD_DATA_DIR", world.path("other")).env("AGENT_BUILD_SECRETS_DIR", world.path("data/secrets"));
    let (worker, visitor) = (Service::start(worker).await, Visitor::of(&url));

    let handover = answer(&visitor, &link, &[("organization", " @acme "), ("public_url", &format!("{url}/"))]).await;
    let back = confirm(&world, &visitor, &handover).await;
    let created = visitor.get(&back).await;
    eventually("the first sweep", || world.log().contains("checked for missed events").then_some(())).await;
    let installed = visitor.post(created.location(), &[]).await;

    let registration = world.github.registration().unwrap();
    assert_eq!(
        (registration.organization.as_deref(), &registration.manifest["name"]),
        (Some("acme"), &json!("agent-build-acme"))
    );
    assert_eq!(registration.manifest["hook_attributes"], json!({"url": format!("{url}/webhook"), "active": true}));
    assert!(installed.location().starts_with(&format!("{url}/installed?")));
    labels_appear(&world, REPO).await;
    for (name, mode) in [("", 0o700), ("app.pem", 0o600), ("app.yml", 0o600), ("dashboard-password", 0o600)] {
        assert_eq!(
            world.path("data/secrets").join(name).metadata().unwrap().permissions().mode() & 0o777,
            mode,
            "{name}"
        );
    }
    assert_eq!([visitor.get(&link).await.status, visitor.get(&back).await.status], [404, 404]);
    assert_has(&visitor.with_cookie_of(&created).get("/").await.text(), "Ready for the first build");
    eventually("the worker to start", || worker.log().contains("waiting for builds").then_some(())).await;
    assert_lacks(&world.log(), world.github.webhook_secret());
    world.stored("SELECT COUNT(*) FROM created_labels HAVING COUNT(*) = 2").await;

    assert_eq!(world.stop_service(Signal::TERM).await, Some(0));
    let issue = world.build_issue().await;
    assert_has(&world.history(&issue), &format!("[This build on the dashboard]({url}/builds/1)"));
    assert_has(&world.history(&issue), "Pull request opened");
    assert_eq!(world.github.statuses("POST", NEW_LABELS), [201, 201]);
    assert_has(&world.cli(&["setup"]).await.stdout, "There is a GitHub App already");
}

#[tokio::test]
async fn only_the_link_opens_the_page_and_only_a_setup_that_began_there_is_finished() {
    let world = World::new().await;
    let (url, link) = serve_without_app(&world).await;
    let visitor = Visitor::of(&url);

    for (path, status) in
        [("/healthz", 200), ("/readyz", 200), ("/", 503), ("/setup", 403), ("/setup?token=guess", 403)]
    {
        let seen = visitor.get(path).await;
        assert_eq!(seen.status, status, "{path}");
        assert_lacks(&seen.html, link.rsplit('=').next().unwrap());
    }
    assert_eq!(answer(&visitor, "=guess", &[]).await.status, 403);
    let back = confirm(&world, &visitor, &answer(&visitor, &link, &[]).await).await;
    assert_eq!(visitor.get(&format!("{back}0")).await.status, 403);
    assert_eq!(world.github.statuses("POST", CONVERSIONS), [0_u16; 0]);

    world.github.intercept("POST", CONVERSIONS, 1, Fault::before(503));
    assert_has(&visitor.get(&back).await.text(), "Reload this page");
    assert!(!world.path("data/secrets/app.yml").exists());
    assert_eq!(visitor.get(&back).await.status, 303);
    assert_eq!(world.github.registration().unwrap().organization, None);
}

#[tokio::test]
async fn the_page_says_what_this_machine_lacks_and_what_is_wrong_with_an_answer() {
    let world = World::new().await;
    // No page of that site is asked for.
    world.set("github.git_url", json!("https://github.com")).set("agents.default", json!({"program": "no-claude"}));
    world.set_env("ANTHROPIC_API_KEY", "");
    let (url, link) = serve_without_app(&world).await;
    let visitor = Visitor::of(&url);

    let page = visitor.get(&link).await.text();

    for said in ["The sandbox starts", "npm install --global @anthropic-ai/claude-code@", "with ANTHROPIC_API_KEY set"]
    {
        assert_has(&page, said);
    }
    for (field, typed, said) in [
        ("organization", "Acme Inc.", "the organization's name as it is in its address"),
        ("organization", "acme.com", "That has no \".\""),
        ("organization", "https://github.com/", "names no organization"),
        ("public_url", "http//host", "must start with the scheme"),
        ("public_url", "https://a,example.com", "has a host that cannot exist"),
        ("public_url", "http://localhost:3000", "GitHub cannot reach that address"),
        ("public_url", "192.168.1.4", "GitHub cannot reach that address"),
        ("public_url", "https://example.com/agent-build", "no path"),
    ] {
        let seen = answer(&visitor, &link, &[(field, typed)]).await;
        assert_has(&seen.text(), said);
        assert_eq!((seen.status, seen.attribute(&format!("name=\"{field}\" value"))), (400, typed.into()));
    }
    for typed in ["github.com/acme/shop", "https://github.com/organizations/acme/settings?tab=a", "acme/shop"] {
        assert_has(
            &answer(&visitor, &link, &[("organization", typed)]).await.attribute("action"),
            "/organizations/acme/",
        );
    }
    let typed = [("organization", "https://github.com/acme/"), ("public_url", "Builds.Example.com")];
    let handover = answer(&visitor, &link, &typed).await;
    assert!(handover.attribute("action").starts_with("https://github.com/organizations/acme/settings/apps/new?state="));
    let manifest: Value = serde_json::from_str(&handover.attribute(r#"name="manifest" value"#)).unwrap();
    assert_eq!(manifest["hook_attributes"]["url"], "https://builds.example.com/webhook");
    assert_eq!(world.stop_service(Signal::INT).await, Some(0));
}

#[tokio::test]
async fn a_repository_that_is_added_later_gets_the_labels_that_it_lacks_and_one_outside_allow_none() {
    let world = World::new().await;
    world.serve().await;
    for repo in ["acme/blog", "stranger/blog"] {
        world.github.create_repo(repo, "main", &[]);
    }
    let issue = world.github.user("reporter").opens_issue("acme/blog", TITLE, SPEC).withheld().0;
    drop(world.maintainer().labels(&issue, "In-Progress").withheld());

    assert_eq!(world.github.install("acme").await, Some(200));

    eventually("the labels", || (world.github.statuses("POST", NEW_LABELS) == [201, 201, 201, 422]).then_some(()))
        .await;
    assert_eq!(world.github.label_names("acme/blog"), ["In-Progress", "agent-build"]);
    assert_eq!(world.github.label_names("stranger/blog"), [""; 0]);
    assert_lacks(&world.log(), "WARN");
}

#[tokio::test]
async fn the_address_and_the_app_can_be_corrected_afterwards() {
    let world = World::new().await;
    let (url, link) = serve_without_app(&world).await;
    let visitor = Visitor::of(&url);
    let back = confirm(&world, &visitor, &answer(&visitor, &link, &[("public_url", "http://127.0.0.1:1")]).await).await;
    visitor.post(visitor.get(&back).await.location(), &[]).await;
    world.stop_service(Signal::TERM).await;
    let kept = || serde_json::from_str::<Value>(&secret(&world, "app.yml")).unwrap();
    // Format 1 took such a host.
    let impossible = secret(&world, "app.yml").replace("http://127.0.0.1:1", "https://a,example.com");
    std::fs::write(world.path("data/secrets/app.yml"), impossible).unwrap();
    world.set("listen", json!(url.trim_start_matches("http://")));

    let mistyped = world.cli(&["setup", "--public-url", "http://host:5785l"]).await;
    world.github.intercept("PATCH", "/app/hook/config", 1, Fault::before(503));
    let unheard = world.cli(&["setup", "--public-url", &url]).await;
    assert_eq!((mistyped.code, unheard.code, &kept()["public_url"]), (2, 2, &json!("https://a,example.com")));
    assert_has(&mistyped.stderr, "has a port that");
    assert_has(&world.cli(&["setup", "--public-url", &url]).await.stdout, &format!("is now {url}/webhook"));

    let service = Service::start(world.command(&["serve"])).await;
    let issue = world.maintainer().opens_issue(REPO, TITLE, SPEC).await;
    world.label(&issue).await;
    world.settled(&issue).await;
    assert_has(&world.history(&issue), &format!("({url}/builds/1)"));
    service.stop(Signal::TERM).await;

    let mut overridden = world.command(&["setup", "--poll"]);
    let overridden = overridden.env("AGENT_BUILD_GITHUB__WEBHOOK_SECRET", "another").output().await.unwrap();
    assert_has(&String::from_utf8_lossy(&overridden.stderr), "set `webhooks: false`");
    assert_has(&world.cli(&["setup", "--poll"]).await.stdout, "untick Active");
    assert_eq!(kept(), json!({"app_id": world.github.app_id(), "webhook_secret": null, "public_url": null}));
    assert_has(&world.cli(&["setup", "--new-app"]).await.stdout, "The App is put aside");
    assert_has(&secret(&world, &format!("{}-app.pem", world.github.app_id())), "PRIVATE KEY");
    let service = Service::start(world.command(&["serve"])).await;
    eventually("a new link", || service.log().contains("/setup?token=").then_some(())).await;
}
