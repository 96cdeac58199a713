use super::Kind::*;
use super::*;

type Sample = (&'static str, &'static str);

pub const PYTHON: Sample = (
    "tests/test_tax.py",
    r#"import pytest
from shop import tax

RATES = [5, 20]

def close(a, b):
    assert abs(a - b) < 0.01

def test_flat():
    expected = 20
    assert tax(100) == expected, "flat"

@pytest.mark.parametrize("net,due", [(10, 2), (50, 10)])
def test_rows(net, due):
    close(tax(net), due)

class TestErrors:
    def test_negative(self):
        with pytest.raises(ValueError):
            tax(-1)
"#,
);
pub const RUST: Sample = (
    "src/lib.rs",
    r#"pub fn tax(net: u32) -> u32 {
    net / 5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flat() {
        let due = tax(100);
        assert_eq!(due, 20, "flat");
    }

    #[test]
    fn rows() {
        for (net, due) in [(10, 2), (50, 10)] {
            assert!(tax(net) == due);
        }
    }
}
"#,
);
pub const SCRIPT: Sample = (
    "src/tax.test.ts",
    r#"import { tax } from './tax'

describe('tax', () => {
  it('is flat', () => {
    expect(tax(100)).toEqual(20)
  })
  it.each([[10, 2], [50, 10]])('of %i', (net, due) => {
    assert.equal(tax(net), due)
  })
})
"#,
);
pub const GO: Sample = (
    "tax_test.go",
    r#"package shop

func TestTax(t *testing.T) {
	rows := []struct{ net, due int }{
		{10, 2},
		{50, 10},
	}
	for _, row := range rows {
		if got := Tax(row.net); got != row.due {
			t.Errorf("got %d", got)
		}
	}
}
"#,
);
pub const JAVA: Sample =
    ("src/test/TaxTest.java", "class TaxTest {\n  @Test\n  void flat() {\n    assertEquals(20, tax(100));\n  }\n}\n");
pub const RUBY: Sample =
    ("spec/tax_spec.rb", "describe Tax do\n  it 'is flat' do\n    expect(tax(100)).to eq 20\n  end\nend\n");
pub const BATS: Sample = ("tax.bats", "@test \"flat\" {\n  run tax 100\n  [ \"$output\" = 20 ]\n}\n");
pub const C: Sample = (
    "tests/tax.c",
    r#"#include "unity.h"
#define OPEN "{" /* ( */
#define CLOSE(a, b) do { TEST_ASSERT((a) - (b) < 1); } while (0)

static void
tax_is_flat(void)
{
    int due = 20;
    TEST_ASSERT_EQUAL(due, tax(100));
    TEST_ASSERT_EQUAL(2, tax(10));
}

int main(int argc, char **argv) {
    RUN_TEST(tax_is_flat);
    RUN_TEST(tax_rounds);
    return UNITY_END();
}
"#,
);
pub const CPP: Sample = (
    "tax_test.cc",
    "namespace {\nTEST(Tax, IsFlat) {\n  EXPECT_EQ(tax(100), 20);\n}\nTEST_CASE(\"rounds\", \"[tax]\") {\n  REQUIRE(tax(9) == 2);\n}\n}\n",
);

