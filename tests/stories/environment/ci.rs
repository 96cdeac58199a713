//! The gate is the project's CI.

use insta::assert_snapshot;

use super::{WORKFLOW, job, repository};
use crate::world::*;

const SETTINGS: &str = ".github/agent-build.yml";
const FILES: [(&str, &str); 4] = [
    ("Makefile", "test:\n\tsh test.sh\nlint:\n\t! grep -n TODO greet.sh\ntypecheck:\n\tshop-types\n"),
    ("greet.sh", "#!/bin/sh\necho Hello\n"),
    ("test.sh", "test \"$(sh greet.sh)\" = Hello\n"),
    (".gitignore", "/out\n"),
];

async fn shop() -> World {
    let steps =
        "steps: [{run: make lint}, {run: make typecheck}, {run: make test}, {run: ./deploy.sh}, {uses: acme/scan@v1}]";
    repository(&[&FILES[..], &[(WORKFLOW, &job(steps))]].concat()).await
}

fn gate_section(report: &str) -> String {
    steady(report.split("### Gate").nth(1).unwrap().split("</details>").next().unwrap())
}

#[tokio::test]
async fn a_change_that_fails_the_lint_goes_back_and_the_receipt_names_what_was_not_run() {
    let world = shop().await;
    world
        .agents
        .script("implementer", [delivers(&format!("{GOOD_EDIT}; echo '# TODO' >> greet.sh")), delivers(GOOD_EDIT)]);

    let ran = world.run().await;

    assert_has(&world.prompt_of("implementer", 1), "3:# TODO");
    assert_lacks(&world.prompt_of("implementer", 0), "make typecheck");
    assert_snapshot!(gate_section(ran.assert_approved(1).report()));
    let verified = world.cli(&["verify", ran.branch(), "--repo", "checkout"]).await;
    assert_eq!(verified.code, 0, "{verified:#?}");
}

#[tokio::test]
async fn the_change_can_take_no_check_out_of_the_gate() {
    let world = shop().await;
    world.edit(&format!("echo '# TODO' >> greet.sh; sed -i 's/{{run: make lint}}, //' {WORKFLOW}"));

    assert_has(world.prove(&[]).await.assert_proved("red", 1).report(), "`make lint` failed");
}

#[tokio::test]
async fn a_local_pre_commit_hook_is_a_check() {
    let hooks = "repos: [{repo: local, hooks: [{id: quiet, language: pygrep, entry: 'set -x', types: [shell]}]}]";
    let world = repository(&[&FILES[..], &[(".pre-commit-config.yaml", hooks)]].concat()).await;

    world.edit("echo true >> greet.sh").prove(&[]).await.assert_proved("green", 0);
    assert_has(
        world.edit("echo set -x >> greet.sh").prove(&[]).await.assert_proved("red", 1).report(),
        "greet.sh:4:set -x",
    );
}

#[tokio::test]
async fn a_guide_whose_commands_cannot_run_gives_way_and_is_named() {
    let world = repository(&[&FILES[..], &[("AGENTS.md", "Test: `/opt/mine/sh test.sh`")]].concat()).await;

    let ran = world.edit("echo true >> greet.sh").prove(&[]).await;

    assert_has(ran.assert_proved("green", 0).report(), "| `make test` | ✅");
    assert_has(ran.report(), "`/opt/mine/sh test.sh` in `AGENTS.md`: it does not pass here on the base");
}

#[tokio::test]
async fn a_broken_workflow_is_named_before_anyone_is_paid() {
    let world =
        repository(&[&FILES[..], &[(WORKFLOW, "on: pull_request\njobs:\n  ci:\n\tsteps: []\n")]].concat()).await;

    let escalation = world.escalation(&world.build_issue().await);

    assert_has(&escalation, ".github/workflows/ci.yml, line 4");
    assert_has(&escalation, "mend this one, or set `gate`");
    assert_eq!(world.agents.order(), [""; 0]);
}

#[tokio::test]
async fn doctor_shows_the_environment_and_init_writes_it_once() {
    let world = shop().await;
    let doctor = world.cli(&["doctor", "--repo", "checkout"]).await.stdout;
    assert_has(&doctor, "ok      tool          make ");
    assert_has(&doctor, "skipped ci            `make typecheck` in .github/workflows/ci.yml is not run");

    assert_eq!(world.cli(&["init", "--repo", "checkout"]).await.code, 0);

    let file = world.path("checkout").join(SETTINGS);
    assert_snapshot!(std::fs::read_to_string(&file).unwrap());
    world.commit(&[]).edit("echo '# TODO' >> greet.sh").prove(&[]).await.assert_proved("red", 1);
    std::fs::write(&file, "# mine").unwrap();
    let again = world.cli(&["init", "--repo", "checkout"]).await;
    assert_has(&again.stderr, "exists, and is left as it is");
    assert_eq!((again.code, std::fs::read_to_string(&file).unwrap().as_str()), (2, "# mine"));
}
