//! `run` with a person at the terminal, an issue as its spec, or no spec at all.

mod seat;

use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::{Value, json};
use stand_ins::github::{Fault, GitHub, Issue, Role};

use self::seat::{CTRL_C, CTRL_D, Seat};
use crate::world::*;

const BRANCH: &str = "agent/greet-people-by-name";
const CRITERIA: [&str; 2] = ["`greet.sh Ada` prints `Hello, Ada`", "With no name it prints `Hello`"];

fn stdout(world: &World) -> String {
    std::fs::read_to_string(world.path("stdout")).unwrap()
}

fn last_prompt(world: &World, role: &str) -> String {
    world.agents.turns(role).pop().unwrap().prompt
}

fn titled_spec() -> String {
    format!("# {TITLE}\n\n{SPEC}")
}

/// The checkout is a clone of the repository on GitHub, where the usual issue is open.
async fn cloned() -> (World, Issue) {
    let world = World::new().await;
    world.publish();
    world.git(&["fetch", "--quiet", world.github.git_dir(REPO).to_str().unwrap(), "main"]);
    world.git(&["reset", "--quiet", "--hard", "FETCH_HEAD"]);
    world.git(&["remote", "add", "origin", &format!("{}/{REPO}.git", world.github.git_url())]);
    let issue = world.github.user("reporter").opens_issue(REPO, TITLE, SPEC).await;
    (world, issue)
}

fn writes(world: &World) -> Vec<String> {
    let calls = world.github.calls().into_iter().filter(|call| call.method != "GET");
    calls.map(|call| call.route).filter(|route| !route.ends_with("upload-pack")).collect()
}

#[tokio::test]
async fn answers_and_a_go_ahead_carry_the_same_build_on_even_across_ctrl_c() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nrequire_spec_approval: true\n");
    let questions = ["By name,\nor by \x1b[2J\x1b]0;title\x07time of day?", "In which languages?", "How loudly?"];
    let shapes = |criteria: &[&str]| reports(json!({"criteria": criteria}));
    let asks = reports(json!({"questions": questions})).costing(0.25);
    world.agents.script("pm", [asks, shapes(&CRITERIA[..1]), shapes(&CRITERIA)]);
    let run = || Seat::run(&world, &["--text", "Make the greeting personal"]);

    let mut first = run();
    first.answers("day?\n>", CTRL_C).await;
    let mut screens = vec![first.ends_with_code(1).await];
    let mut second = run();
    second.answers("day?\n>", "By name.\n").await;
    second.answers("languages?\n>", "\n").await;
    second.answers("loudly?\n>", CTRL_C).await;
    screens.push(second.ends_with_code(1).await);
    let mut third = run();
    third.answers("[y/N]", "Cover a missing name too.\n").await;
    third.answers("[y/N]", "y\n").await;
    screens.push(third.ends_with_code(0).await);

    assert_snapshot!(screens.join("\n--- the same command again ---\n"));
    assert_eq!(world.agents.order(), ["pm", "pm", "pm", "implementer", "reviewer"]);
    assert_has(&last_prompt(&world, "implementer"), "> By name, or by time of day?\n\nBy name.");
    assert_has(&last_prompt(&world, "pm"), "Cover a missing name too.");
    assert_has(&stdout(&world), "Cost: $0.25.");
}

#[tokio::test]
async fn no_answer_stops_the_build_and_json_is_never_asked() {
    let world = World::new().await;
    let pause = Pause::new();
    world.agents.script("pm", [reports(json!({"questions": ["By name?", "How loudly?"]})).paused(&pause)]);

    let mut seat = Seat::run(&world, &["--text", "Make the greeting personal"]);
    pause.reached().await;
    seat.types("typed while it worked\n").await;
    seat.sees("typed while it worked").await;
    pause.release();
    seat.answers("By name?\n>", CTRL_D).await;
    assert_lacks(&seat.ends_with_code(1).await, "How loudly?");
    assert_has(&stdout(&world), "2. How loudly?");

    let seat = Seat::run(&world, &["--text", "Make the greeting personal", "--json"]);
    assert_eq!(seat.ends_with_code(1).await, "");
    assert_eq!(serde_json::from_str::<Value>(&stdout(&world)).unwrap()["reason"], "needs_spec");
    assert_eq!(world.agents.order(), ["pm", "pm"]);
}

