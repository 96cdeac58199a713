//! A database of each released format, with a build in flight, opens and finishes that build.
//! docs/formats.md says how today's is recorded.

use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::json;
use stand_ins::postgres::Postgres;

use super::*;

const SQLITE: &str = "sqlite.db";
const POSTGRES: &str = "postgres.sql";

#[tokio::test(flavor = "multi_thread")]
async fn a_build_in_flight_in_each_sqlite_format_is_finished() {
    for format in formats(None).await {
        let world = World::new().await;
        std::fs::create_dir(world.path("data")).unwrap();
        std::fs::copy(format.join(SQLITE), world.path("data/agent-build.db")).unwrap();
        finish(&world, &format.join("sqlite.bundle")).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_build_in_flight_in_each_postgres_format_is_finished() {
    for format in formats(Some(&Postgres::start())).await {
        let (world, postgres) = (World::new().await, Postgres::start());
        postgres.run("psql", &["--set=ON_ERROR_STOP=1", "--file", format.join(POSTGRES).to_str().unwrap()]);
        finish(world.set("database_url", json!(postgres.url())), &format.join("postgres.bundle")).await;
    }
}

#[test]
fn every_migration_has_a_recorded_database() {
    for database in ["sqlite", "postgres"] {
        let migrations = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/store/migrations").join(database);
        assert_eq!(migrations.read_dir().unwrap().count(), fixture("formats").read_dir().unwrap().count());
    }
}

async fn formats(postgres: Option<&Postgres>) -> Vec<PathBuf> {
    if let Ok(number) = std::env::var("WRITE_FORMAT") {
        record(&fixture("formats").join(number), postgres).await;
    }
    let formats: Vec<PathBuf> = fixture("formats").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!formats.is_empty());
    formats
}

/// The stored build was killed in round 2, on issue 1 of a repository with the commit in `bundle`.
async fn finish(world: &World, bundle: &Path) {
    world.publish();
    world.github.git(REPO, &["fetch", "--quiet", "--update-head-ok", bundle.to_str().unwrap(), "+main:main"]);
    let issue = world.maintainer().opens_issue(REPO, TITLE, SPEC).await;
    world.maintainer().labels(&issue, "agent-build").await;

    world.serve().await;
    world.settled(&issue).await;

    assert_delivered_once(world, &issue);
    // Format 1 was recorded with mutation on, so the unproven lines go back once.
    let turns = world.agents.turns("implementer");
    let (resumed, later) = turns.split_first().unwrap();
    assert_eq!(later.len(), usize::from(bundle.parent().unwrap().ends_with("1")));
    assert_eq!(world.agents.order()[turns.len()..], ["reviewer"]);
    assert_eq!((resumed.round, resumed.session.as_deref()), (2, Some("the-session")));
    assert_has(&resumed.prompt, "A name with a space is cut off");
    let pull_request = world.pull_request();
    assert_has(&pull_request.body, "Fixed in round 2");
    assert_has(&pull_request.body, "Cost: $0.50");
    assert_eq!(world.github.file(REPO, &pull_request.head, "from-round-1").unwrap(), "kept\n");
}

async fn record(format: &Path, postgres: Option<&Postgres>) {
    assert!(!format.join("SHA256SUMS").exists(), "a released format is never recorded again");
    let (world, pause) = (two_round_world().await, Pause::new());
    world.set("database_url", json!(postgres.map(Postgres::url)));
    world
        .agents
        .script("implementer", [delivers("echo kept > from-round-1").costing(0.5), delivers("").paused(&pause)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;
    world.stop_service(Signal::KILL).await;

    std::fs::create_dir_all(format).unwrap();
    let bundle = format.join(if postgres.is_some() { "postgres.bundle" } else { "sqlite.bundle" });
    world.github.git(REPO, &["bundle", "create", "--quiet", bundle.to_str().unwrap(), "main"]);
    if let Some(postgres) = postgres {
        // Without comments and psql's own commands, which differ between its versions.
        let dump = postgres.run("pg_dump", &["--no-owner", "--inserts"]);
        let statements =
            dump.lines().filter(|line| !line.is_empty() && !line.starts_with("--") && !line.starts_with('\\'));
        std::fs::write(format.join(POSTGRES), statements.map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    } else {
        std::fs::remove_file(format.join(SQLITE)).ok();
        let mut database = world.database().await;
        sqlx::query("VACUUM INTO $1").bind(format.join(SQLITE).to_str()).execute(&mut database).await.unwrap();
    }
}
