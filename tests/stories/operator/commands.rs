//! `logs`, `cancel`, `retry` and `completions`, and the service's own log.

use std::process::Stdio;

use serde_json::{Value, json};
use stand_ins::model::{Cli, Hold, Move};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;

#[tokio::test]
async fn logs_follows_an_agent_while_it_works_and_ends_with_the_build() {
    let (world, hold) = (World::new().await, Hold::new());
    let report = Move::Report(json!({"status": "delivered", "summary": "Done."}));
    let first = vec![Move::shell("echo 'echo Bye' > greet.sh"), Move::Hang(hold.clone()), report.clone()];
    world.cast("implementer", Cli::Claude).model.script("implementer", [first, vec![Move::shell(GOOD_EDIT), report]]);
    world.label(&world.open_issue(TITLE, SPEC).await).await;
    hold.reached().await;

    let mut follower =
        world.command(&["logs", "acme/shop#1", "--follow", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let (mut lines, mut events) = (BufReader::new(follower.stdout.take().unwrap()).lines(), Vec::<Value>::new());
    while let Some(line) = lines.next_line().await.unwrap() {
        // The model answers only once the follower has shown what the agent did before.
        if line.contains("echo Bye") {
            hold.release();
        }
        events.push(serde_json::from_str(&line).unwrap());
    }

    assert!(follower.wait().await.unwrap().success());
    let ends = events
        .iter()
        .filter(|event| event["event"] == "ended")
        .map(|event| format!("{} {}", event["stage"], event["outcome"]));
    let text =
        regex::Regex::new(r"\S+Z").unwrap().replace_all(&world.cli(&["logs", "1"]).await.stdout, "AT").into_owned();
    insta::assert_snapshot!(format!("{}\n\n{}", ends.collect::<Vec<_>>().join("\n"), steady(&text)));
}

#[tokio::test]
async fn cancel_keeps_the_work_and_retry_goes_on_from_it_with_guidance() {
    let world = World::new().await;
    let ((issue, _first), second) = (held_build(&world).await, Pause::new());
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&second)]);

    let early = world.cli(&["retry", "1"]).await;
    let cancelled = json_of(&world, &["cancel", "acme/shop#1"]).await;
    let kept = ended(&world, "1").await;
    let (again, dear) = (world.cli(&["cancel", "1"]).await, world.cli(&["retry", "1", "--budget", "$500"]).await);
    world.maintainer().comments(&issue, "No comma without a name.").await;
    world.github.user("reporter").comments(&issue, "Shout it.").await;
    let retried = json_of(&world, &["retry", "1", "Keep it short."]).await;
    second.release();
    let last = ended(&world, "1").await;

    assert_eq!((early.code, early.stderr.as_str()), (1, "Build 1 cannot be retried: it has not stopped.\n"));
    assert_eq!((again.code, again.stderr.as_str()), (1, "Build 1 cannot be cancelled: it is not running.\n"));
    assert_eq!((dear.code, dear.stderr.contains("budget.max_build_usd")), (2, true));
    let statuses = [&cancelled["builds"][0], &kept, &retried["builds"][0], &last].map(|build| build["status"].clone());
    assert_eq!(statuses, ["cancelled", "cancelled", "running", "approved"]);
    assert_eq!(kept["branch"], world.pull_request().head);
    let prompt = &world.agents.turns("implementer")[1].prompt;
    assert_eq!(
        ["Keep it short.", "No comma without", "Shout it."].map(|said| prompt.contains(said)),
        [true, true, false]
    );
    assert_has(&world.history(&issue), "Pull request opened");
}

#[tokio::test]
async fn a_closed_issue_is_not_retried_and_a_run_in_another_terminal_can_be_cancelled() {
    let (world, pause) = (World::new().await, Pause::new());
    world.agents.script("implementer", [gives_up("No way."), delivers(GOOD_EDIT).paused(&pause)]);
    let issue = world.build_issue().await;
    ended(&world, "1").await;
    drop(world.maintainer().closes(&issue).withheld());

    assert_has(&world.cli(&["retry", "1"]).await.stderr, "its issue or its pull request is closed");
    let (ran, cancelled) = tokio::join!(world.run(), async {
        pause.reached().await;
        world.cli(&["cancel", "2"]).await
    });

    ran.assert_stopped("cancelled");
    assert_eq!(cancelled.code, 0);
    assert_has(&world.cli(&["retry", "2"]).await.stderr, "started by `agent-build run`");
}

#[tokio::test]
async fn cancelling_a_run_that_was_killed_ends_it_and_not_the_next_one() {
    let (world, pause) = (World::new().await, Pause::new());
    world.agents.script("implementer", [delivers(GOOD_EDIT).paused(&pause), delivers(GOOD_EDIT)]);
    let args = ["run", "--text", SPEC, "--repo", "checkout"];
    let mut killed = world.command(&args).stderr(Stdio::null()).spawn().unwrap();
    pause.reached().await;
    killed.kill().await.unwrap();

    assert_eq!(json_of(&world, &["cancel", "1"]).await["builds"][0]["phase"], "ended");
    assert_eq!(json_of(&world, &args).await["status"], "approved");
}

#[tokio::test]
async fn json_logs_carry_the_delivery_the_repository_the_issue_and_the_build() {
    let world = World::new().await;
    world.set("log_format", json!("json"));
    let issue = world.open_issue(TITLE, SPEC).await;
    let delivery = world.maintainer().labels(&issue, "agent-build").withheld();
    delivery.send().await;

    eventually("the end", || world.log().contains(r#""message":"ended""#).then_some(())).await;

    let lines: Vec<Value> = world.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let end = lines.iter().find(|line| line["message"] == "ended").unwrap();
    assert_eq!(
        end["span"],
        json!({"name": "build", "delivery": delivery.guid(), "repository": REPO, "issue": 1, "build": 1})
    );
}

#[tokio::test]
async fn bash_completes_commands_and_flags() {
    let world = World::new().await;
    let script = world.cli(&["completions", "bash"]).await.stdout;
    let complete = |words: &str| {
        let ask = format!(
            "{script}\nCOMP_WORDS=(agent-build {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             $(complete -p agent-build | grep -o '_[a-z_-]*') agent-build ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        String::from_utf8(std::process::Command::new("bash").args(["-c", &ask]).output().unwrap().stdout).unwrap()
    };

    assert_eq!([complete("doc"), complete("logs --fo")], ["doctor\n", "--follow\n"]);
    for shell in ["zsh", "fish"] {
        assert_has(&world.cli(&["completions", shell]).await.stdout, "repo-config");
    }
}
