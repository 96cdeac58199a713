//! The part of a Makefile or justfile that the gate's targets use.

use std::collections::{BTreeMap, BTreeSet};

use super::reach::{Reach, folder};
use super::{Redefinition, described};
use crate::proof::sources::paths::among;
use crate::proof::sources::{FileChange, lines};

pub const MAKEFILES: &str = "Makefile makefile GNUmakefile justfile Justfile";
/// The names that act on every target. Lines that are neither rule nor variable are kept under `include`.
const GLOBAL: &str = "include SHELL .SHELLFLAGS MAKEFLAGS .IGNORE .ONESHELL .DEFAULT_GOAL PATH";
/// A rule for more targets than this is read for the first of them only.
const MAX_TARGETS: usize = 16;

pub fn is_makefile(name: &str) -> bool {
    among(name, MAKEFILES)
}

#[derive(Default)]
pub struct Makefile {
    /// The lines of each target and variable.
    entries: BTreeMap<String, Vec<String>>,
    default: String,
    exported: Vec<String>,
}

impl Makefile {
    pub fn new(text: &str) -> Self {
        let (mut file, mut current) = (Self::default(), Vec::new());
        for line in lines(text).collect::<Vec<_>>().join("\n").replace("\\\n", " ").lines() {
            let tidy = line.split_whitespace().collect::<Vec<_>>().join(" ");
            if tidy.is_empty() || tidy.starts_with('#') {
                continue;
            }
            let mut content = tidy.as_str();
            if !line.starts_with(['\t', ' ']) || current.is_empty() {
                match tidy.split_once([':', '=']) {
                    Some((head, tail)) => {
                        let is_rule = tidy[head.len()..].starts_with(':') && !tail.starts_with('=');
                        let names = head
                            .trim_end_matches(['?', '+', ' '])
                            .split(' ')
                            .filter(|name| !among(name, "export override"));
                        current = names.take(MAX_TARGETS).map(str::to_owned).collect();
                        if head.starts_with("export ") {
                            file.exported.extend(current.iter().cloned());
                        }
                        if is_rule && file.default.is_empty() && !head.starts_with('.') {
                            file.default = current.first().cloned().unwrap_or_default();
                        }
                        content = tail.split(" #").next().unwrap_or(tail).trim_start_matches(['=', ' ']);
                    }
                    None if tidy.contains("include ") => current = vec!["include".to_owned()],
                    None => {}
                }
            }
            for name in &current {
                file.entries.entry(name.clone()).or_default().extend((!content.is_empty()).then(|| content.to_owned()));
            }
        }
        file
    }

    /// The targets, with the prerequisites and variables that they mention.
    fn reached(&self, targets: &BTreeSet<String>) -> BTreeMap<&str, &Vec<String>> {
        let asked = targets.iter().map(|target| if target.is_empty() { &self.default } else { target });
        let mut waiting: Vec<_> = asked.chain(&self.exported).map(String::as_str).chain(GLOBAL.split(' ')).collect();
        let mut found = BTreeMap::new();
        while let Some(name) = waiting.pop() {
            let Some((name, entry)) = self.entries.get_key_value(name) else { continue };
            if found.insert(name.as_str(), entry).is_none() {
                for line in entry {
                    // A line of known names lists prerequisites. A command reaches only variables and other makes.
                    let is_list = line.contains("MAKE")
                        || line.contains("make ")
                        || line.split(' ').next().is_some_and(|first| {
                            first != name && (self.entries.contains_key(first) || first.contains('.'))
                        });
                    if is_list {
                        waiting.extend(line.split(' '));
                    }
                    waiting.extend(
                        line.split(['(', '{'])
                            .skip(1)
                            .filter_map(|rest| rest.split([')', '}', ':']).next())
                            .map(str::trim),
                    );
                }
            }
        }
        found
    }

    /// A target's prerequisites, if it has any, and then its recipe.
    pub fn lines_of(&self, target: &str) -> Option<Vec<String>> {
        Some(self.entries.get(target)?.iter().map(|line| self.expanded(line)).collect())
    }

    pub fn commands(&self, targets: &BTreeSet<String>) -> Vec<String> {
        self.reached(targets).into_values().flatten().map(|line| self.expanded(line)).collect()
    }

    /// With a variable that stands for a program replaced by its value.
    fn expanded(&self, line: &str) -> String {
        let line = line.trim_start_matches(['@', '-']);
        let variable = line.strip_prefix("$(").and_then(|rest| rest.split_once(')'));
        let value = variable.and_then(|(name, rest)| {
            Some(format!("{}{rest}", self.entries.get(name)?.last().filter(|value| value.len() < 200)?))
        });
        value.unwrap_or_else(|| line.to_owned())
    }
}

pub fn redefinition(change: &FileChange, reach: &Reach) -> Option<Redefinition> {
    let targets = reach.targets.get(folder(&change.path))?;
    let [old, new] = [&change.before, &change.after].map(|text| Makefile::new(text.as_deref().unwrap_or_default()));
    let (old, new) = (old.reached(targets), new.reached(targets));
    let names: BTreeSet<_> = old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    let changes = names.into_iter().map(|name| {
        let [was, is] = [&old, &new].map(|side| side.get(name).map(|entry| entry.join("; ")));
        (name.to_string(), described(was.as_deref(), is.as_deref()))
    });
    Redefinition::new(changes.collect(), change.before.clone())
}
