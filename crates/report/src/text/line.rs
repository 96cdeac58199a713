//! One line of Markdown.
//!
//! Backslashes stop Markdown's own syntax. GitHub finds mentions, references and math later, in the rendered text, so
//! only a code span stops those.

use std::collections::BTreeSet;

use agent_build_core::text::regex;

use super::clean::{Pattern, backtick_runs, cut_chars, single_spaced, visible};

/// Also too short to hold backtick runs of every length up to 80, the longest delimiter that GitHub reads.
const MAX_CODE_CHARS: usize = 500;
/// A longer run of backticks in someone's text is not taken to open a code span.
const MAX_DELIMITER: usize = 3;

static BACKTICKS: Pattern = Pattern::new(|| regex("`+"));
/// A mention, a reference, or a `$` that could close math.
static LIVE: Pattern =
    Pattern::new(|| regex(r"(?:^|[^A-Za-z0-9])(?:@[A-Za-z0-9]|(?i:gh)-[0-9])|@.*@|#[0-9]|\$(?:$|[^A-Za-z0-9])"));
static GENERIC_TYPE: Pattern = Pattern::new(|| regex(r"^[A-Za-z][A-Za-z0-9_:]*<[A-Za-z0-9_:&'()<>,]+>$"));
static URL: Pattern = Pattern::new(|| regex(r"(?i)://|www\."));
static REFERRING_URL: Pattern = Pattern::new(|| regex(r"(?i)/(?:issues|pulls?|discussions|commits?)/|[%@]"));
static BLOCK_MARKER: Pattern = Pattern::new(|| regex(r"^(?:>|[-+=:]+(?: |$))"));
static LIST_NUMBER: Pattern = Pattern::new(|| regex(r"^([0-9]{1,9})[.)](?: |$)"));
static ENTITY: Pattern = Pattern::new(|| regex(r"^&#?[A-Za-z0-9]{1,32};"));
/// Like `[0]`: a link only by a definition, and a definition cannot be written through this module.
static INDEX: Pattern = Pattern::new(|| regex(r"^(\[[A-Za-z0-9 ,.-]{0,40}\])(?:$|[^(])"));

/// One line that is safe inline, at the start of a line and in a table cell. It shows at most `max_chars` of `text`;
/// escapes come on top.
pub fn inline(text: &str, max_chars: usize) -> String {
    render(&one_line(text, max_chars))
}

/// One line without Markdown's escapes, for a terminal.
pub fn one_line(text: &str, max_chars: usize) -> String {
    cut_chars(&single_spaced(&visible(text)), max_chars)
}

/// A code span, for a path or a command. In a table use [`code_cell`].
pub fn code(text: &str) -> String {
    // A secret that the cut splits would no longer be known for one.
    span(&cut_chars(
        &agent_build_analysis::secrets::redact_shapes(&visible(text)).trim_matches('\n').replace(['\n', '\t'], " "),
        MAX_CODE_CHARS,
    ))
}

pub fn code_cell(text: &str) -> String {
    code(text).replace('|', r"\|")
}

/// Escapes a line that is already visible and single-spaced.
pub fn render(mut rest: &str) -> String {
    let mut line = Line::default();
    let mut unclosed = BTreeSet::new();
    while let Some((prose, code, after)) = next_span(rest, &mut unclosed) {
        line.words(prose, true);
        line.code(code);
        rest = after;
    }
    line.words(rest, false);
    line.flush();
    line.markdown
}

/// The text before, in and after the writer's first code span. `unclosed` keeps a failed search from being repeated.
fn next_span<'a>(text: &'a str, unclosed: &mut BTreeSet<usize>) -> Option<(&'a str, &'a str, &'a str)> {
    for open in BACKTICKS.find_iter(text) {
        if open.len() > MAX_DELIMITER || unclosed.contains(&open.len()) {
            continue;
        }
        let rest = &text[open.end()..];
        if let Some(close) = BACKTICKS.find_iter(rest).find(|run| run.len() == open.len()) {
            let code = &rest[..close.start()];
            let unpadded = code.strip_prefix(' ').and_then(|code| code.strip_suffix(' '));
            return Some((&text[..open.start()], unpadded.unwrap_or(code), &rest[close.end()..]));
        }
        unclosed.insert(open.len());
    }
    None
}

#[derive(Default)]
struct Line {
    markdown: String,
    /// Held back until the next code span, because an escape depends on the characters around it.
    prose: String,
    ends_in_code: bool,
}

