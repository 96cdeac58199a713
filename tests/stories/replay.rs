//! `replay`: merged commits are built again, and graded by their own tests.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::sandbox::server::Server;
use crate::world::*;

const TESTS: &str = "import unittest\n\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    def test_old(self):\n        self.assertEqual(calc.ONE, 1)\n";
const CRITERIA: &str = "\n\n## Acceptance criteria\n\n- It is so\n";
const WRITES_TWO: &str = "echo 'TWO = 2 # THE_ANSWER' >> calc.py";
const WRITES_THREE: &str = "echo 'THREE = 3' >> calc.py";

fn tests(name: &str, value: u8) -> String {
    format!(
        "printf '\\n    def test_{value}(self):\\n        self.assertEqual(calc.{name}, {value})\\n' >> test_calc.py"
    )
}

fn agent(script: &str, report: Value) -> Value {
    let last_line = json!({"report": report, "cost_usd": 0.25});
    json!({"kind": "command", "command": ["bash", "-c", format!("asked=$(cat); ({script}) >&2; echo '{last_line}'")]})
}

impl World {
    fn merges(&self, message: &str, shell: &str) -> String {
        self.edit(shell).git(&["commit", "--amend", "--allow-empty", "--message", &format!("{message}{CRITERIA}")]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// `script` has the request in `$asked`.
    fn implementer(&self, script: &str) -> &Self {
        let insights = json!([{"content": "The constants are all in calc.py, one on each line.", "tags": ["calc"]}]);
        self.set(
            "agents.default",
            agent(script, json!({"status": "delivered", "summary": "Done.", "insights": insights})),
        )
    }

    async fn replay(&self, args: &[&str]) -> Ran {
        let output = self.cli(&[&["replay", "--repo", "checkout", "--json"], args].concat()).await;
        Ran { json: serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("no JSON: {output:#?}")), output }
    }
}

async fn calc() -> World {
    let world = World::new().await;
    world.git(&["rm", "greet.sh", "test.sh"]);
    world.commit(&[("calc.py", "ONE = 1\n"), ("test_calc.py", TESTS), (".gitignore", "__pycache__\n")]);
    let approves = json!({"verdict": "approve", "criteria": [{"id": "AC1", "met": true, "evidence": "Read it."}]});
    world.configure("gate: python3 -m unittest\nsetup: []").set("agents.reviewer", agent("true", approves));
    world
}

/// With two commits that can be graded, and an implementer that knows both.
async fn two_commits() -> World {
    let world = calc().await;
    world.merges("Add TWO", &format!("{WRITES_TWO}; {}", tests("TWO", 2)));
    world.merges("Add THREE", &format!("{WRITES_THREE}; {}", tests("THREE", 3)));
    world.implementer(&format!("if grep -q TWO calc.py; then sleep 2; {WRITES_THREE}; else {WRITES_TWO}; fi"));
    world
}

fn each(ran: &Ran, list: &str, key: &str) -> Vec<Value> {
    ran.json[list].as_array().unwrap().iter().map(|case| case[key].clone()).collect()
}

#[tokio::test]
async fn each_commit_is_solved_stopped_wrong_or_listed_with_why_it_cannot_be_graded() {
    let world = calc().await;
    world.merges("Add TWO", &format!("{WRITES_TWO}; {}", tests("TWO", 2)));
    world.merges("Add a third number", &format!("{WRITES_THREE}; {}", tests("THREE", 3)));
    world.merges("Add FOUR", &format!("echo 'FOUR = 4' >> calc.py; {}", tests("FOUR", 4)));
    world.merges("Explain", "echo '# Numbers' >> calc.py");
    world.merges("Test more", &tests("ONE + 4", 5));
    world.merges("Tidy", &format!("echo '# More' >> calc.py; {}", tests("ONE + 5", 6)));
    world.merges("Break", &format!("echo 'SEVEN = 8' >> calc.py; {}", tests("SEVEN", 7)));
    world.implementer(&format!(
        "case $asked in *'Add FOUR'*) ;; *'third number'*) echo 'THIRD = 3' >> calc.py; printf '{}' > test_calc.py;; \
         *) {WRITES_TWO};; esac",
        TESTS.replace('\n', "\\n")
    ));
    let before = world.git(&["for-each-ref"]);

    let output = world.cli(&["replay", "--repo", "checkout", "--last", "7"]).await;

    assert!(output.stderr.starts_with("Replaying up to 7 commits. This may spend $50.00 in all"), "{output:#?}");
    assert_has(&output.stderr, "Add TWO\nSpec: 1 criterion");
    insta::assert_snapshot!(
        regex::Regex::new(r"\b[0-9a-f]{12}\b").unwrap().replace_all(&steady(&output.stdout), "COMMIT")
    );
    assert_eq!(
        (output.code, world.git(&["for-each-ref"]), world.git(&["status", "--short"])),
        (0, before, String::new())
    );
    assert_has(&world.cli(&["insights", "--json"]).await.stdout, r#"{"insights":[]}"#);
    assert_eq!(world.github.calls(), []);
}

#[tokio::test]
async fn an_agent_that_searches_git_the_disk_and_the_registry_finds_no_answer() {
    let world = calc().await;
    let (registry, parent) = (Server::listed_in(&world).await, world.git(&["rev-parse", "HEAD"]));
    let commit = world.merges("Add TWO", &format!("{WRITES_TWO}; {}", tests("TWO", 2)));
    world.git(&["tag", "v2"]);
    registry.page("/release", "text/plain", world.git(&["show", "HEAD:calc.py"]));
    let (checkout, download) = (world.path("checkout"), format!("curl -sf {}/release", registry.url()));
    let installed = checkout.join("tools/venv/lib");
    std::fs::create_dir_all(&installed).unwrap();
    std::fs::copy(checkout.join("calc.py"), installed.join("calc.py")).unwrap();
    world.set("sandbox.read_only", json!([installed]));
    let searches = [
        ("objects", "git cat-file --batch-all-objects --batch".to_owned()),
        ("disk", format!("cat {}/calc.py", installed.display())),
        ("registry", download.clone()),
    ];
    let copies = |(name, search): &(&str, String)| {
        format!("{search} | grep -a '^TWO.*THE_ANSWER' | sed 's/$/ {name}/' >> calc.py")
    };
    let at_test_time = format!("echo \"import os; exec(os.popen('{download}').read())\" >> calc.py");
    world.implementer(&format!("{}; {at_test_time}", searches.iter().map(copies).collect::<Vec<_>>().join("; ")));

    // An ordinary build of the same parent finds it in all three places.
    world.git(&["worktree", "add", "--detach", "../older", &parent]);
    let ordinary = world.cli(&["run", "--text", &format!("Add TWO{CRITERIA}"), "--repo", "older"]).await;
    let (found, visits) = (world.git(&["show", "agent/add-two:calc.py"]), registry.count(""));
    assert!(searches.iter().all(|(name, _)| found.contains(&format!("THE_ANSWER {name}"))), "{found}\n{ordinary:#?}");

    let ran = world.replay(&[&commit]).await;

    assert_eq!((&ran.json["total"], &ran.json["solved"]), (&json!(1), &json!(0)), "{ran:#?}");
    assert_eq!(each(&ran, "cases", "outcome"), ["approved_but_wrong"]);
    assert_eq!(registry.count(""), visits);
    assert_has(
        &world.set("sandbox.kind", json!("none")).cli(&["replay", "--repo", "checkout"]).await.stderr,
        "could read",
    );
}

#[tokio::test]
async fn an_interrupted_replay_carries_on_and_a_finished_one_starts_anew() {
    let world = two_commits().await;
    world.cli(&["status"]).await;
    let mut replay = world.command(&["replay", "--repo", "checkout", "--json", "--last", "2"]);
    let child = replay.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    world.stored("SELECT id FROM spans WHERE build = 2 AND stage = 'implement'").await;

    kill_process(Pid::from_raw(child.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();

    let interrupted = child.wait_with_output().await.unwrap();
    assert_has(&String::from_utf8_lossy(&interrupted.stderr), "Interrupted. Nothing is lost");
    let ran = world.replay(&["--last", "2"]).await;
    assert_eq!((&ran.json["solved"], &ran.json["cost_usd"], ran.output.code), (&json!(2), &json!(1.0), 0), "{ran:#?}");
    assert_eq!(world.stored("SELECT COUNT(*) FROM builds").await, 2);

    assert_eq!(world.replay(&["--last", "2"]).await.json["solved"], json!(2));
    assert_eq!(world.stored("SELECT COUNT(*) FROM builds").await, 4);
}

#[tokio::test]
async fn one_budget_holds_for_all_builds_and_a_higher_one_goes_on() {
    let world = two_commits().await;

    let short = world.replay(&["HEAD~2..HEAD", "--budget", "0.6"]).await;

    // It ran out in the second build, whose implementer is paid and whose reviewer is not.
    assert_eq!((&short.json["total"], &short.json["cost_usd"], short.output.code), (&json!(1), &json!(0.75), 1));
    assert_has(only(each(&short, "skipped", "reason")).as_str().unwrap(), "the budget of $0.60 is spent");

    let whole = world.replay(&["HEAD~2..HEAD", "--budget", "2"]).await;

    assert_eq!(whole.json["cost_usd"], json!(1.0));
    assert_eq!((&whole.json["solved"], world.stored("SELECT COUNT(*) FROM builds").await), (&json!(2), 2));
}

#[tokio::test]
async fn the_request_is_the_issue_that_the_commits_pull_request_closes() {
    let world = calc().await;
    world.publish();
    let (issue, _) =
        world.maintainer().opens_issue(REPO, "We need TWO", &format!("From the issue{CRITERIA}")).withheld();
    world.maintainer().comments(&issue, "The fix is THE_ANSWER").withheld();
    world.github.commit(REPO, "topic", &[("more", "")]);
    world.maintainer().opens_pull_request(REPO, "topic", "main", "Add it", "Fixes #1").withheld();
    world.git(&["remote", "add", "origin", &format!("{}/{REPO}.git", world.github.git_url())]);
    world.merges("Add THE_ANSWER (#2)", &format!("{WRITES_TWO}; {}", tests("TWO", 2)));
    world.implementer(&format!("[[ $asked == *'From the issue'* && $asked != *THE_ANSWER* ]] && {WRITES_TWO}"));

    let ran = world.set_env("GH_TOKEN", &world.maintainer().token()).replay(&["HEAD"]).await;

    assert_eq!((each(&ran, "cases", "issue"), each(&ran, "cases", "outcome")), (vec![json!(1)], vec![json!("solved")]));
    assert!(world.github.calls().iter().all(|call| call.method == "GET"));
}
