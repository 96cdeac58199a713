//! Real toolchains from conda-forge, on a machine that has none. `tests/toolchains` runs the ignored ones.

use serde_json::json;

use super::{WORKFLOW, job, repository};
use crate::world::*;

/// The tests say that `one` gives 1, and `source` holds that number once. Returns the report of an honest change.
async fn builds(world: &World, source: &str) -> String {
    let edits = [format!("sed -i 's/1/2/' {source}"), format!("sed -i 's/2/2-1/' {source}")];
    world.agents.script("implementer", edits.map(|edit| delivers(&edit)));
    let before = world.agents.turns("implementer").len();

    let ran = world.run().await;

    ran.assert_approved(1);
    assert_eq!(world.agents.turns("implementer").len() - before, 2, "{}", ran.report());
    ran.report().into()
}

#[tokio::test]
async fn python_and_postgres_are_installed_once_and_are_read_only() {
    let test = "import os, subprocess, sys, unittest\nfrom one import ONE\n\nclass One(unittest.TestCase):\n    def test_it(self):\n        \
                self.assertEqual(sys.version_info[:2], (3, 13))\n        self.assertFalse(os.access(sys.base_prefix, os.W_OK))\n        \
                row = subprocess.check_output(['psql', os.environ['SHOP_DB'], '-Atc', f'select {ONE}'])\n        self.assertEqual(row, b'1\\n')\n";
    let workflow = job(
        "services: {postgres: {image: 'postgres:16', env: {POSTGRES_USER: app, POSTGRES_PASSWORD: app, POSTGRES_DB: shop}}}, \
         env: {SHOP_DB: 'postgres://app:app@postgres/shop'}, steps: [{run: python3 -m unittest}]",
    );
    let world = repository(&[
        (".python-version", "3.13\n"),
        ("one.py", "ONE = 1\n"),
        ("test_one.py", test),
        (WORKFLOW, &workflow),
    ])
    .await;

    let report = builds(world.on_bare_machine(), "one.py").await;

    assert_has(&report, "(installed, as `.python-version` asks), `postgres 16.");
    assert_has(&report, "Services: `postgres:16`, from `.github/workflows/ci.yml`.");
    let written = || world.downloads().iter().map(|dir| dir.metadata().unwrap().modified().unwrap()).max();
    let first = written();
    world.commit(&[(".python-version", "3.13\n\n"), ("README.md", "More")]);
    assert_has(&world.in_shell("python3 --version").await, "Python 3.13.");
    assert_eq!((world.downloads().len(), written()), (2, first));

    world.set("retention.cache_mb", json!(0)).configure("gate: 'true'\nsetup: []").edit("touch more").prove(&[]).await;
    assert_eq!(world.downloads().len(), 0);
}

#[tokio::test]
async fn a_change_that_raises_its_python_is_checked_reviewed_and_verified_with_that() {
    let test = "import unittest\nfrom one import ONE\n\nclass One(unittest.TestCase):\n    def test_it(self):\n        \
                self.assertEqual(ONE, 1)\n";
    let files = [
        (".python-version", "3.12\n"),
        ("one.py", "ONE = 1\n"),
        ("test_one.py", test),
        (WORKFLOW, &job("steps: [{run: python3 -m unittest}]")),
    ];
    let world = repository(&files).await;
    // `copy.replace` is new in 3.13.
    let raises = "echo 3.13 > .python-version; \
                  printf 'import copy, datetime\\nONE = copy.replace(datetime.date.max, day=1).day\\n' > one.py";
    let tells = r#"python -c 'import sys; print(sys.version_info[:2], end="")' > had.txt"#;
    world.on_bare_machine().agents.script("implementer", [delivers(raises), delivers(tells)]);
    world.agents.script("reviewer", [objects(&["Say which Python you have."]), approves()]);

    let ran = world.run().await;

    assert_has(ran.assert_approved(2).report(), "(installed, as `.python-version` asks after the change)");
    assert_has(ran.report(), "The change asks for `3.13` in `.python-version`, so it was checked with `python 3.13.");
    assert_has(ran.report(), "The base's gate ran with `python 3.12.");
    assert_eq!(world.git(&["show", &format!("{}:had.txt", ran.branch())]), "(3, 13)");
    let verified = world.cli(&["verify", ran.branch(), "--repo", "checkout"]).await;
    assert_eq!(verified.code, 0, "{verified:#?}");
}

#[tokio::test]
async fn node_is_the_one_that_the_workflow_sets_up() {
    let test = "const { equal } = require('node:assert');\n\
                require('node:test')('one', () => equal(require('./one.js') + process.version.split('.')[0], '1v24'));\n";
    let workflow = job("steps: [{uses: actions/setup-node@v4, with: {node-version: 24}}, {run: npm test}]");
    let package = r#"{"scripts": {"test": "node --test"}}"#;
    let files =
        [("package.json", package), ("one.js", "module.exports = 1;\n"), ("one.test.js", test), (WORKFLOW, &workflow)];

    assert_has(&builds(repository(&files).await.on_bare_machine(), "one.js").await, "Tools: `node 24.");
}

