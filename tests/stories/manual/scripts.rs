//! `deploy/up` and `tests/run`, in a copy of the project, on a PATH where every installer only says what it was asked.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{project, read};
use crate::world::*;

const COPIED: [&str; 7] = [
    "Cargo.toml",
    "deploy/up",
    "deploy/install.sh",
    "deploy/in-step.js",
    "deploy/agents/package-lock.json",
    "tests/run",
    "tests/tools/package-lock.json",
];
const REAL: &str = "bash cat cp dirname env grep ln mkdir paste readlink sed sort tr uname";

/// Leaves what `npm ci` would: a folder for each package, and its record of them.
const NPM: &str = r#"echo "npm $*" >&2
mkdir -p $(sed -n 's|^ *"\(node_modules/.*\)": {|\1|p' package-lock.json)
cp package-lock.json node_modules/.package-lock.json"#;

const CARGO: &str = r#"case $1 in
  metadata) echo "{\"target_directory\":\"$PWD/target\"}" ;;
  *) echo "cargo $*" ;;
esac"#;

/// Makes a virtual environment, and serves as its pip.
const PYTHON: &str = r#"case "$1 $2" in
  "-m venv") mkdir -p "$3/bin"; cp "$0" "$3/bin/pip" ;;
  install*) echo "pip $*" >&2; : > "${0%/*}/${4%==*}" ;;
esac"#;

struct Machine(TempDir);

