use super::*;

type Tree<'a> = &'a [(&'a str, &'a str)];

const NODE: (&str, &str) = ("package.json", r#"{"scripts": {"test": "jest"}, "devDependencies": {"jest": "29"}}"#);
const PYTHON_TEST: (&str, &str) = ("tests/test_app.py", "");
const LIBRARY: (&str, &str) = (
    "pyproject.toml",
    r#"
    build-system.requires = ["hatchling"]
    project = { name = "app", optional-dependencies = { test = ["pytest"], dev = ["ruff"], docs = ["sphinx"] } }
    dependency-groups.test = ["freezegun>=1", { include-group = "base" }]
    dependency-groups.base = ["six", { include-group = "test" }]
    "#,
);

/// The set-up, with the virtual environment's commands abbreviated.
fn brief_setup(files: &Files, commands: &[String]) -> Vec<String> {
    let brief = |command: &String| {
        command.replace(r#"python3 -m venv "$HOME/.venv""#, "venv").replace(r#""$HOME/.venv/bin/python" -m "#, "")
    };
    setup(files, commands).iter().map(brief).collect()
}

#[test]
fn manifests_give_a_gate_and_its_set_up() {
    let cases: &[(Tree, &str, &[&str])] = &[
        (&[("Cargo.toml", "[package]")], "cargo test", &["cargo fetch", "cargo test --no-run || true"]),
        (
            &[("Cargo.toml", "[workspace]")],
            "cargo test --workspace",
            &["cargo fetch", "cargo test --workspace --no-run || true"],
        ),
        (&[("package.json", r#"{"scripts": {"test": "node --test"}, "dependencies": {}}"#)], "npm test", &[]),
        (&[NODE], "npm test", &["npm install --no-package-lock --no-audit --no-fund"]),
        (&[NODE, ("package-lock.json", "")], "npm test", &["npm ci --no-audit --no-fund"]),
        (&[NODE, ("pnpm-lock.yaml", "")], "pnpm test", &["pnpm install --frozen-lockfile"]),
        (&[NODE, ("yarn.lock", "")], "yarn test", &["yarn install --frozen-lockfile"]),
        (&[NODE, ("yarn.lock", ""), (".yarnrc.yml", "")], "yarn test", &["yarn install --immutable"]),
        (
            &[LIBRARY],
            "python -m pytest",
            &["venv", "pip install 'freezegun>=1' pytest six", "pip install -e '.[test]'"],
        ),
        (
            &[LIBRARY, ("uv.lock", "")],
            "uv run --frozen python -m pytest",
            &["uv sync --frozen --extra test --group test"],
        ),
        (
            &[("pyproject.toml", ""), ("uv.lock", ""), PYTHON_TEST],
            "uv run --frozen --with pytest python -m pytest",
            &["uv sync --frozen"],
        ),
        (
            &[("pyproject.toml", "[project]\nname = 'app'\ndependencies = ['six']"), PYTHON_TEST],
            "python -m pytest",
            &["venv", "pip install pytest six", "pip install --no-deps -e . || true"],
        ),
        (
            &[("setup.py", "setup(extras_require={'dev': []})"), PYTHON_TEST],
            "python -m pytest",
            &["venv", "pip install pytest", "pip install -e '.[dev]'"],
        ),
        (
            &[("requirements.txt", "django"), ("requirements-dev.txt", ""), ("manage.py", ""), ("shop/tests.py", "")],
            "python manage.py test",
            &["venv", "pip install -r requirements.txt", "pip install -r requirements-dev.txt"],
        ),
        (&[PYTHON_TEST], "python -m pytest", &["venv", "pip install pytest"]),
        (&[("go.mod", "module a\n")], "go test ./...", &[]),
        (&[("go.mod", "require (\n)"), ("Makefile", "test:\n")], "go test ./...", &["go mod download"]),
        (&[("Makefile", "check:\r\nlint test: all ## N=1\r\n"), PYTHON_TEST], "make test", &[]),
        (&[("GNUmakefile", "test := 1\ncheck: all\n")], "make check", &[]),
    ];
    for (entries, command, expected) in cases {
        let files = tree(entries);
        let commands = discover(&files).map(|found| found.commands).unwrap_or_default();
        assert_eq!(commands, [*command], "{entries:?}");
        assert_eq!(brief_setup(&files, &commands), *expected, "{entries:?}");
    }
}

#[test]
fn nothing_to_run_is_no_gate() {
    for entry in [
        ("README.md", ""),
        ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#),
        ("package.json", r#"{"scripts": {"test": "jest --watchAll"}}"#),
        ("package.json", r#"{"scripts": 3"#),
        ("pyproject.toml", "[project]\nname = 'app'"),
        ("Makefile", ".PHONY: test\ntest-data:\n\ttest: x\n# check:\ntest: FLAGS = -g\n"),
        ("vendor/Cargo.toml", ""),
    ] {
        assert_eq!(discover(&tree(&[entry])), None, "{entry:?}");
    }
}

#[test]
fn every_ecosystem_at_the_root_is_gated() {
    let expected =
        Discovered { commands: strings(&["cargo test", "npm test"]), source: "Cargo.toml, package.json".into() };
    assert_eq!(discover(&tree(&[("Cargo.toml", ""), NODE])), Some(expected));
}

#[test]
fn given_commands_get_only_the_set_up_that_they_need() {
    let locked = [NODE, ("pnpm-lock.yaml", ""), ("go.mod", "require a v1")];
    let cases: &[(Tree, &str, &[&str])] = &[
        (&locked, "CGO_ENABLED=0 go test ./... 2>&1", &["go mod download"]),
        (&locked, "./ci.sh", &["pnpm install --frozen-lockfile", "go mod download"]),
        (&locked, "test -f done", &[]),
        (&[PYTHON_TEST, ("requirements.txt", "# none\n")], "python3 -m unittest", &[]),
        (&[("pyproject.toml", "[project]\nname = 'app'"), ("app.py", "")], "python3 -m unittest", &[]),
        (&[("pyproject.toml", "not toml [")], "ruff check", &["venv", "pip install ruff"]),
        (&[("pytest.ini", "")], "make test", &["venv", "pip install pytest"]),
        (&[LIBRARY], "poetry run pytest", &["poetry install"]),
        (
            &[LIBRARY, ("uv.lock", "")],
            "ruff check",
            &[r#"UV_PROJECT_ENVIRONMENT="$HOME/.venv" uv sync --frozen --extra test --extra dev --group test"#],
        ),
        (&[("web/package-lock.json", "")], "cd web && npm test", &["cd web && npm ci --no-audit --no-fund"]),
    ];
    for (entries, command, expected) in cases {
        assert_eq!(brief_setup(&tree(entries), &strings(&[command])), *expected, "{command} in {entries:?}");
    }
}

#[test]
fn a_declared_package_manager_wins_and_may_come_from_corepack() {
    let package = r#"{"packageManager": "pnpm@9.0.0", "scripts": {"test": "node --test"}}"#;
    let files = tree(&[("package.json", package), ("package-lock.json", "")]);
    let commands = discover(&files).unwrap().commands;
    assert_eq!(commands, ["pnpm test"]);
    assert!(setup(&files, &commands)[0].contains("corepack enable"));
}

#[test]
fn set_up_depends_on_manifests_and_on_what_it_names() {
    for (path, command, affects) in [
        ("crates/core/Cargo.toml", "", true),
        ("web/yarn.lock", "", true),
        (".cargo/config.toml", "", true),
        ("requirements/test.txt", "", true),
        ("dev-requirements.in", "", true),
        ("src/lib.rs", "cargo fetch", false),
        ("test/a.rs", "cargo test --no-run || true", false),
        ("test/a.py", "uv sync --frozen --extra test", false),
        ("scripts/setup.sh", "./scripts/setup.sh --quick", true),
        ("scripts/other.sh", "sh 'scripts/setup.sh'", false),
        ("proto/a.proto", "true && protoc --proto_path=proto/", true),
        ("protocol.md", "protoc proto", false),
        ("sql/1.sql", "cat sql/*.sql", true),
        ("app/a.py", "pip install .", true),
        ("app/a.py", "python -m pip install '.[test]'", true),
        ("app/a.py", "pip install -e '.[test]'", false),
        ("app/a.py", ". ./env.sh", false),
        ("Makefile", "make deps", true),
        ("Makefile", "npm ci", false),
    ] {
        assert_eq!(affects_setup(path, &strings(&[command])), affects, "{path} with {command}");
    }
}
