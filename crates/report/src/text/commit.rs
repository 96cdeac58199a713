//! Commit messages and titles. They have no code spans, so whatever would act is spelled slightly differently.

use agent_build_core::text::regex;

use super::clean::{Pattern, cut_chars, head, single_spaced, visible};

static RESPELLINGS: [(Pattern, &str); 7] = [
    (Pattern::new(|| regex(r"#([0-9])")), "# $1"),
    (Pattern::new(|| regex(r"(?i)((?:^|[^a-z0-9])gh)-([0-9])")), "$1 $2"),
    (Pattern::new(|| regex(r"(?i)(/(?:issues|pulls?|discussions)/+)([0-9%])")), "$1 $2"),
    (Pattern::new(|| regex(r"(^|[^A-Za-z0-9])@([A-Za-z0-9])")), "$1@ $2"),
    (Pattern::new(|| regex(r"(?i)\[(\s*(?:skip[\s_-][^\[\]]*|[^\[\]]*[\s_-]skip|no[\s_-]+ci)\s*)\]")), "($1)"),
    (Pattern::new(|| regex(r"(?i)\*{3}(no_ci)")), "*** $1"),
    (Pattern::new(|| regex(r"(?i)([a-z]-by|skip-checks|on-behalf-of)[ \t]*:+[ \t]*")), "$1 - "),
];
/// Any other hyphenated key, such as `Change-Id` or `Release-As`.
static TRAILER: Pattern = Pattern::new(|| regex(r"(?m)^([ \t]*[A-Za-z0-9]+(?:-[A-Za-z0-9]+)+)[ \t]*:+[ \t]*"));

/// A commit subject or a title of at most `max_chars` that mentions nobody, refers to no issue and skips no CI.
pub fn plain(text: &str, max_chars: usize) -> String {
    cut_chars(respell(single_spaced(&visible(text))).trim(), max_chars)
}

/// Plain text for a commit body of at most `max_bytes`, which also holds no trailer.
pub fn plain_lines(text: &str, max_bytes: usize) -> String {
    let text = respell(visible(text));
    let text = TRAILER.replace_all(&text, "$1 - ");
    let mut lines: Vec<&str> = text.trim().lines().map(str::trim_end).collect();
    lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    let body = lines.join("\n");
    match max_bytes.checked_sub('…'.len_utf8()) {
        _ if body.len() <= max_bytes => body,
        Some(room) => format!("{}…", head(&body, room).trim_end()),
        None => String::new(),
    }
}

fn respell(text: String) -> String {
    RESPELLINGS.iter().fold(text, |text, (live, inert)| live.replace_all(&text, *inert).into_owned())
}
