//! New and changed tests, run on the base's code.

use serde_json::json;

use super::support::*;
use crate::world::*;

#[tokio::test]
async fn the_reviewer_and_the_pull_request_learn_which_tests_fail_without_the_change() {
    let world = shop("").await;
    let weak = ("says something", "assert.ok(greet().length > 0);");
    let new_module = r#"echo 'exports.word = "Hello";' > words.js
        printf '%s\n' 'const { word } = require("./words");' 'const test = require("node:test");' \
            'const assert = require("node:assert");' 'test("has a word", () => assert.equal(word, "Hello"));' > words.test.js"#;
    let act = delivers(GOOD_EDIT).after(&add_tests(&[BY_NAME, weak])).after(new_module);
    world.agents.script("implementer", [act.with("tests", naming(&[BY_NAME.0, weak.0]))]);

    let ran = world.run().await;

    assert_eq!(flags(&ran.assert_approved(1).json), ["criterion_not_red"]);
    for told in [ran.report(), &world.prompt_of("reviewer", 0)] {
        assert_has(told, "No test of AC2 was seen to fail without the change.");
        assert_has(told, "`greets by name` in `greet.test.js` fails without the change.");
        assert_has(told, "`says something` in `greet.test.js` passes without the change.");
        assert_has(told, "`has a word` in `words.test.js` does not compile or load without the change.");
        assert_lacks(told, "`is polite` in");
    }
    assert_has(ran.report(), &format!("| `{}` | ⚠️ passes | ✅ passes |", command_for(weak.0)));
}

#[tokio::test]
async fn a_test_whose_title_is_a_variable_does_not_take_its_neighbours_failure() {
    let world = shop("").await;
    let rows =
        format!("echo 'for (const row of [1, 2]) {{ test(`${{row}}`, () => assert.ok(greet(row))); }}' >> {TESTS}");

    let ran = world.edit(&format!("{GOOD_EDIT}\n{rows}\n{}", add_tests(&[BY_NAME]))).prove(&[]).await;

    assert_has(ran.report(), "on the base's code: 1 red, 1 green.");
}

#[tokio::test]
async fn an_edited_test_whose_title_is_a_variable_does_not_take_another_files_pass() {
    let world = shop("").await;
    let rows = "const test = require('node:test'), assert = require('node:assert');\n\
                for (const row of []) { test(`${row}`, () => {\n  assert.ok(row);\n}); }\n";
    world.commit(&[("rows.test.js", rows)]);

    let edit = "sed -i '3a assert.ok(row.length);' rows.test.js";
    let ran = world.edit(&format!("{GOOD_EDIT}\n{edit}")).prove(&[]).await;

    assert_has(ran.report(), "on the base's code: 1 not run.");
}

#[tokio::test]
async fn a_test_whose_title_is_a_variable_and_that_never_runs_is_not_green() {
    let world = shop("").await;
    let rows = format!("echo 'for (const row of []) {{ test(`${{row}}`, () => assert.ok(greet(row))); }}' >> {TESTS}");

    let ran = world.edit(&format!("{GOOD_EDIT}\n{rows}\n{}", add_tests(&[BY_NAME]))).prove(&[]).await;

    assert_has(ran.report(), "on the base's code: 1 red, 1 not run.");
}

#[tokio::test]
async fn a_runner_that_names_no_passing_test_is_asked_to_so_that_one_that_it_never_runs_shows() {
    let world = shop("gate: python3 -m unittest").await;
    let case = |name: &str| {
        format!(
            "import unittest\n\nclass Shop(unittest.TestCase):\n    def {name}(self):\n        self.assertIn('Hello', open('greet.sh').read())\n"
        )
    };
    world.commit(&[("test_old.py", &case("test_old"))]);
    let writes = |file: &str, name| format!("cat > {file} <<'END'\n{}END", case(name));
    let act = delivers(&writes("test_new.py", "test_found")).after(&writes("shop_test.py", "test_lost"));
    world.agents.script("implementer", [act]);

    let ran = world.run().await;

    assert_eq!(
        under(ran.assert_approved(1).report(), "### New and changed tests"),
        "- `test_lost` in `shop_test.py` is not run by the gate.\n- `test_found` in `test_new.py` passes without the change."
    );
    assert_has(ran.report(), "The gate does not run the test `test_lost` in `shop_test.py`.");
}

#[tokio::test]
async fn with_a_runner_that_we_cannot_read_the_whole_gate_speaks_for_the_test_file() {
    let world = World::new().await;
    let test = r#"echo '[ "$(sh greet.sh Ada)" = "Hello, Ada" ]' >> test.sh"#;
    let claims = json!([
        {"criterion": "AC1", "path": "test.sh", "command": "sh test.sh"},
        {"criterion": "AC2", "path": "greet.sh", "command": "grep -q : greet.sh"},
    ]);
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(test).with("tests", claims)]);

    let ran = world.run().await;

    assert_has(ran.assert_approved(1).report(), "With `test.sh` as changed, the gate fails without the change.");
    assert_has(ran.report(), "No test results were recognised in the gate's output");
    assert_has(ran.report(), "What is named for AC2 does not look like one of the project's tests.");
}

#[tokio::test]
async fn rust_tests_that_share_a_file_with_their_code_are_taken_to_the_base_without_it() {
    let world = World::new().await;
    let lib = |greeting: &str, tests: &str| {
        format!(
            "pub fn greet(name: &str) -> String {{\n    {greeting}\n}}\n\n#[cfg(test)]\nmod tests {{\n    \
             use super::*;\n\n    #[test]\n    fn is_polite() {{\n        \
             assert!(greet(\"\").starts_with(\"Hello\"));\n    }}\n{tests}}}\n"
        )
    };
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    world.commit(&[
        ("Cargo.toml", manifest),
        (".gitignore", "/target\n"),
        ("src/lib.rs", &lib(r#""Hello".into()"#, "")),
    ]);
    world.configure("setup: []\ngate: cargo test --offline --lib\nmutation: off\n");
    let changed = lib(
        r#"if name.is_empty() { "Hello".into() } else { format!("Hello, {name}") }"#,
        "#[test]\nfn by_name() { assert_eq!(greet(\"Ada\"), \"Hello, Ada\"); }\n\
         #[test]\nfn no_name() { assert_eq!(greet(\"\"), \"Hello\"); }\n",
    );
    world.agents.script("implementer", [delivers(&format!("cat > src/lib.rs <<'END'\n{changed}END"))]);

    let ran = world.run().await;

    assert_eq!(
        under(ran.assert_approved(1).report(), "### New and changed tests"),
        "- `by_name` in `src/lib.rs` fails without the change.\n- `no_name` in `src/lib.rs` passes without the change."
    );
}

#[tokio::test]
async fn neither_new_code_that_is_called_a_test_nor_a_failure_behind_exit_code_0_proves_a_criterion() {
    let world = shop("").await;
    let named = |path: &str, command: &str| {
        json!(["AC1", "AC2"].map(|id| json!({"criterion": id, "path": path, "command": command})))
    };
    let hides = delivers("echo 'exports.x = 1;' > names.js")
        .with("tests", named(TESTS, "printf 'TAP version 13\\nnot ok 1 - names\\n1..1\\n'"));
    world.agents.script("implementer", [hides, delivers("").with("tests", named("names.js", "node names.js"))]);

    let ran = world.run().await;

    assert_has(&world.prompt_of("implementer", 1), "ended with exit code 0, although tests failed");
    assert_eq!(flags(&ran.assert_approved(1).json), ["gate_misses_change", "criterion_untested"]);
}
