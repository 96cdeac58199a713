//! The lines to mutate: those that a change wrote, in code that is not a test's.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use agent_build_core::text::{among, file_name};

use crate::proof::sources::lexer::{Class, lex};
use crate::proof::sources::paths::{Language, extension};
use crate::proof::sources::{is_code, is_test_file, test_lines};

pub type Lines = RangeInclusive<u32>;

#[derive(Debug, Default)]
pub struct Changed {
    pub(super) sources: Vec<Source>,
    /// Files that were too large or too many, or have a name that no tool can be given.
    pub(super) left_out: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// In order, apart, and never none.
    pub lines: Vec<Lines>,
}

/// Declarations and the settings of build tools are code by their names, but no test is expected to run them.
pub fn is_mutable(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_setting = match Language::of(path) {
        Some(Language::Script) => among(extension(stem), "d config conf") || name.starts_with('.'),
        Some(Language::Python) => among(name, "setup.py noxfile.py") || extension(name) == "pyi",
        _ => false,
    };
    is_code(path) && !is_test_file(path) && !is_setting
}

impl Changed {
    /// `content` is the file's text and the hunks that the change wrote, if it was read.
    pub fn add(&mut self, path: String, content: Option<(String, Vec<Lines>)>) {
        let is_odd = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
        if path.contains(is_odd) {
            return self.left_out.push(path);
        }
        let Some((text, hunks)) = content else {
            return self.left_out.push(path);
        };
        let tests: BTreeSet<u32> = test_lines(&path, &text).into_iter().flatten().collect();
        let mut lines: Vec<Lines> = Vec::new();
        for line in hunks.into_iter().flatten().filter(|line| !tests.contains(line)) {
            match lines.last_mut() {
                Some(last) if *last.end() + 1 == line => *last = *last.start()..=line,
                _ => lines.push(line..=line),
            }
        }
        // Comments among code stay in, since Stryker tries only the mutants that lie wholly within one range.
        let code = code_lines(&path, &text);
        lines.retain(|range| code.range(range.clone()).next().is_some());
        if !lines.is_empty() {
            self.sources.push(Source { path, text, lines });
        }
    }
}

fn code_lines(path: &str, text: &str) -> BTreeSet<u32> {
    let Some(language) = Language::of(path) else {
        return (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).map(|(number, _)| number).collect();
    };
    let mut lines = BTreeSet::new();
    for token in lex(text, language).iter().filter(|token| token.class != Class::Comment) {
        let written = text.get(token.bytes.clone()).unwrap_or_default().trim_end();
        lines.extend((token.line..).take(written.lines().count()));
    }
    lines
}

impl Source {
    /// The first changed line within `span`.
    pub fn first_in(&self, span: &Lines) -> Option<u32> {
        let range = self.lines.get(self.lines.partition_point(|range| range.end() < span.start()))?;
        Some(*range.start().max(span.start())).filter(|line| line <= span.end())
    }

    /// The path from `dir`, which is one of its [`folders`].
    pub fn path_from(&self, dir: &str) -> &str {
        self.path.strip_prefix(dir).unwrap_or(&self.path)
    }

    /// `path:from-to` for each range.
    pub fn ranges(&self, path: &str) -> Vec<String> {
        self.lines.iter().map(|range| format!("{path}:{}-{}", range.start(), range.end())).collect()
    }

    /// A unified diff that adds just these lines.
    pub fn diff(&self, dir: &str) -> String {
        let path = self.path_from(dir);
        let name = |side: &str| match path.contains(['"', '\\']) {
            true => format!("\"{side}/{}\"", path.replace('\\', "\\\\").replace('"', "\\\"")),
            false => format!("{side}/{path}"),
        };
        // Without the tab, a space would end the name.
        let end = if path.contains(' ') { "\t" } else { "" };
        let mut diff = format!("--- {}{end}\n+++ {}{end}\n", name("a"), name("b"));
        let (text, mut added): (Vec<&str>, u32) = (self.text.lines().collect(), 0);
        for range in &self.lines {
            let (first, count) = (*range.start(), range.end() - range.start() + 1);
            diff += &format!("@@ -{},0 +{first},{count} @@\n", first - 1 - added);
            diff.extend(text.iter().skip(first as usize - 1).take(count as usize).map(|line| format!("+{line}\n")));
            added += count;
        }
        diff
    }
}

/// The folders that hold `path`, innermost first. Each ends in a slash, except the root, which is empty.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').filter_map(|(at, _)| path.get(..=at)).chain([""])
}
