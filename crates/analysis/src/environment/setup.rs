//! What to install before a gate's commands can run.
//!
//! The commands are written for a sandbox with a private HOME, whose `.venv/bin` and `.local/bin` lead PATH.

use std::collections::BTreeMap;

use super::ecosystem::Ecosystem;
use super::files::Files;
use super::node;
use super::python::Sets;
use crate::config::GateEntry;
use crate::shell;

pub struct Steps {
    pub all: Vec<String>,
    /// The steps of one project among several. If it cannot be installed, that must not stop the others.
    pub optional: Vec<String>,
}

pub fn detect(files: &Files, entries: &[GateEntry], sets: Sets) -> Steps {
    let by_folder = by_folder(entries);
    let all: Vec<String> = by_folder.values().flatten().cloned().collect();
    let of_root = by_folder.get("").cloned().unwrap_or_default();
    let mut setup = Vec::new();
    for ecosystem in Ecosystem::needed_by(&all) {
        // A project in a folder may stand on what the root installs, as one of a workspace does.
        let commands = if ecosystem.manifest(files).is_some() { &all } else { &of_root };
        if !commands.is_empty() {
            setup.extend(ecosystem.setup(files, commands, sets));
        }
    }
    let of_root = setup.len();
    for (dir, commands) in by_folder.iter().filter(|(dir, _)| !dir.is_empty()) {
        let own = files.within(dir);
        let is_its_own = |ecosystem: &Ecosystem| match ecosystem {
            Ecosystem::Node => node::has_lockfile(&own) || own.has("package.json") && !node::has_workspaces(files),
            Ecosystem::Cargo | Ecosystem::Python => {
                ecosystem.manifest(files).is_none() && ecosystem.manifest(&own).is_some()
            }
            _ => ecosystem.manifest(&own).is_some(),
        };
        let steps = Ecosystem::needed_by(commands).filter(is_its_own).flat_map(|it| it.setup(&own, commands, sets));
        setup.extend(steps.map(|step| shell::in_dir(dir, &step)));
    }
    Steps { optional: if by_folder.len() > 1 { setup[of_root..].to_vec() } else { Vec::new() }, all: setup }
}

/// A command that begins with `cd` counts as run there.
pub fn by_folder(entries: &[GateEntry]) -> BTreeMap<String, Vec<String>> {
    let mut by_folder: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for entry in entries {
        let first = shell::simple_commands(&entry.run).into_iter().next().filter(|step| step.program == "cd");
        let entered = first.and_then(|cd| cd.args.into_iter().next());
        let dir = entry.dir.as_deref().or(entered.as_deref()).map_or("", shell::relative);
        by_folder.entry(if dir == "." { "" } else { dir }.into()).or_default().push(entry.run.clone());
    }
    by_folder
}
