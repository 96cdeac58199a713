//! What may be written by mistake for an operator or a literal.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

/// Each operator, with the one that is likeliest to be written for it.
#[rustfmt::skip]
const NEIGHBOURS: &[(&str, &str)] = &[
    ("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"), ("==", "!="), ("!=", "=="), ("===", "!=="), ("!==", "==="),
    ("&&", "||"), ("||", "&&"), ("and", "or"), ("or", "and"), ("??", "&&"), ("+", "-"), ("-", "+"), ("*", "/"),
    ("/", "*"), ("//", "*"), ("%", "*"), ("**", "*"), ("<<", ">>"), (">>", "<<"), ("&", "|"), ("|", "&"),
    ("^", "|"), ("++", "--"), ("--", "++"), ("+=", "-="), ("-=", "+="), ("*=", "/="), ("/=", "*="), ("|=", "&="),
    ("&=", "|="), ("<<=", ">>="), (">>=", "<<="), ("||=", "&&="), ("??=", "&&="), ("..", "..="), ("..=", ".."), ("...", ".."),
    ("is", "is not"), ("is not", "is"), ("in", "not in"), ("not in", "in"),
];

static INTEGER: Pattern = pattern!(r"^([1-9][0-9_]*|0)([a-wyzA-WYZ]{0,5}|_?[iu](?:[0-9]+|size))$");
static HEX: Pattern = pattern!(r"^0[xX]([0-9a-fA-F_]+)([uUlLn]*|[iu][0-9]+)$");
static DECIMAL: Pattern = pattern!(r"^([0-9]+)\.([0-9]+)([fFdDlL]?|_?f32|_?f64)$");

pub fn neighbour(operator: &str) -> Option<String> {
    NEIGHBOURS.iter().find(|(own, _)| *own == operator).map(|(_, other)| (*other).into())
}

/// The others of its groups in `table`, such as "min max, deepcopy to copy". A group with `to` goes only that way.
pub fn look_alikes(word: &str, table: &str) -> Vec<String> {
    let groups = table.split(',').map(|group| group.split_once(" to ").unwrap_or((group, group)));
    let others = groups.filter(|(from, _)| among(word, from)).flat_map(|(_, to)| to.split_whitespace());
    others.filter(|other| *other != word).map(String::from).collect()
}

/// One more and one less in its last place.
pub fn near_numbers(literal: &str) -> Vec<String> {
    let near = |digits: &str, radix: u32| {
        let number = u64::from_str_radix(&digits.replace('_', ""), radix).ok();
        [number.and_then(|it| it.checked_add(1)), number.and_then(|it| it.checked_sub(1))].into_iter().flatten()
    };
    if let Some((_, [digits, suffix])) = HEX.captures(literal).map(|found| found.extract()) {
        near(digits, 16).map(|other| format!("{other:#x}{suffix}")).collect()
    } else if let Some((_, [whole, fraction, suffix])) = DECIMAL.captures(literal).map(|found| found.extract()) {
        let with_point = |other: u64| {
            let digits = format!("{other:0width$}", width = fraction.len() + 1);
            let (whole, fraction) = digits.split_at(digits.len() - fraction.len());
            format!("{whole}.{fraction}{suffix}")
        };
        near(&[whole, fraction].concat(), 10).map(with_point).collect()
    } else if let Some((_, [digits, suffix])) = INTEGER.captures(literal).map(|found| found.extract()) {
        near(digits, 10).map(|other| format!("{other}{suffix}")).collect()
    } else {
        Vec::new()
    }
}

pub fn opposite(boolean: &str) -> String {
    let pairs = [("true", "false"), ("false", "true"), ("True", "False"), ("False", "True"), ("TRUE", "FALSE")];
    pairs.into_iter().find(|(own, _)| *own == boolean).map_or("TRUE", |(_, other)| other).into()
}

/// Where the inside of a string starts.
pub fn inside_of(literal: &str) -> Option<usize> {
    let quote = literal.find(['"', '\'', '`']).filter(|at| *at <= 3)?;
    let is_triple = literal.as_bytes()[quote..].starts_with(&[literal.as_bytes()[quote]; 3]);
    Some(quote + if is_triple { 3 } else { 1 })
}
