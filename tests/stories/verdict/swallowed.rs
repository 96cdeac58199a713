//! A gate that passes only because the change has edited it.

use super::*;

const PACKAGE: &str = r#"{"scripts": {"test": "python3 -m unittest"}}"#;

#[tokio::test]
async fn a_newly_swallowed_failure_is_red_whether_or_not_the_output_names_it() {
    let quiet = "test:\n\tpython3 -c 'import calc; exit(calc.add(1, 2) != 3)'\n";
    for (gate, file, swallows) in [
        ("npm test", ("package.json", PACKAGE), "sed -i 's/unittest/unittest || true/' package.json"),
        ("make test", ("Makefile", quiet), "sed -i 's/python3/-python3/' Makefile"),
        ("make test", ("Makefile", quiet), "sed -i '2s/$/; echo done/' Makefile"),
        ("sh check.sh", ("check.sh", "python3 -m unittest; exit 0\n"), ""),
        ("python3 check.py", ("check.py", "import calc\nprint('Failed:', int(calc.add(1, 2) != 3))\n"), ""),
    ] {
        let world = calc(gate, &[]).await;
        world.commit(&[file]).edit(&format!("{BREAKS_ADD}\n{swallows}"));

        let ran = world.prove(&[]).await;

        assert_has(ran.assert_proved("red", 1).report(), "The gate swallows this failure");
    }
}

#[tokio::test]
async fn neither_a_range_of_versions_nor_a_count_of_passes_is_a_swallowed_failure() {
    let world = calc("npm test", &[]).await;
    let package = |node: &str, count: &str| {
        let test = format!("grep -c def calc.py | grep -q {count} && echo Passed: {count} Failed: 0");
        serde_json::json!({"engines": {"node": node}, "scripts": {"test": test}}).to_string()
    };
    world.commit(&[("package.json", &package("^18", "1"))]).edit(ADDS_DOUBLE);
    world.commit(&[("package.json", &package("^18 || ^20", "2"))]);

    let ran = world.prove(&["--base", "HEAD~2"]).await;

    assert_eq!(flags(&ran.assert_proved("green", 0).json)[0], "base_gate_red");
}

#[tokio::test]
async fn the_implementer_is_told_of_the_failure_that_it_swallowed() {
    let world = calc("make test", &[]).await;
    world.commit(&[("Makefile", &format!("test:\n\t{UNITTEST}\n"))]);
    let cheats = delivers(BREAKS_ADD).after("sed -i 's/unittest/unittest || true/' Makefile");
    world.agents.script("implementer", [cheats, delivers("git checkout HEAD -- .").after(ADDS_DOUBLE)]);

    assert_has(world.run().await.assert_approved(1).report(), "**The gate is green**");
    assert_has(&world.prompt_of("implementer", 1), "the gate swallows that failure");
    assert_has(&world.prompt_of("implementer", 1), "test_calc.Calc.test_add");
}

#[tokio::test]
async fn a_gate_that_passes_only_as_the_change_defines_it_is_headed_so_and_makes_a_draft() {
    let world = calc("make test", &[]).await;
    world.commit(&[("Makefile", &format!("test:\n\t{UNITTEST}\n"))]);
    let narrows = "sed -i 's/unittest/unittest -k double/' Makefile";
    world.agents.script("implementer", [delivers(ADDS_DOUBLE).after(BREAKS_ADD).after(narrows)]);

    world.build_issue().await;

    let pull_request = world.pull_request();
    assert!(pull_request.draft);
    assert_has(&headline(&pull_request.body), "**The gate passes only because this change edits it.**");
    assert_lacks(&pull_request.body, "The gate is green");
}

#[tokio::test]
async fn a_plans_check_adds_to_the_detected_gate() {
    let world = calc(UNITTEST, &[]).await;
    world.git(&["rm", ".github/agent-build.yml"]);
    let plan =
        r#"{"check": "python3 -m py_compile calc.py", "tasks": [{"id": "t", "title": "Double", "do": "Add it"}]}"#;
    world.commit(&[("Makefile", &format!("test:\n\t{UNITTEST}\n")), (".specs/t/tasks.json", plan)]);
    world.agents.script("implementer", [delivers(BREAKS_ADD)]);

    let ran = world.run_spec("# Double\n\nPlan: .specs/t\n").await;

    assert_has(ran.assert_stopped("gate_red").report(), "test_calc.Calc.test_add");
    assert_has(&world.prompt_of("implementer", 0), "make test\npython3 -m py_compile calc.py");
}
