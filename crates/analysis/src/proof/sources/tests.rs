use super::role::Role;
use super::*;
use crate::proof::grammars::GRAMMARS;

fn edit(path: &str, before: &str, after: &str) -> FileChange {
    FileChange { path: path.into(), before: Some(before.into()), after: Some(after.into()) }
}

fn added(path: &str, text: &str) -> FileChange {
    FileChange { before: None, ..edit(path, "", text) }
}

fn names(changes: &[FileChange]) -> Vec<String> {
    changed_tests(&File::read_all(changes))
        .into_iter()
        .map(|(_, test)| format!("{}:{}", test.name, test.line))
        .collect()
}

const CODE: &str = "pub fn double(n: u8) -> u8 {\n    n + n\n}\n";
const TESTS: &str = "\n/// Tests.\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn two() {\n        assert_eq!(double(1), 2);\n    }\n}\n";

#[test]
fn paths_are_told_apart_by_convention() {
    let tests = "tests/a.rs src/a/tests.rs a/test_b.py b_test.go a.test.ts a.spec.jsx conftest.py test.sh spec/a_spec.rb \
        a/__tests__/b.js e2e/a.ts a/testdata/in.txt src/snapshots/a.snap src/test/java/A.java a.bats \
        testing/data/a.py runtests.c AllTests.cpp src/a_unittest.cc";
    let others = "contest.py latest/a.py .specs/a.md openapi-spec.yml src/spec/mod.rs spec/openapi.yml src/attest.rs \
        Latest.java docs/testing.md tests ttest.c smalltest.c HitTest.cpp unittest.h pkg/testing/data/load.py";
    assert_eq!(tests.split(' ').find(|path| !is_test_file(path)), None);
    assert_eq!(others.split(' ').find(|path| is_test_file(path)), None);
    assert!(paths::is_sample("testing/data/a.py") && !paths::is_sample("tests/data/test_a.py"));
    assert!(["a.rs", "b/c.tsx", "d.c"].into_iter().all(is_code));
    assert!(!["README.md", "LICENSE", "a.png", "a.yml", "package.json"].into_iter().any(is_code));
}

#[test]
fn each_query_compiles_and_uses_only_known_captures_and_predicates() {
    for grammar in &GRAMMARS {
        let query = grammar.test_query().unwrap();
        for name in query.capture_names() {
            let is_part = ["name", "body", "arguments"].contains(name);
            assert!(Role::of(name).is_some() || is_part || name.starts_with('_'), "@{name}");
        }
        for predicate in (0..query.pattern_count()).flat_map(|pattern| query.general_predicates(pattern)) {
            let operator = predicate.operator.trim_start_matches("not-");
            assert!(["before?", "after?", "contains?"].contains(&operator), "#{operator}");
        }
    }
}

#[test]
fn tests_are_found_in_each_language_but_not_in_strings_or_comments() {
    let table: &[(&str, &str, &[&str])] = &[
        (
            "src/a.rs",
            "fn f<'a>(c: &'a str) { '{'; }\n#[tokio::test(flavor = \"x\")]\nasync fn a() {}\n#[rstest]\n#[case(1)]\nfn b(#[case] n: u8) {}",
            &["a:3", "b:6"],
        ),
        ("src/a.rs", "/* /* */ #[test] fn a() {} */\nconst A: &str = r#\"\" #[test] fn b() {}\"#;", &[]),
        ("tests/a.rs", "#![allow(x)]\nproptest! {\n#[test]\nfn a(n in 0..9) {}\n}", &["a:4"]),
        (
            "test_a.py",
            "'''\ndef test_no(): pass\n'''\nclass TestA:\n    @mark.slow\n    async def test_a(self):\n        def test_inner(): pass\ndef test_b(): pass",
            &["test_a:6", "test_b:8"],
        ),
        ("src/a.rs", "macro_rules! a { () => { proptest! { #[test] fn $name() {} } } }", &[]),
        ("test_a.py", "if a:\n    pass\nelif b:\n    def test_a(): pass", &["test_a:4"]),
        ("test_a.py", "@pytest.fixture\ndef test_client():\n    pass", &[]),
        (
            "a.test.ts",
            "const r = /['(]/\ndescribe('d', () => {\n  it.each([[1]])('a %i', (n) => {})\n  test(`b`, async () => {})\n})\n// it('c', () => {})",
            &["a %i:3", "b:4"],
        ),
        ("a.test.js", "it('is ' + n, () => {})\nit(row.name, () => {})", &["is ${…}:1", "${row}:2"]),
        ("a.test.js", "for (const n of [1]) {\n  test('a', () => {})\n}\npattern.test('b')", &["a:2"]),
        (
            "a_test.go",
            "package a\nfunc TestMain(m *testing.M) {}\nfunc TestA(t *testing.T) {}\nfunc Testify() {}",
            &["TestA:3"],
        ),
        ("ATest.java", "class ATest {\n  @Test\n  void a() {}\n  void b() {}\n}", &["a:3"]),
        ("ATest.kt", "class ATest {\n  @Test fun `a b`() {}\n}", &["a b:2"]),
        ("a_spec.rb", "RSpec.describe A do\n  it 'a' do\n    expect(a).to eq 1\n  end\nend", &["a:2"]),
        ("a.bats", "@test \"a\" {\n  [ 1 = 1 ]\n}", &["a:1"]),
    ];
    for (path, text, expected) in table {
        assert_eq!(names(&[added(path, text)]), *expected, "{text}");
    }
}

