//! Redefinition, and what is left when it does not help.

use super::support::*;

#[tokio::test]
async fn after_three_passes_the_finished_work_is_pushed_and_a_retry_carries_on_over_a_moved_base() {
    let world = shop("").await;
    commit_plan(&world, vec![task("1"), task("2"), task_with("3", json!({"after": ["2"]})), task("4")]);
    on_task(&world, "2", breaks);
    world.agents.on("redefiner", |asked| proposes([anew("2", &format!("Try way {}.", asked.nth + 2))]));
    let branch = "agent/1-add-a-basket";
    let plan = || serde_json::from_str::<Value>(&world.github.file(REPO, branch, PLAN).unwrap()).unwrap();

    let issue = world.build("Add a basket", &format!("Plan: {PLAN}")).await;

    assert_eq!(others(&world), ["redefiner"; 3]);
    assert_eq!(worked_on(&world), ["1", "2", "2", "4", "2", "2", "2", "2", "2", "2"]);
    assert_eq!(states(&plan()), ["1 done", "2 blocked", "3 pending", "4 done"]);
    let changed = world.github.git(REPO, &["diff", "--name-only", "main", branch]);
    assert_eq!(changed.lines().collect::<Vec<_>>(), [PLAN, "parts/1", "parts/4"]);
    assert_eq!(world.github.pull_requests(REPO), []);
    assert_snapshot!("escalation", steadier(&world.escalation(&issue)));

    let kept = world.github.git(REPO, &["rev-parse", &format!("{branch}~")]);
    let mended = vec![task("1"), task("2"), task_with("3", json!({"after": ["2"], "do": "MENDED"})), task("4")];
    world.github.commit(REPO, "main", &[("rounding", "half up\n"), (PLAN, &plan_text(mended))]);
    world.agents.on("implementer", |asked| builds(asked).after("cat rounding parts/4"));
    say(&world, &issue, "/agent-build retry Use the new rounding.").await;
    delivered(&world, &issue).await;

    assert_eq!(worked_on(&world)[10..], ["2", "3"]);
    let turn = &world.agents.turns("implementer")[10];
    assert_eq!(turn.printed, "half up\nturn 3\n");
    assert_has(&turn.prompt, "Use the new rounding.");
    assert_has(&world.prompt_of("implementer", 11), "MENDED");
    assert_eq!(plan()["tasks"][2]["do"], "MENDED");
    assert_has(&world.prompt_of("reviewer", 0), "what its author asked for: Write parts/2.");
    assert_eq!(states(&plan()), ["1 done", "2 done", "3 done", "4 done"]);
    assert_eq!(committed(|args| world.github.git(REPO, args), branch), ["1", "4", "2", "3"]);
    assert_has(&world.github.git(REPO, &["rev-list", branch]), kept.trim());
}

#[tokio::test]
async fn the_redefiner_cannot_replace_the_authors_check_and_gives_up_with_an_empty_list() {
    let world = shop("").await;
    commit_plan(&world, vec![task("1"), task_with("2", json!({"check": "test -e parts/receipt"}))]);
    let mut lenient = anew("2", "Leave the receipt out.");
    lenient["check"] = json!("true");
    world.agents.script("redefiner", [proposes([lenient]), proposes([])]);

    let ran = run_plan(&world).await;

    assert_eq!(states(&ran.assert_stopped("blocked").json), ["1 done", "2 blocked"]);
    assert_eq!(others(&world), ["redefiner"; 2]);
    assert_eq!(plan_on(&world, ran.branch())["tasks"][1]["check"], "test -e parts/receipt");
    assert_eq!(files_on(&world, ran.branch()), ["parts/1"]);
}

#[tokio::test]
async fn a_task_that_the_reviewer_holds_partial_blocks_approval_until_a_new_task_fills_the_gap() {
    let world = shop_with_plan("max_rounds: 1\n", 2).await;
    let partial = json!([{"id": "2", "state": "partial", "evidence": "Discounts are not added up."}]);
    world.agents.script("reviewer", [passes().with("tasks", partial), passes()]);
    world.agents.script("redefiner", [proposes([anew("3", "Add the discounts up.")])]);

    let ran = run_plan(&world).await;

    assert_eq!(states(&ran.assert_approved(2).json), ["1 done", "2 done", "3 done"]);
    assert_eq!(others(&world), ["reviewer", "redefiner", "reviewer"]);
    assert_eq!(worked_on(&world), ["1", "2", "3"]);
    assert_has(&world.prompt_of("redefiner", 0), "Discounts are not added up.");
}

