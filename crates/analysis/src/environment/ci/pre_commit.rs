//! pre-commit's hooks: the repository's own, and the well-known ones whose program is a Python package.
//!
//! They run without pre-commit, which would read its settings from the changed tree and fetch code from git hosts.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};
use serde_json::Value;

use super::CheckKind::{Lint, Types};
use super::recognise::{is_unfit, kinds};
use super::script::Scope;
use super::{CheckKind, Ci, SkipReason};
use crate::config::yaml;
use crate::environment::files::{Files, scalar, texts_in};
use crate::environment::versions::Version;
use crate::shell;

pub const FILE: &str = ".pre-commit-config.yaml";
/// Apart from the project's, as pre-commit keeps them.
pub const HOOKS_VENV: &str = "~/.hooks";

/// Each with its package, its command in the form that only looks, and the arguments that it has unless it is given others.
const PUBLISHED: [(&str, &str, &str, &str, CheckKind); 7] = [
    ("ruff", "ruff", "ruff check --force-exclude", "", Lint),
    ("ruff-check", "ruff", "ruff check --force-exclude", "", Lint),
    ("ruff-format", "ruff", "ruff format --check --force-exclude", "", Lint),
    ("black", "black", "black --check", "", Lint),
    ("flake8", "flake8", "flake8", "", Lint),
    ("isort", "isort", "isort --check-only --filter-files", "", Lint),
    ("mypy", "mypy", "mypy", "--ignore-missing-imports --scripts-are-modules", Types),
];
const FIXES: &str = "--fix --exit-non-zero-on-fix --show-fixes --unsafe-fixes --exit-non-zero-on-format";
const EXTENSIONS: [(&str, &str); 14] = [
    ("python", "py"),
    ("pyi", "pyi"),
    ("javascript", "js"),
    ("jsx", "jsx"),
    ("ts", "ts"),
    ("tsx", "tsx"),
    ("go", "go"),
    ("rust", "rs"),
    ("ruby", "rb"),
    ("shell", "sh"),
    ("yaml", "y*ml"),
    ("json", "json"),
    ("toml", "toml"),
    ("markdown", "md"),
];

static FROZEN: Pattern = pattern!(r"([0-9a-f]{40})\W*#\s*frozen:\s*(\S+)");
static LAYOUT: Pattern = pattern!(r"(?m)\s#.*$|\s+");

pub fn take(ci: &mut Ci, files: &Files) {
    let text = FROZEN.replace_all(files.text(FILE), "$2");
    let Ok(config) = yaml::parse::<Value>(FILE, text.as_bytes()) else {
        return ci.skip(FILE, FILE, SkipReason::Unread);
    };
    let mut scope = Scope::new(files, FILE);
    let mut others = Vec::new();
    for repository in config["repos"].as_array().into_iter().flatten() {
        for hook in repository["hooks"].as_array().into_iter().flatten().filter(|hook| runs_on_commit(hook, &config)) {
            let found = match repository["repo"].as_str() {
                Some("meta") => continue,
                Some("local") => local(hook, &mut scope),
                _ => published(hook, repository, &mut scope),
            };
            match found.and_then(|(command, kind)| Some((on_its_files(command, hook, &config)?, kind))) {
                Some((command, kind)) => scope.take(ci, &command, command.clone(), [kind].into()),
                None => others.extend(scalar(&hook["id"])),
            }
        }
    }
    if !others.is_empty() {
        scope.skip(ci, &format!("the hooks {}", others.join(", ")), SkipReason::Unrecognised);
    }
}

fn runs_on_commit(hook: &Value, config: &Value) -> bool {
    let stages = texts_in(hook.get("stages").unwrap_or(&config["default_stages"]));
    stages.is_empty() || stages.iter().any(|stage| among(stage, "commit pre-commit"))
}

/// A hook's program, and the kinds of file that it is for unless the hook says otherwise.
struct Program {
    command: String,
    types: &'static [&'static str],
}

