use super::*;

fn failing(file: Option<&str>, name: &str) -> Results {
    let verdict = Verdict::Failed { kind: Kind::Assertion, message: String::new() };
    let case = Case { name: name.into(), file: file.map(String::from), verdict };
    Results { failed: 1, cases: vec![case], ..Results::default() }
}

#[test]
fn only_one_invocation_of_a_runner_is_simple() {
    for command in [
        "cargo +nightly test --workspace",
        "PYTHONPATH=$PWD/src .venv/bin/python3.12 -m pytest -k 'a && b'",
        "uv run --frozen --with pytest python -m pytest",
        "python manage.py test",
        "npx --no-install vitest run",
        "node --import tsx --test test/*.ts",
    ] {
        assert!(is_simple(command), "{command}");
    }
    for command in [
        "npm test",
        "yarn jest",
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
        assert_eq!(only_failed(command, &failing(Some("a.py"), "adds")), None);
    }
}

#[test]
fn a_command_is_narrowed_to_its_failures() {
    for (command, file, name, expected) in [
        ("cargo test -q", None, "cart::adds", "cargo test -q -- --exact cart::adds"),
        ("cargo test -- --nocapture", None, "adds", "cargo test -- --nocapture --exact adds"),
        ("cargo nextest run", None, "adds", "cargo nextest run -E 'test(=adds)'"),
        ("pytest -q t --cov t", Some("t/a.py"), "test_a[$x; y]", "pytest -q --cov t 't/a.py::test_a[$x; y]'"),
        ("python -m unittest discover -s t", None, "a.A.test_a", "python -m unittest discover -s t -k '*a.A.test_a'"),
        ("npx jest", None, "cart > a+b", r"npx jest -t '^ ?(cart( >)? a\+b)$'"),
        ("mocha test/*.js", None, "it's", r#"mocha test/*.js --grep "^ ?(it's)\$""#),
        ("node --test t/", None, "a > b", "node '--test-name-pattern=^(a|a > b|b)$' --test t/"),
        ("go test ./...", None, "TestA/b", "go test '-run=^(TestA)$' ./..."),
    ] {
        let narrowed = only_failed(command, &failing(file, name)).unwrap();
        assert!(is_simple(&narrowed), "{narrowed}");
        assert_eq!(shlex::split(&narrowed).unwrap(), shlex::split(expected).unwrap());
    }
}

#[test]
fn a_command_is_not_narrowed_when_that_could_hide_a_failure() {
    let sound = failing(None, "adds");
    assert!(only_failed("jest", &sound).is_some());

    let problem = Problem { kind: Kind::Syntax, place: None, message: String::new() };
    assert_eq!(only_failed("jest", &Results { problems: vec![problem], ..sound.clone() }), None);
    assert_eq!(only_failed("jest", &Results { failed: 2, ..sound.clone() }), None);
    assert_eq!(only_failed("jest", &Results { stopped_early: true, ..sound.clone() }), None);
    assert_eq!(only_failed("jest", &Results::default()), None);
    assert_eq!(only_failed("jest -t cart", &sound), None);
    assert_eq!(only_failed("jest", &failing(None, &"a".repeat(MAX_NAME_BYTES))), None);
    assert_eq!(only_failed("cargo test", &failing(None, "src/lib.rs - add (line 1)")), None);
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