#[tokio::test]
async fn a_plan_that_is_not_approved_stops_with_the_open_finding() {
    let world = shop_with_plan("max_rounds: 1\n", 2).await;
    world.agents.script("reviewer", [rejects("The total is missing")]).script("redefiner", [proposes([])]);

    assert_has(run_plan(&world).await.assert_stopped("max_rounds").report(), "The total is missing");
}

#[tokio::test]
async fn max_iterations_bounds_the_task_starts() {
    let world = shop_with_plan("max_iterations: 2\n", 4).await;

    let ran = run_plan(&world).await;

    assert_eq!(states(&ran.assert_stopped("max_iterations").json), ["1 done", "2 done", "3 pending", "4 pending"]);
    assert_eq!(world.agents.order(), ["implementer"; 2]);
    assert_eq!(states(&plan_on(&world, ran.branch())), states(&ran.json));
}

#[tokio::test]
async fn a_whole_that_stays_red_is_rolled_back_to_its_tasks_and_goes_to_the_redefiner() {
    let world = shop_with_plan("gate: [\"true\", {run: ls parts/3, final: true}]\n", 2).await;
    world.agents.script("redefiner", [proposes([anew("3", "Write the missing part.")])]);

    let ran = run_plan(&world).await;

    ran.assert_approved(1);
    assert_eq!(worked_on(&world), ["1", "2", "", "", "3"]);
    assert_has(&world.prompt_of("redefiner", 0), "$ ls parts/3");
    assert_eq!(files_on(&world, ran.branch()), ["parts/1", "parts/2", "parts/3"]);
}

#[tokio::test]
async fn a_plan_that_is_rewritten_on_the_base_costs_no_turn_before_the_pull_request_or_after() {
    let (world, pause) = (shop_with_plan("", 3).await, Pause::new());
    let on_one_line = |feature| json!({"feature": feature, "tasks": tasks(3)}).to_string();
    let branch = "agent/1-add-a-basket";
    let plan = || serde_json::from_str::<Value>(&world.github.file(REPO, branch, PLAN).unwrap()).unwrap();
    world.agents.script("reviewer", [passes().paused(&pause), passes()]);
    let issue = world.open_issue("Add a basket", &format!("Plan: {PLAN}")).await;
    world.label(&issue).await;
    pause.reached().await;

    world.github.commit(REPO, "main", &[(PLAN, &on_one_line("cart"))]);
    pause.release();
    delivered(&world, &issue).await;

    assert_eq!(
        (&plan()["feature"], states(&plan())),
        (&json!("cart"), ["1 done", "2 done", "3 done"].map(String::from).into())
    );
    assert_eq!(committed(|args| world.github.git(REPO, args), branch), ["1", "2", "3"]);

    world.maintainer().pushes(REPO, "main", &[(PLAN, &on_one_line("trolley"))], "Rename it").await;
    eventually("the update", || (plan()["feature"] == "trolley").then_some(())).await;

    assert_eq!(states(&plan()), ["1 done", "2 done", "3 done"]);
    assert_eq!(worked_on(&world), ["1", "2", "3"]);
}

/// Cancels a plan of two tasks while the gate runs on the second. Later gates do not wait.
async fn stopped_in_the_second_gate(implementer: fn(&Asked) -> Act) -> (World, Issue) {
    let world = World::new().await;
    let machine = world.path("machine");
    std::fs::create_dir(&machine).unwrap();
    world.add("sandbox.read_only", json!(machine));
    let gate = format!("while test -e parts/2 -a ! -e {}/go; do sleep 0.1; done", machine.display());
    world.configure(&format!("gate: {gate}\nmutation: off\ntests_first: false\n"));
    world.agents.on("implementer", implementer).script("reviewer", [passes()]);
    world.commit(&[(PLAN, &plan_text(tasks(2))), ("prices", "old\n")]);
    let issue = world.open_issue("Add a basket", &format!("Plan: {PLAN}")).await;
    world.label(&issue).await;
    world.stored("SELECT id FROM spans WHERE task = '2' AND stage = 'gate'").await;
    say(&world, &issue, "/agent-build cancel").await;
    world.settled(&issue).await;
    std::fs::write(machine.join("go"), "").unwrap();
    (world, issue)
}

