//! The planner writes the tasks.

use super::support::*;

#[tokio::test]
async fn the_plan_command_starts_a_planned_build_and_carries_a_stopped_one_on_as_a_plan() {
    let world = shop("").await;
    world.agents.script("planner", [proposes(tasks(2))]).script("reviewer", [approves()]);
    world.agents.script("pm", [reports(json!({}))]);
    let issue = world.open_issue(TITLE, SPEC).await;
    say(&world, &issue, "/agent-build plna").await;
    assert_has(&nth_comment(&world, &issue, "reply", 1).await, "Did you mean `/agent-build plan`?");

    say(&world, &issue, "/agent-build plan --budget 5 Storage first.").await;
    delivered(&world, &issue).await;

    assert_eq!(world.agents.order(), ["pm", "planner", "implementer", "implementer", "reviewer"]);
    for part in ["Storage first.", "With no name it prints"] {
        assert_has(&world.prompt_of("planner", 0), part);
    }
    assert_eq!(committed(|args| world.github.git(REPO, args), &world.pull_request().head), ["1", "2"]);

    world.agents.script("implementer", [reports(json!({"status": "blocked", "summary": "It is too much at once."}))]);
    let stopped = world.build("Greet in every language", SPEC).await;
    assert_has(&world.escalation(&stopped), "It is too much at once.");
    world.agents.on("implementer", builds);
    say(&world, &stopped, "/agent-build plan").await;
    delivered(&world, &stopped).await;

    assert_eq!(world.agents.order()[5..], ["implementer", "planner", "implementer", "implementer", "reviewer"]);
    assert_eq!(world.comments(&stopped, "history").len(), 1);
}

#[tokio::test]
async fn the_pm_calls_it_for_work_that_is_too_large_and_a_circular_answer_goes_back() {
    let world = shop("").await;
    let criteria = ["A basket is kept", "An empty one is refused"];
    world.agents.script("pm", [reports(json!({"criteria": criteria, "too_large": true}))]);
    let circle = [task_with("1", json!({"after": ["2"]})), task_with("2", json!({"after": ["1"]}))];
    world.agents.script("planner", [proposes(circle), proposes(tasks(2)).after("touch scribble")]);
    world.agents.script("reviewer", [approves()]);

    let ran = run_with(&world, &["--text", "We need a whole basket"]).await;

    assert_eq!(states(&ran.assert_approved(1).json), ["1 done", "2 done"]);
    assert_eq!(others(&world), ["pm", "planner", "planner", "reviewer"]);
    assert_has(&world.prompt_of("planner", 0), criteria[1]);
    assert_eq!(files_on(&world, ran.branch()), ["parts/1", "parts/2"]);
}

#[tokio::test]
async fn with_only_a_plan_md_it_writes_the_tasks_json_beside_it() {
    let world = shop("").await;
    world.commit(&[(".specs/basket/plan.md", "# A basket\n\nStorage comes before checkout.\n")]);
    world.agents.script("planner", [proposes(tasks(2))]);

    let ran = run_with(&world, &["checkout/.specs/basket"]).await;

    assert_eq!(ran.assert_approved(1).branch(), "agent/a-basket");
    assert_eq!(others(&world), ["planner", "reviewer"]);
    assert_has(&world.prompt_of("planner", 0), "Storage comes before checkout.");
    assert_eq!(states(&plan_on(&world, ran.branch())), ["1 done", "2 done"]);
}
