//! The settings files of runners, linters, type checkers, and coverage and mutation tools.

use std::collections::HashSet;
use std::ops::Range;

use agent_build_core::text::{among, extension, file_name, without_bom};
use serde_json::Value;

use super::manifests::differences;
use super::reach::{Reach, json};
use super::redefinition::{Redefinition, described};
use crate::proof::sources::code::{Shape, SourceCode, Span};
use crate::proof::sources::syntax::{defined_name, function_body, statements};
use crate::proof::sources::{FileChange, lines};

/// Without a leading dot.
const NAMES: &str = "pytest.ini pytest.toml tox.toml noxfile.py coveragerc mypy.ini ruff.toml flake8 pylintrc \
    pyrightconfig.json sitecustomize.py usercustomize.py eslintignore biome.json biome.jsonc oxlintrc.json jsconfig.json \
    mocha.opts jasmine.json taprc clippy.toml nextest.toml mutants.toml tarpaulin.toml rspec rubocop.yml phpunit.xml \
    phpunit.xml.dist";
const STARTS: &str = "jest.config. jest.setup. vitest.config. vitest.workspace. vitest.setup. mocharc ava.config. karma.conf. \
    playwright.config. cypress.config. eslintrc eslint.config. nycrc c8rc stryker.conf cosmic-ray. golangci.";

pub fn other(change: &FileChange, reach: &Reach) -> Option<Redefinition> {
    let name = file_name(&change.path).trim_start_matches('.');
    let is_formatter = |tool: &str, program: &str| name.starts_with(tool) && reach.words.contains(program);
    let is_settings = among(name, NAMES)
        || (STARTS.split(' ').any(|start| name.starts_with(start)) && extension(name) != "md")
        || (name.starts_with("tsconfig") && name.ends_with(".json"))
        || is_formatter("prettier", "prettier")
        || is_formatter("rustfmt.", "fmt");
    match name {
        _ if is_settings => whole(change),
        _ if name.starts_with("vite.config.") => vite(change),
        "npmrc" => telling_lines(change, "script-shell ignore-scripts node-options if-present"),
        "pom.xml" | "build.gradle" | "build.gradle.kts" => telling_lines(
            change,
            "skipTests <skip> test.skip testFailureIgnore ignoreFailures excludeTest <exclude> onlyIf",
        ),
        _ => None,
    }
}

fn sides(change: &FileChange) -> [&str; 2] {
    [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default())
}

fn meaningful(text: &str) -> Vec<&str> {
    let is_remark = |line: &str| line.is_empty() || line.starts_with(['#', ';']) || line.starts_with("//");
    lines(text).map(str::trim).filter(|line| !is_remark(line)).collect()
}

/// The lines between the common start and the common end, if there are any.
fn difference(old: &[&str], new: &[&str]) -> Vec<(String, String)> {
    // To pytest, `[pytest ]` is another section than its own.
    let tight =
        |line: &str| if line.starts_with('[') { line.into() } else { line.split_whitespace().collect::<String>() };
    let same = |(a, b): &(&&str, &&str)| tight(a) == tight(b);
    let start = old.iter().zip(new).take_while(same).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    let [old, new] =
        [old, new].map(|side| Some(side[start..side.len() - end].join(" ")).filter(|text| !text.is_empty()));
    (old != new).then(|| (String::new(), described(old.as_deref(), new.as_deref()))).into_iter().collect()
}

/// Any change but to comments and formatting counts.
pub fn whole(change: &FileChange) -> Option<Redefinition> {
    let [before, after] = sides(change);
    // JSON with comments is a script's expression.
    let (path, lead) = if extension(&change.path) == "json" { ("a.js", "a = ") } else { (&*change.path, "") };
    let shape =
        |text| SourceCode::new(path, &format!("{lead}{}", without_bom(text))).map(|code| code.shape(code.all()));
    let same_code = shape(before).is_some_and(|old| Some(old) == shape(after));
    let mut changes = Vec::new();
    match (json(before), json(after)) {
        _ if same_code => {}
        (Some(old), Some(new)) if old == new => {}
        (Some(old @ Value::Object(_)), Some(new @ Value::Object(_))) => {
            differences(String::new(), Some(&old), Some(&new), &mut changes)
        }
        _ => changes = difference(&meaningful(before), &meaningful(after)),
    }
    // Even an empty file hides the settings in another.
    if changes.is_empty() && change.before.is_some() != change.after.is_some() {
        changes.push((
            String::new(),
            format!("the file was {}", if change.after.is_some() { "added" } else { "removed" }),
        ));
    }
    Redefinition::new(changes, change.before.clone())
}

