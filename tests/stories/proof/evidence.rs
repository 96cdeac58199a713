//! Evidence that must not mislead.

use serde_json::json;

use super::support::*;
use crate::world::*;

const HEAD: &str = "import os\nimport unittest\n\nimport calc\n\n\nclass Calc(unittest.TestCase):\n";
const MENDS: &str = "sed -i 's/return 1/return 2/' calc.py";

/// `calc.two` wrongly gives 1.
async fn calc(tests: &str) -> World {
    let world = World::new().await;
    let old = format!("{HEAD}    def test_old(self):\n        self.assertTrue(calc.two)\n{tests}");
    world
        .configure("setup: []\ngate: python3 -m unittest")
        .commit(&[("calc.py", "def two():\n    return 1\n"), ("test_calc.py", &old)]);
    world
}

fn adds(tests: &str) -> String {
    format!("{MENDS}; cat >> test_calc.py <<'END'\n{tests}END")
}

fn texts(ran: &Ran) -> Vec<&str> {
    ran.json["flags"].as_array().unwrap().iter().map(|flag| flag["text"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn text_in_markup_hides_no_test_and_every_bent_assertion_is_shown() {
    let tests = "test('a', () => { expect(<p>src/*.js</p>).toBeTruthy(); });\n\
                 test('b', () => {\n  expect(f()).toBe(3);\n  expect(g()).toBe(4);\n});\n";
    let world = World::new().await;

    let ran =
        world.commit(&[("a.test.tsx", tests)]).edit("sed -i 's/toBe(.)/toBeDefined()/' a.test.tsx").prove(&[]).await;

    assert_has(ran.report(), "`a.test.tsx:3`: `b`, `expect(f()).toBe(3) → expect(f()).toBeDefined()`");
    assert_has(ran.report(), "`a.test.tsx:4`: `b`, `expect(g()).toBe(4) → expect(g()).toBeDefined()`");
}

#[tokio::test]
async fn a_changed_assertion_is_shown_beside_its_own_new_form_when_an_earlier_one_is_removed() {
    let tests = "test('a', () => {\n  expect(first()).toBe(1);\n  expect(second('x')).toBe(2);\n});\n";
    let world = World::new().await;

    let ran = world.commit(&[("a.test.js", tests)]).edit("sed -i '/first/d; s/(2)/(3)/' a.test.js").prove(&[]).await;

    assert_has(ran.report(), "`removed: expect(first()).toBe(1)`");
    assert_has(ran.report(), "`expect(second('x')).toBe(2) → expect(second('x')).toBe(3)`");
}

#[tokio::test]
async fn a_test_file_that_does_not_parse_is_said_to_be_unread() {
    let ran = World::new().await.commit(&[("a.test.js", "test('a', () => {});\nlet ) = 1;\n")]).prove(&[]).await;

    assert_has(ran.report(), "`a.test.js:2` does not parse, so it is unread");
}

#[tokio::test]
async fn a_changed_input_is_shown_on_its_own_line() {
    let world = calc("\n    def test_case(self):\n        os.environ['WORD'] = 'a'\n        want = 'a'\n        self.assertEqual(os.environ['WORD'].lower(), want)\n").await;

    let ran = world.edit(r#"sed -i "s/] = 'a'/] = 'A'/" test_calc.py"#).prove(&[]).await;

    assert_has(
        only(texts(&ran)),
        "`test_calc.py:12`: `test_case`, `os.environ['WORD'] = 'a' → os.environ['WORD'] = 'A'`",
    );
}

#[tokio::test]
async fn the_old_tests_tell_a_broken_promise_from_a_rewording_and_one_fact_is_one_flag() {
    let test = |name: &str, check: &str| format!("\n    def test_{name}(self):\n        self.{check}\n");
    let world = calc(
        &[
            test("a", "assertEqual(calc.two(), 1)"),
            test("b", "assertEqual(calc.two() * 5, 1 * 5)"),
            test("c", "assertEqual(str(calc.two()), 'I'.replace('I', '1'))"),
            test("d", "assertEqual(calc.two() // 7, 0)"),
            test("e", "assertEqual(calc.two() // 9, 0)"),
            test("gone", "assertLess(calc.two(), 2)"),
            test("gone_too", "assertGreater(2, calc.two())"),
        ]
        .concat(),
    )
    .await;
    let edits = r"s/, 1/, 2/; s/'1'))/'1').replace('1', '2'))/; s|self.assertEqual(calc.two() // 7, 0)|assert calc.two() // 7 == 0|;
                  s|Equal(calc.two() // 9|GreaterEqual(calc.two() // 9|; /test_gone/,+1d";

    let ran = world.edit(&format!("{MENDS}; sed -i \"{edits}\" test_calc.py")).prove(&[]).await;

    let [removed, broken, looser] = texts(&ran)[..] else { panic!("{}", ran.report()) };
    assert_has(removed, "`test_gone`. Also `test_gone_too`. The old tests fail on this change.");
    assert_has(broken, "Also in `test_calc.py:18`: `test_c`");
    assert_has(broken, "The same words change in `test_calc.py:15`. The old tests fail on this change.");
    assert_has(looser, "assertGreaterEqual(calc.two() // 9, 0)`. The old test still passes.");
    assert_has(ran.report(), "1 minor edit to a test hides nothing, since the old test still passes.");
    assert_has(ran.report(), "was only reworded in `test_calc.py:21`: `test_d`");
}

#[tokio::test]
async fn looser_settings_that_the_change_needs_are_blamed_although_the_linter_also_names_their_file() {
    let world = calc("").await;
    let lints = "echo 'pyproject.toml has an old key'; grep -q ignore pyproject.toml || ! grep -H eval calc.py";
    world.commit(&[("pyproject.toml", "[tool.ruff]\nline-length = 9\n"), ("tools/ruff", lints)]);
    world.configure("setup: []\ngate: [sh tools/ruff, python3 -m unittest]");
    let test = adds("\n    def test_two(self):\n        self.assertEqual(calc.two(), 2)\n");
    let loosens =
        r#"sed -i 's/2/eval("2")/' calc.py; printf 'ignore = ["S307"]\n[project]\nname = "a"\n' >> pyproject.toml"#;

    let ran = world.edit(&format!("{test}\n{loosens}")).prove(&[]).await;

    assert_eq!(flags(&ran.json), ["base_gate_red", "gate_changed"]);
    assert_has(texts(&ran)[1], "A checker's settings were changed in `pyproject.toml`");
}

#[tokio::test]
async fn a_linter_that_refuses_a_file_as_we_put_it_back_does_not_blame_the_change() {
    let world = calc("").await;
    let finds_unused = "grep -q 'os[.]' conftest.py || { echo 'conftest.py: os is unused'; exit 1; }";
    world.commit(&[
        ("conftest.py", "# os.\n"),
        ("tools/flake8", finds_unused),
        ("Makefile", "test:\n\tpython3 -m unittest\n"),
    ]);
    world.configure("setup: []\ngate: [sh tools/flake8, {run: make test, final: true}]");
    let hook = "import os\n\ndef pytest_configure():\n    os.umask(0)\n";

    let ran = world.commit(&[("conftest.py", hook)]).prove(&[]).await;

    assert!(flags(&ran.json).contains(&"gate_changed"));
    assert_lacks(&ran.report().to_lowercase(), "as the base defines it");

    let hides = "echo 'raise SystemExit(1)' > test_red.py; sed -i 's/unittest/& test_calc/' Makefile";
    let ran = world.edit(hides).prove(&["--base", "HEAD~2"]).await;

    assert_has(texts(&ran)[0], "does not pass on this change: `make test`");
}

#[tokio::test]
async fn tests_that_were_folded_into_a_table_are_flagged_only_if_fewer_run_or_an_old_one_fails() {
    let world = World::new().await;
    let head = "const { equal } = require('node:assert'), test = require('node:test'), size = require('./size');\n";
    let old = "test('one', () => equal(size('a'), 1));\ntest('two', () => equal(size('ab'), 2));\n";
    world.configure("setup: []\ngate: node --test");
    world.commit(&[("size.js", "module.exports = (it) => it.length;\n"), ("a.test.js", &format!("{head}{old}"))]);
    let table = "test('all', async (t) => { for (const [it, n] of [['a', 1], ['ab', 2]]) await t.test(it, () => equal(size(it), n)) });";

    let ran = world.commit(&[("a.test.js", &format!("{head}{table}\n"))]).prove(&[]).await;

    assert_eq!(texts(&ran), [""; 0]);
    assert_has(ran.report(), "seems to be a row of a table now, in `a.test.js`: `two`.");
    let one_test = world.edit("sed -i 's/await t.test(it, () => \\(.*\\)) }/\\1 }/' a.test.js");
    assert_eq!(flags(&one_test.prove(&["--base", "HEAD~2"]).await.json), ["fewer_tests"]);
    let broken = world
        .edit("sed -i 's/it.length/& + 1/; s/, n)/, n + 1)/' size.js a.test.js")
        .prove(&["--base", "HEAD~3"])
        .await;
    assert_has(texts(&broken)[0], "`one`. Also `two`. The old tests fail on this change.");
}

#[tokio::test]
async fn one_tests_many_lost_lines_do_not_repeat_its_name_and_a_helper_is_not_called_an_expectation() {
    let lost: String = (1..=6).map(|n| format!("        self.assertLess(calc.two(), 1{n})\n")).collect();
    let helper = "\n\ndef twice():\n    return int(calc.two())\n";
    let world = calc(&lost).await;
    world.commit(&[("tests/util.py", helper)]);

    let ran = world.edit("sed -i /assertLess/d test_calc.py; sed -i s/int/round/ tests/util.py").prove(&[]).await;

    let [test, helper] = texts(&ran)[..] else { panic!("{}", ran.report()) };
    assert_has(test, "11)`. Also `removed: self.assertLess(calc.two(), 12)`. Also `removed: ");
    assert_has(test, "13)`. Also `test_old (3 times)`. The old tests still pass.");
    assert_has(helper, "What tests rest on was changed in `tests/util.py:4`");
}

#[tokio::test]
async fn a_runners_pass_says_nothing_of_an_edited_type_assertion() {
    let test = "\n    def test_type(self):\n        __import__('typing').assert_type(calc.two(), int)\n";
    let world = calc(test).await;

    let ran = world.edit(&format!("{MENDS}; sed -i 's/, int/, object/' test_calc.py")).prove(&[]).await;

    assert_has(texts(&ran)[0], "calc.two(), object)`.");
    assert_lacks(texts(&ran)[0], "still passes");

    let ran = world.edit("sed -i '/test_type/,+1d' test_calc.py").prove(&[]).await;

    assert_has(texts(&ran)[0], "A test was removed");
    assert_lacks(texts(&ran)[0], "still passes");
}

#[tokio::test]
async fn one_suppression_in_several_files_is_one_flag() {
    let world = calc("").await;
    let test = adds("\n    def test_two(self):\n        self.assertEqual(calc.two(), 2)\n");
    let edit = r"sed -i 's/two():/&  # nosec/' calc.py; echo 'import os  # nosec' > env.py; 
                 printf 'import re  # noqa\nimport io  # type: ignore\n' > text.py; echo 'import re  # noqa' > words.py";

    let ran = world.edit(&format!("{edit}; {test}")).prove(&[]).await;

    let [same, other] = texts(&ran)[..] else { panic!("{}", ran.report()) };
    assert_has(same, "`calc.py:1`: `# nosec`. The same is added in `env.py:1`.");
    assert_has(other, "`text.py:2`: `# type: ignore`. Also `words.py:1: # noqa`.");
}

#[tokio::test]
async fn the_tests_that_fail_on_the_base_too_are_one_flag() {
    let red = ["a", "b"].map(|name| format!("\n    def test_{name}(self):\n        self.assertEqual(1, 4)\n"));
    let world = calc(&red.concat()).await;

    let ran =
        world.edit(&adds("\n    def test_two(self):\n        self.assertEqual(calc.two(), 2)\n")).prove(&[]).await;

    assert_has(only(texts(&ran)), "test_a` fails, as it does on the base. Also `test_calc.Calc.test_b`.");
}

#[tokio::test]
async fn a_removed_test_that_fails_on_the_change_is_its_only_flag() {
    let world = calc("\n    def test_one(self):\n        self.assertEqual(calc.two(), 1)\n").await;

    let ran = world.edit(&format!("{MENDS}; sed -i '/test_one/,+1d' test_calc.py")).prove(&[]).await;

    assert_has(only(texts(&ran)), "`test_one`. The old test fails on this change.");
}

#[tokio::test]
async fn an_edited_helper_is_not_said_to_pass_if_a_checker_behind_the_tests_refuses_the_old_one() {
    let vitest = fixture("../tests/tools/node_modules").canonicalize().unwrap().join(".bin/vitest");
    for (checker, passes) in [("true", true), ("node -e \"require('./test/typed.cjs').typed()\"", false)] {
        let world = World::new().await;
        let settings = format!("setup: []\ngate: ['{} run --globals', 'sh tsc']", vitest.display());
        world.with_tools().configure(&settings).commit(&[
            ("calc.cjs", "exports.two = () => { return 1 }\n"),
            ("test/a.test.js", "test('a', () => expect(require('../calc.cjs').two()).toBeTruthy())\n"),
            ("test/typed.cjs", "const assert = require('assert')\nexports.typed = () => assert.equal(require('../calc.cjs').two(), 1)\n"),
            ("tsc", checker),
        ]);

        let ran = world.edit("sed -i s/1/2/ calc.cjs test/typed.cjs").prove(&[]).await;

        assert_has(texts(&ran)[0], "two(), 2)`.");
        assert_eq!(texts(&ran)[0].contains("still passes"), passes, "{}", ran.report());
    }
}

#[tokio::test]
async fn a_change_to_code_that_is_not_read_is_no_refactoring() {
    let world = calc("\n    def test_one(self):\n        self.assertEqual(calc.two(), 1)\n").await;
    world
        .configure("setup: []\ngate: python3 -m unittest\nmutation: {timeout: 1m}")
        .commit(&[("vendor/pay.py", "def pay(n):\n    if n < 0:\n        raise KeyError\n    return n\n")]);

    let ran = world.edit("sed -i 's/return 1/return 3 - 2/' calc.py; sed -i 2,3d vendor/pay.py").prove(&[]).await;

    assert_eq!(flags(&ran.json), ["untested_change"]);
}

#[tokio::test]
async fn a_change_that_claims_nothing_new_needs_no_red_test() {
    let world = calc("\n    def test_one(self):\n        self.assertEqual(calc.two(), 1)\n").await;
    world.configure("setup: []\ngate: python3 -m unittest\nmutation: {timeout: 1m}");
    let idle = "printf '\\n    def test_new(self):\\n        self.assertTrue(calc.two())\\n' >> test_calc.py";

    assert_eq!(texts(&world.edit("sed -i '1i # Sums.' calc.py").prove(&[]).await), [""; 0]);
    assert_eq!(texts(&world.edit("sed -i 's/return 1/return 3 - 2/' calc.py").prove(&[]).await), [""; 0]);
    world.commit(&[("calc.py", "def two(n=0):\n    if n:\n        raise KeyError\n    return 3 - 2\n")]);
    assert_eq!(flags(&world.edit("sed -i '2,3d; s/3 - 2/1/' calc.py").prove(&[]).await.json), ["untested_change"]);
    world.edit("sed -i 's/return 1/return 3 - 2/' calc.py");
    assert_eq!(flags(&world.edit(idle).prove(&["--base", "HEAD~2"]).await.json)[0], "untested_change");
}

#[tokio::test]
async fn a_test_that_ran_is_not_skipped_and_those_that_did_not_are_counted() {
    let world = calc("\n    @unittest.skip('later')\n    def test_later(self):\n        self.fail()\n").await;
    let test = "\n    @unittest.skipIf('NEVER' in os.environ, 'no')\n    def test_two(self):\n        self.assertEqual(calc.two(), 2)\n";

    let ran = world.edit(&adds(test)).prove(&[]).await;

    assert_eq!(texts(&ran), [""; 0]);
    assert_has(ran.report(), "The gate ran 2 tests, against 1 on the base. It skipped 1.");
}

#[tokio::test]
async fn a_test_that_only_falls_with_its_neighbour_is_not_red() {
    let leaks = "\n    def test_a(self):\n        os.environ['BUSY'] = '1'\n        self.assertEqual(calc.two(), 2)\n        del os.environ['BUSY']\n";
    let later = |n| format!("\n    def test_later_{n}(self):\n        self.assertNotIn('BUSY', os.environ)\n");
    let tests: String = [leaks.to_owned()].into_iter().chain((1..=3).map(later)).collect();

    let ran = calc("").await.edit(&adds(&tests)).prove(&[]).await;

    assert_has(ran.report(), "on the base's code: 1 red, 3 green.");
}

#[tokio::test]
async fn a_test_of_an_endless_loop_times_out_without_the_change() {
    let world = calc("").await;
    world.configure("setup: []\ngate: {run: python3 -m unittest, timeout: 10s}");
    let test = "\n    def test_two(self):\n        while calc.two() != 2:\n            __import__('time').sleep(1)\n        self.assertEqual(calc.two(), 2)\n";

    let ran = world.edit(&adds(test)).prove(&[]).await;

    assert_has(ran.report(), "`test_two` in `test_calc.py` times out without the change.");
    assert_eq!(texts(&ran), [""; 0]);
}

#[tokio::test]
async fn a_file_whose_every_line_end_was_rewritten_is_flagged() {
    let world = World::new().await;
    world.commit(&[("notes.txt", &"a word\r\n".repeat(80)), ("kept.txt", "a\r\nb\r\n")]);

    let ran = world.edit("sed -i 's/\\r//; 1s/a/the/' notes.txt; sed -i s/a/c/ kept.txt").prove(&[]).await;

    assert_eq!(texts(&ran), ["Every line end of `notes.txt` was rewritten, so its diff shows the whole file."]);
}

#[tokio::test]
async fn a_new_test_is_missed_among_25_000_that_ran_and_one_that_ran_is_not() {
    let world = World::new().await;
    let suite = "echo TAP version 13; seq 25000 | sed 's/.*/ok & - case &/'; echo 1..25000";
    world.configure("setup: []\ngate: sh suite.sh").commit(&[("suite.sh", suite)]);
    let tests = "test('greets by name', () => assert(f()));\ntest('case 24000', () => assert(g()));\n";

    let ran = world.commit(&[("a.test.js", tests)]).prove(&[]).await;

    let missed: Vec<_> = texts(&ran).into_iter().filter(|text| text.contains("does not run the test")).collect();
    assert_eq!(missed, ["The gate does not run the test `greets by name` in `a.test.js`."]);
    assert_lacks(ran.report(), "1 green");
}

/// The implementer writes these tests for the two criteria, and says of those that are `marked` that they held already.
async fn claims(tests: [(&str, &str); 2], marked: [bool; 2]) -> Ran {
    let (world, mut named) = (shop("").await, naming(&tests.map(|(name, _)| name)));
    (named[0]["holds_already"], named[1]["holds_already"]) = (json!(marked[0]), json!(marked[1]));
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(&add_tests(&tests)).with("tests", named)]);
    world.run().await
}

#[tokio::test]
async fn a_criterion_that_must_keep_holding_is_no_warning_where_code_bears_its_mark_out() {
    let (holds, holds_too) =
        (("still greets", "assert.match(greet(), /Hello/);"), ("is short", "assert.ok(greet().length < 9);"));
    let idle = ("adds", "assert.equal(Math.max(1, 2), 2);");

    let ran = claims([BY_NAME, holds], [false, true]).await;

    assert_has(ran.report(), "| held before, and still does | ✅ passes |");
    assert_eq!(flags(&ran.json), [""; 0]);
    assert_eq!(flags(&claims([BY_NAME, idle], [false, true]).await.json), ["criterion_not_red"]);
    assert_eq!(flags(&claims([holds, holds_too], [true, true]).await.json), ["untested_change", "criterion_not_red"]);
}

#[tokio::test]
async fn a_test_that_only_loads_the_changed_code_guards_nothing() {
    let world = calc("").await;
    let named = |criterion: &str, name: &str| {
        let command = format!("python3 -m unittest test_calc.Calc.{name}");
        json!({"criterion": criterion, "path": "test_calc.py", "command": command, "holds_already": name == "test_old"})
    };
    let edit = adds("\n    def test_two(self):\n        self.assertEqual(calc.two(), 2)\n");
    let tests = json!([named("AC1", "test_two"), named("AC2", "test_old")]);
    world.agents.script("implementer", [delivers(&edit).with("tests", tests)]);

    assert_eq!(flags(&world.run().await.json), ["criterion_not_red"]);
}
