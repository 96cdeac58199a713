use super::*;
use crate::gate::{Exit, Phase, Run};

const PACKAGE: (&str, &str) =
    ("package.json", r#"{"scripts": {"test": "jest", "test:ci": "jest --ci", "lint": "eslint ."}}"#);

fn failing(gate: Gate, command: &str) -> Gate {
    let (phase, exit, tests) = (Phase::Gate, Exit::Code(1), Default::default());
    gate.without(&[Run {
        phase,
        command: command.into(),
        dir: None,
        exit,
        millis: 0,
        output: String::new(),
        tests,
        excuse: None,
    }])
}

#[test]
fn a_lint_is_left_out_and_the_cis_tests_give_way_to_the_manifests() {
    let gate = resolve(&[PACKAGE, (WORKFLOW, &steps(&["npm run lint", "npm run test:ci"]))]);

    for (failed, left) in
        [("npm run lint", &["npm run test:ci"][..]), ("npm run test:ci", &["npm run lint", "npm test"])]
    {
        let next = failing(gate.clone(), failed);
        assert_eq!((commands(&next), skipped(&next)), (strings(left), vec![(failed, SkipReason::FailsOnBase)]));
    }
}

#[test]
fn the_last_tests_stay_so_that_no_gate_is_its_lints_alone() {
    let gate = resolve(&[PACKAGE, (WORKFLOW, &steps(&["npm run lint", "npm test"]))]);

    let next = failing(gate, "npm test");

    assert_eq!((commands(&next), skipped(&next)), (strings(&["npm run lint", "npm test"]), vec![]));
    assert!(next.taken(&next.entries[1]).is_none());
    assert_eq!(resolve(&[(WORKFLOW, &steps(&["ruff check"]))]).entries, []);
}

#[test]
fn a_written_environment_resolves_to_the_same_one() {
    let workflow = job(
        "services: {db: {image: 'postgres:16'}}, steps: [{uses: actions/setup-python@v5, with: {python-version: '3.10'}}, \
         {run: \"pip install 'six<2'\"}, {run: 'pytest -k \"a: #b\"'}, {run: cd web && npm test}, {run: \"frob\\n  nicate\"}]",
    );
    let files = [("setup.py", ""), ("web/package.json", PACKAGE.1), (WORKFLOW, &workflow)];
    let gate = resolve(&files);

    let again = resolve(&[&files[..], &[(REPOSITORY_CONFIG, &document::settings(&gate))]].concat());

    let tools = |gate: &Gate| {
        std::collections::BTreeMap::from_iter(
            gate.environment.tools.iter().map(|it| (it.name.clone(), it.version.clone())),
        )
    };
    assert_eq!((&again.entries, &again.services, &again.env), (&gate.entries, &gate.services, &gate.env));
    assert_eq!((again.whole_setup(), tools(&again)), (gate.whole_setup(), tools(&gate)));
}
