//! How a mutant is shown to people.

use serde::{Deserialize, Serialize};

const MAX_SIDE_CHARS: usize = 80;
const CONTEXT_CHARS: usize = 30;

/// A piece of code and a wrong version of it, each as one short line.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Edit {
    pub before: String,
    pub after: String,
}

impl Edit {
    /// A long start that both share is left out, so that the difference shows.
    pub(super) fn new(old: &str, new: &str) -> Self {
        let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
        let is_long = old.trim().len().max(new.trim().len()) > MAX_SIDE_CHARS;
        let side = |text: &str| match shared.saturating_sub(CONTEXT_CHARS) {
            skipped @ 1.. if is_long => {
                shorten(&format!("…{}", text.chars().skip(skipped).collect::<String>()), MAX_SIDE_CHARS)
            }
            _ => shorten(text, MAX_SIDE_CHARS),
        };
        Self { before: side(old), after: side(new) }
    }

    pub(super) fn words(&self) -> String {
        match self {
            Self { before, after } if after.is_empty() => format!("delete {before}"),
            Self { before, after } => format!("replace {before} with {after}"),
        }
    }
}

pub(super) fn shorten(text: &str, max_chars: usize) -> String {
    let mut chars = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let short: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() { short + "…" } else { short }
}
