//! Which gate holds, and what its run on the base decides.

use insta::assert_snapshot;
use serde_json::json;

use super::support::{BAD_EDIT, STAMPED_GATE, stamp};
use crate::world::*;

const CONFIG: &str = ".github/agent-build.yml";
const MAKEFILE: (&str, &str) = ("Makefile", "test:\n\tsh test.sh\n");
const GUIDE: (&str, &str) = ("AGENTS.md", "# Shop\n\nKeep scripts POSIX.\n\n## Commands\n\n- Test: `bash test.sh`\n");

async fn unconfigured(files: &[(&str, &str)]) -> World {
    let world = World::new().await;
    world.git(&["rm", CONFIG]);
    world.commit(files);
    world
}

#[tokio::test]
async fn the_gate_is_the_configs_else_the_guidelines_else_detected() {
    let world = unconfigured(&[]).await;
    for (file, command) in
        [(MAKEFILE, "make test"), (GUIDE, "bash test.sh"), ((CONFIG, "gate: sh test.sh"), "sh test.sh")]
    {
        world.commit(&[file]);

        let ran = world.run().await;

        ran.assert_approved(1);
        assert_has(ran.report(), &format!("From `{}`", file.0));
        assert_has(ran.report(), &format!("|---|---|---|\n| `{command}` | ✅"));
        assert_eq!(ran.report().matches("| ✅ passed").count(), 2);
    }
}

#[tokio::test]
async fn no_gate_is_never_a_pass() {
    let world = unconfigured(&[(CONFIG, "setup_agent: false")]).await;

    let issue = world.build_issue().await;

    assert_snapshot!(steady(&world.escalation(&issue)));
    world.assert_nothing_built();
}

#[tokio::test]
async fn a_missing_tool_stops_the_build_before_anyone_is_paid_even_behind_a_red_test() {
    let world = World::new().await;
    world.configure("gate: [exit 1, shop-lint --strict]");

    let issue = world.build_issue().await;

    assert_snapshot!(steady(&world.escalation(&issue)));
    world.assert_nothing_built();
}

#[tokio::test]
async fn a_missing_pinned_toolchain_that_may_not_be_installed_is_named() {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\n";
    let pin = "[toolchain]\nchannel = \"1.41.1\"\n";
    let world = unconfigured(&[("Cargo.toml", manifest), ("src/lib.rs", ""), ("rust-toolchain.toml", pin)]).await;
    world.set("sandbox.install_tools", json!(false)).configure("setup_agent: false");

    let ran = world.run().await;

    ran.assert_stopped("environment");
    assert_has(ran.report(), "The Rust toolchain `1.41.1");
    assert_eq!(world.agents.order(), [""; 0]);
}

#[tokio::test]
async fn a_failed_set_up_is_shown_and_is_not_held_against_the_next_build() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nsetup: 'test -n \"$SHOP_READY\" || { echo the shop is not ready; exit 3; }'");
    world.set("sandbox.env", json!(["SHOP_READY"]));

    let ran = world.run().await;

    ran.assert_stopped("environment");
    assert_has(ran.report(), "failed with exit code 3 on the untouched base.\n\n```text\nthe shop is not ready\n```");
    assert_eq!(world.agents.order(), [""; 0]);

    world.set_env("SHOP_READY", "yes");
    world.run().await.assert_approved(1);
}

#[tokio::test]
async fn a_red_base_is_run_again_for_each_build_which_may_mend_it() {
    let world = World::new().await;
    world.configure(STAMPED_GATE).commit(&[("greet.sh", "echo Goodbye\n")]);

    let ran = world.run().await;

    assert_has(ran.assert_approved(1).report(), "| ❌ exit code 1 | ✅ passed");
    assert_has(ran.report(), "**The gate is green**");
    assert_has(&world.prompt_of("implementer", 0), "expected Hello, got: Goodbye");

    world.run().await.assert_approved(1);

    assert_ne!(stamp(&world.prompt_of("implementer", 0)), stamp(&world.prompt_of("implementer", 1)));
}

#[tokio::test]
async fn a_red_base_does_not_excuse_a_red_change() {
    let world = World::new().await;
    world.commit(&[("greet.sh", "echo Goodbye\n")]);
    world.agents.script("implementer", [delivers("echo '# Shop' > README.md")]);

    assert_has(world.run().await.assert_stopped("gate_red").report(), "just as it does on the untouched base");
    assert_eq!(world.agents.order(), ["implementer"]);
}

#[tokio::test]
async fn the_gate_and_the_guidelines_are_the_bases_whatever_the_agent_writes() {
    let world = World::new().await;
    world.configure(&format!("gate: sh test.sh\nunprotected: [{CONFIG}]\n")).commit(&[GUIDE]);
    let rewrite = format!("echo 'gate: exit 0' > {CONFIG}; echo 'Anything goes.' > AGENTS.md; {BAD_EDIT}");
    world.agents.script("implementer", [delivers(&rewrite), delivers(GOOD_EDIT)]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "after 1 red run");
    assert_has(&world.prompt_of("implementer", 1), "Keep scripts POSIX.");
    assert_lacks(&world.prompt_of("implementer", 1), "Anything goes.");
}

#[tokio::test]
async fn entries_keep_their_directory_and_path_filter_and_final_ones_run_last() {
    let world = World::new().await;
    world.commit(&[("web/check.sh", "exit 0\n")]).configure(
        "env: {SHOP_PORT: 8080}\ngate:\n  - {run: test $SHOP_PORT = 8080, final: true}\n  - sh test.sh\n  \
         - {run: sh check.sh, dir: web, paths: [web]}\n",
    );

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(
        &steady(ran.report()),
        "| `sh check.sh` in `web` | ✅ passed in TIME | not run: none of its paths changed |\n\
         | `test $SHOP_PORT = 8080` | ✅ passed in TIME | ✅ passed in TIME |\n",
    );
}
