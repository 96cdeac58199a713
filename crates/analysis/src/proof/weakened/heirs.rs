//! Which new statement took the place of which lost one. Order alone would misread all that follow a removal.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::proof::sources::code::{SourceCode, Span};
use crate::proof::sources::tokens::{Class, Token};

/// How many places apart two may be in their lists, which keeps the work linear.
const REACH: usize = 16;

/// Some statements of one file.
type Side<'a> = (&'a SourceCode<'a>, &'a [Span]);

/// For each of `old`, the index of its heir among `new`. The most alike are paired first, and none that share less
/// than `least` percent of their words.
pub fn heirs(old: Side, new: Side, least: usize) -> Vec<Option<usize>> {
    pair(&vec![None; old.1.len()], old, new, |_, _, likeness| likeness >= least)
}

/// The same for assertions, of which some heirs are `known` already. Among several, two that share only their signs are
/// a removal and an addition.
pub fn heirs_of_assertions(known: &[Option<usize>], old: Side, new: Side) -> Vec<Option<usize>> {
    let is_only_pair = old.1.len() == 1 && new.1.len() == 1;
    let (lost, fresh) = (names_and_values(old), names_and_values(new));
    pair(known, old, new, |at, other, _| is_only_pair || !lost[at].is_disjoint(&fresh[other]))
}

/// `fits` is given the indexes of the two, and their likeness.
fn pair(
    known: &[Option<usize>],
    old: Side,
    new: Side,
    fits: impl Fn(usize, usize, usize) -> bool,
) -> Vec<Option<usize>> {
    let (lost, fresh) = (words(old), words(new));
    let mut pairs = Vec::new();
    for (at, was) in lost.iter().enumerate() {
        for (other, is) in fresh.iter().enumerate().take(at + REACH + 1).skip(at.saturating_sub(REACH)) {
            let likeness = 200 * was.intersection(is).count() / (was.len() + is.len()).max(1);
            pairs.extend(fits(at, other, likeness).then_some((Reverse(likeness), at.abs_diff(other), at, other)));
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

fn names_and_values<'a>((code, spans): Side<'a>) -> Vec<HashSet<&'a str>> {
    let is_word = |token: &&Token| matches!(token.class, Class::Word | Class::Number | Class::Text);
    spans.iter().map(|span| code.solid(span.clone()).filter(is_word).map(|token| &*token.text).collect()).collect()
}

/// Each word, and each with the next, since lists of the same words differ only in their order.
fn words<'a>((code, spans): Side<'a>) -> Vec<HashSet<(&'a str, &'a str)>> {
    let of = |span: &Span| {
        let texts: Vec<&str> = code.solid(span.clone()).map(|token| token.text.as_ref()).collect();
        texts.iter().map(|text| (*text, "")).chain(texts.windows(2).map(|pair| (pair[0], pair[1]))).collect()
    };
    spans.iter().map(of).collect()
}