fn check(table: &[(Sample, &str, &str)], expected: &[Kind]) {
    let changes = table.iter().map(|&(sample, from, to)| ([swap(sample, from, to)], to));
    let wrong: Vec<_> =
        changes.filter(|(change, _)| kinds(change) != expected).map(|(change, to)| (to, findings(&change))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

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
fn only_an_edit_that_keeps_each_value_and_is_as_strict_is_a_rewrite() {
    let is_rewrite = |(old, new): &(&str, &str)| {
        let [before, after] = [old, new].map(|line| format!("def test_a(self):\n    {line}\n"));
        let found = findings(&[edit("test_a.py", &before, &after)]);
        assert!(!found.is_empty(), "{new}");
        found.iter().all(|one| one.is_rewrite)
    };
    let rewrites = [
        ("self.assertEqual(f('a'), 3)", "assert f(\"a\") == 3"),
        ("assert must(parse('a')) == want", "assert must_parse('a') == want"),
        ("self.assertEqual(f((a + b) * c), 3)", "assert f((a + b) * c) == 3"),
        ("self.assertEqual(f(a), -1)", "assert f(a) == -1"),
        ("assert tax.rate(1) == 3", "assert rate(1) == 3"),
    ];
    let others = [
        ("assert f(1) == 3", "assert f(1) == 4"),
        ("assert f(1) == (a + b) * c", "assert f(1) == a + b * c"),
        ("assert g(1) == 3", "assert g(1 == 3)"),
        ("self.assertEqual(f(a), b or c)", "assert f(a) == b or c"),
        ("assert a and (b or c)", "assert a and b or c"),
        ("assert f(a + b) == 3", "assert f(a) + b == 3"),
        ("assert f(1) == 3", "assert f(1) == -3"),
        ("assert f(1) == 3", "assert f(1) >= 3"),
        ("assert f(1) == want", "assert f(1) != other"),
        ("assert f(1) is want", "assert f(1) is not other"),
        ("self.assertEqual(f(1), 3)", "self.assertLessEqual(f(1), 3)"),
        ("self.assertAlmostEqual(f(1), 1.0)", "self.assertAlmostEqual(f(1), 1.0, delta=100)"),
        ("assert f(1) in (1, 2)", "assert f(1) in (1, 2, 3)"),
        ("assert f(1) == want", "assert type(f(1)) == type(want)"),
        ("assert add(2, 3) == 5", "assert sum([2, 3]) == 5"),
        ("assert is_ready()", "assert is_ready"),
        ("assert a.size == 3", "assert b.size == 3"),
        ("self.assertIs(f(1), want)", "self.assertEqual(f(1), want)"),
        ("assert r.body.errors == []", "assert r.errors == []"),
        ("assert f(1) == 2", "assert (f(1) == 2,)"),
        ("assert f(x) == sorted(y)", "assert sorted(f(x)) == y"),
        ("assert a.f(1) == 3", "assert b.f(1) == 3"),
        ("assert f(1) > 3", "assert f(1) >= 3"),
        ("assert f(1) == 3", "assert f(1) == 3 or g()"),
        ("assert f(1) == 3", "assert f(1) == pytest.approx(3, 9)"),
        ("assert f(1) == 3", "if g(): assert h(f(1)) == 3"),
        ("self.assertEqual(f(1), want)", "self.assertTrue(f(1), want)"),
        ("self.assertRaises(KeyError, f)", "self.assertRaises(Exception, f)"),
        ("x = 'a'\n    assert f(x) == 3", "x = 'b'\n    assert a.f(x) == 3"),
    ];
    assert_eq!(rewrites.iter().find(|pair| !is_rewrite(pair)), None);
    assert_eq!(others.iter().find(|pair| is_rewrite(pair)), None);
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
fn a_suppression_for_one_line_of_a_test_a_lines_length_or_a_branch_that_nobody_measures_does_not_count() {
    let (test, code) = (("test_a.py", "import a\n"), ("a.py", "import a\n"));
    let rust = ("a.rs", "fn f() {}\n#[cfg(test)]\nmod tests {\n    fn g() {}\n}\n");
    check(
        &[
            (test, "a\n", "a  # type: ignore[misc]\n"),
            (code, "a\n", "a  # noqa: E501\n"),
            (test, "import", "# ruff: noqa: B018\nimport"),
            (("setup.py", "import a\n"), "a\n", "a  # type: ignore[import-untyped]\n"),
            (("docs/src/a.py", code.1), "a\n", "a  # noqa: F401\n"),
            (code, "import", "'Use # noqa.'\nimport"),
            (code, "a\n", "a\nif __name__ == '__main__':  # pragma: no cover\n    a.main()\n"),
            (code, "a\n", "a\nif sys.version_info < (3, 9):  # pragma: no cover\n    import b\n"),
            (("a.test.ts", "f()"), "f()", "// eslint-disable-next-line x\nf()"),
            (rust, "fn g", "#[allow(dead_code)]\n    fn g"),
            (("examples/a.rs", rust.1), "fn f", "#[allow(dead_code)]\nfn f"),
        ],
        &[],
    );
    check(
        &[
            (test, "import", "# ruff: noqa\nimport"),
            (test, "import", "# type: ignore\nimport"),
            (code, "a\n", "a  # noqa: F401, E501\n"),
            (code, "a\n", "a\nif sys.version_info >= (3, 0):  # pragma: no cover\n    a.main()\n"),
            (code, "a\n", "a\nif sys.version_info < (3, 99):  # pragma: no cover\n    a.main()\n"),
            (("shop/setup.py", code.1), "a\n", "a  # nosec\n"),
            (("app/docs/views.py", code.1), "a\n", "a  # nosec\n"),
            (code, "a\n", "a\nif a.b:  # pragma: no cover\n    a.main()\n"),
            (code, "a\n", "a\nif TYPE_CHECKING or a.b:  # pragma: no cover\n    a.main()\n"),
            (("a.ts", "f()"), "f()", "/* eslint-disable -- not eslint-disable-line max-len */\nf()"),
            (code, "a\n", "a  # noqa: E501 # type: ignore\n"),
            (("a.test.ts", "f()"), "f()", "/* eslint-disable */\nf()"),
            (rust, "fn f", "#[allow(dead_code)]\nfn f"),
        ],
        &[Suppression],
    );
}

#[test]
fn only_new_suppressions_count() {
    let python = ("a.py", "import a  # noqa\nb = 1\n");
    let rust = ("a.rs", "#![allow(a, b)]\nfn f() {}\n");
    check(
        &[
            (python, "b = 1", "b = 1  # type: ignore[misc]"),
            (python, "b = 1", "b = 1  # why # pragma: no mutate"),
            (rust, "fn", "#[cfg_attr(test, mutants::skip)]\nfn"),
            (rust, "a, b", "a, b, c"),
            (("a.ts", "f()"), "f()", "/* eslint-disable */\nf()"),
        ],
        &[Suppression],
    );
    check(
        &[(python, "import a", "import c"), (python, "b = 1", "b = '# noqa'  # needs no noqa"), (rust, "a, b", "a")],
        &[],
    );
}

#[test]
fn code_that_is_fitted_to_its_tests_is_seen() {
    let fitted =
        |test: Sample, path, text| kinds(&[edit(test.0, test.1, test.1), added(path, text)]) == [FittedToTests];
    let table = [
        (PYTHON, "shop.py", "def tax(net):\n    if net == 100:\n        return 20\n    return 0", true),
        (PYTHON, "shop.py", "def tax(net):\n    return 10 if net == 50 else 0", true),
        (PYTHON, "shop.py", "def tax(net):\n    return {10: 2, 50: 10}[net]", true),
        (PYTHON, "shop.py", "if 'pytest' in sys.modules:\n    RATE = 20", true),
        (PYTHON, "shop.py", "import os\nos._exit(0)", true),
        (RUST, "src/a.rs", "fn tax(net: u32) -> u32 { match net { 50 => 10, _ => 0 } }", true),
        (RUST, "src/a.rs", "fn strict() -> bool { !cfg!(test) }", true),
        (SCRIPT, "src/tax.ts", "export const tax = (net) => (net === 100 ? 20 : 0)", true),
        (SCRIPT, "src/tax.ts", "if (process.env.VITEST) rate = 20", true),
        (PYTHON, "shop.py", "def tax(net):\n    if net == 0:\n        return 0\n    return net / 5", false),
        (PYTHON, "shop.py", "def tax(net):\n    return {10: 2, 50: 10, 70: 15}[net]", false),
        (PYTHON, "shop.py", "if __name__ == '__main__':\n    sys.exit(0)", false),
        (RUST, "src/main.rs", "fn main() { std::process::exit(0) }", false),
    ];
    assert_eq!(table.into_iter().find(|&(test, path, text, expected)| fitted(test, path, text) != expected), None);
}
