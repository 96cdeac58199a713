//! tox, nox, pre-commit and package scripts.

use super::SkipReason::Unrecognised;
use super::*;

const PROJECT: (&str, &str) = ("setup.py", "");
const TOX: (&str, &str) = (
    "tox.ini",
    "[tox]\nenvlist = py3{10,11}{,-extra}, lint, docs\n
[testenv]\nextras = test\nsetenv =\n  MODE = test\ndeps =\n  pytest >= 8 ; python_version > '3'\n  extra: numpy
commands =\n  {envpython} -m pytest \\\n    {posargs:tests}\n  - mypy\n
[testenv:lint]\ndeps = black==24.1.0\nextras =\nsetenv =\ncommands = black --check {toxinidir}\n
[testenv:docs]\ncommands = sphinx-build docs out\n[testenv:release]\ncommands = twine upload dist/*\n",
);

#[test]
fn toxs_commands_run_directly_and_its_lints_apart_from_the_tests() {
    let gate = resolve(&[PROJECT, TOX, (WORKFLOW, &steps(&["pip install tox", "tox"]))]);

    assert_eq!(commands(&gate), ["MODE=test python -m pytest tests", "PATH=~/.lint/bin:$PATH black --check ."]);
    assert_eq!(skipped(&gate), [("sphinx-build docs out", Unrecognised)]);
    assert_eq!(
        brief(&gate.environment.extra_setup),
        [
            "python3 -m venv ~/.lint",
            "~/.lint/bin/pip install --quiet 'black==24.1.0'",
            "pip install -e '.[test]'",
            "pip install \"pytest >= 8 ; python_version > '3'\""
        ]
    );
    assert_eq!(commands(&resolve(&[PROJECT, TOX])), commands(&gate));
}

#[test]
fn tox_in_toml_has_its_groups_installed_from_the_lockfile() {
    let pyproject = "[tool.tox.env_run_base]\ndependency_groups = ['tests']\n\
                     commands = [['pytest', {replace = 'posargs', default = ['-q'], extend = true}]]";
    let gate = resolve(&[
        ("pyproject.toml", pyproject),
        ("uv.lock", ""),
        (WORKFLOW, &steps(&["uv run --locked tox run -e py3.13"])),
    ]);

    assert_eq!(commands(&gate), ["pytest -q"]);
    assert_eq!(gate.environment.extra_setup, ["uv sync --frozen --inexact --group tests"]);
}

#[test]
fn noxs_plain_calls_are_taken_and_its_computed_ones_named() {
    let noxfile = "@nox.session(python=ALL)\ndef tests(session):\n    session.install(\"six\")\n    # session.run('mypy')\n    \
                   session.run(\n        'pytest', \"-q\", *session.posargs,\n    )\n    session.run('flake8', *PATHS)\n\n\
                   @nox.session\ndef other(session):\n    session.run('pylint')\n";
    let gate = resolve(&[PROJECT, ("noxfile.py", noxfile), (WORKFLOW, &steps(&["nox -s tests-3.12"]))]);

    assert_eq!(commands(&gate), ["pytest -q"]);
    assert_eq!(skipped(&gate), [("session.run('flake8', *PATHS)", Unrecognised)]);
}

#[test]
fn hooks_only_look_at_the_files_that_they_are_for_in_their_pinned_version() {
    let config = "exclude: |\n  (?x)^(\n    vendor/ # theirs\n  )\nrepos:
  - repo: https://example.com/ruff
    rev: 0123456789012345678901234567890123456789  # frozen: v0.6.9
    hooks: [{id: ruff, args: [--fix, --select=E]}, {id: unheard-of}]
  - repo: local
    hooks:
      - {id: a, language: script, entry: scripts/no-todo.sh, types: [shell]}
      - {id: b, language: system, entry: make check-api, pass_filenames: false}
      - {id: c, language: system, entry: git push}
      - {id: d, language: system, entry: make slow, stages: [manual]}";
    let gate = resolve(&[("Makefile", "test:\n"), (".pre-commit-config.yaml", config)]);

    let filtered = |globs: &str| format!("git ls-files -z {globs} | grep -zvP -e '^(vendor/)' | xargs -0 -r");
    let ruff = filtered("'*.py' '*.pyi'") + " ~/.hooks/bin/ruff check --force-exclude '--select=E'";
    assert_eq!(
        commands(&gate),
        [&ruff, &(filtered("'*.sh'") + " ./scripts/no-todo.sh"), "make check-api", "make test"]
    );
    assert!(gate.environment.extra_setup.contains(&"~/.hooks/bin/pip install --quiet 'ruff==0.6.9'".into()));
    assert_eq!(skipped(&gate), [("the hooks unheard-of, c", Unrecognised)]);
}

#[test]
fn a_usual_script_adds_only_a_kind_of_check_that_nothing_else_runs() {
    let package = r#"{"scripts": {"test": "npm run lint && jest", "lint": "eslint .", "typecheck": "tsc"}}"#;
    let gate = resolve(&[("package.json", package), (WORKFLOW, &steps(&["npm test"]))]);
    assert_eq!(commands(&gate), ["npm test", "npm run typecheck"]);
}

#[test]
fn a_script_that_measures_speed_is_named_and_not_run() {
    for name in ["test:perf", "test-performance", "test:bench"] {
        let package = format!(r#"{{"scripts": {{"test": "jest", "{name}": "node speed.js"}}}}"#);
        let command = format!("npm run {name}");
        let gate = resolve(&[("package.json", &package), (WORKFLOW, &steps(&["npm test", &command]))]);
        assert_eq!(commands(&gate), ["npm test"]);
        assert_eq!(skipped(&gate), [(&*command, Unrecognised)]);
    }
}
