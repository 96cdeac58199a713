//! Mistakes in a regular expression. The dialects differ, so only the signs that they share are read.

use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

use super::literals::near_numbers;

/// Of one literal, which may fill many lines.
const MAX_PIECES: usize = 400;
/// A longer class or choice is a generated table.
const MAX_PIECE_BYTES: usize = 200;

/// A verbose expression's comment, an escape, a class, the opening of a special group, a count, a choice of
/// words, or a sign.
static PIECE: Pattern = pattern!(r"\s#\s.*|\\.|\[(?:\\.|[^\]\\])+\]|\(\?|\{[0-9]+,?[0-9]*\}|\w+(?:\|\w+)+|[$^+*?]");
static MEMBER: Pattern = pattern!(r"(?:\\[ux][0-9a-fA-F]{2,4}|\\.|.)(?:-(?:\\[ux][0-9a-fA-F]{2,4}|\\.|.))?");
static NUMBER: Pattern = pattern!("[0-9]+");
static LETTER: Pattern = pattern!(r"\\.|.");

/// Some bytes of the literal, and what takes their place.
pub type Change = (Range<usize>, String);

/// Without one anchor or repetition.
pub fn loosenings(literal: &str) -> Vec<Change> {
    let signs = pieces(literal).filter(|piece| matches!(piece.as_str(), "$" | "^" | "+" | "*" | "?"));
    signs.map(|sign| (sign.range(), String::new())).collect()
}

/// With another repetition, count or class, or with one choice fewer.
pub fn details(literal: &str) -> Vec<Change> {
    let of_piece = |piece: regex::Match| {
        let others = match piece.as_str() {
            "+" => vec!["*".into()],
            "*" => vec!["+".into(), "?".into()],
            r"\b" => vec![String::new()],
            r"\s" => vec!["[ ]".into()],
            r"\d" => vec![r"\w".into()],
            r"\w" => vec!["[a-zA-Z]".into()],
            class if class.starts_with('[') => other_classes(class),
            count if count.starts_with('{') => other_counts(count),
            choice if choice.starts_with(char::is_alphanumeric) => fewer_choices(choice),
            _ => Vec::new(),
        };
        others.into_iter().map(move |other| (piece.range(), other)).collect::<Vec<_>>()
    };
    pieces(literal).filter(|piece| piece.len() <= MAX_PIECE_BYTES).flat_map(of_piece).collect()
}

/// Without one of its characters, for a string that is a set of them. `only` lists those that may go.
pub fn fewer_letters(letters: &str, only: Option<&str>) -> Vec<Change> {
    let all = LETTER.find_iter(letters).take(MAX_PIECES);
    let wanted = all.filter(|letter| only.is_none_or(|only| among(letter.as_str(), only)));
    wanted.map(|letter| (letter.range(), String::new())).collect()
}

fn pieces(literal: &str) -> impl Iterator<Item = regex::Match<'_>> {
    PIECE.find_iter(literal).take(MAX_PIECES)
}

fn other_classes(class: &str) -> Vec<String> {
    let start = if class.starts_with("[^") { 2 } else { 1 };
    let members: Vec<_> = MEMBER.find_iter(&class[start..class.len() - 1]).collect();
    let with = |member: &regex::Match, other: &str| {
        [&class[..start + member.start()], other, &class[start + member.end()..]].concat()
    };
    let of_member = |member: &regex::Match| match member.as_str().as_bytes() {
        // A range of only some digits is a limit, as in the minutes' `[0-5]`.
        &[first @ b'0'..=b'9', b'-', last @ b'1'..=b'8'] => {
            [last + 1, last - 1].map(|last| with(member, &format!("{}-{}", first as char, last as char))).into()
        }
        _ if members.len() > 1 => vec![with(member, "")],
        _ => Vec::new(),
    };
    members.iter().flat_map(of_member).collect()
}

fn other_counts(count: &str) -> Vec<String> {
    let of_number = |number: regex::Match| {
        let (before, after) = (&count[..number.start()], &count[number.end()..]);
        near_numbers(number.as_str()).into_iter().map(move |other| [before, &other, after].concat())
    };
    NUMBER.find_iter(count).flat_map(of_number).collect()
}

fn fewer_choices(choice: &str) -> Vec<String> {
    let words: Vec<&str> = choice.split('|').collect();
    (0..words.len()).map(|gone| [&words[..gone], &words[gone + 1..]].concat().join("|")).collect()
}
