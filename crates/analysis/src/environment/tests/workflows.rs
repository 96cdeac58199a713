use proptest::prelude::*;

use super::SkipReason::*;
use super::*;

const PACKAGE: (&str, &str) = (
    "package.json",
    r#"{"scripts": {"test": "jest", "lint": "eslint .", "types": "tsc", "build": "node build.js", "format": "prettier --write .",
        "test:all": "npm test && npm run ship", "ship": "npm publish", "test:report": "jest && codecov"}}"#,
);

fn of_workflow(text: &str) -> Gate {
    resolve(&[("Makefile", "test:\n\t./run\nlint:\n\tflake8\nsite:\n\trsync a b\ncheck: site\n"), (WORKFLOW, text)])
}

#[test]
fn tests_lints_types_and_builds_are_taken_in_their_order() {
    let workflow = steps(&["npm ci", "npm run build\nnpm run lint && npm run types", "npm test -- --coverage"]);
    let gate = resolve(&[PACKAGE, (WORKFLOW, &workflow)]);

    assert_eq!(commands(&gate), ["npm run build", "npm run lint", "npm run types", "npm test -- --coverage"]);
    assert_eq!((gate.source.as_str(), skipped(&gate)), (WORKFLOW, vec![]));
}

#[test]
fn nothing_that_deploys_uploads_or_rewrites_is_taken() {
    for command in [
        "npm publish",
        "npm run ship",
        "npm run test:all",
        "npm run test:report",
        "npm run format",
        "npx eslint --fix .",
        "cargo fmt",
        "make site",
        "make check",
        "./test-and-deploy.sh",
        "mvn verify deploy",
        "bundle exec rake test release",
        "pytest; twine upload dist/*",
        "pytest $(curl example.com)",
    ] {
        let makefile = ("Makefile", "site:\n\trsync a b\ncheck: site\n");
        let gate = resolve(&[PACKAGE, makefile, ("test-and-deploy.sh", ""), (WORKFLOW, &steps(&[command]))]);
        assert_eq!(commands(&gate), ["npm run lint", "npm run types", "npm test"], "{command}");
        assert_eq!(skipped(&gate), [(command, Unrecognised)]);
    }
}

#[test]
fn no_text_of_an_event_and_no_secret_reaches_a_command() {
    let workflow =
        job("env: {TITLE: '${{ github.event.pull_request.title }}', KEY: '${{ secrets.KEY }}', MODE: a b}, steps: \
         [{run: 'pytest -k \"$TITLE\"'}, {run: 'pytest ${{ github.head_ref }}'}, {run: make lint}]");
    let gate = of_workflow(&workflow);

    assert_eq!(commands(&gate), ["MODE='a b' make lint", "make test"]);
    assert_eq!(Vec::from_iter(skipped(&gate).into_iter().map(|(_, why)| why)), [NeedsEvent; 2]);
}

#[test]
fn only_what_runs_for_a_pull_request_counts() {
    for (on, keys, is_taken) in [
        ("[push, pull_request]", "", true),
        ("{push: }", "", true),
        ("{pull_request: {branches: [main]}}", "", true),
        ("pull_request_target", "", false),
        ("{push: {tags: ['v*']}, schedule: [], workflow_dispatch: }", "", false),
        ("{pull_request: {types: [closed]}}", "", false),
        ("pull_request", "if: \"github.event_name == 'push'\",", false),
        ("pull_request", "continue-on-error: true,", false),
        ("pull_request", "environment: production,", false),
    ] {
        let gate = of_workflow(&format!("on: {on}\njobs: {{a: {{{keys} steps: [{{run: make lint}}]}}}}"));
        assert_eq!(commands(&gate).contains(&"make lint".into()), is_taken, "{on} {keys}");
    }
}

#[test]
fn a_matrix_gives_each_command_of_its_linux_entries_once() {
    let gate = of_workflow(
        "on: pull_request\njobs:
  a:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-24.04]
        rust: ['1.80', nightly]
        task: [clippy, test, doc]
        exclude: [{task: doc}]
        include: [{rust: nightly, flags: --all-features}, {os: windows-latest, flags: --features=windows}]
    steps:
      - run: cargo +${{ matrix.rust }} ${{ matrix.task }} ${{ matrix.flags }}
  mac: {runs-on: macos-15, steps: [{run: cargo test --features mac}]}",
    );

    assert_eq!(commands(&gate), ["cargo clippy", "cargo test"]);
    assert_eq!(skipped(&gate), [("the job mac", OtherPlatform)]);
}

