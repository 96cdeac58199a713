//! What all readers of text share: constant patterns, and taking off the marks that editors and terminals add.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub type Pattern = LazyLock<Regex>;

/// A [`Pattern`] from its parts. It is compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {
        std::sync::LazyLock::new(|| $crate::text::regex(concat!($($part),+)))
    };
}

/// Colours, cursor movements, titles and links. A title that is never closed ends with its line. A terminal would
/// swallow all that follows, and with it a test's result.
static TERMINAL_ESCAPE: Pattern =
    pattern!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?");

/// For a regular expression that is written in the source.
pub fn regex(source: &str) -> Regex {
    Regex::new(source).expect("a constant pattern is valid")
}

pub fn without_escapes(text: &str) -> Cow<'_, str> {
    // Compiling the pattern takes longer than reading most texts.
    if text.contains('\x1b') { TERMINAL_ESCAPE.replace_all(text, "") } else { text.into() }
}

/// Without the byte order mark that Windows editors put first.
pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Whether `word` is one of those in `list`, which has spaces between them.
pub fn among(word: &str, list: &str) -> bool {
    !word.is_empty() && list.contains(word) && list.split(' ').any(|entry| entry == word)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Outside text, short and on one line, for a message.
pub fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    let shown = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string().replace('`', "'") };
    let rest = if text.chars().nth(MAX_CHARS).is_some() { "…" } else { "" };
    format!("`{}{rest}`", text.chars().take(MAX_CHARS).map(shown).collect::<String>())
}

pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_go_and_an_unclosed_one_takes_only_its_line() {
        let printed = "\x1b[1;31mred\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\link\x1b]8;;\x07\x1b]0;title\nok\x1b";

        assert_eq!(without_escapes(printed), "red link\nok");
    }
}
