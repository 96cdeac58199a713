//! The projects in a repository, each with the command that runs its tests.

use std::collections::BTreeSet;

use agent_build_core::text::{among, file_name};

use super::ecosystem::{Ecosystem, make_tests};
use super::files::{Files, MANIFESTS, folder, joined};
use super::{node, python};
use crate::config::{GateEntry, Globs};

const MAX_PROJECTS: usize = 32;

pub struct Project {
    pub entry: GateEntry,
    /// Its manifest.
    pub source: String,
    pub ecosystem: Option<Ecosystem>,
}

/// The projects in the root come first.
pub fn find(files: &Files) -> Vec<Project> {
    let mut projects = in_folder(files, "");
    if projects.iter().all(|project| project.ecosystem == Some(Ecosystem::CMake)) {
        let of_make =
            make_tests(files).map(|(name, run)| Project { entry: run.into(), source: name.into(), ecosystem: None });
        projects.extend(of_make);
    }
    let manifests = files.texts.keys().filter(|path| among(file_name(path), MANIFESTS));
    let folders: BTreeSet<&str> = manifests.map(|path| folder(path)).filter(|dir| !dir.is_empty()).collect();
    for dir in &folders {
        for project in in_folder(files, dir) {
            if projects.len() < MAX_PROJECTS && !projects.iter().any(|outer| outer.tests_too(&project, files)) {
                projects.push(project);
            }
        }
    }
    if projects.is_empty() {
        let source = "the Python test files".into();
        return Vec::from_iter(python::gate(files).map(|run| Project {
            entry: run.into(),
            source,
            ecosystem: Some(Ecosystem::Python),
        }));
    }
    let ignored: Vec<Option<Globs>> =
        projects.iter().map(|project| project.unrelated(&projects, &folders, files)).collect();
    projects.iter_mut().zip(ignored).for_each(|(project, globs)| project.entry.paths_ignore = globs);
    projects
}

fn in_folder(root: &Files, dir: &str) -> Vec<Project> {
    let files = root.within(dir);
    let project = |ecosystem: Ecosystem| {
        let entry = GateEntry { dir: (!dir.is_empty()).then(|| dir.into()), ..ecosystem.tests(&files, root)?.into() };
        Some(Project { entry, source: joined(dir, ecosystem.manifest(&files)?), ecosystem: Some(ecosystem) })
    };
    Ecosystem::ALL.into_iter().filter_map(project).collect()
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner == outer || inner.starts_with(&joined(outer, ""))
}

impl Project {
    fn dir(&self) -> &str {
        self.entry.dir.as_deref().unwrap_or_default()
    }

    /// Whether its command also runs the tests of `inner`.
    fn tests_too(&self, inner: &Self, files: &Files) -> bool {
        self.ecosystem == inner.ecosystem
            && is_within(inner.dir(), self.dir())
            && match self.ecosystem {
                Some(Ecosystem::Go) => false,
                Some(Ecosystem::Node) => node::has_workspaces(&files.within(self.dir())),
                _ => true,
            }
    }

    /// The other projects' folders, but for those that it may be built from. Any mention in a manifest counts.
    fn unrelated(&self, all: &[Self], folders: &BTreeSet<&str>, files: &Files) -> Option<Globs> {
        let mut related = vec![self.dir()];
        let mut next = 0;
        while let Some(dir) = related.get(next).copied() {
            let text: String = MANIFESTS.split_whitespace().map(|name| files.text(&joined(dir, name))).collect();
            let is_mentioned = |other: &&&str| names_of(other, files).iter().any(|name| text.contains(name));
            let more: Vec<&str> =
                folders.iter().filter(|other| !related.contains(other)).filter(is_mentioned).copied().collect();
            related.extend(more);
            next += 1;
        }
        let is_unrelated = |other: &&str| !related.iter().any(|dir| is_within(other, dir) || is_within(dir, other));
        let others: BTreeSet<&str> = all.iter().map(Self::dir).filter(is_unrelated).collect();
        let patterns: Vec<String> = others.into_iter().map(globset::escape).collect();
        if patterns.is_empty() { None } else { Globs::new(patterns).ok() }
    }
}

/// What another project's manifest may call the one in `dir`.
fn names_of(dir: &str, files: &Files) -> Vec<String> {
    let declared = [
        files.json(&joined(dir, "package.json"))["name"].clone(),
        files.toml(&joined(dir, "pyproject.toml"))["project"]["name"].clone(),
        files.toml(&joined(dir, "Cargo.toml"))["package"]["name"].clone(),
    ];
    let quoted = declared.iter().filter_map(|name| Some(format!("\"{}", name.as_str()?)));
    quoted.chain([format!("/{}", file_name(dir))]).collect()
}
