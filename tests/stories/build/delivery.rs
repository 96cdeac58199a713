//! From the label to the pull request.

use insta::assert_snapshot;
use serde_json::json;
use stand_ins::model::{Cli, Move};

use crate::world::*;

#[tokio::test]
async fn a_label_becomes_a_pull_request_after_two_rounds() {
    let world = World::new().await;
    world.agents.script("reviewer", [objects(&["A name with a space is cut off"]), approves().costing(0.25)]);

    let issue = world.build_issue().await;

    let pull_request = world.pull_request();
    assert_eq!(
        (&*pull_request.title, &*pull_request.head, &*pull_request.base),
        (TITLE, "agent/1-greet-people-by-name", "main")
    );
    assert_snapshot!(steady(&pull_request.body));
    assert_snapshot!(steady(&world.history(&issue)));
    assert_eq!(world.github.bot_comments(&issue).len(), 1);
    assert_eq!(world.agents.order(), ["implementer", "reviewer", "implementer", "reviewer"]);
    let tree = world.github.git(REPO, &["rev-parse", "--short=12", &format!("{}^{{tree}}", pull_request.head)]);
    assert_has(&pull_request.body, &format!("this branch's tree, `{}`", tree.trim()));
}

#[tokio::test]
async fn claude_code_edits_the_repository_and_resumes_its_session_in_round_two() {
    let world = World::new().await;
    world.cast("default", Cli::Claude);
    let delivered = || Move::Report(json!({"status": "delivered", "summary": "Done."}));
    let met =
        json!([{"id": "AC1", "met": true, "evidence": "Ran it."}, {"id": "AC2", "met": true, "evidence": "Ran it."}]);
    let finding = json!({"severity": "blocking", "path": "README.md", "problem": "The option is not documented"});
    world.model.script(
        "implementer",
        [vec![Move::shell(GOOD_EDIT), delivered()], vec![Move::write("README.md", "Give a name.\n"), delivered()]],
    );
    world.model.script(
        "reviewer",
        [
            vec![
                Move::shell("sh greet.sh Ada"),
                Move::Report(json!({"verdict": "request_changes", "criteria": met, "findings": [finding]})),
            ],
            vec![Move::Report(json!({"verdict": "approve", "criteria": met}))],
        ],
    );

    world.build_issue().await;

    let head = world.pull_request().head;
    assert_eq!(world.github.file(REPO, &head, "README.md").unwrap(), "Give a name.\n");
    let resumed = |role| world.model.turns(role).iter().map(|turn| turn.resumed).collect::<Vec<_>>();
    assert_eq!((resumed("implementer"), resumed("reviewer")), (vec![false, true], vec![false, false]));
    assert!(
        world.model.calls().iter().any(|call| call.tool_results.iter().any(|result| result.contains("Hello, Ada")))
    );
}

#[tokio::test]
async fn run_leaves_a_branch_and_touches_nothing_else() {
    let world = World::new().await;
    std::fs::write(world.path("checkout/greet.sh"), "unfinished").unwrap();
    let before = (world.git(&["status", "--porcelain", "--branch"]), world.git(&["rev-parse", "HEAD"]));

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_eq!(ran.branch(), "agent/greet-people-by-name");
    assert_has(&world.git(&["show", &format!("{}:greet.sh", ran.branch())]), "${1:+, $1}");
    assert_eq!(ran.json["tasks"], json!([{"id": "1", "title": TITLE, "status": "done"}]));
    assert_eq!((world.git(&["status", "--porcelain", "--branch"]), world.git(&["rev-parse", "HEAD"])), before);
}
