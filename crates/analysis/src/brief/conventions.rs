//! How a repository likes its commits and pull requests, as far as its files and its history show.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use serde::{Deserialize, Serialize};

use crate::spec;

const TYPES: [&str; 11] =
    ["build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"];
const TEMPLATE_FOLDERS: [&str; 3] = [".github/", "", "docs/"];
const TEMPLATE_NAME: &str = "pull_request_template";
const MAX_TEMPLATE_BYTES: usize = 32 * 1024;

/// Fewer commits show no habit.
const FEWEST_COMMITS: usize = 3;
const COMMITS_WEIGHED: usize = 20;
const SUBJECTS_SHOWN: usize = 10;
const MAX_SUBJECT_CHARS: usize = 120;

static TYPED: Pattern = pattern!(r"^([A-Za-z]+)((?:\([^()]+\))?!?): +(\S.*)");
/// What issue forms put before a title.
static TAGGED: Pattern = pattern!(r"(?i)^(?:\[(bug|feature)[a-z ]{0,10}\]:?|(bug|feature)[a-z ]{0,10}:) *(\S.*)");

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Conventions {
    /// The pull request template, without its comments.
    pub template: Option<String>,
    /// The subjects of people's recent commits, newest first.
    pub subjects: Vec<String>,
    /// The types in use, where subjects follow Conventional Commits.
    pub commit_types: Option<BTreeSet<String>>,
    pub signs_off: bool,
}

/// A subject of the form `type(scope)!: words`.
struct Typed<'a> {
    kind: String,
    marks: &'a str,
    words: &'a str,
}

impl<'a> Typed<'a> {
    fn parse(subject: &'a str) -> Option<Self> {
        let (_, [kind, marks, words]) = TYPED.captures(subject)?.extract();
        Some(Self { kind: kind.to_lowercase(), marks, words })
    }
}

impl Conventions {
    /// `messages` are the newest first. `lint_rules` is the text of the commitlint configuration.
    pub fn new(template: Option<&str>, messages: &[String], lint_rules: &str) -> Self {
        let messages = &messages[..messages.len().min(COMMITS_WEIGHED)];
        let subjects: Vec<&str> = messages.iter().filter_map(|message| message.lines().next()).collect();
        let is_habit = |count: usize, percent| count >= FEWEST_COMMITS && count * 100 >= messages.len() * percent;

        let kinds: Vec<String> = subjects.iter().filter_map(|subject| Some(Typed::parse(subject)?.kind)).collect();
        // `parser: accept tabs` has the same form, so only the usual types count.
        let is_conventional = is_habit(kinds.iter().filter(|kind| TYPES.contains(&kind.as_str())).count(), 70)
            || ["conventional", "config-angular", "type-enum"].iter().any(|word| lint_rules.contains(word));
        let is_signed_off = |message: &&String| message.lines().any(|line| line.starts_with("Signed-off-by: "));
        let shown = |subject: &&str| spec::without_invisible(subject).chars().take(MAX_SUBJECT_CHARS).collect();
        Self {
            template: template
                .map(|text| spec::visible(&text[..text.floor_char_boundary(MAX_TEMPLATE_BYTES)]))
                .filter(|text| !text.trim().is_empty()),
            subjects: subjects.iter().take(SUBJECTS_SHOWN).map(shown).collect(),
            commit_types: is_conventional.then(|| TYPES.map(String::from).into_iter().chain(kinds).collect()),
            signs_off: is_habit(messages.iter().filter(is_signed_off).count(), 90),
        }
    }

    fn typed<'a>(&self, subject: &'a str) -> Option<Typed<'a>> {
        Typed::parse(subject).filter(|typed| self.commit_types.as_ref().is_some_and(|all| all.contains(&typed.kind)))
    }

    /// `subject` in the repository's convention. One that lacks a type takes the weightiest among `own`, the
    /// implementer's messages, or else the one that its first word suggests.
    pub fn conform(&self, subject: &str, own: &[&str]) -> String {
        if self.commit_types.is_none() {
            return subject.into();
        }
        if let Some(Typed { kind, marks, words }) = self.typed(subject) {
            return format!("{kind}{marks}: {words}");
        }
        let (tag, words) = TAGGED.captures(subject).map_or((subject, subject), |found| {
            let (_, [tag, words]) = found.extract();
            (tag, words)
        });
        let given = own.iter().filter_map(|message| self.typed(message.trim_start())).map(|typed| typed.kind);
        let kind = given.min_by_key(|kind| (kind != "feat", kind != "fix")).unwrap_or_else(|| suggested(tag).into());
        format!("{kind}: {}", uncapitalised(words.trim_end_matches('.')))
    }
}

fn suggested(subject: &str) -> &'static str {
    match subject.split(' ').next().unwrap_or_default().to_lowercase().as_str() {
        "fix" | "bug" | "repair" | "correct" | "address" => "fix",
        "document" => "docs",
        "refactor" | "rename" => "refactor",
        "test" => "test",
        "adapt" | "bump" | "upgrade" => "chore",
        _ => "feat",
    }
}

/// Names such as `API` and `GitHub` stay as they are.
fn uncapitalised(words: &str) -> String {
    let (first, rest) = words.split_at(words.ceil_char_boundary(1));
    let is_name = rest.chars().take_while(|c| !c.is_whitespace()).any(char::is_uppercase);
    if is_name { words.into() } else { first.to_lowercase() + rest }
}

/// The template that GitHub offers, or else the only one in a folder of templates.
pub fn template_path(paths: &BTreeSet<String>) -> Option<&str> {
    let named = |folder: &'static str| {
        paths.iter().filter_map(move |path| {
            let (name, rest) = path.strip_prefix(folder)?.split_at_checked(TEMPLATE_NAME.len())?;
            name.eq_ignore_ascii_case(TEMPLATE_NAME).then(|| (path.as_str(), rest.to_lowercase()))
        })
    };
    let all: Vec<(&str, String)> = TEMPLATE_FOLDERS.into_iter().flat_map(named).collect();
    let mut in_folders = all.iter().filter(|(_, rest)| rest.starts_with('/') && rest.ends_with(".md"));
    let only = match (in_folders.next(), in_folders.next()) {
        (only, None) => only,
        _ => None,
    };
    all.iter().find(|(_, rest)| ["", ".md", ".txt"].contains(&rest.as_str())).or(only).map(|(path, _)| *path)
}

pub fn commitlint_path(paths: &BTreeSet<String>) -> Option<&str> {
    let is_config = |path: &&str| [".commitlintrc", "commitlint.config."].iter().any(|name| path.starts_with(name));
    paths.iter().map(String::as_str).find(is_config)
}
