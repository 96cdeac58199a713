//! Rewrites HTML blocks and lists that were indented by accident as the Markdown that they stand for.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, single_spaced};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::label::Meaning;
use super::{label, marker};

const MAX_LIST_DEPTH: usize = 8;
const MAX_COLUMNS: usize = 32;

pub(super) fn tidy(markdown: &str) -> String {
    let source = dedented(&markdown.replace(|c: char| c.is_whitespace() && c != '\n' && c != '\t', " "));
    let mut tidied = String::with_capacity(source.len());
    let mut html = HtmlToMarkdown::default();
    let (mut done, mut depth) = (0, 0);
    for (event, range) in Parser::new(&source).into_offset_iter() {
        let is_html = match event {
            Event::Start(Tag::Item | Tag::BlockQuote(_)) => {
                depth += 1;
                continue;
            }
            Event::End(pulldown_cmark::TagEnd::Item | pulldown_cmark::TagEnd::BlockQuote(_)) => {
                depth -= 1;
                continue;
            }
            Event::Start(Tag::HtmlBlock) => true,
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if depth == 0 => false,
            _ => continue,
        };
        let Some(before) = source.get(done..range.start) else { continue };
        let (earlier, prefix) = before.split_at(before.rfind('\n').map_or(0, |at| at + 1));
        let block = &source[done + earlier.len()..range.end];
        if is_html && prefix.trim().is_empty() {
            tidied.push_str(earlier);
            let converted = html.convert(&dedented(block));
            let indent = if depth > 0 { &prefix[..prefix.len().min(4 * MAX_LIST_DEPTH)] } else { "" };
            tidied.extend(converted.lines().flat_map(|line| [indent, line, "\n"]));
        } else if !is_html && is_indented_list(earlier, block) {
            tidied.push_str(earlier);
            tidied.push_str(&dedented(block));
        } else {
            tidied.push_str(&source[done..range.end]);
        }
        done = range.end;
    }
    tidied + &source[done..]
}

/// Indented text is a code sample, unless it is a list that comes straight after a heading or label.
fn is_indented_list(before: &str, block: &str) -> bool {
    let above = before.trim_end().lines().next_back().unwrap_or_default().trim();
    let after_label = above.starts_with(['#', '=', '-'])
        || above.ends_with("**")
        || matches!(label::meaning(above), Meaning::Criteria | Meaning::Done);
    let first = marker::split(block.trim_start());
    first.boxed || after_label && first.marker.is_some()
}

fn dedented(text: &str) -> String {
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = text.lines().filter(|line| !line.trim().is_empty()).map(margin).min().unwrap_or(0);
    text.lines().flat_map(|line| [line.get(common..).unwrap_or_default(), "\n"]).collect()
}

/// Its state outlives a block, because a blank line splits one element into several blocks.
#[derive(Default)]
struct HtmlToMarkdown {
    list_depth: usize,
    /// Inside an element that Markdown writes on one line.
    in_line: bool,
    in_code: bool,
    rows: usize,
    cells: usize,
}

impl HtmlToMarkdown {
    fn convert(&mut self, html: &str) -> String {
        static STRUCTURE: Pattern = pattern!(
            r"(?i)<(/?)(h[1-6]|summary|details|blockquote|[uod]l|li|d[td]|p|div|hr|pre|table|thead|tbody|t[rhd])",
            r"(?:\s[^<>]*)?/?>",
        );
        let mut markdown = String::new();
        let mut done = 0;
        for found in STRUCTURE.captures_iter(html) {
            let tag = found.get_match();
            self.text(&html[done..tag.start()], &mut markdown);
            markdown.push_str(&self.tag(&found[2].to_ascii_lowercase(), found[1].is_empty()));
            done = tag.end();
        }
        self.text(&html[done..], &mut markdown);
        markdown
    }

    fn text(&self, text: &str, markdown: &mut String) {
        static INLINE_TAG_ALONE: Pattern = pattern!(r"(?im)^[ \t]*<(?:br|img|/?a|/?b|/?span)(?:\s[^<>]*)?/?>[ \t]*$");
        static CODE_TAG: Pattern = pattern!(r"(?i)</?code>");
        if self.in_code {
            markdown.push_str(&CODE_TAG.replace_all(text, ""));
        } else if self.in_line {
            markdown.push_str(&single_spaced(text));
        } else if !text.trim().is_empty() {
            // Left alone on a line, such a tag would start an HTML block again.
            markdown.push_str(&dedented(&INLINE_TAG_ALONE.replace_all(text, "")));
        }
    }

    fn tag(&mut self, name: &str, opens: bool) -> String {
        let was_in_line = self.in_line;
        self.in_line = opens && !matches!(name, "details" | "blockquote" | "ul" | "ol" | "dl" | "hr" | "pre" | "table");
        match (name, opens) {
            ("details" | "blockquote" | "summary", true) => format!("\n\n<{name}>\n\n"),
            ("details" | "blockquote" | "summary", false) => format!("\n\n</{name}>\n\n"),
            ("ul" | "ol", _) => {
                self.list_depth = if opens { self.list_depth + 1 } else { self.list_depth.saturating_sub(1) };
                if self.list_depth == 0 { "\n\n" } else { "" }.to_owned()
            }
            ("li", true) => format!("\n{}- ", "  ".repeat(self.list_depth.clamp(1, MAX_LIST_DEPTH) - 1)),
            ("p" | "div", _) if self.list_depth > 0 || self.cells > 0 => {
                self.in_line = was_in_line;
                " ".to_owned()
            }
            ("p" | "div", _) => {
                self.in_line = false;
                "\n\n".to_owned()
            }
            ("pre", _) => {
                self.in_code = opens;
                "\n~~~~~~\n".to_owned()
            }
            ("hr", _) => "\n\n***\n\n".to_owned(),
            ("table", _) => {
                (self.rows, self.cells) = (0, 0);
                "\n\n".to_owned()
            }
            ("th" | "td", true) => {
                self.cells += 1;
                "| ".to_owned()
            }
            ("tr", false) => {
                self.rows += 1;
                let columns = std::mem::take(&mut self.cells).min(MAX_COLUMNS);
                if self.rows == 1 { format!("|\n{}|\n", "|-".repeat(columns)) } else { "|\n".to_owned() }
            }
            ("li" | "tr" | "th" | "td" | "thead" | "tbody", _) => String::new(),
            _ => match name.strip_prefix('h').and_then(|level| level.parse().ok()) {
                Some(level) if opens => format!("\n\n{} ", "#".repeat(level)),
                _ => "\n\n".to_owned(),
            },
        }
    }
}
