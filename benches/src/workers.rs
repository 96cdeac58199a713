//! PostgreSQL with 1, 2 and 4 processes, beside SQLite with its one.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use stand_ins::postgres::Postgres;

use crate::figures::{Target, median, millis_since, report};
use crate::rig::{APPROVES, DELIVERS, EDIT, Rig, agent, project, until};
use crate::{fleet, webhooks};

/// Each has an installation of its own, so that GitHub's limits on writes are not what is measured.
const OWNERS: usize = 8;
const SINGLE_BUILDS: usize = 5;
const QUEUED: usize = 24;
/// Agents mostly wait for their model, and that is the time that more workers share out.
const TURN_SECONDS: u64 = 2;
const WRITES_AN_HOUR: f64 = 480.0;

struct Figures {
    small_build: f64,
    builds_a_minute: f64,
    needed_writes: f64,
    deliveries_a_second: f64,
    p99: f64,
}

pub async fn measure(program: &Path) -> Result<()> {
    let sqlite = run(program, None, 1).await?;
    report("writes to GitHub that a build needs", sqlite.needed_writes, None, Target::None);
    report("  so builds an hour, for one installation", WRITES_AN_HOUR / sqlite.needed_writes, None, Target::None);
    for processes in [1, 2, 4] {
        let ours = run(program, Some(&Postgres::start_durable()), processes).await?;
        println!("  PostgreSQL with {processes}, against SQLite");
        report("  label to pull request, ms", ours.small_build, Some(sqlite.small_build), Target::None);
        report("  builds a minute", ours.builds_a_minute, Some(sqlite.builds_a_minute), Target::None);
        report("  deliveries a second", ours.deliveries_a_second, Some(sqlite.deliveries_a_second), Target::None);
        report("  their 99th percentile, ms", ours.p99, Some(sqlite.p99), Target::None);
    }
    Ok(())
}

async fn run(program: &Path, postgres: Option<&Postgres>, processes: usize) -> Result<Figures> {
    let mut rig = Rig::new(program).await?;
    rig.settings["database_url"] = json!(postgres.map(Postgres::url));
    let repositories: Vec<String> = (0..OWNERS).map(|owner| format!("owner{owner}/shop")).collect();
    let slowly = |script: &str| agent(&format!("sleep {TURN_SECONDS}; {script}"));
    for name in &repositories {
        let agents = json!({"default": slowly(&format!("{EDIT}; {DELIVERS}")), "reviewer": slowly(APPROVES)});
        rig.settings["repositories"][name] = json!({"agents": agents});
    }
    for name in repositories.iter().map(String::as_str).chain(["acme/shop"]) {
        rig.add_repository(name, &project("fixtures/repositories/shop"));
    }
    let (server, mut workers) = (rig.serve().await?, Vec::new());
    for number in 1..processes {
        workers.push(rig.worker(&format!("worker{number}")).await?);
    }
    rig.logged("checked for missed events", 1).await?;

    let mut single = Vec::new();
    rig.build("acme/shop").await?;
    let before = rig.github.calls().len();
    for _ in 0..SINGLE_BUILDS {
        single.push(rig.build("acme/shop").await?);
    }
    let calls = rig.github.calls();
    let posts = calls[before..].iter().filter(|call| call.method == "POST" && call.target.contains("/repos/"));
    // Of the edits to its comment, a build needs only the last.
    let needed_writes = posts.count() as f64 / SINGLE_BUILDS as f64 + 1.0;

    let issues: Vec<_> = repositories.iter().cycle().take(QUEUED).map(|name| rig.open_issue(name)).collect();
    let maintainer = rig.github.user("maintainer");
    let deliveries: Vec<_> = issues.iter().map(|issue| maintainer.labels(issue, "agent-build").withheld()).collect();
    let start = Instant::now();
    fleet::deliver(&deliveries).await?;
    until(Duration::from_millis(50), || issues.iter().all(|issue| rig.github.labels(issue).is_empty())).await?;
    let builds_a_minute = QUEUED as f64 * 60_000.0 / millis_since(start);
    let opened: usize = repositories.iter().map(|name| rig.github.pull_requests(name).len()).sum();
    ensure!(opened == QUEUED, "only {opened} pull requests were opened");

    let (deliveries_a_second, p99) = webhooks::intake(&rig, &server).await?;
    Ok(Figures { small_build: median(&single), builds_a_minute, needed_writes, deliveries_a_second, p99 })
}
