use super::*;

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

const GET_PNPM: &str = "command -v pnpm || npm install --global pnpm@10";
const GET_YARN: &str = "command -v yarn || npm install --global yarn@1";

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
        (&[NODE, ("pnpm-lock.yaml", "")], "pnpm test", &[GET_PNPM, "pnpm install --frozen-lockfile"]),
        (&[NODE, ("yarn.lock", "")], "yarn test", &[GET_YARN, "yarn install --frozen-lockfile"]),
        (&[NODE, ("yarn.lock", ""), (".yarnrc.yml", "")], "yarn test", &[GET_YARN, "yarn install --immutable"]),
        (
            &[LIBRARY],
            "python -m pytest",
            &["venv", "pip install 'freezegun>=1' pytest six", "pip install -e '.[test]'"],
        ),
        (
            &[LIBRARY, ("uv.lock", "")],
            "uv run --frozen python -m pytest",
            &["uv sync --frozen --extra test --group test", "link"],
        ),
        (
            &[("pyproject.toml", ""), ("uv.lock", ""), PYTHON_TEST],
            "uv run --frozen --with pytest python -m pytest",
            &["uv sync --frozen", "link"],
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
        (
            &[("setup.py", ""), ("Makefile", "test:\n\tpython runtests.py\n"), PYTHON_TEST],
            "make test",
            &["venv", "pip install -e ."],
        ),
        (
            &[
                ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\nsix = '1.15.0'"),
                ("poetry.lock", ""),
                PYTHON_TEST,
            ],
            "python -m pytest",
            &[
                "poetry env use python3 && poetry install --no-root --with dev && { poetry install --only-root || true; }",
                "link",
                "pip install pytest",
            ],
        ),
        (
            &[("Gemfile", ""), ("spec/a_spec.rb", "")],
            "bundle exec rspec",
            &["bundle install --local || bundle install"],
        ),
        (
            &[("Gemfile", "gemspec"), ("Rakefile", "Rake::TestTask.new"), ("test/test_a.rb", "")],
            "bundle exec rake test",
            &["bundle install --local || bundle install"],
        ),
        (&[("pom.xml", ""), ("core/pom.xml", "")], "mvn --batch-mode test", &[]),
        (&[("build.gradle.kts", ""), ("gradlew", "")], "./gradlew --no-daemon test", &[]),
        (&[("go.mod", "module a\n")], "go test ./...", &[]),
        (&[("go.mod", "require (\n)"), ("Makefile", "test:\n")], "go test ./...", &["go mod download"]),
        (&[("Makefile", "check:\r\nlint test: all ## N=1\r\n"), PYTHON_TEST], "make test", &[]),
        (&[("GNUmakefile", "test := 1\ncheck: all\n")], "make check", &[]),
    ];
    for (entries, command, expected) in cases {
        let gate = resolve(entries);
        assert_eq!(commands(&gate), [*command], "{entries:?}");
        assert_eq!(brief(&gate.setup), *expected, "{entries:?}");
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
        ("CMakeLists.txt", "add_library(a a.c) # no add_test"),
        ("Gemfile", ""),
    ] {
        assert_eq!(resolve(&[entry]).entries, [], "{entry:?}");
    }
}

#[test]
fn every_ecosystem_at_the_root_is_gated() {
    let gate = resolve(&[("Cargo.toml", ""), NODE]);
    assert_eq!(
        (commands(&gate), gate.source.as_str()),
        (strings(&["cargo test", "npm test"]), "Cargo.toml, package.json")
    );
}

#[test]
fn given_commands_get_only_the_set_up_that_they_need() {
    let locked = [NODE, ("pnpm-lock.yaml", ""), ("go.mod", "require a v1")];
    let cases: &[(Tree, &str, &[&str])] = &[
        (&locked, "CGO_ENABLED=0 go test ./... 2>&1", &["go mod download"]),
        (&locked, "./ci.sh", &[GET_PNPM, "pnpm install --frozen-lockfile", "go mod download"]),
        (&locked, "test -f done", &[]),
        (&[PYTHON_TEST, ("requirements.txt", "# none\n")], "python3 -m unittest", &[]),
        (&[("pyproject.toml", "[project]\nname = 'app'"), ("app.py", "")], "python3 -m unittest", &[]),
        (&[("pyproject.toml", "not toml [")], "ruff check", &["venv", "pip install ruff"]),
        (&[("pytest.ini", "")], "make test", &["venv", "pip install pytest"]),
        (
            &[LIBRARY],
            "poetry run pytest",
            &[
                "poetry env use python3 && poetry install --no-root --extras test && { poetry install --only-root || true; }",
                "link",
            ],
        ),
        (
            &[LIBRARY, ("uv.lock", "")],
            "ruff check",
            &["uv sync --frozen --extra test --extra dev --group test", "link"],
        ),
        (&[("web/package-lock.json", "")], "cd web && npm test", &["cd web && npm ci --no-audit --no-fund"]),
    ];
    for (entries, command, expected) in cases {
        let setup = setup::detect(&tree(entries), &[command.to_string().into()], Sets::Guessed);
        assert_eq!(brief(&setup.all), *expected, "{command} in {entries:?}");
    }
}

#[test]
fn a_declared_package_manager_wins_and_is_installed_in_its_version() {
    for (declared, command, package) in
        [("pnpm@9.0.0+sha512.ab", "pnpm test", "pnpm@9.0.0"), ("yarn@4.1.0", "yarn test", "@yarnpkg/cli-dist@4.1.0")]
    {
        let manifest = format!(r#"{{"packageManager": "{declared}", "scripts": {{"test": "node --test"}}}}"#);
        let gate = resolve(&[("package.json", &manifest), ("package-lock.json", "")]);
        assert_eq!(commands(&gate), [command]);
        assert!(gate.setup[0].ends_with(&format!("npm install --global {package}")), "{}", gate.setup[0]);
    }
}

#[test]
fn a_change_brings_its_own_dependencies_unless_set_up_is_configured() {
    let bare = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    let detected = resolve(&[bare, (REPOSITORY_CONFIG, "extra_setup: make fixtures")]);
    let configured = resolve(&[bare, (REPOSITORY_CONFIG, "setup: make deps")]);

    assert_eq!(
        (detected.whole_setup(), &detected.environment.registries),
        (strings(&["make fixtures"]), &strings(&["node"]))
    );
    assert_eq!(detected.setup_in(&tree(&[NODE])), ["npm install --no-package-lock --no-audit --no-fund"]);
    assert_eq!(configured.setup_in(&tree(&[NODE])), ["make deps"]);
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
