//! One issue, all the way.

use insta::assert_snapshot;

use super::*;

#[tokio::test]
async fn a_vague_issue_becomes_a_pull_request_that_a_person_merges() {
    let world = World::new().await;
    let (maintainer, lint) = (world.maintainer(), || world.github.ci(REPO, BRANCH, "lint"));
    let criteria = ["`greet.sh Ada` prints `Hello, Ada`", "With no name it prints `Hello`"];
    let asks = reports(json!({"questions": ["What should a friendlier greeting say?"]}));
    world.agents.script("pm", [asks, reports(json!({"criteria": criteria}))]);

    let issue = world.build(TITLE, "The greeting feels cold.").await;
    idle(&world).await;
    assert_has(&world.escalation(&issue), "What should a friendlier greeting say?");

    let answer = maintainer.comments(&issue, "It should say the customer's name, if there is one.");
    assert_eq!(after(&world, answer).await, ["pm", "implementer", "reviewer"]);
    let pull = world.pull_request();

    world.agents.script("implementer", [answers_both()]);
    assert_eq!(after(&world, requests_two_changes(&world)).await, ONE_ROUND);

    world.agents.script("implementer", [does("The script is executable.", "chmod +x greet.sh")]);
    assert_eq!(after(&world, lint().fails("greet.sh is not executable", &[])).await, ONE_ROUND);
    assert!(world.pull_request().draft);
    after(&world, lint().passes()).await;

    world.agents.script("implementer", [does("The base's exclamation mark is kept.", RESOLUTION)]);
    assert_eq!(base_gets(&world, RIVAL_GREETING).await, ONE_ROUND);

    let theirs = maintainer.pushes(REPO, BRANCH, &[("README.md", "Give a name.\n")], "Add a README");
    assert_eq!(after(&world, theirs).await, NOBODY);
    assert_has(&warnings(&world.pull_request()), "stale");
    world.agents.script("implementer", [does("The README has an example.", "echo 'sh greet.sh Ada' >> README.md")]);
    assert_eq!(command(&world, &pull, "fix put an example in my README").await, ONE_ROUND);

    for said in ["the customer's name", "Say what the argument is.", "put an example"] {
        assert_has(&last_turn(&world, "reviewer").prompt, said);
    }
    assert_receipt_covers_the_head(&world);
    assert_snapshot!("commits", subjects(&world).join("\n"));
    assert_snapshot!("body", posted(&world.pull_request().body));
    assert_snapshot!("conversation", answers(&world, &pull).join("\n"));

    maintainer.reviews(&pull, ReviewState::Approved, "Thanks.", &[]).await;
    assert_eq!(after(&world, maintainer.merges(&pull)).await, NOBODY);

    assert!(!world.github.is_open(&issue));
    assert_eq!(world.github.file(REPO, "main", "README.md").unwrap(), "Give a name.\nsh greet.sh Ada\n");
    assert_eq!(number(&world, "SELECT COUNT(*) FROM keepsakes").await, 0);
    assert_snapshot!("history", posted(&world.history(&issue)));
    let ours = world.github.reviews(&pull).into_iter().filter(|review| review.author == pull.author);
    assert_eq!(ours.map(|review| review.state).collect::<Vec<_>>(), [ReviewState::Commented; 2]);
}
