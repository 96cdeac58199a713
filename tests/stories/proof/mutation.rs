//! Mutation of the changed lines, with the real tools and with a repository's own command.

use serde_json::{Value, json};

use crate::world::*;

/// Its implementer changes line 2 of greet.sh, and nothing more when it is asked again.
async fn shop(mutation: Value) -> World {
    let world = World::new().await;
    world.configure(&json!({"gate": "sh test.sh", "mutation": mutation}).to_string());
    world.agents.script("implementer", [delivers(GOOD_EDIT)]);
    world
}

fn command(shell: &str) -> Value {
    json!({"command": shell, "report": "mutants.json"})
}

/// A report with a mutant on each of these lines of greet.sh.
fn report(mutants: &[(u32, &str)]) -> String {
    let mutant = |(line, status): &(u32, &str)| {
        let location = json!({"start": {"line": line, "column": 1}, "end": {"line": line, "column": 5}});
        json!({"id": "1", "mutatorName": "Call", "location": location, "replacement": "true", "status": status})
    };
    json!({"files": {"greet.sh": {"mutants": mutants.iter().map(mutant).collect::<Vec<_>>()}}}).to_string()
}

fn writes(mutants: &[(u32, &str)]) -> String {
    format!("echo '{}' > mutants.json", report(mutants))
}

/// The implementer moves a limit that no test comes near, so the mutants at the boundary survive.
async fn assert_survives(world: World, edit: &str, survivor: &str, score: &str) {
    world.with_tools().agents.script("implementer", [delivers(edit)]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), score);
    assert_has(&world.prompt_of("implementer", 1), survivor);
    assert_eq!(world.changed_on(ran.branch()).len(), 1);
}

#[tokio::test]
async fn cargo_mutants_runs_in_a_workspace_by_the_settings_of_the_base() {
    let world = World::new().await;
    let code = "pub fn is_free(total: u32) -> bool {\n    total > 40\n}\n\npub fn untouched() -> u32 {\n    7\n}\n\n\
                #[test]\nfn large_orders_ship_free() {\n    assert!(is_free(90) && !is_free(10));\n}\n";
    world.configure("gate: {run: cargo test --workspace --lib, dir: back}").commit(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("back/Cargo.toml", "[workspace]\nmembers = ['fees']\nresolver = '2'\n"),
        ("back/.cargo/mutants.toml", "exclude_re = ['-> bool', 'with ==']\n"),
        ("back/fees/Cargo.toml", "[package]\nname = 'fees'\nedition = '2021'\n"),
        ("back/fees/src/lib.rs", code),
    ]);

    let survivor = "back/fees/src/lib.rs:2: replace > with >= in is_free";
    assert_survives(world, "sed -i s/40/50/ back/fees/src/lib.rs", survivor, "caught 1 of 2 mutants").await;
}

#[tokio::test]
async fn stryker_runs_the_gates_test_command() {
    let world = World::new().await;
    let test = "const isFree = require('./[fees]');\n\
                require('node:test')('large orders ship free', () => require('assert')(isFree(90) && !isFree(10)));\n";
    world.configure("gate: cd web && node --test").commit(&[
        ("web/package.json", "{}"),
        ("web/[fees].js", "module.exports = function (total) {\n  return total > 40;\n};\n"),
        ("web/fees.test.js", test),
    ]);

    let survivor = "web/[fees].js:2: replace total > 50 with total >= 50";
    assert_survives(world, "sed -i s/40/50/ 'web/[fees].js'", survivor, "caught 3 of 4 mutants").await;
}

#[tokio::test]
async fn cosmic_ray_is_not_misled_by_compiled_files_that_set_up_left() {
    let world = World::new().await;
    let test = "import fees, unittest\n\n\nclass Fees(unittest.TestCase):\n    def test_large_orders_ship_free(self):\n        \
                assert fees.is_free(90) and not fees.is_free(10)\n";
    let settings = "setup: python3 -m compileall -q --invalidation-mode unchecked-hash api\n\
                    gate: {run: python3 -m unittest, dir: api}";
    world.configure(settings).commit(&[
        (".gitignore", "__pycache__\n"),
        ("api/fees.py", "def is_free(total):\n    return total > 40\n\n\nUNTOUCHED = 7\n"),
        ("api/test_fees.py", test),
    ]);

    let survivor = "api/fees.py:2: replace return total > 50 with return total >= 50";
    assert_survives(world, "sed -i s/40/50/ api/fees.py", survivor, "caught 1 of 4 mutants").await;
}

