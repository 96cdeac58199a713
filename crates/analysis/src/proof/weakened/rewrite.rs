//! Tells an expectation that is only said in other words from one that may ask for something else, or for less.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

/// Other commas are left out. In Python, a comma before a bracket may make a tuple, which is true.
static PIECE: Pattern = pattern!(
    r#"(?x) " (?<text> (?:\\.|[^"\\])* ) " | ' (?<quoted> (?:\\.|[^'\\])* ) '
          | (?<dot> \. )? \b (?<name> [[:alpha:]_]\w* ) (?<call> !?\( )?
          | \w[\w.]* | [=!]==? | ,\s*\) | [^\s,;]"#
);
static QUALIFIED_CALL: Pattern = pattern!(r"^\.\w+\(");
static WORD: Pattern = pattern!("[A-Z]?[^A-Z_]+|[A-Z]+");

/// What the frameworks put before an assertion's operands.
const OPENERS: &str = "assert assertTrue expect";
/// These may bind more loosely than a comparison, and so mean something else in another framework.
const LOOSE: &str = "and or not if & | ^ ?";
/// In each, the ways to ask for one kind of equality.
const EQUALITIES: [&str; 3] = [
    "== assertEqual assertEquals assert_equal assert_eq",
    "=== is toBe strictEqual assertIs assertSame",
    "toStrictEqual deepStrictEqual",
];

#[derive(Default)]
struct Parts {
    /// Its values, signs and names in order, each after its depth in brackets. `must_parse(` reads as `must(parse(`.
    content: Vec<(isize, String)>,
    /// The lone names before a call, as `math` in `math.floor(x)`.
    qualifiers: Vec<String>,
    equalities: Vec<usize>,
}

impl Parts {
    fn of(text: &str) -> Self {
        // For each open bracket, the depth before it.
        let (mut parts, mut depth, mut outer) = (Self::default(), 0, Vec::new());
        for piece in PIECE.captures_iter(text) {
            let part = |group| piece.name(group).map(|found| found.as_str());
            let (word, rest) = (part("name").unwrap_or(&piece[0]), &text[piece.get_match().end()..]);
            let is_called = part("call").is_some();
            let is_field = part("dot").is_some() && !is_called;
            let equality = EQUALITIES.iter().position(|words| among(word, words));
            let text = part("text").or(part("quoted"));
            let is_framework = among(word, OPENERS) || equality.is_some();
            let levels = match text {
                None if is_called && !is_framework => WORD.find_iter(word).count() as isize,
                _ => isize::from(is_called || word == "("),
            };
            match text {
                Some(text) => parts.content.push((depth, format!("'{text}"))),
                _ if is_field => parts.content.push((depth, piece[0].into())),
                _ if is_framework => parts.equalities.extend(equality),
                _ if among(word, "( )") => {}
                _ if is_called => {
                    parts.content.extend((depth..).zip(WORD.find_iter(word).map(|it| it.as_str().to_lowercase() + "(")))
                }
                _ if part("name").is_some() && QUALIFIED_CALL.is_match(rest) => parts.qualifiers.push(word.into()),
                _ => parts.content.push((depth, word.into())),
            }
            if levels > 0 {
                outer.push(depth);
                depth += levels;
            } else if word.starts_with([',', ')']) {
                depth = outer.pop().unwrap_or_default();
            }
        }
        let first = parts.content.first().map_or(0, |(depth, _)| *depth);
        parts.content.iter_mut().for_each(|(depth, _)| *depth -= first);
        parts.qualifiers.retain(|name| name != "self");
        parts
    }
}

/// Whether the two differ only in their framework or quotes, in having qualifiers, or in how called names are joined.
pub fn is_rewrite(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(Parts::of);
    old.content == new.content
        && (old.equalities.is_empty() || !old.content.iter().any(|(_, word)| among(word, LOOSE)))
        && old.equalities == new.equalities
        && (old.qualifiers == new.qualifiers || old.qualifiers.is_empty() || new.qualifiers.is_empty())
}
