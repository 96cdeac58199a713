//! pip, uv, Poetry, PDM and Pipenv.

use std::collections::BTreeSet;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, file_name};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::Files;
use super::ecosystem::Ecosystem;
use crate::shell;
use crate::shell::{SimpleCommand, simple_commands};

pub const MANIFESTS: [&str; 5] = ["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile"];
/// Programs that pip installs under their own names.
const TOOLS: &str = "pytest coverage tox nox ruff mypy pyright flake8 pycodestyle pylint black isort";
/// Programs that keep an environment of their own.
const MANAGERS: &str = "uv uvx poetry pdm hatch pipenv";
const TEST_SETS: [&str; 3] = ["test", "tests", "testing"];
const DEV_SETS: [&str; 3] = ["dev", "lint", "typing"];
const VENV: &str = r#""$HOME/.venv""#;
const PIP_INSTALL: &str = r#""$HOME/.venv/bin/python" -m pip install"#;
const UV_INSTALL: &str = "uv pip install";

static INTERPRETER: Pattern = pattern!(r"^(?:python|pip)[0-9.]*$");
static TEST_FILE: Pattern = pattern!(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$");
static EXTRA_IN_SETUP: Pattern = pattern!(r#"(?m)["'](\w+)["']\s*:|^(\w+)\s*="#);

/// Which of a project's optional dependencies are installed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sets {
    /// The sets whose names suggest tests.
    #[default]
    Guessed,
    /// None, since its CI says what the tests need.
    OfCi,
}

pub fn is_program(name: &str) -> bool {
    INTERPRETER.is_match(name) || name == "py.test" || among(name, TOOLS) || among(name, MANAGERS)
}

/// Whether unittest's default pattern matches anything. Before Python 3.12 it passes when nothing does.
pub fn has_unittest_files(files: &Files) -> bool {
    files.paths.iter().any(|path| file_name(path).starts_with("test") && path.ends_with(".py"))
}

pub fn mentions_pytest(files: &Files) -> bool {
    files.has("pytest.ini") || files.has("conftest.py") || MANIFESTS.iter().any(|it| files.text(it).contains("pytest"))
}

/// pytest also runs unittest's tests, and fails when it finds none.
pub fn gate(files: &Files) -> Option<String> {
    let runner = if files.has("manage.py") && !mentions_pytest(files) && has_unittest_files(files) {
        "python manage.py test"
    } else if mentions_pytest(files) || files.paths.iter().any(|path| TEST_FILE.is_match(path)) {
        "python -m pytest"
    } else {
        return None;
    };
    if !files.has("uv.lock") {
        return Some(runner.to_owned());
    }
    let lacks_pytest = runner.ends_with("pytest") && !Project::read(files, &[], Sets::Guessed).locks("pytest");
    Some(format!("uv run --frozen {}{runner}", if lacks_pytest { "--with pytest " } else { "" }))
}

pub fn setup(files: &Files, commands: &[String], sets: Sets) -> Vec<String> {
    let steps: Vec<SimpleCommand> = commands.iter().flat_map(|command| simple_commands(command)).collect();
    let project = Project::read(files, &steps, sets);
    let runs = |program: &str| steps.iter().any(|step| step.name() == program);
    if files.has("uv.lock") {
        let extras: String = project.extras().iter().map(|name| format!(" --extra {name}")).collect();
        let groups: String = project.sets(&["dependency-groups"]).iter().map(|it| format!(" --group {it}")).collect();
        return vec![format!("uv sync --frozen{extras}{groups}"), on_path(r#""$PWD/.venv""#)];
    }
    if let Some(mut setup) = locked_install(files, &project, runs("poetry")) {
        // The lockfile's own versions of these stay, where it has them.
        let tools = Vec::from_iter(tools(&steps).collect::<BTreeSet<_>>());
        setup.extend((!tools.is_empty()).then(|| install_command(files, &tools)));
        return setup;
    }
    if sets == Sets::Guessed && steps.iter().any(|step| among(step.name(), MANAGERS)) {
        return Vec::new();
    }

    // Separate calls, because one file of hashed requirements makes pip demand hashes for everything.
    let files_to_install = project.requirement_files().into_iter().map(|path| format!("-r {path}"));
    let mut installs: Vec<String> = files_to_install.collect();
    let mut packages = project.listed_packages();
    packages.extend(tools(&steps).map(str::to_owned));
    if mentions_pytest(files) && steps.iter().any(|step| Ecosystem::of(step).is_none() && step.program != "cd") {
        packages.insert("pytest".to_owned());
    }
    if !packages.is_empty() {
        installs.push(shell::join(packages.iter().map(String::as_str)));
    }
    if !(installs.is_empty() && project.runs_from_the_root()) {
        installs.extend(project.editable_install());
    }
    // Many systems have only `python3`.
    if installs.is_empty() && sets == Sets::Guessed && !runs("python") {
        return installs;
    }
    let venv = format!("python3 -m venv {VENV}");
    [venv].into_iter().chain(installs.iter().map(|what| format!("{PIP_INSTALL} {what}"))).collect()
}

/// Commands that do not go through the project's manager find their programs on PATH.
fn on_path(venv: &str) -> String {
    format!("ln -sfnT {venv} {VENV}")
}

fn locked_install(files: &Files, project: &Project, runs_poetry: bool) -> Option<Vec<String>> {
    let chosen =
        |option: &str, names: Vec<&str>| names.iter().map(|name| format!(" {option} {name}")).collect::<String>();
    let (install, venv) =
        if files.has("poetry.lock") || runs_poetry || project.get(&["tool", "poetry", "dependencies"]).is_some() {
            let extras = chosen("--extras", [project.extras(), project.sets(&["tool", "poetry", "extras"])].concat());
            let groups = chosen("--with", project.sets(&["tool", "poetry", "group"]));
            // An application has no package of its own to install.
            let own = "{ poetry install --only-root || true; }";
            (
                format!("poetry env use python3 && poetry install --no-root{extras}{groups} && {own}"),
                r#""$(poetry env info --path)""#,
            )
        } else if files.has("pdm.lock") {
            let groups = chosen("--group", project.extras());
            let dependencies = format!("{{ pdm sync --no-self{groups} || pdm sync --no-self; }}");
            (format!("python3 -m venv .venv && {dependencies} && {{ pdm sync || true; }}"), r#""$PWD/.venv""#)
        } else if files.has("Pipfile.lock") {
            let install = "python3 -m venv .venv && .venv/bin/pip install pipenv && .venv/bin/pipenv sync --dev";
            (install.to_owned(), r#""$PWD/.venv""#)
        } else {
            return None;
        };
    Some(vec![install, on_path(venv)])
}

/// Installs into the project's environment, whichever tool has made that. `words` are for `pip install`.
pub fn install_command(files: &Files, words: &[&str]) -> String {
    let pip = if files.has("uv.lock") { UV_INSTALL } else { PIP_INSTALL };
    format!("{pip} {}", shell::join(words.iter().copied()))
}

pub fn is_install(command: &str) -> bool {
    [PIP_INSTALL, UV_INSTALL, "uv sync"].iter().any(|install| command.contains(install))
}

/// A step of set-up, made to build the project's changed sources again. uv does so only when the manifest is newer.
pub fn rebuilding(step: &str) -> String {
    if step.starts_with("uv sync") { format!("touch -c pyproject.toml && {step}") } else { step.into() }
}

/// Installs these extras and dependency groups of the project.
pub fn install_sets(files: &Files, extras: &[String], groups: &[String]) -> Vec<String> {
    if extras.is_empty() && groups.is_empty() {
        return Vec::new();
    }
    if files.has("uv.lock") {
        let options =
            extras.iter().flat_map(|name| ["--extra", name]).chain(groups.iter().flat_map(|name| ["--group", name]));
        return vec![format!("uv sync --frozen --inexact {}", shell::join(options))];
    }
    let project = Project::read(files, &[], Sets::OfCi);
    let own = format!(".[{}]", extras.join(","));
    let mut words: Vec<&str> =
        project.in_groups(groups.iter().map(String::as_str).collect()).into_iter().filter_map(Value::as_str).collect();
    words.extend(if extras.is_empty() { Vec::new() } else { vec!["-e", &own] });
    Vec::from_iter((!words.is_empty()).then(|| install_command(files, &words)))
}

fn tools(steps: &[SimpleCommand]) -> impl Iterator<Item = &str> {
    let modules = steps.iter().flat_map(|step| step.args.windows(2).filter(|it| it[0] == "-m").map(|it| &*it[1]));
    steps
        .iter()
        .map(SimpleCommand::name)
        .chain(modules)
        .map(|name| if name == "py.test" { "pytest" } else { name })
        .filter(|name| among(name, TOOLS))
}

struct Project<'a> {
    files: &'a Files,
    pyproject: Value,
    /// Whether the gate does more than run tests.
    checks_too: bool,
    sets: Sets,
}

impl<'a> Project<'a> {
    fn read(files: &'a Files, steps: &[SimpleCommand], sets: Sets) -> Self {
        let pyproject = Value::Table(files.text("pyproject.toml").parse::<Table>().unwrap_or_default());
        let is_check = |word: &str| among(word, TOOLS) && !among(word, "pytest coverage");
        let checks_too = steps
            .iter()
            .any(|step| Ecosystem::of(step).is_none() || is_check(step.name()) || step.operands().any(is_check));
        Self { files, pyproject, checks_too, sets }
    }

    fn get(&self, path: &[&str]) -> Option<&Value> {
        path.iter().try_fold(&self.pyproject, |value, key| value.get(key))
    }

    fn items(&self, path: &[&str]) -> impl Iterator<Item = &Value> + use<'_> {
        self.get(path).and_then(Value::as_array).into_iter().flatten()
    }

    /// Development sets are often large, so they are left out when a test set is enough.
    fn choose(&self, exists: impl Fn(&str) -> bool) -> Vec<&'static str> {
        if self.sets == Sets::OfCi {
            return Vec::new();
        }
        let mut chosen: Vec<_> = TEST_SETS.into_iter().filter(|name| exists(name)).collect();
        if self.checks_too {
            chosen.extend(DEV_SETS.into_iter().filter(|name| exists(name)));
        } else if chosen.is_empty() && exists("dev") {
            chosen.push("dev");
        }
        chosen
    }

    fn sets(&self, table: &[&str]) -> Vec<&'static str> {
        self.choose(|name| self.get(table).is_some_and(|table| table.get(name).is_some()))
    }

    fn extras(&self) -> Vec<&'static str> {
        let legacy = ["setup.py", "setup.cfg"].map(|name| self.files.text(name).split_once("extras_require"));
        let found = legacy.iter().flatten().flat_map(|(_, extras)| EXTRA_IN_SETUP.captures_iter(extras));
        let legacy: Vec<&str> = found.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str())).collect();
        self.choose(|name| legacy.contains(&name) || self.get(&["project", "optional-dependencies", name]).is_some())
    }

    fn locks(&self, package: &str) -> bool {
        let extras = self.extras().into_iter().flat_map(|it| self.items(&["project", "optional-dependencies", it]));
        let direct = extras.chain(self.items(&["tool", "uv", "dev-dependencies"])).filter_map(Value::as_str);
        direct.map(str::to_owned).chain(self.listed_packages()).any(|requirement| requirement.starts_with(package))
    }

    fn requirement_files(&self) -> Vec<String> {
        let file_of = |set: &str| {
            [
                "requirements-%.txt",
                "requirements_%.txt",
                "%-requirements.txt",
                "%_requirements.txt",
                "requirements/%.txt",
            ]
            .into_iter()
            .chain(["%/requirements.txt"])
            .map(|shape| shape.replace('%', set))
            .find(|path| self.files.has(path))
        };
        let mut lines = self.files.text("requirements.txt").lines().map(str::trim);
        let main = lines.any(|line| !line.is_empty() && !line.starts_with('#')).then(|| "requirements.txt".to_owned());
        main.into_iter().chain(self.choose(|set| file_of(set).is_some()).into_iter().filter_map(file_of)).collect()
    }

    /// Groups are spelled out: `--group` needs pip 25.1.
    fn in_groups<'s>(&'s self, mut pending: Vec<&'s str>) -> Vec<&'s Value> {
        let mut listed: Vec<&Value> = Vec::new();
        let mut seen = BTreeSet::new();
        while let Some(group) = pending.pop() {
            if seen.insert(group) {
                let items = || self.items(&["dependency-groups", group]);
                pending.extend(items().filter_map(|item| item.get("include-group")?.as_str()));
                listed.extend(items());
            }
        }
        listed
    }

    /// What installing the project itself would not bring.
    fn listed_packages(&self) -> BTreeSet<String> {
        let mut listed = self.in_groups(self.sets(&["dependency-groups"]));
        if !self.is_package() {
            listed.extend(self.items(&["project", "dependencies"]));
            listed
                .extend(self.extras().into_iter().flat_map(|it| self.items(&["project", "optional-dependencies", it])));
        }
        // `name[extra]` may name the project itself, which must not come from a registry.
        let own_extra = format!("{}[", self.name());
        let requirements = listed.into_iter().filter_map(Value::as_str);
        requirements.filter(|it| !it.starts_with('-') && !it.starts_with(&own_extra)).map(str::to_owned).collect()
    }

    fn name(&self) -> &str {
        self.get(&["project", "name"]).and_then(Value::as_str).unwrap_or_default()
    }

    fn is_package(&self) -> bool {
        self.files.has("setup.py") || self.get(&["build-system"]).is_some()
    }

    fn runs_from_the_root(&self) -> bool {
        let module = self.name().replace('-', "_");
        (self.files.has_dir(&module) || self.files.has(&format!("{module}.py")))
            && self.items(&["project", "dependencies"]).next().is_none()
            && self.extras().is_empty()
            && !self.files.has("setup.py")
            && ["scripts", "dynamic"].iter().all(|key| self.get(&["project", key]).is_none())
    }

    fn editable_install(&self) -> Option<String> {
        if !self.is_package() {
            // Many applications have a `[project]` table and a layout that setuptools refuses to package.
            return self.get(&["project"]).map(|_| "--no-deps -e . || true".to_owned());
        }
        let extras = self.extras();
        Some(if extras.is_empty() { "-e .".to_owned() } else { format!("-e '.[{}]'", extras.join(",")) })
    }
}