fn published(hook: &Value, repository: &Value, scope: &mut Scope) -> Option<(Program, CheckKind)> {
    let (_, package, command, defaults, kind) = PUBLISHED.iter().find(|(id, ..)| hook["id"] == *id)?;
    let version = Version::parse(scalar(&repository["rev"])?.trim_start_matches('v'))?;
    install(scope, [vec![format!("{package}=={version}")], texts_in(&hook["additional_dependencies"])].concat());
    let given = texts_in(&hook["args"]);
    let given = shell::join(given.iter().map(String::as_str).filter(|arg| !among(arg, FIXES)));
    let args = if hook["args"].is_null() { defaults } else { given.as_str() };
    let types: &[&str] = if *package == "flake8" { &["python"] } else { &["python", "pyi"] };
    Some((Program { command: format!("{HOOKS_VENV}/bin/{command} {args}"), types }, *kind))
}

/// Whatever it runs is a check, by being a hook.
fn local(hook: &Value, scope: &mut Scope) -> Option<(Program, CheckKind)> {
    let (entry, args) = (scalar(&hook["entry"])?, texts_in(&hook["args"]));
    let args = shell::join(args.iter().map(String::as_str));
    let command = match hook["language"].as_str()? {
        "system" | "unsupported" => format!("{} {args}", entry.trim()),
        "script" | "unsupported_script" => format!("./{} {args}", shell::relative(entry.trim())),
        "python" => {
            install(scope, texts_in(&hook["additional_dependencies"]));
            format!("{HOOKS_VENV}/bin/{} {args}", entry.trim())
        }
        "pygrep" if args.is_empty() => {
            format!(r#"sh -c '! grep -HnIP -e "$0" -- "$@"' {}"#, shell::join([entry.as_str()]))
        }
        _ => return None,
    };
    let words = shell::lone_command(&command)?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let kind = kinds(&words, scope.files).and_then(|kinds| kinds.contains(&Types).then_some(Types));
    (!is_unfit(&words, scope.files)).then(|| (Program { command, types: &[] }, kind.unwrap_or(Lint)))
}

fn install(scope: &mut Scope, packages: Vec<String>) {
    scope.install(format!("python3 -m venv {HOOKS_VENV}"));
    if !packages.is_empty() {
        let packages = shell::join(packages.iter().map(String::as_str));
        scope.install(format!("{HOOKS_VENV}/bin/pip install --quiet {packages}"));
    }
}

/// The command, given every tracked file that the hook is for. `None` for a kind of file that is not known here.
fn on_its_files(Program { command, types }: Program, hook: &Value, config: &Value) -> Option<String> {
    if hook["pass_filenames"] == false {
        return Some(command.trim().into());
    }
    let mut named = [texts_in(&hook["types"]), texts_in(&hook["types_or"])].concat();
    named.retain(|name| !among(name, "file text jupyter"));
    let named: Vec<&str> = if named.is_empty() { types.to_vec() } else { named.iter().map(String::as_str).collect() };
    let glob = |name: &str| EXTENSIONS.iter().find(|(kind, _)| *kind == name).map(|(_, end)| format!(" '*.{end}'"));
    let mut pipeline = format!("git ls-files -z{}", named.into_iter().map(glob).collect::<Option<String>>()?);
    for (key, grep) in [("files", "grep -zP"), ("exclude", "grep -zvP")] {
        for pattern in [config, hook].into_iter().filter_map(|part| scalar(&part[key])).filter(|it| !it.is_empty()) {
            // grep takes each line for a pattern of its own.
            let pattern =
                pattern.trim().strip_prefix("(?x)").map_or(pattern.trim().into(), |it| LAYOUT.replace_all(it, ""));
            pipeline += &format!(" | {grep} -e {}", shell::join([&*pattern]));
        }
    }
    Some(format!("{pipeline} | xargs -0 -r {}", command.trim()))
}
