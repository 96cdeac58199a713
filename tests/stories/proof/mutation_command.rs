//! Mutation by a repository's own command.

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
async fn off_is_said() {
    let ran = shop(json!("off")).await.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "Not run: `mutation` is off.");
}