impl Machine {
    /// It has Rust and the system's packages, and the project is freshly cloned.
    fn new() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        for file in COPIED {
            fs::copy(project(file), machine.place(file)).unwrap();
        }
        for name in REAL.split(' ') {
            symlink(which::which(name).unwrap(), machine.place(&format!("bin/{name}"))).unwrap();
        }
        // A version manager's `node` may be a script that needs the rest of PATH.
        let node = Command::new("node").args(["-p", "process.execPath"]).output().unwrap().stdout;
        symlink(String::from_utf8(node).unwrap().trim(), machine.place("bin/node")).unwrap();
        for name in ["git", "bwrap", "cc", "chromedriver", "claude", "curl", "go", "make", "shellcheck"] {
            machine.program(&format!("bin/{name}"), "true");
        }
        machine.program("bin/rustc", "echo rustc 1.100.0").program("bin/cargo", CARGO).program("bin/npm", NPM);
        machine.program("bin/python3", PYTHON);
        machine.program("bin/sudo", r#"exec "$@""#).program("bin/apt-get", r#"echo "apt-get $*" >&2"#);
        machine.program("target/release/agent-build", r#"echo "started $*, with ${PATH%%:*} first on PATH""#);
        machine.program("target/release/demo", r#"echo "the demo's key is ${ANTHROPIC_API_KEY:-unset}""#);
        fs::write(machine.place("app.yml"), "").unwrap();
        machine
    }

    fn place(&self, path: &str) -> PathBuf {
        let place = self.0.path().join(path);
        fs::create_dir_all(place.parent().unwrap()).unwrap();
        place
    }

    fn program(&self, path: &str, script: &str) -> &Self {
        fs::write(self.place(path), format!("#!/bin/bash\n{script}\n")).unwrap();
        fs::set_permissions(self.place(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    fn without(&self, program: &str) -> &Self {
        fs::remove_file(self.place(&format!("bin/{program}"))).unwrap();
        self
    }

    fn run(&self, args: &[&str]) -> Ended {
        let mut bash = Command::new(self.place("bin/bash"));
        bash.env_clear().env("PATH", self.place("bin")).env("HOME", self.0.path()).env("ANTHROPIC_API_KEY", "dummy");
        let output = bash.current_dir(&self.0).args(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn up(&self) -> Ended {
        self.run(&["deploy/up", "--config", "app.yml"])
    }
}

struct Ended {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Ended {
    #[track_caller]
    fn assert_refused(&self, why: &str) {
        assert_has(&self.stderr, why);
        assert_eq!((self.code, &*self.stdout), (2, ""));
    }
}

#[test]
fn up_says_what_is_missing_then_installs_it_builds_and_serves_with_the_pinned_claude_first() {
    let up = Machine::new().without("git").without("cc").up();

    let (said, done) = up.stderr.split_once("apt-get -qq").unwrap();
    assert_has(said, "with apt-get: git build-essential\n");
    assert_has(said, "into deploy/agents/node_modules: the pinned Claude Code");
    assert_has(done, "install --yes --no-install-recommends git build-essential\n");
    assert_has(done, "npm ci --ignore-scripts");
    assert_has(done, "cargo build --locked --profile release");
    assert!(up.stdout.starts_with("started --config app.yml serve, with "), "{}", up.stdout);
    assert_has(&up.stdout, "/deploy/agents/node_modules/@anthropic-ai/claude-code-linux-");
}

#[test]
fn nothing_is_installed_again_until_a_pin_changes() {
    let machine = Machine::new();
    machine.up();

    assert_lacks(&machine.up().stderr, "install");

    let lockfile = "deploy/agents/package-lock.json";
    fs::write(machine.place(lockfile), read(lockfile).replace("sha512-", "sha512-new")).unwrap();
    assert_has(&machine.up().stderr, "npm ci");
}

#[test]
fn up_serves_with_no_settings_and_passes_other_commands_on() {
    let machine = Machine::new();

    assert_has(&machine.run(&["deploy/up"]).stdout, "started serve,");
    assert_has(&machine.run(&["deploy/up", "run", "spec.md", "--json"]).stdout, "started run spec.md --json,");
}

#[test]
fn wrong_arguments_and_an_old_rust_are_refused_before_anything_is_installed() {
    let machine = Machine::new();

    machine.run(&["deploy/up", "--dmeo"]).assert_refused("unknown option --dmeo");
    machine.run(&["deploy/up", "--config"]).assert_refused("--config needs a file");
    machine.run(&["deploy/up", "--config=absent.yml"]).assert_refused("'absent.yml' cannot be read");
    machine.run(&["deploy/up", "--demo", "serve"]).assert_refused("--demo takes no other argument");
    machine.program("bin/rustc", "echo rustc 1.9.0").up().assert_refused("this is 1.9.0. Run: rustup update");
    machine.without("cargo").up().assert_refused("this account has none");

    assert!(!machine.place("deploy/agents/node_modules").exists());
}

#[test]
fn a_system_without_apt_is_told_what_to_install() {
    Machine::new().without("apt-get").without("bwrap").up().assert_refused("Install what your system calls bubblewrap");
}

#[test]
fn an_install_that_leaves_a_package_out_starts_nothing() {
    Machine::new().program("bin/npm", "true").up().assert_refused("npm left out some packages of deploy/agents");
}

#[test]
fn a_sandbox_that_cannot_start_stops_the_demo_with_the_remedy() {
    let machine = Machine::new();
    machine.program("bin/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");

    let demo = machine.run(&["deploy/up", "--demo"]);

    demo.assert_refused("bwrap-userns-restrict");
    assert_lacks(&demo.stderr, "cargo build");
}

#[test]
fn the_demo_gets_no_key_of_the_callers() {
    assert_eq!(Machine::new().run(&["deploy/up", "--demo"]).stdout, "the demo's key is unset\n");
}

#[test]
fn the_test_script_installs_its_tools_and_passes_on_its_arguments() {
    let ran = Machine::new().without("shellcheck").run(&["tests/run", "--test", "stories", "github::"]);

    assert_has(&ran.stderr, "shellcheck\n");
    assert_has(&ran.stderr, "--include=dev");
    assert_eq!(ran.stdout, "cargo test --locked --workspace --no-fail-fast --test stories github::\n");
}

#[test]
fn the_tests_tools_are_installed_once() {
    let machine = Machine::new();

    let (first, second) = (machine.run(&["tests/run"]), machine.run(&["tests/run"]));

    assert_has(&first.stderr, "pip install");
    assert_lacks(&second.stderr, "pip install");
    assert!(machine.place("target/tools/bin/pnpm").is_symlink());
}

#[test]
fn a_linked_install_is_never_replaced() {
    let machine = Machine::new();
    symlink(machine.place("elsewhere/kept").parent().unwrap(), machine.place("tests/tools/node_modules")).unwrap();

    let ran = machine.run(&["tests/run"]);

    ran.assert_refused("tests/tools/node_modules is a link");
    assert_lacks(&ran.stderr, "npm ci");
}

#[test]
fn the_service_gets_the_agents_that_the_tests_run() {
    for package in ["@anthropic-ai/claude-code", "@openai/codex"] {
        let pin = |file| {
            let lock: Value = serde_json::from_str(&read(file)).unwrap();
            lock["packages"][format!("node_modules/{package}")]["version"].clone()
        };

        assert_ne!(pin("deploy/agents/package-lock.json"), json!(null));
        assert_eq!(pin("deploy/agents/package-lock.json"), pin("tests/tools/package-lock.json"));
    }
}
