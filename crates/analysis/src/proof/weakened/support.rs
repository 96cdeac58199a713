//! Losses in what tests rest on: helpers, snapshots, golden files, and tests in a language that is not known.

use std::collections::{HashMap, HashSet};

use agent_build_core::text::{among, extension, file_name};
use serde_json::Value;

use super::assertions::{Assertions, is_value};
use super::heirs::heirs;
use super::names::{Names, one_sided};
use super::rewrite::is_rewrite;
use super::weakening::{Kind, Weakening, replaced};
use crate::proof::sources::code::{Shape, SourceCode, Span, excerpt};
use crate::proof::sources::file::File;
use crate::proof::sources::outline::{Helper, SourceOutline};
use crate::proof::sources::paths::{Language, is_code, is_prose, is_sample};
use crate::proof::sources::{Bag, FileChange, is_test_file, lines};

const BUILD_FILES: &str = "CMakeLists.txt meson.build Makefile Makefile.am BUILD BUILD.bazel";
/// How many of a file's new lines may be the heir of the first that it lost.
const MAX_HEIRS: usize = 500;

pub fn find(files: &[File], names: &Names) -> Vec<Weakening> {
    let outlines = || files.iter().filter_map(|file| file.new.as_ref());
    let helpers: HashSet<_> = outlines()
        .flat_map(|new| new.helpers.iter().map(|helper| names.shape(&new.code, helper.span.clone())))
        .collect();
    let modules: HashSet<_> = outlines().flat_map(|new| modules(new)).collect();
    let added = files.iter().filter(|file| file.change.before.is_none());
    let added: HashSet<_> = added.filter_map(|file| Some(Shape::of(lines(file.change.after.as_ref()?)))).collect();
    let removed = files.iter().filter(|file| file.change.after.is_none());
    let removed: HashSet<_> =
        removed.flat_map(|file| file.change.path.trim_end_matches(".rs").rsplit('/').take(2)).collect();

    let mut found = Vec::new();
    for File { change, old, new } in files.iter().filter(|file| file.change.is_real()) {
        let Some(before) = &change.before else { continue };
        match (old, new) {
            (Some(old), Some(new)) if old.code.language != Language::Shell || !old.cases.is_empty() => {
                found.extend(altered_helpers(old, new, names, &helpers));
                let unhooked = self::modules(old).filter(|name| !modules.contains(name) && !removed.contains(name));
                found.extend(
                    unhooked
                        .map(|name| Kind::DeletedTest.at(&change.path, None, name, format!("removed: mod {name};"))),
                );
            }
            _ if !holds_expectations(&change.path) => {}
            _ if change.after.is_some() => {
                let is_indirect = among(file_name(&change.path), BUILD_FILES);
                found.extend(script_loss(change).map(|(line, detail)| Weakening {
                    is_indirect,
                    ..Kind::ChangedExpectation.at(&change.path, line, "", detail)
                }));
            }
            // Tests that can be read are reported one by one, and what used a removed helper fails by itself.
            (Some(old), _) if !matches!(old.code.language, Language::Shell | Language::C) || !old.cases.is_empty() => {}
            _ if added.contains(&Shape::of(lines(before))) => {}
            _ => {
                let kind = if is_code(&change.path) && !is_sample(&change.path) {
                    Kind::DeletedTest
                } else {
                    Kind::ChangedExpectation
                };
                found.push(kind.at(&change.path, None, "", "the file was removed".into()));
            }
        }
    }
    found
}

fn holds_expectations(path: &str) -> bool {
    let name = file_name(path);
    let is_upkeep = name.starts_with(['.'])
        || name.starts_with("requirements")
        || name.starts_with("README")
        || name.contains("lock")
        || among(name, "package.json Cargo.toml go.mod go.sum pyproject.toml");
    let is_guide = is_prose(path)
        && !is_sample(path)
        && !path.contains("golden")
        && !path.contains("expected")
        && !path.contains("snapshot");
    is_test_file(path) && !is_upkeep && !is_guide
}

/// The modules that a Rust file's test code declares with `mod name;`.
fn modules<'a>(file: &'a SourceOutline) -> impl Iterator<Item = &'a str> {
    let imports = if file.code.language == Language::Rust { &file.imports[..] } else { &[] };
    imports.iter().filter_map(|span| file.code.find(span.clone(), "mod")).map(|at| file.code.at(at + 1))
}

