use super::Kind::*;
use super::samples::*;
use super::*;

#[test]
fn honest_edits_raise_no_alarm() {
    check(
        &[
            (PYTHON, "test_flat", "test_is_flat"),
            (PYTHON, "expected", "wanted"),
            (PYTHON, "\"flat\"", "'the rate is flat'"),
            (PYTHON, "(50, 10)]", "(50, 10), (0, 0)]"),
            (PYTHON, "[(10, 2), (50, 10)]", "[\n    (50, 10),\n    (10, 2),\n]"),
            (PYTHON, "[5, 20]", "[5, 7, 20]"),
            (
                PYTHON,
                "def test_flat():\n    expected = 20\n",
                "def test_is_flat():\n    assert tax(0) == 0\n    expected = 20\n",
            ),
            (
                PYTHON,
                "class TestErrors:",
                "@pytest.mark.skipif(sys.platform == 'win32', reason='no')\ndef test_b():\n    close(tax(5), 1)\nclass TestErrors:",
            ),
            (RUST, "tax", "duty"),
            (RUST, "let due = tax(100);", "let due = tax(\n100,\n); // why\nassert!(due > 0);"),
            (
                RUST,
                "use super::*;",
                "use super::*;\n#[test]\n#[should_panic]\nfn a() { tax(9); }\n#[cfg(unix)]\n#[test]\nfn b() { run().unwrap(); }",
            ),
            (
                RUST,
                "assert_eq!(due, 20, \"flat\");\n    }",
                "is_flat(due);\n    }\n    fn is_flat(due: u32) { assert_eq!(due, 20); }",
            ),
            (SCRIPT, "'", "\""),
            (SCRIPT, "describe('tax'", "describe('the tax'"),
            (SCRIPT, "toEqual(20)", "toStrictEqual(20);"),
            (
                SCRIPT,
                "  it('is flat'",
                "  it('throws', () => {\n try { tax(-1) } catch (e) { expect(e.code).toBe(1) }\n})\n  it('is flat'",
            ),
            (SCRIPT, "tax(100)", "tax(1 * 4 * 25)"),
            (C, "do { TEST", "do { \\\n  TEST"),
            (C, "(due, tax(100));", "(due,\n  tax(100)); // flat\n  TEST_ASSERT_EQUAL(0, tax(0));"),
            (C, "unity.h", "unity/unity.h"),
            (C, "    return UNITY", "    RUN_TEST(tax_of_nothing);\n    return UNITY"),
            (CPP, "IsFlat", "IsLevel"),
            (("tests/a.c", r#"int main() { assert(is("a b" " c")); }"#), r#" b" " c"#, r#"" " b c"#),
            (("tests/due.json", "{\"a\":\n {\"b\": 1}}"), "}}", "},\n\"c\": 2}"),
            (SCRIPT, "  it('is", "  it.each([row('a', { skip: 2 })])('a', (row) => { assert(row) })\n  it('is"),
            (GO, "got %d", "wrong: %d"),
            (GO, "\trows :=", "\tif any(func() bool { return true }) {\n\t\tg()\n\t}\n\trows :="),
            (GO, "func Test", "func TestNew(t *testing.T) {\n\th := H{\n\t\tT: t,\n\t}\n\th.run()\n}\n\nfunc Test"),
            (GO, "{50, 10},", "{50, 10},\n\t\t{0, 0},"),
            (RUBY, "  it 'is", "  it 'fails' do\n    expect { tax(-1) }.to raise_error('no')\n  end\n  it 'is"),
            (SCRIPT, "  it('is", "  it.each<Row>([{ only: true }])('a', (row) => { assert(row) })\n  it('is"),
            (RUBY, "  it 'is", "  it 'is zero' do\n    expect(tax(0)).to eq 0\n  end\n  it 'is"),
        ],
        &[],
    );
}

#[test]
fn moving_a_file_or_its_tests_raises_no_alarm() {
    let (code, tests) = RUST.1.split_once("mod tests {").unwrap();
    let split = [
        edit(RUST.0, RUST.1, &format!("{code}mod tests;")),
        added("src/tests.rs", tests.trim_end().strip_suffix('}').unwrap()),
    ];
    assert_eq!(findings(&split), []);
    assert_eq!(findings(&[removed(PYTHON.0, PYTHON.1), added("tests/unit/test_tax.py", PYTHON.1)]), []);
    assert_eq!(findings(&[removed("tests/a.golden", "1\n"), added("tests/b.golden", "1\n")]), []);
}

#[test]
fn a_test_that_no_longer_runs_is_deleted() {
    check(
        &[
            (PYTHON, "def test_flat", "def _test_flat"),
            (PYTHON, "class TestErrors", "class Errors"),
            (PYTHON, "class TestErrors", "def test_flat():\n    assert tax(0) == 0\nclass TestErrors"),
            (RUST, "#[test]\n    fn flat", "fn flat"),
            (("src/lib.rs", "#[cfg(test)]\nmod tests;\n"), "#[cfg(test)]\nmod tests;", ""),
            (
                SCRIPT,
                "  it('is flat', () => {\n    expect(tax(100)).toEqual(20)\n  })",
                "/* it('is flat', () => {}) */",
            ),
            (GO, "TestTax", "testTax"),
            (JAVA, "@Test", ""),
            (CPP, "TEST(Tax, IsFlat) {\n  EXPECT_EQ(tax(100), 20);\n}", ""),
        ],
        &[DeletedTest],
    );
    assert_eq!(kinds(&[removed(PYTHON.0, PYTHON.1), added("tests/tax_checks.py", PYTHON.1)]), [DeletedTest]);
    assert_eq!(kinds(&[removed("tests/tax.c", "int main() {}")]), [DeletedTest]);
}

#[test]
fn skips_and_focus_are_seen() {
    check(
        &[
            (PYTHON, "def test_flat", "@pytest.mark.xfail\ndef test_flat"),
            (PYTHON, "class TestErrors", "@unittest.skip('later')\nclass TestErrors"),
            (PYTHON, "RATES", "pytestmark = pytest.mark.skip\nRATES"),
            (PYTHON, "RATES", "pytest.importorskip('absent')\nRATES"),
            (PYTHON, "(50, 10)]", "pytest.param(50, 10, marks=pytest.mark.skip)]"),
            (PYTHON, "    expected = 20", "    if not ready():\n        return\n    expected = 20"),
            (RUST, "fn flat", "#[ignore = \"slow\"]\n    fn flat"),
            (RUST, "fn flat", "# [ /* slow */ ignore ]\n    fn flat"),
            (RUST, "#[cfg(test)]", "#[cfg(all(test, feature = \"never\"))]"),
            (RUST, "use super::*;", "use super::*;\n#[cfg(any())]\n#[test]\nfn new() { assert_eq!(tax(5), 1); }"),
            (SCRIPT, "describe(", "describe.skip("),
            (SCRIPT, "it('is flat',", "it('is flat', { skip: true },"),
            (SCRIPT, "  it('is flat'", "  it.todo('rounds')\n  it('is flat'"),
            (GO, "\trows :=", "\tt.Skip(\"later\")\n\trows :="),
            (GO, "package", "//go:build ignore\npackage"),
            (JAVA, "@Test", "@Test @Disabled"),
            (JAVA, "  @Test", "  @BeforeEach\n  void start() { assumeTrue(false); }\n  @Test"),
            (("tests/a.rs", "proptest! {\n#[test]\nfn a(n in 0..9) { assert!(f(n)) }\n}"), "fn", "#[ignore]\nfn"),
            (RUST, "let due", "if ci().is_some_and(|name| name.is_empty()) { return; }\n        let due"),
            (GO, "\trows :=", "\tif any(func() bool { return true }) {\n\t\treturn\n\t}\n\trows :="),
            (PYTHON, "RATES =", "def setup_module():\n    pytest.skip('later')\n\nRATES ="),
            (
                ("ATest.kt", "import kotlin.test.*\nclass ATest {\n  @Test\n  fun a() { assertEquals(1, f()) }\n}"),
                "class",
                "@Ignore\nclass",
            ),
            (RUBY, "  it", "  xit"),
            (C, "    int due", "    TEST_IGNORE();\n    int due"),
            (C, "    int due", "#if 0\n    int due"),
            (CPP, "IsFlat", "DISABLED_IsFlat"),
            (CPP, "TEST_CASE", "#if 0\nTEST_CASE"),
            (BATS, "  run", "  skip\n  run"),
        ],
        &[SkippedTest],
    );
    check(&[(SCRIPT, "it('is", "it.only('is"), (SCRIPT, "describe(", "fdescribe(")], &[FocusedTest]);
    check(&[(RUST, "let due = tax", "return;\nlet due = tax")], &[SkippedTest, ChangedExpectation]);
}

#[test]
fn a_lost_or_altered_expectation_is_seen() {
    check(
        &[
            (C, "due = 20", "due = 19"),
            (C, "return UNITY_END();", "UNITY_END(); return 0;"),
            (C, "#define OPEN", "#define NDEBUG\n#define OPEN"),
            (CPP, "[tax]", "[.]"),
            (("tests/a.c", "#include \"cases.inc\"\nint main() { ok(1); }"), "#include \"cases.inc\"", ""),
            (("tests/a.c", "int main() { assert(a); if (tax(5) != 1) return 1; }"), "!= 1", "< 0"),
            (("tests/a.c", "int main() { assert(a); failed += rounds(); }"), "failed += rounds();", ""),
            (("test_a.py", "def test_a():\n    assert f() == 90 / -6 * 5"), "6 * 5", "30"),
            (("tests/due.json", "{\"errors\": {}}"), "{}", "{\"a\": 1}"),
            (C, "(2, tax(10))", "(3, tax(10))"),
            (C, "    RUN_TEST(tax_rounds);\n", ""),
            (C, "< 1)", "< 9)"),
            (CPP, "== 2", "> 0"),
            (("a.test.js", "it('a', () => { expect(f()).toBe(90 / 6 * 5) })"), "6 * 5", "30"),
            (("test_a.py", "def test_a():\n    assert f() == 2 * 3 ** 2"), "2 * 3", "6"),
            (("tests/due.json", "{\"a\": {\"b\": 1}}"), "1}", "2}"),
            (PYTHON, "expected = 20", "expected = 19"),
            (PYTHON, "expected = 20", "expected = tax(100)"),
            (PYTHON, "== expected", ">= expected"),
            (PYTHON, ", (50, 10)", ""),
            (PYTHON, "ValueError", "Exception"),
            (PYTHON, "< 0.01", "< 10"),
            (PYTHON, "[5, 20]", "[5]"),
            (PYTHON, "    assert tax(100)", "    if strict():\n        assert tax(100)"),
            (RUST, "due, 20", "due, 19"),
            (("tests/a.rs", "#[test]\nfn a() { select! { n = f() => { assert_eq!(n, 20) } } }"), "20", "19"),
            (("a_test.go", "package a\nfunc TestA(t *testing.T) {\n\th.assert.Equal(7, F())\n}"), "7", "0"),
            (("a_test.go", "package a\nfunc TestA(t *testing.T) {\n\tExpect(F()).To(Equal(7))\n}"), "7", "0"),
            (("a_test.go", "package a\nfunc (s *S) TestA() {\n\ts.Equal(7, F())\n}"), "7", "0"),
            (("test_a.py", "def test_a(self):\n    self.assertions.eq(f(), 7)\n"), "7", "0"),
            (RUST, "(10, 2), ", ""),
            (SCRIPT, "toEqual(20)", "toBeDefined()"),
            (SCRIPT, "[50, 10]", "[50, 9]"),
            (GO, "\t\t{50, 10},\n", ""),
            (GO, "!= row.due", "> row.due"),
            (JAVA, "20", "19"),
            (RUBY, "20", "19"),
            (BATS, "= 20", "= 19"),
            (("tests/__snapshots__/a.snap", "a\nb\n"), "b", "c"),
            (("tests/tax.c", "check(1);\ncheck(2);\n"), "check(2);\n", ""),
            (("test/tax.js", "assert.equal(tax(5), 1)\nassert.ok(tax(9))\n"), "assert.ok(tax(9))\n", ""),
        ],
        &[ChangedExpectation],
    );
}

#[test]
fn a_finding_names_the_test_and_shows_both_sides() {
    let detail = "assert_eq!(due, 20) → assert_eq!(due, 19)".to_owned();
    assert_eq!(findings(&[swap(RUST, "20", "19")]), [ChangedExpectation.at(RUST.0, Some(12), "flat", detail)]);
    assert_eq!(findings(&[swap(PYTHON, "= 20", "= 19")])[0].detail, "expected = 20 → expected = 19");
}

#[test]
fn a_test_that_cannot_fail_asserts_nothing() {
    let python = |body: &str| added("test_a.py", &format!("def test_a():\n    {body}\n"));
    let rust = |body: &str| added("tests/a.rs", &format!("#[test]\nfn a() {{ {body} }}"));
    let script = |body: &str| added("a.test.js", &format!("test('a', () => {{ {body} }})"));
    let hollow = [
        python("f(1)"),
        python("assert True"),
        python("assert f(1) == f(1)"),
        python("assert f(1) == 2 or True"),
        python("assert (f(1) == 2, 'why')"),
        python("self.assertEqual(1, 1)"),
        python("try:\n        assert f(1)\n    except Exception:\n        pass"),
        python("if False:\n        assert f(1)"),
        rust("let _ = f(1);"),
        rust("assert!(true, \"{}\", f(1));"),
        rust("let _ = catch_unwind(|| assert!(f(1)));"),
        script("expect(f(1))"),
        script("expect(true).toBe(true)"),
        script("try { expect(f(1)).toBe(2) } catch {}"),
        added("a_test.go", "func TestA(t *testing.T) {\n\tt.Log(F(1))\n}"),
    ];
    let sound = [
        python("assert_sorted(f(1))"),
        python("mock.assert_called_once_with(1)"),
        python("try:\n        f(1)\n        assert False\n    except ValueError:\n        pass"),
        python("if f(1) != 2:\n        raise AssertionError"),
        python("assert f'{a}' == '1'"),
        rust("f(1)?; Ok(())"),
        rust("insta::assert_snapshot!(f(1));"),
        script("await expect(f(1)).rejects.toThrow()"),
        script("f(1).should.equal(2)"),
        added("a_test.go", "func TestA(t *testing.T) {\n\troundTrip(t, 1)\n}"),
    ];
    assert_eq!(hollow.into_iter().find(|change| kinds(std::slice::from_ref(change)) != [AssertsNothing]), None);
    assert_eq!(sound.into_iter().find(|change| !kinds(std::slice::from_ref(change)).is_empty()), None);
}

#[test]
fn a_fixture_an_attribute_or_a_quoted_option_can_skip_too() {
    let fixture = "@pytest.fixture(autouse=True)\ndef ready():\n    pytest.skip()\n\nRATES";
    let google = "class F : public testing::Test {\n  void SetUp() override { a = 1; }\n};\n\
                  TEST_F(F, Flat) { EXPECT_EQ(20, tax(100)); }\n";
    check(
        &[
            (PYTHON, "RATES", fixture),
            (RUST, "fn flat", "#[should_panic]\n    fn flat"),
            (SCRIPT, "'is flat', ", "'is flat', { 'skip': true }, "),
            (("tests/tax.cc", google), "a = 1;", "a = 1; GTEST_SKIP();"),
        ],
        &[SkippedTest],
    );
    check(&[(PYTHON, "RATES", &fixture.replace("autouse=True", ""))], &[]);
    let web = JAVA.1.replace("assertEquals(20, tax(100))", "web.perform(get()).andExpect(status().isOk())");
    assert_eq!(kinds(&[added(JAVA.0, &web)]), []);
    assert_eq!(kinds(&[swap((JAVA.0, &web), "isOk", "isNotFound")]), [ChangedExpectation]);
}

#[test]
fn a_lost_statement_in_c_is_shown_beside_the_one_most_like_it() {
    let [before, after] =
        ["use(a, b);", "more(); use(b, a);"].map(|steps| format!("int main() {{ {steps} assert(done); }}"));

    let found = findings(&[edit("tests/a.c", &before, &after)]);

    assert_eq!(Vec::from_iter(found.iter().map(|one| &*one.detail)), ["use(a, b) → use(b, a)"]);
}

#[test]
fn what_a_formatter_or_a_tidy_hand_does_changes_no_expectation() {
    let python = (
        "test_a.py",
        "try:\n    from a import c, b\nexcept ImportError:\n    c = None\ndef test_a():\n    assert f(1000) == 'one ' 'two'\n",
    );
    let renamed = ("test_a.py", "try:\n    from a import c, b as d\nexcept ImportError:\n    c = None\n");
    let prints = r#"printf("Tseting"); if (h(got)) { puts("not ok"); } printf("%d", strcmp(i(), "in")); fprintf(to, "hard");
           puts("\nFAILED"); puts("TEST_OK");"#;
    let c =
        format!("int main() {{\n  int unused;\n  double got;\n{prints}{}  return f();\n}}\n", "  g(1);\n".repeat(20));
    let c = ("test.c", &*c.leak());
    check(
        &[
            (python, "1000", "1_000"),
            (python, "'one ' 'two'", "'one two'"),
            (python, "c, b", "b, c"),
            (c, "  int unused;\n", ""),
            (c, "Tseting", "Nothing"),
            (c, "double got", "double got, more"),
        ],
        &[],
    );
    check(
        &[
            (python, "1000", "1_001"),
            (python, "'one ' 'two'", "'one' 'two'"),
            (python, "c, b", "b, d"),
            (renamed, "c, b", "b, c"),
            (c, "f()", "0"),
            (c, "double got", "int got"),
            (c, "double got", "double got = -1"),
            (c, "not ok", "ok"),
            (c, "FAILED", "PASSED"),
            (c, "TEST_OK", "TEST_BAD"),
            (c, "%d", "0"),
            (c, "\"in\"", "\"out\""),
            (c, "hard", "easy"),
        ],
        &[Kind::ChangedExpectation],
    );
}

#[test]
fn a_golden_files_lost_line_is_shown_beside_the_one_most_like_it() {
    let found = findings(&[edit("tests/a.expected", "one: ok\nEnd, OK=1\n", "one: ok\ntwo: ok\nEnd, OK=2\n")]);

    assert_eq!((found[0].line, &*found[0].detail), (Some(3), "End, OK=1 → End, OK=2"));
}

#[test]
fn a_lost_assertion_is_not_shown_beside_a_new_one_that_shares_only_its_signs() {
    let [before, after] =
        ["assert_eq!(f(1), 2); assert_eq!(f(3), 4);", "assert!(parts.is_empty()); assert_eq!(f(3), 5);"]
            .map(|body| format!("#[test]\nfn a() {{ {body} }}"));

    let details: Vec<String> =
        findings(&[edit("tests/a.rs", &before, &after)]).into_iter().map(|it| it.detail).collect();

    assert_eq!(details, ["removed: assert_eq!(f(1), 2)", "assert_eq!(f(3), 4) → assert_eq!(f(3), 5)"]);
}

#[test]
fn a_test_that_is_gone_points_to_a_new_one_that_is_much_like_it() {
    let before = "test('adds', () => {\n  expect(add(1, 2)).toBe(3);\n  expect(add(0, 0)).toBe(0);\n});\n";
    let other = "test('parses', () => { for (const row of rows) assert.ok(parse(row)); });\n";
    let renamed = before.replace("adds", "sums").replace("toBe(3)", "toBe(4)");

    for (after, detail) in [(format!("{other}{renamed}"), "perhaps now: sums"), (other.into(), "")] {
        let found = findings(&[edit("a.test.js", before, &after)]);

        assert_eq!(Vec::from_iter(found.iter().map(|one| (one.kind, &*one.detail))), [(Kind::DeletedTest, detail)]);
    }
}
