//! A night's work, with all that can go wrong in it.

use std::process::Stdio;

use super::support::*;

const REDEFINED: &str = "Round the total before it is compared.";

#[tokio::test]
async fn thirty_tasks_outlast_a_block_a_rollback_and_a_kill_and_none_is_paid_twice() {
    let (world, pause) = (shop("scope: [\"parts/**\", broken]\n").await, Pause::new());
    let mut list = tasks(30);
    list[0]["status"] = json!("done");
    list[1]["estimate"] = json!({"hours": 2});
    list[4]["modifies"] = json!(["parts/legacy"]);
    list[11]["after"] = json!(["10"]);
    let plan = json!({"feature": "basket", "owner": "maintainer", "tasks": list});
    world.commit(&[(PLAN, &format!("{plan:#}\n")), (".specs/basket/guidelines.md", "Prices are whole cents.\n")]);
    let held = pause.clone();
    world.agents.on("implementer", move |asked| match task_of(asked) {
        "3" => builds(asked).after(&format!("sed -i s/pending/done/ {PLAN}")),
        "10" if !asked.prompt.contains(REDEFINED) => breaks(asked).after("touch parts/abandoned"),
        "11" => builds(asked).after("ls . parts"),
        "16" => builds(asked).paused(&held),
        _ => builds(asked),
    });
    let mut fifth = anew("5", "Create parts/5, since there is no legacy part.");
    fifth["cause"] = json!("environment");
    world.agents.script("redefiner", [proposes([fifth, anew("10", REDEFINED), anew("2", "REWRITTEN")])]);

    let args = ["run", "--repo", "checkout", "checkout/.specs/basket"];
    let mut first = world.command(&args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    pause.reached().await;
    first.kill().await.unwrap();
    pause.release();
    let ran = run_plan(&world).await;

    ran.assert_approved(1);
    let first_pass = [2, 3, 4, 6, 7, 8, 9, 10, 10, 11, 13, 14, 15, 16].into_iter().chain(16..=30);
    let mut expected: Vec<String> = first_pass.chain([5, 10, 12]).map(|id| id.to_string()).collect();
    assert_eq!(worked_on(&world), expected);
    assert_eq!(others(&world), ["redefiner", "reviewer"]);
    assert_has(&turn_for(&world, "2").prompt, "Prices are whole cents.");
    for left in ["broken", "abandoned"] {
        assert_lacks(&turn_for(&world, "11").printed, left);
    }
    for failure in ["parts/legacy", "the total is off by one"] {
        assert_has(&world.prompt_of("redefiner", 0), failure);
    }

    expected.dedup();
    expected.remove(expected.iter().position(|id| id == "10").unwrap());
    assert_eq!(committed(|args| world.git(args), ran.branch()), expected);
    assert_eq!(files_on(&world, ran.branch()).len(), 29);
    let (written, all_done) = (plan_on(&world, ran.branch()), (1..=30).map(|id| format!("{id} done")));
    assert_eq!(states(&written), all_done.collect::<Vec<_>>());
    assert_eq!(states(&ran.json), states(&written));
    assert_eq!((&written["owner"], &written["redefinitionPass"]), (&json!("maintainer"), &json!(1)));
    assert_eq!(written["tasks"][1], task_with("2", json!({"estimate": {"hours": 2}, "status": "done"})));
    assert_eq!(written["tasks"][9]["do"], REDEFINED);
    let third = world.git(&["log", "--format=%H", "--grep=^Task: 3$", ran.branch()]);
    assert_eq!(states(&plan_on(&world, &third))[3], "4 pending");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}