/// The first line that a file lost, or else the way out that a script gained, with its place in the new text.
pub fn script_loss(change: &FileChange) -> Option<(Option<u32>, String)> {
    let (path, is_script) = (&change.path, is_code(&change.path) || extension(&change.path).is_empty());
    let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
    if extension(path) == "json"
        && let (Ok(old), Ok(new)) = (serde_json::from_str(before), serde_json::from_str(after))
        && has_only_gained_keys(&old, &new)
    {
        return None;
    }
    let [old, new] = [before, after].map(|text| {
        let is_remark = |line: &str| {
            let is_header = extension(path) == "snap"
                && ["source:", "expression:", "assertion_line:"].iter().any(|key| line.starts_with(key));
            line.is_empty()
                || is_header
                || (is_script && (line.starts_with("# ") || line.starts_with("//") || line == "#"))
        };
        let all = (1u32..).zip(lines(text).map(|line| line.trim().trim_end_matches(',')));
        all.filter(|(_, line)| !is_remark(line)).collect::<Vec<_>>()
    });
    let key = |line: &str| Shape::of(line.split_whitespace());
    let mut left: Bag<_> = new.iter().map(|(_, line)| key(line)).collect();
    let lost: Vec<_> = old.iter().filter(|(_, line)| !left.take(&key(line))).collect();
    let mut had: Bag<_> = old.iter().map(|(_, line)| key(line)).collect();
    let (mut fresh, mut last_kept) = (Vec::new(), 0);
    for &(number, line) in &new {
        if had.take(&key(line)) { last_kept = number } else { fresh.push((number, line)) }
    }
    if let Some((_, line)) = lost.first() {
        let start = excerpt(line);
        let heirs = fresh.iter().take(MAX_HEIRS).map(|heir| (strsim::sorensen_dice(&start, &excerpt(heir.1)), heir));
        // Of equals, the first is the heir.
        let heir = heirs.rev().max_by(|(one, _), (other, _)| one.total_cmp(other)).map(|(_, heir)| heir);
        return Some((heir.map(|&(number, _)| number), replaced(line, heir.map(|&(_, line)| line))));
    }
    let is_exit = |line: &str| {
        let ends_well = ["exit 0", "exit(0)", "exit()", "set +e", "if false"].iter().any(|exit| line.contains(exit));
        ends_well || among(line.trim_end_matches(';'), "exit return")
    };
    let is_early = |number: u32, line: &str| number < last_kept || line == "exit 0";
    let exit = fresh.iter().find(|&&(number, line)| is_script && is_exit(line) && is_early(number, line))?;
    Some((Some(exit.0), excerpt(exit.1)))
}

fn has_only_gained_keys(old: &Value, new: &Value) -> bool {
    let Some((old, new)) = old.as_object().zip(new.as_object()) else { return old == new };
    (new.is_empty() || !old.is_empty()) && old.iter().all(|(key, was)| new.get(key) == Some(was))
}

fn altered_helpers(old: &SourceOutline, new: &SourceOutline, names: &Names, kept: &HashSet<Shape>) -> Vec<Weakening> {
    let is_macro_call = |file: &SourceOutline, helper: &Helper| file.code.reads(helper.span.start + 1, &["!", "("]);
    // A helper without a name, such as a hook or a macro that makes a test, is known by its first words.
    let label = |file: &SourceOutline, helper: &Helper| match helper.name {
        Some(name) => file.code.shape([name]),
        None => Shape::of(file.code.words(helper.span.clone()).take(1 + usize::from(is_macro_call(file, helper)))),
    };
    let unchanged: HashSet<_> = old.helpers.iter().map(|helper| names.shape(&old.code, helper.span.clone())).collect();
    let is_fresh = |helper: &&Helper| !unchanged.contains(&names.shape(&new.code, helper.span.clone()));
    let fresh = grouped(new.helpers.iter().filter(is_fresh), |helper| label(new, helper));
    let changed = old.helpers.iter().filter(|helper| !old.code.reads(helper.span.start, &["#", "!"]));
    let changed: Vec<_> =
        changed.filter(|helper| !kept.contains(&names.shape(&old.code, helper.span.clone()))).collect();
    let spans = |helpers: &[&Helper]| helpers.iter().map(|helper| helper.span.clone()).collect::<Vec<_>>();
    let mut heir_of = HashMap::new();
    for (label, lost) in grouped(changed.iter().copied(), |helper| label(old, helper)) {
        let fresh = fresh.get(&label).map_or(&[][..], Vec::as_slice);
        let paired = lost.iter().zip(heirs((&old.code, &spans(&lost)), (&new.code, &spans(fresh)), 0));
        heir_of.extend(paired.filter_map(|(helper, heir)| Some((helper.span.start, fresh[heir?]))));
    }
    let found = changed.into_iter().filter_map(|helper| {
        let subject = helper.name.map_or("", |name| old.code.at(name));
        let Some(&heir) = heir_of.get(&helper.span.start) else {
            // A file may be a list of assertions, with no test function around them.
            let asserts = !Assertions::read(&old.code, helper.span.clone(), &names.old_helpers).effective.is_empty();
            let was_test = is_macro_call(old, helper) || (asserts && helper.name.is_none() && old.cases.is_empty());
            return was_test.then(|| {
                Kind::ChangedExpectation.at(
                    new.path,
                    None,
                    subject,
                    replaced(old.code.source(helper.span.clone()), None),
                )
            });
        };
        let Loss { line, detail, is_minor, is_indirect } = loss(names, (&old.code, helper), (&new.code, heir))?;
        Some(Weakening { is_minor, is_indirect, ..Kind::ChangedExpectation.at(new.path, Some(line), subject, detail) })
    });
    found.collect()
}

