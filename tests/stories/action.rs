//! The GitHub Action. Its steps run as `action.yml` has them, with the permissions of the workflows in the docs.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use stand_ins::github::Issue;
use tokio::process::Command;

use crate::sandbox::server::Server;
use crate::world::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap_or_default()
}

/// The one that proves, and the one that builds.
fn workflows() -> [String; 2] {
    let page = read("docs/action.md");
    let blocks = page.split("```yml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned());
    blocks.collect::<Vec<_>>().try_into().unwrap()
}

struct Job {
    code: i32,
    log: String,
    summary: String,
    outputs: String,
}

/// Has the release `v1`, whose binary starts the one under test.
async fn releases(world: &World) -> Server {
    let (server, binary) = (Server::start().await, world.path("agent-build"));
    fs::write(&binary, format!("#!/bin/sh\nexec {} \"$@\"\n", env!("CARGO_BIN_EXE_agent-build"))).unwrap();
    fs::set_permissions(&binary, fs::Permissions::from_mode(0o755)).unwrap();
    let packaged = Command::new(format!("{ROOT}/deploy/package")).arg(binary).arg(world.path("dist")).status().await;
    assert!(packaged.unwrap().success());
    for file in world.path("dist").read_dir().unwrap().flatten() {
        let path = format!("/acme/agent-build/releases/download/v1/{}", file.file_name().display());
        server.page(&path, "application/octet-stream", fs::read(file.path()).unwrap());
    }
    server
}

async fn job(world: &World, event: &str, number: u64) -> Job {
    job_at(world, (&releases(world).await, "v1"), event, number).await
}

/// Runs the steps that have no condition. The others only compile, and keep what was compiled.
async fn job_at(world: &World, (releases, version): (&Server, &str), event: &str, number: u64) -> Job {
    let workflow: Value = serde_saphyr::from_str(&workflows()[usize::from(event == "issues")]).unwrap();
    let settings =
        json!({"agents": {"default": world.agents.settings()}, "sandbox": {"allow_hosts": [world.agents.address()]}});
    // A job's commit need not be the newest, so it is that of the tag `event`, where there is one.
    let head = world.github.pull_requests(REPO).pop().map(|pull| pull.head_sha);
    let head = Some(world.github.git(REPO, &["tag", "--list", "--format=%(objectname)", "event"]))
        .filter(|id| !id.is_empty())
        .or(head);
    let values = HashMap::from([
        ("github.action_repository", "acme/agent-build".to_owned()),
        ("github.action_ref", version.into()),
        ("github.event.pull_request.number || github.event.issue.number", number.to_string()),
        ("github.event.pull_request.head.sha", head.unwrap_or_default()),
        ("inputs.github-token", world.github.workflow_token(REPO, &workflow["permissions"])),
        ("inputs.anthropic-api-key", String::new()),
        ("inputs.settings", if event == "issues" { settings.to_string() } else { String::new() }),
    ]);
    let temp = tempfile::tempdir_in(world.path("")).unwrap();
    let (summary, outputs) = (temp.path().join("summary"), temp.path().join("outputs"));
    let (action, mut log, mut code): (Value, _, _) =
        (serde_saphyr::from_str(&read("action.yml")).unwrap(), String::new(), 0);
    for step in action["runs"]["steps"].as_array().unwrap().iter().filter(|step| step["if"].is_null()) {
        let script = step["run"].as_str().unwrap();
        assert_lacks(script, "${{");
        let mut bash = Command::new("bash");
        bash.args(["-e", "-c", script]).env_clear().current_dir(&temp).kill_on_drop(true);
        bash.envs(["PATH", "HOME"].map(|name| (name, std::env::var(name).unwrap())));
        for (name, expression) in step["env"].as_object().unwrap() {
            bash.env(name, &values[expression.as_str().unwrap().trim_matches(['$', '{', '}', ' '])]);
        }
        let site = if step["id"] == "prepare" { releases.url() } else { world.github.git_url().to_owned() };
        bash.env("GITHUB_SERVER_URL", site).env("GITHUB_API_URL", world.github.api_url());
        bash.envs([("GITHUB_ACTION_PATH", ROOT), ("GITHUB_REPOSITORY", REPO), ("GITHUB_EVENT_NAME", event)]);
        bash.envs([("RUNNER_TEMP", temp.path()), ("GITHUB_STEP_SUMMARY", &summary), ("GITHUB_OUTPUT", &outputs)]);
        let output = bash.env("ACTIONS_RUNTIME_TOKEN", "the-runners-own").output().await.unwrap();
        log += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        code = output.status.code().unwrap();
        if code != 0 || outputs.exists() {
            break;
        }
    }
    Job { code, log, summary: read(summary), outputs: read(outputs) }
}

fn labelled(world: &World, by: &str, body: &str) -> Issue {
    world.publish();
    let (issue, _) = world.github.user("reporter").opens_issue(REPO, "Greet $(touch owned) by name", body).withheld();
    world.github.user(by).labels(&issue, "agent-build").withheld();
    issue
}

#[tokio::test]
async fn a_forks_pull_request_is_proved_into_the_summary_and_annotations_with_a_token_that_only_reads() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nmutation: auto").publish();
    let (fork, stranger) = (world.github.fork(REPO, "stranger"), world.github.user("stranger"));
    stranger.pushes(&fork, "topic", &[("greet.sh", "#!/bin/sh\necho Hello # 100%\n")], "Tidy").withheld();
    let (pull, _) = stranger.opens_pull_request_from_fork(REPO, &fork, "topic", "`touch owned`").withheld();

    let green = job(&world, "pull_request", pull.number).await;

    assert_eq!(green.code, 0, "{}", green.log);
    assert!(green.summary.starts_with("**The gate is green**"), "{}", green.summary);
    let annotation = green.log.lines().last().unwrap();
    assert!(
        annotation.starts_with("::warning file=greet.sh,line=2,title=The tests leave this line unproven::"),
        "{annotation}"
    );

    let shouts = [("test.sh", "echo '::error::forged'; env | cut -d= -f1; exit 1")];
    stranger.pushes(&fork, "topic", &shouts, "Shout").withheld();
    let red = job(&world, "pull_request", pull.number).await;

    assert_eq!(red.code, 1, "{}", red.log);
    let password = red.log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert!(red.log.contains("::error::forged") && red.log.ends_with(&format!("\n::{password}::\n")), "{}", red.log);
    assert_has(&red.summary, "\nHOME\n");
    assert!(!["GH_TOKEN", "ACTIONS_", "GITHUB_"].iter().any(|name| red.summary.contains(name)), "{}", red.summary);

    world.github.git(REPO, &["tag", "event", &pull.head_sha]);
    assert_eq!(job(&world, "pull_request", pull.number).await.code, 0);
}

