//! Which new statement took the place of which lost one. Order alone would misread all that follow a removal.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::proof::sources::code::{SourceCode, Span};
use crate::proof::sources::tokens::{Class, Token};

/// How many places apart two may be in their lists, which keeps the work linear.
const REACH: usize = 16;

/// For each of `lost`, the index of its heir among `fresh`. The most alike are paired first, and none that share less
/// than `least` percent of their words.
pub fn heirs(old: (&SourceCode, &[Span]), new: (&SourceCode, &[Span]), least: usize) -> Vec<Option<usize>> {
    heirs_beside(&vec![None; old.1.len()], old, new, least)
}

/// The same, where some heirs are `known` already.
pub fn heirs_beside(
    known: &[Option<usize>],
    (old, lost): (&SourceCode, &[Span]),
    (new, fresh): (&SourceCode, &[Span]),
    least: usize,
) -> Vec<Option<usize>> {
    let (lost, fresh) = (words(old, lost), words(new, fresh));
    let mut pairs = Vec::new();
    for (at, was) in lost.iter().enumerate() {
        for (other, is) in fresh.iter().enumerate().take(at + REACH + 1).skip(at.saturating_sub(REACH)) {
            let likeness = 200 * was.intersection(is).count() / (was.len() + is.len()).max(1);
            pairs.extend((likeness >= least).then_some((Reverse(likeness), at.abs_diff(other), at, other)));
        }
    }
    pairs.sort_unstable();
    let (mut heirs, mut is_taken) = (known.to_vec(), vec![false; fresh.len()]);
    known.iter().flatten().for_each(|&other| is_taken[other] = true);
    for (_, _, at, other) in pairs {
        if heirs[at].is_none() && !is_taken[other] {
            (heirs[at], is_taken[other]) = (Some(other), true);
        }
    }
    heirs
}

/// Whether a name or a value is in both.
pub fn share_a_word((old, was): (&SourceCode, &Span), (new, is): (&SourceCode, &Span)) -> bool {
    let is_word = |token: &&Token| matches!(token.class, Class::Word | Class::Number | Class::Text);
    let words: HashSet<&str> = old.solid(was.clone()).filter(is_word).map(|token| &*token.text).collect();
    new.solid(is.clone()).any(|token| words.contains(&*token.text))
}

/// Each word, and each with the next, since lists of the same words differ only in their order.
fn words<'a>(code: &'a SourceCode, spans: &[Span]) -> Vec<HashSet<(&'a str, &'a str)>> {
    let of = |span: &Span| {
        let texts: Vec<&str> = code.solid(span.clone()).map(|token| token.text.as_ref()).collect();
        texts.iter().map(|text| (*text, "")).chain(texts.windows(2).map(|pair| (pair[0], pair[1]))).collect()
    };
    spans.iter().map(of).collect()
}
