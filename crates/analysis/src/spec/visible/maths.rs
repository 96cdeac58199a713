//! Finds what a formula hides: comments, phantoms, and all of one that can paint over, shrink or discard its text.

use std::ops::Range;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use pulldown_cmark::{Event, Tag, TagEnd};

use super::excerpt::Excerpt;
use super::{Cut, colour};

const LEFT_OUT: &str = r"\text{left out, since it may hide text}";

/// Stands for markup within a line of prose.
const MARKUP: &str = "\u{fffc}";

static CONCEALING: Pattern = pattern!(
    r"\\(?:",
    // Styles, and colours that are not written out.
    "style|class|cssId|data|mmlToken|bbox|enclose|f?colorbox|definecolor|(?:cell|row|column)color|require|setOptions",
    // Arguments that are kept, or shown on demand.
    "|[gex]?def|let|(?:re)?new(?:command|environment)|DeclareMathOperator|label|ref|eqref|href|toggle|mathtip|texttip",
    "|mathchoice",
    // Size and position.
    "|[tT]iny|scalebox|resizebox|smash|(?:math|text)?[lrc]lap|raise|raisebox|lower|moveleft|moveright|[rR]ule|Space",
    r")(?:[^a-zA-Z]|$)",
    r"|\\(?:m?kern|[hm]skip|[hm]space)[\s*{]*(?:[^\s*{0-9.]|[0-9]{2})",
    r"|\\unicode\s*\[|(?:\\(?:!|neg[a-z]*space)\s*){4}",
);
static COLOUR: Pattern = pattern!(r"\\(?:text)?color\s*(?:\{([^{}]*)\}|[^a-zA-Z]|$)");
static PHANTOM: Pattern = pattern!(r"\\[hv]?phantom\s*");
static ESCAPE_OR_COMMENT: Pattern = pattern!(r"(?s)\\.|%[^\n]*");

/// One block of prose, in which `$` sets formulas apart.
#[derive(Default)]
pub(super) struct Prose(Excerpt);

impl Prose {
    pub fn read(&mut self, source: &str, event: &Event, range: &Range<usize>) -> Vec<Cut> {
        match event {
            // GitHub reads a formula after Markdown's escapes are gone, so `\%` starts a comment here.
            Event::Text(text) | Event::Html(text) => self.0.push(source, text, range),
            Event::SoftBreak | Event::HardBreak => self.0.push(source, "\n", range),
            Event::Code(_) => {
                self.0.push(source, MARKUP, range);
                if source[..range.start].ends_with('$') && source[range.end..].starts_with('$') {
                    return hidden_in_code_span(source, range);
                }
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. }) | Event::InlineHtml(_) => {
                self.0.push(source, MARKUP, &(range.start..range.start));
            }
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {
                self.0.push(source, MARKUP, &(range.end..range.end));
            }
            _ => return self.end(),
        }
        Vec::new()
    }

    pub fn end(&mut self) -> Vec<Cut> {
        let prose = std::mem::take(&mut self.0);
        let dollars: Vec<usize> = prose.text.match_indices('$').map(|(at, _)| at).collect();
        let (mut cuts, mut is_display) = (Vec::new(), false);
        for pair in dollars.windows(2) {
            let between = pair[0] + 1..pair[1];
            if between.is_empty() {
                is_display = !is_display && prose.text[between.end + 1..].contains("$$");
            } else if is_display || is_inline_formula(&prose.text, &between) {
                cuts.extend(hidden(&prose, between));
            } else if prose.text[between.clone()].contains('\\') {
                // GitHub may pair the signs otherwise. A per cent sign is common in prose, and TeX's commands are not.
                cuts.extend(hidden_by_commands(&prose, between));
            }
        }
        cuts
    }
}

/// Whether the dollar signs around `between` are not those of prices or of shell variables.
fn is_inline_formula(text: &str, between: &Range<usize>) -> bool {
    static SHELL_SUFFIX: Pattern = pattern!(r"^\{\w+%[^\s}]*\}");
    let (before, inside, after) = (&text[..between.start - 1], &text[between.clone()], &text[between.end + 1..]);
    let opens = !before.ends_with(|c: char| c.is_ascii_alphanumeric() || ")]}%".contains(c));
    let starts_variable = after.starts_with(['{', '(']) && inside.ends_with(char::is_whitespace);
    let closes = !(after.starts_with(|c: char| c.is_ascii_alphanumeric()) || starts_variable);
    opens && closes && !SHELL_SUFFIX.is_match(inside)
}

fn hidden_in_code_span(source: &str, span: &Range<usize>) -> Vec<Cut> {
    let ticks = source[span.clone()].bytes().take_while(|byte| *byte == b'`').count();
    let (inside, mut formula) = (span.start + ticks..span.end - ticks, Excerpt::default());
    // A line break in a span is a space, so it ends no comment.
    formula.push(source, &source[inside.clone()].replace('\n', " "), &inside);
    hidden(&formula, 0..formula.text.len())
}

/// `formula` is its place in `excerpt`.
pub(super) fn hidden(excerpt: &Excerpt, formula: Range<usize>) -> Vec<Cut> {
    let mut cuts = hidden_by_commands(excerpt, formula.clone());
    for found in ESCAPE_OR_COMMENT.find_iter(&excerpt.text[formula.clone()]) {
        // The sign stays, since its writer may have meant per cent.
        if found.as_str().starts_with('%') {
            cuts.extend(excerpt.cut(formula.start + found.start() + 1..formula.start + found.end(), ""));
        }
    }
    cuts
}

fn hidden_by_commands(excerpt: &Excerpt, formula: Range<usize>) -> Vec<Cut> {
    let tex = &excerpt.text[formula.clone()];
    let shows = |found: regex::Captures| {
        found.get(1).and_then(|name| colour::lightness(name.as_str())).is_some_and(colour::shows_on_page)
    };
    if CONCEALING.is_match(tex) || !COLOUR.captures_iter(tex).all(shows) {
        return excerpt.cut(formula, LEFT_OUT);
    }
    let (mut cuts, mut at) = (Vec::new(), 0);
    while let Some(found) = PHANTOM.find_at(tex, at) {
        let Some(length) = group_length(&tex[found.end()..]) else { return excerpt.cut(formula, LEFT_OUT) };
        at = found.end() + length;
        cuts.extend(excerpt.cut(formula.start + found.start()..formula.start + at, ""));
    }
    cuts
}

/// The length of the group in braces that `tex` starts with. `None` when a comment or an escape leaves its end in doubt.
fn group_length(tex: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, c) in tex.char_indices() {
        match c {
            '%' => return None,
            '{' | '}' if tex[..at].ends_with('\\') => return None,
            '{' => depth += 1,
            '}' if depth == 1 => return Some(at + 1),
            _ if depth == 0 => return None,
            '}' => depth -= 1,
            _ => {}
        }
    }
    None
}
