//! What holds for each task.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::support::*;

#[tokio::test]
async fn a_stop_in_the_middle_of_a_task_keeps_only_finished_work() {
    let (world, pause) = (shop_with_plan("", 3).await, Pause::new());
    let held = pause.clone();
    on_task(&world, "2", move |asked| breaks(asked).paused(&held));
    let mut run = world.command(&["run", "checkout/.specs/basket", "--repo", "checkout", "--json"]);
    let run = run.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    pause.reached().await;

    kill_process(Pid::from_raw(run.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();
    let ended: Value = serde_json::from_slice(&run.wait_with_output().await.unwrap().stdout).unwrap();

    let branch = ended["branch"].as_str().unwrap();
    assert_eq!(ended["status"], "cancelled");
    assert_eq!(files_on(&world, branch), ["parts/1"]);
    assert_eq!(states(&plan_on(&world, branch)), ["1 done", "2 pending", "3 pending"]);
}

#[tokio::test]
async fn on_a_red_base_a_task_may_leave_the_gate_red_only_until_it_has_been_green() {
    let world = shop("").await;
    world.commit(&[("broken", "the total is off by one\n")]);
    commit_plan(&world, vec![task_with("1", json!({"check": "test -e parts/1"})), task("2"), task("3")]);
    world.agents.on("implementer", |asked| match asked.nth {
        0 => builds(asked).after("echo 'error: one more' >> broken"),
        1 | 3 => breaks(asked),
        _ => builds(asked).after("rm -f broken"),
    });

    let ran = run_plan(&world).await;

    ran.assert_approved(1);
    assert_eq!(worked_on(&world), ["1", "1", "2", "3", "3"]);
    assert_has(&world.prompt_of("implementer", 4), "the total is off by one");
}

#[tokio::test]
async fn final_entries_run_at_the_end_where_a_check_that_no_longer_passes_is_flagged() {
    let world = shop("gate: [\"true\", {run: test -e parts/3, final: true}]\n").await;
    let checked = |id| task_with(id, json!({"check": format!("test -e parts/{id}")}));
    commit_plan(&world, vec![checked("1"), checked("2"), task("3")]);
    on_task(&world, "2", |asked| builds(asked).after("rm parts/1"));

    let ran = run_plan(&world).await;

    ran.assert_approved(1);
    assert_eq!(worked_on(&world), ["1", "2", "3"]);
    assert_has(&world.prompt_of("reviewer", 0), "does not pass on this tree");
    for part in ["`test -e parts/1` belongs to a finished task", "| ⚠️ its check or a test fails |", "| ✅ check |"]
    {
        assert_has(ran.report(), part);
    }
}

#[tokio::test]
async fn a_task_that_changes_nothing_is_done_only_by_a_check_that_passes() {
    let world = shop("").await;
    commit_plan(&world, vec![task("1"), task_with("2", json!({"check": "test -e parts/1"})), task("3")]);
    let ticks = format!("sed -i s/pending/done/ {PLAN}");
    world.agents.on("implementer", move |asked| if task_of(asked) == "1" { builds(asked) } else { delivers(&ticks) });
    world.agents.script("redefiner", [proposes([])]);

    let ran = run_plan(&world).await;

    assert_eq!(states(&ran.assert_stopped("blocked").json), ["1 done", "2 done", "3 blocked"]);
    assert_eq!(states(&plan_on(&world, ran.branch())), states(&ran.json));
}

#[tokio::test]
async fn partial_commits_the_green_part_and_what_depends_on_it_waits_for_the_rest() {
    let world = shop("").await;
    commit_plan(&world, vec![task("1"), task_with("2", json!({"after": ["1"]}))]);
    on_task(&world, "1", |asked| {
        builds(asked).with("status", json!("partial")).with("remaining", json!("The discounts"))
    });

    let ran = run_plan(&world).await;

    ran.assert_approved(1);
    assert_eq!(committed(|args| world.git(args), ran.branch()), ["1", "1-rest", "2"]);
    assert_has(&turn_for(&world, "1-rest").prompt, "The discounts");
    assert!(states(&plan_on(&world, ran.branch())).contains(&"1-rest done".into()));
}

#[tokio::test]
async fn tasks_share_a_session_unless_the_context_is_reset_to_the_last_note() {
    for (settings, session) in [("", Some("the-session")), ("context: reset\n", None)] {
        let world = shop(settings).await;
        commit_plan(&world, vec![task("1"), task_with("2", json!({"after": ["1"], "files": ["greet.sh"]}))]);
        on_task(&world, "1", |asked| builds(asked).with("note", json!("Totals live in one place.")));

        run_plan(&world).await.assert_approved(1);

        let second = turn_for(&world, "2");
        assert_eq!(second.session.as_deref(), session);
        assert_has(&second.prompt, "greet.sh");
        if session.is_none() {
            assert_has(&second.prompt, "Totals live in one place.");
            assert_has(&second.prompt, "Part 1 is in place.");
        }
    }
}

#[tokio::test]
async fn the_plans_check_is_the_gate_where_the_settings_name_none_and_spec_md_gives_the_criteria() {
    let world = shop("").await;
    let plan = json!({"feature": "basket", "check": "test ! -e broken", "judge": "Mind the cents.", "tasks": tasks(2)});
    world.configure("mutation: off\ntests_first: false\n");
    world.commit(&[(PLAN, &plan.to_string()), (".specs/basket/spec.md", SPEC)]);
    world.agents.script("reviewer", [approves()]);

    let ran = run_plan(&world).await;

    assert_has(ran.assert_approved(1).report(), "test ! -e broken");
    for part in ["Mind the cents.", "AC2"] {
        assert_has(&world.prompt_of("reviewer", 0), part);
    }
    let verified = world.cli(&["verify", "--repo", "checkout", ran.branch()]).await;
    assert_eq!(verified.code, 0, "{verified:#?}");
}
