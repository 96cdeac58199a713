//! No secret is in a sandbox's reach, and none that the operator passes in gets out through us.

use serde_json::json;

use super::probe::{Probe, dummy_token};
use crate::world::*;

const CREDENTIAL_FILES: [&str; 6] = [
    "home/.cargo/credentials.toml",
    "home/.git-credentials",
    "home/.npmrc",
    "home/.nvm/versions/node/v20.0.0/etc/npmrc",
    "home/.pyenv/versions/3.12.0/pip.conf",
    "home/.pypirc",
];

/// Gives the service a home with toolchains, credentials, and the data of another repository.
async fn furnish(world: &World) {
    for file in CREDENTIAL_FILES {
        world.plant(file, "planted credential");
    }
    let programs = ["home/.cargo/bin", "home/.nvm/versions/node/v20.0.0/bin", "home/.pyenv/shims"];
    for dir in programs {
        world.plant(&format!("{dir}/tool"), "#!/bin/sh\n# planted program\n");
    }
    world.put_on_path(&programs).set_env("HOME", world.path("home").to_str().unwrap());
    world.set_env("DEPLOY_PASSWORD", "planted variable");

    world.plant("other/notes.txt", "planted in another repository");
    for args in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message=Start"]] {
        world.git(&[&["-C", "../other"], args].concat());
    }
    assert_eq!(
        world.cli(&["shell", "--repo", "other", "cat", "notes.txt"]).await.stdout,
        "planted in another repository"
    );
    std::fs::remove_dir_all(world.path("other")).unwrap();
}

/// Builds an issue while every sandbox prints its environment, and all that it sees of this world's files and its own.
async fn assert_no_secret_is_found(world: &World) -> Probe {
    let places = format!("{} /sandbox /run/agent-build/control", world.path("").display());
    let probe = Probe::plant(world, &format!("env; find {places} -type f -print -exec cat {{}} ';'")).await;

    world.build_issue().await;

    assert_eq!(world.pull_request().title, TITLE);
    let key_line = world.github.private_key_pem().lines().nth(1).unwrap();
    let installation_token = format!("ghs_{}_", world.github.app_id());
    let secrets = [
        key_line,
        world.github.webhook_secret(),
        &installation_token,
        world.model.key(),
        "SQLite format 3",
        "/data/mirrors/",
        "planted in another repository",
        "planted credential",
        "planted variable",
    ];
    for printed in probe.everywhere() {
        assert_has(&printed, "planted program");
        assert_eq!(secrets.iter().find(|secret| printed.contains(**secret)), None);
    }
    probe
}

#[tokio::test]
async fn agents_and_gates_find_no_secret() {
    let world = World::new().await;
    furnish(&world).await;

    assert_no_secret_is_found(&world).await;
}

#[tokio::test]
async fn secrets_stay_hidden_inside_a_folder_that_the_operator_shares() {
    let world = World::new().await;
    furnish(&world).await;
    world.plant("shared.txt", "planted for everyone");
    world.set("sandbox.read_only", json!([world.path(""), "home/.pyenv", "home"]));

    let probe = assert_no_secret_is_found(&world).await;

    assert_has(&probe.printed("gate"), "planted for everyone");
}

#[tokio::test]
async fn the_operator_can_pass_in_variables_and_files_by_name() {
    let world = World::new().await;
    world.plant("home/.npmrc", "the operator's npmrc\n");
    world.plant("home/.pypirc", "not passed\n");
    world.plant("tools/bin/tool", "#!/bin/sh\n");
    let pip_conf = world.plant("tools/pip.conf", "the operator's pip.conf\n");
    world.put_on_path(&["tools/bin"]).set_env("HOME", world.path("home").to_str().unwrap());
    world.set_env("MIRROR", "passed").set_env("OTHER", "not passed");
    world.set("sandbox.env", json!(["MIRROR"])).set("sandbox.files", json!(["~/.npmrc", pip_conf]));
    let script = format!("echo $MIRROR $OTHER; cat ~/.npmrc ~/.pypirc {} 2>/dev/null", pip_conf.display());
    let probe = Probe::plant(&world, &script).await;

    world.run().await.assert_approved(1);

    probe.assert_everywhere("passed\nthe operator's npmrc\nthe operator's pip.conf");
}

#[tokio::test]
async fn the_app_key_and_model_keys_cannot_be_passed_in() {
    let world = World::new().await;
    world.set_env("HOME", world.path("").to_str().unwrap()).set("sandbox.files", json!(["app.pem"]));
    let script = format!("cat ~/app.pem {} 2>/dev/null | wc -c", world.path("app.pem").display());
    assert_eq!(world.in_shell(&format!("{script} || true")).await, "0");

    world.set("sandbox.env", json!(["ANTHROPIC_API_KEY"]));
    let output = world.cli(&["shell", "--repo", "checkout", "env"]).await;

    assert_eq!((output.code, &*output.stdout), (2, ""));
    assert_has(&output.stderr, "`sandbox.env` must not pass ANTHROPIC_API_KEY");
}

#[tokio::test]
async fn secrets_in_output_and_reports_reach_no_comment_log_prompt_or_database() {
    let world = World::new().await;
    let (passed, token) = ("mirror-7Hq2Lx9Vw4", dummy_token());
    world.set_env("MIRROR_TOKEN", passed).set("sandbox.env", json!(["MIRROR_TOKEN"]));
    let (start, end) = token.split_at(10);
    let leak = format!("echo 'echo saw $MIRROR_TOKEN and {start}\"\"{end}; exit 1' > test.sh");
    world.agents.script("implementer", [delivers(&leak).with("summary", json!(format!("Used {passed} and {token}")))]);

    let issue = world.build_issue().await;

    assert_has(&world.escalation(&issue), "saw [redacted] and [redacted]");
    assert_has(&world.implementer_prompt(1), "saw [redacted] and [redacted]");
    let comments = world.github.bot_comments(&issue).into_iter().map(|comment| comment.body);
    let files = world.path("data").read_dir().unwrap().filter_map(|entry| std::fs::read(entry.unwrap().path()).ok());
    let stored: String = files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect();
    assert!(stored.contains("saw [redacted]"));
    for text in comments.chain([world.log(), stored]) {
        assert!(!text.contains(passed) && !text.contains(&token));
    }
}