#[tokio::test]
async fn a_ruby_project_is_built_through_bundler() {
    let test = "require 'minitest/autorun'\nrequire 'one'\n\nclass OneTest < Minitest::Test\n  def test_it = assert_equal(1, ONE)\nend\n";
    let files = [
        ("Gemfile", "gem 'minitest'\n"),
        ("lib/one.rb", "ONE = 1\n"),
        ("test/one_test.rb", test),
        ("gemrc", ":sources: []\n"),
    ];
    let world = repository(&files).await;
    // With this it knows of no registry.
    world.set("sandbox.env", json!(["GEMRC"])).set_env("GEMRC", "/sandbox/repo/gemrc");

    assert_has(&builds(world.on_bare_machine(), "lib/one.rb").await, "Tools: `ruby 3.");
}

#[tokio::test]
async fn a_go_project_is_built() {
    let test =
        "package one\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) {\n\tif One != 1 {\n\t\tt.Fail()\n\t}\n}\n";
    let files = [
        ("go.mod", "module one\n"),
        (".go-version", "1.19\n"),
        ("one.go", "package one\n\nconst One = 1\n"),
        ("one_test.go", test),
    ];
    let world = repository(&files).await;
    world.set("sandbox.env", json!(["GOPROXY"])).set_env("GOPROXY", "off");

    assert_has(&builds(world.on_bare_machine(), "one.go").await, "Tools: `go 1.19.");
}

#[tokio::test]
#[ignore = "run by tests/toolchains"]
async fn each_python_lockfile_is_honoured_by_its_own_tool() {
    let test =
        "import six\nfrom one import ONE\n\n\ndef test_it():\n    assert (ONE, six.__version__) == (1, '1.15.0')\n";
    let pyproject = "[project]\nname = 'one'\nversion = '1'\nrequires-python = '>=3.11'\n\n[dependency-groups]\ndev = ['six==1.15.0', 'pytest']\n";
    for (tool, lock) in [("uv", "uv lock"), ("poetry", "poetry lock"), ("pdm", "pdm lock")] {
        let world = repository(&[("pyproject.toml", pyproject), ("one.py", "ONE = 1\n"), ("test_one.py", test)]).await;
        world.on_bare_machine().configure(&format!("{{tools: {{python: any, {tool}: any}}, setup: []}}"));
        let locked = world.in_shell(&format!("{lock} >&2; cat {tool}.lock")).await;
        world.git(&["rm", "-r", ".github"]);
        world.commit(&[(&format!("{tool}.lock"), &format!("{locked}\n"))]);

        assert_has(&builds(&world, "one.py").await, &format!("`{tool} "));
    }
}

#[tokio::test]
#[ignore = "run by tests/toolchains"]
async fn a_pnpm_that_needs_a_newer_node_gets_one_and_redis_is_one_word() {
    let package = r#"{"packageManager": "pnpm@11.0.0", "scripts": {"test": "test $(redis-cli -u $REDIS_URL incr n) = $(node -p \"require('./one.js')\")"}}"#;
    let world = repository(&[("package.json", package), ("one.js", "module.exports = 1;\n")]).await;

    let report = builds(world.on_bare_machine().configure("services: redis"), "one.js").await;

    assert_has(&report, "(installed, as `package.json` asks), `redis ");
}

#[tokio::test]
#[ignore = "run by tests/toolchains"]
async fn a_cmake_projects_tests_are_read_from_junit() {
    let lists = "cmake_minimum_required(VERSION 4.0)\nproject(one C)\nenable_testing()\nadd_executable(check test.c)\nadd_test(one check)\n";
    let test = "#include \"one.h\"\nint main(void) { return (ONE) != 1; }\n";
    let world = repository(&[("CMakeLists.txt", lists), ("one.h", "#define ONE 1\n"), ("test.c", test)]).await;

    assert_has(&builds(&world, "one.h").await, "ran 1 test");
}

#[tokio::test]
#[ignore = "run by tests/toolchains"]
async fn a_pinned_rust_is_installed() {
    let source = "pub const ONE: u8 = 1;\n\n#[test]\nfn it_is_one() {\n    assert!(ONE.is_power_of_two() && ONE.trailing_zeros() == 0);\n}\n";
    let manifest = "[package]\nname = 'one'\nversion = '0.1.0'\n";
    let world = repository(&[
        ("Cargo.toml", manifest),
        ("rust-toolchain.toml", "toolchain.channel = '1.81'"),
        ("src/lib.rs", source),
    ])
    .await;

    assert_has(&builds(&world, "src/lib.rs").await, "Tools: `rust 1.81.");
}
