//! What is said when a tool cannot be had.

use serde_json::json;

use super::repository;
use crate::sandbox::server::Server;
use crate::world::*;

async fn wanting_node(version: &str) -> World {
    let package = r#"{"scripts": {"test": "sh test.sh"}}"#;
    repository(&[("package.json", package), (".nvmrc", version), ("test.sh", "sh greet.sh"), ("greet.sh", "")]).await
}

/// A mirror that has one Node.
async fn mirror(world: &World) -> Server {
    let server = Server::start().await;
    let node = json!({"name": "nodejs", "version": "24.1.0", "build": "0", "build_number": 0, "depends": []});
    for subdir in ["linux-64", "linux-aarch64", "noarch"] {
        let index = json!({"info": {"subdir": subdir}, "packages": {"nodejs-24.1.0-0.tar.bz2": node}});
        server.page(&format!("/forge/{subdir}/repodata.json"), "application/json", index.to_string());
    }
    world.set("sandbox.tool_channel", json!(format!("{}/forge", server.url())));
    server
}

#[tokio::test]
async fn a_version_that_does_not_exist_is_named_before_anyone_is_paid() {
    let world = wanting_node("99").await;
    let _mirror = mirror(&world).await;

    let ran = world.run_spec("# With no criteria, so that the pm would come first").await;

    assert_has(ran.assert_stopped("environment").report(), "`node 99` is needed for `.nvmrc`");
    assert_has(ran.report(), "has no such version: its newest is 24.1.0");
    assert_has(ran.report(), "name another version under `tools`");
    assert_eq!((world.agents.order(), world.downloads()), (vec![], vec![]));
}

#[tokio::test]
async fn a_change_to_a_version_that_does_not_exist_is_never_proved_with_another() {
    let world = wanting_node(">=1").await;
    let _mirror = mirror(&world).await;

    let ran = world.edit("echo 99 > .nvmrc; echo true > greet.sh").prove(&[]).await;

    assert_has(ran.assert_proved("stopped", 1).report(), "`node 99` is needed for `.nvmrc`");
    let closed = world.set("sandbox.install_tools", json!(false)).prove(&[]).await;
    assert_has(closed.assert_proved("green", 0).report(), "but `.nvmrc` asks for `99`.");
}

#[tokio::test]
async fn a_channel_that_cannot_be_reached_is_named_before_anyone_is_paid() {
    let (world, empty) = (wanting_node("99").await, Server::start().await);
    world.set("sandbox.tool_channel", json!(empty.url()));

    let ran = world.run().await;

    assert_has(ran.assert_stopped("environment").report(), "cannot be reached");
    assert_has(ran.report(), "name a mirror in `sandbox.tool_channel`");
    assert_eq!(world.agents.order(), [""; 0]);
}

#[tokio::test]
async fn a_closed_channel_is_not_reached_and_the_receipt_says_which_version_ran_instead() {
    for key in ["sandbox.public_network", "sandbox.install_tools"] {
        let world = wanting_node("99").await;
        let mirror = mirror(&world).await;
        world.set(key, json!(false)).edit("echo true > greet.sh");

        assert_has(world.prove(&[]).await.assert_proved("green", 0).report(), "(found; ⚠️ `.nvmrc` asks for `99`)");

        let firm = world.configure("tools: {node: 99}").edit("echo : > greet.sh").prove(&[]).await;
        let remedy = if key == "sandbox.install_tools" { key } else { "sandbox.allow_hosts" };
        assert_has(firm.assert_proved("stopped", 1).report(), remedy);
        assert_eq!(mirror.visits().len(), 0);
    }
}
