//! Tells an expectation that is only said in other words from one that asks for something else, or for less.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use crate::proof::sources::Bag;

static PIECE: Pattern = pattern!(
    r#"(?x) (?<text> "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | `[^`]*` )
          | (?<number> -?\b\d[\w.]* )
          | (?<truth> \b(?i:true|false|none|null|nil|undefined)\b )
          | (?<equality> [=!]==? | \b(?:is|toBe|assertIs|(?i:(?:assert_?|to)?(?:deep)?(?:strict)?(?:equals?|eql?)))\b )
          | => | ->
          | (?<leeway> [<>]=? | \|\| | \b(?:assert[A-Z_]\w+|to[A-Z]\w+|or|in|try|approx|(?:Base)?Exception|Throwable|Error
                                           |(?i:any|anything|not\w*)|\w+Containing)\b )
          | \w+\s*[(.!] | (?<name> \w+ )"#
);

/// What an expectation's text rests on.
#[derive(Default)]
struct Parts {
    values: Vec<String>,
    /// Signs and words that may let more than one result pass.
    leeway: Vec<String>,
    equalities: usize,
    /// Those that are neither called nor own a member.
    names: usize,
}

impl Parts {
    fn of(text: &str) -> Self {
        let mut parts = Self::default();
        for piece in PIECE.captures_iter(text) {
            let own = |group| piece.name(group).map(|found| found.as_str());
            parts.values.extend(own("text").map(|text| text[1..text.len() - 1].to_owned()));
            parts.values.extend(own("number").map(|it| it.parse::<f64>().map_or(it.to_owned(), |it| it.to_string())));
            parts.values.extend(own("truth").map(String::from));
            parts.leeway.extend(own("leeway").or(own("equality").filter(|it| it.starts_with('!'))).map(String::from));
            parts.equalities += usize::from(own("equality").is_some());
            parts.names += usize::from(own("name").is_some());
        }
        parts
    }
}

/// Whether `new` keeps every value of `old`, and compares as much and as strictly. Only a run can show that it is true.
pub fn is_rewrite(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(Parts::of);
    let holds = |all: &[String], part: &[String]| {
        let mut all: Bag<&String> = all.iter().collect();
        part.iter().all(|one| all.take(&one))
    };
    holds(&new.values, &old.values)
        && holds(&old.leeway, &new.leeway)
        && new.equalities >= old.equalities
        && new.names >= old.names
}
