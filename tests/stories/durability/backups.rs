//! `backup` and `restore`. After a clean stop, the one SQLite file is the whole database too.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;
use sqlx::SqliteConnection;
use stand_ins::postgres::Postgres;

use super::*;

/// A number from a copy of that file alone, which must be sound.
async fn in_a_copy(world: &World, select: &'static str) -> i64 {
    let dir = tempfile::tempdir().unwrap();
    let copy = dir.path().join("copy.db");
    std::fs::copy(world.path("data/agent-build.db"), &copy).unwrap();
    let mut database = SqliteConnection::connect(&format!("sqlite:{}", copy.display())).await.unwrap();
    let soundness: String = sqlx::query_scalar("PRAGMA integrity_check").fetch_one(&mut database).await.unwrap();
    assert_eq!(soundness, "ok");
    sqlx::query_scalar(select).fetch_one(&mut database).await.unwrap()
}

#[tokio::test]
async fn a_copy_after_sigterm_has_the_build_and_the_ledger() {
    let world = World::new().await;
    world.agents.script("implementer", [delivers(GOOD_EDIT).costing(0.5)]);
    world.build_issue().await;

    assert_eq!(world.stop_service(Signal::TERM).await, Some(0));

    assert_eq!(in_a_copy(&world, "SELECT COUNT(*) FROM builds WHERE status = 'approved'").await, 1);
    assert_eq!(in_a_copy(&world, "SELECT SUM(cost) FROM ledger").await, 500_000);
}

#[tokio::test]
async fn a_copy_after_a_worker_and_after_a_run_has_what_they_wrote() {
    let world = World::new().await;

    assert_eq!(world.worker("data").await.stop(Signal::TERM).await, Some(0));
    assert_eq!(in_a_copy(&world, "SELECT COUNT(*) FROM builds").await, 0);

    world.run().await.assert_approved(1);
    assert_eq!(in_a_copy(&world, "SELECT COUNT(*) FROM builds WHERE status = 'approved'").await, 1);
}

/// Backs a build up while its reviewer works, loses the machine, and restores on another. `move_database` makes way.
async fn restore_in_flight(world: &World, move_database: impl FnOnce()) {
    let pause = Pause::new();
    world.agents.script("implementer", [delivers(GOOD_EDIT).costing(0.5)]);
    world.agents.script("reviewer", [approves().paused(&pause), approves()]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;
    pause.reached().await;
    let password = std::fs::read(world.path("data/secrets/dashboard-password")).unwrap();

    let made = world.cli(&["backup", "backup.tar.gz"]).await;
    world.stop_service(Signal::KILL).await;
    let onto_the_old = world.cli(&["restore", "backup.tar.gz"]).await;
    move_database();
    world.set("data_dir", json!("new"));
    let restored = world.cli(&["restore", "backup.tar.gz"]).await;
    world.serve().await;
    world.settled(&issue).await;

    assert_eq!((made.code, onto_the_old.code, restored.code), (0, 2, 0), "{made:?} {onto_the_old:?} {restored:?}");
    assert_eq!(world.path("backup.tar.gz").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_delivered_once(world, &issue);
    assert_eq!(world.agents.order(), ["implementer", "reviewer", "reviewer"]);
    assert_has(&world.cli(&["cost"]).await.stdout, "$0.50");
    assert_eq!(std::fs::read(world.path("new/secrets/dashboard-password")).unwrap(), password);
    let key = world.path("new/secrets/settings/app.pem");
    assert_eq!(std::fs::read_to_string(&key).unwrap(), world.github.private_key_pem());
    assert_eq!(key.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_build_in_flight_is_finished_from_a_backup_of_sqlite() {
    restore_in_flight(&World::new().await, || ()).await;
}

#[tokio::test]
async fn a_build_in_flight_is_finished_from_a_backup_of_postgresql() {
    let (world, old, new) = (World::new().await, Postgres::start(), Postgres::start());
    world.set("database_url", json!(old.url().replace("agent@", "agent:p%40ss@")));

    restore_in_flight(&world, || {
        world.set("database_url", json!(new.url()));
    })
    .await;
}

#[tokio::test]
async fn nothing_is_overwritten_and_a_damaged_backup_restores_nothing() {
    let world = World::new().await;
    assert_has(&world.cli(&["backup", "none"]).await.stderr, "there is no database at");
    world.cli(&["status"]).await;
    std::fs::create_dir_all(world.path("data/secrets")).unwrap();
    std::fs::File::create(world.path("data/secrets/sparse")).unwrap().set_len(1 << 20).unwrap();
    let piped = world.command(&["backup", "-"]).output().await.unwrap().stdout;
    std::fs::create_dir(world.path("backups")).unwrap();

    assert_eq!(world.cli(&["backup", "backups"]).await.code, 0);
    assert_eq!(world.path("backups").read_dir().unwrap().count(), 1);
    assert_has(&world.cli(&["backup", "data/agent-build.db"]).await.stderr, "is never overwritten");
    world.set("data_dir", json!("new"));
    let mut flipped = piped.clone();
    // The checksum's first byte. A flip in the compressed zeros may unpack to the same bytes, and so be no damage.
    flipped[piped.len() - 8] ^= 1;
    for damaged in [&piped[..piped.len() - 4], &flipped, b"words", b""] {
        std::fs::write(world.path("damaged"), damaged).unwrap();
        let refused = world.cli(&["restore", "damaged"]).await;
        assert_has(&refused.stderr, "is no backup, or is damaged");
        assert!(!world.path("new/agent-build.db").exists() && !world.path("new/secrets").exists());
    }
    std::fs::write(world.path("whole"), piped).unwrap();
    let mut restore = world.command(&["restore", "-"]);
    assert!(restore.stdin(std::fs::File::open(world.path("whole")).unwrap()).output().await.unwrap().status.success());
    assert!(world.path("new/agent-build.db").exists());
    assert_eq!(std::fs::read(world.path("new/secrets/sparse")).unwrap(), vec![0; 1 << 20]);
}
