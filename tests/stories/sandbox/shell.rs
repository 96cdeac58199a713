//! `agent-build shell`.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::probe::{Probe, names_in};
use super::server::Server;
use crate::world::*;

#[tokio::test]
async fn the_shell_is_the_sandbox_that_a_gate_gets() {
    let world = World::new().await;
    let script = "[ $1 = set-up ] && touch ~/installed
                  id; pwd; ls ~ /tmp/up; env | grep -v ^SHLVL= | sort; cut -d' ' -f5 /proc/self/mountinfo";
    let config = json!({"env": {"MODE": "test"}, "services": [{"run": "touch /tmp/up", "ready": "ls /tmp/up"}]});
    let probe = Probe::plant_with(&world, script, config).await;
    world.run().await.assert_approved(1);

    let printed = world.in_shell("sh -c 'bash probe.sh shell'").await;

    assert_eq!(printed, probe.printed("gate"));
    for part in ["MODE=test", "installed", "\n/tmp/up\n"] {
        assert_has(&printed, part);
    }
}

#[tokio::test]
async fn the_shell_reads_commands_tells_what_was_blocked_and_keeps_nothing() {
    let world = World::new().await;
    let unlisted = Server::start().await;
    let mut command = world.command(&["shell", "--repo", "checkout"]);
    let mut shell = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let typed = format!("sh greet.sh; rm greet.sh; curl -sf {}/hello; exit 7\n", unlisted.url());
    shell.stdin.take().unwrap().write_all(typed.as_bytes()).await.unwrap();

    let output = shell.wait_with_output().await.unwrap();

    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"Hello\n"[..]));
    assert_eq!(String::from_utf8_lossy(&output.stderr), format!("gate: sh test.sh\nblocked: {}\n", unlisted.address));
    assert_eq!(names_in(&world.path("data/scratch")), [""; 0]);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!(world.in_shell("sh greet.sh").await, "Hello");
}

#[tokio::test]
async fn the_shell_opens_after_a_failed_set_up_and_shows_the_failure() {
    let world = World::new().await;
    world.configure("setup: echo no such package; exit 4\ngate: sh test.sh");

    let output = world.cli(&["shell", "--repo", "checkout", "sh", "greet.sh"]).await;

    assert_eq!((output.code, &*output.stdout), (0, "Hello\n"));
    assert_has(&output.stderr, "failed with exit code 4:\nno such package");
}

#[tokio::test]
async fn an_interrupted_shell_ends_its_sandbox() {
    let world = World::new().await;
    let mut command = world.command(&["shell", "--repo", "checkout", "sh", "-c", "echo open; sleep 600"]);
    let mut shell = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(shell.stdout.take().unwrap()).lines();
    assert_eq!(lines.next_line().await.unwrap().unwrap(), "open");

    kill_process(Pid::from_raw(shell.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();

    assert_eq!(shell.wait().await.unwrap().code(), Some(130));
    assert_eq!(lines.next_line().await.unwrap(), None);
    assert_eq!(names_in(&world.path("data/scratch")), [""; 0]);
}
