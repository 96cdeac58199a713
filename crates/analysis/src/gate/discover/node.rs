//! npm, pnpm, Yarn and Bun.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};
use serde_json::Value;

use super::Files;
use crate::shell;
use crate::shell::{SimpleCommand, simple_commands};

const MANAGERS: &str = "npm pnpm yarn bun";
/// Installed into `node_modules/.bin`, which is not on PATH.
pub const LOCAL_PROGRAMS: &str = "jest vitest mocha ava tsc vue-tsc eslint prettier biome turbo nx";
const LOCKS: [(&str, &str); 6] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

static WATCHES_OR_EDITS: Pattern =
    pattern!(r"(?:^|\s)(?:--watch(?:All)?(?:=true)?|--fix|--write|nodemon|vitest watch)(?:\s|$)");

pub fn is_program(name: &str) -> bool {
    among(name, MANAGERS) || among(name, LOCAL_PROGRAMS) || among(name, "node npx bunx corepack")
}

fn package(files: &Files) -> Value {
    serde_json::from_str(files.text("package.json")).unwrap_or_default()
}

fn declared_manager(package: &Value) -> Option<&str> {
    package["packageManager"].as_str()?.split('@').next().filter(|name| among(name, MANAGERS))
}

/// `dir` is empty or ends in a slash.
fn locked_managers(files: &Files, dir: &str) -> impl Iterator<Item = &'static str> {
    LOCKS.into_iter().filter(move |(lock, _)| files.has(&format!("{dir}{lock}"))).map(|(_, manager)| manager)
}

fn manager<'a>(files: &Files, package: &'a Value) -> &'a str {
    let unlocked = if files.has("pnpm-workspace.yaml") { "pnpm" } else { "npm" };
    declared_manager(package).or_else(|| locked_managers(files, "").next()).unwrap_or(unlocked)
}

/// Whether a script does something (npm's stub only prints and exits), ends, and leaves the sources alone.
fn can_gate(script: &str) -> bool {
    simple_commands(script).iter().any(|step| !among(&step.program, "echo exit true false :"))
        && !WATCHES_OR_EDITS.is_match(script)
}

pub fn gate(files: &Files) -> Option<String> {
    let package = package(files);
    package["scripts"]["test"].as_str().is_some_and(can_gate).then(|| match manager(files, &package) {
        // `bun test` is Bun's own runner, not the script.
        "bun" => "bun run test".to_owned(),
        manager => format!("{manager} test"),
    })
}

/// False when `step` runs a root script that is missing or cannot be a gate.
pub fn script_can_gate(step: &SimpleCommand, files: &Files) -> bool {
    let args: Vec<&str> = step.args.iter().map(String::as_str).collect();
    let (name, must_exist) = match (step.name(), args.as_slice()) {
        (program, _) if !among(program, MANAGERS) => return true,
        (_, args) if args.iter().any(|arg| among(arg, "-w -r --prefix --filter") || arg.starts_with("--workspace")) => {
            return true;
        }
        ("bun", ["test", ..]) | (_, []) => return true,
        (program, ["run", name, ..]) => (*name, program == "npm" && !name.starts_with('-')),
        (_, [name, ..]) => (*name, *name == "test"),
    };
    package(files)["scripts"][name].as_str().map_or(!must_exist, can_gate)
}

pub fn setup(files: &Files) -> Vec<String> {
    let package = package(files);
    let manager = manager(files, &package);
    let mut setup = Vec::new();
    if declared_manager(&package).is_some_and(|name| among(name, "pnpm yarn")) {
        let shims = r#""$HOME/.local/bin""#;
        setup.push(format!(
            "command -v {manager} || {{ mkdir -p {shims} && corepack enable --install-directory {shims} {manager}; }}"
        ));
    }
    let is_filled = |value: &Value| value.as_object().map_or(value.is_array(), |entries| !entries.is_empty());
    let lists = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "workspaces"];
    if lists.iter().any(|list| is_filled(&package[list])) || files.has("pnpm-workspace.yaml") {
        setup.push(install(files, "", manager).to_owned());
    }
    setup
}

/// For commands like `cd web && npm test`, where the directory has a lock file of its own.
pub fn setup_in_subdirectories(files: &Files, commands: &[String]) -> Vec<String> {
    let for_command = |command: &String| {
        let steps = simple_commands(command);
        let [cd, rest @ ..] = steps.as_slice() else { return None };
        if cd.program != "cd" {
            return None;
        }
        let dir = shell::relative(cd.operands().next()?);
        let prefix = format!("{dir}/");
        let manager = locked_managers(files, &prefix).next()?;
        let install = format!("cd {} && {}", shell::join([dir]), install(files, &prefix, manager));
        rest.iter().any(|step| is_program(step.name())).then_some(install)
    };
    let mut setup: Vec<String> = commands.iter().filter_map(for_command).collect();
    setup.sort();
    setup.dedup();
    setup
}

fn install(files: &Files, dir: &str, manager: &str) -> &'static str {
    let is_locked = locked_managers(files, dir).any(|locked| locked == manager);
    let is_modern_yarn = files.has(&format!("{dir}.yarnrc.yml"));
    match (manager, is_locked) {
        ("pnpm", true) => "pnpm install --frozen-lockfile",
        ("pnpm", false) => "pnpm install --no-lockfile",
        ("yarn", true) if is_modern_yarn => "yarn install --immutable",
        ("yarn", false) if is_modern_yarn => "yarn install --no-immutable",
        ("yarn", true) => "yarn install --frozen-lockfile",
        ("yarn", false) => "yarn install --no-lockfile",
        ("bun", true) => "bun install --frozen-lockfile",
        ("bun", false) => "bun install --no-save",
        (_, true) => "npm ci --no-audit --no-fund",
        (_, false) => "npm install --no-package-lock --no-audit --no-fund",
    }
}
