//! Memory, processes, output and time.

use serde_json::json;

use crate::world::*;

/// `tail` holds a line until it ends.
const EATS_MEMORY: &str = "(head -c 300M /dev/zero; sleep 600) | tail";
const FORKS: &str = "for _ in $(seq 70); do sleep 600 & done; wait";

/// The implementer adds `commands` to the test and then takes them out again. Returns what it is told in between.
async fn told_after_the_gate_runs(world: &World, commands: &str) -> String {
    let spoils = delivers(GOOD_EDIT).after(&format!("echo '{commands}' >> test.sh"));
    world.agents.script("implementer", [spoils, delivers("git checkout test.sh")]);
    world.run().await.assert_approved(1);
    assert_eq!(world.agents.order(), ["implementer", "implementer", "reviewer"]);
    world.implementer_prompt(1)
}

#[tokio::test]
async fn a_gate_past_the_memory_limit_is_red() {
    let world = World::new().await;
    world.set("sandbox.memory_mb", json!(100));

    assert_has(&told_after_the_gate_runs(&world, EATS_MEMORY).await, "went past the memory limit");
}

#[tokio::test]
async fn a_gate_past_the_process_limit_is_red() {
    let world = World::new().await;
    world.set("sandbox.processes", json!(60));
    // Older kernels count all of the account's processes against the backstop, so a fork may fail first.
    let told = told_after_the_gate_runs(&world, FORKS).await;

    assert!(told.contains("went past the process limit") || told.contains("Cannot fork"), "{told}");
}

#[tokio::test]
async fn only_the_start_and_the_end_of_a_flood_of_output_are_kept() {
    let world = World::new().await;

    let told = told_after_the_gate_runs(&world, "yes noise | head -c 50M; echo the last words; exit 1").await;

    assert_has(&told, "the last words");
    assert!(told.len() < 64 * 1024, "{} bytes", told.len());
    let files = world.path("data").read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len());
    assert!(files.sum::<u64>() < 10 << 20);
}

#[tokio::test]
async fn a_base_past_the_memory_limit_stops_with_the_setting_to_raise() {
    let world = World::new().await;
    world.set("sandbox.memory_mb", json!(100)).configure(&json!({"gate": EATS_MEMORY}).to_string());

    let ran = world.run().await;

    assert_has(ran.assert_stopped("environment").report(), "`sandbox.memory_mb`");
    assert!(world.agents.order().is_empty());
}

#[tokio::test]
async fn an_agent_past_the_memory_limit_is_ended() {
    let world = World::new().await;
    world.set("sandbox.memory_mb", json!(100)).agents.script("implementer", [delivers(EATS_MEMORY)]);

    let ran = world.run().await;

    assert_has(ran.assert_stopped("agent_failed").report(), "went past the memory limit");
}

#[tokio::test]
async fn an_agent_past_its_time_is_ended() {
    let world = World::new().await;
    world.set("sandbox.agent_timeout", json!("1s")).agents.script("implementer", [delivers("sleep 600")]);

    let ran = world.run().await;

    assert_has(ran.assert_stopped("agent_failed").report(), "`sandbox.agent_timeout`");
    assert!(world.agents.turns("reviewer").is_empty());
}

#[tokio::test]
async fn a_set_up_past_its_time_is_ended() {
    let world = World::new().await;
    world.set("sandbox.command_timeout", json!("1s")).configure("setup: sleep 600\ngate: sh test.sh");

    let ran = world.run().await;

    assert_has(ran.assert_stopped("environment").report(), "ran out of time");
    assert_has(ran.report(), "`sandbox.command_timeout`");
}

#[tokio::test]
async fn a_repository_cannot_raise_the_operators_time_limit() {
    let world = World::new().await;
    world.set("sandbox.command_timeout", json!("1s")).configure("gate: [{run: sleep 600, timeout: 1h}]");

    let ran = world.run().await;

    assert_has(ran.assert_stopped("gate_red").report(), "ran out of time");
}
