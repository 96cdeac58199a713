//! Tests in C fail in ways that no name shows: by a returned code, a macro or the preprocessor. So where nothing else is
//! found in such a file, the first statement that it has lost is reported.

use std::collections::HashSet;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::heirs::heirs;
use super::names::Names;
use super::weakening::{Kind, Weakening, replaced};
use crate::proof::sources::Bag;
use crate::proof::sources::code::{Shape, SourceCode, Span};
use crate::proof::sources::file::File;
use crate::proof::sources::outline::SourceOutline;
use crate::proof::sources::paths::Language;
use crate::proof::sources::tokens::Class;

/// In C++, a variable of another type may check something when it is made or destroyed.
const PLAIN_TYPES: &str = "int char long short unsigned double float size_t";

/// What a gate may read in a message: the values that it shows, and a verdict.
static TELLING: Pattern =
    pattern!(r"(?i)%[^a-z%]*[a-z]+|(?:\b|_|\\[nrt])(?:not|ok)(?:\b|_)|pass|fail|error|skip|todo|success|bail|\d+");

struct Statement {
    span: Span,
    shape: Shape,
}

#[derive(PartialEq, Eq, Hash)]
struct Variable<'a> {
    plain_type: Shape,
    name: &'a str,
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
        let mut lost: Vec<Statement> = statements(old).into_iter().filter(|it| !after.take(&it.shape)).collect();
        let fresh = statements(new).into_iter().filter(|it| !before.take(&it.shape));
        let fresh: Vec<Span> = fresh.map(|it| it.span).collect();
        let fresh_words: HashSet<&str> = fresh.iter().flat_map(|span| new.code.words(span.clone())).collect();
        // A first value may disarm a test, as in `int failures = -1`.
        let declarations = fresh.iter().filter(|span| only_declares(&new.code, span));
        let declared: HashSet<_> = declarations.flat_map(|span| variables(&new.code, span)).collect();
        let keeps_type = |variable: Variable| !fresh_words.contains(variable.name) || declared.contains(&variable);
        lost.retain(|it| !(only_declares(&old.code, &it.span) && variables(&old.code, &it.span).all(keeps_type)));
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

/// However deep they are. The names of tests, the headers that are included and the wording of what is printed may
/// change freely.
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
    let shape = |span: &Span| {
        let (texts, message) = (names.neutral(code, span.clone(), &HashSet::new()), message(code, span));
        let telling = message.into_iter().flat_map(|text| TELLING.find_iter(text)).map(|found| found.as_str());
        let is_free = |text: &str| test_names.contains(text.trim_matches('"')) || message == Some(text);
        Shape::of(texts.into_iter().filter(|text| !is_free(text)).chain(telling))
    };
    spans.filter(|span| !is_header(span)).map(|span| Statement { shape: shape(&span), span }).collect()
}

/// The text that a statement prints for a reader.
fn message<'a>(code: &'a SourceCode, span: &Span) -> Option<&'a str> {
    let calls: [&[&str]; 4] =
        [&["printf", "("], &["puts", "("], &["fprintf", "(", "stdout", ","], &["fprintf", "(", "stderr", ","]];
    let at = span.start + calls.iter().find(|call| code.reads(span.start, call))?.len();
    code.is(at, Class::Text).then(|| code.at(at))
}

fn only_declares(code: &SourceCode, span: &Span) -> bool {
    let is_part = |at: usize| among(code.at(at), PLAIN_TYPES) || among(code.at(at), "* ,") || code.is(at, Class::Word);
    among(code.at(span.start), PLAIN_TYPES) && code.at(span.end) == ";" && span.clone().all(is_part)
}

/// Those of a statement that only declares.
fn variables<'a>(code: &'a SourceCode, span: &Span) -> impl Iterator<Item = Variable<'a>> + use<'a> {
    let plain_type: Vec<&str> = span.clone().map(|at| code.at(at)).take_while(|it| among(it, PLAIN_TYPES)).collect();
    let (names, plain_type) = (span.start + plain_type.len()..span.end, Shape::of(plain_type));
    names.filter(|&at| code.is(at, Class::Word)).map(move |at| Variable { plain_type, name: code.at(at) })
}

/// Within a test that is recognised, an early end is seen as a skip.
fn is_way_out(file: &SourceOutline, span: &Span) -> bool {
    let reads = |texts: &[&str]| file.code.reads(span.start, texts);
    let ends_early = reads(&["exit", "(", "0"]) || (reads(&["return"]) && span.len() == 1);
    reads(&["#", "define", "NDEBUG"]) || (ends_early && file.cases.is_empty())
}
