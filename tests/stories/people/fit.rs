//! Fitting the repository: its template, its commit convention, its base, its settings and its signatures.

use insta::assert_snapshot;
use serde_json::json;
use stand_ins::github::{Branches, Fault, PullRequest, Role};

use crate::world::*;

const CONFIG: &str = ".github/agent-build.yml";
const PULLS: &str = "/repos/{}/{}/pulls";
const RULES: &str = "/repos/{}/{}/rules/branches/{}";
const COMMITS: &str = "/repos/{}/{}/git/commits";
const REVIEWERS: &str = "/repos/{}/{}/pulls/{}/requested_reviewers";
const END: &str = "<!-- agent-build:end -->";

const TEMPLATE: &str = "<!-- Thank you for contributing! -->\n## Description\n\n<!-- What and why? -->\n\nFixes # (issue)\n\n\
                        ## Type of change\n\n- [ ] Bug fix\n- [ ] New feature\n\n\
                        ## How has this been tested?\n\n- [ ] I tried it in a browser\n";

async fn with_settings(yaml: &str) -> World {
    let world = World::new().await;
    world.configure(&format!("gate: sh test.sh\n{yaml}")).publish();
    world
}

fn log(world: &World, format: &str, pull: &PullRequest) -> String {
    let (format, range) = (format!("--format={format}"), format!("{}..{}", pull.base, pull.head));
    world.github.git(REPO, &["log", "--reverse", "--first-parent", &format, &range])
}

/// Gives the command on the pull request, and waits for its answer.
async fn ask(world: &World, command: &str) -> PullRequest {
    let conversation = world.pull_request().issue;
    let answers = world.comments(&conversation, "answer").len();
    world.maintainer().comments(&conversation, command).await;
    eventually("the answer", || (world.comments(&conversation, "answer").len() > answers).then_some(())).await;
    world.pull_request()
}

/// Each commit of ours is signed, the head has the tree that the body vouches for, and no ref is left over.
#[track_caller]
fn assert_signed(world: &World, pull: &PullRequest, commits: usize) {
    let signed: Vec<bool> = log(world, "%H", pull).lines().map(|id| world.github.is_signed(REPO, id)).collect();
    assert_eq!(signed, vec![true; commits]);
    let tree = world.github.git(REPO, &["rev-parse", "--short=12", &format!("{}^{{tree}}", pull.head)]);
    assert_has(&pull.body, &format!("this branch's tree, `{tree}`"));
    assert_eq!(world.github.git(REPO, &["for-each-ref", "refs/agent-build"]), "");
}

#[tokio::test]
async fn the_template_is_filled_once_and_commits_follow_the_history() {
    let world = World::new().await;
    world.commit(&[(".github/Pull_Request_Template.md", TEMPLATE)]).publish();
    for number in 1..=9 {
        let message = format!("docs: add note {number}\n\nSigned-off-by: maintainer <maintainer@example.com>");
        world.maintainer().pushes(REPO, "main", &[("NOTES", &message)], &message).await;
    }
    let commits = json!([
        {"message": "fix(greet): take a name", "paths": ["greet.sh"]},
        {"message": "Say how to give a name", "paths": ["README.md"]},
    ]);
    let first = delivers(GOOD_EDIT).after("echo 'Give a name.' >> README.md").with("commits", commits);
    let second = delivers("echo '# Polite.' >> greet.sh").with("summary", json!("It has a comment."));
    world.agents.script("implementer", [first, second]);

    world.build_issue().await;

    let opened = world.pull_request();
    assert_eq!(opened.title, "fix: greet people by name");
    let (ours, template) = opened.body.split_once(END).unwrap();
    assert_snapshot!(steady(template));
    assert_lacks(ours, "The greeting takes a name.");

    let pull = ask(&world, "/agent-build fix Add a comment.").await;

    assert_eq!(pull.body.split_once(END).unwrap().1, template);
    assert_has(pull.body.split_once(END).unwrap().0, "It has a comment.");
    assert_eq!(
        log(&world, "%s", &pull),
        "fix(greet): take a name\nfix: say how to give a name\nfix: address the request"
    );
    assert_eq!(
        log(&world, "%(trailers:key=Signed-off-by,valueonly,separator=)", &pull),
        log(&world, "%an <%ae>", &pull)
    );
    let turns = world.agents.turns("implementer");
    let [first, second] = [0, 1].map(|nth| turns[nth].prompt.split_once("# The request").unwrap().0);
    assert_eq!(first, second);
    assert_has(&turns[0].prompt, "## The subjects of recent commits\n\n```\ndocs: add note 9\ndocs: add note 8\n");
    assert_snapshot!(&first[first.find("## The gate").unwrap()..]);
}

