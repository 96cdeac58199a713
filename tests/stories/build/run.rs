//! `agent-build run`, as a person or a script uses it.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::support::{BAD_EDIT, shapes};
use crate::world::*;

#[tokio::test]
async fn with_json_the_output_is_the_one_object_of_the_contract() {
    let world = World::new().await;
    world.agents.script("reviewer", [approves().costing(0.25)]);
    let outline = async || {
        let ran = world.run().await;
        assert!(ran.report().contains("### Acceptance criteria") && ran.json["usage"].is_object());
        let mut fields = ran.json.as_object().unwrap().clone();
        fields.retain(|key, _| !["report", "usage"].contains(&key.as_str()));
        (ran.output.code, Value::Object(fields))
    };

    let approved = json!({
        "status": "approved", "reason": null, "branch": "agent/greet-people-by-name", "rounds": 1, "cost_usd": 0.25,
        "tasks": [{"id": "1", "title": TITLE, "status": "done"}],
        "flags": [
            {"kind": "untested_change", "text": "Code changed, and no test was added or changed."},
            {"kind": "criterion_untested", "text": "No test is named for AC1, AC2."},
        ],
        "unproven": [],
    });
    assert_eq!(outline().await, (0, approved));

    world.agents.script("implementer", [delivers(BAD_EDIT).with("status", json!("blocked"))]);
    let escalated = json!({
        "status": "escalated", "reason": "blocked", "branch": "agent/greet-people-by-name-2", "rounds": 0,
        "cost_usd": 0.0, "tasks": [{"id": "1", "title": TITLE, "status": "blocked"}], "flags": [],
        "unproven": [],
    });
    assert_eq!(outline().await, (1, escalated));
}

#[tokio::test]
async fn a_description_is_built_with_progress_on_standard_error_and_the_report_on_standard_output() {
    let world = World::new().await;
    world.agents.script("pm", [shapes(&["A given name is greeted", "No name is no error"])]);
    world.agents.script("implementer", [delivers(BAD_EDIT), delivers(GOOD_EDIT), delivers("echo >> greet.sh")]);
    world.agents.script("reviewer", [objects(&["A name with a space is cut off"]), approves()]);

    let output = world.cli(&["run", "--text", "Greet by name", "--repo", "checkout/.github"]).await;

    assert_eq!(output.code, 0);
    assert!(output.stdout.starts_with("**The gate is green**"), "{}", output.stdout);
    assert_eq!(
        steady(&output.stderr).lines().collect::<Vec<_>>(),
        [
            "Spec: 2 criteria, shaped by the pm agent, since none were given",
            "Base: the gate is green",
            "Round 1: the gate is red on `TREE`",
            "Round 1: the gate is green on `TREE`",
            "Round 1: changes requested for F1",
            "Round 2: the gate is green on `TREE`",
            "Round 2: approved",
            "The work is on the branch agent/greet-by-name",
        ]
    );
}

#[tokio::test]
async fn the_spec_may_come_on_standard_input_and_the_checkout_is_where_one_stands() {
    let world = World::new().await;
    let mut command = world.command(&["run", "-"]);
    command.current_dir(world.path("checkout")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();

    let from_windows = format!("\u{feff}# {TITLE}\n\n{SPEC}").replace('\n', "\r\n");
    child.stdin.take().unwrap().write_all(from_windows.as_bytes()).await.unwrap();

    assert!(child.wait_with_output().await.unwrap().status.success());
    assert_eq!(world.git(&["log", "-1", "--format=%B", "agent/greet-people-by-name"]), TITLE);
}

#[tokio::test]
async fn a_usage_error_exits_2_and_says_what_is_wrong() {
    let world = World::new().await;
    world.git(&["init", "../unborn"]);
    std::fs::write(world.path("blank.md"), "<!-- Describe the change -->\n").unwrap();
    let mistakes: [(&[&str], &str); 7] = [
        (&["run", "--repo", "checkout"], "Give a SPEC or --text"),
        (&["run", "blank.md", "--text", "Greet"], "cannot be used with"),
        (&["run", "missing.md", "--repo", "checkout"], "cannot read missing.md"),
        (&["run", "blank.md", "--repo", "checkout"], "the spec is empty"),
        (&["run", "tasks.json", "--repo", "checkout"], "cannot read tasks.json"),
        (&["run", "--text", "Greet", "--repo", "nowhere"], "nowhere is not a git checkout"),
        (&["run", "--text", "Greet", "--repo", "unborn", "--json"], "has no commit to start from"),
    ];
    for (args, said) in mistakes {
        let output = world.cli(args).await;

        assert_eq!((output.code, &*output.stdout), (2, ""), "{args:?}");
        assert_has(&output.stderr, said);
    }
    assert_eq!(world.agents.order(), [""; 0]);
}

#[tokio::test]
async fn a_second_run_of_a_running_spec_is_refused_and_ctrl_c_keeps_the_work() {
    let world = World::new().await;
    let pause = Pause::new();
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause)]);
    let args = ["run", "--text", SPEC, "--repo", "checkout", "--json"];
    let child = world.command(&args).process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    pause.reached().await;

    let second = world.cli(&args).await;
    assert_eq!(second.code, 2);
    assert_has(&second.stderr, "being built on this commit already");

    // A terminal signals the whole group.
    kill_process_group(Pid::from_raw(child.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();

    let output = child.wait_with_output().await.unwrap();
    let json: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &json["status"]), (Some(1), &json!("cancelled")));
    assert_has(&world.git(&["show", &format!("{}:greet.sh", json["branch"].as_str().unwrap())]), "${1:+, $1}");
    assert_eq!(world.agents.order(), ["implementer"]);
}