#[test]
fn folders_own_actions_and_called_workflows_are_followed() {
    let action = "inputs: {node: {default: '22'}}\nruns: {steps: [{uses: actions/setup-node@v4, with: {node-version: '${{ inputs.node }}'}}]}";
    let called = "on: {workflow_call: {inputs: {dir: {}}}}\njobs: {a: {defaults: {run: {working-directory: '${{ inputs.dir }}'}}, \
                  steps: [{uses: ./.github/actions/node}, {run: npm test}, {run: cd .. && make lint}]}}";
    let gate = resolve(&[
        (WORKFLOW, "on: pull_request\njobs: {a: {uses: ./.github/workflows/called.yml, with: {dir: ./web/}}}"),
        (".github/workflows/called.yml", called),
        (".github/actions/node/action.yml", action),
        ("web/package.json", PACKAGE.1),
        ("Makefile", "lint:\n\tflake8\n"),
    ]);

    assert_eq!(commands(&gate), ["web: npm test", "make lint"]);
    assert_eq!(gate.environment.tools.iter().find(|tool| tool.name == "node").unwrap().version, "22");
}

#[test]
fn what_a_job_installs_for_its_checks_joins_the_set_up() {
    let test = steps(&[
        "pip install --upgrade pip codecov",
        "pip install '.[test]' six==1.15.0",
        "pytest",
        "pip install sphinx",
    ]);
    let copilot = "on: workflow_dispatch\njobs: {copilot-setup-steps: {steps: [{run: npm install -g c8}]}}";
    let gate = resolve(&[
        ("setup.py", ""),
        ("requirements-dev.txt", "broken"),
        (WORKFLOW, &test),
        (".github/workflows/copilot-setup-steps.yml", copilot),
    ]);

    let ours = ["venv", "pip install pytest", "pip install -e ."];
    let theirs = ["npm install --global c8 || true", "pip install -e '.[test]' 'six==1.15.0' || true"];
    assert_eq!(brief(&gate.whole_setup()), [&ours[..], &theirs].concat());
}

#[test]
fn services_become_one_word_each_with_the_jobs_variables() {
    let gate = of_workflow(&job(
        "env: {DATABASE_URL: 'postgres://app:app@localhost:5433/shop'}, steps: [{run: make test}], services: {\
         db: {image: 'postgres:16.2-alpine', ports: ['5433:5432'], env: {POSTGRES_USER: app, POSTGRES_DB: shop}}, \
         cache: {image: redis}, queue: {image: 'rabbitmq:3'}}",
    ));

    assert_eq!(Vec::from_iter(gate.services.iter().map(|service| service.run.as_str())), ["postgres:16", "redis"]);
    let value = |name: &str| gate.env[name].as_str();
    assert_eq!(["PGUSER", "PGDATABASE", "PGPORT"].map(value), ["app", "shop", "5433"]);
    assert_eq!(value("DATABASE_URL"), "postgres://app:app@localhost:5433/shop");
    assert_eq!(skipped(&gate), [("the service rabbitmq", Unrecognised)]);
}

#[test]
fn a_configured_gate_and_a_guide_come_first_and_the_cis_checks_are_named() {
    let workflow = steps(&["npm run lint", "npm run types", "npm test"]);
    for first in [
        (REPOSITORY_CONFIG, "gate: [npm test, npm run types]"),
        ("AGENTS.md", "Test: `npm test`\nCheck: `npm run types`"),
    ] {
        let gate = resolve(&[PACKAGE, first, (WORKFLOW, &workflow)]);
        assert_eq!((commands(&gate).len(), skipped(&gate)), (2, vec![("npm run lint", Outranked)]));
    }
}

#[test]
fn a_broken_workflow_stops_only_a_gate_that_would_come_from_it() {
    let broken = (WORKFLOW, "on: pull_request\njobs:\n  a: [\n");
    let problem = try_resolve(&[PACKAGE, broken]).unwrap_err();

    assert!(problem.starts_with(".github/workflows/ci.yml, line ") && problem.contains("set `gate`"), "{problem}");
    assert_eq!(skipped(&resolve(&[broken, (REPOSITORY_CONFIG, "gate: make")])), [("ci.yml", Unread)]);
    assert_eq!(skipped(&resolve(&[PACKAGE, (WORKFLOW, "on: schedule\njobs: [")])), [("ci.yml", Unread)]);
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    let clean = "on: pull_request\njobs:\n  a:\n    steps:\n      - run: |\n          make \\\n            lint\n          make test\n";
    let gate = of_workflow(&format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(commands(&gate), ["make lint", "make test"]);
}

proptest! {
    #[test]
    fn no_script_breaks_the_reader_or_gets_a_publish_taken(
        words in prop::collection::vec(prop::sample::select(vec![
            "npm", "run", "test", "ship", "publish", "&&", ";", "|", "\n", "cd", "..", "'", "$(", ")", "tox", "-e", "${{", "}}", "é",
            "pip install", "export", "A=b", "npx", "make",
        ]), 0..10)
    ) {
        let gate = resolve(&[PACKAGE, (WORKFLOW, &steps(&[&words.join(" ")]))]);
        for step in gate.entries.iter().flat_map(|entry| crate::shell::simple_commands(&entry.run)) {
            prop_assert!(step.operands().find(|word| *word != "run").is_none_or(|word| !["ship", "publish"].contains(&word)));
        }
    }
}