fn telling_lines(change: &FileChange, words: &str) -> Option<Redefinition> {
    let [mut old, mut new] = sides(change).map(meaningful);
    for side in [&mut old, &mut new] {
        side.retain(|line| words.split(' ').any(|word| line.contains(word)));
    }
    Redefinition::new(difference(&old, &new), change.before.clone())
}

fn vite(change: &FileChange) -> Option<Redefinition> {
    let [old, new] = sides(change).map(|text| {
        let code = SourceCode::new(&change.path, text)?;
        code.all().find(|&at| code.reads(at, &["test", ":", "{"])).map(|at| code.shape(code.inside(at + 2)))
    });
    if old == new { None } else { whole(change) }
}

/// The parts of a file that belong to the gate, in bytes.
type Parts = Vec<(Range<usize>, Shape)>;

/// The new file without its own parts, and with the old ones at its end.
fn with_old_parts(change: &FileChange, parts: impl Fn(&str) -> Parts) -> Option<Redefinition> {
    let [before, after] = sides(change);
    let (old, new) = (parts(before), parts(after));
    let [old_shapes, new_shapes] =
        [&old, &new].map(|parts| parts.iter().map(|&(_, shape)| shape).collect::<HashSet<_>>());
    let [was, is] = [(before, &old, &new_shapes), (after, &new, &old_shapes)].map(|(text, parts, others)| {
        let changed = parts.iter().filter(|(_, shape)| !others.contains(shape));
        changed.flat_map(|(bytes, _)| meaningful(&text[bytes.clone()])).collect::<Vec<_>>()
    });
    let (mut restored, mut copied) = (String::new(), 0);
    for (bytes, _) in &new {
        restored += &after[copied..bytes.start];
        copied = bytes.end;
    }
    restored += &after[copied..];
    restored.extend(old.iter().flat_map(|(bytes, _)| ["\n", &before[bytes.clone()], "\n"]));
    Redefinition::new(
        difference(&was, &is),
        if change.after.is_some() { Some(restored) } else { change.before.clone() },
    )
}

/// Hooks, and whatever else acts on tests that did not ask for it. Plain fixtures are test code.
pub fn conftest(change: &FileChange) -> Option<Redefinition> {
    let sides: Vec<SourceCode> =
        sides(change).into_iter().filter_map(|text| SourceCode::new(&change.path, text)).collect();
    // A fixture that starts or stops acting unasked is put back as it was, since tests may ask for it too.
    let acting = sides.iter().flat_map(|code| {
        let acting = statements(code, code.all()).into_iter().filter(|span| acts_unasked(code, span));
        acting.filter_map(|span| Some(code.at(defined_name(code, span)?)))
    });
    let acting: HashSet<&str> = acting.collect();
    with_old_parts(change, |text| {
        let Some(code) = SourceCode::new(&change.path, text) else { return Vec::new() };
        let is_namesake = |span: &Span| {
            function_body(&code, span.clone())
                .and(defined_name(&code, span.clone()))
                .is_some_and(|at| acting.contains(code.at(at)))
        };
        let parts =
            statements(&code, code.all()).into_iter().filter(|span| acts_unasked(&code, span) || is_namesake(span));
        parts.map(|span| (code.bytes(span.clone()), code.shape(span))).collect()
    })
}

fn acts_unasked(code: &SourceCode, statement: &Span) -> bool {
    let name = code.at(defined_name(code, statement.clone()).unwrap_or(statement.start));
    let is_definition = code.find(statement.clone(), "def class import").is_some();
    name.starts_with("pytest_")
        || code.mentions(statement.clone(), "autouse collect_ignore collect_ignore_glob")
        || (!is_definition && code.mentions(statement.clone(), "exit _exit modules atexit setattr"))
}

pub fn setup_cfg(change: &FileChange) -> Option<Redefinition> {
    with_old_parts(change, |text| {
        let starts: Vec<_> =
            [0].into_iter().chain(text.match_indices("\n[").map(|(at, _)| at + 1)).chain([text.len()]).collect();
        let sections = starts.windows(2).map(|pair| pair[0]..pair[1]).filter(|bytes| {
            let section = without_bom(&text[bytes.clone()]);
            ["[tool:pytest", "[flake8", "[mypy", "[coverage:", "[pylint", "[mutmut", "[tox:"]
                .iter()
                .any(|start| section.starts_with(start))
        });
        sections.map(|bytes| (bytes.clone(), Shape::of(meaningful(&text[bytes])))).collect()
    })
}
