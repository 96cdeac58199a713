//! New directives that tell a linter, a type checker, or a coverage or mutation tool to look away.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::weakening::{Kind, Weakening};
use crate::proof::sources::code::{Shape, excerpt};
use crate::proof::sources::file::File;
use crate::proof::sources::outline::SourceOutline;
use crate::proof::sources::paths::Language;
use crate::proof::sources::tokens::{Class, Token};
use crate::proof::sources::{Bag, lines};
use crate::proof::untested::is_aside;

/// How a comment starts, in lower case and without spaces.
const DIRECTIVES: &str = "@ts-nocheck @ts-ignore @ts-expect-error eslint-disable biome-ignore oxlint-disable \
    deno-lint-ignore istanbulignore c8ignore v8ignore node:coveragedisable node:coverageignore strykerdisable \
    type:ignore noqa ruff:noqa flake8:noqa pylint:disable pylint:skip-file pyright:ignore mypy:ignore-errors \
    mypy:disable-error-code nosec pragma:nocover pragma:nobranch pragma:nomutate nolint lint:ignore rubocop:disable \
    shellcheckdisable";

/// It speaks of one line, or names its rules. In a test, an example or a build script, that takes no check from the program.
static NARROW: Pattern = pattern!(
    r"(?i)^\W*(?:type: ?ignore\[|pyright: ?ignore|noqa|ruff: ?noqa: ?\w|nolint|nosec|pragma|biome-ignore |(?:es|ox)lint-disable-(?:next-)?line)"
);
static OF_LINE_LENGTH: Pattern = pattern!(
    r"(?i)^\W*(?:noqa:? ?E501|eslint-disable-(?:next-)?line max-len|pylint: ?disable=line-too-long|nolint:lll)\W*$"
);
/// A whole line that no project measures: its branch is for another system, an old interpreter, a type checker or a script's start.
static UNMEASURED_BRANCH: Pattern = pattern!(
    r#"(?x) ^\s* (?: except\ (?:ImportError|ModuleNotFoundError) | if\ (?:\w+\.)?TYPE_CHECKING | if\ __name__\ ==\ .__main__.
                   | (?:el)?if\ (?: sys\.version_info\ <\ \([23],\ ?(?:\d|1[01])\) | (?:sys\.platform|os\.name)\ ==\ .(?:win32|darwin|nt). ) )
            :\s+ \#\ ?pragma:\ ?no\ ?(?:cover|branch) \s*$"#
);

struct Directive<'a> {
    path: &'a str,
    line: u32,
    key: Shape,
    text: String,
}

pub fn find(files: &[File]) -> Vec<Weakening> {
    let old: Vec<_> = files.iter().flat_map(|file| &file.old).flat_map(directives).collect();
    let mut new: Vec<_> = files.iter().flat_map(|file| &file.new).flat_map(directives).collect();
    let mut in_place: Bag<_> = old.iter().map(|old| (old.path, old.key)).collect();
    new.retain(|new| !in_place.take(&(new.path, new.key)));
    let moved = old.iter().filter(|old| in_place.take(&(old.path, old.key)));
    let mut moved: Bag<_> = moved.map(|old| old.key).collect();
    let added: Vec<_> = new.iter().filter(|new| !moved.take(&new.key)).collect();
    added.into_iter().map(|new| Kind::Suppression.at(new.path, Some(new.line), "", new.text.clone())).collect()
}

fn directives<'a>(file: &'a SourceOutline) -> Vec<Directive<'a>> {
    let (code, path) = (&file.code, file.path);
    let mut found = Vec::new();
    let lines: Vec<&str> = lines(code.text).collect();
    let is_beside_program = file.is_whole || is_aside(path) || path == "setup.py";
    let is_idiom = |line: u32| lines.get(line as usize - 1).is_some_and(|line| UNMEASURED_BRANCH.is_match(line));
    // No tool reads a directive in a docstring.
    let may_count = |comment: &&Token| {
        code.language != Language::Python || comment.text.starts_with('#') && !is_idiom(comment.line)
    };
    for comment in code.comments.iter().filter(may_count) {
        let is_directive = |part: &str| {
            let start = part.trim_start_matches(['/', '*', ' ']).chars().filter(|c| !c.is_whitespace()).take(32);
            let start = start.collect::<String>().to_lowercase();
            DIRECTIVES.split(' ').find(|directive| start.starts_with(directive))
        };
        // In a test, an expected type error is an assertion.
        let matters = |part: &str, name: &str| {
            !(OF_LINE_LENGTH.is_match(part)
                || is_beside_program && (name == "@ts-expect-error" || NARROW.is_match(part)))
        };
        let name =
            comment.text.split('#').take(4).find_map(|part| is_directive(part).filter(|name| matters(part, name)));
        found.extend(name.map(|_| Directive {
            path,
            line: comment.line,
            key: Shape::of(comment.text.split_whitespace().flat_map(str::chars)),
            text: excerpt(&comment.text),
        }));
    }
    let mut at = 0;
    while at < code.tokens.len() {
        let end = match (code.language, code.at(at), code.at(at + 1)) {
            (Language::Rust, "#", "[") => code.past(at + 1),
            (Language::Rust, "#", "!") => code.past(at + 2),
            (Language::Jvm, "@", "SuppressWarnings" | "Suppress") => code.past(at + 2),
            _ => at + 1,
        };
        let silences = |word| {
            (among(code.at(word), "allow expect coverage SuppressWarnings Suppress") && code.at(word + 1) == "(")
                || code.reads(word, &["mutants", "::", "skip"])
        };
        let is_of_one_test_item = || code.at(at + 1) != "!" && (is_beside_program || file.is_test_code(at));
        if end > at + 1 && (at..end).any(silences) && !is_of_one_test_item() {
            let text = excerpt(
                &code
                    .solid(at..end)
                    .map(|token| if token.text == "," { ", " } else { &token.text })
                    .collect::<String>(),
            );
            // Each lint counts by itself, so that a list which only shrinks is not new.
            let lints =
                (at..end).filter(|&word| matches!(code.at(word + 1), ")" | "," | "]") && !code.is(word, Class::Close));
            let lints = lints.filter(|&word| code.at(word) != "," && code.before(word) != "=");
            found.extend(lints.map(|word| Directive {
                path,
                line: code.line(at),
                key: Shape::of([code.at(word), code.at(at + 1)]),
                text: text.clone(),
            }));
        }
        at = end;
    }
    found
}
