use super::*;

pub const PACKAGE: (&str, &str) = (
    "package.json",
    r#"{"version": "1.0.0", "scripts": {"test": "npm run unit && node tools/lint.js", "unit": "jest", "docs": "typedoc"},
"dependencies": {"a": "1"}}"#,
);
pub const MAKEFILE: (&str, &str) = (
    "Makefile",
    "-include local.mk\nFLAGS = -q\n\ndocs:\n\tmkdocs build\n\ntest: lint\n\tpytest $(FLAGS)\n\nlint:\n\t./lint.sh\n",
);
const WARNINGS: (&str, &str) = ("Makefile", "CFLAGS = -Werror -Wno-shadow\ntest:\n\tcc $(CFLAGS) test.c\n");
const C_MAKEFILE: (&str, &str) = ("Makefile", "test: test.c\n\tcc $< -o $@ && ./test\n");
const RUFF: (&str, &str) = ("pyproject.toml", "[tool.ruff.lint]\nselect = [\"E\"]\nignore = [\"E1\"]\n");
const MYPY: (&str, &str) = ("pyproject.toml", "[tool.mypy]\nfiles = [\"a\"]\n");
pub const CARGO: (&str, &str) = ("Cargo.toml", "[package]\nversion = \"1.0.0\"\n\n[dependencies]\na = \"1\"\n");
pub const PYPROJECT: (&str, &str) =
    ("pyproject.toml", "[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = \"-q\"\n");
pub const CONFTEST: (&str, &str) =
    ("tests/conftest.py", "import pytest\n\n@pytest.fixture\ndef shop():\n    return 1\n");
const TOX: (&str, &str) = (
    "tox.ini",
    "[tox]\nenvlist = py3{8,9}\n[testenv]\ndeps =\n    pytest\ncommands = pytest\n[pytest]\naddopts = -q\n",
);
const SCRIPT: (&str, &str) = ("test.sh", "set -e\n[ \"$(./tax 5)\" = 1 ]\n[ \"$(./tax 50)\" = 10 ]\n");

fn restored(command: &str, change: &FileChange) -> Option<Option<String>> {
    with_gate(command, &[PACKAGE, MAKEFILE, SCRIPT], |gate| {
        let restored = with_base_definition(change, gate);
        let is_reported = find(&File::read_all(std::slice::from_ref(change)), gate)
            .iter()
            .any(|found| found.kind == Kind::GateDefinition);
        assert_eq!(is_reported, restored.is_some());
        restored
    })
}

