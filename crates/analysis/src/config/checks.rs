//! `ignore_checks`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::List;

/// Names of checks, in any case, where `*` stands for any text. Brackets are plain text, since matrix jobs have them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct CheckNames(List<String>);

impl Default for CheckNames {
    fn default() -> Self {
        Self(List(Vec::new()))
    }
}

impl CheckNames {
    pub fn has_any<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> bool {
        let plain = |text: &str| text.trim().to_lowercase();
        names.any(|name| self.0.0.iter().any(|pattern| matches(&plain(pattern), &plain(name))))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_as_people_expect() {
        for (pattern, name, expected) in [
            (" License/CLA ", "license/cla", true),
            ("test", "test (3.12)", false),
            ("test (*)", "test (3.12, a/b)", true),
            ("build [*]", "build [arm]", true),
            ("*review*", "ai.yml / review", true),
            ("a*a", "a", false),
            ("", "test", false),
        ] {
            assert_eq!(CheckNames(List(vec![pattern.into()])).has_any([name].into_iter()), expected, "{pattern}");
        }
    }
}
