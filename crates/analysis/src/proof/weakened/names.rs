//! What the change as a whole says about names: which were renamed, and which helpers assert.

use std::collections::HashSet;

use agent_build_core::text::among;

use super::assertions::{Assertions, Helpers};
use crate::proof::sources::code::{Shape, SourceCode, Span};
use crate::proof::sources::file::File;
use crate::proof::sources::outline::SourceOutline;
use crate::proof::sources::tokens::Class;

pub struct Names<'a> {
    /// Defined on one side of the change, and never mentioned on the other.
    renamed: HashSet<&'a str>,
    pub old_helpers: Helpers<'a>,
    pub new_helpers: Helpers<'a>,
}

impl<'a> Names<'a> {
    pub fn new(files: &'a [File]) -> Self {
        let old: Vec<_> = files.iter().filter_map(|file| file.old.as_ref()).collect();
        let new: Vec<_> = files.iter().filter_map(|file| file.new.as_ref()).collect();
        let [old_code, new_code] =
            [&old, &new].map(|side| side.iter().map(|file| (&file.code, file.code.all())).collect::<Vec<_>>());
        Self { renamed: one_sided(&old_code, &new_code), old_helpers: helpers(&old), new_helpers: helpers(&new) }
    }

    /// The tokens with every renamed word, of the change or among `locals`, made alike.
    pub fn neutral<'c>(&self, code: &'c SourceCode, span: Span, locals: &HashSet<&str>) -> Vec<&'c str> {
        let texts = code.solid(span).map(|token| &*token.text);
        texts.map(|text| if self.renamed.contains(text) || locals.contains(text) { "_" } else { text }).collect()
    }

    pub fn shape(&self, code: &SourceCode, span: Span) -> Shape {
        Shape::of(self.neutral(code, span, &HashSet::new()))
    }
}

/// The names that one side defines and the other never mentions.
pub fn one_sided<'a>(old: &[(&'a SourceCode, Span)], new: &[(&'a SourceCode, Span)]) -> HashSet<&'a str> {
    let only_in = |side: &[(&'a SourceCode, Span)], other: &[(&'a SourceCode, Span)]| {
        let known: HashSet<_> = other.iter().flat_map(|(code, span)| code.words(span.clone())).collect();
        let defined =
            side.iter().flat_map(|(code, span)| span.clone().filter(|&at| defines(code, at)).map(|at| code.at(at)));
        defined.filter(|name| !known.contains(name)).collect::<Vec<_>>()
    };
    only_in(old, new).into_iter().chain(only_in(new, old)).collect()
}

pub fn defines(code: &SourceCode, at: usize) -> bool {
    const KEYWORDS: &str =
        "fn def function func fun class struct enum type trait mod let mut const var val static pub for as";
    let is_assigned = matches!(code.before(at), "" | ";" | "{") && matches!(code.at(at + 1), "=" | ":=");
    code.is(at, Class::Word) && !code.is_literal(at) && (is_assigned || among(code.before(at), KEYWORDS))
}

fn helpers<'a>(files: &[&'a SourceOutline]) -> Helpers<'a> {
    let pass = |known: &Helpers| {
        let mut found = Helpers::new();
        for file in files {
            for helper in &file.helpers {
                let (Some(name), Some(body)) = (helper.name, helper.body(&file.code)) else { continue };
                let inner = Assertions::read(&file.code, body, known);
                *found.entry(file.code.at(name)).or_default() |= inner.can_fail();
            }
        }
        found
    };
    // The second pass sees helpers that assert through another.
    let mut direct = pass(&Helpers::new());
    direct.retain(|_, asserts| *asserts);
    pass(&direct)
}
