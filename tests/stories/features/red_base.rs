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

    let rest = world.stored("SELECT run_at FROM Jobs WHERE run_at - unixepoch() BETWEEN 1500 AND 1800").await;
    std::fs::write(machine.join("well"), "").unwrap();
    let half_an_hour_passes =
        "UPDATE builds SET state = REPLACE(state, ?1, ?1 - 1800); UPDATE Jobs SET run_at = run_at - 1800";
    sqlx::query(half_an_hour_passes).bind(rest).execute(&mut world.database().await).await.unwrap();

    delivered(&world, &issue).await;
}

#[tokio::test]
async fn a_red_check_that_never_reports_again_holds_issues_only_until_the_head_is_two_hours_old() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\npause_on_red_base: true\n").serve().await;
    world.github.ci(REPO, "main", "old name").fails("It broke.", &[]).await;
    let git = |args: &[&str]| world.github.git(REPO, args);
    let someone = format!("M <m@example.com> {} +0000", jiff::Timestamp::now().as_second() - 2 * 3600 + 10);
    let (tree, parent) = (git(&["rev-parse", "main^{tree}"]), git(&["rev-parse", "main"]));
    let commit = format!("tree {tree}\nparent {parent}\nauthor {someone}\ncommitter {someone}\n\nRename the check\n");
    std::fs::write(world.path("commit"), commit).unwrap();
    let head = git(&["hash-object", "-w", "-t", "commit", world.path("commit").to_str().unwrap()]);
    git(&["update-ref", "refs/heads/main", &head]);

    let issue = labelled(&world, TITLE).await;

    delivered(&world, &issue).await;
}
