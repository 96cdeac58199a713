//! The tools that a gate and its set-up need.

use super::ecosystem::Ecosystem;
use super::files::{Files, joined};
use super::setup::by_folder;
use super::stated::{is_pinned, stated};
use super::tools::{Need, TOOLS, ToolRequest};
use crate::config::GateEntry;
use crate::shell::simple_commands;

/// `of_ci` are the versions that its workflows set up.
pub fn tools(files: &Files, entries: &[GateEntry], setup: &[String], of_ci: &[ToolRequest]) -> Vec<ToolRequest> {
    let all: Vec<GateEntry> = entries.iter().cloned().chain(setup.iter().cloned().map(GateEntry::from)).collect();
    let mut tools: Vec<ToolRequest> = Vec::new();
    for (dir, commands) in by_folder(&all) {
        let own = files.within(&dir);
        let steps: Vec<_> = commands.iter().flat_map(|command| simple_commands(command)).collect();
        // A script may run the tools of any project that is there.
        let ecosystems: Vec<Ecosystem> = Ecosystem::needed_by(&commands).collect();
        for tool in &TOOLS {
            let manifest = ecosystems.iter().filter(|it| it.tool() == tool.name).find_map(|it| it.manifest(&own));
            let is_named = steps.iter().any(|step| tool.is_needed_by(step.name()));
            let is_pinned = ecosystems.iter().any(|it| it.tool() == tool.name) && is_pinned(tool.name, &own);
            if !(is_named || is_pinned || manifest.is_some()) {
                continue;
            }
            let source = manifest.map_or("the gate".into(), |name| joined(&dir, name));
            let request =
                stated(tool.name, files, &dir, of_ci).unwrap_or_else(|| ToolRequest::new(tool.name, "", &source));
            let request =
                ToolRequest { need: if is_named || is_pinned { Need::Usual } else { Need::Optional }, ..request };
            match tools.iter_mut().find(|known| known.name == tool.name) {
                Some(known) if known.version.is_empty() && !request.version.is_empty() => *known = request,
                Some(known) if known.need == Need::Optional => known.need = request.need,
                Some(_) => {}
                None => tools.push(request),
            }
        }
    }
    tools
}

/// The tools whose registry no command on the base would reach, although a change may add a first dependency from it.
pub fn unreached_registries(files: &Files, entries: &[GateEntry]) -> Vec<String> {
    let mut tools: Vec<String> = Vec::new();
    for (dir, commands) in by_folder(entries) {
        let own = files.within(&dir);
        let is_bare =
            |it: &Ecosystem| it.manifest(&own).is_some() && !it.has_dependencies(&own) && !it.has_dependencies(files);
        let is_bare = |it: &Ecosystem| is_bare(it) && !tools.iter().any(|tool| tool == it.tool());
        let bare: Vec<Ecosystem> = Ecosystem::needed_by(&commands).filter(is_bare).collect();
        tools.extend(bare.into_iter().map(|ecosystem| ecosystem.tool().into()));
    }
    tools
}