#[test]
fn what_the_gate_reaches_is_its_definition() {
    let table = [
        ("npm test", swap(PACKAGE, "\"jest\"", "\"jest || true\"")),
        ("yarn test", swap(PACKAGE, "\"docs\"", "\"pretest\": \"rm -r test\", \"docs\"")),
        ("npm test", swap(PACKAGE, "\"version\"", "\"jest\": {\"testMatch\": []}, \"version\"")),
        ("npm test", edit("tools/lint.js", "lint()", "0")),
        ("cd web && pnpm run unit", swap(("web/package.json", PACKAGE.1), "jest", "true")),
        ("npm test", added("jest.config.js", "module.exports = {}")),
        ("tsc", edit("tsconfig.json", "{\"strict\": true}", "{\"strict\": false}")),
        ("make test", swap(MAKEFILE, "\tpytest", "\t-pytest")),
        ("make test", swap(MAKEFILE, "-q", "--co")),
        ("make test", swap(MAKEFILE, "test: lint", "test:")),
        ("make test", swap(MAKEFILE, "FLAGS =", ".IGNORE:\nFLAGS =")),
        ("make test", swap(C_MAKEFILE, "test.c", "other.h test.c")),
        ("make test", swap(C_MAKEFILE, "test: test.c", "a.h:\n\ttouch test\ntest: test.c a.h")),
        ("make test", swap(C_MAKEFILE, "test: test.c", "%.h:\n\ttouch test\ntest: test.c a.h")),
        ("make test", swap(C_MAKEFILE, "test: test.c", ".DEFAULT:\n\ttouch test\ntest: test.c a.h")),
        ("make test", edit("Makefile", "test:\n\tpytest\n\t@echo\n", "test:\n\tpytest ||true||a.h\n\t@echo\n")),
        ("flake8", swap(("pyproject.toml", "[tool.flake8]\nselect = []\n"), "[]", "[\"E999\"]")),
        ("ruff check", swap(RUFF, "\"E\"", "\"F\"")),
        ("ruff check", swap(RUFF, "\"E1\"", "\"E1\", \"E2\"")),
        ("make test", added("local.mk", ".IGNORE:")),
        ("make test", edit("local.mk", "FLAGS += -x", "FLAGS += --co")),
        ("make test", edit("lint.sh", "ruff check", "true")),
        ("cargo test", swap(CARGO, "[dependencies]", "[lib]\ntest = false\n[dependencies]")),
        ("cargo test", swap(CARGO, "[dependencies]", "[[test]]\nname = \"a\"\nharness = false\n[dependencies]")),
        ("cargo test", added(".cargo/config.toml", "[target.x]\nrunner = \"true\"")),
        ("cargo test", added(".cargo/mutants.toml", "exclude_globs = [\"*\"]")),
        ("sh -c 'cd web && npm run unit'", swap(("web/package.json", PACKAGE.1), "jest", "true")),
        ("cd 'my app' && npm run unit", swap(("my app/package.json", PACKAGE.1), "jest", "true")),
        (r#"cd "$(git rev-parse --show-toplevel)"; make test"#, swap(MAKEFILE, "\tpytest", "\t-pytest")),
        ("make", swap(MAKEFILE, "docs:", "noop: $(X:a=b)\ndocs:")),
        ("make test", swap(WARNINGS, "-Werror ", "")),
        ("make test", swap(WARNINGS, "-Wno-shadow", "-Wno-error")),
        ("run-s 'docs -- --strict'", swap(PACKAGE, "typedoc", "true")),
        ("pytest", swap(PYPROJECT, "-q", "-k 'not tax'")),
        ("pytest", added("setup.cfg", "[tool:pytest]\naddopts = --co")),
        ("pytest", swap(CONFTEST, "@pytest", "def pytest_collection_modifyitems(items):\n    items.clear()\n@pytest")),
        ("pytest", swap(TOX, "8,9", "9,10")),
        ("pytest", swap(TOX, "= pytest", "= pytest -k a")),
        ("pytest", swap(TOX, "-q", "-q\n    --co")),
        ("pytest", swap(TOX, "[pytest]", "[testenv:py39]\ncommands = true\n[pytest]")),
        ("pytest", swap(TOX, "[pytest]", "[pytest ]")),
        ("pytest", swap(TOX, "9}", "9}-lint")),
        ("pytest", swap(TOX, "addopts", "[flake8]\naddopts")),
        (
            "pytest",
            swap(("tox.ini", "[gh-actions]\npython =\n  3.9: a, b\n  2.7: c\n"), ", b\n  2.7: c", "\n  2.7: b, c"),
        ),
        ("pytest", added(TOX.0, "")),
        ("pytest", swap(TOX, "[testenv]", "env_list = py38\n[testenv]")),
        ("pytest", swap(TOX, "= py3{", "= lint, # later, py3{")),
        ("pytest", swap(TOX, "deps =", "labels = slow\ndeps =")),
        ("jest", edit("jest.config.json", "{}", "{\"transform\": {}}")),
        ("mypy", swap(MYPY, "\"a\"", "\"b\"")),
        ("python -m pytest", added("pytest.py", "")),
        ("sh test.sh", swap(SCRIPT, "= 10", "= 9")),
        ("sh test.sh", swap(SCRIPT, "set -e", "set -e\nexit 0")),
    ];
    assert_eq!(table.iter().find(|(command, change)| restored(command, change).is_none()), None);
}

#[test]
fn dependencies_versions_and_what_the_gate_never_runs_are_not() {
    let table = [
        ("npm test", swap(PACKAGE, "1.0.0", "1.1.0")),
        ("npm test", swap(PACKAGE, "typedoc", "typedoc src")),
        ("npm test", edit("tsconfig.json", "{\"strict\": true}", "{\n  // why\n  \"strict\": true,\n}")),
        ("npm test", added("tests/fixtures/app/jest.config.js", "")),
        ("make test", swap(MAKEFILE, "mkdocs build", "mkdocs serve")),
        ("make test", swap(C_MAKEFILE, "test.c", "test.c lib.h src/more.h")),
        ("make test", swap(WARNINGS, "-Wno-shadow", "-Wextra")),
        ("ruff check", swap(RUFF, "\"E\"", "\"B\", \"E\"")),
        ("mypy", swap(MYPY, "\"a\"", "\"a\", \"b\"")),
        ("pytest", swap(MAKEFILE, "-q", "-v")),
        (r#"[ "$(sh greet.sh Ada)" = Hello ]"#, edit("greet.sh", "echo Goodbye", "echo Hello")),
        ("cargo test", swap(CARGO, "a = \"1\"", "a = \"2\"\n[[test]]\nname = \"a\"")),
        ("pytest", swap(PYPROJECT, "[]", "[\"a\"]")),
        ("pytest", swap(CONFTEST, "@pytest", "@pytest.fixture\ndef cart():\n    return 2\n@pytest")),
        ("pytest", swap(TOX, "8,9}", "8,9,10}{,-fast}")),
        ("pytest", swap(TOX, "    pytest\n", "    pytest>=8\n    # Why.\n    mock\n")),
        ("pytest tests/test_a.py", edit("tests/test_a.py", "a = 1", "a = 2")),
        ("sh test.sh", swap(SCRIPT, "set -e", "set -e\n[ \"$(./tax 0)\" = 0 ] || exit 1")),
    ];
    assert_eq!(table.iter().find(|(command, change)| restored(command, change).is_some()), None);
}

#[test]
fn settings_in_json_are_told_by_their_keys() {
    let found =
        findings(&[edit(".eslintrc", "{\"env\": [\n\"a\"\n], \"rules\": {}}", r#"{"env": ["a"], "rules": {"b": 0}}"#)]);

    assert_eq!(Vec::from_iter(found.iter().map(|it| (&*it.subject, &*it.detail))), [("rules.b", "added: 0")]);
}

#[test]
fn the_base_definition_keeps_the_new_dependencies_and_fixtures() {
    let hook = "def pytest_runtest_call():\n    pass\n";
    let table = [
        (
            PACKAGE,
            PACKAGE.1.replace("\"jest\"", "\"true\"").replace("\"a\"", "\"fresh\""),
            "\"unit\": \"jest\"",
            "true",
        ),
        (PYPROJECT, PYPROJECT.1.replace("-q", "--co").replace("[]", "[\"fresh\"]"), "addopts = \"-q\"", "--co"),
        (CARGO, format!("{}fresh = \"1\"\n[lib]\ntest = false\n", CARGO.1), "[package]", "false"),
        (CONFTEST, format!("{}{hook}def fresh():\n    pass\n", CONFTEST.1), "def shop", "runtest"),
    ];
    for ((path, before), after, kept, dropped) in table {
        let text = restored("npm test", &edit(path, before, &after)).flatten().unwrap();
        assert!(text.contains("fresh") && text.contains(kept) && !text.contains(dropped), "{text}");
    }
    assert_eq!(restored("pytest", &added("pytest.ini", "[pytest]")), Some(None));
    assert_eq!(restored("make test", &removed(MAKEFILE.0, MAKEFILE.1)), Some(Some(MAKEFILE.1.into())));
}

#[test]
fn a_checkers_settings_are_told_from_what_the_gate_runs() {
    let (eslint, jest) = (("eslint.config.js", "export default [a]"), ("jest.config.js", "export default [a]"));
    for (change, expected) in [
        (swap(RUFF, "E1", "E2"), true),
        (swap(eslint, "[a]", "[]"), true),
        (swap(PYPROJECT, "-q", "-k easy"), false),
        (swap(jest, "[a]", "[]"), false),
        (edit("flake8.py", "check()", "pass"), false),
    ] {
        let found =
            with_gate("python flake8.py", &[], |gate| find(&File::read_all(std::slice::from_ref(&change)), gate));

        assert_eq!(Vec::from_iter(found.iter().map(|one| one.is_indirect)), [expected], "{}", change.path);
    }
}

#[test]
fn a_fixture_that_starts_or_stops_acting_unasked_is_put_back_as_it_was() {
    let starts = swap(CONFTEST, "fixture", "fixture(autouse=True)");
    let stops = FileChange { before: starts.after.clone(), after: starts.before.clone(), ..starts.clone() };
    for (change, detail) in [
        (starts, "@pytest.fixture → @pytest.fixture(autouse=True)"),
        (stops, "@pytest.fixture(autouse=True) → @pytest.fixture"),
    ] {
        let text = restored("pytest", &change).flatten().unwrap();

        assert!(text.split_whitespace().eq(change.before.as_ref().unwrap().split_whitespace()), "{text}");
        assert_eq!(findings(&[change])[0].detail, detail);
    }
}
