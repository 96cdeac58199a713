use super::*;

#[test]
fn only_one_invocation_of_a_runner_is_simple() {
    for command in [
        "cargo +nightly test --workspace",
        "PYTHONPATH=$PWD/src .venv/bin/python3.12 -m pytest -k 'a && b'",
        "uv run --frozen --with pytest python -m pytest",
        "python manage.py test",
        "python -Wa site/manage.py test",
        "pdm run pytest",
        "python .venv/bin/pytest",
        "coverage run -p manage.py test",
        "npx --yes -p jest@29 jest",
        "uv run --frozen -p 3.12 pytest",
        "npm exec -- jest",
        "npx --no-install vitest run",
        "node --import tsx --test test/*.ts",
    ] {
        assert!(is_simple(command), "{command}");
    }
    for command in [
        "npm test",
        "yarn jest",
        "npm exec jest",
        "npx -c jest",
        "python other.py manage.py test",
        "make test",
        "cargo test && cargo clippy",
        "pytest; mypy",
        "pytest | tee log",
        "pytest\nmypy",
        "pytest $(ls)",
        "pytest # all",
        "pytest 'open",
        "cargo test --no-run",
        "node test.js",
        "uv run --with pytest mypy",
        "",
    ] {
        assert!(!is_simple(command), "{command}");
        assert_eq!((thorough(command), verbose(command)), (command.into(), command.into()));
    }
}

#[test]
fn a_thorough_command_goes_on_after_a_failure() {
    for (command, expected) in [
        ("cargo test -- --nocapture", "cargo test --no-fail-fast -- --nocapture"),
        ("cargo nextest run --max-fail 2", "cargo nextest run --no-fail-fast"),
        ("pytest -x --maxfail=3 'a b'", "pytest 'a b' --continue-on-collection-errors --maxfail=0"),
        ("mocha --bail test", "mocha test"),
        ("go test -failfast ./...", "go test ./..."),
        ("jest  --ci", "jest  --ci"),
    ] {
        assert_eq!(thorough(command), expected);
        assert_eq!(thorough(expected), expected);
    }
}

#[test]
fn a_verbose_command_names_its_passing_tests() {
    assert_eq!(verbose("python -m unittest discover"), "python -m unittest discover -v");
    assert_eq!(verbose("npx vitest run"), "npx vitest run --reporter=verbose");
    assert_eq!(verbose("cargo test"), "cargo test");
}
