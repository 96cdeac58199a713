//! Machines whose bubblewrap is missing, broken or old.

use serde_json::json;

use super::probe::Probe;
use crate::world::*;

const REFUSES: &str = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n";

/// Puts a `bwrap` on the service's PATH that runs `first`, and then the real one.
fn wrap_bubblewrap(world: &World, first: &str) {
    let real = which::which("bwrap").unwrap();
    world.plant("bin/bwrap", &format!("#!/bin/bash\nreal={}\n{first}\nexec $real \"$@\"\n", real.display()));
    world.put_on_path(&["bin"]);
}

#[tokio::test]
async fn a_sandbox_that_cannot_start_refuses_builds_until_it_is_mended() {
    let world = World::new().await;
    world.plant("bin/bwrap", REFUSES);
    world
        .put_on_path(&["bin"])
        .configure(&json!({"gate": format!("touch {}", world.path("ran").display())}).to_string());

    let escalation = world.escalation(&world.build_issue().await);

    for part in ["The sandbox cannot start", "setting up uid map: Permission denied", "docs/security.md"] {
        assert_has(&escalation, part);
        assert_has(&world.log(), part);
    }
    assert!(world.agents.order().is_empty() && !world.path("ran").exists());

    std::fs::remove_file(world.path("bin/bwrap")).unwrap();
    world.github.commit(REPO, "main", &[(".github/agent-build.yml", "gate: sh test.sh")]);
    world.build_issue().await;
    assert_eq!(world.pull_request().title, TITLE);
}

#[tokio::test]
async fn a_missing_bubblewrap_is_named() {
    let world = World::new().await;
    std::fs::create_dir(world.path("bin")).unwrap();
    std::os::unix::fs::symlink(which::which("git").unwrap(), world.path("bin/git")).unwrap();
    world.set_env("PATH", world.path("bin").to_str().unwrap());

    let ran = world.run().await;

    assert_has(ran.assert_stopped("environment").report(), "`bwrap` is not on PATH");
    assert_has(ran.report(), "Install bubblewrap");
}

#[tokio::test]
async fn no_sandbox_works_when_asked_for_by_name_and_warns() {
    let world = World::new().await;
    world.plant("bin/bwrap", REFUSES);
    world.put_on_path(&["bin"]).set("sandbox.kind", json!("none"));
    let script = format!("env | grep -cF -f {}", world.plant("key", world.model.key()).display());
    let probe = Probe::plant_with(&world, &script, json!({"env": {"TMPDIR": world.path("")}})).await;

    let ran = world.run().await;

    assert_has(&ran.assert_approved(1).output.stderr, "`sandbox.kind` is `none`");
    probe.assert_everywhere("0");
}

/// Set-up is shared, each copy is the sandbox's own, and none is an overlay.
async fn assert_builds_with_real_copies(world: &World) {
    let script = "echo $(ls ~) $(grep -c ' /sandbox .*,userxattr' /proc/self/mountinfo); touch ~/$1";
    let probe = Probe::plant(world, script).await;

    world.run().await.assert_approved(1);

    assert_eq!(probe.everywhere(), ["0", "set-up 0", "set-up 0", "set-up 0", "set-up 0"]);
}

#[tokio::test]
async fn a_bubblewrap_without_overlays_or_sizes_works() {
    let world = World::new().await;
    let as_old = r#"
        [ "$1" = --help ] && { $real --help | while read -r line; do [[ $line =~ overlay|--size ]] || echo "$line"; done; exit; }
        [[ " $* " =~ \ (--size|--[a-z-]*overlay[a-z-]*)\  ]] && { echo "bwrap: Unknown option" >&2; exit 1; }"#;
    wrap_bubblewrap(&world, as_old);

    assert_builds_with_real_copies(&world).await;
}

#[tokio::test]
async fn a_file_system_that_refuses_overlays_works() {
    let world = World::new().await;
    wrap_bubblewrap(
        &world,
        r#"[[ " $* " == *" --overlay "* ]] && { echo "bwrap: Can't make overlay mount" >&2; exit 1; }"#,
    );

    assert_builds_with_real_copies(&world).await;
}
