//! The part of a tree from which its environment is worked out.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::text::{among, file_name, without_bom};
use serde_json::Value;

/// Read wherever a project may be.
pub(super) const MANIFESTS: &str = "Cargo.toml package.json pyproject.toml setup.py setup.cfg requirements.txt Pipfile \
                                    go.mod Gemfile CMakeLists.txt pom.xml build.gradle build.gradle.kts";
const BESIDE_MANIFESTS: &str = "GNUmakefile makefile Makefile Rakefile tox.ini tox.toml noxfile.py .python-version .nvmrc \
                                .node-version .ruby-version .go-version .java-version rust-toolchain rust-toolchain.toml";
const FROM_THE_ROOT: &str = "AGENTS.md CLAUDE.md .tool-versions mise.toml .mise.toml .config/mise.toml \
                             .pre-commit-config.yaml .devcontainer.json .devcontainer/devcontainer.json";
/// A manifest in one of these is a sample or somebody else's.
const NO_PROJECTS: &str = "node_modules vendor vendored third_party third-party external deps example examples sample \
                           samples demo demos doc docs website test tests testdata __tests__ __fixtures__ fixture \
                           fixtures e2e bench benches benchmark benchmarks fuzz template templates playground";
const MAX_PROJECT_DEPTH: usize = 3;
const MAX_READ: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct Files {
    /// Every path in the tree.
    pub paths: BTreeSet<String>,
    /// The contents of those that are [`wanted`].
    pub texts: BTreeMap<String, String>,
}

/// The paths whose text is read, the shallowest first.
pub fn wanted(paths: &BTreeSet<String>) -> Vec<&str> {
    let is_wanted = |path: &&str| {
        let name = file_name(path);
        let is_of_project = among(name, MANIFESTS) || among(name, BESIDE_MANIFESTS);
        let is_action = path.starts_with(".github/") && among(name, "action.yml action.yaml");
        is_of_project && may_be_project(folder(path)) || among(path, FROM_THE_ROOT) || is_workflow(path) || is_action
    };
    let mut wanted: Vec<&str> = paths.iter().map(String::as_str).filter(is_wanted).collect();
    wanted.retain(|path| !path.contains('\n'));
    wanted.sort_by_key(|path| path.matches('/').count());
    wanted.truncate(MAX_READ);
    wanted
}

pub(super) fn is_workflow(path: &str) -> bool {
    folder(path) == ".github/workflows" && (path.ends_with(".yml") || path.ends_with(".yaml"))
}

/// Empty for the root.
pub(super) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `path` from the root, given that it is in `dir`.
pub(super) fn joined(dir: &str, path: &str) -> String {
    if dir.is_empty() { path.into() } else { format!("{dir}/{path}") }
}

fn may_be_project(dir: &str) -> bool {
    dir.split('/').count() <= MAX_PROJECT_DEPTH
        && !dir.split('/').any(|name| name.starts_with('.') || among(&name.to_lowercase(), NO_PROJECTS))
}

impl Files {
    pub(super) fn has(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub(super) fn has_dir(&self, dir: &str) -> bool {
        let prefix = format!("{}/", dir.trim_end_matches('/'));
        self.paths.range(prefix.clone()..).next().is_some_and(|path| path.starts_with(&prefix))
    }

    /// Empty when the file is absent.
    pub(super) fn text(&self, path: &str) -> &str {
        self.texts.get(path).map_or("", |text| without_bom(text))
    }

    /// Null when the file is absent or broken, which its own tool will say better.
    pub(super) fn json(&self, path: &str) -> Value {
        serde_json::from_str(self.text(path)).unwrap_or_default()
    }

    pub(super) fn toml(&self, path: &str) -> Value {
        toml::from_str(self.text(path)).unwrap_or_default()
    }

    /// The tree as it looks from `dir`.
    pub(super) fn within(&self, dir: &str) -> Cow<'_, Self> {
        if dir.is_empty() {
            return Cow::Borrowed(self);
        }
        let prefix = joined(dir, "");
        let paths = self.paths.range(prefix.clone()..).map_while(|path| path.strip_prefix(&prefix));
        let texts = self.texts.range(prefix.clone()..);
        let texts = texts.map_while(|(path, text)| Some((path.strip_prefix(&prefix)?.to_owned(), text.clone())));
        Cow::Owned(Self { paths: paths.map(String::from).collect(), texts: texts.collect() })
    }
}

/// The texts in a list, or the one that stands in its place.
pub(super) fn texts_in(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().filter_map(scalar).collect(),
        value => scalar(value).into_iter().collect(),
    }
}

pub(super) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
