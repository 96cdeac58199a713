//! Cleaning and cutting that every kind of output shares.

use std::sync::LazyLock;

use agent_build_core::text::{regex, without_escapes};
use regex::Regex;

pub type Pattern = LazyLock<Regex>;

static MARKER: Pattern = Pattern::new(|| regex(r"(?i)<!(--\s*agent-build)"));

/// Leaves what a reader can see, with `\n` as the only line break and none of our markers.
pub fn visible(text: &str) -> String {
    let text: String = without_escapes(text)
        .replace("\r\n", "\n")
        .chars()
        .filter_map(|c| match c {
            '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
            '\t' => Some(c),
            _ if c.is_control() || is_invisible(c) => None,
            _ => Some(c),
        })
        .collect();
    // Markers are looked for in the raw body, where neither a backslash nor a code span hides them.
    MARKER.replace_all(&text, "<! $1").into_owned()
}

/// The zero-width joiners are not listed: emoji and several scripts need them.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}')
}

pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `max` characters, the `…` included.
pub fn cut_chars(text: &str, max: usize) -> String {
    match max.checked_sub(1) {
        None => String::new(),
        Some(_) if text.chars().nth(max).is_none() => text.to_owned(),
        Some(kept) => format!("{}…", text.chars().take(kept).collect::<String>().trim_end()),
    }
}

/// At most the first `max` bytes.
pub fn head(text: &str, max: usize) -> &str {
    &text[..text.floor_char_boundary(max)]
}

/// Renders as long a start of `text` as fits in `max_bytes`; empty when none does.
pub fn longest_fitting(text: &str, max_bytes: usize, render: impl Fn(&str) -> String) -> String {
    let mut best = String::new();
    let (mut low, mut high) = (0, text.len().min(max_bytes) + 1);
    while low < high {
        let middle = low.midpoint(high);
        let rendered = render(head(text, middle));
        if rendered.len() <= max_bytes {
            (best, low) = (rendered, middle + 1);
        } else {
            high = middle;
        }
    }
    best
}

pub fn backtick_runs(text: &str) -> impl Iterator<Item = usize> {
    text.split(|c| c != '`').map(str::len).filter(|&length| length > 0)
}