fn grouped<'a>(
    helpers: impl Iterator<Item = &'a Helper>,
    label: impl Fn(&Helper) -> Shape,
) -> HashMap<Shape, Vec<&'a Helper>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    helpers.for_each(|helper| groups.entry(label(helper)).or_default().push(helper));
    groups
}

struct Loss {
    line: u32,
    detail: String,
    is_minor: bool,
    is_indirect: bool,
}

/// A helper counts when it loses an assertion or a value, or when it is short and loses anything. The plumbing of a
/// long one, such as a mock server, is edited all the time.
fn loss(names: &Names, old: (&SourceCode, &Helper), new: (&SourceCode, &Helper)) -> Option<Loss> {
    const SHORT_TOKENS: usize = 50;
    let [old_span, new_span] = [old, new].map(|(code, helper)| [(code, helper.span.clone())]);
    let locals = one_sided(&old_span, &new_span);
    let [was, is] = [old, new].map(|(code, helper)| {
        let body = helper.body(code).unwrap_or(helper.span.clone());
        (names.neutral(code, body.clone(), &locals), body)
    });
    if sorted_imports(&was.0) == sorted_imports(&is.0) && was.0 != is.0 {
        return None;
    }
    let assertions = |code, body: &Span, helpers| {
        let found = Assertions::read(code, body.clone(), helpers).effective.into_iter();
        found.map(|found| (Shape::of(names.neutral(code, found.span.clone(), &locals)), found)).collect::<Vec<_>>()
    };
    let had = assertions(old.0, &was.1, &names.old_helpers);
    let has = assertions(new.0, &is.1, &names.new_helpers);
    let [had_sound, has_sound] = [&had, &has].map(|all| all.iter().filter(|(_, found)| !found.is_guarded).count());
    let keeps_count = has.len() >= had.len() && has_sound >= had_sound;
    let mut has: Bag<_> = has.into_iter().map(|(shape, found)| (shape, found.is_guarded)).collect();
    let lost_assertion = had.iter().any(|(shape, found)| !has.take(&(*shape, found.is_guarded)));
    let mut values: Bag<_> = new.1.span.clone().filter(|&at| is_value(new.0, at)).map(|at| new.0.at(at)).collect();
    let is_data = old.1.body(old.0).is_none() && !among(old.0.at(old.1.span.start), "impl class");
    let lost_value = is_data && old.1.span.clone().any(|at| is_value(old.0, at) && !values.take(&old.0.at(at)));
    let mut rest = is.0.iter();
    let only_adds = was.0.iter().all(|text| rest.any(|other| other == text));
    let exits = |texts: &[&str]| texts.iter().filter(|text| **text == "return").count();
    let gained_exit = !had.is_empty() && exits(&is.0) > exits(&was.0);
    let is_indirect = !(lost_assertion || lost_value || gained_exit);
    if is_indirect && (was.0.len() > SHORT_TOKENS || only_adds) {
        return None;
    }
    let common = was.0.iter().zip(&is.0).take_while(|(a, b)| a == b).count();
    let [from, to] = [(old.0, was.1), (new.0, is.1)].map(|(code, body)| {
        body.clone().filter(|&at| !code.tokens[at].is_layout).nth(common).unwrap_or(body.end.saturating_sub(1))
    });
    let [old_text, new_text] = [old, new].map(|(code, helper)| code.source(helper.span.clone()));
    Some(Loss {
        line: new.0.line(to),
        detail: replaced(old.0.line_text(from), Some(new.0.line_text(to))),
        is_minor: keeps_count && !gained_exit && is_rewrite(old_text, new_text),
        is_indirect,
    })
}

/// With the names after each `import` in order, as a formatter may put them.
fn sorted_imports<'a>(texts: &[&'a str]) -> Vec<&'a str> {
    let mut texts = texts.to_vec();
    for after_import in texts.split_mut(|text| *text == "import").skip(1) {
        let names = 2 * after_import.chunks(2).take_while(|pair| pair.get(1) == Some(&",")).count() + 1;
        // The last name has another, which must stay with it.
        let names = if after_import.get(names) == Some(&"as") { names - 1 } else { names };
        after_import.get_mut(..names).into_iter().for_each(<[_]>::sort_unstable);
    }
    texts
}
