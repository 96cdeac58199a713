//! Tests are written, seen to fail and agreed before any code, and are locked from then on.

use insta::assert_snapshot;
use serde_json::json;

use super::support::*;
use crate::world::*;

const NOT_YET: &str = "## Your tests are not accepted yet";
const REFUSED: &str = "## Your change to the agreed tests is refused";

/// Makes the first criterion's test pass on less.
const LOOSEN: &str =
    r#"sed -i 's/assert.equal(greet("Ada"), "Hello, Ada")/assert.match(greet("Ada"), \/Ada\/)/' greet.test.js"#;

fn agrees() -> Act {
    reports(json!({"agreed": true}))
}

fn refuses(problem: &str) -> Act {
    reports(json!({"agreed": false, "problems": [problem]}))
}

async fn tests_first() -> World {
    let world = shop("tests_first: true").await;
    world.agents.script("test_writer", [writes_tests()]).script("checker", [agrees()]);
    world.agents.script("implementer", [delivers(GOOD_EDIT)]);
    world
}

/// The test writer's turn, from the base's files.
fn rewrites(shell: &str) -> Act {
    delivers("git checkout -q HEAD .").after(shell).with("tests", naming(&[BY_NAME.0, NO_NAME.0]))
}

#[tokio::test]
async fn one_session_writes_the_tests_and_then_the_code_and_a_fresh_checker_comes_between() {
    let world = tests_first().await;
    world.agents.script("test_writer", [writes_tests().with("summary", json!("Trust these tests."))]);
    world.agents.script("checker", [agrees().after("echo 'echo Spoilt' > greet.sh")]);
    world.agents.script("implementer", [delivers("cat greet.sh greet.test.js").after(GOOD_EDIT)]);

    let ran = world.run().await;

    assert_eq!(ran.assert_approved(1).json["flags"], json!([]));
    assert_eq!(world.agents.order(), ["test_writer", "checker", "implementer", "reviewer"]);
    let [writer, checker, implementer, reviewer] = world.agents.all_turns().try_into().unwrap();
    assert_eq!([writer.session, checker.session, reviewer.session], [None, None, None]);
    assert_eq!(implementer.session.as_deref(), Some("the-session"));
    assert_has(under(&checker.prompt, "## The tests"), BY_NAME.1);
    assert_has(&checker.prompt, "actual: 'Hello!'");
    assert_lacks(&checker.prompt, "Trust these tests.");
    assert_has(&implementer.printed, BY_NAME.1);
    assert_lacks(&implementer.printed, "Spoilt");
    assert_has(under(&implementer.prompt, "## The agreed tests"), &command_for(BY_NAME.0));
    assert_has(ran.report(), "Written before the code, seen to fail, and agreed by a checker.");
    assert_eq!(ran.report().matches("| ✅ fails | ✅ passes |").count(), 2);
}

#[tokio::test]
async fn other_code_and_a_criterion_without_a_test_go_back_before_any_checker_is_paid() {
    let world = tests_first().await;
    let one_of_two = proves().with("tests", naming(&[BY_NAME.0]));
    let with_code = delivers("").with("tests", naming(&[BY_NAME.0, NO_NAME.0]));
    world.agents.script("test_writer", [one_of_two, with_code, delivers("git checkout -q HEAD greet.sh")]);

    world.run().await.assert_approved(1);

    assert_has(under(&world.prompt_of("test_writer", 1), NOT_YET), "AC2 has neither a test nor an exemption.");
    assert_has(
        under(&world.prompt_of("test_writer", 2), NOT_YET),
        "`greet.sh` is not a test, and only tests may change",
    );
    assert_eq!(world.agents.order()[2..], ["test_writer", "checker", "implementer", "reviewer"]);
}

#[tokio::test]
async fn a_test_that_passes_has_a_syntax_error_or_is_not_run_is_refused_and_the_third_refusal_escalates() {
    let world = tests_first().await;
    let passing = rewrites(&add_tests(&[BY_NAME, (NO_NAME.0, "assert.ok(greet());")]));
    let unparsed = rewrites(&add_tests(&[BY_NAME, (NO_NAME.0, "assert.ok(greet();")]));
    let unrun = json!([
        {"criterion": "AC1", "path": TESTS, "command": "no-such-runner greet.test.js"},
        {"criterion": "AC2", "path": "missing.test.js", "command": command_for(NO_NAME.0)},
    ]);
    world.agents.script("test_writer", [passing, unparsed, rewrites(&add_tests(&[BY_NAME])).with("tests", unrun)]);

    let ran = world.run().await;

    let [first, second] = [1, 2].map(|nth| world.prompt_of("test_writer", nth));
    assert_has(&first, &format!("`{}` passes without the change", command_for(NO_NAME.0)));
    assert_lacks(&first, &command_for(BY_NAME.0));
    assert_has(&second, "fails from a syntax error");
    assert_snapshot!(steady(ran.assert_stopped("tests_not_agreed").report()));
    assert_eq!(world.agents.order(), ["test_writer"; 3]);
}

