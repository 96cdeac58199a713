//! How `run` is given a plan, and what its flags leave out.

use stand_ins::model::{Cli, Move};

use super::support::*;

#[tokio::test]
async fn a_plan_that_cannot_be_built_is_refused_before_anything_is_stored() {
    let world = shop_with_plan("", 2).await;
    let circle = vec![task_with("1", json!({"after": ["2"]})), task_with("2", json!({"after": ["1"]}))];
    for (name, text) in [
        ("circle.json", plan_text(circle)),
        ("twice.json", plan_text(vec![task("1"), task("1")])),
        ("long.json", plan_text(tasks(501))),
        ("cut.json", "{\"tasks\": [".into()),
        ("prose.md", "Nothing to tick here.\n".into()),
    ] {
        std::fs::create_dir_all(world.path("plans")).unwrap();
        std::fs::write(world.path("plans").join(name), text).unwrap();
    }

    let mut said = String::new();
    for args in [
        &["plans/circle.json"][..],
        &["plans/twice.json"],
        &["plans/long.json"],
        &["plans/cut.json"],
        &["--plan", "plans/prose.md"],
        &["--plan", "plans/absent.md"],
        &["plans"],
        &["checkout/.specs/basket", "--plan", "plans/prose.md"],
    ] {
        let output = world.cli(&[&["run", "--repo", "checkout", "--json"], args].concat()).await;
        assert_eq!((output.code, output.stdout.as_str()), (2, ""), "{args:?}");
        said += &format!("$ run {}\n{}", args.join(" "), output.stderr);
    }

    assert_snapshot!("refusals", said);
    assert_eq!(world.cli(&["status", "--json"]).await.stdout, "{\"builds\":[]}\n");
}

#[tokio::test]
async fn a_plan_that_is_all_done_says_so_with_no_turn() {
    let world = shop("").await;
    commit_plan(&world, ["1", "2"].map(|id| task_with(id, json!({"status": "done"}))).into());

    let ran = run_plan(&world).await;

    let found =
        (ran.output.code, ran.json["status"].as_str(), ran.json["reason"].as_str(), ran.json["branch"].as_str());
    assert_eq!(found, (0, Some("unreviewed"), Some("plan_done"), None));
    assert_eq!(states(&ran.json), ["1 done", "2 done"]);
    assert_eq!(world.agents.order(), [""; 0]);
}

#[tokio::test]
async fn a_checklist_that_head_lacks_is_followed_and_stays_off_the_branch() {
    let world = shop("").await;
    let checklist = "- [ ] Keep a basket\n- [ ] Add up the total\n";
    for (place, objective, branch) in [
        ("checkout/basket.md", &[][..], "agent/basket"),
        ("outside.md", &["--text", "Let customers collect things"], "agent/let-customers-collect-things"),
    ] {
        std::fs::write(world.path(place), checklist).unwrap();

        let ran = run_with(&world, &[&["--plan", place], objective].concat()).await;

        assert_eq!(ran.assert_approved(1).branch(), branch);
        assert_eq!(files_on(&world, branch), ["parts/1", "parts/2"]);
        assert_eq!(std::fs::read_to_string(world.path(place)).unwrap(), checklist);
        assert_lacks(ran.report(), world.path("").to_str().unwrap());
    }
}

#[tokio::test]
async fn no_judge_ends_unreviewed_without_polish_and_silent_leaves_the_progress_out() {
    let world = shop_with_plan("polish: true\n", 2).await;

    let usual = run_with(&world, &["checkout/.specs/basket", "--no-judge"]).await;
    let silent = run_with(&world, &["checkout/.specs/basket", "--no-judge", "--silent"]).await;

    for ran in [&usual, &silent] {
        assert_eq!(
            (ran.output.code, ran.json["status"].as_str(), ran.json["rounds"].as_u64()),
            (0, Some("unreviewed"), Some(0))
        );
        assert_eq!(states(&plan_on(&world, ran.branch())), ["1 done", "2 done"]);
    }
    assert_eq!(world.agents.order(), ["implementer"; 4]);
    assert_eq!(silent.output.stderr, format!("The work is on the branch {}\n", silent.branch()));
    assert_snapshot!("unreviewed", steadier(&format!("{}\n{}", usual.output.stderr, usual.report())));
}

#[tokio::test]
async fn tail_prints_what_the_agent_does_even_with_no_terminal() {
    let world = World::new().await;
    let report = Move::Report(json!({"status": "delivered", "summary": "The greeting takes a name."}));
    let turn = vec![Move::shell("cat test.sh"), Move::write("greet.sh", "echo \"Hello${1:+, $1}\"\n"), report];
    world.cast("implementer", Cli::Claude).model.script("implementer", [turn]);

    let ran = run_with(&world, &["--text", SPEC, "--tail"]).await;

    let stderr = &ran.assert_approved(1).output.stderr;
    let places =
        ["Base: ", "  > Bash cat test.sh\n", "  > Write greet.sh\n", "Round 1: "].map(|part| stderr.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{stderr}");
}
