//! A full disk, and keeping it from filling.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::*;
use crate::operator::visitor::Visitor;

#[tokio::test(flavor = "multi_thread")]
async fn a_full_disk_answers_503_and_corrupts_nothing() {
    let world = World::new().await;
    let (data, serve) = (world.path("data"), world.command(&["serve"]).into_std());
    std::fs::create_dir(&data).unwrap();
    let mut on_small_disk = tokio::process::Command::new("unshare");
    let mount = r#"mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@""#;
    on_small_disk
        .args(["--map-root-user", "--mount", "sh", "-c", mount])
        .arg(&data)
        .arg(serve.get_program())
        .args(serve.get_args());
    on_small_disk
        .env_clear()
        .envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .kill_on_drop(true);
    world.publish();
    let service = Service::start(on_small_disk).await;
    let filler = PathBuf::from(format!("/proc/{}/root{}/filler", service.pid(), data.display()));
    world.adopt(service);
    let issue = world.open_issue(TITLE, SPEC).await;

    assert_eq!(std::fs::write(&filler, vec![1; 65 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    let delivery = world.maintainer().labels(&issue, "agent-build").withheld();
    let large =
        delivery.edited(|payload| payload["issue"]["body"] = json!(format!("{}\n\n{SPEC}", "Words. ".repeat(9000))));
    assert_eq!(large.send().await, Some(503));
    let visitor = Visitor::of(&world.serve().await);
    assert_eq!(visitor.get("/readyz").await.status, 503);
    std::fs::remove_file(filler).unwrap();
    becomes_ready(&visitor).await;

    assert_eq!(large.send().await, Some(202));
    world.settled(&issue).await;
    assert_delivered_once(&world, &issue);
}

/// The probe gives up on a database that is still working off its backlog.
async fn becomes_ready(visitor: &Visitor) {
    for _ in 0..10 {
        if visitor.get("/readyz").await.status == 200 {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    panic!("the service stays unready");
}

fn folders(dir: &Path) -> Vec<PathBuf> {
    dir.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect()
}

fn bases(world: &World) -> Vec<PathBuf> {
    folders(&world.path("data/bases")).iter().flat_map(|repository| folders(repository)).collect()
}

#[tokio::test]
async fn bases_are_pruned_by_age_and_what_builds_left_behind_is_removed() {
    let world = World::new().await;
    world.run().await.assert_approved(1);
    let old = only(bases(&world));
    let a_month_ago = SystemTime::now() - Duration::from_secs(30 * 24 * 3600);
    File::open(old.with_extension("use")).unwrap().set_modified(a_month_ago).unwrap();
    std::fs::create_dir_all(world.path("data/builds/ended-elsewhere/implementer")).unwrap();

    world.commit(&[("README.md", "Shop\n")]).run().await.assert_approved(1);

    assert_ne!(only(bases(&world)), old);
    assert_eq!(folders(&world.path("data/builds")), Vec::<PathBuf>::new());
}

#[tokio::test]
async fn past_the_size_limit_the_least_recently_used_base_goes() {
    let world = World::new().await;
    world
        .set("retention.cache_mb", json!(5))
        .configure("setup: head -c 3000000 /dev/urandom > ~/cache\ngate: sh test.sh\n");
    world.run().await.assert_approved(1);
    let old = only(bases(&world));

    world.commit(&[("README.md", "Shop\n")]).run().await.assert_approved(1);

    assert_ne!(only(bases(&world)), old);
}

#[tokio::test]
async fn a_database_that_can_be_read_but_not_written_is_not_ready() {
    let world = World::new().await;
    let (visitor, mut database) = (Visitor::of(&world.serve().await), world.database().await);

    sqlx::query("BEGIN IMMEDIATE").execute(&mut database).await.unwrap();
    let locked = visitor.get("/readyz").await.status;
    sqlx::query("ROLLBACK").execute(&mut database).await.unwrap();

    assert_eq!(locked, 503);
    becomes_ready(&visitor).await;
    assert_eq!(number(&world, None, "SELECT COUNT(*) FROM deliveries").await, 0);
}

#[tokio::test]
async fn nothing_stays_of_a_file_that_is_refused_for_its_size() {
    let world = World::new().await;
    let large = "head -c 12000000 /dev/urandom";
    world.agents.script("implementer", [delivers(&format!("{GOOD_EDIT}; {large} > 'new file'; {large} > test.sh"))]);

    let issue = world.build_issue().await;
    until_number(&world, None, UNSETTLED, |count| count == 0).await;

    for path in ["new file", "test.sh"] {
        assert_has(&world.escalation(&issue), &format!("`{path}` is larger than 5 MB"));
    }
    // SQLite's log grows with every heartbeat.
    sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut world.database().await).await.unwrap();
    let sizes = walkdir::WalkDir::new(world.path("data")).into_iter().flatten().filter_map(|it| it.metadata().ok());
    let stored: u64 = sizes.map(|file| file.len()).sum();
    assert!(stored < 8_000_000, "{stored} bytes stay");
}

#[tokio::test]
async fn a_sandbox_that_fills_the_disk_is_ended_with_the_remedy() {
    for sink in ["> file$i", ">&3"] {
        let world = World::new().await;
        let fill = format!(
            "exec 3> gone; rm gone; for i in $(seq 200); do head -c 1000000 /dev/zero {sink}; sleep 0.02; done"
        );
        world.set("sandbox.disk_mb", json!(16)).configure(&format!("setup: {}\ngate: sh test.sh\n", json!(fill)));

        let said = world.escalation(&world.build_issue().await);

        assert_has(&said, "went past the disk limit");
        assert_has(&said, "`sandbox.disk_mb`");
    }
}
