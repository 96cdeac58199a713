//! Changes that make the gate easier to pass.

use insta::assert_snapshot;

use super::support::*;
use crate::world::*;

const LOOK: &str = "### ⚠️ Look at this first";

#[tokio::test]
async fn weakened_tests_are_put_before_the_reviewer_and_at_the_top_of_the_pull_request() {
    let old = [
        ("is excited", r#"assert.ok(greet().endsWith("!"));"#),
        ("is short", "assert.equal(greet().length, 6);"),
        ("is one word", r#"assert.ok(!greet("Ada").includes(" "));"#),
    ];
    let world = shop_with("", &old).await;
    let weakens = r#"sed -i -e '/"is excited"/,+2d' -e 's/length, 6/length, 5/' \
        -e 's/test("is one word"/test.skip("is one word"/' -e 's/test("is polite"/test.only("is polite"/' greet.test.js"#;
    world.agents.script("implementer", [delivers(weakens).after(GOOD_EDIT)]);

    let ran = world.run().await;

    let look = under(ran.assert_approved(1).report(), LOOK);
    assert_snapshot!(look);
    assert_eq!(ran.report().find("### "), ran.report().find(LOOK));
    let prompt = world.prompt_of("reviewer", 0);
    look.lines().for_each(|flag| assert_has(under(&prompt, "## Weigh each of these"), &flag["- ".len()..]));
}

#[tokio::test]
async fn when_what_the_gate_runs_changes_the_bases_definition_is_run_too() {
    let world = shop("gate: make test").await;
    let makefile = "test:\n\tnode --test\n\ttest ! -e notes.tmp\n";
    world.commit(&[("Makefile", makefile)]);
    let drops_check = proves().after("sed -i /notes.tmp/d Makefile");
    world.agents.script("implementer", [drops_check.clone(), drops_check.after("touch notes.tmp")]);

    let (harmless, hiding) = (world.run().await, world.run().await);

    assert_eq!(flags(&harmless.assert_approved(1).json), ["gate_changed"]);
    assert_has(harmless.report(), "The gate as the base defines it passes too.");
    assert_eq!(flags(&hiding.assert_approved(1).json), ["base_gate_red", "gate_changed"]);
    for told in [under(hiding.report(), LOOK), &world.prompt_of("reviewer", 1)] {
        assert_has(told, "The gate as the base defines it does not pass on this change: `make test` failed");
        assert_has(told, "What the gate runs was changed in `Makefile");
    }
}