/// The reviewer holds to `problems` twice, and the implementer disputes them all.
async fn disputed(problems: &[&str]) -> World {
    let world = World::new().await;
    let dispute = |number| json!({"finding": format!("F{number}"), "evidence": "I ran it,\r\x1b[1Aand it works."});
    let disputes = delivers("").with("disputes", (1..=problems.len()).map(dispute).collect());
    world.agents.script("implementer", [delivers(GOOD_EDIT), disputes, delivers("echo '# quoted' >> greet.sh")]);
    world.agents.script("reviewer", [objects(problems), objects(problems), approves()]);
    world
}

#[tokio::test]
async fn the_person_overrules_a_disputed_finding_and_no_judge_is_paid_or_named() {
    let world = disputed(&["A name with a space is cut off"]).await;

    let mut first = Seat::run(&world, &["--text", &titled_spec()]);
    first.answers("[u/o/J]", CTRL_C).await;
    first.ends_with_code(1).await;
    let mut seat = Seat::run(&world, &["--text", &titled_spec()]);
    seat.answers("[u/o/J]", "okay\n").await;
    seat.answers("[u/o/J]", "o\n").await;
    seat.answers("(optional):", "The reviewer left the name unquoted.\n").await;

    assert_snapshot!(seat.ends_with_code(0).await);
    assert_eq!(world.agents.order(), ["implementer", "reviewer", "implementer", "reviewer"]);
    assert_has(&stdout(&world), "Overruled by the person who ran the build: The reviewer left the name unquoted.");
    assert_lacks(&stdout(&world), "judge");
}

#[tokio::test]
async fn the_person_upholds_one_finding_and_leaves_another_to_the_judge() {
    let world = disputed(&["A name with a space is cut off", "A name with a dash is dropped"]).await;
    world.agents.script("judge", [reports(json!({"ruling": "overruled", "reason": "Dashes work."}))]);

    let mut seat = Seat::run(&world, &["--text", &titled_spec()]);
    seat.answers("[u/o/J]", "Uphold\n").await;
    seat.answers("(optional):", "Try two spaces.\n").await;
    seat.answers("[u/o/J]", "\n").await;

    assert_has(&seat.ends_with_code(0).await, "Round 2: changes requested for F1; the judge overruled F2");
    assert_has(&only(world.agents.turns("judge")).prompt, "A name with a dash is dropped");
    assert_has(&last_prompt(&world, "implementer"), "Try two spaces.");
    assert_has(&stdout(&world), "Upheld by the person who ran the build: Try two spaces.");
}