#[tokio::test]
async fn a_commitlint_configuration_is_convention_enough() {
    let world = World::new().await;
    world.commit(&[("package.json", r#"{"commitlint": {"extends": ["@commitlint/config-conventional"]}}"#)]);
    world.configure("gate: sh test.sh\nsetup: []\n");

    let ran = world.run().await;

    assert_eq!(world.git(&["log", "-1", "--format=%B", ran.assert_approved(1).branch()]), "feat: greet people by name");
}

#[tokio::test]
async fn a_draft_gets_the_labels_and_reviewers_that_exist_and_is_never_marked_ready() {
    let reviewers = "['@maintainer', stranger, acme/web, other/web]";
    let labels = format!("[bot, {}, needs review]", "x".repeat(51));
    let world =
        with_settings(&format!("pull_request: {{draft: true, labels: {labels}, reviewers: {reviewers}}}")).await;
    world.github.add_team(REPO, "web");
    // Each of these lands and seems to fail, so the step is taken again from its start.
    world.github.intercept("POST", PULLS, 1, Fault::after(502));
    world.github.intercept("POST", REVIEWERS, 1, Fault::after(502));

    world.build_issue().await;

    let pull = world.pull_request();
    assert_eq!(world.github.labels(&pull.issue), ["bot", "needs review"]);
    assert_eq!(
        (pull.draft, &pull.reviewers[..], &pull.team_reviewers[..]),
        (true, &["maintainer".into()][..], &["web".into()][..])
    );
    assert_snapshot!(steady(&only(world.github.bot_comments(&pull.issue)).body));

    world.agents.script("implementer", [delivers("echo '# Linted.' >> greet.sh")]);
    world.github.ci(REPO, &pull.head, "lint").by("linter").fails("greet.sh: no comment", &[]).await;
    let is_fixed = |now: &PullRequest| now.head_sha != pull.head_sha && now.body.contains("Checks are red");
    eventually("the fix", || Some(world.pull_request()).filter(is_fixed)).await;
    world.github.ci(REPO, &pull.head, "lint").by("linter").passes().await;
    let green = || Some(world.pull_request()).filter(|now| !now.body.contains("Checks are red"));

    assert!(eventually("the warning to go", green).await.draft);
}

#[tokio::test]
async fn where_there_are_no_drafts_it_opens_ready_and_says_so() {
    let world = with_settings("pull_request: {draft: true, reviewers: reviewer}").await;
    world.github.disable_drafts(REPO);
    world.github.set_permission(REPO, "reviewer", Role::Read);

    world.build_issue().await;

    let pull = world.pull_request();
    assert_eq!((pull.draft, pull.reviewers), (false, vec!["reviewer".into()]));
    assert_snapshot!(pull.body.split_once("<!--").unwrap().0);
    assert_eq!(world.github.bot_comments(&pull.issue), []);
}

#[tokio::test]
async fn another_base_must_exist_and_inherits_the_settings_that_name_it() {
    let world = World::new().await;
    world.publish();
    world.github.commit(REPO, "main", &[(CONFIG, "gate: sh ./test.sh\nbase: next\npull_request: {labels: bot}\n")]);

    let issue = world.build_issue().await;

    assert_snapshot!(steady(&world.escalation(&issue)));
    assert_eq!((world.agents.order(), world.github.branches(REPO)), (vec![], vec!["main".into()]));

    world.git(&["rm", "--quiet", "-r", ".github"]);
    world.commit(&[("NEXT", "Only here.\n")]);
    world.github.git(REPO, &["fetch", "--quiet", &world.path("checkout").to_string_lossy(), "main:next"]);
    world.maintainer().comments(&issue, "/agent-build retry").await;
    eventually("the pull request", || world.history(&issue).contains("Pull request opened").then_some(())).await;

    let pull = world.pull_request();
    assert_eq!((&*pull.base, log(&world, "%s", &pull)), ("next", TITLE.into()));
    assert_snapshot!(pull.body.split_once("<!--").unwrap().0);
    assert_has(&pull.body, "| `sh ./test.sh` |");
    assert_eq!(world.github.labels(&pull.issue), ["bot"]);
}

#[tokio::test]
async fn a_rule_on_the_base_gets_signed_commits_and_signed_merges() {
    let world = with_settings("").await;
    world.github.require_signatures(REPO, Branches::Default);
    world.github.intercept("POST", COMMITS, 1, Fault::after(502));
    let commits = json!([{"message": "Say how to give a name\n\nNobody knew.", "paths": ["README.md"]}]);
    world.agents.script("implementer", [delivers(GOOD_EDIT).after("echo Name. >> README.md").with("commits", commits)]);

    world.build_issue().await;

    let opened = world.pull_request();
    assert_signed(&world, &opened, 2);
    assert_has(&log(&world, "%B", &opened), "Say how to give a name\n\nNobody knew.\n\nRefs #1\n");

    let moved = world.github.commit(REPO, "main", &[("NEWS", "The base moved.\n")]);
    let pull = ask(&world, "/agent-build update").await;

    assert_signed(&world, &pull, 3);
    assert_eq!(log(&world, "%P", &pull).lines().last().unwrap(), format!("{} {moved}", opened.head_sha));
    assert_lacks(&pull.body, "stale");
}

#[tokio::test]
async fn a_rule_that_cannot_be_read_shows_in_a_refused_push_or_is_named_in_the_settings() {
    let world = with_settings("").await;
    world.github.require_signatures(REPO, Branches::All);
    world.github.intercept("GET", RULES, 1, Fault::before(403).message("Upgrade to enable this feature."));

    world.build_issue().await;

    assert_signed(&world, &world.pull_request(), 1);
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);

    world.github.require_signatures(REPO, Branches::Default);
    world.github.commit(REPO, "main", &[(CONFIG, "gate: sh test.sh\npull_request: {signed: true}\n")]);
    world.build_issue().await;

    assert_signed(&world, &world.github.pull_requests(REPO)[1], 1);
    assert_eq!(world.github.statuses("GET", RULES), [403]);
}

#[tokio::test]
async fn where_github_does_not_sign_the_build_stops_and_pushes_nothing() {
    let world = with_settings("").await;
    world.github.require_signatures(REPO, Branches::Default);
    world.github.disable_signing();

    let issue = world.build_issue().await;

    assert_snapshot!(steady(&world.escalation(&issue)));
    assert_eq!(world.github.git(REPO, &["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
    assert_eq!(world.github.pull_requests(REPO), []);
}
