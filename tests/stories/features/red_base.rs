//! `pause_on_red_base`.

use super::support::*;

const WAITING: &str = "Waiting for a green base";

async fn shown(world: &World, issue: &Issue, words: &str) -> String {
    let look = || world.comments(issue, "history").pop().filter(|history| history.contains(words));
    eventually(&format!("the history to say {words:?}"), look).await
}

/// Events of a repository are handled in order, so the answer shows what all earlier ones came to.
async fn status(world: &World, issue: &Issue) -> String {
    let before = world.comments(issue, "reply").len();
    say(world, issue, "/agent-build status").await;
    nth_comment(world, issue, "reply", before + 1).await
}

/// For a build that rests until then.
async fn half_an_hour_passes(world: &World) {
    let rest = world.stored("SELECT run_at FROM Jobs WHERE run_at - unixepoch() BETWEEN 1500 AND 1800").await;
    let pass = "UPDATE builds SET state = REPLACE(state, ?1, ?1 - 1800); UPDATE Jobs SET run_at = run_at - 1800";
    sqlx::query(pass).bind(rest).execute(&mut world.database().await).await.unwrap();
}

async fn labelled(world: &World, title: &str) -> Issue {
    let issue = world.open_issue(title, SPEC).await;
    world.label(&issue).await;
    issue
}

#[tokio::test]
async fn a_red_gate_on_the_base_holds_ordinary_issues_lets_the_fix_through_and_releases_the_rest() {
    let world = shop("pause_on_red_base: true\n").await;
    world.commit(&[("broken", "the total is off by one\n")]);
    world.agents.on("implementer", |asked| builds(asked).after("rm -f broken")).script("reviewer", [approves()]);
    let (first, second) = (labelled(&world, "First").await, labelled(&world, "Second").await);
    let fix = labelled(&world, "Mend the total").await;

    assert_snapshot!("held", steadier(&shown(&world, &first, WAITING).await));
    for issue in [&second, &fix] {
        shown(&world, issue, WAITING).await;
    }
    assert_eq!(world.agents.order(), [""; 0]);
    assert_has(&world.cli(&["status", "acme/shop#1"]).await.stdout, "waiting (red_base)");

    world.maintainer().labels(&fix, "Fixes-Base").await;
    delivered(&world, &fix).await;
    assert_has(&status(&world, &first).await, WAITING);
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);

    world.maintainer().merges(&world.pull_request()).await;
    for issue in [&first, &second] {
        delivered(&world, issue).await;
    }
    assert_eq!(world.github.pull_requests(REPO).len(), 3);
}

#[tokio::test]
async fn a_red_check_holds_an_issue_until_that_check_has_passed_on_the_base() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\npause_on_red_base: true\n").serve().await;
    world.github.ci(REPO, "main", "test").fails("It broke.", &[]).await;
    let issue = labelled(&world, TITLE).await;
    assert_has(&shown(&world, &issue, WAITING).await, "its check `test` is red");

    let head = world.maintainer().pushes(REPO, "main", &[("mended", "yes\n")], "Mend it").await;
    shown(&world, &issue, &head[..12]).await;
    world.github.ci(REPO, "main", "lint").passes().await;
    world.github.ci(REPO, "main", "test").ends("cancelled").await;
    assert_has(&status(&world, &issue).await, WAITING);
    assert_eq!(world.agents.order(), [""; 0]);

    world.github.ci(REPO, "main", "test").passes().await;
    delivered(&world, &issue).await;
    assert_eq!(world.github.file(REPO, &world.pull_request().head, "mended").unwrap(), "yes\n");
}

#[tokio::test]
async fn the_fix_is_built_although_no_test_passes_on_the_base() {
    let world = shop("gate: sh tap.sh\npause_on_red_base: true\n").await;
    world.commit(&[("tap.sh", "printf 'TAP version 13\\nnot ok 1 - total\\n1..1\\n'; exit 1\n")]);
    world
        .agents
        .script("implementer", [delivers("sed -i 's/not ok/ok/; s/exit 1//' tap.sh")])
        .script("reviewer", [approves()]);
    let issue = world.open_issue("Mend the total", SPEC).await;

    world.maintainer().labels(&issue, "fixes-base").await;
    world.label(&issue).await;

    delivered(&world, &issue).await;
}

#[tokio::test]
async fn a_gate_that_may_have_been_red_by_chance_is_run_again_in_half_an_hour() {
    let world = World::new().await;
    let machine = world.path("machine");
    std::fs::create_dir(&machine).unwrap();
    world.add("sandbox.read_only", json!(machine));
    let gate = format!("test -e {}/well || kill -TERM $$", machine.display());
    world.configure(&format!("gate: {gate}\npause_on_red_base: true\n"));
    let issue = labelled(&world, TITLE).await;
    shown(&world, &issue, WAITING).await;

    std::fs::write(machine.join("well"), "").unwrap();
    half_an_hour_passes(&world).await;

    delivered(&world, &issue).await;
}

#[tokio::test]
async fn a_red_check_that_was_renamed_holds_issues_only_while_it_may_yet_report() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\npause_on_red_base: true\n").serve().await;
    world.github.ci(REPO, "main", "old name").fails("It broke.", &[]).await;
    world.maintainer().pushes(REPO, "main", &[("mended", "yes\n")], "Mend and rename it").await;
    let issue = labelled(&world, TITLE).await;
    assert_has(&shown(&world, &issue, WAITING).await, "its check `old name` is red");
    world.github.ci(REPO, "main", "new name").starts().await;

    half_an_hour_passes(&world).await;
    world.stored("SELECT run_at FROM Jobs WHERE run_at - unixepoch() > 3600").await;
    assert_eq!(world.agents.order(), [""; 0]);
    world.github.ci(REPO, "main", "new name").passes().await;

    delivered(&world, &issue).await;
}