/// It means the same, and conflicts with the first task's new status.
fn respaced_plan() -> String {
    plan_text(tasks(2)).replacen(r#""status": "pending""#, r#""status" : "pending""#, 1)
}

#[tokio::test]
async fn a_task_that_was_stopped_in_its_gate_is_done_in_a_plan_that_has_conflicted_since() {
    let (world, issue) = stopped_in_the_second_gate(builds).await;

    world.github.commit(REPO, "main", &[(PLAN, &respaced_plan())]);
    say(&world, &issue, "/agent-build retry").await;
    delivered(&world, &issue).await;

    let plan = world.github.file(REPO, "agent/1-add-a-basket", PLAN).unwrap();
    assert_eq!(states(&serde_json::from_str(&plan).expect(&plan)), ["1 done", "2 done"]);
    assert_eq!(worked_on(&world), ["1", "2"]);
}

#[tokio::test]
async fn a_task_that_was_stopped_in_its_gate_has_another_turn_once_it_is_reworded() {
    let (world, issue) = stopped_in_the_second_gate(builds).await;

    let reworded = plan_text(vec![task("1"), task_with("2", json!({"do": "REWORDED"}))]);
    world.github.commit(REPO, "main", &[(PLAN, &reworded)]);
    say(&world, &issue, "/agent-build retry").await;
    delivered(&world, &issue).await;

    assert_eq!(worked_on(&world), ["1", "2", "2"]);
    assert_has(&world.prompt_of("implementer", 2), "REWORDED");
}

#[tokio::test]
async fn a_task_that_was_stopped_in_its_gate_starts_over_once_it_is_to_prove_something_else() {
    let leaves_a_draft = |asked: &Asked| builds(asked).after(if asked.nth == 1 { "touch draft" } else { "true" });
    let (world, issue) = stopped_in_the_second_gate(leaves_a_draft).await;

    let changed = plan_text(vec![task("1"), task_with("2", json!({"verify": "A long name is refused"}))]);
    world.github.commit(REPO, "main", &[(PLAN, &changed)]);
    say(&world, &issue, "/agent-build retry").await;
    delivered(&world, &issue).await;

    assert_eq!(worked_on(&world), ["1", "2", "2"]);
    assert_eq!(world.github.file(REPO, "agent/1-add-a-basket", "draft"), None);
}

#[tokio::test]
async fn a_conflict_in_held_back_work_is_still_known_after_another_stop() {
    conflicts_and_stops_again("theirs\n").await;
}

#[tokio::test]
async fn a_conflict_that_leaves_no_markers_is_still_known_after_another_stop() {
    conflicts_and_stops_again("binary\0").await;
}

async fn conflicts_and_stops_again(their_prices: &str) {
    let edits_prices = |asked: &Asked| match task_of(asked) {
        "2" => builds(asked).after("echo ours > prices"),
        _ => builds(asked),
    };
    let ((world, issue), pause) = (stopped_in_the_second_gate(edits_prices).await, Pause::new());
    world.agents.script("implementer", [delivers("true").paused(&pause), delivers("echo both > prices")]);
    world.github.commit(REPO, "main", &[(PLAN, &respaced_plan()), ("prices", their_prices)]);
    say(&world, &issue, "/agent-build retry").await;
    pause.reached().await;
    say(&world, &issue, "/agent-build cancel").await;
    world.settled(&issue).await;

    say(&world, &issue, "/agent-build retry").await;
    delivered(&world, &issue).await;

    assert_has(&world.prompt_of("implementer", 3), "The work conflicts with newer commits");
    assert_eq!(world.github.file(REPO, "agent/1-add-a-basket", "prices").unwrap(), "both\n");
}