#[tokio::test]
async fn survivors_go_back_once_cost_no_round_and_then_reach_the_reviewer() {
    let world = shop(command(&writes(&[(1, "Survived"), (2, "Survived"), (2, "Killed")]))).await;
    world.agents.script("implementer", [delivers(GOOD_EDIT), delivers("echo '# More.' >> test.sh")]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_eq!(world.agents.order(), ["implementer", "implementer", "reviewer"]);
    for prompt in [world.prompt_of("implementer", 1), world.prompt_of("reviewer", 0)] {
        assert_has(&prompt, "greet.sh:2: replace echo with true");
        assert_lacks(&prompt, "greet.sh:1:");
    }
    assert_has(ran.report(), "caught 1 of 2 mutants");
    assert_eq!(world.changed_on(ran.branch()), ["M greet.sh", "M test.sh"]);
}

#[tokio::test]
async fn survivors_that_a_better_test_catches_are_gone() {
    let (caught, missed) = (writes(&[(2, "Killed")]), writes(&[(2, "Survived")]));
    let world = shop(command(&format!("if grep -q Ada test.sh; then {caught}; else {missed}; fi"))).await;
    world.agents.script("implementer", [delivers(GOOD_EDIT), delivers("echo 'sh greet.sh Ada | grep Ada' >> test.sh")]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "caught 1 of 1 mutant.");
    assert_lacks(&world.prompt_of("reviewer", 0), "replace echo");
}

#[tokio::test]
async fn a_command_gets_the_written_lines_alone_and_its_failure_is_shown() {
    let world = shop(command(r#"echo "lines: $MUTATION_LINES."; cat "$MUTATION_DIFF"; exit 3"#)).await;
    world.commit(&[("old.sh", "echo one\necho two\necho three\n"), ("shorter.sh", "echo four\necho five\n")]);
    let edit = "mv old.sh moved.sh; sed -i 1d shorter.sh; echo true >> test.sh; echo true > \"it's new.sh\"; ln -s greet.sh link.sh";
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(edit)]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "failed, so nothing is known");
    assert_has(ran.report(), "lines: greet.sh:2-2,it's new.sh:1-1.");
    assert_has(ran.report(), "@@ -1,0 +2,1 @@\n+echo \"Hello${1:+, $1}\"\n");
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn a_report_that_was_already_in_the_tree_does_not_count() {
    let world = shop(command("true")).await;
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(&writes(&[(2, "Killed")]))]);

    let ran = world.run().await;

    assert_has(ran.report(), "it wrote nothing to `mutation.report`");
    assert_lacks(ran.report(), "caught 1");
}

#[tokio::test]
async fn a_run_that_is_cut_short_keeps_what_it_found_and_says_so() {
    let mut setting = command(&format!("{}; sleep 600", writes(&[(2, "Killed"), (2, "Pending")])));
    setting["timeout"] = json!("3s");

    let ran = shop(setting).await.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "was cut short with 1 to go; until then the tests caught 1 of 1 mutant");
}

#[tokio::test]
async fn what_is_missing_is_named_for_each_language() {
    let world = shop(json!("auto")).await;
    world
        .agents
        .script("implementer", [delivers(GOOD_EDIT).after("echo 'LIMIT = 1' > fees.py; echo 'f(1)' > fees.js")]);

    let ran = world.run().await;

    ran.assert_approved(1);
    for advice in ["Install cosmic-ray", "Add `@stryker-mutator/core`", "To mutate `.sh` files, set `mutation:"] {
        assert_has(ran.report(), &format!("Not run. {advice}"));
    }
}

#[tokio::test]
async fn off_is_said_and_asks_for_no_tool() {
    let ran = shop(json!("off")).await.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "Not run: `mutation` is off.");
    assert_lacks(ran.report(), "To mutate");
}