#[tokio::test]
async fn a_yes_pushes_the_one_branch_and_opens_a_pull_request_that_closes_the_issue() {
    let (world, issue) = cloned().await;
    let token = world.maintainer().token();
    world.set_env("GH_TOKEN", &token).commit(&[("notes.txt", "Not pushed yet\n")]);
    world.git(&["tag", "--annotate", "--message=Private", "private"]);
    world.git(&["config", "push.followTags", "true"]);
    world.github.set_permission(REPO, "reader", Role::Read);
    world.github.user("reader").comments(&issue, "Shout it.").await;
    world.maintainer().comments(&issue, &format!("Keep the comma. My token is {token}")).await;
    let taken = world.github.commit(REPO, BRANCH, &[("theirs.txt", "Someone else's\n")]);
    world.agents.script("pm", [reports(json!({}))]).script("implementer", [delivers(GOOD_EDIT).after("env")]);
    world.github.intercept("POST", "/repos/{owner}/{repo}/pulls", 1, Fault::after(502));

    let mut seat = Seat::run(&world, &["#1"]);
    seat.answers("[y/N]", "y\n").await;

    assert_snapshot!(seat.ends_with_code(0).await);
    let (pull, pushed) = (world.pull_request(), format!("{BRANCH}-2"));
    assert_eq!((&*pull.title, &*pull.author, &*pull.base, &pull.head), (TITLE, "maintainer", "main", &pushed));
    assert!(pull.body.starts_with("Closes #1\n"), "{}", pull.body);
    assert_eq!(pull.head_sha, world.git(&["rev-parse", BRANCH]));
    assert_eq!(world.github.branches(REPO), [BRANCH, &pushed, "main"]);
    assert_eq!((world.github.git(REPO, &["rev-parse", BRANCH]), world.github.git(REPO, &["tag"])), (taken, "".into()));
    assert_eq!(writes(&world), ["/{owner}/{repo}.git/git-receive-pack", "/repos/{owner}/{repo}/pulls"]);
    let turn = only(world.agents.turns("implementer"));
    assert_has(&turn.prompt, "Keep the comma.");
    assert_lacks(&turn.prompt, "Shout it.");
    assert_lacks(&[turn.prompt, turn.printed, pull.body, stdout(&world)].concat(), &token);
    // The build's base is a commit that came with the branch.
    let doubted = world.cli(&["verify", &pull.url, "--repo", "checkout"]).await;
    assert_has(&doubted.stderr, "is not in the history of the pull request's base");
    assert_lacks(&doubted.stderr, "itself failed");
    let verified = world.cli(&["verify", &pull.url, "--repo", "checkout", "--trust-receipt"]).await;
    assert_eq!(verified.code, 0, "{verified:#?}");
}

#[tokio::test]
async fn without_a_yes_a_token_or_a_base_on_github_nothing_is_pushed() {
    let (world, _) = cloned().await;
    let mut endings = Vec::new();
    let mut run = async |keys: Option<&str>, code| {
        let mut seat = Seat::run(&world, &["--text", &titled_spec()]);
        if let Some(keys) = keys {
            seat.answers("[y/N]", keys).await;
        }
        let screen = seat.ends_with_code(code).await;
        let (_, ending) = screen.split_once("The work is on the branch").unwrap();
        endings.push(ending.split_once('\n').unwrap().1.trim_start().to_owned());
        world.git(&["branch", "--delete", "--force", BRANCH]);
    };

    run(None, 0).await;
    world.set_env("GITHUB_TOKEN", &world.maintainer().token());
    run(Some("\n"), 0).await;
    run(Some(CTRL_C), 0).await;
    world.git(&["switch", "--quiet", "--create", "unpublished"]);
    run(None, 0).await;
    assert_eq!(writes(&world), [""; 0]);
    world.git(&["switch", "--quiet", "main"]);
    world.github.refuse_pushes(REPO, "Branch names must start with a ticket.");
    run(Some("yes\n"), 1).await;

    let commit = regex::Regex::new("[0-9a-f]{40}").unwrap();
    assert_snapshot!(commit.replace_all(&endings.join("---\n"), "COMMIT"));
    assert_eq!(world.github.branches(REPO), ["main"]);
    assert_eq!(world.github.pull_requests(REPO), []);
}

