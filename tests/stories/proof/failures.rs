//! What a red gate says, and the failures that do not make it red.

use insta::assert_snapshot;
use serde_json::json;

use super::support::*;
use crate::world::*;

const RED: &str = "## The gate is red on your change";
const BROKEN: (&str, &str) = ("speaks French", r#"assert.equal(greet("Zoé"), "Bonjour, Zoé");"#);

#[tokio::test]
async fn a_red_gate_names_each_failure_with_its_kind_in_place_of_the_log() {
    let world = shop("").await;
    let crash = ("opens the till", r#"throw new RangeError("the till is empty");"#);
    let more = r#"echo 'test("waits", { timeout: 1 }, () => new Promise((done) => setTimeout(done, 200)));' >> greet.test.js
        echo 'require("./discounts");' > discounts.test.js"#;
    world.agents.script("implementer", [delivers(&add_tests(&[BY_NAME, crash])).after(more), delivers("")]);

    let ran = world.run().await;

    ran.assert_stopped("gate_red");
    for told in [under(&world.prompt_of("implementer", 1), RED), ran.report()] {
        for failure in [
            "[assertion] greet.test.js > greets by name\n",
            "'Hello, Ada'",
            "[crash] greet.test.js > opens the till\n",
            "the till is empty",
            "[time-out] greet.test.js > waits\n",
            "[compile or import error] discounts.test.js",
            "Cannot find module './discounts'",
        ] {
            assert_has(told, failure);
        }
        assert_lacks(told, "is polite");
    }
    assert_eq!(world.agents.turns("reviewer").len(), 0);
}

#[tokio::test]
async fn a_type_checkers_error_is_told_as_one_and_is_not_run_again() {
    let world = shop("gate: [sh types.sh, node --test]").await;
    let runs = Counter::start(&world).await;
    let error = "till.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.";
    world.commit(&[("types.sh", &format!("[ -e till.ts ] || exit 0\n: {}\necho \"{error}\"; exit 2\n", runs.next()))]);
    world.agents.script("implementer", [proves().after("touch till.ts"), delivers("rm till.ts")]);

    world.run().await.assert_approved(1);

    assert_has(&world.prompt_of("implementer", 1), "[type error] till.ts:3");
    assert_eq!(runs.count(), 1);
}

#[tokio::test]
async fn junit_reports_are_read_from_the_usual_places_and_from_those_that_the_gate_names() {
    for (file, key) in [("junit.xml", ""), ("out/shop.xml", ", reports: [out/*.xml]")] {
        let script = format!(
            r#"mkdir -p out; sh greet.sh | grep -q Hello || failure='<failure message="expected a greeting"/>'
            echo "<testsuite><testcase classname='Shop' name='opens'/><testcase classname='Shop' name='greets'>$failure</testcase></testsuite>" > {file}
            test -z "$failure""#
        );
        let world = shop(&format!("gate: [{{run: sh check.sh{key}}}]")).await;
        world.commit(&[("check.sh", &script)]);
        world.agents.script("implementer", [delivers("echo 'echo Goodbye' > greet.sh"), delivers(GOOD_EDIT)]);

        let ran = world.run().await;

        assert_has(ran.assert_approved(1).report(), "The gate ran 2 tests, against 2 on the base.");
        assert_has(&world.prompt_of("implementer", 1), "greets\nexpected a greeting");
    }
}

#[tokio::test]
async fn a_command_has_one_second_run_and_what_follows_a_flaky_one_still_runs() {
    let world = World::new().await;
    let runs = Counter::start(&world).await;
    // Runs 1 and 2 are the base's, which flakes. The first tree fails twice, and the second tree once.
    world.commit(&[("lint.sh", &format!("case {} in 1|3|4|5) exit 1; esac\n", runs.next()))]);
    world.configure("gate: [sh lint.sh, sh test.sh]\nmutation: off\n");
    world.agents.script("implementer", [delivers(GOOD_EDIT), delivers("echo '# again' >> greet.sh")]);

    let ran = world.run().await;

    assert_has(ran.assert_approved(1).report(), "after 1 red run");
    assert_has(ran.report(), "`sh lint.sh` is flaky");
    assert_has(&steady(ran.report()), "| `sh test.sh` | ✅ passed in TIME | ✅ passed in TIME |");
    // The last run is on the change broken on purpose.
    assert_eq!(runs.count(), 7);
}

#[tokio::test]
async fn a_gate_that_ran_no_test_says_so_and_a_criterions_command_that_runs_none_is_red() {
    let world = shop(&format!("gate: {}", command_for("no such test"))).await;
    let misspelt = proves().with("tests", naming(&["greets by nmae"]));
    world.agents.script("implementer", [misspelt, delivers("").with("tests", naming(&[BY_NAME.0, NO_NAME.0]))]);

    let ran = world.run().await;

    assert_has(under(&world.prompt_of("implementer", 1), RED), "This command ran no test:");
    assert_eq!(flags(&ran.assert_approved(1).json), ["gate_misses_change", "no_test_ran", "test_not_run"]);
    assert_has(ran.report(), "The gate does not run 2 new or changed tests in `");
    assert_has(under(ran.report(), "Look at this first"), "The gate ran no test.");
    assert_has(ran.report(), ", but ran no test |");
}

#[tokio::test]
async fn a_known_failure_may_stay_red_is_disclosed_and_hides_no_other_failure() {
    let settings = "gate: [node --test, sh test.sh]\nknown_failures: [speaks French]";
    let world = shop_with(settings, &[BROKEN]).await;
    let claims_it = delivers(GOOD_EDIT).with("tests", naming(&[BROKEN.0]));
    let proves = delivers("").with("tests", naming(&[BY_NAME.0, NO_NAME.0]));
    world.agents.script("implementer", [writes_tests(), claims_it, proves]);

    let ran = world.run().await;

    assert_has(&world.prompt_of("implementer", 0), "These tests may stay red");
    assert_lacks(&world.prompt_of("implementer", 0), "The gate was red before");
    assert_has(under(&world.prompt_of("implementer", 1), RED), "] greet.test.js > greets by name");
    assert_has(under(&world.prompt_of("implementer", 2), RED), &format!("$ {}", command_for(BROKEN.0)));
    assert_eq!(flags(&ran.assert_approved(1).json), ["known_failure"]);
    assert_has(ran.report(), "`greet.test.js > speaks French` fails, which `known_failures` allows.");
    assert_has(&steady(ran.report()), "| `sh test.sh` | ✅ passed in TIME | ✅ passed in TIME |");
}

#[tokio::test]
async fn a_known_failure_that_the_change_mends_was_red_before() {
    let world = shop_with("known_failures: [greets by name, needs no name]", &[BY_NAME, NO_NAME]).await;
    world.agents.script("implementer", [delivers(GOOD_EDIT).with("tests", naming(&[BY_NAME.0, NO_NAME.0]))]);

    let ran = world.run().await;

    assert_eq!(ran.assert_approved(1).json["flags"], json!([]));
    assert_eq!(ran.report().matches("| ✅ fails | ✅ passes |").count(), 2, "{}", ran.report());
}

#[tokio::test]
async fn a_base_on_which_no_test_passes_stops_the_build_before_anyone_is_paid() {
    let world = shop("").await;
    world.commit(&[("greet.sh", "echo 'no database'")]);

    let ran = world.run().await;

    assert_snapshot!(steady(ran.assert_stopped("environment").report()));
    assert_eq!(world.agents.order(), [""; 0]);
}