#[tokio::test]
async fn a_criterion_may_be_exempt_and_the_checker_and_people_see_the_reason() {
    let world = tests_first().await;
    let exempt = json!([{"criterion": "AC2", "reason": "It only names a default."}]);
    let writes = delivers(&add_tests(&[BY_NAME])).with("tests", naming(&[BY_NAME.0])).with("exempt", exempt);
    world.agents.script("test_writer", [writes]);

    let ran = world.run().await;

    assert_eq!(flags(&ran.assert_approved(1).json), ["criterion_exempt"]);
    assert_has(&world.prompt_of("checker", 0), "AC2: exempt, since: It only names a default.");
    assert_has(ran.report(), "| exempt: It only names a default. |");
}

#[tokio::test]
async fn the_checker_gets_two_corrections_and_then_the_build_escalates_with_no_code() {
    let world = tests_first().await;
    world.agents.script("test_writer", [writes_tests(), delivers("")]);
    world.agents.script("checker", ["Try another name.", "Try two names.", "A blank name is not tried."].map(refuses));

    let ran = world.run().await;

    assert_has(ran.assert_stopped("tests_not_agreed").report(), "- A blank name is not tried.");
    assert_has(under(&world.prompt_of("test_writer", 2), NOT_YET), "Try two names.");
    assert_eq!(world.agents.order(), ["test_writer", "checker"].repeat(3));
    assert!(world.agents.turns("checker").iter().all(|turn| turn.session.is_none()));
    assert_eq!(world.changed_on(ran.branch()), ["M greet.test.js"]);
}

#[tokio::test]
async fn a_change_to_an_agreed_test_counts_once_the_checker_has_seen_it_fail_and_consents() {
    let world = tests_first().await;
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(LOOSEN)]);

    let ran = world.run().await;

    assert_has(&world.git(&["show", &format!("{}:{TESTS}", ran.assert_approved(1).branch())]), "/Ada/");
    assert_eq!(world.agents.order(), ["test_writer", "checker", "implementer", "checker", "reviewer"]);
    let prompt = world.prompt_of("checker", 1);
    assert_has(under(&prompt, "## The agreed tests were changed"), &format!("-  {}", BY_NAME.1));
    assert_has(&prompt, "The input did not match the regular expression /Ada/");
    assert_lacks(&prompt, "b/greet.sh");
}

#[tokio::test]
async fn without_consent_the_change_goes_back_and_a_test_that_no_longer_fails_is_not_even_offered() {
    let world = tests_first().await;
    let loosens = delivers("cp greet.test.js ~/agreed").after(GOOD_EDIT).after(LOOSEN);
    let empties = delivers("sed -i /Ada/d greet.test.js");
    world.agents.script("implementer", [loosens, empties, delivers("cp ~/agreed greet.test.js")]);
    world.agents.script("checker", [agrees(), refuses("The comma is no longer checked.")]);

    let ran = world.run().await;

    assert_has(&world.git(&["show", &format!("{}:{TESTS}", ran.assert_approved(1).branch())]), BY_NAME.1);
    assert_has(under(&world.prompt_of("implementer", 1), REFUSED), "The comma is no longer checked.");
    assert_has(under(&world.prompt_of("implementer", 2), REFUSED), "passes without the change");
    assert_eq!(world.agents.turns("checker").len(), 2);
}

#[tokio::test]
async fn adding_a_test_needs_no_consent_and_the_agreed_ones_must_pass_whatever_the_implementer_names() {
    let world = shop("tests_first: true\ngate: sh test.sh").await;
    let another = ("greets anyone", r#"assert.equal(greet("Bo"), "Hello, Bo");"#);
    let half_done = delivers("echo 'echo Hello' > greet.sh");
    let renames = half_done.clone().with("tests", naming(&[NO_NAME.0, NO_NAME.0]));
    world.agents.script("test_writer", [writes_tests()]).script("checker", [agrees(), refuses("No name is tried.")]);
    world.agents.script("implementer", [renames, half_done, delivers(GOOD_EDIT).after(&add_tests(&[another]))]);

    let ran = world.run().await;

    assert_has(under(&world.prompt_of("implementer", 1), REFUSED), "No name is tried.");
    assert_has(&world.prompt_of("implementer", 2), "] greet.test.js > greets by name");
    assert_has(ran.assert_approved(1).report(), &command_for(BY_NAME.0));
    assert_eq!(
        world.agents.order(),
        ["test_writer", "checker", "implementer", "checker", "implementer", "implementer", "reviewer"]
    );
}

#[tokio::test]
async fn a_new_helper_of_the_tests_needs_consent_and_the_code_beside_it_stays_free() {
    let world = tests_first().await;
    let helps = delivers(GOOD_EDIT).after("mkdir __mocks__; echo 'exports.x = 1;' | tee names.js > __mocks__/names.js");
    world.agents.script("implementer", [helps, delivers("echo 'exports.y = 2;' >> names.js")]);
    world.agents.script("reviewer", [objects(&["One is missing."]), approves()]);

    let ran = world.run().await;

    assert_eq!(world.agents.order()[2..], ["implementer", "checker", "reviewer", "implementer", "reviewer"]);
    assert_has(ran.assert_approved(2).report(), "Written before the code, then changed with a checker's consent.");
}
