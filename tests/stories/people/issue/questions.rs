//! The pm's questions, who may answer them, and the go-ahead for its criteria.

use super::*;

fn asks(question: &str) -> Act {
    reports(json!({"questions": [question]}))
}

#[tokio::test]
async fn a_writers_plain_reply_answers_and_a_reporters_counts_once_it_is_confirmed() {
    let world = World::new().await;
    world
        .agents
        .script("pm", [asks("Personal in what way?"), asks("In which language?"), shapes("No name is no error")]);
    let issue = world.build("Warmer greeting", VAGUE).await;

    let unconfirmed = world.github.user("reporter").comments(&issue, "In English, please.").await;
    world.github.user("reader").comments(&issue, "In Latin.").await;
    let refused = exchange(&world, &world.github.user("reporter"), &issue, "/agent-build retry").await;
    assert_has(&refused, "only people with write access");
    assert_eq!((world.agents.order().len(), reactions(&world, &issue, unconfirmed)), (1, vec![]));

    let answer = say(&world, &issue, "By name.").await;
    assert_snapshot!("questions", stopped(&world, &issue, 2).await);
    assert_eq!(reactions(&world, &issue, answer), ["eyes"]);
    let prompt = last_turn(&world, "pm").prompt;
    assert_has(&prompt, "By name.");
    assert_has(&prompt, "Personal in what way?");
    assert_lacks(&prompt, "In English");

    say(&world, &issue, "/agent-build retry").await;
    assert_snapshot!("history_after_answers", delivered(&world, &issue).await);
    for role in ["pm", "implementer", "reviewer"] {
        let prompt = last_turn(&world, role).prompt;
        assert_has(&prompt, "By the reporter reporter, and confirmed by the maintainer maintainer");
        assert_eq!(["By name.", "In English", "In Latin"].map(|words| prompt.matches(words).count()), [1, 1, 0]);
    }
    assert_eq!(world.agents.order(), ["pm", "pm", "pm", "implementer", "reviewer"]);
}

#[tokio::test]
async fn a_comment_answers_nothing_before_the_questions_on_a_closed_issue_or_after_a_cancel() {
    let (world, pause) = (World::new().await, Pause::new());
    world.agents.script("pm", [asks("Personal in what way?").paused(&pause)]);
    let issue = world.open_issue("Warmer greeting", VAGUE).await;
    world.label(&issue).await;
    pause.reached().await;
    let (early, late_delivery) = world.maintainer().comments(&issue, "Good idea.").withheld();
    pause.release();
    stopped(&world, &issue, 1).await;

    late_delivery.send().await;
    let mut said = ask(&world, &issue, "/agent-build status").await;
    world.maintainer().closes(&issue).await;
    let farewell = say(&world, &issue, "We will not do this.").await;
    said += &ask(&world, &issue, "/agent-build retry").await;
    world.maintainer().reopens(&issue).await;
    say(&world, &issue, "/agent-build cancel").await;
    shown(&world, &issue, "Cancelled").await;
    let chat = say(&world, &issue, "Let us talk it over first.").await;
    said += &ask(&world, &issue, "/agent-build status").await;

    assert_snapshot!("no_answers", said);
    assert_eq!([early, farewell, chat].map(|comment| reactions(&world, &issue, comment).len()), [0; 3]);
    assert_eq!(world.agents.order(), ["pm"]);
}

#[tokio::test]
async fn criteria_by_the_pm_wait_for_a_writers_go_ahead_where_that_is_required() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nrequire_spec_approval: true\n");
    world
        .agents
        .script("pm", [shapes("No name is an error"), shapes("No name is an error"), shapes("No name is fine")]);
    let issue = world.build("Warmer greeting", VAGUE).await;
    assert_snapshot!("approval", stopped(&world, &issue, 1).await);

    say(&world, &issue, "I am not sure about the second one.").await;
    exchange(&world, &world.github.user("reporter"), &issue, "/agent-build build").await;
    assert_eq!(world.agents.order(), ["pm"]);

    say(&world, &issue, "/agent-build retry A missing name is no error.").await;
    assert_has(&stopped(&world, &issue, 2).await, "No name is an error");
    say(&world, &issue, "/agent-build retry Change AC2.").await;
    assert_has(&stopped(&world, &issue, 3).await, "No name is fine");

    say(&world, &issue, "That is it, thanks.\n\n/agent-build build").await;
    delivered(&world, &issue).await;
    assert_eq!(world.agents.order(), ["pm", "pm", "pm", "implementer", "reviewer"]);
    assert_has(&world.pull_request().body, "No name is fine");

    let with_its_own_criteria = world.build_issue().await;
    assert_has(&world.history(&with_its_own_criteria), "Pull request opened");
}
