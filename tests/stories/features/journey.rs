//! Each task's step, and the whole journey.

use super::support::*;

async fn journey_shop(count: usize) -> World {
    feature_shop(&format!("{SIDES}{JOURNEY}"), count).await
}

#[tokio::test]
async fn a_step_must_be_there_and_red_before_its_code_and_the_task_is_done_only_when_it_passes() {
    let world = journey_shop(1).await;
    world.agents.on("test_writer", |asked| match asked.nth {
        0 => acts(asked, "echo false > e2e/steps/other.sh"),
        1 => acts(asked, "rm e2e/steps/other.sh; echo true > 'e2e/steps/step 1.sh'"),
        _ => writes_step(asked),
    });
    world.agents.on("implementer", |asked| match asked.nth {
        0 => acts(asked, "mkdir api; echo close > api/almost"),
        1 => acts(asked, "echo true > 'e2e/steps/step 1.sh'"),
        _ => builds_part(asked).after("echo 'test -e api/1' > 'e2e/steps/step 1.sh'"),
    });

    let ran = world.run().await;

    ran.assert_approved(1);
    let (writer, implementer) = (world.agents.turns("test_writer"), world.agents.turns("implementer"));
    assert_has(&writer[1].prompt, "runs no test that has the name of the task's step");
    assert_has(&writer[2].prompt, "passes the task's step without the change");
    assert_has(&implementer[1].prompt, "## The gate is green, and the journey is not");
    assert_has(&implementer[2].prompt, "## Your change to the agreed tests is refused");
    assert_has(ran.report(), "`Step 1`: red first, ✅ passes");

    let verified = world.cli(&["verify", ran.branch(), "--repo", "checkout"]).await;
    assert_eq!(verified.code, 0, "{verified:#?}");
    assert_has(&verified.stdout, "matches      The journey: green");
    world.git(&["checkout", "--quiet", ran.branch()]);
    let receipt = world.git(&["notes", "--ref=agent-build", "show"]);
    world.git(&["rm", "--quiet", "api/1"]);
    world.commit(&[]).git(&["notes", "--ref=agent-build", "add", "--message", &receipt]);
    let verified = world.cli(&["verify", ran.branch(), "--repo", "checkout"]).await;
    assert_has(&verified.stdout, "DIFFERS      The journey: was green; now red, at `Step 1`");
}

#[tokio::test]
async fn a_journey_that_stays_red_ships_nothing_however_green_the_gate() {
    let world = journey_shop(2).await;
    world.commit(&[("e2e/steps/opens.sh", "test ! -e closed\n")]);
    world.agents.on("implementer", |asked| match task_of(asked) {
        "1" => builds_part(asked).after("touch closed"),
        "2" => builds_part(asked),
        _ => acts(asked, &format!("echo {} > web/tries", asked.nth)),
    });

    let issue = world.build_issue().await;

    assert!(world.github.pull_requests(REPO).is_empty() && world.agents.turns("reviewer").is_empty());
    assert_eq!(turns_by_side(&world), ["1 api", "2 web", "web", "web"]);
    assert_has(&only(world.agents.turns("redefiner")).prompt, "opens");
    assert_snapshot!("stays_red", steadier(&world.escalation(&issue)));
}

#[tokio::test]
async fn where_the_output_names_no_test_each_step_is_run_alone_to_find_its_owner() {
    let run = r#"for step in e2e/steps/*.sh; do sh "$step"; done"#;
    let journey = format!("journey:\n  run: {run}\n  step: sh \"e2e/steps/${{JOURNEY_STEP,,}}.sh\"\n");
    let world = feature_shop(&format!("{SIDES}{journey}"), 3).await;
    world.agents.on("test_writer", |asked| {
        let id = task_of(asked);
        acts(asked, &format!("echo 'test -e {}/{id} -a ! -e stops-{id}' > 'e2e/steps/step {id}.sh'", side_of(id)))
    });
    world.agents.on("implementer", |asked| match (task_of(asked), seated(asked)) {
        ("3", _) => builds_part(asked).after("touch stops-1 stops-2"),
        ("", side) => acts(asked, if side == "api" { "rm stops-1" } else { "rm stops-2" }),
        _ => builds_part(asked),
    });

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_eq!(turns_by_side(&world), ["1 api", "2 web", "3 api", "api", "web"]);
    let owned = |turn: usize| {
        let prompt = &world.agents.turns("implementer")[turn].prompt;
        ["1", "2", "3"].map(|id| prompt.contains(&format!("your side's, from task {id}")))
    };
    assert_eq!([owned(3), owned(4)], [[true, false, false], [false, true, false]]);
    assert_has(ran.report(), "Its output names no test, so that rests on its exit code.");
}

#[tokio::test]
async fn a_follow_up_must_pass_the_journey_too() {
    let world = feature_shop(JOURNEY, 1).await;
    let issue = world.build_issue().await;
    let opened = world.pull_request();
    let acts = [delivers("rm api/1; echo tidy > api/tidy"), delivers("echo made again > api/1")];
    world.agents.script("implementer", acts);

    say(&world, &opened.issue, "/agent-build fix Tidy the API.").await;
    let is_updated = || world.history(&issue).contains("Pull request updated").then_some(());
    eventually("the follow-up", is_updated).await;

    assert_has(&world.agents.turns("implementer").pop().unwrap().prompt, "from task 1");
    assert_eq!(world.github.file(REPO, &opened.head, "api/1").unwrap(), "made again\n");
}

