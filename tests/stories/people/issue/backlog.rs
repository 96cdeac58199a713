//! `/agent-build next`.

use super::*;

#[tokio::test]
async fn next_has_the_pm_pick_among_the_ready_issues_say_why_and_build_it() {
    let (world, pause) = (World::new().await, Pause::new());
    let here = world.open_issue("Planning", "UNREADY: by a reporter.").await;
    let mut said = ask(&world, &here, "/agent-build next").await;
    let maintainer = world.maintainer();
    let open = async |title: &str, body: &str| maintainer.opens_issue(REPO, title, body).await;
    open("Add colour", &"It would look nice. ".repeat(500)).await;
    let best = open(TITLE, SPEC).await;
    open("UNREADY: named blocker", "Blocked by #1").await;
    maintainer.marks_blocked(&open("UNREADY: linked blocker", "").await, &here).await;
    maintainer.assigns(&open("UNREADY: taken", "").await, "maintainer").await;
    maintainer.closes(&open("UNREADY: closed", "").await).await;
    let picks = |item: u64| reports(json!({"pick": item, "reason": "Every customer sees the greeting."}));
    let declines = reports(json!({"reason": "No colour is named."}));
    world.agents.script("pm", [picks(1).paused(&pause), picks(best.number), declines]);

    say(&world, &here, "/agent-build next Something that customers see.").await;
    pause.reached().await;
    said += &ask(&world, &here, "/agent-build next").await;
    pause.release();
    said += &stopped(&world, &here, 1).await;
    delivered(&world, &best).await;

    let prompt = last_turn(&world, "pm").prompt;
    for part in ["Something that customers see.", "Add colour", TITLE, "1 is not one of the items"] {
        assert_has(&prompt, part);
    }
    assert_lacks(&prompt, "UNREADY");
    assert_has(&world.pull_request().body, "Closes #3");
    assert_has(&world.cli(&["retry", "1"]).await.stderr, "only picked");

    say(&world, &here, "/agent-build next").await;
    said += &stopped(&world, &here, 2).await;
    assert_lacks(&last_turn(&world, "pm").prompt, TITLE);
    assert_snapshot!("next", said);
    assert_eq!(world.agents.order(), ["pm", "pm", "implementer", "reviewer", "pm"]);
    assert_eq!(world.comments(&here, "history"), [""; 0]);
}
