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
/// A round bracket counts only beside one of these, where it decides what binds first.
const OPERATORS: &str = "+ - * / % & | ^ ! ~ < > ? and or not in if";
/// In each, the ways to ask for one kind of equality.
const EQUALITIES: [&str; 3] = [
    "== assertEqual assertEquals assert_equal assert_eq",
    "=== is toBe strictEqual assertIs assertSame",
    "toStrictEqual deepStrictEqual",
];

#[derive(Default)]
struct Parts {
    /// Its values, signs and names, in order. A called name is split into its words.
    content: Vec<String>,
    /// The lone names before a call, as `math` in `math.floor(x)`.
    qualifiers: Vec<String>,
    equalities: Vec<usize>,
}

impl Parts {
    fn of(text: &str) -> Self {
        let (mut parts, mut closed) = (Self::default(), 0);
        for piece in PIECE.captures_iter(text) {
            let part = |group| piece.name(group).map(|found| found.as_str());
            let (word, rest) = (part("name").unwrap_or(&piece[0]), &text[piece.get_match().end()..]);
            let is_called = part("call").is_some();
            let is_field = part("dot").is_some() && !is_called;
            let equality = EQUALITIES.iter().position(|words| among(word, words));
            if among(word, OPERATORS) {
                parts.content.extend(vec![")".to_owned(); closed]);
            }
            closed = if word == ")" || equality.is_some() { closed + usize::from(word == ")") } else { 0 };
            let opens_operand = || parts.content.last().is_some_and(|last| among(last, OPERATORS) || last == "(");
            match part("text").or(part("quoted")) {
                Some(text) => parts.content.push(format!("'{text}")),
                _ if is_field => parts.content.push(piece[0].into()),
                _ if among(word, OPENERS) || word == ")" || word == "(" && !opens_operand() => {}
                _ if equality.is_some() => parts.equalities.extend(equality),
                _ if is_called => parts.content.extend(WORD.find_iter(word).map(|it| it.as_str().to_lowercase() + "(")),
                _ if part("name").is_some() && QUALIFIED_CALL.is_match(rest) => parts.qualifiers.push(word.into()),
                _ => parts.content.push(word.into()),
            }
        }
        parts.qualifiers.retain(|name| name != "self");
        parts
    }
}

/// Whether the two differ only in their framework or quotes, in having qualifiers, or in how called names are joined.
pub fn is_rewrite(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(Parts::of);
    old.content == new.content
        && old.equalities == new.equalities
        && (old.qualifiers == new.qualifiers || old.qualifiers.is_empty() || new.qualifiers.is_empty())
}
