//! npm, pnpm, Yarn and Bun.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};
use serde_json::Value;

use super::Files;
use crate::shell::{SimpleCommand, simple_commands};

const MANAGERS: &str = "npm pnpm yarn bun";
const EVERYWHERE: &str = "-r --recursive -ws --workspaces";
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

static INSTALL: Pattern = pattern!(r"(?:^|&& )(?:npm|pnpm|yarn|bun) (?:ci|install)(?: --(?:no|frozen)-[a-z-]+)+$");
static DECLARED: Pattern = pattern!(r"^([a-z]+)@?((?:\d+\.\d+\.\d+(?:-[\w.]+)?)?)");
static WATCHES_OR_EDITS: Pattern =
    pattern!(r"(?:^|\s)(?:--watch(?:All)?(?:=true)?|--fix|--write|nodemon|vitest watch)(?:\s|$)");

pub fn is_program(name: &str) -> bool {
    among(name, MANAGERS) || among(name, LOCAL_PROGRAMS) || among(name, "node npx bunx corepack c8 nyc")
}

fn package(files: &Files) -> Value {
    files.json("package.json")
}

/// The manager that `packageManager` names, with its version if that is a plain one.
fn declared_manager(files: &Files) -> Option<(&'static str, Option<String>)> {
    let package = package(files);
    let (_, [name, version]) = DECLARED.captures(package["packageManager"].as_str()?)?.extract();
    Some((MANAGERS.split(' ').find(|known| *known == name)?, (!version.is_empty()).then(|| version.into())))
}

fn locked_managers(files: &Files) -> impl Iterator<Item = &'static str> {
    LOCKS.into_iter().filter(move |(lock, _)| files.has(lock)).map(|(_, manager)| manager)
}

fn own_manager(files: &Files) -> Option<&'static str> {
    let of_workspace = files.has("pnpm-workspace.yaml").then_some("pnpm");
    declared_manager(files).map(|(name, _)| name).or_else(|| locked_managers(files).next()).or(of_workspace)
}

pub fn has_lockfile(files: &Files) -> bool {
    locked_managers(files).next().is_some()
}

pub fn has_workspaces(files: &Files) -> bool {
    files.has("pnpm-workspace.yaml") || !package(files)["workspaces"].is_null()
}

pub fn has_dependencies(files: &Files) -> bool {
    let (package, lists) =
        (package(files), ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"]);
    has_workspaces(files) || lists.iter().any(|list| package[list].as_object().is_some_and(|all| !all.is_empty()))
}

/// The range in `engines`, within what the declared package manager can run on.
pub fn wanted_node(files: &Files) -> Option<String> {
    let engines = package(files)["engines"]["node"].as_str().filter(|range| *range != "*").map(String::from);
    let declared = declared_manager(files).and_then(|(name, version)| Some((name, major(&version?)?)));
    let least = match declared {
        Some(("pnpm", 11..)) => "22.13",
        Some(("pnpm", 9..) | ("yarn", 4..)) => "18.12",
        _ => return engines,
    };
    let alternatives: Vec<String> =
        engines.unwrap_or_default().split("||").map(|it| format!("{} >={least}", it.trim())).collect();
    Some(alternatives.join(" || "))
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// Whether a script does something (npm's stub only prints and exits), ends, and leaves the sources alone.
fn can_gate(script: &str) -> bool {
    simple_commands(script).iter().any(|step| !among(&step.program, "echo exit true false :"))
        && !WATCHES_OR_EDITS.is_match(script)
}

/// A project of a workspace has the manager of the repository's `root`.
pub fn gate(files: &Files, root: &Files) -> Option<String> {
    let inherited = if has_workspaces(root) { own_manager(root) } else { None };
    let manager = own_manager(files).or(inherited).unwrap_or("npm");
    // `bun test` is Bun's own runner, not the script.
    let command = if manager == "bun" { "bun run test".into() } else { format!("{manager} test") };
    package(files)["scripts"]["test"].as_str().is_some_and(can_gate).then_some(command)
}

/// The command for the first of these scripts that there is.
pub fn first_script(files: &Files, names: &[&str]) -> Option<String> {
    let scripts = &package(files)["scripts"];
    let name = names.iter().find(|name| scripts[name].is_string())?;
    Some(format!("{} run {name}", own_manager(files).unwrap_or("npm")))
}

pub fn runs_in_every_workspace(command: &str) -> bool {
    simple_commands(command)
        .iter()
        .any(|step| among(step.name(), MANAGERS) && step.args.iter().any(|arg| among(arg, EVERYWHERE)))
}

/// A package manager's arguments, where they run a script.
pub struct ScriptCall<'a> {
    pub name: &'a str,
    /// From the name on.
    pub words: &'a [&'a str],
    is_for_workspaces: bool,
}

impl<'a> ScriptCall<'a> {
    pub fn read(args: &'a [&'a str]) -> Option<Self> {
        let is_for_workspaces = args
            .iter()
            .any(|arg| among(arg.split('=').next().unwrap_or(arg), EVERYWHERE) || arg.starts_with("--filter"));
        let mut words = args;
        loop {
            words = match words {
                ["--filter" | "-F", _, rest @ ..] | ["run" | "run-script", rest @ ..] => rest,
                [option, rest @ ..] if option.starts_with('-') => rest,
                [name, ..] => {
                    return Some(Self { name: if *name == "t" { "test" } else { name }, words, is_for_workspaces });
                }
                [] => return None,
            };
        }
    }

    /// The script, with those that run before and after it.
    pub fn lines(&self, files: &Files) -> Vec<String> {
        let is_meant =
            |path: &&String| *path == "package.json" || self.is_for_workspaces && path.ends_with("/package.json");
        let lines = |package: Value| {
            let script = |when| package["scripts"][format!("{when}{}", self.name)].as_str().map(String::from);
            script("").map(|own| [script("pre"), Some(own), script("post")]).into_iter().flatten().flatten()
        };
        files.texts.keys().filter(is_meant).flat_map(|path| lines(files.json(path))).collect()
    }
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
    let manager = own_manager(files).unwrap_or("npm");
    let install = has_dependencies(files) || has_lockfile(files) && !files.has("package.json");
    get_manager(files, manager).into_iter().chain(install.then(|| self::install(files, manager).into())).collect()
}

/// From npm's registry, where their makers publish them all. Corepack no longer comes with Node.
fn get_manager(files: &Files, manager: &str) -> Option<String> {
    let version = declared_manager(files).and_then(|(_, version)| version);
    let is_modern = version.as_deref().and_then(major).is_some_and(|major| major > 1);
    let package = if manager == "yarn" && is_modern { "@yarnpkg/cli-dist" } else { manager };
    match (manager, version) {
        ("npm", _) => None,
        (_, Some(version)) => Some(format!(
            r#"[ "$({manager} --version 2> /dev/null)" = {version} ] || npm install --global {package}@{version}"#
        )),
        ("pnpm", None) => Some("command -v pnpm || npm install --global pnpm@10".into()),
        (_, None) => Some(format!("command -v {manager} || npm install --global {manager}@1")),
    }
}

/// For an install of ours that has failed. A dependency's script often downloads a browser or the like, which the tests
/// may well do without.
pub fn without_scripts(step: &str) -> Option<String> {
    let is_install = INSTALL.is_match(step) && !step.contains("immutable");
    is_install.then(|| format!("{step} --ignore-scripts"))
}

fn install(files: &Files, manager: &str) -> &'static str {
    let is_locked = locked_managers(files).any(|locked| locked == manager);
    let is_modern_yarn = files.has(".yarnrc.yml");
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