impl Line {
    fn words(&mut self, text: &str, code_follows: bool) {
        for spaced in text.split_inclusive(' ') {
            let word = spaced.trim_end_matches(' ');
            let opened = word.trim_start_matches(['(', '[', '"', '\'']);
            let core = opened.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '"', '\'']);
            let touches_code = code_follows && word == spaced;
            if LIVE.is_match(word) || GENERIC_TYPE.is_match(core) || is_unsafe_url(word, touches_code) {
                let start = word.len() - opened.len();
                self.prose.push_str(&word[..start]);
                self.code(core);
                self.prose.push_str(&spaced[start + core.len()..]);
            } else {
                self.prose.push_str(spaced);
            }
        }
    }

    /// A pipe is written between spans: inside one it needs a backslash in a table, and must have none elsewhere.
    fn code(&mut self, code: &str) {
        for (index, part) in code.split('|').enumerate() {
            if index > 0 {
                self.prose.push('|');
            }
            if part.is_empty() {
                continue;
            }
            self.flush();
            if self.ends_in_code {
                self.markdown.push(' ');
            }
            self.markdown.push_str(&span(part));
            self.ends_in_code = true;
        }
    }

    fn flush(&mut self) {
        if !self.prose.is_empty() {
            self.markdown.push_str(&escape(&self.prose, self.markdown.is_empty()));
            self.prose.clear();
            self.ends_in_code = false;
        }
    }
}

/// GitHub's autolinker takes raw text up to the next space, so it would swallow our backslash or opening backtick.
fn is_unsafe_url(word: &str, touches_code: bool) -> bool {
    URL.is_match(word) && (touches_code || REFERRING_URL.is_match(word) || escape(word, false) != word)
}

fn span(code: &str) -> String {
    if code.is_empty() {
        return "` `".to_owned();
    }
    let taken: BTreeSet<usize> = backtick_runs(code).collect();
    let ticks = "`".repeat((1..).find(|length| !taken.contains(length)).unwrap_or(1));
    let loses_spaces = code.starts_with(' ') && code.ends_with(' ') && code.contains(|c| c != ' ');
    let pad = if code.starts_with('`') || code.ends_with('`') || loses_spaces { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

fn escape(prose: &str, starts_line: bool) -> String {
    let block_marker = if starts_line { block_marker(prose) } else { None };
    let mut escaped = String::with_capacity(prose.len());
    let mut at = 0;
    while let Some(c) = prose[at..].chars().next() {
        let (before, rest) = prose.split_at(at);
        let (verbatim, needs_escape) = match c {
            '[' if at > 0 || !starts_line => match INDEX.captures(rest).and_then(|found| found.get(1)) {
                Some(index) => (index.as_str(), false),
                None => ("[", true),
            },
            '_' if is_inside_word(before, rest) => (&rest[..rest.len() - rest.trim_start_matches('_').len()], false),
            _ => (&rest[..c.len_utf8()], block_marker == Some(at) || is_syntax(before, c, rest)),
        };
        if needs_escape {
            escaped.push('\\');
        }
        escaped.push_str(verbatim);
        at += verbatim.len();
    }
    escaped
}

/// Where the character is that would make this line a quote, a list, a rule or an underline.
fn block_marker(line: &str) -> Option<usize> {
    if BLOCK_MARKER.is_match(line) { Some(0) } else { Some(LIST_NUMBER.captures(line)?.get(1)?.end()) }
}

fn is_inside_word(before: &str, underscores: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    before.ends_with(is_letter) && underscores.trim_start_matches('_').starts_with(is_letter)
}

/// `rest` starts with `c`.
fn is_syntax(before: &str, c: char, rest: &str) -> bool {
    let after = &rest[c.len_utf8()..];
    match c {
        '`' | '|' | '[' | ']' | '_' => true,
        '\\' => !after.starts_with(|next: char| !next.is_ascii_punctuation()),
        '*' => !(before.ends_with(' ') && after.starts_with(' ')),
        '~' => !before.ends_with(' '),
        '<' => !(after.starts_with(' ') || after.starts_with("= ")),
        '!' => before.ends_with('<'),
        '&' => ENTITY.is_match(rest),
        '#' if before.is_empty() || before.ends_with(' ') => {
            !after.trim_start_matches('#').starts_with(|next| next != ' ')
        }
        _ => false,
    }
}
