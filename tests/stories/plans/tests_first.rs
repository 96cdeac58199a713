//! A task that describes behaviour has its tests first, and they bind the tasks after it.

use super::support::*;

const TEST: &str = "tests/test_greet.sh";

async fn shop_with_behaviour() -> World {
    let world = shop("gate: for test in tests/*.sh; do sh $test || exit 1; done\ntests_first: auto\n").await;
    world.commit(&[("tests/test_polite.sh", "sh greet.sh | grep Hello\n")]);
    let greeting = task_with("1", json!({"verify": "When a name is given, `greet.sh Ada` prints `Hello, Ada`"}));
    commit_plan(&world, vec![greeting, task_with("2", json!({"verify": "The file parts/2 exists"}))]);
    let named = json!([{"criterion": "AC1", "path": TEST, "command": format!("sh {TEST}")}]);
    let writes = delivers(&format!("echo 'sh greet.sh Ada | grep \"Hello, Ada\"' > {TEST}")).with("tests", named);
    world.agents.script("test_writer", [writes]).script("checker", [reports(json!({"agreed": true}))]);
    on_task(&world, "1", |_| delivers(GOOD_EDIT));
    world
}

#[tokio::test]
async fn only_the_task_that_describes_behaviour_has_tests_written_and_agreed() {
    let world = shop_with_behaviour().await;

    let ran = run_plan(&world).await;

    ran.assert_approved(1);
    assert_eq!(world.agents.order(), ["test_writer", "checker", "implementer", "implementer", "reviewer"]);
    assert_has(&world.prompt_of("checker", 0), "When a name is given");
    assert_eq!(committed(|args| world.git(args), ran.branch()), ["1", "2"]);
    assert_eq!(files_on(&world, ran.branch()), ["greet.sh", "parts/2", TEST]);
}

#[tokio::test]
async fn a_later_task_cannot_gut_an_earlier_tasks_agreed_test() {
    let world = shop_with_behaviour().await;
    let guts = format!("echo true > {TEST}");
    world.agents.on("implementer", move |asked| match task_of(asked) {
        "1" => delivers(GOOD_EDIT),
        _ => builds(asked).after(&guts),
    });
    let refuses = reports(json!({"agreed": false, "problems": ["It asserts nothing now."]}));
    world.agents.script("checker", [reports(json!({"agreed": true})), refuses]).script("redefiner", [proposes([])]);

    let ran = run_plan(&world).await;

    assert_eq!(states(&ran.assert_stopped("blocked").json), ["1 done", "2 blocked"]);
    assert_has(&world.git(&["show", &format!("{}:{TEST}", ran.branch())]), "Hello, Ada");
    assert_eq!(world.agents.turns("reviewer").len(), 0);
}
