//! A feature with two sides on a real web application, whose journey drives Chromium inside the sandbox.

use super::support::*;

const REQUEST: &str = "## Acceptance criteria\n\n- The page lists the notes\n- A note that is posted is kept\n";
const LISTS: &str = "A person reads the notes";
const STORES: &str = "A posted note is kept";

const LISTING: &str =
    "fetch('/api/notes').then((reply) => reply.json()).then((all) => document.body.append(all.join(' ')));";

fn append(path: &str, text: &str) -> String {
    format!("cat >> {path} <<'END'\n{text}\nEND")
}

fn step(asked: &Asked) -> Act {
    let post = "fetch('/api/notes', {method: 'POST', body: 'Call Ada'}).then((reply) => reply.text())";
    let (name, body) = match task_of(asked) {
        "1" => (LISTS, "await browser.sees('Buy milk');".into()),
        _ => (STORES, format!("assert.match(await browser.run({post:?}), /Call Ada/);")),
    };
    let test = format!("\ntest({name:?}, async () => {{\n  await browser.open('/');\n  {body}\n}});");
    acts(asked, &append("e2e/journey.test.mjs", &test)).with("step_proves", json!([format!("AC{}", task_of(asked))]))
}

/// The API adds a policy under which a browser runs no inline script. No test of the gate can see what that breaks.
fn code(asked: &Asked, pause: &Pause) -> Act {
    let policy = r#"s/common = {}/common = { "content-security-policy": "default-src 'self'" }/"#;
    let store = r#"/url === "\/api\/notes"/a\    if (method === "POST") notes.push(body);"#;
    let quoted = |text: &str| shlex::try_quote(text).unwrap().into_owned();
    match task_of(asked) {
        "1" => acts(asked, &append("public/index.html", &format!("<script>{LISTING}</script>"))),
        "2" => acts(asked, &format!("sed -i -e {} -e {} server/routes.mjs", quoted(policy), quoted(store))),
        _ => acts(asked, r#"sed -i 's|<script>.*|<script src="/page.js"></script>|' public/index.html"#)
            .after(&append("public/page.js", LISTING))
            .with("summary", json!("The page's script is a file, as the content security policy needs."))
            .paused(pause),
    }
}

#[tokio::test]
async fn a_step_that_fails_under_a_green_gate_goes_to_its_owner_and_no_pull_request_opens_until_it_passes() {
    let (world, pause) = (World::with_repository("notes").await, Pause::new());
    let tasks = [
        json!({"id": "1", "title": "List the notes on the page", "side": "web", "journey_step": LISTS}),
        json!({"id": "2", "title": "Keep posted notes", "side": "api", "journey_step": STORES}),
    ];
    let contract = json!("GET /api/notes gives a JSON list of texts. POST adds its body, and gives that list.");
    let held = pause.clone();
    world.agents.script("planner", [proposes(tasks).with("contract", contract)]).script("steward", [agrees()]);
    world.agents.on("test_writer", step).script("checker", [agrees()]);
    let met = ["AC1", "AC2"].map(|id| json!({"id": id, "met": true, "evidence": "I tried it in a browser."}));
    world.agents.script("reviewer", [passes().with("criteria", json!(met))]);
    world.agents.on("implementer", move |asked| code(asked, &held));
    let issue = world.open_issue("Show and keep notes", REQUEST).await;

    world.label(&issue).await;
    let look = || {
        assert_eq!(world.comments(&issue, "stop"), [""; 0]);
        world.comments(&issue, "history").pop().filter(|history| history.contains("repairing the journey"))
    };
    // Turn by turn, since all of them may take longer than one wait allows.
    let history = loop {
        let turns = world.agents.order().len();
        let progress = || look().map(Some).or((world.agents.order().len() > turns).then_some(None));
        if let Some(history) = eventually("the next turn, or the journey to fail", progress).await {
            break history;
        }
    };
    pause.reached().await;

    assert_snapshot!("history", steadier(&history));
    assert!(world.github.pull_requests(REPO).is_empty());
    let repair = world.agents.turns("implementer").pop().unwrap();
    assert_eq!((seated(&repair), repair.session.as_deref()), ("web", Some("session of web")));
    for words in ["your side's, from task 1", "List the notes on the page", "the page does not show \"Buy milk\""] {
        assert_has(&repair.prompt, words);
    }

    pause.release();
    delivered(&world, &issue).await;
    let task = ["test_writer", "checker", "implementer"];
    assert_eq!(
        world.agents.order(),
        [&["planner", "steward"][..], &task, &task, &["implementer", "reviewer"]].concat()
    );
    assert_has(&world.agents.turns("checker")[0].prompt, "the page does not show \"Buy milk\"");
    assert_snapshot!("pull_request", steadier(&world.pull_request().body));
    assert!(world.github.file(REPO, &world.pull_request().head, "public/page.js").is_some());
}
