use proptest::prelude::*;

use super::SkipReason::*;
use super::*;

const PACKAGE: (&str, &str) = (
    "package.json",
    r#"{"scripts": {"test": "jest", "lint": "eslint .", "types": "tsc", "build": "node build.js", "format": "prettier --write .",
        "test:all": "npm test && npm run ship", "ship": "npm publish", "test:report": "jest && codecov",
        "test:preview": "jest && npx vercel --prod"}}"#,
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
        "npm run test:preview",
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
fn a_test_of_types_is_taken_and_does_not_stand_in_for_the_tests() {
    let gate = resolve(&[PACKAGE, (WORKFLOW, &steps(&["npx dtslint"]))]);

    assert_eq!(commands(&gate), ["npx dtslint", "npm run lint", "npm test"]);
}

#[test]
fn another_ci_system_is_listed_unless_a_workflow_tests() {
    let beside = |run: &str| resolve(&[PACKAGE, (".circleci/config.yml", ""), (WORKFLOW, &steps(&[run]))]);

    assert_eq!(skipped(&beside("npm run lint")), [("the jobs of .circleci/config.yml", OtherCi)]);
    assert_eq!(skipped(&beside("npm test")), []);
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
        ("push", "if: \"github.event_name == 'push'\",", true),
        ("push", "if: \"github.ref == 'refs/heads/main'\",", false),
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
fn a_workflows_paths_keep_no_check_from_running() {
    let gate = of_workflow("on: {pull_request: {paths: ['src/**']}}\njobs: {a: {steps: [{run: make test}]}}");
    assert_eq!(gate.entries, ["make test".to_owned().into()]);
}

#[test]
fn where_only_some_of_the_cis_tests_can_be_taken_the_manifests_run_too() {
    for others in ["npx jest --shard 1/2", "if true; then npx jest; fi", "npx jest --seed $SEED", "sudo npx jest"] {
        let gate = resolve(&[PACKAGE, (WORKFLOW, &steps(&["npx jest smoke", others]))]);
        assert_eq!(commands(&gate), ["npx jest smoke", "npm run lint", "npm run types", "npm test"], "{others}");
        assert_eq!(skipped(&gate).len(), 1, "{others}");
    }
    let compiles_only = resolve(&[("Cargo.toml", "[package]"), (WORKFLOW, &steps(&["cargo test --no-run"]))]);
    assert_eq!(commands(&compiles_only), ["cargo test --no-run", "cargo test"]);
    for (manifest, command) in
        [("build.gradle", "gradle build -x test"), ("pom.xml", "mvn verify -Dmaven.test.skip=true")]
    {
        assert_eq!(commands(&resolve(&[(manifest, ""), (WORKFLOW, &steps(&[command]))])).len(), 2, "{command}");
    }
}

#[test]
fn other_variables_make_another_check_except_within_one_matrix() {
    let gate = of_workflow(
        "on: pull_request\njobs:
  a: {strategy: {matrix: {tz: [UTC, CET]}}, env: {TZ: '${{ matrix.tz }}'}, steps: [{run: make test}, {run: PURE=1 make test}]}
  b: {steps: [{run: make test}]}
  c: {steps: [{run: make test}]}",
    );
    assert_eq!(commands(&gate), ["TZ=UTC make test", "TZ=UTC PURE=1 make test", "make test"]);

    let quoted = r#"{on: pull_request, jobs: {a: {steps: [{run: 'M="a b" make test'}, {run: 'M="a c" make test'}]}}}"#;
    assert_eq!(commands(&of_workflow(quoted)), [r#"M="a b" make test"#, r#"M="a c" make test"#]);
}

#[test]
fn words_that_older_yaml_took_for_booleans_stay_words() {
    let gate = of_workflow(&job("env: {A: on, B: Off, C: yes, D: n, E: true}, steps: [{run: make test}]"));

    assert_eq!(commands(&gate), ["A=on B=Off C=yes D=n E=true make test"]);
}

#[test]
fn gofmt_hides_none_of_the_commands_beside_it() {
    for check in ["test -z \"$(gofmt -l .)\"", "diff -u <(echo -n) <(gofmt -d -s .)"] {
        let gate =
            resolve(&[("go.mod", ""), (WORKFLOW, &steps(&[&format!("go vet ./...\n{check}\ngo test -race ./...")]))]);
        assert_eq!(commands(&gate), ["go vet ./...", "gofmt -l . | (! grep .)", "go test -race ./..."]);
    }
}

#[test]
fn a_check_that_cannot_be_followed_is_listed() {
    for (script, listed) in [
        ("cd $OUT\nmake lint", "make lint"),
        ("pushd src && make lint", "make lint"),
        ("sudo make lint", "make lint"),
        ("echo start; make lint", "make lint"),
        ("git diff --exit-code", "git diff --exit-code"),
    ] {
        assert_eq!(skipped(&of_workflow(&steps(&[script]))), [(listed, Unrecognised)], "{script}");
    }
    let deploys = of_workflow(&job("environment: live, steps: [{run: make lint}]"));
    assert_eq!(skipped(&deploys), [("the job ci", Deploys)]);
}

#[test]
fn a_ci_that_multiplies_past_the_limit_is_cut_off_and_said_to_be() {
    let (axis, calls) = (format!("{:?}", Vec::from_iter(0..256)), "{uses: ./.github/actions/a}, ".repeat(200));
    let workflow = job(&format!("strategy: {{matrix: {{n: {axis}}}}}, steps: [{calls}]"));
    let action = format!("runs: {{steps: [{}]}}", "{run: make test}, ".repeat(500));

    let gate =
        resolve(&[("Makefile", "test:\n\t./run\n"), (WORKFLOW, &workflow), (".github/actions/a/action.yml", &action)]);

    assert_eq!(commands(&gate), ["make test"]);
    assert!(skipped(&gate).contains(&("the rest of ci.yml", TooMany)), "{:?}", skipped(&gate));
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
    let theirs = ["npm install --global c8", "pip install -e '.[test]' 'six==1.15.0'"];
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
fn the_services_of_a_job_that_gives_no_check_are_not_started() {
    let gate = of_workflow(&job("env: {MODE: live}, services: {db: {image: postgres}}, steps: [{run: make site}]"));
    assert_eq!((gate.services.len(), gate.env.len()), (0, 0));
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

#[test]
fn a_check_that_only_a_nightly_entry_runs_is_listed_and_a_bare_exit_is_not() {
    let workflow = job("strategy: {matrix: {rust: [stable, nightly]}}, steps: [{run: cargo test}, {run: exit 0}, \
         {if: matrix.rust == 'nightly', run: cargo test --all-features}, {if: matrix.rust == 'nightly', run: ./tidy}, \
         {if: matrix.rust == 'stable', run: cargo clippy}]");

    let gate = resolve(&[("Cargo.toml", "[package]"), (WORKFLOW, &workflow)]);

    assert_eq!(commands(&gate), ["cargo test", "cargo clippy"]);
    assert_eq!(skipped(&gate), [("cargo test --all-features", SkipReason::OtherPlatform)]);
}

#[test]
fn a_check_that_only_runs_on_windows_is_listed() {
    let workflow = "on: pull_request\njobs:\n  ci:\n    runs-on: ${{ matrix.os }}\n    \
                    strategy: {matrix: {os: [ubuntu-latest, windows-latest]}}\n    \
                    steps: [{run: cargo test}, {if: runner.os == 'Windows', run: cargo test --features win}]\n";

    let gate = resolve(&[("Cargo.toml", "[package]"), (WORKFLOW, workflow)]);

    assert_eq!(commands(&gate), ["cargo test"]);
    assert_eq!(skipped(&gate), [("cargo test --features win", SkipReason::OtherPlatform)]);
}
