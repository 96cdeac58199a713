//! `tox.ini`, which holds the gate's settings beside dependencies and lists of environments that may grow.

use std::collections::BTreeSet;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::redefinition::Redefinition;
use super::settings;
use crate::proof::sources::{FileChange, lines};

/// Of an environment. None of them chooses what is run.
const UPKEEP: &str = "deps description";
/// Longer lines, and those that stand for more environments, are compared as they are.
const MAX_LINE_BYTES: usize = 500;
const MAX_ENVIRONMENTS: usize = 500;

static NAME: Pattern = pattern!(r"(?:\{[^{}]*\}|[^,{}])+");

#[derive(Default)]
struct Settings<'a> {
    /// Each after the key and the Python under which it is listed.
    environments: BTreeSet<(&'a str, &'a str, String)>,
    /// As they were written, since each tool that reads the file has its own rules.
    other_lines: Vec<&'a str>,
}

pub fn redefinition(change: &FileChange) -> Option<Redefinition> {
    let is_upkeep = change.before.as_deref().zip(change.after.as_deref()).is_some_and(|(before, after)| {
        let [old, new] = [before, after].map(Settings::read);
        // A new list may leave out what ran without it.
        old.other_lines == new.other_lines
            && old.environments.is_subset(&new.environments)
            && old.lists() == new.lists()
    });
    if is_upkeep { None } else { settings::whole(change) }
}

impl<'a> Settings<'a> {
    fn read(text: &'a str) -> Self {
        let (mut settings, mut section, mut key) = (Self::default(), "", "");
        for line in lines(text).filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')) {
            let mut value = line;
            if line.starts_with('[') {
                (section, key) = (line, "");
            } else if !line.starts_with([' ', '\t']) {
                (key, value) = line.split_once('=').map_or(("", line), |(key, value)| (key.trim(), value));
            }
            let is_list = matches!((section, key), ("[tox]", "envlist" | "env_list") | ("[gh-actions]", "python"));
            let (python, list) = value.split_once(':').unwrap_or(("", value));
            match is_list.then(|| environments(list)).flatten() {
                Some(names) => settings.environments.extend(names.into_iter().map(|name| (key, python.trim(), name))),
                None if section.starts_with("[testenv") && among(key, UPKEEP) => {}
                None => settings.other_lines.push(line),
            }
        }
        settings
    }

    fn lists(&self) -> BTreeSet<&'a str> {
        self.environments.iter().map(|(key, ..)| *key).collect()
    }
}

/// `py3{8,9}, lint` stands for three. Versions of tox differ on a comment within the line.
fn environments(list: &str) -> Option<Vec<String>> {
    let list = Some(list).filter(|list| list.len() <= MAX_LINE_BYTES && !list.contains('#'))?;
    let (mut open, mut names) = (Vec::from_iter(NAME.find_iter(list).map(|name| name.as_str().to_owned())), Vec::new());
    while let Some(name) = open.pop() {
        match name.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?))) {
            _ if open.len() + names.len() > MAX_ENVIRONMENTS => return None,
            Some((start, (choices, end))) => open.extend(choices.split(',').map(|it| [start, it.trim(), end].concat())),
            None => names.push(name.trim().to_owned()),
        }
    }
    Some(names)
}