#[tokio::test]
async fn an_application_that_does_not_start_is_found_before_any_model_is_paid() {
    let world = feature_shop("journey: {run: sh e2e/run.sh, app: {run: ./serve, ready: 'false'}}\n", 1).await;

    let ran = world.run().await;

    assert_has(
        ran.assert_stopped("environment").report(),
        "The journey cannot run: `./serve` failed with exit code 127",
    );
    assert_eq!(world.agents.order(), [""; 0]);

    world.configure("gate: 'true'\njourney: sh e2e/run.sh\n");
    let doctor = world.cli(&["doctor", "--repo", "checkout"]).await;
    assert_eq!(doctor.code, 1);
    assert_has(&doctor.stdout, "No pull request opens until it passes.");
}

#[tokio::test]
async fn a_step_is_locked_in_a_file_of_any_name_and_its_writer_may_withdraw_a_claim() {
    let world = feature_shop("journey: python3 journey.py\n", 1).await;
    world.commit(&[("journey.py", "import os\n")]);
    let writes = |claims: Value| {
        delivers("printf 'import os\nassert os.path.exists(\"api/1\")\n' > journey.py").with("step_proves", claims)
    };
    world.agents.script("test_writer", [writes(json!(["AC1", "AC2"])), writes(json!(["AC1"]))]);
    world.agents.script("checker", [refuses("It does not prove AC2."), agrees()]);
    let honest = "mkdir api; touch api/1 api/1.py; sed -i 's/^#//' journey.py";
    world.agents.script("implementer", [delivers("sed -i 's/^assert/#&/' journey.py"), delivers(honest)]);

    let ran = world.run().await;

    assert_has(&world.agents.turns("implementer")[1].prompt, "## Your change to the agreed tests is refused");
    assert_has(ran.assert_approved(1).report(), "| the journey's step `Step 1` | ✅ fails | ✅ passes |");
    assert_has(ran.report(), "No test is named for AC2.");
}

#[tokio::test]
async fn a_journey_that_changes_tracked_files_is_red_unless_the_base_changes_them_too() {
    let world = journey_shop(1).await;
    world.commit(&[("e2e/steps/opens.sh", "echo again >> visits\n"), ("visits", "once\n"), ("api/prices", "none\n")]);
    world.agents.on("test_writer", |asked| {
        let step =
            if asked.nth == 0 { "echo few > api/prices; sh api/1" } else { "sh api/1 && grep -q cents api/prices" };
        acts(asked, &format!("echo '{step}' > 'e2e/steps/step 1.sh'"))
    });
    world.agents.on("implementer", |asked| match asked.nth {
        0 => acts(asked, "echo 'echo cents > api/prices' > api/1"),
        _ => acts(asked, "echo true > api/1; echo cents > api/prices; sh e2e/steps/opens.sh"),
    });

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(&world.prompt_of("test_writer", 1), "changes tracked files as it runs");
    assert_has(&world.prompt_of("implementer", 1), "it tested another tree than would be pushed: api/prices");
    assert_has(ran.report(), "⚠️ Its run rewrites `visits`");
    assert_eq!(files_on(&world, ran.branch()), ["api/1", "api/prices", "e2e/steps/step 1.sh"]);
}

#[tokio::test]
async fn a_step_is_not_blamed_for_a_file_that_an_earlier_task_left_out_of_date() {
    let app = "{run: ls api > routes && touch /tmp/up, ready: test -e /tmp/up}";
    let world = feature_shop(&format!("journey: {{run: sh e2e/run.sh, app: {app}}}\n"), 0).await;
    world.commit(&[("api/0", "true\n"), ("routes", "0\n")]);
    let tasks = [("1", "none"), ("2", "Step 2")].map(|(id, step)| task_with(id, json!({"journey_step": step})));
    world.agents.script("planner", [proposes(tasks)]);
    world.agents.on("test_writer", |asked| acts(asked, "echo 'test -e api/2' > 'e2e/steps/step 2.sh'"));
    world.agents.on("implementer", |asked| acts(asked, ["touch api/1", "touch api/2", "ls api > routes"][asked.nth]));

    world.run().await.assert_approved(1);

    assert_eq!(world.agents.turns("test_writer").len(), 1);
    assert_has(&world.prompt_of("implementer", 2), "it tested another tree than would be pushed: routes");
}

#[tokio::test]
async fn an_application_that_cannot_start_on_a_red_base_may_rewrite_a_file_once_it_is_mended() {
    let app = "{run: test ! -e broken && echo made > routes && touch /tmp/up, ready: test -e /tmp/up}";
    let world = feature_shop(&format!("journey: {{run: sh e2e/run.sh, app: {app}}}\n"), 0).await;
    world.commit(&[("broken", "it does not start\n"), ("routes", "old\n")]);
    world.agents.script("planner", [proposes([task_with("1", json!({"journey_step": "none"}))])]);
    world.agents.on("implementer", |asked| acts(asked, "rm broken"));

    let ran = world.run().await;

    assert_has(ran.assert_approved(1).report(), "⚠️ Its run rewrites `routes`");
}
