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
fn a_plans_check_does_not_stand_in_for_the_last_tests() {
    let (config, files) = (RepoConfig::default(), tree(&[PACKAGE, (WORKFLOW, &steps(&["npm run lint", "npm test"]))]));
    let of_plan = Some(("tasks.json", "true"));
    let gate = Sources { config: &config, file: "", operators: &config, of_plan, files: &files }.resolve().unwrap();

    assert_eq!(commands(&failing(gate, "npm test")), ["npm run lint", "npm test", "true"]);
}

#[test]
fn only_an_optional_step_of_the_set_up_is_done_without() {
    let gate = resolve(&[("setup.py", ""), (WORKFLOW, &steps(&["npm install -g c8", "pytest"]))]);
    let (own, optional) = (gate.setup.clone(), strings(&["npm install --global c8"]));

    assert_eq!(gate.whole_setup(), [&own[..], &optional].concat());
    assert_eq!(gate.clone().without_steps(&optional).unwrap().whole_setup(), own);
    assert_eq!(gate.without_steps(&own[..1]), None);
}

#[test]
fn a_failed_node_install_is_tried_without_its_scripts_unless_it_was_configured() {
    let package = ("package.json", r#"{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}"#);
    let gate = resolve(&[package, ("package-lock.json", "")]);
    let (first, second) = ("npm ci --no-audit --no-fund", "npm ci --no-audit --no-fund --ignore-scripts");

    let next = gate.clone().without_steps(&strings(&[first])).unwrap();

    assert_eq!(next.setup, [second]);
    assert_eq!(gate.without_steps(&strings(&[first, second])), None);
    let configured = resolve(&[package, (REPOSITORY_CONFIG, &format!("setup: {first}"))]);
    assert_eq!(configured.without_steps(&strings(&[first])), None);
}

#[test]
fn a_dev_containers_image_and_then_the_cis_services_are_done_without() {
    let workflow = job("services: {db: {image: redis}}, steps: [{run: npm run lint}, {run: npm test}]");
    let gate = resolve(&[PACKAGE, (WORKFLOW, &workflow), (".devcontainer.json", r#"{"image": "debian:13"}"#)]);

    let all: Vec<Gate> = std::iter::successors(Some(gate), |gate| gate.clone().fallback()).collect();

    let mut extras: Vec<_> = all.iter().map(|gate| (gate.environment.image.is_some(), gate.services.len())).collect();
    extras.dedup();
    assert_eq!(extras, [(true, 1), (false, 1), (false, 0)]);
    let listed = Vec::from_iter(skipped(all.last().unwrap()).into_iter().map(|(what, _)| what));
    assert!(listed.contains(&"the image debian:13") && listed.contains(&"the service redis"), "{listed:?}");
}

#[test]
fn a_tool_or_an_image_that_was_not_had_is_not_written_as_a_setting() {
    let files = [
        ("setup.py", ""),
        ("test_a.py", ""),
        (".python-version", "3.4"),
        (".devcontainer.json", r#"{"image": "debian:13"}"#),
    ];
    let python = ProvidedTool { name: "python".into(), version: "3.11.2".into(), is_installed: false };

    let text = document::settings(&resolve(&files), &Toolchain { tools: vec![python], ..Toolchain::default() });

    let config = RepoConfig::parse(REPOSITORY_CONFIG, text.as_bytes()).unwrap();
    assert!(config.tools.is_none() && config.image.is_none() && text.contains("python: \"3.4\""), "{text}");
}

#[test]
fn a_written_environment_resolves_to_the_same_one() {
    let workflow = job(
        "services: {db: {image: 'postgres:16'}}, steps: [{uses: actions/setup-python@v5, with: {python-version: '3.10'}}, \
         {run: \"pip install 'six<2'\"}, {run: 'pytest -k \"a: #b\"'}, {run: cd web && npm test}, {run: \"frob\\n  nicate\"}]",
    );
    let files = [("setup.py", ""), ("web/package.json", PACKAGE.1), (WORKFLOW, &workflow)];
    let gate = resolve(&files);

    let had =
        |it: &ToolRequest| ProvidedTool { name: it.name.clone(), version: it.version.clone(), is_installed: true };
    let toolchain = Toolchain { tools: gate.environment.tools.iter().map(had).collect(), ..Toolchain::default() };

    let again = resolve(&[&files[..], &[(REPOSITORY_CONFIG, &document::settings(&gate, &toolchain))]].concat());

    let tools = |gate: &Gate| {
        std::collections::BTreeMap::from_iter(
            gate.environment.tools.iter().map(|it| (it.name.clone(), it.version.clone())),
        )
    };
    assert_eq!((&again.entries, &again.services, &again.env), (&gate.entries, &gate.services, &gate.env));
    assert_eq!((again.whole_setup(), tools(&again)), (gate.whole_setup(), tools(&gate)));
}
