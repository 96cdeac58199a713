//! tox's environments. Their commands run directly, in the project's one virtual environment: tox would build each anew
//! for every tree.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};
use configparser::ini::Ini;
use regex::Captures;
use serde_json::Value;

use super::script::Scope;
use super::{CheckKind, Ci, SkipReason};
use crate::environment::files::{Files, scalar, texts_in};
use crate::environment::python;
use crate::shell;

const MAX_ENVIRONMENTS: usize = 32;
const USUAL_NAMES: [&str; 9] = ["py", "lint", "style", "flake8", "ruff", "mypy", "type", "types", "typing"];

static BRACES: Pattern = pattern!(r"\{([^{}]*)\}");
static CONDITION: Pattern = pattern!(r"^([\w!{},.-]+):\s+(.*)$");
static REFERENCE: Pattern = pattern!(r"^\{\[([^\]]+)\](\w+)\}$");
static INTERPRETER: Pattern = pattern!(r"^py(?:thon)?(?:3[\d.]*)?(?:$|\{)");

/// One environment, whichever file it is from.
#[derive(Default)]
struct Environment {
    deps: Vec<String>,
    extras: Vec<String>,
    groups: Vec<String>,
    variables: Vec<(String, String)>,
    dir: String,
    commands: Vec<String>,
}

enum Settings {
    Ini(Ini),
    Toml(Value),
}

/// `args` are those of a call of tox.
pub fn take(ci: &mut Ci, scope: &mut Scope, args: &[&str]) {
    let Some((file, settings)) = Settings::read(&scope.files.within(&scope.dir)) else {
        return scope.skip(ci, "tox", SkipReason::Unread);
    };
    let after_flag = args.windows(2).find(|pair| among(pair[0], "-e --env")).map(|pair| pair[1]);
    let named = after_flag.or(args.iter().find_map(|arg| arg.strip_prefix("-e")));
    let named = named.map(String::from).or(scope.env.get("TOXENV").cloned());
    for name in names(&named.unwrap_or_else(|| settings.list())) {
        let mut own = scope.inner(file);
        settings.environment(&name).run(ci, &mut own);
        scope.absorb(&own);
    }
}

/// For a kind of check that no workflow runs.
pub fn take_defaults(ci: &mut Ci, files: &Files, kind: CheckKind) {
    let Some((file, settings)) = Settings::read(files) else { return };
    for name in names(&settings.list()).iter().filter(|name| USUAL_NAMES.contains(&name.as_str())) {
        settings.environment(name).run(ci, &mut Scope { only: Some(kind), depth: 1, ..Scope::new(files, file) });
    }
}

/// Environments that differ only in their Python are one, `py`.
fn names(list: &str) -> Vec<String> {
    let list = BRACES.replace_all(list, "");
    let mut names: Vec<String> = Vec::new();
    for name in list.split([',', '\n']).map(str::trim).filter(|name| !name.is_empty() && !name.starts_with("pypy")) {
        let name = if INTERPRETER.is_match(name.trim_end_matches(['-', 't'])) { "py" } else { name };
        if !names.iter().any(|known| known == name) && names.len() < MAX_ENVIRONMENTS {
            names.push(name.into());
        }
    }
    names
}

impl Settings {
    fn read(files: &Files) -> Option<(&'static str, Self)> {
        let ini = |text: &str| {
            let mut ini = Ini::new_cs();
            ini.set_multiline(true);
            ini.set_inline_comment_symbols(Some(&[]));
            ini.read(text.into()).ok().map(|_| Self::Ini(ini))
        };
        let in_pyproject = files.toml("pyproject.toml")["tool"]["tox"].clone();
        match in_pyproject["legacy_tox_ini"].as_str() {
            _ if files.text("tox.ini").contains("[testenv") => Some(("tox.ini", ini(files.text("tox.ini"))?)),
            _ if files.text("setup.cfg").contains("[testenv") => Some(("setup.cfg", ini(files.text("setup.cfg"))?)),
            Some(text) => Some(("pyproject.toml", ini(text)?)),
            None if in_pyproject.is_object() => Some(("pyproject.toml", Self::Toml(in_pyproject))),
            None => files.has("tox.toml").then(|| ("tox.toml", Self::Toml(files.toml("tox.toml")))),
        }
    }

    fn list(&self) -> String {
        let list = match self {
            Self::Ini(ini) => {
                let places = ["tox", "tox:tox"].into_iter().flat_map(|it| [(it, "envlist"), (it, "env_list")]);
                places.into_iter().find_map(|(section, key)| ini.get(section, key)).unwrap_or_default()
            }
            Self::Toml(tox) => texts_in(&tox["env_list"]).join(","),
        };
        if list.trim().is_empty() { "py".into() } else { list }
    }

    fn environment(&self, name: &str) -> Environment {
        match self {
            Self::Ini(ini) => from_ini(ini, name),
            Self::Toml(tox) => from_toml(tox, name),
        }
    }
}

