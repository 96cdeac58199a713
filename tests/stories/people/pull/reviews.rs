//! Reviews and `fix` commands.

use insta::assert_snapshot;
use stand_ins::github::Role;

use super::*;

#[tokio::test]
async fn a_review_starts_one_follow_up_that_answers_each_thread() {
    let world = World::new().await;
    let (issue, pull) = opened(&world).await;
    world.agents.script("implementer", [answers_both()]);

    let review = requests_two_changes(&world).await;
    idle(&world).await;

    assert_eq!(world.agents.order(), [ONE_ROUND, ONE_ROUND].concat());
    for role in ONE_ROUND {
        for words in ["Nearly there.", "greet.sh:2", "Say what the argument is.", "Use Python for this."] {
            assert_has(&last_turn(&world, role).prompt, words);
        }
    }
    assert_eq!(last_turn(&world, "implementer").session.as_deref(), Some("the-session"));
    assert_eq!(last_turn(&world, "reviewer").session, None);
    assert_eq!(subjects(&world), [TITLE, "Address the review"]);
    assert!(has_commit(&world, BRANCH, &pull.head_sha));
    assert_receipt_covers_the_head(&world);
    assert_snapshot!("thread_replies", replies(&world, &review).into_iter().map(only).collect::<Vec<_>>().join("\n"));
    assert_snapshot!("answer_to_a_review", only(answers(&world, &pull)));
    assert_snapshot!("history_after_a_review", posted(&world.history(&issue)));
    assert_eq!((world.github.labels(&issue).len(), world.github.bot_comments(&issue).len()), (0, 1));
}

#[tokio::test]
async fn only_a_writers_request_starts_a_follow_up() {
    let world = World::new().await;
    let (_, pull) = opened(&world).await;
    world.github.set_permission(REPO, "helper[bot]", Role::Write);
    let (maintainer, thread) = (world.maintainer(), [("greet.sh", 2, "Shout it.")]);

    maintainer.comments(&pull.issue, "Could this be shorter?\n\n> /agent-build fix shout it").await;
    let remark = maintainer.reviews(&pull, ReviewState::Commented, "Just a thought.", &thread).await;
    maintainer.replies(&pull, remark.comments[0].id, "Or maybe not.").await;
    maintainer.reviews(&pull, ReviewState::Approved, "Fine.", &[]).await;
    for other in ["reader", "helper[bot]"].map(|login| world.github.user(login)) {
        other.reviews(&pull, ReviewState::ChangesRequested, "Shout it.", &thread).await;
        other.comments(&pull.issue, "/agent-build fix shout it").await;
    }
    idle(&world).await;

    assert_eq!(world.agents.order(), ONE_ROUND);
    assert_eq!(world.pull_request().head_sha, pull.head_sha);
    assert_has(&only(world.github.bot_comments(&pull.issue)).body, "only people with write access");

    world.agents.script("implementer", [does("It has a README.", "echo 'Give a name.' > README.md")]);
    assert_eq!(command(&world, &pull, "fix add a README").await, ONE_ROUND);
    let prompt = last_turn(&world, "implementer").prompt;
    assert_has(&prompt, "add a README");
    assert_lacks(&prompt.to_lowercase(), "shout it");
    assert_eq!(subjects(&world), [TITLE, "Address the request"]);

    let head = world.pull_request().head_sha;
    world.agents.script("implementer", [does("There is one already.", "")]);
    assert_eq!(command(&world, &pull, "fix add a README file").await, ["implementer"]);
    assert_eq!(world.pull_request().head_sha, head);
    assert_snapshot!("answers_to_fixes", answers(&world, &pull).join("\n"));
}

#[tokio::test]
async fn a_follow_up_that_stops_pushes_nothing_and_retry_carries_it_on() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nmax_rounds: 1\n");
    let (_, pull) = opened(&world).await;
    world.agents.script("implementer", [answers_both(), does("The usage is shown.", "echo '# usage' >> greet.sh")]);
    world.agents.script("reviewer", [objects(&["The comment shows no usage"]), approves()]);

    let review = requests_two_changes(&world).await;
    idle(&world).await;

    assert_eq!(world.pull_request(), pull);
    let first_reply = only(replies(&world, &review).remove(0));
    assert_snapshot!("stopped_follow_up", [first_reply, only(answers(&world, &pull))].join("\n"));

    assert_eq!(command(&world, &pull, "retry one line of usage is enough").await, ONE_ROUND);

    for words in ["one line of usage is enough", "The comment shows no usage", "Say what the argument is."] {
        assert_has(&last_turn(&world, "implementer").prompt, words);
    }
    assert_has(&on_branch(&world, "greet.sh"), "# $1 is a name\n# usage");
    assert_receipt_covers_the_head(&world);
    assert_has(&replies(&world, &review)[1][1], "the shop has no Python");
    assert_has(&answers(&world, &pull)[1], "The argument is explained.");
}

#[tokio::test]
async fn a_fix_in_an_inline_comment_counts_and_once_it_has_stopped_no_update_throws_its_work_away() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nupdate: always\n");
    let (_, pull) = opened(&world).await;
    world
        .agents
        .script("implementer", [does("It needs a word.", "echo half > NOTES").with("status", json!("blocked"))]);

    let thread = [("greet.sh", 2, "/agent-build fix explain this in NOTES")];
    assert_eq!(
        after(&world, world.maintainer().reviews(&pull, ReviewState::Approved, "", &thread)).await,
        ["implementer"]
    );
    assert_eq!(base_gets(&world, ("other.txt", "new\n")).await, NOBODY);
    assert_eq!(world.pull_request().head_sha, pull.head_sha);

    world.agents.script("implementer", [does("It is explained.", "echo whole >> NOTES")]);
    assert_eq!(command(&world, &pull, "retry call it a name").await, ONE_ROUND);
    assert_eq!(base_gets(&world, ("third.txt", "newer\n")).await, NOBODY);
    assert_eq!((on_branch(&world, "NOTES"), on_branch(&world, "other.txt")), ("half\nwhole\n".into(), "new\n".into()));
}

#[tokio::test]
async fn a_pull_request_that_a_person_opened_from_the_kept_branch_gets_only_approved_work_and_then_the_receipt() {
    let world = World::new().await;
    let blocked = |shell| does("It needs a word.", shell).with("status", json!("blocked"));
    world.agents.script("implementer", [blocked("echo 1 > NOTES"), blocked("echo 2 > NOTES"), delivers(GOOD_EDIT)]);
    let issue = world.build_issue().await;
    let pull = world.maintainer().opens_pull_request(REPO, BRANCH, "main", "So far", "My own words.").await;

    after(&world, world.maintainer().comments(&issue, "/agent-build retry")).await;
    assert_eq!(world.pull_request().head_sha, pull.head_sha);
    assert_has(&world.comments(&issue, "stop")[1], "Someone has opened a pull request from the branch");

    after(&world, world.maintainer().comments(&issue, "/agent-build retry")).await;
    assert_eq!(on_branch(&world, "NOTES"), "2\n");
    assert_has(&world.pull_request().body, "My own words.");
    assert_receipt_covers_the_head(&world);
}
