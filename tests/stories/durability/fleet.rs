//! Many builds on three machines, while everything that can go wrong does.

use rustix::process::Signal;
use serde_json::json;
use stand_ins::github::{Fault, GIT_FETCH, GIT_PUSH, GIT_REFS, Role};
use stand_ins::postgres::Postgres;

use super::*;

/// GitHub limits each installation's writes, so the builds are spread over several.
const OWNERS: usize = 10;

const ROUTES: [(&str, &str); 15] = [
    ("POST", TOKENS),
    ("GET", "/repos/{owner}/{repo}"),
    ("GET", "/repos/{owner}/{repo}/collaborators/{username}/permission"),
    ("GET", "/repos/{owner}/{repo}/issues/{issue_number}"),
    ("GET", "/users/{username}"),
    ("GET", COMMENTS),
    ("POST", COMMENTS),
    ("PATCH", COMMENT),
    ("POST", LABELS),
    ("DELETE", LABEL),
    ("GET", PULLS),
    ("POST", PULLS),
    ("GET", GIT_REFS),
    ("POST", GIT_FETCH),
    ("POST", GIT_PUSH),
];

/// One call in ten fails, half of them after the write has landed.
fn make_github_flaky(world: &World, builds: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    for (method, route) in ROUTES {
        for _ in 0..builds * 12 {
            let fault = match random.u8(..20) {
                0 => Fault::before(503),
                1 => Fault::after(502),
                _ => Fault::pass(),
            };
            world.github.intercept(method, route, 1, fault);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_build_gives_one_pull_request_through_a_kill_a_pause_a_database_restart_and_a_flaky_github() {
    let (builds, world, mut postgres) = (scale("BUILDS", 20), World::new().await, Postgres::start());
    world
        .set("database_url", json!(postgres.url()))
        .set("allow", json!(["*"]))
        .set("budget.launches_per_hour", json!(10_000));
    world.serve().await;
    let (killed, paused) = (world.worker("killed").await, world.worker("paused").await);
    let repositories: Vec<String> = (0..OWNERS).map(|owner| format!("owner{owner}/shop")).collect();
    for repository in &repositories {
        world.github.create_repo_from_dir(repository, "main", fixture("repositories/shop"));
        world.github.set_permission(repository, "maintainer", Role::Write);
    }
    make_github_flaky(&world, builds);
    let mut issues = Vec::new();
    for repository in repositories.iter().cycle().take(builds) {
        let issue = world.maintainer().opens_issue(repository, TITLE, SPEC).await;
        world.label(&issue).await;
        issues.push(issue);
    }
    let opened = || repositories.iter().map(|repository| world.github.pull_requests(repository).len()).sum::<usize>();
    let until_opened = async |count: usize| {
        for next in opened()..count {
            eventually("another pull request", || (opened() > next).then_some(())).await;
        }
    };

    until_opened(builds / 10).await;
    killed.stop(Signal::KILL).await;
    paused.signal(Signal::STOP);
    until_opened(builds * 4 / 10).await;
    paused.signal(Signal::CONT);
    until_opened(builds * 6 / 10).await;
    postgres.stop();
    postgres.resume();
    until_opened(builds).await;
    until_number(&world, Some(&postgres.url()), UNSETTLED, |count| count == 0).await;

    assert_eq!(opened(), builds);
    for issue in &issues {
        let branch = format!("agent/{}-greet-people-by-name", issue.number);
        let pull_request =
            only(world.github.pull_requests(&issue.repo).into_iter().filter(|pull| pull.head == branch).collect());
        assert_has(&only(world.github.bot_comments(issue)).body, &pull_request.url);
        assert_eq!(world.github.labels(issue), Vec::<String>::new());
    }
    let branches: usize = repositories.iter().map(|repository| world.github.branches(repository).len() - 1).sum();
    assert_eq!(branches, builds);
    let calls = world.github.calls();
    let failed = calls.iter().filter(|call| call.status >= 500).count();
    let turns = world.agents.order().len();
    eprintln!("{builds} pull requests; {failed} of {} GitHub calls failed; {turns} agent turns", calls.len());
    // The two workers that were cut off had two builds each.
    assert!(failed > 0 && turns <= builds * 2 + 4);
}
