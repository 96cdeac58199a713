//! Polish comes after approval, and cannot cost what was approved.

use super::support::*;

async fn polished() -> World {
    let world = shop_with_plan("polish: true\n", 2).await;
    world.agents.script("optimizer", [proposes([task("o1")])]).script("improver", [proposes([task("i1")])]);
    world
}

#[track_caller]
fn assert_ships_unpolished(world: &World, ran: &Ran) {
    assert_eq!((ran.json["status"].as_str(), ran.output.code), (Some("approved"), 0), "{}", ran.report());
    assert_eq!(files_on(world, ran.branch()), ["parts/1", "parts/2"]);
    assert_eq!(committed(|args| world.git(args), ran.branch()), ["1", "2"]);
    assert_eq!(states(&plan_on(world, ran.branch())), ["1 done", "2 done"]);
}

#[tokio::test]
async fn accepted_polish_is_five_tasks_of_each_at_most_with_a_review_of_its_own() {
    let world = polished().await;
    world.agents.script("optimizer", [proposes((1..=6).map(|number| task(&format!("o{number}"))))]);

    let ran = run_plan(&world).await;

    assert_eq!(ran.json["status"], "approved", "{}", ran.report());
    assert_eq!(others(&world), ["reviewer", "optimizer", "improver", "reviewer"]);
    let plan = plan_on(&world, ran.branch());
    let sources: Vec<_> = plan["tasks"].as_array().unwrap().iter().filter_map(|task| task["source"].as_str()).collect();
    assert_eq!(sources, [&["optimizer"; 5][..], &["improver"]].concat());
    assert!(states(&plan).iter().all(|state| state.ends_with(" done")), "{plan:#}");
    assert_eq!(committed(|args| world.git(args), ran.branch()), worked_on(&world));
    assert_eq!(files_on(&world, ran.branch()).len(), 8);
    assert_snapshot!("accepted", steadier(ran.report()));
    let retro: Value = serde_json::from_str(&world.cli(&["retro", "--json"]).await.stdout).unwrap();
    assert_eq!([&retro["losses"], &retro["rounds_to_approval"]], [&json!([]), &json!([{"rounds": 1, "builds": 1}])]);
}

#[tokio::test]
async fn rejected_polish_ships_the_tree_that_was_approved_before_it() {
    let world = polished().await;
    world.agents.script("reviewer", [passes(), rejects("The cache is never emptied")]);

    let ran = run_plan(&world).await;

    assert_ships_unpolished(&world, &ran);
    assert_eq!(others(&world), ["reviewer", "optimizer", "improver", "reviewer"]);
    assert_eq!(worked_on(&world).len(), 4);
    assert_snapshot!("rejected", steadier(ran.report()));
}

#[tokio::test]
async fn polish_that_fails_finds_nothing_or_is_switched_off_costs_no_second_review() {
    let world = polished().await;
    world
        .agents
        .on("implementer", |asked| if ["1", "2"].contains(&task_of(asked)) { builds(asked) } else { breaks(asked) });
    assert_ships_unpolished(&world, &run_plan(&world).await);
    assert_eq!(others(&world), ["reviewer", "optimizer", "improver"]);

    world.agents.script("optimizer", [proposes([])]).script("improver", [says_nothing()]);
    assert_ships_unpolished(&world, &run_plan(&world).await);
    assert_eq!(world.agents.turns("reviewer").len(), 2);

    let before = others(&world).len();
    assert_ships_unpolished(&world, &run_with(&world, &["checkout/.specs/basket", "--no-polish"]).await);
    assert_eq!(others(&world)[before..], ["reviewer"]);
}

#[tokio::test]
async fn a_cancellation_in_the_middle_of_it_keeps_the_approved_tree_which_a_retry_ships_with_no_turn() {
    let (world, pause) = (polished().await, Pause::new());
    let held = pause.clone();
    on_task(&world, "improver-1", move |asked| builds(asked).paused(&held));
    let issue = world.open_issue("Add a basket", &format!("Plan: {PLAN}")).await;
    world.label(&issue).await;
    pause.reached().await;

    say(&world, &issue, "/agent-build cancel").await;
    world.settled(&issue).await;
    let (branch, turns) = ("agent/1-add-a-basket", world.agents.order());
    assert_eq!(committed(|args| world.github.git(REPO, args), branch), ["1", "2"]);
    say(&world, &issue, "/agent-build retry").await;
    delivered(&world, &issue).await;

    assert_eq!(world.agents.order(), turns);
    assert_eq!(world.github.file(REPO, branch, "parts/optimizer-1"), None);
}