#[tokio::test]
async fn a_labelled_issue_gets_its_history_and_its_pull_request() {
    let world = World::new().await;
    let issue = labelled(&world, "maintainer", SPEC);
    world.agents.script("implementer", [delivers(&format!("{GOOD_EDIT}; env"))]);

    let built = job(&world, "issues", issue.number).await;

    assert_eq!(built.code, 0, "{}", built.log);
    let pull = world.pull_request();
    assert!(pull.body.starts_with("Closes #1") && pull.title.contains("$(touch owned)"), "{}", pull.body);
    assert_has(&world.history(&issue), &pull.url);
    assert_has(&built.summary, "a fresh reviewer approved it");
    assert_eq!(
        (world.github.labels(&issue), only(world.github.bot_check_runs(REPO)).head_sha),
        (vec![], pull.head_sha)
    );
    let seen = only(world.agents.turns("implementer")).printed;
    assert!(seen.contains("HOME=") && !seen.contains("ghs_") && !seen.contains("the-runners-own"), "{seen}");

    assert_has(&job(&world, "issues", issue.number).await.log, "it does not have the label `agent-build`");
}

#[tokio::test]
async fn a_strangers_label_a_stop_and_a_wait_are_told_on_the_issue_with_no_word_of_commands() {
    let world = World::new().await;
    let (strangers, hard) = (labelled(&world, "stranger", SPEC), labelled(&world, "maintainer", SPEC));
    let blocked = labelled(&world, "maintainer", &format!("Blocked by #1\n\n{SPEC}"));
    world.agents.script("implementer", [delivers(GOOD_EDIT).with("status", json!("blocked"))]);

    for issue in [&strangers, &hard, &blocked] {
        let ended = job(&world, "issues", issue.number).await;

        assert_eq!((ended.code, world.github.labels(issue)), (1, vec![]), "{}", ended.log);
        world.github.bot_comments(issue).iter().for_each(|comment| assert_lacks(&comment.body, "`/agent-build"));
    }

    assert_has(&only(world.comments(&strangers, "refusal")), "without write access");
    assert_has(&world.escalation(&hard), "Adding the `agent-build` label again starts a new build");
    assert_has(&world.escalation(&blocked), "is blocked by");
    assert_eq!((world.agents.order(), world.github.pull_requests(REPO).len()), (vec!["implementer".to_owned()], 0));
}

