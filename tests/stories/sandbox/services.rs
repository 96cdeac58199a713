//! `env` and `services`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::probe::Probe;
use crate::world::*;

fn postgresql_programs() -> PathBuf {
    let versions = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten();
    let dirs = versions.map(|version| version.unwrap().path().join("bin"));
    dirs.filter(|bin| bin.join("initdb").exists()).max().expect("PostgreSQL is not installed; tests/run installs it")
}

#[tokio::test]
async fn the_implementer_the_gate_and_the_reviewer_each_get_a_fresh_postgresql() {
    let world = World::new().await;
    let config = json!({
        "env": {"PG": postgresql_programs(), "DATABASE_URL": "postgres://localhost/postgres"},
        "services": [{
            "run": "$PG/initdb --no-sync --auth=trust /tmp/db && $PG/postgres -D /tmp/db -k /tmp",
            "ready": "$PG/pg_isready -h localhost",
        }],
    });
    let script = r#"$PG/psql $DATABASE_URL -qAt -c "create table t as select '$1' as place" -c 'table t'"#;
    let probe = Probe::plant_with(&world, script, config).await;

    world.run().await.assert_approved(1);

    for place in ["base-gate", "implementer", "gate", "reviewer"] {
        assert_eq!(probe.printed(place), place);
    }
}

#[tokio::test]
async fn the_repositorys_variables_are_set_everywhere() {
    let world = World::new().await;
    let probe = Probe::plant_with(&world, r#"echo "$MODE""#, json!({"env": {"MODE": "two  words; $HOME"}})).await;

    world.run().await.assert_approved(1);

    probe.assert_everywhere("two  words; $HOME");
}

#[tokio::test]
async fn services_start_in_order_and_may_put_themselves_in_the_background() {
    let world = World::new().await;
    let services = json!([
        {"run": "(sleep 0.3; touch /tmp/first) &", "ready": "test -e /tmp/first"},
        {"run": "mv /tmp/first /tmp/second; sleep 600", "ready": "test -e /tmp/second"},
    ]);
    world.configure(&json!({"services": services, "gate": "test -e /tmp/second"}).to_string());

    world.run().await.assert_approved(1);
}

#[tokio::test]
async fn a_service_that_fails_on_the_base_stops_the_build_before_any_agent_is_paid() {
    let world = World::new().await;
    world.configure("services: [{run: 'echo the port is taken; exit 3', ready: 'false'}]\ngate: sh test.sh");

    let ran = world.run().await;

    assert_has(ran.assert_stopped("environment").report(), "failed with exit code 3 on the untouched base");
    assert_has(ran.report(), "\nthe port is taken\n");
    assert!(world.agents.order().is_empty());
}

#[tokio::test]
async fn a_service_that_the_change_breaks_is_a_red_gate_that_the_implementer_can_mend() {
    let world = World::new().await;
    world.commit(&[("serve.sh", "touch /tmp/up; sleep 600\n")]);
    world.configure("services: [{run: sh serve.sh, ready: test -e /tmp/up}]\ngate: sh test.sh");
    let breaks = delivers(GOOD_EDIT).after("echo 'echo no such table; exit 1' > serve.sh");
    world.agents.script("implementer", [breaks, delivers("git checkout serve.sh")]);

    world.run().await.assert_approved(1);

    assert_has(&world.implementer_prompt(1), "no such table");
}
