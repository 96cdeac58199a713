//! Real projects with no settings of ours, whose dependencies come from the public registries.

use crate::world::*;

struct Story<'a> {
    project: &'a str,
    spec: &'a str,
    /// The first turn adds a test that fails; the second makes it pass.
    turns: [&'a str; 2],
    red_output: &'a str,
    gate: &'a str,
    /// What the reviewer runs, and what that prints.
    trial: (&'a str, &'a str),
    changes: &'a [&'a str],
}

async fn assert_builds(story: Story<'_>) {
    let world = World::with_repository(story.project).await;
    world.agents.script("implementer", story.turns.map(delivers));
    world.agents.script("reviewer", [approves().after(story.trial.0)]);

    let ran = world.run_spec(story.spec).await;

    ran.assert_approved(1);
    assert_has(
        &steady(ran.report()),
        &format!("| `{}` | ✅ passed in TIME, 1 test | ✅ passed in TIME, 2 tests |", story.gate),
    );
    assert_has(ran.report(), "New and changed tests, on the base's code: 1 red.");
    assert_has(&world.prompt_of("implementer", 1), story.red_output);
    assert_has(&only(world.agents.turns("reviewer")).printed, story.trial.1);
    assert_eq!(world.changed_on(ran.branch()), story.changes);
}

#[tokio::test]
async fn a_rust_project_is_built() {
    let test = r#"mkdir tests; cat > tests/refunds.rs <<'END'
#[test]
fn a_refund_keeps_its_sign() {
    assert_eq!(till::price(-5), "-0.05");
}
END"#;
    let fix = r#"sed -i 's|let mut text = String::new();|let mut text = String::from(if cents < 0 { "-" } else { "" });\n    let cents = cents.unsigned_abs();|' src/lib.rs"#;
    assert_builds(Story {
        project: "till",
        spec: "# Show refunds\n\n## Acceptance criteria\n\n- -5 cents is `-0.05`\n- Other prices stay as they are\n",
        turns: [test, fix],
        red_output: "[assertion] tests/refunds.rs a_refund_keeps_its_sign\n",
        gate: "cargo test",
        trial: ("cargo test --test refunds", "1 passed"),
        changes: &["M src/lib.rs", "A tests/refunds.rs"],
    })
    .await;
}

#[tokio::test]
async fn a_python_project_is_built() {
    let test = r#"cat >> tests/test_names.py <<'END'


def test_a_final_dot_is_dropped():
    assert to_ascii("example.com.") == "example.com"
END
python -m pytest"#;
    assert_builds(Story {
        project: "domains",
        spec: "# Drop a final dot\n\n## Acceptance criteria\n\n- `example.com.` is `example.com`\n- Other dots stay\n",
        turns: [test, r#"sed -i 's/name.strip()/name.strip().removesuffix(".")/' src/domains/__init__.py"#],
        red_output: "[assertion] tests/test_names.py::test_a_final_dot_is_dropped\n",
        gate: "python -m pytest",
        trial: (
            "python -c 'import domains; print([domains.to_ascii(\"bücher.example.\")])'",
            "['xn--bcher-kva.example']",
        ),
        changes: &["M src/domains/__init__.py", "M tests/test_names.py"],
    })
    .await;
}

#[tokio::test]
async fn a_node_project_is_built_and_may_gain_a_dependency() {
    let test = r#"cat >> test/reminder.test.js <<'END'

test("a task is safe to show in a page", () => {
  assert.equal(reminder("<b>", 60_000), "&lt;b&gt; in 1 minute");
});
END"#;
    let fix = r#"npm install --no-package-lock --no-audit escape-html@1
        sed -i -e '1i import escape from "escape-html";' -e 's/${task}/${escape(task)}/' index.js"#;
    assert_builds(Story {
        project: "reminders",
        spec: "# Escape tasks\n\n## Acceptance criteria\n\n- `<b>` is shown as text\n- Plain tasks stay as they are\n",
        turns: [test, fix],
        red_output: "[assertion] test/reminder.test.js > a task is safe to show in a page\n",
        gate: "npm test",
        trial: ("npm test", "pass 2"),
        changes: &["M index.js", "M package.json", "M test/reminder.test.js"],
    })
    .await;
}