#[tokio::test]
async fn with_a_persons_token_our_own_comments_reach_no_later_agent() {
    let world = World::new().await;
    let issue = labelled(&world, "maintainer", SPEC);
    let url = format!("{}/{REPO}/issues/1", world.github.git_url());
    world.agents.script("implementer", [delivers("").with("status", json!("blocked")), delivers(GOOD_EDIT)]);
    world.agents.script("pm", [reports(json!({"criteria": ["`greet.sh Ada` prints `Hello, Ada`"]}))]);
    assert_has(&world.cli(&["run", &url, "--publish"]).await.stderr, "needs a token in GH_TOKEN");
    world.set_env("GH_TOKEN", &world.maintainer().token());
    assert_eq!(world.cli(&["run", &url, "--publish"]).await.code, 1);
    world.maintainer().comments(&issue, "Use the first argument.").withheld();
    world.maintainer().labels(&issue, "agent-build").withheld();

    let again = world.cli(&["run", &url, "--publish", "--json"]).await;

    assert_eq!((again.code, world.pull_request().author.as_str()), (0, "maintainer"), "{again:#?}");
    let prompt = world.agents.turns("implementer").pop().unwrap().prompt;
    assert_has(&prompt, "Use the first argument.");
    assert_lacks(&prompt, "What to do next");
}

#[tokio::test]
async fn a_ref_with_no_release_is_to_be_compiled_and_a_damaged_release_or_another_event_is_refused() {
    let world = World::new().await;
    world.publish();
    let releases = releases(&world).await;

    let unreleased = job_at(&world, (&releases, "main"), "pull_request", 1).await;

    assert!(unreleased.outputs.starts_with("key=agent-build-"), "{}", unreleased.log);
    assert_has(&job_at(&world, (&releases, "v1"), "pull_request_target", 1).await.log, "runs on `pull_request`");

    let archive = format!(
        "/acme/agent-build/releases/download/v1/agent-build-{}-unknown-linux-gnu.tar.gz",
        std::env::consts::ARCH
    );
    releases.page(&archive, "text/plain", "something else");
    let damaged = job_at(&world, (&releases, "v1"), "pull_request", 1).await;

    assert_eq!(damaged.code, 2);
    assert_has(&damaged.log, "does not match its checksum");
}

#[tokio::test]
async fn our_workflows_and_those_in_the_docs_pass_actionlint() {
    let world = World::new().await;
    for name in ["ci.yml", "release.yml"].map(|name| format!(".github/workflows/{name}")) {
        world.commit(&[(&name, &read(&name))]);
    }
    for (name, text) in ["prove", "build"].into_iter().zip(workflows()) {
        world.commit(&[(&format!(".github/workflows/{name}.yml"), &text.replace("OWNER/agent-build@TAG", "./"))]);
    }
    world
        .commit(&[("action.yml", &read("action.yml"))])
        .configure("{tools: {actionlint: '1'}, setup: [], gate: actionlint}");

    let linted = world.cli(&["shell", "--repo", "checkout", "actionlint", "-verbose"]).await;

    assert_eq!(linted.code, 0, "{linted:#?}");
    assert_has(&linted.stderr, "Found 0 errors in 4 files");
}
