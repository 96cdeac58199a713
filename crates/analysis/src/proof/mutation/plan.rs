//! Shares the changed lines out among the tools.

use std::collections::{BTreeMap, BTreeSet};

use agent_build_core::text::among;

use super::job::{Project, Tool, ToolJob};
use super::source::{Changed, Source, folders};
use super::{Completeness, ToolRun, cargo_mutants, cosmic_ray, custom, stryker};
use crate::config::{Mutation, REPOSITORY_CONFIG};
use crate::proof::sources::paths::{Language, extension};

#[derive(Debug, Default)]
pub struct MutationPlan {
    pub jobs: Vec<ToolJob>,
    /// What is known without running anything.
    pub settled: Vec<ToolRun>,
}

fn tool_for(path: &str) -> Option<Tool> {
    match Language::of(path) {
        Some(Language::Rust) => Some(Tool::CargoMutants),
        Some(Language::Python) => Some(Tool::CosmicRay),
        Some(Language::Script) => Some(Tool::Stryker),
        _ => among(extension(path), "vue svelte").then_some(Tool::Stryker),
    }
}

impl Changed {
    /// The files that would say which project a changed file is part of.
    pub fn manifests(&self) -> BTreeSet<String> {
        self.around(&[cargo_mutants::MANIFEST.into()], &[stryker::MANIFEST.into()])
    }

    pub fn tool_settings(&self) -> BTreeSet<String> {
        self.around(&[cargo_mutants::SETTINGS.into()], &stryker::settings_names())
    }

    fn around(&self, for_rust: &[String], for_scripts: &[String]) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        for source in &self.sources {
            let names = match tool_for(&source.path) {
                Some(Tool::CargoMutants) => for_rust,
                Some(Tool::Stryker) => for_scripts,
                _ => continue,
            };
            paths.extend(folders(&source.path).flat_map(|dir| names.iter().map(move |name| format!("{dir}{name}"))));
        }
        paths
    }
}

impl MutationPlan {
    pub fn new(setting: &Mutation, changed: Changed, project: &Project) -> Self {
        let mut plan = Self::default();
        let tool_for = |path: &str| match setting {
            Mutation::Custom { .. } => Some(Tool::Custom),
            _ => tool_for(path),
        };
        let mut unknown = BTreeSet::new();
        for path in &changed.left_out {
            match tool_for(path) {
                Some(tool) => plan.settled.push(ToolRun::empty(tool.name(), Completeness::CutShort { untried: None })),
                None => drop(unknown.insert(extension(path).to_owned())),
            }
        }
        let mut groups: BTreeMap<(Tool, String), Vec<Source>> = BTreeMap::new();
        for source in changed.sources {
            let place = tool_for(&source.path).and_then(|tool| match tool {
                Tool::CargoMutants => Some((tool, cargo_mutants::workspace(&source.path, project)?.into())),
                Tool::Stryker => Some((tool, stryker::package(&source.path, project).into())),
                Tool::CosmicRay => Some((tool, cosmic_ray::project(&source.path, project))),
                Tool::Custom => Some((tool, String::new())),
            });
            match place {
                Some(place) => groups.entry(place).or_default().push(source),
                None => drop(unknown.insert(extension(&source.path).to_owned())),
            }
        }
        for ((tool, dir), sources) in groups {
            plan.jobs.push(match (setting, tool) {
                (Mutation::Custom { command, report, .. }, _) => custom::job(command, report, sources),
                (_, Tool::CargoMutants) => cargo_mutants::job(dir, sources, project),
                (_, Tool::Stryker) => stryker::job(dir, sources, project),
                _ => cosmic_ray::job(sources, project),
            });
        }
        plan.settled.extend(no_tool(&unknown));
        plan
    }
}

fn no_tool(extensions: &BTreeSet<String>) -> Option<ToolRun> {
    let kinds: Vec<String> = extensions.iter().map(|extension| format!("`.{extension}`")).collect();
    let install =
        format!("To mutate {} files, set `mutation: {{command, report}}` in `{REPOSITORY_CONFIG}`.", kinds.join(", "));
    (!kinds.is_empty()).then(|| ToolRun::empty(Tool::Custom.name(), Completeness::Missing { install }))
}
