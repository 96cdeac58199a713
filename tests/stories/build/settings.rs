//! Both files of settings: a mistake is named with its file, line and key, and nothing runs.

use serde_json::json;

use crate::world::*;

/// `run`, with an operator's file as a person would write it.
async fn run_with(world: &World, yaml: &[u8]) -> (Option<i32>, String) {
    std::fs::write(world.path("written.yml"), yaml).unwrap();
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_agent-build"));
    command.env_clear().env("AGENT_BUILD_DATA_DIR", "data").current_dir(world.path(""));
    let output = command.args(["run", "--text", "Anything", "--config", "written.yml"]).output().await.unwrap();
    assert_eq!(output.stdout, b"");
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[tokio::test]
async fn a_mistake_in_the_operators_file_is_named() {
    let world = World::new().await;
    let mistakes: [(&[u8], &str); 15] = [
        (b"label:\nconcurrency: 2\n", "written.yml, line 1, key `label`: expected a value"),
        (
            b"label: go\nconcurency: 2\n",
            "written.yml, line 2, key `concurency`: unknown field `concurency`. Did you mean `concurrency`?",
        ),
        (b"github:\n  app_id: twelve\n", "written.yml, line 2, key `github.app_id`: expected a whole number"),
        (b"\xef\xbb\xbf# Ours\r\nlabel: go\r\nlisten: 3000\r\n", "written.yml, line 3, key `listen`"),
        (b"agents:\n  reviewer:\n    kind: gpt\n", "written.yml, line 3, key `agents.reviewer.kind`"),
        (b"label: go\nsandbox:\n  agent_timeout: soon\n", "written.yml, line 3, key `sandbox.agent_timeout`"),
        (b"repositories:\n  acme/shop:\n    max_rounds: 9\n", "line 3, key `repositories.acme/shop.max_rounds`"),
        (b"label: go\nlabel: stop\n", "written.yml, line 2: duplicate mapping key `label` is not allowed here\n"),
        (b"GitHub:\n  app_id: 1\n", "Did you mean `github`?"),
        (b"agents: {default: {kind: cluade}}\n", "Did you mean `claude`?"),
        (b"public_url: https://example.com/builds\n", "key `public_url`: must have nothing but a scheme"),
        (b"dashboard: {password: admin}\n", "`dashboard.password` must have at least 8 characters"),
        (b"github:\n\tapp_id: 1\n", "written.yml, line 2"),
        (b"label: caf\xe9\n", "written.yml must be saved as UTF-8"),
        (b"agents:\n  judge: {kind: command}\n", "the judge is of a kind that needs a `command`"),
    ];
    let mut unnamed = Vec::new();
    for (yaml, named) in mistakes {
        let (code, said) = run_with(&world, yaml).await;
        unnamed.extend((code != Some(2) || !said.contains(named)).then_some((named, code, said)));
    }
    assert_eq!(unnamed, []);
}

#[tokio::test]
async fn a_mistake_in_the_repositorys_file_is_named_and_is_a_usage_error() {
    let world = World::new().await;
    let mut unnamed = Vec::new();
    for (yaml, named) in [
        ("# Ours\ngates: sh test.sh\n", "line 2, key `gates`: unknown field `gates`. Did you mean `gate`?"),
        (
            "\u{feff}gate: sh test.sh\r\nmax_rounds: 0\r\nscope: src\r\n",
            "line 2, key `max_rounds`: expected a number from 1",
        ),
        ("gate:\n  - sh test.sh\n  - ''\n", "line 3, key `gate[1]`: expected a command"),
        ("gate:\n  - run: sh test.sh\n    dir: ../other\n", "line 3, key `gate[0].dir`"),
        ("gate:\n  - run: sh test.sh\n    timeout: soon\n", "line 3, key `gate[0].timeout`"),
        ("gate: sh test.sh\nscope: ['src/[']\n", "line 2, key `scope`"),
        ("gate: sh test.sh\nagents: {default: {program: ./mine}}\n", "line 2, key `agents`: unknown field"),
        ("setup: 'true'\ngate: [sh test.sh\n", "line 2"),
    ] {
        world.commit(&[(".github/agent-build.yml", yaml)]);

        let output = world.cli(&["run", "--text", SPEC, "--repo", "checkout", "--json"]).await;

        let is_named = output.stderr.contains(&format!("error: .github/agent-build.yml, {named}"));
        unnamed.extend((output.code != 2 || !is_named).then_some((named, output.code, output.stderr)));
    }
    assert_eq!(unnamed, []);
    assert_eq!(world.agents.order(), [""; 0]);
}

#[tokio::test]
async fn a_file_saved_on_windows_under_the_other_extension_is_read() {
    let world = World::new().await;
    world.git(&["rm", ".github/agent-build.yml"]);
    world.commit(&[(".github/agent-build.yaml", "\u{feff}gate: |\r\n  cd .\r\n  sh test.sh\r\njourney: Off\r\n")]);

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "From `.github/agent-build.yaml`");
}

#[tokio::test]
async fn the_operators_keys_for_a_repository_come_before_its_own() {
    let world = World::new().await;
    world.git(&["remote", "add", "origin", "git@example.com:Acme/Shop.git"]);
    world.set("repositories", json!({REPO: {"gate": "bash test.sh"}}));

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_has(ran.report(), "From the operator's settings");
    assert_has(ran.report(), "| `bash test.sh` |");
}

#[tokio::test]
async fn the_environment_overrides_the_file() {
    let world = World::new().await;
    world.set("github.app_id", json!(1)).set_env("AGENT_BUILD_GITHUB__APP_ID", &world.github.app_id().to_string());
    world.set("allow", json!(["nobody"])).set_env("AGENT_BUILD_ALLOW", "[other, acme]");
    world.set_env("AGENT_BUILD_SERVICE_PORT", "3000");

    world.build_issue().await;

    assert_eq!(world.pull_request().title, TITLE);
}

#[tokio::test]
async fn a_mistake_in_the_environment_names_the_variable() {
    for (name, value) in [("AGENT_BUILD_CONCURRENCY", "many"), ("AGENT_BUILD_GITHUB__APPID", "1")] {
        let world = World::new().await;
        world.set_env(name, value);

        let output = world.cli(&["run", "--text", SPEC, "--repo", "checkout"]).await;

        assert_eq!(output.code, 2);
        assert_has(&output.stderr, &format!("error: {name}: "));
    }
}

#[tokio::test]
async fn many_repositories_may_share_an_anchor_and_a_choice_may_be_in_any_case() {
    let world = World::new().await;
    let mut settings = "data_dir: data\nlog_format: JSON\nsandbox: {kind: Bubblewrap}\nrepositories:\n  \
                        acme/first: &usual {agents: {default: {kind: COMMAND, command: ./mine}}}\n"
        .to_owned();
    settings.extend((0..500).map(|number| format!("  acme/shop{number}: *usual\n")));
    std::fs::write(world.path("own.yml"), settings).unwrap();

    let mut status = tokio::process::Command::new(env!("CARGO_BIN_EXE_agent-build"));
    let output = status.env_clear().arg("--config").arg(world.path("own.yml")).arg("status").output().await.unwrap();

    assert_eq!(String::from_utf8_lossy(&output.stdout), "There is no build yet.\n", "{output:?}");
}
