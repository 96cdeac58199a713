use super::*;
use crate::environment::Files;
use crate::gate::Gate;

const PACKAGE: &str =
    r#"{"scripts": {"pretest": "eslint .", "test": "npm run build && tsc --noEmit && mocha", "build": "tsc"}}"#;

fn with_project<T>(runs: &[(&str, Option<&str>)], setup: &[String], look: impl Fn(&Project) -> T) -> T {
    let cases =
        ["fees", "new"].map(|name| json!({"name": "t", "file": format!("tests/test_{name}.py"), "verdict": "passed"}));
    let slow = |(command, runner): &(&str, Option<&str>)| Run {
        millis: 3000,
        ..run(command, code(0), "", json!({"runner": runner, "cases": cases}))
    };
    let gate = json!({"source": "", "setup": [], "entries": [], "env": {}, "services": [], "known_failures": []});
    let gate: Gate = serde_json::from_value(gate).unwrap();
    let paths = ["web/package.json", "fees.py", "tests/test_fees.py", "tests/test_new.py", "tests/test_other.py"];
    let files =
        Files { paths: paths.map(String::from).into(), texts: [("web/package.json".into(), PACKAGE.into())].into() };
    let record = record(runs.iter().map(slow).collect());
    look(&Project {
        gate: &gate,
        record: &record,
        files: &files,
        setup,
        changed: &["tests/test_new.py".into(), "tests/test_other.py".into()],
    })
}

/// Without the path that a package script's programs get.
fn commands(plan: &TestPlan) -> Vec<&str> {
    plan.steps.iter().map(|step| step.run.rsplit("$PATH\" ").next().unwrap()).collect()
}

#[test]
fn a_mutant_meets_all_the_tests_its_own_languages_first_and_no_linter() {
    let runs = [("ruff check", None), ("cd web && npm test", Some("mocha")), ("pytest", Some("pytest"))];

    let plans = with_project(&runs, &["pip install .".into()], |project| project.plans("fees.py"));

    let all = ["pytest -x", "tsc", "mocha --bail"];
    let expected = [&all[..], &["pytest -x", "cd web && npm test"], &[&["pip install ."][..], &all].concat()];
    assert_eq!(Vec::from_iter(plans.iter().map(commands)), expected);
    let tsc = &plans[0].steps[1];
    assert!(tsc.only_builds && tsc.dir.as_deref() == Some("web") && plans[1].steps[1].also_lints);
}

#[test]
fn a_script_whose_parts_depend_on_each_other_stays_whole() {
    for command in ["export A=1 && pytest", "A=1\npytest", "cd $DIR && pytest", "if true; then\npytest\nfi"] {
        assert_eq!(commands(&with_project(&[(command, None)], &[], |project| project.plans("fees.py"))[0]), [command]);
    }
}

#[test]
fn the_changed_tests_and_a_files_namesake_run_first_if_the_gate_runs_them() {
    let plan = with_project(&[("pytest -q tests/", Some("pytest"))], &[], |project| {
        project.with_likeliest_first(&project.plans("fees.py")[0], &["fees.py"]).unwrap()
    });

    assert_eq!(commands(&plan), ["pytest -q -x tests/test_fees.py tests/test_new.py", "pytest -q tests/ -x"]);
}

#[test]
fn coverage_is_not_measured_unless_the_command_is_not_understood() {
    let cases: [(&str, &[&str]); 6] = [
        ("nyc --reporter lcov --check-coverage mocha && nyc report", &["mocha --bail"]),
        ("A=1 npx c8 --100 -r=text node t.js", &["A=1 npx node t.js"]),
        ("python3 -m coverage run -p -m pytest\npython3 -m coverage report", &["python3 -m pytest -x"]),
        ("uv run coverage run --source a t.py", &["uv run python t.py"]),
        ("nyc --require ts-node/register node t.ts", &["nyc --require ts-node/register node t.ts"]),
        ("pytest -k coverage", &["pytest -k coverage -x"]),
    ];
    for (command, expected) in cases {
        assert_eq!(commands(&with_project(&[(command, None)], &[], |project| project.plans("fees.py"))[0]), expected);
    }
    let unmeasured = crate::gate::results::unmeasured;
    assert_eq!(unmeasured("pytest --cov a", "---- coverage: platform linux"), "pytest --cov a --no-cov");
    assert_eq!(unmeasured("jest --coverage", "File | % Stmts |"), "jest --no-coverage");
}
