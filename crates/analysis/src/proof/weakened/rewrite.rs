//! Tells an expectation that is only said in other words from one that may ask for something else, or for less.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use crate::proof::sources::Bag;

static PIECE: Pattern = pattern!(
    r#"(?x) " (?<text> (?:\\.|[^"\\])* ) " | ' (?<quoted> (?:\\.|[^'\\])* ) '
          | \b (?<name> [[:alpha:]_]\w* ) (?<usage> \s*!?\( | \. | :: )?
          | \w[\w.]* | [=!]==? | [^\s(),.;]"#
);
static WORD: Pattern = pattern!("[A-Z]?[^A-Z_]+|[A-Z]+");
/// What the frameworks put around an assertion's operands.
static FRAME: Pattern = pattern!("^(?:assert|assertTrue|expect|ok|to|self)$");
static EQUALITY: Pattern = pattern!("^(?:==|(?i:(?:assert_?|to)?(?:deep)?(?:equals?|eq)))$");
static STRICT_EQUALITY: Pattern = pattern!("^(?:===|is|toBe|assertIs|assertSame|(?i:(?:to|deep)?strictequal))$");

#[derive(Default)]
struct Parts {
    /// Its values, signs and names, sorted. A called name is split into its words.
    content: Vec<String>,
    /// The names before a dot.
    qualifiers: Vec<String>,
    equalities: usize,
    strict_equalities: usize,
}

impl Parts {
    fn of(text: &str) -> Self {
        let mut parts = Self::default();
        for piece in PIECE.captures_iter(text) {
            let part = |group| piece.name(group).map(|found| found.as_str());
            let word = part("name").unwrap_or(&piece[0]);
            match (part("text").or(part("quoted")), part("usage")) {
                (Some(text), _) => parts.content.push(format!("'{text}")),
                _ if FRAME.is_match(word) => {}
                _ if EQUALITY.is_match(word) => parts.equalities += 1,
                _ if STRICT_EQUALITY.is_match(word) => parts.strict_equalities += 1,
                (_, Some("." | "::")) => parts.qualifiers.push(word.into()),
                (_, Some(_)) => parts.content.extend(WORD.find_iter(word).map(|it| it.as_str().to_lowercase() + "(")),
                (_, None) => parts.content.push(word.into()),
            }
        }
        parts.content.sort();
        parts
    }
}

/// Whether the two differ only in their framework, quotes or qualifiers, or in how called names are joined.
pub fn is_rewrite(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(Parts::of);
    let holds = |all: &Parts, part: &Parts| {
        let mut all: Bag<&String> = all.qualifiers.iter().collect();
        part.qualifiers.iter().all(|one| all.take(&one))
    };
    old.content == new.content
        && (holds(&old, &new) || holds(&new, &old))
        && old.equalities + old.strict_equalities == new.equalities + new.strict_equalities
        && old.strict_equalities <= new.strict_equalities
}
