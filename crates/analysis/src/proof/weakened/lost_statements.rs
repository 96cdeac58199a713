//! Tests in C fail in ways that no name shows: by a returned code, a macro or the preprocessor. So where nothing else is
//! found in such a file, the first statement that it has lost is reported.

use std::collections::HashSet;

use agent_build_core::text::among;

use super::heirs::heirs;
use super::names::Names;
use super::weakening::{Kind, Weakening, replaced};
use crate::proof::sources::Bag;
use crate::proof::sources::code::{Shape, Span};
use crate::proof::sources::file::File;
use crate::proof::sources::outline::SourceOutline;
use crate::proof::sources::paths::Language;
use crate::proof::sources::tokens::Class;

/// In C++, a variable of another type may check something when it is made or destroyed.
const PLAIN_TYPES: &str = "int char long short unsigned double float size_t";
const PRINTERS: &str = "printf puts fprintf";

struct Statement {
    span: Span,
    shape: Shape,
}

/// `found` is what the other rules have reported.
pub fn find(files: &[File], names: &Names, found: &[Weakening]) -> Vec<Weakening> {
    let is_c_test = |file: &&SourceOutline| file.is_whole && file.code.language == Language::C;
    let reported: HashSet<&str> = found.iter().map(|weakening| weakening.path.as_str()).collect();
    let outlines = files.iter().flat_map(|file| file.old.iter().chain(&file.new));
    let test_names: HashSet<&str> = outlines.flat_map(|file| &file.cases).map(|case| case.name.as_str()).collect();
    let statements = |file: &SourceOutline| statements(file, names, &test_names);
    let all = |side: Vec<&SourceOutline>| -> Bag<Shape> {
        side.into_iter().filter(is_c_test).flat_map(statements).map(|it| it.shape).collect()
    };
    // Of all files, since a statement may have moved.
    let mut before = all(files.iter().filter_map(|file| file.old.as_ref()).collect());
    let mut after = all(files.iter().filter_map(|file| file.new.as_ref()).collect());
    let first_loss = |File { old, new, .. }: &File| {
        let (old, new) = (old.as_ref().filter(is_c_test)?, new.as_ref()?);
        let lost: Vec<Statement> = statements(old).into_iter().filter(|it| !after.take(&it.shape)).collect();
        let fresh = statements(new).into_iter().filter(|it| !before.take(&it.shape));
        let fresh: Vec<Span> = fresh.map(|it| it.span).collect();
        let (detail, place) = match lost.first() {
            _ if reported.contains(new.path) => return None,
            Some(lost) => {
                let paired = heirs((&old.code, std::slice::from_ref(&lost.span)), (&new.code, &fresh), 0);
                let heir = paired.into_iter().flatten().next().map(|at| &fresh[at]);
                (replaced(old.code.source(lost.span.clone()), heir.map(|span| new.code.source(span.clone()))), heir)
            }
            None => {
                let way_out = fresh.iter().find(|span| is_way_out(new, span))?;
                (new.code.excerpt(way_out.clone()), Some(way_out))
            }
        };
        Some(Kind::ChangedExpectation.at(new.path, place.map(|span| new.code.line(span.start)), "", detail))
    };
    files.iter().filter_map(first_loss).collect()
}

/// However deep they are. The names of tests, the headers that are included, the wording of what is printed and the
/// variables that are only declared may change freely.
fn statements(file: &SourceOutline, names: &Names, test_names: &HashSet<&str>) -> Vec<Statement> {
    let code = &file.code;
    let tokens: Vec<usize> = code.all().collect();
    let pieces = tokens.split(|&at| among(code.at(at), "; { }"));
    let spans = pieces.filter_map(|piece| Some(*piece.first()?..piece.last()? + 1));
    let is_header = |span: &Span| {
        let included = code.source(span.clone()).trim_end_matches('"');
        code.reads(span.start, &["#", "include"])
            && [">", ".h", ".hh", ".hpp"].iter().any(|end| included.ends_with(end))
    };
    let is_bare_variable = |span: &Span| {
        among(code.at(span.start), PLAIN_TYPES)
            && code.at(span.end) == ";"
            && span.clone().all(|at| code.is(at, Class::Word) || among(code.at(at), "* ,"))
    };
    let shape = |span: &Span| {
        let (texts, prints) =
            (names.neutral(code, span.clone(), &HashSet::new()), among(code.at(span.start), PRINTERS));
        let is_free = |text: &str| test_names.contains(text.trim_matches('"')) || prints && text.starts_with('"');
        Shape::of(texts.into_iter().filter(|text| !is_free(text)))
    };
    spans
        .filter(|span| !is_header(span) && !is_bare_variable(span))
        .map(|span| Statement { shape: shape(&span), span })
        .collect()
}

/// Within a test that is recognised, an early end is seen as a skip.
fn is_way_out(file: &SourceOutline, span: &Span) -> bool {
    let reads = |texts: &[&str]| file.code.reads(span.start, texts);
    let ends_early = reads(&["exit", "(", "0"]) || (reads(&["return"]) && span.len() == 1);
    reads(&["#", "define", "NDEBUG"]) || (ends_early && file.cases.is_empty())
}
