//! Dependencies from the changed tree, and repositories of several projects.

use super::repository;
use crate::world::*;

const PACKAGE: &str = r#"{"name": "app", "scripts": {"test": "node --test"}}"#;
const TEST: &str = "require('node:test')('it is one', () => require('node:assert').equal(require('./one.js'), 1));\n";

#[tokio::test]
async fn a_project_gains_its_first_dependency_and_extra_set_up_stays() {
    let world =
        repository(&[("package.json", PACKAGE), ("one.js", "module.exports = 1;\n"), ("one.test.js", TEST)]).await;
    world.configure("extra_setup: echo made > ~/extra");
    let adds = "npm install --no-package-lock ms@2; echo \"module.exports = require('ms')('1ms');\" > one.js";
    world.agents.script("implementer", [delivers(adds)]);
    world.agents.script("reviewer", [approves().after("cat ~/extra; ls node_modules")]);

    let ran = world.run().await;

    assert_eq!(world.changed_on(ran.assert_approved(1).branch()), ["M one.js", "M package.json"]);
    assert_eq!(only(world.agents.turns("reviewer")).printed, "made\nms\n");
}

#[tokio::test]
async fn only_the_changed_projects_tests_run() {
    let world = repository(&[]).await;
    for app in ["apps/admin", "apps/web"] {
        let path = |name: &str| format!("{app}/{name}");
        let package = PACKAGE.replace("app", &app.replace('/', "-"));
        world.commit(&[
            (&path("package.json"), &package),
            (&path("one.js"), "module.exports = 1;\n"),
            (&path("one.test.js"), TEST),
        ]);
    }

    let ran = world.offline().edit("sed -i s/1/2/ apps/web/one.js").prove(&[]).await;

    let table = steady(ran.assert_proved("red", 1).report());
    assert_has(
        &table,
        "| `npm test` in `apps/admin` | ✅ passed in TIME, 1 test | not run: none of its paths changed |",
    );
    assert_has(&table, "| `npm test` in `apps/web` | ✅ passed in TIME, 1 test | ❌ 1 test failed |");
}

#[tokio::test]
async fn tests_are_counted_behind_pnpms_prefixes() {
    let world = repository(&[("package.json", "{}"), ("pnpm-workspace.yaml", "packages: ['packages/*']")]).await;
    for name in ["core", "web"] {
        let path = |file: &str| format!("packages/{name}/{file}");
        let package = PACKAGE.replace("app", name);
        world.commit(&[
            (&path("package.json"), &package),
            (&path("one.js"), "module.exports = 1;\n"),
            (&path("one.test.js"), TEST),
        ]);
    }
    world.with_tools().offline().configure("setup: []\ngate: pnpm -r test\nmutation: off");

    let ran = world.edit("sed -i s/1/2-1/ packages/core/one.js").prove(&[]).await;

    assert_has(ran.assert_proved("green", 0).report(), "ran 2 tests");
}

#[tokio::test]
async fn a_project_that_cannot_be_installed_on_the_base_is_left_out_and_no_change_may_break_anothers_install() {
    let package = |name: &str, dependency: &str| {
        format!(
            r#"{{"name": "{name}", "scripts": {{"test": "node --test"}}, "dependencies": {{"part": "{dependency}"}}}}"#
        )
    };
    let world = repository(&[
        ("admin/package.json", &package("admin", "file:gone.tgz")),
        ("admin/one.test.js", "require('part');\n"),
        ("web/package.json", &package("web", "file:part")),
        ("web/part/index.js", ""),
        ("web/part/package.json", "{}"),
        ("web/one.js", "module.exports = 1;\n"),
        ("web/one.test.js", TEST),
    ])
    .await;

    let ran = world.offline().edit("sed -i s/1/2-1/ web/one.js").prove(&[]).await;

    assert_has(ran.assert_proved("green", 0).report(), "was done without: `cd admin && npm install");
    let ran = world.edit("sed -i s/file:part/file:gone.tgz/ web/package.json").prove(&[]).await;
    assert_has(ran.assert_proved("red", 1).report(), "gone.tgz");
}

#[tokio::test]
async fn a_dependency_whose_install_script_fails_on_the_base_is_installed_without_it() {
    let package = r#"{"scripts": {"test": "node --test"}, "devDependencies": {"driver": "file:driver"}}"#;
    let driver = r#"{"name": "driver", "version": "1.0.0", "scripts": {"install": "exit 7"}}"#;
    let files = [
        ("package.json", package),
        ("driver/package.json", driver),
        ("one.js", "module.exports = 1;\n"),
        ("one.test.js", TEST),
    ];
    let world = repository(&files).await;

    let ran = world.offline().edit("sed -i s/1/2-1/ one.js").prove(&[]).await;

    assert_has(ran.assert_proved("green", 0).report(), "--no-fund --ignore-scripts`");
    assert_has(ran.report(), "Set-up that fails on the base");
}