fn from_ini(ini: &Ini, name: &str) -> Environment {
    let lines = |keys: &[&str]| -> Vec<String> {
        let sections = [format!("testenv:{name}"), "testenv".into()];
        let text = sections.iter().find_map(|section| keys.iter().find_map(|key| ini.get(section, key)));
        let text = text.unwrap_or_default().replace("\\\n", " ");
        let referred = |line: &str| match REFERENCE.captures(line.trim()) {
            Some(place) => ini.get(&place[1], &place[2]).unwrap_or_default(),
            None => line.to_owned(),
        };
        let text = text.lines().map(referred).collect::<Vec<_>>().join("\n");
        text.lines().filter_map(|line| unconditional(line.trim(), name)).map(substituted).collect()
    };
    let words = |key| lines(&[key]).iter().flat_map(|line| line.split(',')).map(|it| it.trim().to_owned()).collect();
    let pair = |line: &String| line.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into()));
    Environment {
        deps: lines(&["deps"]),
        extras: words("extras"),
        groups: words("dependency_groups"),
        variables: lines(&["setenv", "set_env"]).iter().filter_map(pair).collect(),
        dir: lines(&["changedir", "change_dir"]).concat(),
        commands: [lines(&["commands_pre"]), lines(&["commands"])].concat(),
    }
}

fn from_toml(tox: &Value, name: &str) -> Environment {
    let value = |key: &str| tox["env"][name].get(key).unwrap_or(&tox["env_run_base"][key]);
    let command = |words: &Value| {
        let words =
            words.as_array().into_iter().flatten().flat_map(|word| texts_in(word.get("default").unwrap_or(word)));
        let words: Vec<String> = words.map(|word| substituted(&word)).filter(|word| !word.is_empty()).collect();
        shell::join(words.iter().map(String::as_str))
    };
    let variables = value("set_env").as_object().into_iter().flatten();
    Environment {
        deps: texts_in(value("deps")),
        extras: texts_in(value("extras")),
        groups: texts_in(value("dependency_groups")),
        variables: variables.filter_map(|(name, text)| Some((name.clone(), substituted(&scalar(text)?)))).collect(),
        dir: substituted(&texts_in(value("change_dir")).concat()),
        commands: value("commands").as_array().into_iter().flatten().map(command).collect(),
    }
}

/// A line such as `py3,lint: black` counts only for the environments that it names.
fn unconditional<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    if line.is_empty() || line.starts_with('#') {
        return None;
    }
    let Some((_, [condition, rest])) = CONDITION.captures(line).map(|found| found.extract()) else { return Some(line) };
    let has = |factor: &str| {
        name.split('-').any(|own| own == factor || [own, factor].iter().all(|it| INTERPRETER.is_match(it)))
    };
    let holds = |factor: &str| factor.strip_prefix('!').map_or_else(|| has(factor), |factor| !has(factor));
    BRACES.replace_all(condition, "").split(',').any(|factors| factors.split('-').all(holds)).then_some(rest)
}

/// What is not known stays in its braces, and keeps the command from being taken.
fn substituted(text: &str) -> String {
    let value = |found: &Captures| match found[1].split(':').collect::<Vec<_>>()[..] {
        ["posargs" | "tty"] | ["env", _] | ["tty", _] | ["tty", _, _] => String::new(),
        ["posargs", ref default @ ..] | ["env", _, ref default @ ..] => default.join(":"),
        ["envpython" | "env_python"] => "python".into(),
        ["toxinidir" | "tox_root"] => ".".into(),
        ["envtmpdir" | "env_tmp_dir" | "temp_dir"] => "/tmp/tox".into(),
        ["envname" | "env_name"] => "py".into(),
        ["/"] => "/".into(),
        _ => found[0].to_owned(),
    };
    let inner = BRACES.replace_all(text, value);
    BRACES.replace_all(&inner, value).split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

impl Environment {
    fn run(self, ci: &mut Ci, scope: &mut Scope) {
        let within = scope.files.within(&scope.dir);
        python::install_sets(&within, &self.extras, &self.groups)
            .into_iter()
            .for_each(|command| scope.install(command));
        scope.is_apart =
            scope.installs.is_empty() && !self.deps.is_empty() && self.commands.iter().all(|it| scope.only_lints(it));
        // A line is one requirement, with spaces if it likes, or else an option and its value.
        let words = self.deps.iter().flat_map(|line| match line.split_once(' ') {
            Some((option, value)) if option.starts_with('-') => vec![option, value.trim()],
            _ => vec![line.as_str()],
        });
        scope.pip_install(&words.collect::<Vec<_>>());
        scope.env.extend(self.variables.into_iter().filter(|(_, value)| !value.contains('{')));
        let has_folder = scope.enter(&self.dir);
        // A `-` tells tox to ignore a failure.
        for command in self.commands.iter().filter(|command| !command.starts_with('-')) {
            if has_folder && !command.contains('{') {
                scope.run(ci, command);
            } else {
                scope.skip(ci, command, SkipReason::Unrecognised);
            }
        }
    }
}
