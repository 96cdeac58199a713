//! A repository's guidelines for agents: the files that Claude Code, Codex and Copilot load, and what those import.

mod markdown;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::Guideline;
use crate::spec;

/// As far as Claude Code follows a chain of imports.
pub const IMPORT_HOPS: usize = 4;

const MAX_FILE_BYTES: usize = 64 * 1024;
const MAX_GENERAL_BYTES: usize = 128 * 1024;
/// Most of these are about other parts of the repository than the request is, so they get less room.
const MAX_SCOPED_BYTES: usize = 32 * 1024;
const MAX_ONLY_NAMED: usize = 200;
const MAX_SCOPE_BYTES: usize = 1000;

const AGENTS: &str = "AGENTS.md";
/// Codex reads it in place of the `AGENTS.md` beside it.
const OVERRIDE: &str = "AGENTS.override.md";
/// In any folder, in the order in which they are shown.
const NAMES: [&str; 4] = [OVERRIDE, AGENTS, "CLAUDE.md", CLAUDE_FOLDER_FILE];
const CLAUDE_FOLDER_FILE: &str = ".claude/CLAUDE.md";
const CLAUDE_RULES: &str = ".claude/rules/";
const COPILOT: &str = ".github/copilot-instructions.md";
const COPILOT_RULES: &str = ".github/instructions/";
/// What lies in these is someone else's, a sample, or part of a skill.
const FOREIGN_FOLDERS: [&str; 8] =
    ["node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata", ".claude", ".agents"];

/// A file to read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub path: String,
    /// The paths that it is for, unless that is all of them.
    pub scope: Option<String>,
}

/// The files that are loaded with no import, the shallowest first. Some may not exist.
pub fn sources(paths: &BTreeSet<String>) -> Vec<Source> {
    let at_root = NAMES.into_iter().chain([COPILOT]).map(|name| {
        let respelled = || paths.iter().find(|path| path.eq_ignore_ascii_case(name));
        // One that is not listed may still be there, behind a link to a folder.
        (paths.get(name).or_else(respelled).map_or(name, String::as_str), "")
    });
    let mut others: Vec<(&str, &str)> =
        paths.iter().filter_map(|path| Some((path.as_str(), folder_of(path)?))).collect();
    others.sort_by_key(|(_, folder)| folder.matches('/').count());

    let mut seen = BTreeSet::new();
    let is_overridden = |path: &str, folder: &str| {
        path[folder.len()..].eq_ignore_ascii_case(AGENTS) && paths.contains(&format!("{folder}{OVERRIDE}"))
    };
    at_root
        .chain(others)
        .filter(|(path, folder)| seen.insert(*path) && !is_overridden(path, folder) && !path.contains(char::is_control))
        .map(|(path, folder)| Source { path: path.into(), scope: (!folder.is_empty()).then(|| folder.into()) })
        .collect()
}

/// The folder that the guideline at `path` governs, with its last slash. `None` for any other file.
fn folder_of(path: &str) -> Option<&str> {
    let by_name = || NAMES.iter().rev().find_map(|name| path.strip_suffix(name));
    let folder = match path.split_once(CLAUDE_RULES) {
        Some((folder, rule)) if rule.ends_with(".md") => folder,
        _ if is_copilot_rule(path) => "",
        _ => by_name()?,
    };
    let is_foreign = folder.split('/').any(|name| FOREIGN_FOLDERS.contains(&name));
    ((folder.is_empty() || folder.ends_with('/')) && !is_foreign).then_some(folder)
}

fn is_copilot_rule(path: &str) -> bool {
    path.starts_with(COPILOT_RULES) && path.ends_with(".instructions.md")
}

impl Source {
    /// The guideline, and the files that it imports. `None` for a file that no agent would load.
    pub fn read(&self, bytes: &[u8]) -> Option<(Guideline, Vec<Self>)> {
        if bytes.contains(&0) {
            return None;
        }
        // Twice what is shown leaves room for comments.
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(2 * MAX_FILE_BYTES)]);
        let text = spec::without_invisible(&start.replace("\r\n", "\n"));
        let is_rule = self.path.contains(CLAUDE_RULES) || is_copilot_rule(&self.path);
        let (globs, text) = if is_rule { markdown::front_matter(&text) } else { (None, text.as_str()) };
        let scope = match (globs, &self.scope) {
            // Copilot loads such a file only when a person attaches it.
            (None, _) if is_copilot_rule(&self.path) => return None,
            (Some(globs), scope) if ["**", "**/*"].contains(&globs.as_str()) => scope.clone(),
            (Some(globs), Some(folder)) => Some(format!("{globs}, in {folder}")),
            (globs, scope) => globs.or(scope.clone()),
        };

        let is_markdown = self.path.to_lowercase().ends_with(".md");
        let text = if is_markdown { markdown::without_comments(text) } else { text.to_owned() };
        let imports = if is_markdown { markdown::imports(&text) } else { Vec::new() };
        let import = |name: &String| Some(Self { path: resolve(&self.path, name)?, scope: scope.clone() });
        let imports = imports.iter().filter_map(import).collect();
        let text = text.trim_matches('\n');
        (!text.trim().is_empty()).then(|| (Guideline { file: self.path.clone(), text: text.into(), scope }, imports))
    }

    /// For a file that is too large to read.
    pub fn only_named(&self) -> Guideline {
        Guideline { file: self.path.clone(), text: String::new(), scope: self.scope.clone() }
    }
}

/// The path that `name` stands for in the file `from`. `None` when it lies outside the repository.
fn resolve(from: &str, name: &str) -> Option<String> {
    if name.starts_with(['/', '~']) || name.contains(char::is_control) {
        return None;
    }
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            part => parts.push(part),
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}

/// As many as a prompt has room for, the general ones first. The others keep only their names.
pub fn fit(all: Vec<Guideline>) -> Vec<Guideline> {
    let (mut general_room, mut scoped_room, mut only_named) = (MAX_GENERAL_BYTES, MAX_SCOPED_BYTES, 0);
    let mut guidelines = without_repeats(all);
    guidelines.retain_mut(|Guideline { text, scope, .. }| {
        let allowed = match scope {
            None => general_room.min(MAX_FILE_BYTES),
            Some(_) if text.len() <= scoped_room => scoped_room,
            Some(_) => 0,
        };
        let kept = text.floor_char_boundary(allowed);
        if kept < text.len() {
            text.truncate(kept);
            text.push_str(if kept > 0 { "\n[The rest is in the file.]" } else { "" });
        }
        match scope {
            None => general_room -= kept,
            Some(scope) => {
                scoped_room -= kept;
                scope.truncate(scope.floor_char_boundary(MAX_SCOPE_BYTES));
            }
        }
        only_named += usize::from(text.is_empty());
        !text.is_empty() || only_named <= MAX_ONLY_NAMED
    });
    guidelines
}

/// One file is often a link to another, or is imported from several.
fn without_repeats(mut all: Vec<Guideline>) -> Vec<Guideline> {
    all.sort_by_key(|guideline| guideline.scope.is_some());
    let mut kept: Vec<Guideline> = Vec::new();
    for one in all {
        let is_same =
            |other: &&mut Guideline| other.text == one.text && (!one.text.is_empty() || other.file == one.file);
        let Some(earlier) = kept.iter_mut().find(is_same) else {
            kept.push(one);
            continue;
        };
        if let (Some(scopes), Some(scope)) = (&mut earlier.scope, &one.scope)
            && scopes.split("; ").all(|known| known != scope)
        {
            scopes.push_str(&format!("; {scope}"));
        }
    }
    kept
}