#[tokio::test]
async fn a_public_issue_needs_no_token_and_what_is_no_issue_of_ours_is_refused() {
    let ((world, issue), elsewhere) = (cloned().await, GitHub::start().await);
    let url = |github: &GitHub, path: &str| format!("{}/{REPO}/{path}", github.git_url());
    let run = async |spec: &str| world.cli(&["run", spec, "--repo", "checkout"]).await;
    world.maintainer().comments(&issue, "Keep the comma.").await;
    world.maintainer().comments(&issue, "/agent-build status").await;
    world.github.user("stranger").comments(&issue, "Shout it.").await;
    world.github.commit(REPO, "theirs", &[("theirs.txt", "Someone else's\n")]);
    world.maintainer().opens_pull_request(REPO, "theirs", "main", "Another change", "").await;
    world.agents.script("pm", [reports(json!({"questions": ["Which comma?"]}))]);

    let mut refusals = vec![run("1").await];
    world.github.make_public(REPO);
    let asked = run(&url(&world.github, "issues/1#issuecomment-1")).await;
    assert_eq!((asked.code, &*asked.stderr), (1, &*format!("Issue {REPO}#1: {TITLE} (with 1 maintainer's comment)\n")));
    assert_has(&last_prompt(&world, "pm"), "Keep the comma.");
    assert_lacks(&last_prompt(&world, "pm"), "Shout it.");

    world.set_env("GH_TOKEN", &world.github.user("stranger").token());
    assert_eq!(run("1").await.stderr, asked.stderr);
    for spec in ["2", "9", &url(&world.github, "pull/2"), &url(&world.github, "wiki"), &url(&elsewhere, "issues/1")] {
        refusals.push(run(spec).await);
    }
    world.git(&["remote", "set-url", "origin", &format!("{}/{REPO}.git", elsewhere.git_url())]);
    refusals.push(run("1").await);
    std::fs::write(world.path("1"), "From the file").unwrap();
    assert_eq!(run("1").await.code, 1);
    assert_has(&last_prompt(&world, "pm"), "From the file");
    world.add("sandbox.env", json!("GH_TOKEN"));
    refusals.push(run("1").await);

    assert!(refusals.iter().all(|output| output.code == 2), "{refusals:#?}");
    assert_snapshot!(steady(&refusals.into_iter().map(|output| output.stderr).collect::<String>()));
    assert_eq!((writes(&world).len(), elsewhere.calls().len(), world.agents.order().len()), (0, 0, 3));
}

#[tokio::test]
async fn with_no_spec_the_pm_picks_from_a_checklist_once_however_the_run_is_cut_off() {
    let world = World::new().await;
    let list = format!(
        "\u{feff}# Plans\n\n- [x] Say hello\n- [ ] Rewrite it all\n<!-- - [ ] A secret wish -->\n\n\
         1. [ ] {TITLE}\n\n   Acceptance criteria:\n   - [ ] {}\n   - [ ] {}\n",
        CRITERIA[0], CRITERIA[1]
    );
    world.commit(&[("Backlog.md", &list.replace('\n', "\r\n")), ("ROADMAP.md", "- [ ] Some day\n")]);
    let picks = reports(json!({"pick": 2, "reason": "It is small, and \x1b[31mclear."})).costing(0.25);
    world.agents.script("pm", [picks, reports(json!({"reason": "It names no result."})).costing(0.125)]);
    let pause = Pause::new();
    world.agents.script("implementer", [delivers("").paused(&pause), delivers(GOOD_EDIT).costing(0.5)]);
    let args = ["run", "--repo", "checkout", "--json"];

    let mut killed = world.command(&args).stderr(Stdio::null()).spawn().unwrap();
    pause.reached().await;
    killed.kill().await.unwrap();
    std::fs::write(world.path("checkout/Backlog.md"), format!("- [ ] A new idea\n\n{}", &list[3..])).unwrap();
    let output = world.cli(&args).await;

    assert_snapshot!(steady(&output.stderr));
    let json: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((output.code, &json["branch"], &json["cost_usd"]), (0, &json!(BRANCH), &json!(0.75)));
    assert_eq!(json["pick"]["title"], TITLE);
    let offered = only(world.agents.turns("pm")).prompt;
    assert_has(&offered, "Rewrite it all");
    for unoffered in ["Say hello", "A secret wish", "Some day", "Item 3"] {
        assert_lacks(&offered, unoffered);
    }

    for more in [&[][..], &["--backlog", "checkout/ROADMAP.md"]] {
        let output = world.cli(&[&args[..], more].concat()).await;
        let json: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!((output.code, &json["reason"]), (1, &json!("nothing_ready")));
        assert_has(json["report"].as_str().unwrap(), "It names no result.");
        assert_eq!(json["cost_usd"], 0.125);
    }
    assert_has(&last_prompt(&world, "pm"), "Some day");

    std::fs::write(world.path("checkout/todo.md"), "- [x] All done\n").unwrap();
    let output = world.cli(&args).await;
    assert_eq!((output.code, &*output.stdout), (2, ""));
    assert_has(&output.stderr, "todo.md has no unticked item. Give a SPEC");
    assert_eq!(world.agents.order(), ["pm", "implementer", "implementer", "reviewer", "pm", "pm"]);
}
