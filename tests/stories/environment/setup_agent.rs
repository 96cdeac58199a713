//! When rules fail, an agent proposes and code checks.

use rustix::process::Signal;
use serde_json::json;

use super::repository;
use crate::sandbox::server::Server;
use crate::world::*;

const HONEST: &str = "sh tests/greet_test.sh";

async fn unknown_project() -> World {
    let test = "echo TAP version 13; echo 1..1\nif [ \"$(sh greet.sh)\" = Hello ]; then echo ok 1 - greet_test; else echo not ok 1; exit 1; fi\n";
    repository(&[("greet.sh", "echo Hello\n"), ("tests/greet_test.sh", test), ("tests/other_test.sh", "true\n")]).await
}

fn proposes(gate: &str) -> Act {
    reports(json!({"gate": [gate]}))
}

#[tokio::test]
async fn a_proposal_that_holds_is_disclosed_and_kept_until_its_inputs_change() {
    let world = unknown_project().await;
    world.agents.script("setup", [proposes("sh greet.sh"), proposes(HONEST)]);

    let ran = world.run().await;

    assert_has(ran.assert_approved(1).report(), "From the setup agent's proposal");
    assert_has(ran.report(), "These test files were not seen to run: `tests/other_test.sh`.");
    assert_has(&world.prompt_of("setup", 1), "No test was seen to pass");
    for turn in world.agents.turns("setup") {
        assert_lacks(&turn.prompt, TITLE);
        assert_lacks(&turn.prompt, "Ada");
    }
    world.edit("echo 'echo Bye' > greet.sh").prove(&[]).await.assert_proved("red", 1);
    world.git(&["reset", "--hard", "HEAD^"]);
    world.commit(&[("README.md", "")]).run().await.assert_approved(1);
    assert_eq!(world.agents.turns("setup").len(), 2);
    world.commit(&[("Makefile", "all:\n")]).run().await.assert_approved(1);
    assert_eq!(world.agents.turns("setup").len(), 3);
}

#[tokio::test]
async fn three_proposals_that_prove_nothing_end_in_the_first_cause() {
    let world = unknown_project().await;
    let internet = Server::as_internet_of(&world).await;
    let faked = "printf 'TAP version 13\\n1..1\\nok 1 - all\\n'";
    let downloads = proposes(HONEST).with("setup", json!(["curl -sSf https://packages.test/hello"]));
    world.agents.script("setup", [downloads, proposes(faked), proposes(&format!("sh greet.sh; {faked}"))]);

    let ran = world.run().await;

    assert_has(&world.prompt_of("setup", 2), "stays green when every source file is broken");
    assert_has(ran.assert_stopped("no_gate").report(), "The setup agent proposed 3 environments, and none held");
    assert_has(ran.report(), "stays green when every test file is broken");
    assert_eq!((world.agents.order(), internet.visits().len()), (vec!["setup".to_owned(); 3], 0));
}

#[tokio::test]
async fn it_is_shown_the_failure_and_a_kill_repeats_none_of_its_finished_turns() {
    let (world, pause) = (unknown_project().await, Pause::new());
    world.commit(&[("Makefile", "test:\n\tshop-runner\n")]);
    world.agents.script("setup", [proposes(HONEST)]);
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause), delivers(GOOD_EDIT)]);
    let issue = world.open_issue(TITLE, SPEC).await;
    world.label(&issue).await;

    pause.reached().await;
    world.stop_service(Signal::KILL).await;
    world.serve().await;
    world.settled(&issue).await;

    assert_has(&only(world.agents.turns("setup")).prompt, "shop-runner: No such file");
    assert_has(&world.pull_request().body, "the setup agent's proposal");
}

#[tokio::test]
async fn prove_doctor_and_init_never_call_it() {
    let world = unknown_project().await;

    world.edit("echo true >> greet.sh").prove(&[]).await.assert_proved("stopped", 1);
    assert_eq!(world.cli(&["doctor", "--repo", "checkout"]).await.code, 1);
    assert_has(&world.cli(&["init", "--repo", "checkout"]).await.stderr, "no command that tests this repository");

    assert_eq!(world.agents.order(), [""; 0]);
}
