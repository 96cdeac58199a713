//! Manifests, which hold the gate's settings beside dependencies and versions that are none of its business.

use std::collections::BTreeSet;

use agent_build_core::text::{among, without_bom};
use serde_json::{Map, Value};

use super::reach::{Reach, folder, json};
use super::redefinition::{Redefinition, described};
use crate::proof::sources::FileChange;

const PACKAGE_KEYS: &str = "jest vitest mocha ava tap c8 nyc xo eslintConfig eslintIgnore stryker";
const PYPROJECT_TOOLS: &str =
    "pytest coverage mypy pyright basedpyright ty ruff pylint flake8 tox mutmut cosmic-ray poe";
const CARGO_KEYS: &str = "package.autotests lib.test lib.doctest lib.harness lints workspace.lints \
    workspace.default-members profile.test.debug-assertions profile.test.overflow-checks profile.dev.debug-assertions \
    profile.dev.overflow-checks";

type Path = Vec<String>;

#[derive(Clone, Copy)]
enum Format {
    Json,
    Toml,
}

impl Format {
    fn read(self, text: Option<&str>) -> Option<Value> {
        let Some(text) = text else { return Some(Value::Object(Map::new())) };
        match self {
            Self::Json => json(text),
            Self::Toml => toml::from_str(&without_bom(text).replace("\r\n", "\n")).ok(),
        }
    }

    fn write(self, value: &Value) -> Option<String> {
        match self {
            Self::Json => serde_json::to_string_pretty(value).ok().map(|text| text + "\n"),
            Self::Toml => toml::to_string(value).ok(),
        }
    }
}

fn paths(dotted: &str) -> impl Iterator<Item = Path> {
    dotted.split(' ').map(|path| path.split('.').map(str::to_owned).collect())
}

fn get<'a>(root: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(root, |value, key| value.get(key))
}

fn keys(sides: [Option<&Value>; 2]) -> BTreeSet<&String> {
    sides.into_iter().flatten().filter_map(Value::as_object).flat_map(Map::keys).collect()
}

/// Compares the settings that `watched` picks, and puts the old ones back into the new file.
fn compare(change: &FileChange, format: Format, watched: impl Fn(&Value, &Value) -> Vec<Path>) -> Option<Redefinition> {
    let (Some(old), Some(mut new)) = (format.read(change.before.as_deref()), format.read(change.after.as_deref()))
    else {
        // A broken manifest fails the gate by itself, and a mended one has no definition to go back to.
        return None;
    };
    let mut changes = Vec::new();
    for path in watched(&old, &new) {
        let was = get(&old, &path);
        differences(path.join("."), was, get(&new, &path), &mut changes);
        restore(&mut new, &path, was);
    }
    let restored = change.after.as_ref().and_then(|_| format.write(&new)).or_else(|| change.before.clone());
    Redefinition::new(changes, restored)
}

/// Nesting is bounded by the parsers.
pub fn differences(name: String, old: Option<&Value>, new: Option<&Value>, found: &mut Vec<(String, String)>) {
    // An empty table replaces a default.
    if [old, new].into_iter().flatten().all(Value::is_object) && !keys([old, new]).is_empty() {
        for key in keys([old, new]) {
            differences(
                if name.is_empty() { key.clone() } else { format!("{name}.{key}") },
                old.and_then(|old| old.get(key)),
                new.and_then(|new| new.get(key)),
                found,
            );
        }
    } else if old != new && !selects_more(&name, old, new) {
        let [old, new] =
            [old, new].map(|side| side.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
        found.push((name, described(old.as_deref(), new.as_deref())));
    }
}

/// A checker that is given more rules or files, and keeps all that it had, only gets stricter. An empty list may mean its defaults.
fn selects_more(name: &str, old: Option<&Value>, new: Option<&Value>) -> bool {
    let lists = old.and_then(Value::as_array).zip(new.and_then(Value::as_array));
    let set = |list: &[Value]| list.iter().map(Value::to_string).collect::<BTreeSet<_>>();
    name.rsplit('.')
        .next()
        .is_some_and(|key| among(key, "select extend-select enable enable_error_code") || name == "tool.mypy.files")
        && lists.is_some_and(|(old, new)| !old.is_empty() && set(old).is_subset(&set(new)))
}

fn restore(root: &mut Value, path: &[String], value: Option<&Value>) {
    let (Some(table), Some((key, rest))) = (root.as_object_mut(), path.split_first()) else { return };
    match (rest, value) {
        ([], Some(value)) => drop(table.insert(key.clone(), value.clone())),
        ([], None) => drop(table.shift_remove(key)),
        (_, None) if !table.contains_key(key) => {}
        _ => restore(table.entry(key).or_insert_with(|| Map::new().into()), rest, value),
    }
}

pub fn package(change: &FileChange, reach: &Reach) -> Option<Redefinition> {
    change.before.as_ref()?;
    compare(change, Format::Json, |old, new| {
        let scripts = keys([old.get("scripts"), new.get("scripts")])
            .into_iter()
            .filter(|name| reach.runs(folder(&change.path), name));
        scripts.map(|name| vec!["scripts".to_owned(), name.clone()]).chain(paths(PACKAGE_KEYS)).collect()
    })
}

pub fn pyproject(change: &FileChange) -> Option<Redefinition> {
    compare(change, Format::Toml, |_, _| {
        let tools = PYPROJECT_TOOLS.split(' ').map(|tool| vec!["tool".to_owned(), tool.to_owned()]);
        tools.chain(paths("tool.pdm.scripts tool.hatch.envs.default.scripts project.entry-points.pytest11")).collect()
    })
}

pub fn cargo_config(change: &FileChange) -> Option<Redefinition> {
    compare(change, Format::Toml, |old, new| {
        let targets = keys([old.get("target"), new.get("target")]).into_iter();
        let targets = targets.flat_map(|target| {
            ["runner", "rustflags"].map(|key| vec!["target".to_owned(), target.clone(), key.to_owned()])
        });
        targets.chain(paths("alias env build.rustflags build.rustdocflags build.rustc build.rustc-wrapper")).collect()
    })
}

pub fn cargo(change: &FileChange) -> Option<Redefinition> {
    change.before.as_ref().and(change.after.as_ref())?;
    compare(change, Format::Toml, |old, new| {
        // These lists may grow. They count when they lose something, or gain something that is not run as usual.
        let shrunk = paths("test workspace.members features.default").filter(|path| {
            let has = entries(new, path);
            !entries(old, path).is_subset(&has)
        });
        let muted = paths("test bin").filter(|path| {
            let is_muted = |entry: &&Value| {
                ["test", "harness"].iter().any(|key| entry[key] == false)
                    || (path[0] == "test" && entry.get("required-features").is_some())
            };
            let count = |side| get(side, path).and_then(Value::as_array).into_iter().flatten().filter(is_muted).count();
            count(new) > count(old)
        });
        let excluded = paths("workspace.exclude").filter(|path| !entries(new, path).is_subset(&entries(old, path)));
        shrunk.chain(muted).chain(excluded).chain(paths(CARGO_KEYS)).collect()
    })
}

fn entries(root: &Value, path: &[String]) -> BTreeSet<String> {
    let tidy = |entry: &Value| {
        let mut entry = entry.clone();
        entry.sort_all_objects();
        entry.to_string()
    };
    get(root, path).and_then(Value::as_array).into_iter().flatten().map(tidy).collect()
}
