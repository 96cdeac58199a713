//! No task starts until the plan and its contract are agreed.

use super::support::*;

const GAP: &str = "No task shows the total, so @everyone could not see it.";

#[tokio::test]
async fn a_plan_that_the_steward_keeps_refusing_stops_before_any_work_and_a_retry_takes_guidance() {
    let world = feature_shop(SIDES, 2).await;
    world.agents.script("steward", [refuses(GAP)]);

    let issue = world.build_issue().await;

    assert_eq!(world.agents.order(), ["planner", "steward"].repeat(3));
    assert_has(&world.agents.turns("planner")[1].prompt, GAP);
    assert_snapshot!("refused", steadier(&world.escalation(&issue)));
    assert_eq!(world.github.git(REPO, &["branch", "--list", "agent/*"]).trim(), "");

    let revised = proposes(["3", "2"].map(placed)).with("contract", json!("GET /total gives cents."));
    world.agents.script("planner", [revised]).script("steward", [agrees()]);
    say(&world, &issue, "/agent-build retry Show it in the footer.").await;
    delivered(&world, &issue).await;

    let planner = world.agents.turns("planner").pop().unwrap().prompt;
    assert!(planner.contains(GAP) && planner.contains("Show it in the footer."));
    assert_eq!(turns_by_side(&world), ["3 api", "2 web"]);
    for role in ["steward", "implementer", "reviewer"] {
        assert_has(&world.agents.turns(role).pop().unwrap().prompt, "GET /total gives cents.");
    }
}

#[tokio::test]
async fn a_plan_that_lacks_a_side_a_step_or_a_contract_never_reaches_the_steward() {
    let world = feature_shop(&format!("{SIDES}{JOURNEY}"), 2).await;
    let with = |keys| proposes([placed("1"), task_with("2", keys)]);

    for (draft, fault) in [
        (with(json!({"side": "mobile", "journey_step": "x"})), "Task `2` needs a `side`, out of: api, web."),
        (with(json!({"side": "Web"})), "Task `2` needs a `journey_step`"),
        (with(json!({"side": "web", "journey_step": "step_1"})), "Tasks `1` and `2` have the same `journey_step`"),
        (with(json!({"side": "web", "journey_step": "None"})), "needs a `contract`"),
    ] {
        world.agents.script("planner", [draft]);
        assert_has(world.run().await.assert_stopped("agent_failed").report(), fault);
    }
    assert_eq!(world.agents.order(), ["planner"; 8]);
}

#[tokio::test]
async fn a_persons_plan_goes_straight_to_the_steward_if_it_is_whole_and_else_is_only_completed() {
    let world = feature_shop(SIDES, 0).await;
    let whole = json!({"contract": {"GET /basket": "cents"}, "tasks": [placed("1"), placed("2")]});
    world.commit(&[(PLAN, &whole.to_string()), ("prd.md", "- [ ] Add up the basket\n- [ ] Show the total\n")]);

    run_plan(&world).await.assert_approved(1);
    assert_eq!(others(&world), ["steward", "reviewer"]);
    assert_has(&turn_for(&world, "2").prompt, r#"{"GET /basket":"cents"}"#);

    world.agents.script("planner", [proposes(["1", "2"].map(placed)).with("contract", json!(CONTRACT))]);
    let ran = run_with(&world, &["--plan", "checkout/prd.md"]).await;

    ran.assert_approved(1);
    assert_eq!(others(&world)[2..], ["planner", "steward", "reviewer"]);
    assert_eq!(turns_by_side(&world)[2..], ["1 api", "2 web"]);
    assert_has(ran.report(), "| Show the total | `web` |");
    assert_lacks(&world.agents.turns("implementer")[3].prompt, "Write parts/2.");
}

#[tokio::test]
async fn what_the_redefiner_changes_is_agreed_too_and_can_be_corrected() {
    let world = feature_shop(SIDES, 2).await;
    let stuck = reports(json!({"status": "blocked", "summary": "The API has no total."}));
    world.agents.on("implementer", move |asked| if asked.nth == 1 { stuck.clone() } else { builds_part(asked) });
    let tasks = [placed("3"), task_with("2", json!({"cause": "logic", "after": ["3"]}))];
    world.agents.script("redefiner", [proposes(tasks).with("contract", json!("GET /total gives cents."))]);

    world.agents.script("steward", [agrees(), refuses("Task 2 is too vague."), agrees()]);
    let mended = task_with("2", json!({"do": "Show the cents as dollars."}));
    world.agents.script(
        "planner",
        [proposes(["1", "2"].map(placed)).with("contract", json!(CONTRACT)), proposes([placed("3"), mended])],
    );

    world.run().await.assert_approved(1);

    assert_eq!(others(&world), ["planner", "steward", "redefiner", "steward", "planner", "steward", "reviewer"]);
    assert_has(&world.agents.turns("implementer").pop().unwrap().prompt, "Show the cents as dollars.");
    assert_eq!(turns_by_side(&world), ["1 api", "2 web", "3 api", "2 web"]);
    assert_has(&world.agents.turns("steward")[1].prompt, "GET /total gives cents.");
}

#[tokio::test]
async fn sides_that_are_set_before_a_retry_make_the_issue_a_feature() {
    let world = feature_shop("gate: no-such-program\n", 2).await;
    let issue = world.build_issue().await;

    let settings = format!("gate: sh test.sh\nmutation: off\n{SIDES}");
    world.maintainer().pushes(REPO, "main", &[(".github/agent-build.yml", &settings)], "Name the sides").await;
    say(&world, &issue, "/agent-build retry").await;
    delivered(&world, &issue).await;

    assert_eq!(others(&world), ["planner", "steward", "reviewer"]);
}

#[tokio::test]
async fn a_task_that_gets_another_step_while_it_is_stopped_is_agreed_again_and_starts_from_that_step() {
    let (world, pause) = (feature_shop(&format!("{SIDES}{JOURNEY}"), 0).await, Pause::new());
    let plan = |second| json!({"contract": CONTRACT, "tasks": [placed("1"), second]}).to_string();
    world.commit(&[(PLAN, &plan(placed("2")))]);
    let held = pause.clone();
    world.agents.on("implementer", move |asked| match asked.nth {
        1 => acts(asked, "true").paused(&held),
        _ => builds_part(asked),
    });
    let issue = world.open_issue("Add a basket", &format!("Plan: {PLAN}")).await;
    world.label(&issue).await;
    pause.reached().await;
    say(&world, &issue, "/agent-build cancel").await;
    world.settled(&issue).await;
    let before = world.agents.order().len();

    let amended = task_with("2", json!({"side": "web", "journey_step": "Shows the total"}));
    world.github.commit(REPO, "main", &[(PLAN, &plan(amended))]);
    world.agents.on("test_writer", |asked| acts(asked, "echo 'test -e web/2' > 'e2e/steps/shows the total.sh'"));
    say(&world, &issue, "/agent-build retry").await;
    delivered(&world, &issue).await;

    assert_eq!(world.agents.order()[before..], ["steward", "test_writer", "checker", "implementer", "reviewer"]);
    assert_has(&world.agents.turns("steward")[1].prompt, "Shows the total");
    assert_has(&world.pull_request().body, "Shows the total");
    assert_eq!(world.github.file(REPO, &world.pull_request().head, "e2e/steps/step 2.sh"), None);
}
