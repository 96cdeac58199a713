//! Gates of monorepos, slow suites, and the operator's overrides.

use serde_json::{Value, json};
use stand_ins::model::{Cli, Move};

use super::server::Server;
use crate::world::*;

#[tokio::test]
async fn an_entry_runs_in_its_directory_and_only_when_its_paths_changed() {
    let world = World::new().await;
    let log = Server::listed_in(&world).await;
    let run = format!("curl -sS -d '' {}/$(basename $PWD)", log.url());
    world.commit(&[("api/code", ""), ("web/code", "")]);
    let gate = ["api", "web"].map(|dir| json!({"run": run, "dir": dir, "paths": [format!("{dir}/**")]}));
    world.configure(&json!({"gate": gate}).to_string());
    world.agents.script("implementer", [delivers("echo new > api/code")]);

    let ran = world.run().await;

    assert_has(ran.assert_approved(1).report(), "not run: none of its paths changed");
    assert_eq!((log.count("/api"), log.count("/web")), (2, 1));
}

#[tokio::test]
async fn an_entry_past_its_own_timeout_is_red() {
    let world = World::new().await;
    world.configure("gate: [sh test.sh, {run: 'test ! -e slow || sleep 600', paths: [slow], timeout: 4s}]");
    world.agents.script("implementer", [delivers(GOOD_EDIT).after("touch slow"), delivers("rm slow")]);

    world.run().await.assert_approved(1);

    assert_has(&world.implementer_prompt(1), "ran out of time");
}

#[tokio::test]
async fn a_final_entry_runs_before_review_but_not_at_each_repair() {
    let world = World::new().await;
    let log = Server::listed_in(&world).await;
    let suite = format!("curl -sS --data-binary @greet.sh {}", log.url());
    world.configure(&json!({"gate": [{"run": suite, "final": true}, "sh test.sh"]}).to_string());
    let turns = ["echo 'echo Bye' > greet.sh", "echo 'echo Ciao' > greet.sh", "echo 'echo Hello you' > greet.sh"];
    world.agents.script("implementer", turns.map(delivers));

    world.run().await.assert_approved(1);

    let tested: Vec<String> = log.visits().into_iter().map(|visit| visit.body).collect();
    assert_eq!(tested, ["#!/bin/sh\necho \"Hello\"\n", "echo Hello you\n"]);
}

#[tokio::test]
async fn a_red_final_entry_keeps_the_tree_from_review() {
    let world = World::new().await;
    world.configure("gate: [sh test.sh, {run: '! grep -F round greet.sh', final: true}]");

    world.run().await.assert_stopped("gate_red");

    assert!(world.agents.turns("reviewer").is_empty());
}

#[tokio::test]
async fn a_gate_that_edits_tracked_files_is_red() {
    let world = World::new().await;
    world.configure("gate: [\"sed -i 's/ *$//' greet.sh\", sh test.sh]");
    let untidy = delivers(GOOD_EDIT).after("echo '# note  ' >> greet.sh");
    world.agents.script("implementer", [untidy, delivers("sed -i 's/ *$//' greet.sh")]);

    world.run().await.assert_approved(1);

    assert_eq!(world.agents.order(), ["implementer", "implementer", "reviewer"]);
    assert_has(&world.implementer_prompt(1), "changed tracked files");
}

#[tokio::test]
async fn a_gate_that_edits_a_tracked_file_on_the_base_too_is_green_and_the_edit_is_not_delivered() {
    let world = World::new().await;
    world.commit(&[("stamp", "never\n"), ("check.sh", "echo tested > stamp\n")]).configure("gate: sh check.sh");
    world.agents.script("implementer", [delivers(GOOD_EDIT).after("sh check.sh")]);

    let ran = world.run().await;

    assert_eq!(world.git(&["diff", "--name-only", "main", ran.assert_approved(1).branch()]), "greet.sh");
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
    assert_has(ran.report(), "Set-up or the gate rewrites `stamp`");
}

#[tokio::test]
async fn without_overlays_a_gate_can_rename_a_directory_of_the_base() {
    let world = World::new().await;
    let there_and_back = r#"gate: python3 -c "import os; os.rename('.github', 'x'); os.rename('x', '.github')""#;
    world.set("sandbox.overlays", json!(false)).configure(there_and_back);

    world.run().await.assert_approved(1);
}

#[tokio::test]
async fn the_operators_overrides_hold_for_their_repository_alone() {
    let world = World::new().await;
    let (ours, theirs) = (Server::start().await, Server::start().await);
    let gate = format!("curl -sSf {}/hello && ! curl -sf {}/hello && test $MODE = strict", ours.url(), theirs.url());
    world.configure("gate: 'false'\nenv: {MODE: lax}\nscope: [greet.sh]");
    let overrides = json!({
        REPO: {"gate": gate, "env": {"MODE": "strict"}, "sandbox": {"allow_hosts": [ours.address]}},
        "acme/other": {"protected": ["greet.sh"], "sandbox": {"allow_hosts": [theirs.address]}},
    });
    world.set("repositories", overrides);
    world.agents.script("implementer", [delivers(GOOD_EDIT).after("touch extra"), delivers("rm extra")]);

    world.build_issue().await;

    assert_has(&world.pull_request().body, "From the operator's settings");
    assert_has(&world.implementer_prompt(1), "extra is outside the scope");
    // On the base, on the change, and on the change broken on purpose.
    assert_eq!((ours.count(""), theirs.count("")), (3, 0));
}

#[tokio::test]
async fn an_agents_shell_timeout_follows_from_the_baselines_duration() {
    let world = World::new().await;
    world.configure("setup: 'true'\ngate: sh test.sh").cast("implementer", Cli::Claude);
    // Instead of waiting for a slow set-up, the story rewrites how long the kept one took.
    world.in_shell("true").await;
    let found = std::process::Command::new("find").arg(world.path("data/bases")).args(["-name", "ready.json"]).output();
    let file = String::from_utf8(found.unwrap().stdout).unwrap();
    let mut setup: Value = serde_json::from_slice(&std::fs::read(file.trim()).unwrap()).unwrap();
    setup["setup"]["runs"][0]["millis"] = json!(20 * 60 * 1000);
    std::fs::write(file.trim(), setup.to_string()).unwrap();
    let work = Move::shell(format!("{GOOD_EDIT}; echo $((BASH_DEFAULT_TIMEOUT_MS / 3600000)) > hours"));
    world.model.always("implementer", vec![work, Move::Report(json!({"status": "delivered", "summary": "Done."}))]);

    let ran = world.run().await;

    assert_eq!(world.git(&["show", &format!("{}:hours", ran.assert_approved(1).branch())]), "1");
}