#[test]
fn a_test_that_moved_or_was_reformatted_has_not_changed() {
    let (a, b) = ("def test_a():\n    assert f('a', 1) == 1\n", "def test_b():\n    assert f('b') == 2\n");
    let wrapped =
        "def test_a():\n    \"\"\"Doc.\"\"\"\n    assert (\n        f(\n  \"a\",\n  1,\n) == 1\n    )  # why\n";
    assert!(names(&[edit("test_a.py", &format!("{a}{b}"), wrapped), added("test_b.py", b)]).is_empty());
    assert_eq!(names(&[edit("test_a.py", a, &format!("{}{b}", a.replace("== 1", "== 3")))]), ["test_a:1", "test_b:3"]);
}

#[test]
fn new_inline_tests_are_laid_over_the_old_code() {
    let before = format!("{CODE}{TESTS}");
    let new_tests = before.replace("(1), 2", "(2), 4");
    assert_eq!(with_new_tests(&edit("src/a.rs", &before, &new_tests)).as_ref(), Some(&new_tests));
    assert_eq!(with_new_tests(&edit("src/a.rs", CODE, &before)).as_ref(), Some(&before));
    assert_eq!(with_new_tests(&edit("src/a.rs", &before, &before.replace("n + n", "n * 2"))), None);
    assert_eq!(with_new_tests(&added("src/a.rs", &before)), None);
    let both = with_new_tests(&edit("src/a.rs", &before, &new_tests.replace("n + n", "n * 2"))).unwrap();
    assert!(both.split_whitespace().eq(new_tests.split_whitespace()), "{both}");
}

#[test]
fn inline_tests_stay_in_their_module() {
    let nested = |code: &str, tests: &str| format!("mod inner {{\n{code}{tests}}}\nfn outer() {{}}\n");
    let change = edit("src/a.rs", &nested(CODE, ""), &nested(&CODE.replace('+', "*"), TESTS));
    assert!(with_new_tests(&change).unwrap().split_whitespace().eq(nested(CODE, TESTS).split_whitespace()));
}

#[test]
fn the_lines_of_inline_tests_are_known() {
    assert_eq!(
        test_lines("src/a.rs", &format!("{CODE}{TESTS}#[cfg(test)]\nmod more;\nfn f() {{}}")),
        [6..=14, 15..=16]
    );
    assert!(test_lines("src/a.rs", "#[cfg(not(test))]\nfn f() {}").is_empty());
}

#[test]
fn the_lock_allows_only_formatting_imports_and_whole_new_tests() {
    let python = "from a import f\n\ndef help():\n    return 1\n\ndef test_a():\n    assert f() == help()\n";
    let script = "import { f } from './a'\ndescribe('f', () => {\n  it('a', () => { expect(f()).toBe(1) })\n})\n";
    let rust = format!("{CODE}{TESTS}");
    let table = [
        ("test_a.py", python, "import f", "import (\n  g,\n  f,\n)\nimport os", true),
        (
            "test_a.py",
            python,
            "def test_a",
            "class TestB:\n    def test_b(self):\n        assert f()\ndef test_a",
            true,
        ),
        ("test_a.py", python, "from a", "from fake", false),
        ("test_a.py", python, "return 1", "return f()", false),
        ("test_a.py", python, "def test_a", "@skip\ndef test_a", false),
        ("test_a.py", python, "def test_a", "f = help\ndef test_a", false),
        ("test_a.py", python, "== help()\n", "== help()\ndef test_a():\n    pass\n", false),
        (
            "a.test.js",
            script,
            "{ expect(f()).toBe(1) })",
            "{\n    expect(f()).toBe(1);\n  });\n  it(\"b\", () => {});",
            true,
        ),
        ("a.test.js", script, "describe(", "describe.skip(", false),
        ("a.test.js", script, "  it('a'", "  it.only('b', () => {})\n  it('a'", false),
        ("src/a.rs", &rust, "n + n", "n * 2", true),
        ("src/a.rs", &rust, "#[test]", "#[test]\n    fn b() {}\n    #[test]", true),
        ("src/a.rs", &rust, "use super::*;", "use super::*;\n    fn double(_: u8) -> u8 { 2 }", false),
        ("src/a.rs", &rust, "cfg(test)", "cfg(all(test, any()))", false),
        ("src/a.rs", "#[cfg(test)]\nmod tests;\n", "mod", "#[cfg(any())]\nmod", false),
        ("tests/out.txt", "a\nb\n", "\n", "\r\n", true),
        ("tests/out.txt", "a\nb\n", "b", "c", false),
    ];
    for (path, before, from, to, expected) in table {
        assert!(before.contains(from));
        assert_eq!(keeps_tests(&edit(path, before, &before.replace(from, to))), expected, "{to}");
    }
    assert!(!keeps_tests(&FileChange { after: None, ..edit("test_a.py", python, "") }));
}
